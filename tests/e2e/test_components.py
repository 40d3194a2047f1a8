"""Naming one component of a heterogeneous job, and jobs that go on without some of their nodes."""

import os

from harness import is_running, wait_for, wait_until

CONFS = ["""
ClusterName=alpha
KillWait=1
Epilog=/bin/true
NodeName=a[1-4] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""]

TASK = """#!/bin/sh
trap 'echo poked >poked.$SLURM_JOB_ID' USR1
echo $$ >pid.$SLURM_JOB_ID.$SLURMD_NODENAME
while :; do sleep 0.1; done
"""


def start(system):
    """A job with one step over both its components: the first on a1, and the second on a2 and a3."""
    task = system.write("task", TASK)
    job = system.submit("-w", "a1", ":", "-N2", "-w", "a[2-3]", "--wrap", f"srun --het-group=0,1 {task}")
    second = str(int(job) + 1)
    return job, second, [int(system.wait_file(f"pid.{name}")) for name in (f"{job}.a1", f"{second}.a2", f"{second}.a3")]


def test_cancelling_a_component_ends_its_tasks_and_frees_its_nodes_while_the_rest_run_on(system):
    job, _, pids = start(system)

    system.out("scancel", f"{job}+1")

    wait_for(f"{job}+0 RUNNING a1", lambda: system.out("squeue", "-h", "-j", job, "-o", "%i %T %N"))
    assert [is_running(pid) for pid in pids] == [True, False, False]
    assert system.out("sinfo", "-h", "-t", "idle", "-o", "%N") == "a[2-4]"
    assert system.recorded(f"{job}+1", "state,nodelist,ncpus") == f"CANCELLED by {os.getuid()}|a[2-3]|2"
    assert "RUNNING" not in system.out("sacct", "-nP", "-j", f"{job}+1", "-o", "state")
    assert "component 1 of job" in system.fails("srun", f"--jobid={job}+1", "true")
    assert system.out("srun", f"--jobid={job}", "--overlap", "printenv", "SLURMD_NODENAME") == "a1"
    system.out("scancel", f"{job}+0")
    system.wait_state(job, "CANCELLED")


def test_commands_reach_the_component_that_is_named(system):
    job, second, _ = start(system)

    system.out("scancel", "-s", "USR1", f"{job}+1")
    system.wait_file(f"poked.{second}")
    system.out("sbcast", "-j", f"{job}+1", system.work / "task", f"{system.work}/copy.%N")
    nodes = system.lines("srun", f"--jobid={job}+1", "--overlap", "printenv", "SLURMD_NODENAME")

    assert sorted(nodes) == ["a2", "a3"]
    assert sorted(path.name for path in system.work.glob("copy.*")) == ["copy.a2", "copy.a3"]
    assert system.out("sstat", "-nP", "-j", f"{job}+1.0", "-o", "jobid,ntasks") == f"{job}+1.0|2"
    assert system.out("squeue", "-hs", "-j", f"{job}+1.0", "-o", "%i %N") == f"{job}+1.0 a[2-3]"
    assert not (system.work / f"poked.{job}").exists()
    system.out("scancel", job)
    system.wait_state(job, "CANCELLED")


def test_a_pending_job_cannot_lose_one_component(system):
    job = system.submit("-H", "-n1", ":", "-n1", "--wrap", "true")

    assert "cancel the whole job" in system.fails("scancel", f"{job}+1")
    system.out("scancel", job)


def test_with_no_kill_later_steps_use_the_nodes_that_are_left(system):
    job = system.submit("-k", "-N3", "--ntasks-per-node=2", "-w", "a[1-3]", "-o", "left", "--wrap",
                        "touch begun; until [ -e down ]; do sleep 0.05; done; "
                        "unset SLURM_NTASKS; srun printenv SLURMD_NODENAME | sort | xargs")
    wait_until((system.work / "begun").exists)

    system.out("scontrol", "update", "nodename=a2", "state=down", "reason=broken")
    assert system.queued(job, "%T %N %C") == "RUNNING a[1,3] 4"
    system.write("down", "")

    system.wait_state(job, "COMPLETED")
    assert system.wait_file("left") == "a1 a1 a3 a3\n"
    system.out("scontrol", "update", "nodename=a2", "state=resume")
