import argparse
import csv

parser = argparse.ArgumentParser()
parser.add_argument("input")
parser.add_argument("--out", required=True)
parser.add_argument("--delimiter", default=",")
parser.add_argument("--dedupe", action="store_true")
args = parser.parse_args()

with open(args.input, newline="") as source:
    rows = [tuple(cell.strip() for cell in row) for row in csv.reader(source, delimiter=args.delimiter)]
rows = [row for row in rows if row]
if args.dedupe:
    rows = list(dict.fromkeys(rows))
with open(args.out, "w", newline="") as target:
    csv.writer(target, lineterminator="\n").writerows(rows)
print(f"Wrote {len(rows)} rows to {args.out}")
