"""Upgrades two loaded sites in turn while jobs run, and then restarts one daemon at a time while more come in."""

import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import System, wait_for, wait_until

from .changeover import change_over, check_passwords, first_site_running
from .listings import losses, take_listings
from .pair import Pair
from .workload import JOBS, SITES, USER, Job, check_books, finish, last_runs, load, new_system, starts, submit

# The order of docs/upgrading.md. A name with a 2 is a spare.
ORDER = ("dbd2", "dbd",
         *(f"{kind}-{site}" for site in SITES for kind in ("ctld2", "ctld", "noded", "fedd2", "fedd")))
PAUSE_BETWEEN_JOBS = 0.2  # seconds


class Upgrade:
    """old and new are folders of programs."""

    def __init__(self, system: System, old: Path, new: Path) -> None:
        self.system, self.old, self.new = system, old, new
        self.added: dict[str, Job] = {}  # since the upgrade began, by id

    def use(self, programs: Path) -> None:
        self.system.env |= path_of(programs)

    def add(self, name: str, site: str, programs: Path) -> str:
        """Submits at the first site a job that must run on the given one."""
        job = Job(name, "COMPLETED", f"-D/ -M {','.join(SITES)} -C at-{site} -A funded -t 1", "sleep 1", cluster=site)
        number = submit(self.system, job, {}, path_of(programs))
        self.added[number] = job
        return number

    def run_at_home(self, site: str, programs: Path) -> None:
        """A job that needs no other site."""
        job = Job(f"alone-{site}", "COMPLETED", "-D/ -A work", cluster=site)
        env = path_of(programs) | {"SLURM_CONF": str(self.system.conf(site))}
        wait_until(lambda: self.system.run("scontrol", "ping", env=env).returncode == 0, f"{site} to answer")
        number = submit(self.system, job, {}, env)
        self.added[number] = job
        wait_for("COMPLETED", lambda: self.system.run("squeue", "--local", "-htall", "-j", number, "-o%T",
                                                      env=env).stdout.strip())

    def change_sites_over(self) -> list[str]:
        """While only the first has changed, each runs its own jobs."""
        first, second = SITES
        passwords = {first: change_over(self.system, first)}
        with first_site_running(self.system):
            self.run_at_home(first, self.new)
            self.run_at_home(second, self.old)
        passwords[second] = change_over(self.system, second)
        self.system.kill("nats-hub", signal.SIGTERM)
        self.system.up()
        return [fault for site in SITES for fault in check_passwords(self.system, site, passwords[site])]

    @contextmanager
    def jobs_coming_in(self) -> Iterator[None]:
        """A submission that fails is a failure of the upgrade."""
        done = threading.Event()

        def keep_adding() -> None:
            count = 0
            while not done.wait(PAUSE_BETWEEN_JOBS):
                self.add(f"stream{count}", SITES[count % 2], (self.old, self.new)[count // 2 % 2])
                count += 1

        with ThreadPoolExecutor(1) as thread:
            stream = thread.submit(keep_adding)
            try:
                yield
            finally:
                done.set()
            stream.result()

    def replace(self, daemon: str) -> None:
        """Afterwards, both releases' commands must run a job on each site."""
        self.system.kill(daemon, signal.SIGTERM)
        self.system.up()
        assert program_of(self.system.pid(daemon)).parent == self.new, f"{daemon} is not the new release's"
        for job in [self.add(f"{daemon}-{age}-{site}", site, programs)
                    for age, programs in (("old", self.old), ("new", self.new)) for site in SITES]:
            wait_for(["COMPLETED"], lambda: last_runs(self.system, job))

    def check_starts(self) -> Iterator[str]:
        wanted = Counter(note for job in (*JOBS, *self.added.values()) for note in job.notes())
        noted = Counter(starts(self.system))
        yield from (f"never started: {note}" for note in wanted - noted)
        yield from (f"started once too often: {note}" for note in noted - wanted)

    def check_runs(self, ids: dict[str, str], least: float, most: float) -> Iterator[str]:
        """The job called running has run for between those many seconds."""
        runs = self.system.lines("sacct", "-M", "all", "-anXPD", "-S", "now-1days", "-o", "jobid,state")
        counts = Counter(run.split("|")[0] for run in runs)
        yield from (f"job {job} is recorded {count} times" for job, count in counts.items() if count > 1)
        yield from (f"job {job} is not recorded as COMPLETED" for job in self.added if f"{job}|COMPLETED" not in runs)
        elapsed = int(self.system.recorded(ids["running"], "elapsedraw"))
        if not least - 1 <= elapsed <= most + 1:
            yield f"job {ids['running']} ran for {least:.0f} to {most:.0f} s, and is charged for {elapsed}"


def path_of(programs: Path) -> dict[str, str]:
    return {"PATH": f"{programs}:/usr/bin:/bin"}


def program_of(pid: int) -> Path:
    return Path(f"/proc/{pid}/exe").readlink()


def shepherd_of(system: System, job: str) -> int:
    """The parent of the job's script."""
    script = system.out("pgrep", "--oldest", "--full", f"^/bin/sh {system.dir}/alpha/spool/.* {job}$")
    return int(system.out("ps", "-o", "ppid=", script))


def upgrade(old: Path, new: Path) -> list[str]:
    """Returns what went wrong."""
    with new_system(ha=True) as system:
        system.shows_logs = False
        run = Upgrade(system, old, new)
        run.use(old)
        system.up()
        pair = Pair(system)
        began = time.monotonic()
        ids = load(system)
        pair.load()
        loaded, before, shepherd = time.monotonic(), take_listings(system), shepherd_of(system, "await end")

        system.shows_logs = True
        run.use(new)
        faults = run.change_sites_over()
        print("upgraded both sites", flush=True)
        with run.jobs_coming_in():
            for daemon in ORDER:
                run.replace(daemon)
                print(f"restarted {daemon}", flush=True)
        wait_for("", lambda: system.out("squeue", "--federation", "-hj", ",".join(run.added), user=USER))
        pair.rename(before)
        faults += losses(before, take_listings(system))
        if program_of(shepherd) != old / "skerry-step" or shepherd != shepherd_of(system, "await end"):
            faults.append("a running job has lost its shepherd of the old release")

        upgraded = time.monotonic()
        system.write("go", "")
        faults += pair.finish()
        finish(system, ids)
        faults += [*run.check_starts(), *run.check_runs(ids, upgraded - loaded, time.monotonic() - began),
                   *check_books(system)]
        print(f"{len(ids)} jobs were there before, and {len(run.added)} came in meanwhile")
        system.shows_logs = bool(faults)
        return faults


def upgrade_in_place(old: Path, new: Path) -> list[str]:
    """What `skerry up` does for a private system that is running. Returns what went wrong."""
    with new_system() as system:
        system.shows_logs = False
        system.env |= path_of(old)
        system.up()
        ids = load(system)
        system.env |= path_of(new)
        system.up()
        faults = [f"skerry up left {path.name} as it was" for path in system.dir.glob("pid/*")
                  if program_of(system.pid(path.name)).parent == old]
        finish(system, ids)
        return [*faults, *Upgrade(system, old, new).check_starts(), *check_books(system)]
