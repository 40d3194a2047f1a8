"""Large scripts and environments go to a node once, and hold nobody up."""

import re
from pathlib import Path

from harness import wait_for

CONFS = ["ClusterName=solo\nNodeName=n[1-2] CPUs=20\nPartitionName=all Nodes=ALL Default=YES\n"]


def large_script(system, name):
    return system.write(name, f"#!/bin/sh\necho {name} $1 ${{#FILLER}} $(wc -c <$0)\nexit\n".ljust(3_900_000, "#"))


def bytes_written(system, service):
    """To files and to the bus alike."""
    return int(re.findall(r"wchar: (\d+)", Path(f"/proc/{system.pid(service)}/io").read_text())[0])


def outputs(system, job):
    return [path.read_text() for path in system.work.glob(f"slurm-{job}_*.out")]


def test_an_array_has_its_script_and_environment_sent_once(system):
    before = bytes_written(system, "nats")

    job = system.submit("-a1-40", large_script(system, "first"), "word", env={"FILLER": "x" * 100_000})

    wait_for(["first word 100000 3900000\n"] * 40, lambda: outputs(system, job))
    assert 4_000_000 < bytes_written(system, "nats") - before < 5 * 4_000_000


def test_jobs_that_start_together_each_get_their_own_through_restarts(system):
    jobs = {name: system.submit("-H", "-a1-2", large_script(system, name), "x") for name in ("a", "b", "c")}

    with system.paused("noded-solo"):
        system.out("scontrol", "release", ",".join(jobs.values()))
        system.wait_state(jobs["c"], "RUNNING")
        system.kill("ctld-solo")
    system.up()

    for name, job in jobs.items():
        wait_for([f"{name} x 0 3900000\n"] * 2, lambda job=job: outputs(system, job))


def test_a_job_that_is_cancelled_before_its_script_has_come_never_runs(system):
    with system.paused("noded-solo"):
        job = system.submit("-a1", large_script(system, "cancelled"))
        system.wait_state(job, "RUNNING")
        system.out("scancel", job)
    system.wait_state(job, "CANCELLED")
    later = system.submit("-a1", large_script(system, "cancelled"), "again")

    wait_for(["cancelled again 0 3900000\n"], lambda: outputs(system, later))
    assert outputs(system, job) == []
