"""Time huecut beside its peers, and print the tables of docs/benchmarks.md.

python -m benchmarks DATA [peers odd memory estimators commands exports]
"""

import argparse
import platform
from pathlib import Path

import huecut
from benchmarks import calls, commands
from huecut.runtime.threads import thread_count

TABLES = {
    "peers": calls.beside_peers,
    "odd": calls.odd,
    "memory": calls.memory,
    "estimators": calls.fitting,
    "commands": commands.commands,
    "exports": commands.exports,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds bsds500/")
parser.add_argument("tables", nargs="*", default=list(TABLES), help=" ".join(TABLES))
arguments = parser.parse_args()
print(f"huecut {huecut.__version__}, Python {platform.python_version()}, {thread_count()} threads")
for name in arguments.tables:
    TABLES[name](arguments.data)
