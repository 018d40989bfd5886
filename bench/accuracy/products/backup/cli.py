import getopt
import pathlib
import sys
import tarfile

try:
    pairs, words = getopt.gnu_getopt(sys.argv[1:], "n:", ["all"])
except getopt.GetoptError as error:
    sys.exit(f"snap: {error}")
options = dict(pairs)
store = pathlib.Path(".snaps")
store.mkdir(exist_ok=True)

if words[0] == "take":
    files = [f for f in sorted(pathlib.Path(words[1]).iterdir()) if "--all" in options or f.name[0] != "."]
    with tarfile.open(store / options.get("-n", "latest"), "w") as archive:
        for file in files:
            archive.add(file)
    print(f"snapshot ok ({len(files)} files)")
elif (store / words[1]).exists():
    print("\n".join(tarfile.open(store / words[1]).getnames()))
else:
    sys.exit(f"snap: no snapshot called {words[1]}")
