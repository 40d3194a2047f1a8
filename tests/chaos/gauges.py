"""The memory and descriptors of daemons, which must not grow with the work that they have done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import System

# A daemon keeps a few bytes of each job on purpose: receipts for an hour, and outcomes for ever.
MEMORY_SLACK_KB = 4096
MEMORY_SLACK_SHARE = 0.1
DESCRIPTOR_SLACK = 8
DBD_DESCRIPTOR_SLACK = 20  # its ten readers connect when they are first needed, and each holds its socket twice


@dataclass
class Reading:
    memory_kb: int | None  # None under AddressSanitizer, which holds on to freed memory and finds leaks by itself
    descriptors: int


def read_gauges(system: System, services: set[str]) -> dict[str, Reading]:
    readings = {}
    for service in sorted(services):
        process = Path(f"/proc/{system.pid(service)}")
        memory = int(re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text())[0])
        sanitized = b"__asan_init" in (process / "exe").read_bytes()
        readings[service] = Reading(None if sanitized else memory, len(list((process / "fd").iterdir())))
    return readings


def growth(idle: dict[str, Reading], warm: dict[str, Reading], end: dict[str, Reading]) -> Iterator[str]:
    """Descriptors are compared between two idle moments, and memory from when it has had time to reach its level."""
    for service, last in end.items():
        first, middle = idle[service].descriptors, warm[service].memory_kb
        print(f"{service}: {first} descriptors, then {last.descriptors}"
              + (f"; {middle} kB when warm, then {last.memory_kb}" if middle else ""))
        if last.descriptors > first + (DBD_DESCRIPTOR_SLACK if service == "dbd" else DESCRIPTOR_SLACK):
            yield f"{service} went from {first} descriptors to {last.descriptors}"
        if middle and last.memory_kb and last.memory_kb > middle * (1 + MEMORY_SLACK_SHARE) + MEMORY_SLACK_KB:
            yield f"{service} grew from {middle} kB to {last.memory_kb} kB"
