"""Allocations, and the reports on projects. A job of one CPU and one minute must find 90 billing seconds: 0.025 h."""

import csv
import json
import random
import time

import pytest

from harness import System, wait_for, wait_until
from playback import Playback, Run, administer, stamp

USER = "nobody"
SETTINGS = "KillWait=28\nAccountingStorageEnforce=qos\nPriorityType=priority/multifactor\n"
DAY = 86400

pytestmark = pytest.mark.root


def conf(name, more=""):
    return f"ClusterName={name}\nNodeName={name[0]}[1-2] CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n" \
        + SETTINGS + more


@pytest.fixture(scope="module")
def system():
    with System(conf("alpha"), conf("beta", "PrivateData=usage\n")) as started:
        started.up()
        yield started


@pytest.fixture(scope="module")
def sites():
    with System(*map(conf, ("alpha", "beta", "gamma")), sites=True) as started:
        started.up()
        yield started


def fund(system, project, *terms):
    system.admin("add", "account", project)
    system.admin("add", "user", USER, f"account={project}")
    system.admin("add", "allocation", project, f"account={project}", *terms)


def submit(system, project, script, *options, on="alpha"):
    return system.submit("-A", project, "-M", on, "-t1", "-o/dev/null", *options, "--wrap", script, user=USER,
                         cluster=on)


def shown(system, name, fields):
    return system.out("sacctmgr", "-nP", "show", "allocation", name, f"format={fields}")


def report(system, *command, **options):
    """Clusters that were played back are out of reach, which is noted on standard error."""
    done = system.run(*command, "--json", **options)
    assert done.returncode == 0, done.stderr
    return next(rows for key, rows in json.loads(done.stdout).items() if key not in ("meta", "errors"))


def test_an_allocation_is_added_changed_credited_and_deleted_on_the_record(system):
    fund(system, "books", "hours=100.5", "start=2020-01-01", "end=2090-01-01", "pool=pri", "clusters=beta")
    system.admin("add", "allocation", "spare", "account=books", "hours=1")
    system.admin("modify", "allocation", "books", "set", "hours=200", "clusters+=alpha", "end=-1")
    system.admin("credit", "allocation", "books", "hours=-0.25", "reason=typed twice")
    system.admin("transfer", "allocation", "books", "to=spare", "hours=50", "reason=moved")

    assert shown(system, "books", "hours,credits,balance,start,end,clusters,pool,exhausted") == \
        "200.00|-50.25|149.75|2020-01-01T00:00:00||alpha,beta|pri|hold"
    assert system.lines("sacctmgr", "-nP", "show", "credit", "account=books", "format=allocation,kind,hours,reason") \
        == ["books|Credit|-0.25|typed twice", "books|Transfer|-50.00|moved", "spare|Transfer|50.00|moved"]
    system.admin("delete", "allocation", "books,spare")
    assert shown(system, "books", "hours") == ""
    trail = system.out("sacctmgr", "-nP", "show", "transaction", "account=books", "format=action,info")
    assert "Modify Allocations|Hours=200.00" in trail and "Reason='typed twice'" in trail


def test_bad_terms_are_refused_by_name_and_change_nothing(system):
    fund(system, "firm", "hours=10")
    for words, cause in {
        "add allocation x account=firm": "needs Hours",
        "add allocation x hours=1": "without Account=",
        "add allocation x account=none hours=1": 'account "none" doesn\'t exist',
        "add allocation x account=firm hours=lots": 'bad Hours "lots"',
        "add allocation x account=firm hours=-1": "of 0 or more",
        "add allocation x account=firm hours=1 start=2030-01-01 end=2029-01-01": "must end after it starts",
        "add allocation x account=firm hours=1 end=soon": "bad end",
        "add allocation x account=firm hours=1 exhausted=none": 'QOS "none" doesn\'t exist',
        "add allocation x account=firm hours=1 clusters=none": 'cluster "none" doesn\'t exist',
        "credit allocation firm hours=1": "Reason=",
        "credit allocation firm hours=-11 reason=r": "would have -1.00 hours",
        "credit allocation job=77777 reason=r": "no such job has run",
        "transfer allocation firm to=none hours=1 reason=r": 'allocation "none" doesn\'t exist',
        "transfer allocation firm to=other hours=11 reason=r": "only 10.00 are",
    }.items():
        assert cause in system.fails("sacctmgr", "-i", *words.split()), words
    assert "not an administrator" in system.fails("sacctmgr", "-i", "credit", "allocation", "firm", "hours=1",
                                                  "reason=mine", user=USER)
    assert shown(system, "firm,x", "allocation,balance") == "firm|10.00"


def test_private_usage_is_for_those_who_can_spend_it(system):
    fund(system, "secret", "hours=3")
    system.admin("credit", "allocation", "secret", "hours=1", "reason=hush")
    for command in (["sacctmgr", "show", "allocation"], ["sacctmgr", "show", "credit"], ["cost", "-a"], ["shpcrpt"]):
        assert "secret" in system.out(*command, user=USER)
        assert "secret" not in system.out(*command, user="daemon")
    trail = "sacctmgr", "-nP", "show", "transaction", "format=action"
    hidden = set(system.lines(*trail)) - set(system.lines(*trail, user="daemon"))
    assert {"Add Allocations", "Add Credits"} <= hidden and "Add Accounts" not in hidden


def test_a_job_is_quoted_waits_for_hours_runs_and_is_refunded_once(system):
    fund(system, "nn1234k", "hours=0.02", "pool=pri", "end=2090-01-01")
    assert "needs a time limit" in system.fails("sbatch", "-A", "nn1234k", "-M", "alpha", "--wrap", "true", user=USER)
    job = submit(system, "nn1234k", "until [ -e go ]; do sleep 0.1; done; sleep 1", "-t60", "-n2")
    wait_for("AllocationExhausted", lambda: system.queued(job, "%r"))
    assert "allocation nn1234k cannot pay for it: too few hours are left (its worst case is 2.017 billing hours, and " \
        "0.020 can be had)" in " ".join(system.out("skerry", "why", job, user=USER).split())
    quote = system.run("sbatch", "--test-only", "-A", "nn1234k", "-t30", "--wrap", "true", user=USER).stderr
    assert quote.count("would cost up to 0.50 billing hours on cluster") == 2 and "-0.48 after it" in quote
    assert report(system, "qsumm", "-p", "nn1234k")[0]["pend_billing"] == 2

    system.admin("add", "allocation", "extra", "account=nn1234k", "hours=1000", "pool=nonpri", "clusters=beta")
    assert system.lines("cost", "-p", "nn1234k") == [
        "Account                            Cpu hours",
        "nn1234k  Quota (pri)                    0.02",
        "nn1234k  Quota (nonpri)              1000.00",
        "nn1234k  Used                           0.00",
        "nn1234k  Running                        0.00",
        "nn1234k  Pending                        2.00",
        "nn1234k  Available                    998.02"]
    system.admin("credit", "allocation", "nn1234k", "hours=5", "reason=more")
    system.wait_state(job, "RUNNING")
    assert "cannot pay for more time" in system.fails("scontrol", "update", f"job={job}", "timelimit=200")
    system.out("scontrol", "update", f"job={job}", "timelimit=120")
    assert "has not ended" in system.fails("sacctmgr", "-i", "credit", "allocation", f"job={job}", "reason=early")

    system.write("go", "")
    system.wait_state(job, "COMPLETED")
    cost = 2 * int(system.recorded(job, "elapsedraw")) / 3600
    wait_for("0.00", lambda: shown(system, "nn1234k", "reserved"))
    assert float(shown(system, "nn1234k", "used")) == pytest.approx(cost, abs=1e-6)
    system.admin("credit", "allocation", f"job={job}", "reason=bad node")
    assert shown(system, "nn1234k", "balance") == "5.02"
    assert "refunded already" in system.fails("sacctmgr", "-i", "credit", "allocation", f"job={job}", "reason=again")


def test_a_job_falls_to_the_qos_for_exhausted_allocations(system):
    system.admin("add", "qos", "windfall")
    fund(system, "poor", "hours=0.01", "exhausted=windfall")
    job = submit(system, "poor", "sleep 1", on="beta")
    system.wait_state(job, "COMPLETED", cluster="beta")
    assert system.recorded(job, "qos", cluster="beta") == "windfall"
    line = report(system, "shpcrpt", "-p", "poor", "-s", "now-1days")[-1]
    assert (line["user"], line["charged"]) == (USER, 0)
    assert "in the Exhausted of allocation" in system.fails("sacctmgr", "-i", "delete", "qos", "windfall")


def test_projects_are_ranked_and_shown_with_their_quotas(system):
    fund(system, "@rich", "hours=720")
    system.admin("modify", "account", "@rich", "set", "fairshare=50")
    assert system.lines("sfairshare", "-w")[:2] == [
        "Project         FairShare       Rank    NormShares      EffUsage",
        "-----------     ----------      ------  ----------      ----------"]
    assert "@rich" not in system.out("sfairshare", "-u", user=USER)  # its use on beta is private
    system.admin("add", "coordinator", "account=@rich", f"names={USER}")
    assert [row[:1] + row[2:4] for row in csv.reader(system.lines("sfairshare", "-wu", "--csv", user=USER))] == \
        [["Project", "Rank", "Ranked"], ["'@rich", "1", "1"]]
    assert report(system, "sfairshare", "-T", "1") == []
    assert 'no project "none"' in system.fails("sfairshare", "-p", "none")

    hook = system.write("quota", '#!/bin/sh\necho "|/home/$1|41|51"; echo "$2|/scratch/$2|20|25|57|510"\n')
    with_hook = {"SLURM_CONF": str(system.write("hook.conf", f"Include {system.conf('alpha')}\n"
                                                             f"DiskQuotaProgram={hook}\n"))}
    lines = system.lines("saccount_params", "-l", "-p", "@rich", user=USER, env=with_hook)
    assert lines.pop(5).startswith("      FairShare=")
    assert lines[1:] == [
        f"Account Params -- Information regarding project associations for {USER}",
        f"   Home Quota (/home/{USER}) Used: 41 MB Quota: 51 MB",
        "",
        "   Project: @rich",
        "      Allocation=720.00 hours, Balance=720.00 hours, Last 30-day usage=0.00 hours",
        "      Partition Access: ALL",
        "      Available QOSes: normal",
        "      Directory: /scratch/@rich DiskInUse=20 GB, Quota=25 GB, Files=57, FileQUota=510"]
    hook.write_text("#!/bin/sh\necho nonsense\n")
    assert "bad line 1 from DiskQuotaProgram" in system.fails("saccount_params", user=USER, env=with_hook)


@pytest.mark.parametrize("manner", ["", "trap '' TERM"])
def test_a_quota_program_that_hangs_is_given_up(system, manner):
    hook = system.write("hang", f"#!/bin/sh\n{manner}\nsleep 600 | cat\n")
    hasty = system.write("hasty.conf", f"Include {system.conf('alpha')}\nDiskQuotaProgram={hook}\nMessageTimeout=2\n")
    wait_until(lambda: "within MessageTimeout, 2 s" in system.fails("saccount_params", env={"SLURM_CONF": str(hasty)}))


def test_every_report_agrees_on_a_random_history(system):
    dice, now = random.Random(7), int(time.time())
    start, expiry = now - 100 * DAY, now - 40 * DAY
    runs = [Run(number, [[begin := dice.randrange(start, now - 3 * DAY), begin + dice.randrange(2 * DAY)]],
                cpus=dice.randint(1, 8), user=dice.choice(["ann", "bob"]), path=("root", dice.choice(["sea", "sky"])))
            for number in range(1, 201)]

    def hours(project, since=0, until=now):
        return sum(run.cpus * run.seconds(since, until, now) for run in runs if run.path[-1] == project) / 3600

    with Playback(system, "past", now) as past:
        past.record(*runs)
        administer(system, "add", "account", "sea,sky")
        for terms in (f"old account=sea hours=90000 end={stamp(expiry)}", "new account=sea hours=2000",
                      f"pri account=sky hours=1000 pool=pri end={stamp(now + DAY)}",
                      "nonpri account=sky hours=50000 pool=nonpri"):
            administer(system, "add", "allocation", *terms.split(), f"start={stamp(start)}")
        refunded = next(run for run in runs if run.path[-1] == "sky")
        refund = refunded.cpus * refunded.seconds(0, now, now) / 3600
        administer(system, "credit", "allocation", "nonpri", f"job={refunded.id}", "cluster=past", "reason=lost")
        administer(system, "transfer", "allocation", "old", "to=new", "hours=300", "reason=carried over")

    pools = {(row["account"], row["pool"]): (row["quota"], row["used"]) for row in
             report(system, "cost", "-p", "sea,sky")}
    months = report(system, "shpcrpt", "-p", "sea,sky", "-s", stamp(start))
    table = system.run("sreport", "-nP", "-M", "past", "-T", "billing", "-t", "seconds", "cluster",
                       "AccountUtilizationByUser", f"start={stamp(start)}", f"end={stamp(now)}",
                       "format=account,login,used").stdout.splitlines()
    review = json.loads(system.run("skerry", "review", "-S", stamp(start), "-A", "sea,sky", "--json").stdout)

    assert {row["account"]: row["used_hours"] for row in review["accounts"] if row["account"] != "root"} == \
        pytest.approx({project: hours(project) for project in ("sea", "sky")}, abs=0.01)
    assert {row["allocation"]: row["left_hours"] for row in review["allocations"]} == pytest.approx(
        {"old": 89700 - hours("sea", until=expiry), "new": 2300 - hours("sea", expiry), "pri": 0,
         "nonpri": 51000 + refund - hours("sky")}, abs=0.01)
    assert pools == {("sea", None): pytest.approx((2300, hours("sea", expiry))),
                     ("sky", "pri"): pytest.approx((1000, 1000)),
                     ("sky", "nonpri"): pytest.approx((50000 + refund, hours("sky") - 1000))}
    for project in ("sea", "sky"):
        for user in (None, "ann", "bob"):
            seconds = next(int(row.split("|")[2]) for row in table if row.startswith(f"{project}|{user or ''}|"))
            assert sum(row["charged"] for row in months if (row["project"], row["user"]) == (project, user)) == \
                pytest.approx(seconds / 3600)
    assert [row for row in months if (row["project"], row["user"]) == ("sky", None)][-1]["balance"] == \
        pytest.approx(51000 + refund - hours("sky"))


def test_a_job_that_needs_most_of_an_allocation_starts_although_other_sites_held_it(sites):
    fund(sites, "halves", "hours=1", "clusters=alpha,beta")
    for site in ("alpha", "beta"):
        sites.wait_state(submit(sites, "halves", "true", on=site), "COMPLETED", cluster=site)
    slices = dict(item.split("=") for item in shown(sites, "halves", "slices").split(","))
    assert all(float(slices[site]) > 0.45 for site in ("alpha", "beta"))
    sites.admin("modify", "allocation", "halves", "set", "clusters+=gamma")

    sites.wait_state(submit(sites, "halves", "true", "-t36", on="gamma"), "COMPLETED", cluster="gamma")


def test_an_allocation_raced_from_all_sites_is_not_overspent_when_the_hub_dies(sites):
    names = ("alpha", "beta", "gamma")
    fund(sites, "race", "hours=0.25")  # 900 seconds: four jobs of three minutes can run at once

    def states():
        return [state for site in names for state in sites.lines("squeue", "--local", "-hrA", "race", "-t", "all", "-o",
                                                                 "%T %r", cluster=site)]

    def most_reserved():
        runs = [row.split("|") for row in sites.lines("sacct", "-LanXP", "-A", "race", "-S", "now-1hours", "-o",
                                                      "start,end,timelimitraw")]
        assert len(runs) == 17
        return max(sum(int(limit) * 60 + 30 for start, end, limit in runs if start <= moment < end)
                   for moment, *_ in runs)

    for site in names:
        submit(sites, "race", "sleep 2", "-t3", "--array=1-5", on=site)
    wait_for(True, lambda: sum(state.startswith("COMPLETED") for state in states()) >= 4)
    sites.kill("nats-hub")
    for site in ("beta", "gamma"):  # they cannot both hold enough
        submit(sites, "race", "true", "-t8", on=site)
    wait_for(True, lambda: "PENDING AllocationOutOfReach" in states())
    sites.up()
    wait_for({"COMPLETED None"}, lambda: set(states()))

    assert most_reserved() <= 900
    wait_for("0.00", lambda: shown(sites, "race", "reserved"))
    left = float(shown(sites, "race", "balance")) * 3600
    assert 0 < round(left) <= 900 - 15 * 2
    sites.admin("credit", "allocation", "race", f"hours={(330.01 - left) / 3600:.6f}", "reason=five minutes' worth")
    too_long = submit(sites, "race", "true", "-t6", on="beta")
    sites.wait_state(submit(sites, "race", "true", "-t5", on="beta"), "COMPLETED", cluster="beta")
    wait_for("AllocationExhausted", lambda: sites.queued(too_long, "%r", cluster="beta"))
