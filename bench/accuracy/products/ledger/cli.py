import argparse
import json
import pathlib

parser = argparse.ArgumentParser(prog="ledger")
commands = parser.add_subparsers(dest="command", required=True)
spend = commands.add_parser("spend")
spend.add_argument("amount", type=float)
spend.add_argument("--category", required=True, choices=["food", "travel", "office"])
commands.add_parser("total")
args = parser.parse_args()

book = pathlib.Path("ledger.json")
entries = json.loads(book.read_text()) if book.exists() else []
if args.command == "spend":
    entries.append({"amount": args.amount, "category": args.category})
    book.write_text(json.dumps(entries))
    print(f"Recorded {args.amount:.2f} EUR under {args.category}")
else:
    print(f"Total: {sum(entry['amount'] for entry in entries):.2f} EUR")
