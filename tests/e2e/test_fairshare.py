"""Usage counts across the federation, and sshare and sprio show what the controllers act on."""

import time

import pytest
from harness import ALPHA, BETA, wait_for, wait_until

pytestmark = pytest.mark.root

NO_DECAY = "PriorityDecayHalfLife=0\n"
CONFS = (ALPHA + NO_DECAY + "PriorityWeightJobSize=800\nPriorityWeightTRES=CPU=1600\n", BETA + NO_DECAY)


def add_projects(system, **users):
    """Gives each user an account of equal shares, and makes it the default."""
    for user, account in users.items():
        system.admin("add", "account", account)
        system.admin("add", "user", user, f"account={account}")


def fill(system, cluster, nodes):
    job = system.submit("-M", cluster, f"-N{nodes}", "--exclusive", "-A", "root", "--wrap", "sleep 600")
    system.wait_state(job, "RUNNING", cluster=cluster)
    return job


def factor(system, job):
    return float(system.out("sprio", "-h", "-j", job, "-o", "%f"))


def share(system, account, field, *options):
    return system.out("sshare", "-nP", "-A", account, "-o", field, *options)


def test_use_on_beta_changes_which_job_starts_on_alpha(system):
    add_projects(system, daemon="ocean", bin="weather")
    blocker = fill(system, "alpha", 4)
    first, second = (system.submit("-M", "alpha", "-N4", "--exclusive", "--wrap", "sleep 600", user=user)
                     for user in ("daemon", "bin"))
    assert factor(system, first) == factor(system, second) == 1

    elsewhere = system.submit("-M", "beta", "-n8", "--wrap", "sleep 600", user="daemon")
    wait_until(lambda: int(system.queued(first, "%Q")) < int(system.queued(second, "%Q")), "ocean to fall behind")
    assert factor(system, first) < factor(system, second)
    system.out("scancel", elsewhere, blocker)

    system.wait_state(second, "RUNNING")
    assert system.queued(first) == "PENDING"
    system.out("scancel", first, second)
    system.wait_state(elsewhere, "CANCELLED", cluster="beta")
    used = system.recorded(elsewhere, "cputimeraw", cluster="beta")
    assert share(system, "ocean", "rawusage", "--federation") == f"{used}|alpha=0,beta={used}"


def test_a_past_time_shows_the_usage_of_then(system):
    add_projects(system, sys="history")
    job = system.submit("-M", "beta", "-n2", "--wrap", "sleep 2", user="sys")
    system.wait_state(job, "COMPLETED", cluster="beta")
    start = int(system.recorded(job, "start", cluster="beta", env={"SLURM_TIME_FORMAT": "%s"}))

    def usage_at(when):
        return share(system, "history", "rawusage", "--at", time.strftime("%FT%T", time.gmtime(when)))

    assert [usage_at(start + seconds) for seconds in (-60, 0, 1, 2)] == ["0", "0", "2", "4"]
    assert "is in the future" in system.fails("sshare", "--at=now+1hour")


def test_sprio_adds_up_to_the_priority_in_each_partition(system):
    add_projects(system, games="idle")
    blocker = fill(system, "alpha", 4)
    job = system.submit("-M", "alpha", "-p", "batch,debug", "-t5", "-n4", "--nice=7", "--wrap", "true", user="games")

    assert system.lines("sprio", "-h", "-j", job, "-S", "r", "-o", "%r %Y %F %J %T %t %N") == [
        "batch 100593 100000 200 cpu=400 cpu=0.25 7",
        "debug 100993 100000 200 cpu=800 cpu=0.50 7",
    ]
    assert system.out("sprio", "-h", "--federation", "-p", "debug", "-u", "games", "-o", "%c %i") == f"alpha {job}"
    assert system.out("sprio", "-h", "-w", "-M", "beta", "-o", "%A %F %J") == "1000 100000 0"
    system.out("scontrol", "update", f"jobid={job}", "priority=0")
    system.out("scontrol", "release", job)
    assert system.out("sprio", "-h", "-j", job, "-p", "batch", "-o", "%Y") == "100593"
    system.out("scancel", job, blocker)


def test_sshare_shows_the_minutes_that_limits_count(system):
    add_projects(system, man="metered")
    system.admin("modify", "account", "metered", "set", "grptresmins=cpu=500,mem=1T")
    job = system.submit("-M", "alpha", "-n2", "-t", "100", "--wrap", "sleep 600", user="man")
    system.wait_state(job, "RUNNING")

    limit, to_run = share(system, "metered", "grptresmins,tresrunmins").split("|")
    assert limit == "cpu=500,mem=1048576"
    assert 190 <= int(dict(item.split("=") for item in to_run.split(","))["cpu"]) <= 200
    system.out("scancel", job)
    wait_for("cpu=0", lambda: share(system, "metered", "tresrunmins").split(",")[0])


def test_sshare_says_when_a_cluster_counts_only_its_own_use(start_system):
    system = start_system(ALPHA + "PriorityFlags=LOCAL_USAGE\n", BETA + "PriorityDecayHalfLife=2-0\n")
    done = system.run("sshare", "-nP", "-M", "alpha,beta", "-A", "root", "-u", "nobody", "-o", "clusterusage")

    assert done.stdout == "CLUSTER: alpha\nalpha=0\n\nCLUSTER: beta\nbeta=0\n"
    assert "cluster alpha counts only its own use: it has PriorityFlags=LOCAL_USAGE" in done.stderr
    assert "cluster beta counts only its own use: PriorityDecayHalfLife differs on alpha" in done.stderr
