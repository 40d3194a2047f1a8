"""A command that reports a failure has had no effect, and one that cannot know yet waits until it does."""

import os
import signal
import time

import pytest

import wire
from harness import wait_until
from wire import Session, message

CONFS = ["ClusterName=solo\nMessageTimeout=2\nNodeName=n1\nPartitionName=all Nodes=ALL Default=YES\n"]
WAITING = "still waiting to learn the outcome"
ADMIN_EDIT = 251
# sacctmgr add account child parent=absent
EDIT = (message({1: 1, 2: b"account", 3: message({1: b"child"})}) +
        message({3: message({1: b"parent", 2: 1, 3: b"absent"})}))


def jobs_named(system, name):
    return system.lines("squeue", "-h", "-tall", "-n", name, "-o%i")


def submit(system, name):
    return system.spawn("sbatch", "--parsable", "-H", "-J", name, "--wrap=true")


def wait_until_heard(system):
    wait_until(lambda: system.run("skerry", "status").returncode == 0, "every daemon")


@pytest.mark.parametrize("restarts_fedd", [False, True])
def test_a_submission_that_may_have_been_taken_waits_for_its_outcome(system, restarts_fedd):
    name = f"stalled-{restarts_fedd}"
    wait_until_heard(system)
    with system.paused("ctld-solo"):
        sbatch = submit(system, name)
        notice = sbatch.stderr.readline()
        if restarts_fedd:
            system.kill("fedd")
    system.up()
    job, errors = sbatch.communicate()

    assert WAITING in notice
    assert (sbatch.returncode, errors) == (0, "")
    assert jobs_named(system, name) == job.split()


def test_an_edit_that_may_have_been_made_waits_for_its_outcome(system):
    wait_until_heard(system)
    with system.paused("dbd"):
        sacctmgr = system.spawn("sacctmgr", "-i", "add", "account", "late")
        notice = sacctmgr.stderr.readline()
    sacctmgr.communicate()

    assert WAITING in notice and sacctmgr.returncode == 0
    assert system.admin("-nP", "show", "account", "late", "format=account") == "late"


def test_the_requests_of_commands_that_have_gone_expire_while_the_daemons_hang(system):
    wait_until_heard(system)
    with system.paused("ctld-solo"), system.paused("dbd"):
        expiry = time.monotonic() + 2 + 2
        for command in [submit(system, "orphan"), system.spawn("sacctmgr", "-i", "add", "account", "orphan")]:
            assert WAITING in command.stderr.readline()
            command.kill()
            command.communicate()
        wait_until(lambda: time.monotonic() > expiry)
    wait_until_heard(system)
    system.admin("add", "account", "later")

    assert jobs_named(system, "orphan") == []
    assert system.admin("-nP", "show", "account", "orphan") == ""


def test_a_submission_fails_for_good_if_its_controller_is_known_to_hang(system):
    with system.paused("ctld-solo"):
        system.fails("squeue")
        refusal = system.fails("sbatch", "-H", "-J", "unsent", "--wrap=true")
    wait_until_heard(system)

    assert "Unable to contact slurm controller" in refusal
    assert jobs_named(system, "unsent") == []


@pytest.mark.parametrize("service", ["ctld-solo", "nats", "fedd"])
def test_a_submission_fails_if_a_daemon_is_plainly_down(system, service):
    wait_until_heard(system)
    system.kill(service)
    refusal = system.fails("sbatch", "-H", "-J", "down", "--wrap=true")
    system.up()

    assert "Unable to contact slurm controller" in refusal
    assert jobs_named(system, "down") == []


def test_an_edit_fails_if_the_database_is_down(system):
    system.kill("postgres", signal.SIGINT)
    refusal = system.fails("sacctmgr", "-i", "add", "account", "nowhere")
    system.up()

    assert "PostgreSQL" in refusal
    assert system.admin("-nP", "show", "account", "nowhere") == ""


def test_a_copy_of_an_edit_that_was_refused_is_refused_though_it_could_now_be_made(system):
    def ask(key):
        session = Session()
        with wire.connect(wire.setting(system, "FeddPort")) as link:
            link.sendall(session.credential(system) + session.seal(message({1: ADMIN_EDIT, 2: EDIT, 6: key})))
            return session.answer(link)

    key = os.urandom(16)
    assert b"absent" in ask(key)
    system.admin("add", "account", "absent")
    ask(key)
    assert system.admin("-nP", "show", "account", "child") == ""
    ask(os.urandom(16))
    assert system.admin("-nP", "show", "account", "child", "format=account") == "child"
