"""Breaks three sites under load, and checks that no job or second of usage is lost or doubled."""

import argparse
import os
import random
import shutil
import sys
from pathlib import Path

from harness import TESTS, stage_programs

from .trial import Plan, run_trial


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="chooses the work and the faults")
    parser.add_argument("--seconds", type=float, default=300, help="how long the faults go on")
    parser.add_argument("--rate", type=float, default=15, help="jobs a second")
    parser.add_argument("--outage", type=float, default=6, help="seconds that the longest ordinary fault lasts")
    parser.add_argument("--long-outage", type=float, default=80,
                        help="seconds that a long one lasts, past SlurmdTimeout and the time limits; 0 for none")
    parser.add_argument("--ha", action="store_true", help="give every daemon a spare, and break those too")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build", help="the build to try")
    parser.add_argument("--keep", type=Path, help="a new folder for the logs, the stores and the jobs' record")
    arguments = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("it needs root, because only an ordinary user's jobs cross sites")

    os.umask(0o022)
    stage = stage_programs(arguments.build)
    try:
        plan = Plan(arguments.seed, arguments.seconds, arguments.rate, arguments.outage, arguments.keep, arguments.ha,
                    arguments.long_outage)
        breaches = run_trial(plan)
    finally:
        shutil.rmtree(stage)
    print(*breaches[:100], f"seed {plan.seed}: {len(breaches) or 'no'} promises broken", sep="\n")
    return 1 if breaches else 0


sys.exit(main())
