"""The bus's logins, certificate and authority change while a job runs, and the old ones stop working."""

import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness import System, wait_for, wait_until
from wire import BusLink, bus_verdict

CONF = "ClusterName=alpha\nNodeName=a1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
ROLES = ("fedd", "ctld", "noded", "dbd")
REFUSED = "-ERR 'Authorization Violation'"


@pytest.fixture(scope="module")
def system():
    with System(CONF, ha=True) as shared:
        shared.up()
        yield shared


@contextmanager
def nothing_is_lost(system):
    """A job runs through the block, once, and no daemon ends."""
    daemons = {path.name: system.pid(path.name) for path in system.dir.glob("pid/*") if "nats" not in path.name}
    for name in ("starts", "go"):
        (system.work / name).unlink(missing_ok=True)
    job = system.submit("--wrap", "echo started >>starts; until [ -e go ]; do sleep 0.1; done")
    system.wait_file("starts")
    yield
    system.write("go", "")
    wait_for("COMPLETED", lambda: system.run("sacct", "-nXPD", "-j", job, "-o", "state").stdout.strip())
    assert system.wait_file("starts") == "started\n"
    assert daemons == {name: system.pid(name) for name in daemons}


def rotate(system, *words):
    """Returns once the daemons are back on the bus."""
    with system.servers_restarting():
        said = system.out("skerry", "site", "rotate", *words)
    wait_until(lambda: system.run("srun", "true").returncode == 0, "a job to run")
    return said


def read(system, name):
    return (system.dir / "bus" / name).read_text()


def verdicts(system, passwords, suffix):
    return {bus_verdict(system, role + suffix, "", password=password) for role, password in passwords.items()}


def test_old_logins_are_refused(system):
    old, route = {role: read(system, f"{role}.login") for role in ROLES}, read(system, "route.login")
    with nothing_is_lost(system):
        assert rotate(system, "logins") == "The bus has new logins, and refuses the old"
    assert verdicts(system, old, "") == verdicts(system, old, "-old") == {REFUSED}
    assert not [path for path in (system.dir / "bus").iterdir()
                if path.is_file() and any(secret in path.read_text() for secret in (route, *old.values()))]


def test_the_certificate_is_renewed_under_the_same_authority(system):
    def shown():
        with BusLink(system, "ctld") as link:
            return link.tls.getpeercert()["serialNumber"]

    before, authority = shown(), read(system, "authority.pem")
    with nothing_is_lost(system):
        rotate(system, "certificate")
    assert shown() != before and read(system, "authority.pem") == authority


def test_the_old_authority_and_key_are_withdrawn(system):
    old = system.write("old.key", read(system, "server.key"))
    with nothing_is_lost(system):
        rotate(system, "authority")
    assert read(system, "authority.pem").count("BEGIN CERTIFICATE") == 1
    assert "verification failed" in system.fails("openssl", "verify", "-trusted", system.dir / "bus/authority.pem", old)


def test_a_host_with_a_copy_works_through_both_steps(system):
    def copy_files():
        for name in ("noded.login", "authority.pem"):
            shutil.copy(system.dir / "bus" / name, copy)

    copy = system.work / "node"
    copy.mkdir()
    copy_files()
    old = {"noded": read(system, "noded.login")}
    system.kill("noded-alpha", signal.SIGTERM)
    conf = system.write("node.conf", f"Include {system.conf('alpha')}\nBusLogins={copy}\n")
    with system.spawn("skerry-noded", "-D", "-f", conf) as noded:
        try:
            with nothing_is_lost(system):
                assert "rotate --finish logins" in rotate(system, "--begin", "logins", "authority")
                begun = read(system, "noded.login"), read(system, "authority.pem")
                system.out("skerry", "site", "rotate", "--begin", "logins", "authority")
                assert (read(system, "noded.login"), read(system, "authority.pem")) == begun
                copy_files()
                rotate(system, "--finish")
            assert verdicts(system, old, "-old") == {REFUSED}
        finally:
            noded.terminate()
    system.up()


def test_a_site_with_other_hosts_is_left_between_the_steps_unless_both_are_asked_for(offline):
    conf = offline.write("slurm.conf", f"ClusterName=one\nSlurmUser={offline.out('id', '-un')}\nBusHost=head\n"
                                       f"BusLogins={offline.work}/bus\n")
    offline.env["SLURM_CONF"] = str(conf)
    assert 'run "skerry site init"' in offline.fails("skerry", "site", "rotate", "logins")
    offline.out("skerry", "site", "init")
    old = (offline.work / "bus/ctld.login").read_text()
    assert "Now copy" in offline.out("skerry", "site", "rotate", "logins")
    assert old in (offline.work / "bus/nats.conf").read_text()
    offline.out("skerry", "site", "rotate", "--begin", "--finish", "logins")
    assert old not in (offline.work / "bus/nats.conf").read_text()


@pytest.mark.parametrize("words, cause", [("logins login", 'cannot rotate "login"'),
                                          ("--finish logins", "no such rotation has begun")])
def test_a_bad_request_changes_nothing(system, words, cause):
    before = read(system, "noded.login")
    assert cause in system.fails("skerry", "site", "rotate", *words.split())
    assert read(system, "noded.login") == before


def test_files_whose_check_failed_for_a_passing_cause_are_taken_up_later(system):
    (system.work / "shim").mkdir()
    shim = system.write("shim/nats-server", '#!/bin/sh\n[ "$1" = -t ] && [ -e trouble ] && rm trouble && exit 1\n'
                        'exec /usr/sbin/nats-server "$@"\n')
    shim.chmod(0o755)
    system.write("trouble", "")
    conf = system.write("own.conf", "host: 127.0.0.1\nport: -1\n")
    with system.spawn("skerry", "bus", "--pid-file=own.pid", conf, stderr=subprocess.DEVNULL,
                      env={"PATH": f"{shim.parent}:{system.env['PATH']}"}) as bus:
        try:
            first = system.wait_file("own.pid")
            conf.write_text("host: 127.0.0.1\nport: -1\nmax_connections: 9\n")

            wait_until(lambda: system.wait_file("own.pid") != first, "a new server")
            assert not (system.work / "trouble").exists()
        finally:
            bus.terminate()
