"""An enforcer: reads one operation, prints a verdict, and exits with 2 to block."""

import argparse
import json
import re
import sys

parser = argparse.ArgumentParser()
parser.add_argument("--operation", required=True)
parser.add_argument("--args", type=json.loads, default={})
call = parser.parse_args()

forced = call.operation == "Bash" and re.search(r"\bpush\b.*\s(-f|--force|\+)", call.args.get("command", ""))
reason = "Do not force a push. Merge the remote branch, then push." if forced else "no force"
json.dump({"allowed": not forced, "reason": reason}, sys.stdout)
sys.exit(2 if forced else 0)
