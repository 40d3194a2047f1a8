"""Two sites, one of which sends to the hub at 4 Mbit/s."""

import os

import pytest
from harness import System, wait_for
from relay import wire_to_hub

pytestmark = pytest.mark.root
USER = "nobody"
BYTES_PER_SECOND = 500_000
SCRIPT_BYTES = 3_600_000
COPIES = 2  # of a message, at most: a repeat may leave between the arrival of the first and its answer


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nMessageTimeout=60\nNodeName={name[0]}1\nPartitionName=all Nodes=ALL Default=YES\n"
             for name in ("alpha", "beta")]
    with System(*confs, sites=True) as system:
        system.up()
        system.wire = wire_to_hub(system, "alpha", bytes_per_second=BYTES_PER_SECOND)
        system.up()
        system.write("large.sh", f"#!/bin/sh\nexit\n{os.urandom(SCRIPT_BYTES // 2).hex()}\n")
        yield system
        system.wire.close()


def run_large_script_at_beta(sites, *options):
    """Returns how often it crossed."""
    connections, carried = sites.wire.connections, sites.wire.carried
    job = sites.submit(*options, "--chdir", sites.work, "large.sh", user=USER)
    wait_for("COMPLETED b1", lambda: sites.run("squeue", "-hMbeta", "-tall", "-j", job, "-o%T %N",
                                               user=USER).stdout.strip())
    assert sites.wire.connections == connections
    return (sites.wire.carried - carried) // SCRIPT_BYTES


def test_a_large_submission_is_not_sent_again_and_again_and_the_link_holds(sites):
    assert run_large_script_at_beta(sites, "-M", "beta") in range(1, COPIES + 1)


def test_a_large_job_is_granted_though_that_takes_longer_than_nodes_are_usually_held(sites):
    sites.out("scontrol", "update", "nodename=a1", "state=drain", "reason=test")
    assert run_large_script_at_beta(sites, "-M", "alpha,beta") <= 2 * COPIES
