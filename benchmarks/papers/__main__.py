"""Rerun both papers' experiments, draw them into OUT and print their tables as Markdown."""

import argparse
from importlib import import_module
from pathlib import Path

PAPERS = {
    "hcpc": "Gao, Zhang and Chen: projective clustering",
    "smeb": "Wang and Liu: the minimum enclosing ball",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder that holds bsds500/")
    parser.add_argument("out", type=Path, metavar="OUT", help="a folder for the figures")
    parser.add_argument("--only", choices=PAPERS, help="one paper's experiments")
    options = parser.parse_args()
    if not any((options.data / "bsds500/images/val").glob("*.jpg")):
        parser.error(f"{options.data} has no photos in bsds500/images/val")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else PAPERS:
        tables = import_module(f"benchmarks.papers.{name}").run(options.data, options.out)
        print(f"## {PAPERS[name]}\n\n{tables}", flush=True)


if __name__ == "__main__":
    main()
