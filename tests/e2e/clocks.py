"""Wall clocks that a test can step, for some of a system's services and not for others."""

import os
import signal
from pathlib import Path

from harness import System


class Clock:
    """The daemons of Skerry that it starts read their time from a file, once a second. Monotonic clocks are true."""

    def __init__(self, system: System, name: str = "clock") -> None:
        self.system, self.file = system, system.top / name
        self.step_to(0)
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        self.env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(self.file),
                    "FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1",
                    "FAKETIME_ONLY_CMDS": "skerry-ctld,skerry-dbd,skerry-fedd,skerry-noded,skerry-step",
                    # Or else the sanitizer's allocator reads the clock, which allocates, and the program never starts.
                    "ASAN_OPTIONS": system.env["ASAN_OPTIONS"] + ":allocator_release_to_os_interval_ms=-1"}

    def step_to(self, seconds_ahead: int) -> None:
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{seconds_ahead:+}\n")
        os.replace(draft, self.file)

    def drive(self, *services: str) -> None:
        """Starts these services again, and any that are not running, on this clock."""
        for service in services:
            self.system.kill(service, signal.SIGTERM)
        self.system.out("skerry", "up", *self.system.options, self.system.dir, env=self.env)
