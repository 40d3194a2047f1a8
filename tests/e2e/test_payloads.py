"""Large scripts and environments go to a node once, and hold nobody up."""

import re
import signal
from contextlib import suppress
from pathlib import Path

from harness import wait_for, wait_until

CONFS = ["ClusterName=solo\nNodeName=n[1-2] CPUs=20\nPartitionName=all Nodes=ALL Default=YES\n"]


def large_script(system, name):
    return system.write(name, f"#!/bin/sh\necho {name} $1 ${{#FILLER}} $(wc -c <$0)\nexit\n".ljust(3_900_000, "#"))


def bytes_written(system, service):
    """To files and to the bus alike."""
    return int(re.findall(r"wchar: (\d+)", Path(f"/proc/{system.pid(service)}/io").read_text())[0])


def outputs(system, job):
    return [path.read_text() for path in system.work.glob(f"slurm-{job}_*.out")]


def has_stopped_process(system):
    """A task may be stopped before its exec, while it still looks like its shepherd."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            text = (process / "cmdline").read_bytes() + (process / "environ").read_bytes()
            if bytes(system.dir) in text and b") T " in (process / "stat").read_bytes():
                return True
    return False


def test_an_array_has_its_script_and_environment_sent_once(system):
    before = bytes_written(system, "nats")

    job = system.submit("-a1-40", large_script(system, "first"), "word", env={"FILLER": "x" * 100_000})

    wait_for(["first word 100000 3900000\n"] * 40, lambda: outputs(system, job))
    assert 4_000_000 < bytes_written(system, "nats") - before < 5 * 4_000_000


def test_ten_thousand_tasks_with_a_large_environment_start_while_commands_are_answered(start_system):
    system = start_system("ClusterName=solo\nMaxArraySize=10001\nMaxJobCount=20000\nNodeName=n[1-100] CPUs=100\n"
                          "PartitionName=all Nodes=ALL Default=YES\n")
    system.kill("noded-solo", signal.SIGTERM)
    with system.spawn("skerry-noded", "-D", "--pretend", "-f", system.conf("solo")) as noded:
        try:
            before = bytes_written(system, "nats")
            job = system.submit("-a1-10000", "--wrap=true", env={"FILLER": "x" * 100_000})
            wait_for("", lambda: system.out("squeue", "-h", "-j", job, "-o%i"))
            sent = bytes_written(system, "nats") - before
        finally:
            noded.terminate()

    assert system.queued(job).split() == ["COMPLETED"] * 10_000
    assert sent < 10_000 * 10_000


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


def test_a_signal_that_comes_before_the_script_is_delivered(system):
    script = system.write("signalled", "#!/bin/sh\nexec sleep 1000\n".ljust(3_900_000, "#"))
    with system.paused("noded-solo"):
        job = system.submit(script)
        system.wait_state(job, "RUNNING")
        system.out("scancel", "-b", "-s", "USR1", job)

    wait_for("0:10", lambda: system.recorded(job, "exitcode"))


def test_a_job_that_is_suspended_before_its_script_has_come_stays_so_until_it_is_resumed(system):
    script = system.write("suspended", "#!/bin/sh\nexec sleep 1000\n".ljust(3_900_000, "#"))
    with system.paused("noded-solo"):
        job = system.submit(script)
        system.wait_state(job, "RUNNING")
        system.out("scontrol", "suspend", job)

    wait_until(lambda: has_stopped_process(system))
    system.out("scontrol", "resume", job)
    wait_until(lambda: not has_stopped_process(system))
    system.out("scancel", job)
