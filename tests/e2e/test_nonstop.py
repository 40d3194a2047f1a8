"""Nodes that fail under real jobs, and jobs that carry on."""

import os
import signal
from pathlib import Path

import pytest

from harness import System, is_running, wait_for, wait_until

CONF = """ClusterName=alpha
Prolog=/bin/true
ReturnToService=2
NodeName=n[1-7] CPUs=1
PartitionName=batch Nodes=ALL Default=YES
"""

WAIT = 'echo $$ >"pid-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}"; exec sleep 600'


@pytest.fixture(scope="module")
def shared():
    with System(CONF) as system:
        system.write("nonstop.conf", "HotSpareCount=batch:1\nTimeLimitExtend=10\nTimeLimitDrop=3\nDebug=1\n")
        system.up()
        yield system


@pytest.fixture
def system(shared):
    yield shared
    shared.out("scancel", "--me")
    wait_for("", lambda: shared.out("squeue", "-h"))
    shared.out("scontrol", "update", "NodeName=n[1-7]", "State=RESUME")


def fail_node(system, node):
    system.out("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=smoke")


def test_a_job_replaces_a_failed_node_from_the_spares_gains_time_and_completes(system):
    script = system.write("nonstop.sh", """#!/bin/sh
        srun sh -c 'echo >"started-$SLURMD_NODENAME"; exec sleep 600' || echo the step failed
        snonstop -nP
        eval "$(snonstop replace)"
        eval "$(snonstop extend)"
        echo "$SLURM_JOB_NODELIST $SLURM_JOB_NUM_NODES"
        srun sh -c 'echo $SLURMD_NODENAME' | sort | xargs
    """)
    assert system.out("sinfo", "-h", "-t", "resv", "-o", "%N") == "n7"
    job = system.submit("-N4", "--no-kill", "--time=5", "-o", "out", "-e", "err", script)
    for node in range(1, 5):
        system.wait_file(f"started-n{node}")
    fail_node(system, "n3")

    system.wait_state(job, "COMPLETED")
    assert system.wait_file("out").splitlines() == [
        "the step failed", "n3|failed|1||smoke", "n[1-2,4,7] 4", "n1 n2 n4 n7"]
    assert system.recorded(job, "state,nodelist,nnodes,timelimit") == "COMPLETED|n[1-2,4,7]|4|00:15:00"
    assert system.out("sacct", "-nP", "-j", f"{job}.1", "-o", "state,nnodes") == "COMPLETED|4"
    assert system.out("sinfo", "-h", "-t", "resv", "-o", "%N") == "n6"
    assert f"node n3 of job {job}: replaced" in system.log("ctld-alpha")


def test_a_job_drains_and_drops_a_suspect_node(system):
    script = system.write("drop.sh", """#!/bin/sh -e
        snonstop drain n2 --reason="slow disk"
        snonstop -nP
        eval "$(snonstop drop n2)"
        echo "$SLURM_NTASKS $(snonstop earned)"
        srun sh -c 'echo $SLURMD_NODENAME' | sort | xargs
    """)
    system.out("sbatch", "--wait", "-n3", "-w", "n[1-3]", "-o", "dropped", script)
    assert system.wait_file("dropped").splitlines() == ["n2|failing|1||slow disk", "2 3", "n1 n3"]
    assert system.out("sinfo", "-h", "-n", "n2", "-o", "%T %E") == "drained slow disk"


def test_a_failed_node_requeues_a_job_or_ends_it_and_its_stale_processes_are_killed(system):
    again = system.submit("-w", "n1", "--wrap", WAIT)
    once = system.submit("-w", "n2", "--no-requeue", "--wrap", WAIT)
    stale = [int(system.wait_file(f"pid-{job}-0")) for job in (again, once)]
    with system.paused("noded-alpha"):
        fail_node(system, "n[1-2]")
        assert [system.queued(job) for job in (again, once)] == ["PENDING", "NODE_FAIL"]
    system.restart("noded-alpha")
    system.out("scontrol", "update", "NodeName=n1", "State=RESUME")

    wait_until(lambda: not any(map(is_running, stale)), "the stale scripts to be killed")
    system.wait_file(f"pid-{again}-1")
    assert system.lines("sacct", "-nXPD", "-j", again, "-o", "state") == ["NODE_FAIL", "RUNNING"]


def test_a_node_that_reboots_has_lost_its_job_which_runs_again(system):
    job = system.submit("--wrap", WAIT)
    script = int(system.wait_file(f"pid-{job}-0"))
    shepherd = int(Path(f"/proc/{script}/stat").read_text().rpartition(") ")[2].split()[1])
    system.kill("noded-alpha")
    os.kill(shepherd, signal.SIGKILL)
    wait_until(lambda: not is_running(script), "the fork server to kill the script")
    system.up()

    system.wait_file(f"pid-{job}-1")
    assert system.lines("sacct", "-nXPD", "-j", job, "-o", "state") == ["NODE_FAIL", "RUNNING"]


def test_why_tells_a_spare_from_a_node_that_is_down(system):
    job = system.submit("-N7", "--wrap", "true")
    wait_until(lambda: "kept as hot spares" in system.out("skerry", "why", job))
    fail_node(system, "n1")
    assert "out of service: n1 (n1: smoke)" in system.out("skerry", "why", job)


def test_nonstop_conf_is_read_again_on_reconfigure(system):
    (system.conf("alpha").parent / "nonstop.conf").write_text("HotSpareCount=batch:3\n")
    system.out("scontrol", "reconfigure")
    wait_for("3", lambda: system.out("sinfo", "-h", "-t", "resv", "-o", "%D"))
