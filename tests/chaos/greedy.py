"""One user who takes all that they can. Only the others' jobs and commands are judged."""

import random
import subprocess
import threading
from contextlib import suppress

from harness import PATIENCE, System

from .sites import GREEDY, GREEDY_USER, SITES

MOST_QUEUED = 300


class Greedy:
    def __init__(self, system: System) -> None:
        self.system = system
        self.script = system.write("large", "#!/bin/sh\nexit 0\n" + ("#" * 99 + "\n") * 39_000)
        self.deeds = 0

    def spawn(self, site: str, *argv: object, env: dict[str, str] | None = None) -> subprocess.Popen[str]:
        return self.system.spawn(*argv, user=GREEDY_USER, cluster=site, stderr=subprocess.DEVNULL,
                                 env={"LSAN_OPTIONS": "detect_leaks=0"} | (env or {}))

    def ask(self, site: str, *argv: object, copies: int = 1, env: dict[str, str] | None = None) -> str:
        """Runs a command, several times at once, and does not care how it ends."""
        output = ""
        for command in [self.spawn(site, *argv, env=env) for _ in range(copies)]:
            with command, suppress(subprocess.TimeoutExpired):
                try:
                    output = command.communicate(timeout=PATIENCE)[0]
                finally:
                    command.kill()
        return output

    def submit(self, site: str, *options: object, copies: int = 1, env: dict[str, str] | None = None) -> None:
        if len(self.ask(site, "squeue", "-hr", "--me", "-o", "%i").split()) < MOST_QUEUED:
            self.ask(site, "sbatch", "-J", GREEDY, "-t", 1, "-o", "/dev/null", "--chdir", self.system.work, *options,
                     copies=copies, env=env)

    def large_script(self, site: str) -> None:
        self.submit(site, "--array=1-60", self.script)

    def large_script_for_other_sites(self, site: str) -> None:
        self.submit(site, "-M", ",".join(SITES), "--array=1-8", self.script)

    def large_environment(self, site: str) -> None:
        self.submit(site, "--array=1-100", "--wrap", "true", env={"BALLAST": "x" * 100_000})

    def huge_comments(self, site: str) -> None:
        self.submit(site, "--hold", "--comment", "x" * 100_000, "--wrap", "true", copies=4)
        self.ask(site, "scontrol", "show", "job", copies=4)
        self.give_up(site)

    def give_up(self, site: str) -> None:
        self.ask(site, "scancel", "--me", "--state=PENDING")

    def reports(self, site: str) -> None:
        self.ask(site, "sacct", "-M", "all", "-a", "-S", "now-1days", "-o", "jobid,elapsed", copies=6)

    def run(self, dice: random.Random, over: threading.Event) -> None:
        deeds = (self.large_script, self.large_script_for_other_sites, self.large_environment, self.huge_comments,
                 self.reports)
        for deed in deeds:  # so that the daemons whose memory is watched have met each before they count as warm
            deed(SITES[-1])
        while not over.is_set():
            dice.choice(deeds)(dice.choice(SITES))
            self.deeds += 1
            over.wait(dice.uniform(0, 20))
