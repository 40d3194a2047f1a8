"""skerry why and sbatch's warning, over two clusters; and the other views of a busy machine, smap and sdiag."""

import json
import os
import pty
import re

import pytest

from harness import wait_until

COMMON = "AccountingStorageEnforce=limits\nMinJobAge=2\nPartitionName=batch Nodes=ALL Default=YES MaxTime=60\n"
CONFS = [f"ClusterName=alpha\n{COMMON}TopologyPlugin=topology/tree\nNodeName=a[1-3]\n"
         "SwitchName=left Nodes=a[1-2]\nSwitchName=right Nodes=a3\nSwitchName=top Switches=left,right\n",
         f"ClusterName=beta\n{COMMON}NodeName=bgl[000x011] Features=grid\n"]


@pytest.fixture(autouse=True)
def empty_queue(system):
    yield
    for job in system.lines("squeue", "-h", "--federation", "-o", "%i"):
        system.run("scancel", job)
    wait_until(lambda: not system.out("squeue", "-h", "--federation"), "the queue to empty")


def why(system, job):
    return json.loads(system.out("skerry", "why", "--json", job))


def reasons(system, job):
    return {(cause["cluster"], cause["reason"]) for cause in why(system, job)["causes"]}


def occupy(system, cluster, *options):
    job = system.submit("-M", cluster, *options, "--wrap", "sleep 600")
    system.wait_state(job, "RUNNING")
    return job


def on_terminal(system, *argv, keys=b""):
    """What a command writes to a terminal."""
    near, far = pty.openpty()
    with system.spawn(*argv, stdin=far, stdout=far, stderr=far, env={"TERM": "vt100"}) as child:
        os.close(far)
        text = os.read(near, 65536)
        os.write(near, keys)
        try:
            while more := os.read(near, 65536):
                text += more
        except OSError:
            pass  # the command has closed the terminal
    os.close(near)
    assert child.returncode == 0
    return text.decode()


def test_each_cluster_gives_its_own_causes_and_expected_start(system):
    occupy(system, "alpha", "-N3", "-t", "10")
    occupy(system, "beta", "-N4", "-t", "20")
    system.submit("-M", "alpha", "-N3", "-t", "30", "--wrap", "true")
    job = system.submit("-N3", "--wrap", "true")
    wait_until(lambda: reasons(system, job) == {("alpha", "Resources"), ("alpha", "Priority"), ("beta", "Resources")})

    alpha, beta = (cluster["expected_start"] for cluster in why(system, job)["clusters"])
    assert 18 < (alpha - beta) / 60 < 22
    text = system.out("skerry", "why", job)
    assert "1 job is ahead of it for the same nodes, by order of submission" in text
    assert "on a[1-3], where 3 of 3 CPUs are held by 1 job" in text


def test_a_cluster_that_refuses_the_job_says_why(system):
    occupy(system, "beta", "-N4")
    job = system.submit("-M", "alpha,beta", "-C", "grid", "--wrap", "true")
    wait_until(lambda: reasons(system, job) == {("alpha", "BadConstraints"), ("beta", "Resources")})
    assert "grid" in why(system, job)["causes"][0]["text"]


def test_a_job_that_the_controller_has_forgotten_still_says_what_it_waited_for(system):
    job = system.submit("-M", "alpha", "--begin=now+2", "--wrap", "true")
    wait_until(lambda: system.run("scontrol", "show", "job", job).returncode, "the job to be purged")
    report = why(system, job)
    assert (report["jobs"][0]["state"], report["waits"][0]["reason"]) == ("COMPLETED", "BeginTime")
    assert "Invalid job id" in system.fails("skerry", "why", "999999")


@pytest.mark.parametrize("cluster", ["alpha", "beta"])
def test_a_suspended_job_says_who_can_resume_it(system, cluster):
    job = occupy(system, "alpha,beta", "-w", {"alpha": "a1", "beta": "bgl000"}[cluster])
    system.out("scontrol", "suspend", job)
    system.wait_state(job, "SUSPENDED")
    text = system.out("skerry", "why", job)
    assert f"is SUSPENDED on cluster {cluster}" in text and f"scontrol resume {job}" in text


def test_one_cluster_is_named_in_any_case_and_a_slip_is_no_outage(system):
    job = system.out("sbatch", "--parsable", "-M", "alpha", "-H", "--wrap", "true")
    assert "JobHeldUser" in system.out("skerry", "why", job)
    for command in (["sdiag"], ["smap"], ["skerry", "why", job.split(";")[0]]):
        system.out(*command, "-M", "BETA")
        assert 'there is no cluster "bta"' in system.fails(*command, "-M", "bta")
        assert "only one cluster" in system.fails(*command, "-M", "alpha,beta")


def test_sbatch_warns_on_a_terminal_of_a_job_that_can_never_start(system):
    hopeless = "sbatch", "-M", "alpha", "-t", "90", "--wrap", "true"
    assert re.search(r'cannot start as things are.*\n.*MaxTime of partition "batch" is 01:00:00',
                     on_terminal(system, *hopeless))
    assert system.out(*hopeless).startswith("Submitted")
    assert "warning" not in on_terminal(system, "sbatch", "-H", "--wrap", "true")


def test_smap_draws_jobs_by_switch_or_on_a_grid(system):
    job = occupy(system, "alpha", "-w", "a[2-3]")
    occupy(system, "beta", "-w", "bgl[010x011]")
    lines = system.lines("smap", "-h")
    assert lines[:6] == ["Switch left", "a1 .A", "", "Switch right", "a3 A", ""]
    assert lines[6].split()[:2] == ["A", job]
    assert system.lines("smap", "-M", "beta")[:5] == ["Y=1  Z=0   A", "Y=1  Z=1  A", "", "Y=0  Z=0   .", "Y=0  Z=1  ."]
    assert "Switch right" in on_terminal(system, "smap", keys=b"q\n")


def test_sdiag_counts_jobs_cycles_and_requests_from_its_reset(system):
    system.out("sdiag", "--reset")
    system.out("sbatch", "-M", "alpha", "--wait", "--wrap", "true")
    system.out("scontrol", "reconfigure")
    system.out("scancel", system.submit("-H", "--array=1-3", "--wrap", "true"))
    figures = json.loads(system.out("sdiag", "--json"))["statistics"]
    assert [figures[f"jobs_{what}"] for what in ("submitted", "started", "completed", "canceled")] == [4, 1, 1, 3]
    assert figures["schedule_cycle_total"] > 0
    assert re.search(r"^Jobs submitted: 4$.*^\tJOB_SUBMIT +\( *\d+\) count:2 ", system.out("sdiag"), re.M | re.S)
