"""A database that has gone back in time leases no hours twice. A job of 40 minutes needs most of the one hour."""

import getpass
import signal
from contextlib import contextmanager

import pytest
from harness import wait_for
from standby import Replicated

pytestmark = pytest.mark.alone


@pytest.fixture
def funded(start_system):
    system = start_system(*(f"ClusterName={name}\nNodeName={name}1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
                            for name in ("alpha", "beta", "gamma")))
    system.admin("add", "account", "funded")
    system.admin("add", "user", getpass.getuser(), "account=funded")
    system.admin("add", "allocation", "hour", "account=funded", "hours=1", "clusters=alpha,beta")
    return system


def submit(system, cluster, minutes):
    return system.submit("-A", "funded", "-M", cluster, "-t", minutes, "--wrap", "sleep 600", cluster=cluster)


def run(system, cluster, minutes):
    system.wait_state(submit(system, cluster, minutes), "RUNNING", cluster=cluster)


def wait_reason(system, job, reason):
    wait_for(f"PENDING {reason}", lambda: system.queued(job, "%T %r", cluster="beta"))


@contextmanager
def dbd_alone(system):
    """`skerry up` would start the controllers too."""
    with system.spawn("skerry-dbd", "-D", "-f", system.dir / "run/slurmdbd.conf") as dbd:
        try:
            wait_for(0, lambda: system.run("sacctmgr", "show", "account").returncode)
            yield
        finally:
            dbd.terminate()


def test_after_a_restore_nothing_is_leased_until_every_cluster_has_told_what_it_holds(funded):
    database = "database", "before.dump", "-f", funded.dir / "run/slurmdbd.conf"
    funded.out("skerry", "backup", *database)
    run(funded, "alpha", 40)
    funded.kill("ctld-alpha")
    funded.kill("dbd", signal.SIGTERM)
    wait_for(0, lambda: funded.run("skerry", "restore", *database).returncode)

    with dbd_alone(funded):
        job = submit(funded, "beta", 40)
        wait_reason(funded, job, "AllocationOutOfReach")
    funded.up()

    wait_reason(funded, job, "AllocationReserved")
    funded.out("scancel", job, cluster="beta")
    run(funded, "beta", 10)


def test_a_failover_is_as_safe_and_a_cluster_that_is_deleted_is_not_waited_for(funded):
    with Replicated(funded) as database:
        database.catch_up()
        database.standby.stop()
        run(funded, "alpha", 40)
        funded.kill("ctld-gamma")
        with funded.paused("ctld-alpha"):
            database.primary.stop()
            database.standby.start()
            database.fail_over()
            job = submit(funded, "beta", 40)
            wait_reason(funded, job, "AllocationOutOfReach")
        funded.admin("delete", "cluster", "gamma")

        wait_reason(funded, job, "AllocationReserved")
        funded.out("scancel", job, cluster="beta")
        run(funded, "beta", 10)


def test_an_ordinary_restart_waits_for_no_cluster(funded):
    funded.kill("ctld-alpha")
    funded.kill("dbd", signal.SIGTERM)
    with dbd_alone(funded):
        run(funded, "beta", 40)
