"""Timing, peak memory and Markdown tables, for every benchmark."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from statistics import median

# Linux starts a child's peak memory at its parent's, so a bare interpreter does the measuring.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def milliseconds(call: Callable[[], object], budget: float = 0.4) -> float:
    """The median wall time of warm calls, repeated for about `budget` seconds."""
    time.sleep(0.05)  # OpenMP's threads spin for a while after a peer has returned.
    call()
    times: list[float] = []
    while sum(times) < budget or (len(times) < 3 and sum(times) < 10 * budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def run_python(*arguments: object) -> tuple[float, float]:
    """Seconds for a Python command, and the peak megabytes of its largest process."""
    command = [sys.executable, "-S", "-c", _PEAK, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    ran = subprocess.run(command, capture_output=True, text=True)
    if ran.returncode:
        sys.exit(ran.stderr)
    return time.perf_counter() - start, int(ran.stdout) / 1024


def show(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    header = list(header)
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(figure, row))} |", flush=True)


def figure(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"
