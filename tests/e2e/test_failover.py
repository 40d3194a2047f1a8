"""With `skerry up --ha`, jobs, srun sessions and commands ride through the loss of any one daemon."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness import PATIENCE, System, is_running, wait_for, wait_until

CONF = "ClusterName=solo\nMessageTimeout=60\nNodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
PRIMARY, BACKUP = "127.0.0.1", "127.0.0.2"


@pytest.fixture(scope="module")
def started():
    with System(CONF, ha=True) as system:
        system.up()
        yield system


@pytest.fixture
def system(started):
    started.up()
    started.out("scontrol", "takeover", "0")
    started.up()
    return started


def epochs(system, service):
    return system.log(service).count("controlling cluster solo")


def active_dbd(system):
    def last_word(service):
        log = system.log(service)
        return log.rfind("the database is ready") > max(log.rfind("standing by"), log.rfind("started"))
    return wait_until(lambda: [service for service in ("dbd", "dbd2") if last_word(service)], "a dbd in charge")[0]


@contextmanager
def work_that_rides_through(system, name):
    job = system.submit("--wrap", f"echo started >>{name}.starts; until [ -e {name}.go ]; do sleep 0.1; done")
    system.wait_file(f"{name}.starts")
    with system.spawn("srun", "-u", "sh", "-c", "cat; exit 3", stdin=subprocess.PIPE) as session:
        try:
            print("before", file=session.stdin, flush=True)
            assert session.stdout.readline() == "before\n"
            yield
            later = system.submit("--wait", "--wrap", "true")
            system.admin("add", "account", name)
            assert session.communicate("after\n", timeout=PATIENCE)[0] == "after\n"
            assert session.returncode == 3
        finally:
            session.kill()
    system.write(f"{name}.go", "")
    system.wait_state(job, "COMPLETED")
    assert system.wait_file(f"{name}.starts") == "started\n"
    assert system.lines("sacct", "-nXPD", "-j", f"{job},{later}", "-o", "state") == ["COMPLETED"] * 2


def test_ping_shows_both_controllers(system):
    assert system.lines("scontrol", "ping") == [f"Slurmctld(primary) at {PRIMARY} is UP",
                                                f"Slurmctld(backup) at {BACKUP} is UP"]


def test_the_backup_takes_over_when_the_primary_dies(system):
    with work_that_rides_through(system, "death"):
        system.kill("ctld-solo")

    assert system.lines("scontrol", "ping") == [f"Slurmctld(primary) at {PRIMARY} is DOWN",
                                                f"Slurmctld(backup) at {BACKUP} is UP"]
    assert f"the controller at {PRIMARY} is not standing by" in system.fails("scontrol", "takeover", "0")


def test_takeover_puts_the_backup_in_charge_and_the_primary_stands_by(system):
    with work_that_rides_through(system, "takeover"):
        before = epochs(system, "ctld2-solo")
        system.out("scontrol", "takeover")
        assert epochs(system, "ctld2-solo") == before + 1

    wait_for(2, lambda: system.out("scontrol", "ping").count(" is UP"))


def test_a_controller_that_lost_its_lock_while_it_hung_does_no_harm(system):
    state, deposed = system.dir / "solo/state", system.pid("ctld-solo")
    with work_that_rides_through(system, "deposed"):
        with system.paused("ctld-solo"):
            # As when a file server gives up on a host: its lock is gone, and its writes no longer reach the store.
            shutil.copytree(state, state.with_name("copy"))
            os.rename(state, state.with_name("lost"))
            os.rename(state.with_name("copy"), state)
            job = system.submit("--wait", "--wrap", "echo started >>meanwhile")
        wait_until(lambda: not is_running(deposed), "the deposed controller to end")

    assert "another controller has taken over" in system.log("ctld-solo")
    assert system.wait_file("meanwhile") == "started\n"
    assert system.lines("sacct", "-nXPD", "-j", job, "-o", "state") == ["COMPLETED"]


def test_the_standby_dbd_takes_over_and_back(system):
    for turn in ("there", "back"):
        with work_that_rides_through(system, turn):
            system.kill(active_dbd(system))
        system.up()


def test_a_dbd_that_hangs_loses_the_database_and_then_stands_by(system):
    hung = active_dbd(system)
    standings = system.log(hung).count("standing by")
    with work_that_rides_through(system, "hung"), system.paused(hung):
        system.admin("add", "account", "without")

    wait_for(standings + 1, lambda: system.log(hung).count("standing by"))
    assert system.out("sacctmgr", "-nP", "show", "account", "without", "format=account") == "without"


@pytest.mark.parametrize("service", ["fedd", "nats", "nats2", "nats3"])
def test_no_door_or_bus_server_is_needed(system, service):
    with work_that_rides_through(system, service):
        system.kill(service, signal.SIGKILL)
