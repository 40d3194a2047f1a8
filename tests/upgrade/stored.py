"""Keeps what a release has stored, as a power cut would leave it, and puts that under today's programs."""

import fcntl
import json
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import System, programs, wait_for, wait_until

from .listings import Listings, take_listings
from .workload import SITES, USER, Job, load, new_system, submit

RELEASES = Path(__file__).parent / "releases"
TOP = Path("/tmp/skerry-release")  # what is stored names its own folders, such as those of burst buffers
LOCK = Path("/run/lock/skerry-release")
MADE_AT = 1577880000  # 2020-01-01: in the past on any host, so that every run of the tests opens it years later
LATE = Job("late", "COMPLETED")  # runs once dbd has stopped, so it is only in the outbox

FOLDERS = ("buffers", *(f"{site}/{part}" for site in SITES for part in ("state", "spool", "scratch")))
LOGINS = tuple(f"bus-{site}" for site in SITES)
LINK_TO_HUB = ("hub.conf", "hub.pem", "link.pem")  # certificates expire, so a new hub invites the sites again
DAEMONS = ("dbd", *(f"{kind}-{site}" for kind in ("noded", "fedd", "ctld") for site in SITES))


@contextmanager
def system_in_place() -> Iterator[System]:
    """Waits for its turn at TOP, and clears what a run that was killed has left there."""
    with LOCK.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if TOP.exists():
            subprocess.run([programs() / "skerry", "down", TOP / "system"], check=False)
            shutil.rmtree(TOP)
        TOP.mkdir(0o755)
        with new_system(top=TOP) as system:
            yield system


def keep(folder: Path) -> None:
    """Fills a new folder from the staged programs."""
    with system_in_place() as system:
        clock = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        system.env |= {"LD_PRELOAD": str(clock), "FAKETIME": f"{MADE_AT - int(time.time()):+}",
                       "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        system.shows_logs = False
        system.up()
        ids = load(system)
        listings = take_listings(system)
        system.out("skerry", "backup", "controller", system.dir / "alpha.backup")
        ids[LATE.name] = cut_power(system, ids)
        system.out("skerry", "backup", "database", "-f", system.dir / "run/slurmdbd.conf", system.dir / "database.dump")
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-caf", folder / "stored.tar.xz", "--numeric-owner", "--sort=name", "-C", system.dir,
                        "--exclude=spool/bin", *(f"--exclude={name}" for name in LINK_TO_HUB), *FOLDERS, *LOGINS,
                        "alpha.backup", "database.dump"], check=True)
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in listings.items())
    (folder / "listings.json").write_text(f"{{\n{rows}\n}}\n")
    (folder / "ids.json").write_text(json.dumps(ids, indent=0) + "\n")


def cut_power(system: System, ids: dict[str, str]) -> str:
    """Leaves a job in the outbox, whose id it returns, and the result of another in the spool."""
    system.kill("dbd")
    late = submit(system, LATE, ids)
    system.wait_state(late, "COMPLETED")
    for daemon in DAEMONS[1:]:
        system.kill(daemon)
    system.write("end", "")
    wait_until(lambda: any(path.stat().st_size for path in system.dir.glob("alpha/spool/steps/*.result")), "a result")
    return late


def read_ids(release: Path) -> dict[str, str]:
    return dict(json.loads((release / "ids.json").read_text()))


def read_listings(release: Path) -> Listings:
    return dict(json.loads((release / "listings.json").read_text()))


def unpack(release: Path, system: System, *names: str) -> None:
    subprocess.run(["tar", "-xf", release / "stored.tar.xz", "-C", system.dir, *names], check=True)


@contextmanager
def revived(release: Path) -> Iterator[System]:
    """A system with all that the release stored, and none of Skerry's daemons running."""
    with system_in_place() as system:
        system.dir.mkdir()
        unpack(release, system, *LOGINS)
        system.up()
        for daemon in DAEMONS:
            system.kill(daemon, signal.SIGTERM)
        for folder in FOLDERS:
            shutil.rmtree(system.dir / folder, ignore_errors=True)
        unpack(release, system, *FOLDERS, "alpha.backup", "database.dump")
        for site in SITES:
            revive_logins(release, system, site)
        system.out("psql", "-qh", system.dir / "db", "-U", "skerry", "postgres", "-c",
                   "SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        system.out("skerry", "restore", "database", "-f", system.dir / "run/slurmdbd.conf",
                   system.dir / "database.dump")
        yield system


def revive_logins(release: Path, system: System, site: str) -> None:
    """Undoes what `skerry up` has rewritten, but for nats.conf, which `skerry site init` writes at an upgrade."""
    unpack(release, system, "--exclude=nats.conf", f"bus-{site}")


@contextmanager
def serving_without_nodes(system: System, controllers: bool = True) -> Iterator[None]:
    """Runs the other daemons, so that running jobs stay as they were stored. `skerry up` would start noded too."""
    commands = [("skerry-dbd", system.dir / "run/slurmdbd.conf")]
    commands += [("skerry-fedd", system.conf(site)) for site in SITES]
    commands += [("skerry-ctld", system.conf(site)) for site in SITES if controllers]
    with ExitStack() as started:
        log = started.enter_context((system.dir / "log/without-nodes.log").open("a"))
        for program, conf in commands:
            started.callback(started.enter_context(system.spawn(program, "-D", "-f", conf, stderr=log)).terminate)
        for command in ("sacct -M all", "squeue -M all") if controllers else ("sacctmgr show cluster",):
            wait_for("", lambda: system.run(*command.split(), user=USER).stderr)
        yield
