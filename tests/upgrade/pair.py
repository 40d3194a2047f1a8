"""One person whose logins differ between the sites, and whose jobs run at the other before, during and after."""

import signal
from collections.abc import Iterator

from harness import System, wait_for

from .listings import Listings
from .workload import SITES

LOGINS = dict(zip(SITES, ("daemon", "bin")))  # two that every host has
HOME, AWAY = SITES


class Pair:
    def __init__(self, system: System) -> None:
        """0.1.0 reads the map only at a start, and knows the person by each login."""
        self.system, self.jobs = system, list[str]()
        for site, peer in (SITES, SITES[::-1]):
            system.out("skerry", "site", "trust", system.dir / f"bus-{peer}/{peer}.card", "--min-uid=1",
                       f"--users=same,{LOGINS[peer]}:{LOGINS[site]}", cluster=site)
        for path in system.dir.glob("pid/*"):
            if path.name.startswith(("ctld", "fedd", "dbd")):
                system.kill(path.name, signal.SIGTERM)
        system.up()

    def submit(self, script: str = "sleep 1") -> str:
        self.jobs.append(self.system.submit("-M", AWAY, "-D", self.system.work, "-o/dev/null", "--wrap",
                                            f"id -un >>pair; {script}", user=LOGINS[HOME]))
        return self.jobs[-1]

    def await_state(self, job: str, state: str) -> None:
        wait_for(state, lambda: self.system.out("sacct", "-anXP", "-M", AWAY, "-j", job, "-o", "state"))

    def load(self) -> None:
        self.system.admin("add", "user", ",".join(LOGINS.values()), "account=work")
        self.await_state(self.submit(), "COMPLETED")
        self.await_state(self.submit("until [ -e go ]; do sleep 0.1; done"), "RUNNING")

    def rename(self, listings: Listings) -> None:
        """0.1.0 showed the login that the job runs as, where today's commands show the viewer's site's."""
        listings[f"squeue -M {AWAY} {self.jobs[-1]}"]["user_name"] = LOGINS[HOME]

    def finish(self) -> Iterator[str]:
        """Once the file go exists."""
        latest = self.submit()
        for job in self.jobs:
            self.await_state(job, "COMPLETED")
        if (logins := self.system.wait_file("pair").split()) != [LOGINS[AWAY]] * len(self.jobs):
            yield f"the pair's jobs ran as {logins}"
        for site, login in LOGINS.items():
            if latest not in self.system.lines("sacct", "-nXP", "-M", AWAY, "-o", "jobid", user=login, cluster=site):
                yield f"{login} at {site} does not find job {latest} among their own"
