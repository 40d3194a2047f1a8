"""Measures Skerry at the size of the largest sites and at a tenth of it, so that growth shows.

Each workload gets a fresh private system and checks its own work: a failed check makes the exit status 1.
"""

import argparse
import importlib
import sys
from pathlib import Path

from scale.figures import Failed, Figure

# Each is a module with measure(programs: Path, size: float) -> Iterator[Figure], where 1 is the full size.
WORKLOADS = ("cluster", "federation", "history")


def print_table(workload: str, sizes: list[float], columns: list[list[Figure]]) -> None:
    print(f"\n{workload:<58}" + "".join(f"{f'size {size:g}':>12}" for size in sizes))
    values = [{figure.name: figure.value for figure in column} for column in columns]
    for row in {figure.name: figure for column in columns for figure in column}.values():
        cells = [f"{column[row.name]:,.{0 if column[row.name] >= 100 else 2}f}" if row.name in column else ""
                 for column in values]
        print(f"  {row.name:<56}" + "".join(f"{cell:>12}" for cell in cells)
              + f" {row.unit}" + (f"  (target: {row.target})" if row.target else ""), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev scale", description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of optimised programs")
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="run this workload; may be repeated")
    parser.add_argument("--size", type=float, action="append", help="1 is the full size; default: 0.1 and 1")
    options = parser.parse_args()
    sizes = options.size or [0.1, 1]

    status = 0
    for workload in options.only or WORKLOADS:
        measure = importlib.import_module(f"scale.{workload}").measure
        try:
            print_table(workload, sizes, [list(measure(options.programs.resolve(), size)) for size in sizes])
        except Failed as failure:
            print(f"{workload}: FAILED: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
