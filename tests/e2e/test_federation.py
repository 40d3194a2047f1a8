"""Late binding between two real clusters: where jobs run, and how they are seen and steered from either."""

import os
from contextlib import contextmanager

import pytest

from harness import ALPHA, BETA, wait_for, wait_until

CONFS = [ALPHA + "MinJobAge=2\n", BETA + "MinJobAge=2\n"]
WHERE = "echo $SLURM_CLUSTER_NAME >>$SLURM_JOB_NAME.ran"
CANCELLED = f"CANCELLED by {os.getuid()}"
NODES = {"alpha": 4, "beta": 2}


def gate(name):
    return f"until [ -e {name}.go ]; do sleep 0.05; done"


def idle(system):
    wait_for("", lambda: system.out("squeue", "--federation", "-h", "-o", "%i"))


@contextmanager
def full(system, *clusters):
    idle(system)
    walls = [system.submit("-M", name, f"-N{NODES[name]}", "--exclusive", "--wrap", "sleep 600") for name in clusters]
    for wall in walls:
        system.wait_state(wall, "RUNNING")
    yield walls
    system.out("scancel", *walls)


def test_a_job_sent_to_beta_is_found_and_cancelled_from_alpha(system):
    job, cluster = system.out("sbatch", "--parsable", "-H", "-M", "beta", "--wrap", "true").split(";")
    assert cluster == "beta"
    assert system.recorded(job, "cluster,state") == "beta|PENDING"

    system.out("scancel", job)

    assert system.recorded(job, "cluster,state") == f"beta|{CANCELLED}"


def test_a_job_that_runs_on_a_sibling_has_one_true_row_in_every_view(system):
    with full(system, "alpha"):
        job = system.submit("-J", "away", "--wrap", f"srun sh -c '{WHERE}; {gate('away')}'; exit 3")
        assert system.wait_file("away.ran") == "beta\n"
        system.wait_state(job, "RUNNING")

        def rows(*options, cluster="alpha"):
            return system.lines("squeue", "-h", "-n", "away", "-O", "cluster:|,state:|,nodelist:", *options,
                                cluster=cluster)

        row = ["beta|RUNNING|b1"]
        assert rows() == rows("--federation") == rows("-M", "alpha,beta") == rows("-M", "alpha", "-j", job) == row
        assert rows("-M", "alpha,beta", "-j", job) == rows("--sibling", "-j", job) == row
        assert system.lines("squeue", "-hs", "-M", "all", "-j", job, "-O", "cluster:") == ["beta", "beta"]
        for scope in ("--federation", "--sibling"):
            assert system.out("scontrol", scope, "show", "job", cluster="beta").count("JobName=away") == 1
        assert rows("--local") == rows("-M", "alpha") == []
        assert rows(cluster="beta") == row
        assert system.lines("squeue", "-hs", "-j", job, "-o", "%i") == [f"{job}.0", f"{job}.batch"]
        for scope in ([], ["-L"], ["--federation"], ["-M", "beta"], ["-M", "alpha", "-j", job]):
            assert system.out("sacct", "-nXP", "--name=away", "-o", "cluster,state", *scope) == "beta|RUNNING"
        assert system.out("sacct", "-nXP", "--name=away", "--local") == ""

        system.out("scontrol", "update", f"jobid={job}", "comment=followed")
        wait_for("followed", lambda: system.queued(job, "%k"))
        system.write("away.go", "")
        wait_for("beta|FAILED|3:0", lambda: system.recorded(job, "cluster,state,exitcode"))


def test_a_job_that_only_a_sibling_can_run_is_accepted_and_runs_there(system):
    assert system.run("sbatch", "-W", "-J", "gpu", "--gres=gpu:1", "--wrap", WHERE, cluster="beta").returncode == 0
    assert system.wait_file("gpu.ran") == "alpha\n"
    assert system.out("sacct", "-nXP", "--name=gpu", "-o", "cluster,state", cluster="beta") == "alpha|COMPLETED"


def test_a_job_that_no_cluster_can_run_is_refused_with_each_reason(system):
    refusal = system.fails("sbatch", "-p", "long", "--gres=gpu:1", "--wrap", "true")

    assert "alpha: Invalid partition name specified" in refusal
    assert "beta: Requested node configuration is not available" in refusal


def test_a_forecast_is_given_for_each_cluster(system):
    lines = system.run("sbatch", "--test-only", "-M", "all", "--wrap", "true").stderr.splitlines()

    assert [line.split()[-1] for line in lines] == ["alpha", "beta"]


def test_srun_and_salloc_run_where_there_is_room(system):
    with full(system, "alpha"):
        assert system.out("srun", "-Q", "-N2", "printenv", "SLURM_CLUSTER_NAME") == "beta\nbeta"
        assert system.out("salloc", "-Q", "srun", "printenv", "SLURMD_NODENAME") == "b1"
        wait_for("", lambda: system.out("squeue", "-h", "-M", "beta"))


def test_a_job_whose_node_fails_on_beta_completes_once_on_alpha(system):
    with full(system, "alpha"):
        job = system.submit("-J", "moves", "-N2", "--requeue", "--wrap",
                            f"{WHERE}; [ $SLURM_CLUSTER_NAME = alpha ] || sleep 600; {gate('moves')}")
        system.wait_file("moves.ran")
        system.out("scontrol", "-M", "beta", "update", "nodename=b1", "state=down", "reason=smoke")
    wait_for("beta\nalpha\n", lambda: system.wait_file("moves.ran"))
    system.out("scontrol", "-M", "beta", "update", "nodename=b1", "state=resume")

    assert "Restarts=1" in system.out("scontrol", "show", "job", job)
    system.write("moves.go", "")
    wait_for("alpha|COMPLETED", lambda: system.recorded(job, "cluster,state"))
    assert sorted(system.lines("sacct", "-DnXP", "-j", job, "-o", "cluster,state")) == [
        "alpha|COMPLETED", "beta|NODE_FAIL"]


def test_a_waiting_job_cancelled_through_another_cluster_never_runs(system):
    with full(system, "alpha", "beta"):
        job = system.submit("-J", "never", "--wrap", WHERE)
        wait_for(["alpha", "beta"],
                 lambda: sorted(system.lines("squeue", "--sibling", "-h", "-j", job, "-O", "cluster:")))
        assert system.out("scontrol", "--sibling", "show", "job", job).count("JobName=never") == 2
        assert system.out("squeue", "-h", "-j", job, "-O", "siblingsactiveraw:") == "3"
        system.out("scancel", job, cluster="beta")
    idle(system)

    assert system.recorded(job, "state,nodelist") == f"{CANCELLED}|None assigned"
    assert not (system.work / "never.ran").exists()


@pytest.mark.parametrize("removed, left", [("alpha", "beta"), ("beta", "alpha")])
def test_a_job_is_taken_out_of_one_siblings_queue(system, removed, left):
    with full(system, "alpha", "beta"):
        job = system.submit("--wrap", "true")
        system.out("scancel", f"--sibling={removed}", job)
        wait_for(left, lambda: system.out("squeue", "-h", "-j", job, "-O", "siblingsactive:"))
        assert "cancel it instead" in system.fails("scancel", f"--sibling={left}", job)
    wait_for(f"{left}|COMPLETED", lambda: system.recorded(job, "cluster,state"))


def test_an_array_spreads_and_its_throttle_holds_across_clusters(system):
    idle(system)
    array = system.submit("-J", "spread", "-a", "1-8%5", "--exclusive", "--wrap", f"{WHERE}; {gate('spread')}")
    wait_for(["alpha"] * 4 + ["beta"], lambda: sorted(system.wait_file("spread.ran").split()))
    wait_for(f"{array}_[6-8%5]", lambda: system.out("squeue", "-h", "-t", "PD", "-o", "%i"))

    system.write("spread.go", "")

    wait_for(["COMPLETED"] * 8, lambda: system.recorded(array).split())
    assert len(system.wait_file("spread.ran").split()) == 8


@pytest.mark.parametrize("status, fate", [(0, "COMPLETED"), (1, "CANCELLED")])
def test_a_purged_parent_on_another_cluster_still_gives_its_answer(system, status, fate):
    parent = system.submit("-M", "beta", "--wrap", f"exit {status}")
    wait_until(lambda: "Invalid job id" in system.run("squeue", "-j", parent).stderr, "the purge")

    child = system.submit("-d", f"afterok:{parent}", "--kill-on-invalid-dep=yes", "--wrap", "true")

    wait_for(fate, lambda: system.recorded(child))


def test_a_parent_that_never_was_and_a_cycle_through_another_cluster_are_refused(system):
    first = system.submit("-H", "-M", "alpha", "--wrap", "true")
    second = system.submit("-M", "beta", "-d", f"afterok:{first}", "--wrap", "true")

    assert "never was" in system.fails("sbatch", "-d", f"afterok:{int(second) + 1000}", "--wrap", "true")
    refusal = system.fails("scontrol", "update", f"job={first}", f"dependency=afterany:{second}")
    assert "Circular job dependency" in refusal
    system.out("scancel", first, second)


def test_another_cluster_takes_jobs_while_the_local_controller_and_dbd_are_down(system):
    lost = system.submit("-H", "--wrap", "true")
    system.kill("ctld-alpha")
    system.kill("dbd")
    try:
        job = system.submit("-M", "beta", "-J", "alone", "--wrap", WHERE)
        assert system.wait_file("alone.ran") == "beta\n"
        assert "alpha" in system.fails("squeue", "-j", lost)
        merged = system.run("squeue", "--federation", "-h", cluster="beta")
        assert merged.returncode == 0 and "alpha" in merged.stderr and "since" in merged.stderr
    finally:
        system.up()
    system.out("scancel", lost)
    wait_for("COMPLETED", lambda: system.recorded(job))


def test_a_job_can_be_cancelled_where_it_runs_while_its_origin_is_down(system):
    with full(system, "alpha"):
        job = system.submit("--wrap", "sleep 600")
        system.wait_state(job, "RUNNING")
        system.kill("ctld-alpha")
        try:
            system.out("scancel", "-M", "beta", job)
            wait_for("", lambda: system.out("squeue", "-h", "-M", "beta"))
        finally:
            system.up()
    idle(system)
    wait_for(f"beta|{CANCELLED}", lambda: system.recorded(job, "cluster,state"))


def test_a_job_that_is_allowed_to_requeue_while_it_is_away_does(system):
    with full(system, "alpha"):
        job = system.submit("-J", "again", "--no-requeue", "--wrap", f"{WHERE}; {gate('again')}")
        system.wait_file("again.ran")
        system.out("scontrol", "update", f"jobid={job}", "requeue=1")
        system.out("scontrol", "requeue", job)
        wait_for("beta\nbeta\n", lambda: system.wait_file("again.ran"))
        system.write("again.go", "")


def test_a_lost_holder_s_job_starts_again_only_on_an_administrator_s_word(system):
    with full(system, "alpha"):
        job = system.submit("-J", "given-up", "--wrap", f"{WHERE}; [ $SLURM_CLUSTER_NAME = alpha ] || sleep 600")
        system.wait_file("given-up.ran")
        system.wait_state(job, "RUNNING")
        assert "stopped answering" in system.fails("scontrol", "abandon", "beta")
        system.kill("ctld-beta")
    try:
        wait_until(lambda: "Reachable:No" in system.out("scontrol", "show", "federation"), "beta's silence")
        assert system.queued(job) == "RUNNING"
        assert system.out("scontrol", "abandon", "beta") == "alpha gave up 1 jobs on beta"
        wait_for("beta\nalpha\n", lambda: system.wait_file("given-up.ran"))
    finally:
        system.up()
    wait_for(["alpha|COMPLETED", "beta|NODE_FAIL"],
             lambda: sorted(system.lines("sacct", "-DnXP", "-j", job, "-o", "cluster,state")))


def test_a_job_stays_in_sight_when_the_cluster_that_runs_it_leaves_the_federation(system):
    with full(system, "alpha"):
        job = system.submit("--wrap", "sleep 600")
        system.wait_state(job, "RUNNING")
        system.admin("modify", "federation", "skerry", "set", "clusters-=beta")
        try:
            assert system.recorded(job, "cluster,state") == "beta|RUNNING"
            system.out("scancel", job)
            wait_for(f"beta|{CANCELLED}", lambda: system.recorded(job, "cluster,state"))
        finally:
            system.admin("modify", "federation", "skerry", "set", "clusters+=beta")
