"""Upgrades a loaded system from one build to another, or keeps what the first stores for the tests."""

import argparse
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from harness import stage_programs

from .rolling import upgrade, upgrade_in_place
from .stored import RELEASES, keep


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m upgrade", description=__doc__)
    parser.add_argument("old", type=Path, help="a release's build")
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--to", type=Path, metavar="BUILD", help="the build to upgrade to")
    choice.add_argument("--keep", metavar="VERSION", help=f"the name of a new folder in {RELEASES}")
    arguments = parser.parse_args()
    if arguments.keep and (RELEASES / arguments.keep).exists():
        parser.error(f"{RELEASES / arguments.keep} exists, and what a release has stored is never made again")

    os.umask(0o022)
    with ExitStack() as staged:
        def stage(build: Path) -> Path:
            folder = stage_programs(build)
            staged.callback(shutil.rmtree, folder)
            return folder / "bin"

        old = stage(arguments.old)
        if arguments.keep:
            keep(RELEASES / arguments.keep)
            return 0
        new = stage(arguments.to)
        faults = upgrade(old, new) + upgrade_in_place(old, new)
    print(*faults, f"{len(faults)} faults" if faults else "nothing was lost or charged twice", sep="\n")
    return 1 if faults else 0


sys.exit(main())
