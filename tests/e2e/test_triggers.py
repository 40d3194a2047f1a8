"""strigger, and the job completion script."""

import os

import pytest
from harness import System, is_running, wait_for

CONF = """
ClusterName=alpha
KillWait=1
JobCompType=jobcomp/script
NodeName=a[1-3] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""

COMPLETION = """#!/bin/sh
cd {work}
echo "$JOBNAME|$JOBSTATE|$EXITCODE|$NODES|$PROCS|$LIMIT|$BATCH|$USERNAME|$ARRAYTASKID" >>ended.$JOBID
while [ -e "wait.$JOBNAME" ]; do sleep 0.05; done
"""


def start(system):
    with system.confs[0].open("a") as file:
        print(f"JobCompLoc={system.write('completion', COMPLETION.format(work=system.work))}", file=file)
    system.write("note", f'#!/bin/sh\necho "$2" >>{system.work}/$1\n')
    system.up()
    return system


@pytest.fixture(scope="module")
def system():
    with System(CONF) as shared:
        yield start(shared)


def set_trigger(system, name, *options, **how):
    system.out("strigger", "--set", f"--program={system.work}/note {name}", *options, **how)


def test_the_completion_script_is_told_how_each_job_ended(system):
    user = system.out("id", "-un")
    failed = system.submit("-J", "$(id); x", "-w", "a2", "-c", 2, "-t", 5, "--wrap", "exit 3")
    held = system.submit("-J", "held", "-H", "--wrap", "true")
    system.out("scancel", held)

    assert system.wait_file(f"ended.{failed}") == f"$(id); x|FAILED|3:0|a2|2|00:05:00|yes|{user}|4294967294\n"
    assert system.wait_file(f"ended.{held}") == f"held|CANCELLED|0:0||0|UNLIMITED|yes|{user}|4294967294\n"


def test_completions_that_a_crash_cut_off_are_told_after_it(system):
    gate = system.write("wait.slow", "")
    first = system.submit("-J", "slow", "--wrap", "true")
    system.wait_file(f"ended.{first}")
    second = system.submit("-J", "next", "--wrap", "true")
    system.wait_state(second, "COMPLETED")

    system.kill("ctld-alpha")
    assert not (system.work / f"ended.{second}").exists()
    gate.unlink()
    system.up()

    assert system.wait_file(f"ended.{second}").startswith("next|COMPLETED|")


def test_triggers_outlast_a_crash_and_only_permanent_ones_run_twice(system):
    set_trigger(system, "down", "--node", "--down", "--flags=PERM")
    set_trigger(system, "up", "--node=a[2-3]", "--up")
    set_trigger(system, "restart", "--primary_slurmctld_resumed_operation")
    system.restart("ctld-alpha")
    assert system.wait_file("restart") == "primary_slurmctld_resumed_operation\n"
    user = system.out("id", "-un")
    assert [line.split()[1:-2] for line in system.lines("strigger", "--get")] == [
        ["RES_TYPE", "RES_ID", "TYPE", "OFFSET", "USER"], ["node", "*", "down", "0", user, "PERM"],
        ["node", "a[2-3]", "up", "0", user]]

    for nodes in ("a[1-2]", "a3"):
        system.out("scontrol", "update", f"nodename={nodes}", "state=down", "reason=test")
        system.out("scontrol", "update", f"nodename={nodes}", "state=resume")

    wait_for("a[1-2]\na3\n", lambda: system.wait_file("down"))
    assert system.wait_file("up") == "a2\n"
    system.out("strigger", "--clear", f"--user={user}")
    assert system.out("strigger", "--get") == ""
    assert "no such trigger" in system.fails("strigger", "--clear", "--id=1")
    system.out("strigger", "--clear", "--id=1", "--quiet")


def test_a_job_is_warned_of_its_time_and_followed_to_its_end(system):
    job = system.submit("-t", 10, "--wrap", "sleep 600")
    set_trigger(system, "time", f"--jobid={job}", "--time", "--offset=-599")
    set_trigger(system, "fini", f"--jobid={job}", "--fini")
    set_trigger(system, "reconfig", "--reconfig")

    assert system.wait_file("time") == f"{job}\n"
    system.out("scontrol", "reconfigure")
    assert system.wait_file("reconfig") == "reconfig\n"
    assert not (system.work / "fini").exists()
    system.out("scancel", job)
    assert system.wait_file("fini") == f"{job}\n"


@pytest.mark.parametrize("options, cause", [
    (["--front_end", "--down"], "'--front_end' is not supported"),
    (["--primary_database_failure"], "'--primary_database_failure' is not supported"),
    (["--down", "--program=note"], "is not a whole path"),
    (["--down", "--node=z9"], "z9"),
    (["--fini"], "need --jobid"),
    (["--down", "--flags=ONCE"], "ONCE"),
])
def test_a_trigger_that_could_not_work_is_refused(system, options, cause):
    assert cause in system.fails("strigger", "--set", "--program=/bin/true", *options)


@pytest.mark.root
def test_a_program_has_the_rights_of_whoever_set_it(system):
    who = system.write("who", f"#!/bin/sh\necho $(id -un) $(id -Gn) >{system.work}/who.$1\n")
    job, roots = system.submit("-H", "--wrap", "true", user="nobody"), system.submit("-H", "--wrap", "true")
    system.out("strigger", "--set", "--fini", "-j", job, "-p", who, user="nobody")
    set_trigger(system, "roots", "--fini", "-j", roots)

    assert "belongs to root" in system.fails("strigger", "--set", "--fini", "-j", roots, "-p", who, user="nobody")
    assert "belongs to root" in system.fails("strigger", "--clear", "-j", roots, user="nobody")
    assert "only an operator" in system.fails("strigger", "--set", "--down", "-p", who, user="nobody")
    system.out("scancel", job, roots)
    assert system.wait_file(f"who.{job}") == "nobody nogroup\n"
    assert (system.work / f"who.{job}").stat().st_uid != os.getuid()


@pytest.mark.root
@pytest.mark.parametrize("ending", ["exit", "exec sleep 300"])
def test_a_users_program_leaves_no_process_behind(system, ending):
    daemon = system.write("daemon", f"#!/bin/sh\necho $$ >{system.work}/daemon.$1\nexec sleep 300\n")
    program = system.write("leave", f"#!/bin/sh\n[ -e {system.work}/daemon.$1 ] && exit\nsetsid -f {daemon} $1\n"
                           f"until [ -s {system.work}/daemon.$1 ]; do sleep 0.05; done\n{ending}\n")
    job = system.submit("-H", "--wrap", "true", user="nobody")
    system.out("strigger", "--set", "--fini", "-j", job, "-p", program, user="nobody")
    system.out("scancel", job)
    left = int(system.wait_file(f"daemon.{job}"))
    if ending != "exit":
        system.restart("ctld-alpha")

    wait_for(False, lambda: is_running(left))
