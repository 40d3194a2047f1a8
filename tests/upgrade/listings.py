"""All that the commands say of a loaded system, to be held against what they say after an upgrade."""

import json
from collections.abc import Iterator
from typing import Any

from harness import System

from .workload import USER

Listings = dict[str, Any]  # each row, by its command and the values that tell it apart

# A command, the member of its JSON that holds the rows, and the keys that tell those apart.
COMMANDS = (
    ("squeue -M alpha", "jobs", "job_id"),
    ("squeue -M beta", "jobs", "job_id"),
    ("squeue -s", "steps", "id"),
    ("scontrol show reservation", "reservations", "name"),
    ("scontrol show node", "nodes", "name"),
    ("scontrol show partition", "partitions", "name"),
    ("scontrol show licenses", "licenses", "LicenseName"),
    ("scontrol show burst", "buffers", "name job_id"),
    ("sacct -M all -S 2000-01-01", "jobs", "job_id cluster"),
    ("sacctmgr show association", "associations", "cluster account user"),
    ("sacctmgr show account", "accounts", "name"),
    ("sacctmgr show qos", "qos", "name"),
    ("sacctmgr show allocation", "allocations", "name"),
    ("sacctmgr show credit", "credits", "reason"),
    ("sacctmgr show federation", "federations", "cluster"),
)

# The keys of each member that follow the clock, the host or the release.
PASSING = {
    "jobs": {"time_used", "time_left", "pending_time", "priority"},
    "steps": {"time_used"},
    "reservations": {"start_time", "end_time"},
    "nodes": {"cpu_load", "free_memory", "boot_time", "slurmd_start_time", "slurmd_version", "last_busy"},
    "allocations": {"used", "reserved", "balance"},
}


def lasting(row: dict[str, Any], passing: set[str]) -> dict[str, Any]:
    """Without those keys, or the time so far of a job or step that has not ended."""
    kept = {key: value for key, value in row.items() if key not in passing}
    if "time" in row and not row["time"]["end"]:
        kept["time"] = lasting(row["time"], {"elapsed"})
    if "steps" in row:
        kept["steps"] = [lasting(step, passing) for step in row["steps"]]
    return kept


def take_listings(system: System) -> Listings:
    listings: Listings = {f"strigger {line.split()[0]}": line.split() for line in system.lines("strigger", "--get")}
    for command, member, keys in COMMANDS:
        for row in json.loads(system.out(*command.split(), "--json", user=USER))[member]:
            name = " ".join([command, *(str(row[key]) for key in keys.split())])
            assert name not in listings, f"two rows are called {name}"
            listings[name] = lasting(row, PASSING.get(member, set()))
    return listings


def losses(before: Any, after: Any, path: str = "") -> Iterator[str]:
    """Says what has gone or changed. A later release may add rows and keys."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from losses(value, after[key], f"{path}/{key}") if key in after else [f"{path}/{key} is gone"]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for place, pair in enumerate(zip(before, after)):
            yield from losses(*pair, f"{path}/{place}")
    elif before != after:
        yield f"{path} was {before!r}, and is {after!r}"
