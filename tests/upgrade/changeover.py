"""Takes a site from 0.1.0 to today's programs by the steps in docs/upgrading.md, under "From 0.1.0"."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import System
from wire import bus_verdict, setting

from .workload import SITES

ROLES = ("fedd", "ctld", "noded", "dbd")


def services_of(site: str) -> list[str]:
    """In the order of stopping: a spare first, so that it does not take over."""
    own = [f"{kind}-{site}" for kind in ("ctld2", "ctld", "fedd2", "fedd", "noded", "nats", "nats2", "nats3")]
    return ["dbd2", "dbd", *own] if site == SITES[0] else own


def change_over(system: System, site: str) -> dict[str, str]:
    """Leaves the site stopped, and returns its old passwords. The system's PATH must have today's programs."""
    passwords = {role: (system.dir / f"bus-{site}/{role}.login").read_text() for role in ROLES}
    for service in services_of(site):
        system.kill(service, signal.SIGTERM)
    system.out("skerry", "site", "init", *["--dbd"] * (site == SITES[0]), cluster=site)
    system.out("skerry", "site", "rotate", "--begin", "--finish", "logins", cluster=site)
    return passwords


@contextmanager
def first_site_running(system: System) -> Iterator[None]:
    """Without its spares. `skerry up` would upgrade the other site too."""
    site, hosts = SITES[0], setting(system, "BusHost", SITES[0]).split(",")
    commands: list[tuple[str | Path, ...]] = [("skerry", "bus", system.dir / f"bus-{site}/nats-{host}.conf")
                                              for host in hosts]
    commands += [("skerry-noded", "-D"), ("skerry-dbd", "-D", "-f", system.dir / "run/slurmdbd.conf"),
                 *((program, "-D", f"--host={hosts[0]}") for program in ("skerry-fedd", "skerry-ctld"))]
    with ExitStack() as started:
        log = started.enter_context((system.dir / "log/first-site.log").open("a"))
        for command in commands:
            started.callback(started.enter_context(system.spawn(*command, stdout=log, stderr=log)).terminate)
        yield


def check_passwords(system: System, site: str, old: dict[str, str]) -> Iterator[str]:
    for role, password in old.items():
        for login in (role, f"{role}-old"):
            if bus_verdict(system, login, "", site, password) == "PONG":
                yield f"{site} still takes the password of {login} that travelled in the clear"
