"""Stops each daemon many times, with signals at random moments, and checks that it always exits with 0."""

import argparse
import os
import random
import shutil
import sys
from pathlib import Path

from harness import TESTS, stage_programs

from .trial import SERVICES, run_trial


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev stops", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("count", type=int, nargs="?", default=1000, help="stops of each daemon")
    parser.add_argument("--daemon", choices=SERVICES, action="append", help="only this one")
    parser.add_argument("--spare", action="store_true", help="stop the spares of skerry up --ha instead")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="chooses the signals and the pauses")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build", help="the build to try")
    arguments = parser.parse_args()
    daemons = arguments.daemon or [name for name in SERVICES if not (arguments.spare and name == "noded")]
    if arguments.count < 1 or (arguments.spare and "noded" in daemons):
        parser.error("the count must be at least 1" if arguments.count < 1 else "noded has no spare")

    os.umask(0o022)
    stage = stage_programs(arguments.build)
    clean = True
    try:
        for daemon in daemons:
            endings = run_trial(daemon, arguments.count, arguments.seed, arguments.spare)
            print(f"{daemon}:", ", ".join(f"{count} x {ending}" for ending, count in endings.most_common()), flush=True)
            clean &= set(endings) == {"exit 0"}
    finally:
        shutil.rmtree(stage)
    print(f"seed {arguments.seed}: {'every stop was clean' if clean else 'not every stop was clean'}")
    return 0 if clean else 1


sys.exit(main())
