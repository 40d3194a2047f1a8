"""Changing a running cluster: partitions, slurm.conf, health checks and shutting down."""

import os
import signal
from pathlib import Path

import pytest

from harness import is_running, wait_for, wait_until

CONF = """ClusterName=solo
NodeName=n[1-2] CPUs=2
PartitionName=batch Nodes=ALL Default=YES
"""
CONFS = [CONF]


@pytest.fixture
def edit(system):
    """Appends lines to the running cluster's slurm.conf, until the test ends."""
    path = system.conf("solo")
    original = path.read_text()
    yield lambda lines: path.write_text(original + lines)
    path.write_text(original)
    system.out("scontrol", "reconfigure")


def partitions(system, fields="%P"):
    return system.lines("sinfo", "-ahs", "-o", fields)


def test_live_edits_outlast_a_crash_but_not_a_rereading(system, edit):
    system.out("scontrol", "create", "PartitionName=short", "Nodes=n1", "MaxTime=5", "Default=YES")
    system.out("scontrol", "update", "Part=short", "Nodes+=n2", "MaxT=10")
    system.out("scontrol", "update", "PartitionName=batch", "State=DOWN")
    system.restart("ctld-solo")
    assert partitions(system, "%P %a %l %N") == ["batch down infinite n[1-2]", "short* up 10:00 n[1-2]"]
    system.out("scontrol", "reconfigure")
    system.restart("ctld-solo")
    assert partitions(system, "%P %a") == ["batch* up"]


def test_a_refused_edit_changes_nothing(system):
    for words, complaint in [
        ("update PartitionName=batch State=DOWN MaxTime=soon", "MaxTime"),
        ("update PartitionName=batch State=DOWN Nodes=n9", '"n9"'),
        ("update PartitionName=batch State=DOWN QOS=gold", '"gold"'),
        ("update PartitionName=batch State=DOWN Colour=red", "Colour"),
        ("update PartitionName=batch State=DOWN MinNodes=2 MaxNodes=1", "MinNodes=2 with MaxNodes=1"),
        ("create PartitionName=other AllocNodes=in[1-", "AllocNodes"),
        ("update PartitionName=other State=DOWN", '"other"'),
        ("create PartitionName=batch State=DOWN", "already"),
        ("create PartitionName=a,b", '"a,b"'),
    ]:
        assert complaint in system.fails("scontrol", *words.split())
    assert partitions(system, "%P %a") == ["batch* up"]


def test_a_default_time_gives_way_to_a_lower_maximum(system, edit):
    system.out("scontrol", "update", "PartitionName=batch", "DefaultTime=60", "MaxTime=5")
    job = system.submit("--wrap", "true")

    assert system.queued(job, "%l") == "5:00"
    system.wait_state(job, "COMPLETED")


def test_rereading_leaves_no_process_behind_on_a_node(system):
    noded = system.pid("noded-solo")
    children = Path(f"/proc/{noded}/task/{noded}/children")
    before = set(wait_until(children.read_text).split())

    system.out("scontrol", "reconfigure")

    wait_for(set(), lambda: before & set(children.read_text().split()))


def test_a_partition_stays_while_it_has_jobs(system, edit):
    system.out("scontrol", "create", "PartitionName=extra", "Nodes=n1")
    job = system.submit("-H", "-p", "extra", "--wrap", "true")
    assert "Partition is in use" in system.fails("scontrol", "delete", "PartitionName=extra")
    system.out("scontrol", "reconfigure")
    system.out("scontrol", "release", job)
    system.wait_state(job, "COMPLETED")
    system.out("scontrol", "delete", "PartitionName=extra")
    assert partitions(system) == ["batch*"]


def test_nodes_come_and_go_while_jobs_run_and_commands_wait(system, edit):
    daemons = system.pid("ctld-solo"), system.pid("noded-solo")
    waiter = system.spawn("sbatch", "-W", "-w", "n1", "--wrap", "echo >began; until [ -e done ]; do sleep .1; done")
    system.wait_file("began")

    edit("NodeName=n3 CPUs=1\nPartitionName=new Nodes=n3\n")
    system.out("scontrol", "reconfigure")
    doomed = system.submit("-p", "new", "--no-requeue", "--wrap", "echo $$ >doomed; exec sleep 600")
    process = int(system.wait_file("doomed"))
    edit("")
    system.out("scontrol", "reconfigure")
    assert partitions(system, "%N") == ["n[1-2]"]
    system.wait_state(doomed, "NODE_FAIL")
    wait_until(lambda: not is_running(process), "the removed node's job to be killed")

    system.write("done", "")
    waiter.communicate()
    assert waiter.returncode == 0 and all(map(is_running, daemons))


def test_one_reconfigure_rebuilds_the_controller_once(system):
    before = system.log("ctld-solo").count("reread ")
    system.out("scontrol", "reconfigure")
    assert partitions(system) == ["batch*"]
    assert system.log("ctld-solo").count("reread ") == before + 1


def test_a_preemption_goes_on_across_rereadings_and_is_explained(system, edit):
    edit("PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\nPartitionName=top Nodes=ALL PriorityTier=2\n"
         "PartitionName=spot Nodes=n2 PreemptMode=CANCEL GraceTime=600\n")
    system.out("scontrol", "reconfigure")
    paused = system.submit("-w", "n1", "-n2", "--wrap", "sleep 600")
    leaving = system.submit("-p", "spot", "-n2", "--wrap", "until [ -e saved ]; do sleep .1; done")
    system.wait_state(f"{paused},{leaving}", "RUNNING")
    urgent = system.submit("-p", "top", "-n4", "--wrap", "sleep 600")
    wait_until(lambda: "the jobs that it has preempted have until" in system.out("skerry", "why", urgent))
    system.out("scontrol", "reconfigure")
    system.write("saved", "")
    system.wait_state(urgent, "RUNNING")
    system.out("scontrol", "update", "PartitionName=top", "MaxTime=60")
    assert (system.queued(paused), system.queued(leaving)) == ("SUSPENDED", "PREEMPTED")
    assert "the scheduler suspended it" in system.out("skerry", "why", paused)
    system.out("scancel", urgent)
    system.wait_state(paused, "RUNNING")
    system.out("scancel", paused)
    system.wait_state(paused, "CANCELLED")


def test_sighup_rereads_the_file(system, edit):
    edit("NodeName=n3 CPUs=1\n")
    for daemon in ("ctld-solo", "noded-solo"):
        os.kill(system.pid(daemon), signal.SIGHUP)
    wait_for(["idle n[1-3]"], lambda: system.lines("sinfo", "-h", "-o", "%t %N"))


@pytest.mark.parametrize("line, complaint", [
    ("PartitionName=new Nodes=n9", 'slurm.conf:{}: there is no node or NodeSet "n9"'),
    ("MCSPlugin=mcs/user", "slurm.conf:{}: MCSPlugin cannot be honoured"),
    ("PrivatData=jobs", 'slurm.conf:{}: there is no key "PrivatData" in this place; did you mean "PrivateData"?'),
    ("PrivateData=job", 'slurm.conf:{}: PrivateData: "job" is not one of'),
    ("StateSaveLocation=/nowhere", "StateSaveLocation cannot change"),
    ("Licenses=cad:many", "Licenses"),
])
def test_a_bad_file_leaves_the_old_configuration_running(system, edit, line, complaint):
    edit(f"NodeName=n3\n{line}\n")
    assert complaint.format(system.conf("solo").read_text().count("\n")) in system.fails("scontrol", "reconfigure")
    assert partitions(system, "%N") == ["n[1-2]"]
    system.out("sbatch", "--wait", "--wrap", "true")


def test_a_health_check_drains_its_node_and_the_time_is_reported_as_down(system, edit):
    script = "#!/bin/sh\n[ $SLURMD_NODENAME = n2 ] && scontrol update NodeName=n2 State=drain Reason=fan"
    check = system.write("check", script)
    edit(f"HealthCheckProgram={check}\nHealthCheckInterval=1\nHealthCheckNodeState=NONDRAINED_IDLE\n")
    system.out("scontrol", "reconfigure")
    wait_for(["n2 fan"], lambda: system.lines("sinfo", "-hR", "-o", "%N %E"))
    report = "sreport -nP -t seconds cluster utilization start=now-1hours end=now+1hours format=down".split()
    wait_until(lambda: int(system.out(*report)) > 0, "down time")
    edit("")
    system.out("scontrol", "reconfigure")


def test_shutdown_stops_the_daemons_and_spares_the_jobs(system):
    job = system.submit("--wrap", "echo >running; until [ -e back ]; do sleep .1; done")
    system.wait_file("running")
    daemons = system.pid("ctld-solo"), system.pid("noded-solo")
    system.out("scontrol", "shutdown")
    wait_until(lambda: not any(map(is_running, daemons)), "the daemons to stop")
    system.up()
    system.write("back", "")
    system.wait_state(job, "COMPLETED")
