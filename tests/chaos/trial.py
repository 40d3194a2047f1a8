"""One trial, from bringing the sites up to the verdict."""

import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from harness import PATIENCE, System
from relay import wire_to_hub
from standby import Replicated

from .audit import Audit
from .faults import Faults
from .gauges import growth, read_gauges
from .greedy import Greedy
from .sites import GREEDY, SITES, new_system, open_accounts
from .workload import Workload

# Growth shows only in a daemon that lives long: these are never ended, and dbd only early on.
LONG_LIVED = {f"{daemon}-{SITES[-1]}" for daemon in ("ctld", "noded", "fedd")}


@dataclass
class Plan:
    seed: int
    seconds: float
    rate: float
    outage: float
    keep: Path | None = None
    spares: bool = False
    long_outage: float = 0  # seconds; these take about half of the time


def drain(system: System) -> list[str]:
    """Waits for as long as the queues keep changing. Returns the jobs that are stuck, other than held ones."""
    left: list[str] = []
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        before, left = left, [f"stuck at {site}: {line}" for site in SITES
                              for line in system.lines("squeue", "--local", "-h", "-o", "%i %j %T %r", cluster=site)
                              if "JobHeldUser" not in line]
        if not left:
            break
        if left != before:
            deadline = time.monotonic() + PATIENCE
        time.sleep(0.5)
    return left


def inflict(faults: Faults, plan: Plan, share: float, spared: set[str]) -> None:
    faults.spared = spared
    deadline = time.monotonic() + plan.seconds * share
    while time.monotonic() < deadline:
        next_long = time.monotonic() + plan.long_outage
        faults.episode(plan.outage)
        while time.monotonic() < min(next_long, deadline):
            faults.episode(plan.outage)
        if plan.long_outage and time.monotonic() + plan.long_outage / 2 < deadline:
            faults.episode(plan.outage, plan.long_outage)


def try_system(system: System, faults: Faults, plan: Plan) -> list[str]:
    workload, greedy, over = faults.workload, Greedy(system), threading.Event()
    watched = LONG_LIVED if plan.spares else LONG_LIVED | {"dbd"}  # two take turns, and so cannot be compared
    idle = read_gauges(system, watched)
    with ThreadPoolExecutor(2) as background, ExitStack() as ending:
        ending.callback(over.set)
        users = background.submit(workload.run, random.Random(f"work {plan.seed}"), plan.rate, over)
        greed = background.submit(greedy.run, random.Random(f"greed {plan.seed}"), over)
        inflict(faults, plan, 0.4, LONG_LIVED)
        faults.rotations.rotate_the_rest()
        inflict(faults, plan, 0.2, watched)
        warm = read_gauges(system, watched)
        inflict(faults, plan, 0.4, watched)
    users.result()
    greed.result()
    for site in SITES:
        greedy.give_up(site)
    stuck = drain(system)
    audit = Audit(system, workload, faults.orphans, faults.outages)
    print(f"{len(audit.runs)} jobs ran, from {len(workload.orders)} submissions, of which "
          f"{sum(not order.job for order in workload.orders.values())} were not acknowledged")
    print(f"{audit.lost_runs} runs were lost with their nodes, and {audit.timed_out} timed out; "
          f"the greedy user acted {greedy.deeds} times, and ran "
          f"{sum(len(rows) for key, rows in audit.rows.items() if key[0] == GREEDY)} jobs")
    print(f"{faults.count.total()} faults: {dict(faults.count)}")
    print(f"{faults.rotations.count.total()} rotations: {dict(faults.rotations.count)}")
    print(f"{faults.probes} jobs were run during outages, and {workload.reads_checked} writes were read back")
    return [*stuck, *workload.breaches, *audit.breaches(), *growth(idle, warm, read_gauges(system, watched))]


def keep(system: System, folder: Path) -> None:
    shutil.copytree(system.top, folder, ignore=shutil.ignore_patterns("db", "db2", "munge-*", "spool"))


def run_trial(plan: Plan) -> list[str]:
    """Returns the broken promises."""
    print(f"seed {plan.seed}")
    with new_system(plan.spares) as system, ExitStack() as cleanup:
        if plan.keep:
            cleanup.callback(keep, system, plan.keep)
        system.up()
        system.shows_logs = False
        wires = {site: cleanup.enter_context(closing(wire_to_hub(system, site))) for site in SITES}
        system.up()
        open_accounts(system)
        database = cleanup.enter_context(Replicated(system, synchronous=True))
        faults = Faults(database, wires, Workload(system, plan.long_outage), random.Random(f"faults {plan.seed}"))
        faults.give_clocks()
        return try_system(system, faults, plan)
