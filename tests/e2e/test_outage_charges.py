"""Time limits and charges across an outage of the controller and of noded that outlasts the shortest limit there is."""

import os
import signal
import time
from contextlib import ExitStack
from pathlib import Path

from harness import is_running, wait_for, wait_until

CONF = """
ClusterName=alpha
KillWait=1
PrologFlags=Contain
NodeName=a1 CPUs=16 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""
# Writes its job, its process and when it began. If it is named "brief-*", it ends when told to.
PROGRAM = """#!/bin/sh
trap '' TERM
echo $SLURM_JOB_ID $$ $(cut -d' ' -f1 /proc/uptime) >$1
case $1 in
brief-*) until [ -e go ]; do sleep 0.2; done ;;
*) exec sleep 600 ;;
esac
"""
COMMANDS = {
    "brief-batch": ["sbatch"],
    "brief-srun": ["srun"],
    "brief-salloc": ["salloc"],
    "crashed": ["sbatch", "--no-requeue"],
    "long-batch": ["sbatch"],
    "long-srun": ["srun"],
    "long-salloc": ["salloc", "-t1", "srun"],
    "reduced": ["sbatch", "-t9"],
    "extended": ["sbatch"],
    "suspended": ["sbatch"],
}


def now():
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def test_nodes_keep_the_limits_and_each_job_is_charged_what_it_ran(start_system):
    system = start_system(CONF)
    program = system.write("program", PROGRAM)
    jobs, pids, began = {}, {}, {}
    with ExitStack() as stack:
        for name, (command, *words) in COMMANDS.items():
            stack.callback(stack.enter_context(system.spawn(command, "-t1", *words, program, name)).kill)
        for name in COMMANDS:
            jobs[name], pid, uptime = system.wait_file(name).split()
            pids[name], began[name] = int(pid), float(uptime)
        system.out("scontrol", "update", f"jobid={jobs['reduced']}", "timelimit=1")
        system.out("scontrol", "suspend", jobs["suspended"])
        system.kill("noded-alpha")
        system.out("scontrol", "update", f"jobid={jobs['extended']}", "timelimit=9")
        system.up()
        system.out("srun", "true")  # noded has said hello, and heard the answer

        system.kill("ctld-alpha")
        system.kill("noded-alpha")
        (system.work / "go").touch()
        wait_until(lambda: now() > began["crashed"] + 2, "the shepherd's first note")
        os.kill(parent_of(pids["crashed"]), signal.SIGKILL)
        ran = {}
        for name in list(COMMANDS)[:-2]:
            wait_until(lambda: not is_running(pids[name]), f"the end of {name}")
            ran[name] = now() - began[name]
        wait_until(lambda: now() > max(began.values()) + 64, "every first limit to pass")
        assert is_running(pids["extended"]) and is_running(pids["suspended"])
        system.up()

        for name, seconds in ran.items():
            state = "COMPLETED" if name.startswith("brief") else "NODE_FAIL" if name == "crashed" else "TIMEOUT"
            wait_for(state, lambda: system.recorded(jobs[name]))
            job, *steps = map(int, system.lines("sacct", "-nP", "-j", jobs[name], "-o", "elapsedraw"))
            assert max(steps) <= job + 1, name
            assert 55 <= job <= 63 if state == "TIMEOUT" else abs(job - seconds) < 15, name
        assert system.queued(jobs["extended"]) + system.queued(jobs["suspended"]) == "RUNNINGSUSPENDED"


def test_a_run_that_outlasts_its_nodes_last_word_is_charged_what_it_ran(start_system):
    system = start_system(CONF + "SlurmdTimeout=10\n")
    job = system.submit("--no-requeue", system.write("program", PROGRAM), "long")
    system.wait_file("long")
    system.kill("noded-alpha")
    wait_for("NODE_FAIL", lambda: system.recorded(job))
    last_word = int(system.recorded(job, "elapsedraw"))

    system.up()

    wait_until(lambda: int(system.recorded(job, "elapsedraw")) >= last_word + 10, "the correction")
    elapsed, cpu_seconds = system.recorded(job, "elapsedraw,cputimeraw").split("|")
    assert system.out("sacct", "-nP", "-j", f"{job}.batch", "-o", "elapsedraw") == elapsed
    assert system.lines("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser", "start=now-1days",
                        "end=now+1hour", "format=used")[0] == cpu_seconds
