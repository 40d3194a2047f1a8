"""skerry site leave, on three sites with dbd at alpha. beta leaves in order and comes back; gamma vanishes."""

import signal
from contextlib import contextmanager

import pytest

from harness import PATIENCE, System, wait_for, wait_until
from playback import sql

SITES = ("alpha", "beta", "gamma")
USER = "nobody"

pytestmark = pytest.mark.root


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nNodeName={name[0]}1 CPUs=8\nPartitionName=all Nodes=ALL Default=YES\nKillWait=28\n"
             for name in SITES]
    with System(*confs, sites=True) as system:
        system.up()
        for account in ("free", "funded"):
            system.admin("add", "account", account)
            system.admin("add", "user", USER, f"account={account}")
        system.admin("add", "allocation", "ten", "account=funded", "hours=10")
        yield system


def submit(sites, at, *options, on=None):
    """A job that runs until finish is called for it."""
    script = "until [ -e go.$SLURM_JOB_ID ]; do sleep 0.2; done"
    return sites.submit("-M", on or at, "--chdir", sites.work, "-o/dev/null", "-t1", *options, "--wrap", script,
                        user=USER, cluster=at)


def start(sites, at, *options, on=None):
    job = submit(sites, at, *options, on=on)
    wait_for("RUNNING", lambda: sites.queued(job, cluster=at, user=USER))
    return job


def start_away(sites, origin, holder, *options):
    """Its origin has no node for it, and so offers it."""
    sites.out("scontrol", "update", "partitionname=all", "state=down", cluster=origin)
    job = start(sites, origin, *options, on=f"{origin},{holder}")
    sites.out("scontrol", "update", "partitionname=all", "state=up", cluster=origin)
    return job


def finish(sites, *jobs):
    for job in jobs:
        sites.write(f"go.{job}", "")


@contextmanager
def leaving(sites, site):
    with sites.spawn("skerry", "site", "leave", cluster=site) as command:
        try:
            yield command
        finally:
            command.kill()


def first_waits(command, count):
    assert "is draining" in command.stdout.readline()
    assert command.stdout.readline() == "Waiting for:\n"
    return {command.stdout.readline().strip() for _ in range(count)}


def listed(sites, at):
    """The sites in a status that is clean, or else all that it says."""
    status = sites.run("skerry", "status", "-nP", cluster=at)
    return {line.split("|")[0] for line in status.stdout.splitlines()} if status.returncode == 0 else status.stdout


def allocation(sites, fields):
    return sites.out("sacctmgr", "-nP", "show", "allocation", "ten", f"format={fields}")


def seconds_used(sites, cluster):
    """By sacct and by sreport, which must agree."""
    by_job = sum(map(int, sites.lines("sacct", "-DnXP", "-u", USER, "-M", cluster, "-o", "cputimeraw")))
    rows = sites.lines("sreport", "-nP", "-M", cluster, "-t", "seconds", "cluster", "AccountUtilizationByUser",
                       "start=now-1days", "end=now+1days", f"user={USER}", "format=used")
    assert sum(map(int, rows)) == by_job
    return by_job


def rejoin(sites, site, *others):
    card = sites.dir / f"bus-{site}/{site}.card"
    invitation = sites.write("invitation", sites.out("skerry", "hub", "admit", sites.dir / "bus-hub", card))
    sites.out("skerry", "site", "join", invitation, cluster=site)
    for other in others:
        sites.out("skerry", "site", "trust", card, "--users=same", cluster=other)
        sites.out("skerry", "site", "trust", sites.dir / f"bus-{other}/{other}.card", "--users=same", cluster=site)
    assert sites.run("skerry", "site", "leave", "--undo", site).returncode == 0
    for at in (site, *others):
        wait_for(0, lambda: sites.run("skerry", "status", cluster=at).returncode)
    wait_for("", lambda: sites.run("sacct", "-M", "all").stderr)


def test_what_cannot_work_is_refused_with_the_cause(sites):
    for at, words, cause in [("alpha", [], "skerry-dbd on which these sites depend: beta,gamma"),
                             ("beta", ["alpha"], "skerry-dbd on which this site depends"),
                             ("alpha", ["beta"], 'site "beta" is answering'),
                             ("gamma", ["--now", "beta"], 'run this first at site "alpha"'),
                             ("alpha", ["delta"], 'there is no site "delta"'),
                             ("alpha", ["beta", "gamma"], "at most one SITE")]:
        assert cause in sites.fails("skerry", "site", "leave", *words, cluster=at)
    assert "SlurmUser" in sites.fails("skerry", "site", "leave", cluster="beta", user=USER)
    assert all(listed(sites, at) == set(SITES) for at in SITES)


def test_a_drain_can_be_interrupted_and_undone(sites):
    guest = start(sites, "alpha", on="beta")
    with leaving(sites, "beta") as command:
        assert first_waits(command, 1) == {f"beta: job {guest} (RUNNING) was submitted at site alpha"}
        command.send_signal(signal.SIGINT)
    assert "is leaving" in sites.fails("sbatch", "-M", "beta", "--wrap=true", user=USER)
    assert "beta|LEAVING" in sites.lines("sacctmgr", "-nP", "show", "federation", "format=cluster,fedstate")

    assert sites.out("skerry", "site", "leave", "--undo", cluster="beta") == "Site beta is a member again"
    finish(sites, guest, start(sites, "alpha", on="beta"))
    wait_for("", lambda: sites.out("squeue", "-h", cluster="beta"))


def test_a_site_leaves_in_order_goes_on_alone_and_is_counted_once_when_it_rejoins(sites):
    guest, away = start_away(sites, "alpha", "beta"), start_away(sites, "beta", "gamma")
    funded, parent, own = start(sites, "beta", "-A", "funded"), start(sites, "beta"), start(sites, "beta", "-t60")
    child = submit(sites, "gamma", f"-dafterok:{parent}")
    with leaving(sites, "beta") as command:
        assert first_waits(command, 4) == {f"beta: job {guest} (RUNNING) belongs to cluster alpha",
                                           f"beta: job {away} (RUNNING) runs on cluster gamma",
                                           f"beta: job {funded} (RUNNING) draws on an allocation",
                                           f"beta: job {parent} (RUNNING) has a dependant on cluster gamma"}
    late = submit(sites, "beta", "-A", "funded", "-Junpaid")
    assert sites.queued(late, "%r", cluster="beta") == "SiteLeaving"
    assert "until this site has left" in sites.out("skerry", "why", late, cluster="beta")
    with leaving(sites, "beta") as command:
        finish(sites, guest, away, funded, parent, child, late)
        assert "Site beta has left" in command.communicate(timeout=PATIENCE)[0]
        assert command.returncode == 0

    assert "has left" in sites.out("skerry", "site", "leave", cluster="beta")
    assert not list(sites.dir.glob("bus-beta/peers/*"))
    for at in ("alpha", "gamma"):
        wait_for({"alpha", "gamma"}, lambda: listed(sites, at))
        sites.out("skerry", "site", "leave", "beta", cluster=at)
        assert not (sites.dir / f"bus-{at}/peers/beta.conf").exists()
    for job in (guest, away, funded, parent, child):
        wait_for("COMPLETED", lambda: sites.recorded(job))
    assert "beta" not in allocation(sites, "slices")
    at_leaving = seconds_used(sites, "beta")

    sites.wait_state(late, "COMPLETED", cluster="beta")
    sites.restart("ctld-beta")
    alone = start(sites, "beta", "-A", "funded", "-Junpaid", "-t", "1000")
    assert sites.queued(own, cluster="beta") == "RUNNING"
    assert sites.out("sinfo", "-M", "all", "-ho", "%N", cluster="beta").split()[-1:] == ["b1"]
    assert seconds_used(sites, "beta") == at_leaving

    rejoin(sites, "beta", "alpha", "gamma")
    wait_for("RUNNING", lambda: sites.recorded(own))
    finish(sites, own, alone)
    for job in (own, alone):
        wait_for("COMPLETED", lambda: sites.recorded(job))
    assert seconds_used(sites, "beta") > at_leaving
    again = start_away(sites, "alpha", "beta", "-A", "funded")
    finish(sites, again)
    wait_for("beta|COMPLETED", lambda: sites.recorded(again, "cluster,state"))


def test_a_vanished_site_is_settled_at_its_last_word_and_counted_once_if_it_returns(sites):
    held = start_away(sites, "alpha", "gamma", "-A", "funded", "-n4", "-t15")
    orphan, parent = start_away(sites, "gamma", "beta", "-t60"), start(sites, "gamma", "-Jonly", "-t60")
    child = submit(sites, "alpha", f"-dafterok:{parent}")
    single = submit(sites, "beta", "-Jonly", "-dsingleton")
    wait_until(lambda: int(sites.recorded(held, "elapsedraw")) > 1)
    sites.kill("ctld-gamma")
    sites.kill("fedd-gamma")
    greedy = submit(sites, "beta", "-A", "funded", "-t", "500")
    wait_for("AllocationOutOfReach", lambda: sites.queued(greedy, "%r", cluster="beta"))

    wait_for(0, lambda: sites.run("skerry", "site", "leave", "gamma").returncode)
    sites.out("skerry", "site", "leave", "gamma", cluster="beta")
    assert listed(sites, "alpha") == listed(sites, "beta") == {"alpha", "beta"}
    wait_for("alpha RUNNING", lambda: " ".join(sites.out("squeue", "-hj", held, "-O", "cluster,state").split()))
    wait_for("DependencyNeverSatisfied", lambda: sites.queued(child, "%r"))
    for job in (single, greedy):
        sites.wait_state(job, "RUNNING", cluster="beta")
    assert sites.lines("sacct", "-DnXP", "-j", held, "-o", "cluster,state") == ["gamma|NODE_FAIL", "alpha|RUNNING"]
    assert (sites.recorded(parent), sites.recorded(orphan, "cluster,state")) == ("NODE_FAIL", "beta|RUNNING")
    for report in ("sacct -aM all", "sshare", "sreport -M all cluster utilization", "cost", "squeue --federation"):
        sites.out(*report.split(), user=USER)
    sites.admin("add", "account", "later")
    assert parent in sites.lines("sacct", "-nXP", "-M", "all", "-o", "jobid", user=USER)
    assert "gamma" not in allocation(sites, "slices")
    at_last_word = seconds_used(sites, "gamma")
    finish(sites, single, greedy, orphan)
    sites.out("scancel", child, held)
    wait_for("beta|COMPLETED", lambda: sites.recorded(orphan, "cluster,state"))

    sites.up()
    assert sites.queued(parent, cluster="gamma") == "RUNNING"
    assert seconds_used(sites, "gamma") == at_last_word

    rejoin(sites, "gamma", "alpha", "beta")
    wait_for("RUNNING", lambda: sites.recorded(parent))
    finish(sites, parent)
    wait_for("", lambda: sites.out("squeue", "-h", cluster="gamma"))
    assert sites.recorded(orphan, "cluster,state") == "beta|COMPLETED"
    assert seconds_used(sites, "gamma") > at_last_word
    rows = (row.split("|") for row in sites.lines("sacct", "-aDnXP", "-Mall", "-Afunded", "-o", "jobname,cputimeraw"))
    funded = [seconds for name, seconds in rows if name != "unpaid"]
    assert round(float(allocation(sites, "used")) * 3600) == sum(map(int, funded))
    wait_for(str(1000 * sum(map(int, funded))), lambda: sql(sites, "SELECT sum(spent + reserved) FROM budget_slices"))


def test_a_site_that_answers_can_be_put_out_at_once_and_dbds_site_leaves_last(sites):
    held = start_away(sites, "alpha", "gamma", "--no-requeue")
    sites.out("skerry", "site", "leave", "--now", "gamma")
    assert sites.queued(held) == "NODE_FAIL"
    wait_for("NODE_FAIL", lambda: sites.queued(held, cluster="gamma"))
    sites.out("skerry", "site", "leave", cluster="gamma")

    sites.out("skerry", "site", "leave", "--now", cluster="beta")
    sites.out("skerry", "site", "leave")
    sites.down()
    sites.up()
    assert listed(sites, "alpha") == {"alpha"}
    assert not list(sites.dir.glob("bus-*/peers/*"))
    assert [row for row in sites.lines("sacctmgr", "-nP", "show", "txn", "format=actor,action,where")
            if "Sites" in row][-3:] == ["root|Remove Sites|gamma", "root@beta|Drain Sites|beta",
                                        "root@beta|Remove Sites|beta"]
