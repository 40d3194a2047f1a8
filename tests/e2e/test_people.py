"""People across three sites, with dbd at north. Every host's system accounts stand in for their users."""

import json
import signal
from pathlib import Path

import pytest
from harness import System, wait_for
from playback import sql

pytestmark = pytest.mark.root

SITES = ("north", "south", "west")
CONF = """ClusterName={name}
AccountingStorageEnforce=associations,limits
PriorityType=priority/multifactor
PrivateData=jobs,usage
BurstBufferType=burst_buffer/datawarp
KillWait=1
NodeName={name}[1-2] CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""

BOB = "games"  # two unrelated people, at north and at south
BOBS = "man"  # south's BOB, at north
GUEST = "lp"  # as whom south runs the jobs of north's BOB
CAROL = "mail"  # only at west, like the next
DAVE = "news"
LOOKALIKE = "uucp"  # at west; at north, the login is CAROL@west
MAPS = {
    ("north", "south"): f"same,{BOB}:{BOBS}",
    ("south", "north"): f"same,{BOBS}:{BOB},{BOB}:{GUEST}",
    ("north", "west"): f"{LOOKALIKE}:{CAROL}@west",
    ("west", "south"): "same",
}
NORTHERN = {"user": BOB, "cluster": "north"}
SOUTHERN = {"user": BOB, "cluster": "south"}
SOUTHERN_AT_NORTH = {"user": BOBS, "cluster": "north"}
WESTERN = {"user": CAROL, "cluster": "west"}


def trust(sites, site, peer, users):
    return sites.run("skerry", "site", "trust", sites.dir / f"bus-{peer}/{peer}.card", f"--users={users}",
                     "--min-uid=1", cluster=site)


def logins(sites, person):
    return sites.admin("-nP", "show", "user", person, "format=logins")


@pytest.fixture(scope="module")
def sites():
    with System(*(CONF.format(name=name) for name in SITES), sites=True) as system:
        system.write("burst_buffer.conf", "Directory=/bb\nCapacity=10G\nGranularity=1G\nFlags=EnablePersistent\n")
        system.up()
        system.admin("add", "account", "physics,biology,geology")
        system.admin("add", "allocation", "grant", "account=physics", "hours=100")
        system.admin("add", "allocation", "seed", "account=geology", "hours=100")
        system.admin("add", "user", BOB, "account=physics")
        for (site, peer), users in reversed(MAPS.items()):
            assert trust(system, site, peer, users).returncode == 0
        wait_for(f"{BOB}@north", lambda: logins(system, BOB))
        wait_for(0, lambda: system.run("sinfo", "-M", "south", **NORTHERN).returncode)
        system.admin("add", "user", f"{BOB}@south", "account=biology")
        system.admin("add", "user", f"{CAROL}@west,{DAVE}@west", "account=geology")
        yield system


def submit(sites, who, script, *options):
    return sites.submit("-D", sites.work, "-o/dev/null", "-t5", *options, "--wrap", script, **who)


def hold(sites, who, *options):
    return submit(sites, who, "true", "-H", *options)


def listed(sites, who, *options):
    return set(sites.lines("squeue", "-h", "-o", "%i %u", *options, **who)) - {f"CLUSTER: {site}" for site in SITES}


def history(sites, who, *options):
    return sites.lines("sacct", "-nXP", "-o", "jobid,user", *options, **who)


def spending(sites, cluster):
    rows = sites.lines("sreport", "-nP", "-M", cluster, "-t", "seconds", "user", "top", "start=now-1hour",
                       "end=now+1hour", "format=login,used")
    return dict(row.split("|") for row in rows)


def test_namesakes_see_and_cancel_only_their_own_jobs(sites):
    his, other = hold(sites, SOUTHERN), hold(sites, NORTHERN, "-M", "south")

    assert listed(sites, SOUTHERN, "-M", "south") == listed(sites, SOUTHERN, "--me") == {f"{his} {BOB}"}
    assert listed(sites, SOUTHERN_AT_NORTH, "-M", "south", "--me") == {f"{his} {BOBS}"}
    assert listed(sites, NORTHERN, "-M", "south") == {f"{other} {BOB}"}
    assert listed(sites, {"cluster": "south"}) == {f"{his} {BOB}", f"{other} {BOB}@north"}
    assert history(sites, SOUTHERN, "-a", "-j", f"{his},{other}") == [f"{his}|{BOB}"]
    assert history(sites, NORTHERN, "-a", "-M", "south", "-j", f"{his},{other}") == [f"{other}|{BOB}"]
    assert "has no job" in sites.fails("scontrol", "-M", "south", "release", his, **NORTHERN)

    sites.out("scancel", "-M", "south", "--me", **NORTHERN)
    assert listed(sites, {"cluster": "south"}) == {f"{his} {BOB}"}
    sites.out("scancel", "-M", "south", "--me", **SOUTHERN_AT_NORTH)
    assert listed(sites, {"cluster": "south"}) == set()


def test_a_namesake_spends_only_his_own_projects_hours(sites):
    for cluster in ("south", "north"):
        refusal = sites.fails("sbatch", "-M", cluster, "-A", "physics", "-t1", "--wrap=true", **SOUTHERN)
        assert f'user "{BOB}" is not in account "physics"' in refusal
    job = hold(sites, SOUTHERN)
    assert sites.queued(job, "%a", **SOUTHERN) == "biology"
    sites.out("scancel", job, **SOUTHERN)


def test_standing_is_the_persons(sites):
    sites.admin("modify", "user", BOB, "set", "adminlevel=operator")
    drain = ("scontrol", "-M", "south", "update", "nodename=south2", "state=drain", "reason=fan")
    try:
        assert f'user "{BOB}" is not an operator' in sites.fails(*drain, **SOUTHERN)
        sites.out(*drain, **NORTHERN)
        assert sites.out("sinfo", "-hR", "-o", "%u", cluster="south") == f"{BOB}@north"
    finally:
        sites.run("scontrol", "update", "nodename=south2", "state=resume", cluster="south")
        sites.admin("modify", "user", BOB, "set", "adminlevel=none")


def test_a_job_is_its_persons_whichever_login_it_runs_as(sites):
    script = f". {sites.dir}/env; SLURM_CONF={sites.conf('south')} srun sh -c 'sleep 1; echo $(id -un) $SLURM_JOB_USER'"
    job = submit(sites, NORTHERN, script, "-M", "north,south", "-w", "south1", "-o", "%u.out")

    assert sites.wait_file(f"{GUEST}.out") == f"{GUEST} {GUEST}\n"
    wait_for(f"south|{BOB}|physics|COMPLETED", lambda: sites.recorded(job, "cluster,user,account,state", **NORTHERN))
    assert list(spending(sites, "south")) == [BOB]
    assert float(sites.admin("-nP", "show", "allocation", "grant", "format=used")) > 0


def test_an_origin_is_believed_only_about_people_with_a_login_at_its_site(sites):
    known, stranger = (hold(sites, who, "-M", "south") for who in (SOUTHERN_AT_NORTH, NORTHERN))
    for job, who in ((known, SOUTHERN_AT_NORTH), (stranger, NORTHERN)):
        sites.out("scontrol", "update", f"jobid={job}", "clusters=west", **who)
        sites.out("scontrol", "release", job, **who)

    wait_for([f"{known}|{BOBS}"], lambda: history(sites, {}, "-M", "west", "-s", "CD", "-S", "now-1hour", "-Enow"))
    wait_for(True, lambda: f'site "south" cannot speak for user "{BOB}"' in sites.out("skerry", "why", stranger,
                                                                                      **NORTHERN))
    sites.out("scancel", stranger, **NORTHERN)


def test_a_person_needs_no_account_at_dbds_site(sites):
    job = submit(sites, WESTERN, "sleep 1")
    wait_for(f"{CAROL}|geology|COMPLETED", lambda: sites.recorded(job, "user,account,state", **WESTERN))

    assert history(sites, WESTERN) == [f"{job}|{CAROL}"]
    assert f"User/Group: {CAROL}/" in sites.out("seff", job, **WESTERN)
    assert sites.lines("sshare", "-nPU", "-o", "account,user", **WESTERN) == [f"geology|{CAROL}"]
    assert ["geology", "Quota", "100.00"] in [line.split() for line in sites.lines("cost", **WESTERN)]
    assert history(sites, {}, "-M", "west", "-u", f"{CAROL}@west") == [f"{job}|{CAROL}@west"]
    for other in ({"user": CAROL, "cluster": "north"}, {"user": LOOKALIKE, "cluster": "west"}):
        assert job not in sites.run("sacct", "-a", "-M", "west", "-j", job, **other).stdout


def test_root_at_another_site_runs_its_reports(sites):
    job = submit(sites, {"cluster": "west"}, "true")
    sites.wait_state(job, "COMPLETED", cluster="west")

    for command in ("sacct", "sshare", "cost"):
        sites.out(command, cluster="west")
    assert "denied" in sites.fails("sacctmgr", "-i", "add", "account", "mine", cluster="west")


def test_a_sum_of_the_queues_says_which_it_lacks(sites):
    summary = sites.run("qsumm", **WESTERN)
    assert summary.returncode == 0 and 'the queue of cluster "north" is left out' in summary.stderr


def test_sacctmgr_speaks_each_sites_names_and_lists_the_logins(sites):
    def users(**who):
        return dict(line.split("|")[::3] for line in sites.lines("sacctmgr", "-nP", "show", "user", **who))

    assert users() == {"root": "root@north", BOB: f"{BOB}@north", BOBS: f"{BOBS}@north,{BOB}@south",
                       f"{CAROL}@west": f"{CAROL}@west", f"{DAVE}@west": f"{DAVE}@west"}
    assert set(users(**SOUTHERN)) == {"root", f"{BOB}@north", BOB, f"{CAROL}@west", f"{DAVE}@west"}
    assert sites.admin("-nP", "show", "assoc", f"user={BOB}", "cluster=south", "format=account",
                       **SOUTHERN) == "biology"
    assert "@west" not in sites.admin("show", "problem")


def test_a_dump_loads_unchanged(sites):
    sites.admin("dump", "west", "file=west.cfg")
    assert f"User - '{CAROL}@west'" in (sites.work / "west.cfg").read_text()
    assert "Nothing to change" in sites.admin("load", "file=west.cfg")


def test_a_reservation_is_for_a_person(sites):
    sites.out("scontrol", "create", "reservation", "reservationname=lab", "starttime=now+1hour", "duration=10",
              "nodes=south1", f"users={BOB},{CAROL}@west", cluster="south")

    assert f"Users={BOB},{CAROL}@west " in sites.out("scontrol", "show", "reservation", **SOUTHERN)
    assert f"Users={BOBS},{CAROL}@west " in sites.out("scontrol", "-M", "south", "show", "reservation", **NORTHERN)
    assert "is not for user" in sites.fails("sbatch", "-M", "south", "--reservation=lab", "-t1", "--wrap=true",
                                            **NORTHERN)
    sites.out("scancel", hold(sites, SOUTHERN_AT_NORTH, "-M", "south", "--reservation=lab"), **SOUTHERN)
    sites.out("scontrol", "delete", "reservationname=lab", cluster="south")


def test_the_audit_trail_speaks_each_sites_names(sites):
    def trail(*conditions, **who):
        return sites.lines("sacctmgr", "-nP", "show", "transactions", *conditions, cluster="south", **who)

    sites.out("scontrol", "create", "reservation", "reservationname=pair", "starttime=now+1hour", "duration=10",
              "nodes=south1", f"users={BOB}", cluster="south")
    sites.out("scontrol", "update", "reservationname=pair", f"users={BOB}@north,root", cluster="south")
    sites.out("scontrol", "delete", "reservationname=pair", cluster="south")
    assert trail("action=Modify Reservations", "format=actor,old,new,info") == [
        f"root@south|Users={BOB}|Users={BOB}@north,root|Users={BOB}@north,root (was Users={BOB})"]
    assert set(trail("actor=skerry-dbd", "format=actor")) == {"skerry-dbd"}


def test_limits_and_singletons_count_a_person_at_every_site(sites):
    first = hold(sites, SOUTHERN, "-J", "twin")
    second = submit(sites, SOUTHERN_AT_NORTH, "true", "-J", "twin", "-d", "singleton")
    other = submit(sites, NORTHERN, "true", "-J", "twin", "-d", "singleton")
    sites.wait_state(other, "COMPLETED")
    assert sites.queued(second, "%r") == "Dependency"

    sites.admin("modify", "user", f"{BOB}@south", "set", "maxsubmitjobs=1")
    assert "MaxSubmit" in sites.fails("sbatch", "-M", "south", "--wrap=true", **SOUTHERN_AT_NORTH)
    sites.admin("modify", "user", BOBS, "set", "maxsubmitjobs=-1")
    sites.out("scancel", first, **SOUTHERN)
    sites.wait_state(second, "COMPLETED")


def test_events_triggers_and_buffers_name_the_person(sites):
    job = sites.submit("-t5", "-o/dev/null", input="#!/bin/sh\n#DW jobdw capacity=1GiB\nsleep 300\n", **SOUTHERN)
    sites.wait_state(job, "RUNNING", **SOUTHERN)
    sites.out("strigger", "--set", f"--jobid={job}", "--fini", "--program=/bin/true", **SOUTHERN)

    def events(**who):
        lines = sites.lines("skerry", "events", "-M", "south", "--since=now-1hour", "--no-follow", "--me", **who)
        return {event["user"] for event in map(json.loads, lines) if event.get("job") == job}

    assert (events(**SOUTHERN), events(**SOUTHERN_AT_NORTH), events(**NORTHERN)) == ({BOB}, {BOBS}, set())
    assert f"UserID={BOBS}(" in sites.out("scontrol", "-M", "south", "show", "burst", **SOUTHERN_AT_NORTH)
    assert "UserID" not in sites.out("scontrol", "-M", "south", "show", "burst", **NORTHERN)
    assert BOB in sites.out("strigger", "--get", f"--user={BOB}", **SOUTHERN).split()
    sites.out("strigger", "--clear", f"--user={BOB}", **SOUTHERN)
    sites.out("scancel", job, **SOUTHERN)


def test_a_name_at_an_unknown_site_is_invalid(sites):
    assert "Invalid user name" in sites.fails("scancel", "-u", f"{BOB}@east")
    assert "Invalid user" in sites.fails("sacct", "-u", f"{BOB}@east")
    job = hold(sites, WESTERN)
    sites.out("scancel", "-M", "west", "-u", f"{CAROL}@west", cluster="west")
    assert sites.queued(job, **WESTERN) == "CANCELLED"


def test_scancel_me_passes_over_the_sites_that_do_not_admit_one(sites):
    job = hold(sites, WESTERN)
    sites.out("scancel", "--me", **WESTERN)
    assert sites.queued(job, **WESTERN) == "CANCELLED"
    assert "is not admitted" in sites.fails("scancel", "-M", "north", "--me", **WESTERN)


@pytest.mark.parametrize("users, cause", [("a:x,b:x", "share the"), ("a:x,a:y", "is both"), ("a:", "is not NAME")])
def test_a_bad_map_changes_nothing(sites, users, cause):
    path = sites.dir / "bus-north/peers/south.conf"
    before = path.read_text()
    refusal = trust(sites, "north", "south", users)
    assert refusal.returncode == 1 and cause in refusal.stderr
    assert path.read_text() == before

    path.write_text(before.replace(MAPS["north", "south"], users))
    try:
        wait_for(True, lambda: cause in sites.log("dbd"))
        assert logins(sites, BOBS) == f"{BOBS}@north,{BOB}@south"
    finally:
        path.write_text(before)


def test_a_controller_knows_who_is_who_while_dbd_is_away(sites):
    job = hold(sites, NORTHERN, "-M", "south")
    sites.kill("dbd", signal.SIGTERM)
    sites.kill("ctld-south")
    with sites.spawn("skerry-ctld", "-D", "-f", sites.conf("south"), stderr=None) as controller:
        try:
            wait_for(f"{BOB}@north\n", lambda: sites.run("squeue", "-h", "-j", job, "-o", "%u", cluster="south").stdout)
            sites.out("scancel", "-M", "south", "--me", **NORTHERN)
            assert sites.queued(job, cluster="south") == "CANCELLED"
        finally:
            controller.terminate()
    sites.up()


def test_changing_the_map_moves_no_usage_and_leaves_a_user_his_jobs(sites):
    dave = {"user": DAVE, "cluster": "west"}
    done, waiting = submit(sites, dave, "sleep 1"), hold(sites, dave)
    wait_for("COMPLETED", lambda: sites.recorded(done, **dave))
    before = spending(sites, "west")

    assert trust(sites, "north", "west", f"{MAPS['north', 'west']},{DAVE}:irc").returncode == 0
    wait_for("", lambda: logins(sites, f"{DAVE}@west"))
    sites.admin("add", "user", "irc", "account=biology")

    assert spending(sites, "west") == before and int(before[f"{DAVE}@west"]) > 0
    assert history(sites, {}, "-M", "west", "-u", f"{DAVE}@west", "-j", done) == [f"{done}|{DAVE}@west"]
    assert listed(sites, dave, "--me") == {f"{waiting} {DAVE}"}
    sites.out("scontrol", "release", waiting, **dave)
    wait_for(f"{DAVE}@west|geology|COMPLETED", lambda: sites.recorded(waiting, "user,account,state"))
    later = submit(sites, dave, "true")
    wait_for("irc|biology|COMPLETED", lambda: sites.recorded(later, "user,account,state"))


def test_a_job_stays_its_persons_when_the_site_that_it_came_from_has_left(sites):
    job = hold(sites, SOUTHERN, "-M", "north")
    sites.out("skerry", "site", "leave", "--now", "south")
    wait_for(f"{BOBS}@north", lambda: logins(sites, BOBS))
    sites.admin("add", "account", "later")  # which returns once north's controller has the new map

    assert listed(sites, SOUTHERN_AT_NORTH, "--me") == {f"{job} {BOBS}"}
    sites.out("scontrol", "reconfigure")
    sites.out("scancel", "--me", **SOUTHERN_AT_NORTH)
    assert sites.queued(job) == "CANCELLED"


def test_a_site_knows_its_people_under_a_dbd_of_its_own_and_when_it_rejoins(sites):
    sites.out("scontrol", "create", "reservation", "reservationname=own", "starttime=now", "duration=60",
              "nodes=west2", f"users={CAROL},{BOB}@north", cluster="west")
    job = hold(sites, WESTERN, "--reservation=own", "-dsingleton")
    western_bob = {"user": BOB, "cluster": "west"}
    sites.out("skerry", "site", "leave", "--now", cluster="west")
    sites.out("skerry", "site", "init", "--dbd", cluster="west")
    sql(sites, "CREATE DATABASE west")
    conf = sites.write("slurmdbd.conf", f"Include {sites.dir}/run/bus-west.conf\nStorageHost={sites.dir}/db\n"
                                        "StorageUser=skerry\nStorageLoc=west\n")
    conf.chmod(0o600)
    with sites.spawn("skerry-dbd", "-D", "-f", conf, stderr=None) as dbd:
        try:
            wait_for("west\n", lambda: sites.run("sacctmgr", "-nP", "show", "cluster", "format=cluster",
                                                 cluster="west").stdout)
            sites.admin("add", "account", "geology", cluster="west")
            sites.admin("add", "user", CAROL, "account=geology", cluster="west")

            assert listed(sites, WESTERN, "--me") == {f"{job} {CAROL}"}
            assert f"Users={CAROL},{BOB}@north " in sites.out("scontrol", "show", "reservation", **WESTERN)
            sites.out("scontrol", "release", job, **WESTERN)
            wait_for(f"{CAROL}|COMPLETED", lambda: sites.recorded(job, "user,state", **WESTERN))
            waiting = hold(sites, WESTERN, "--reservation=own")
            sites.admin("add", "user", BOB, "account=geology", cluster="west")
            ended = submit(sites, western_bob, "sleep 1")
            running = submit(sites, western_bob, "sleep 600")
            sites.wait_state(ended, "COMPLETED", cluster="west")
            sites.wait_state(running, "RUNNING", cluster="west")
        finally:
            dbd.terminate()

    sites.out("skerry", "site", "init", "--no-dbd", cluster="west")
    invitation = sites.out("skerry", "hub", "admit", sites.dir / "bus-hub", sites.dir / "bus-west/west.card")
    sites.out("skerry", "site", "join", sites.write("invitation", invitation), cluster="west")
    for site, peer in (("north", "west"), ("west", "north")):
        assert trust(sites, site, peer, "").returncode == 0
    wait_for(0, lambda: sites.run("skerry", "site", "leave", "--undo", "west").returncode)
    wait_for(f"{CAROL}@west\n", lambda: sites.run("sacct", "-nXP", "-Mwest", "-j", waiting, "-ouser").stdout)
    sites.out("scontrol", "release", waiting, **WESTERN)
    wait_for([f"{waiting}|{CAROL}@west"],
             lambda: history(sites, {}, "-M", "west", "-j", waiting, "-s", "CD", "-S", "now-1hour", "-Enow"))

    # What it did on its own is not the doing of its people's namesakes.
    sites.out("scancel", running, **western_bob)
    wait_for(True, lambda: "CANCELLED" in sites.out("sacct", "-nXP", "-Mwest", "-j", running, "-ostate"))
    assert set(history(sites, {}, "-Mwest", "-j", f"{job},{ended},{running}")) == {
        f"{job}|{CAROL}@west", f"{ended}|{BOB}@west", f"{running}|{BOB}@west"}
    assert history(sites, NORTHERN, "-Mwest", "-j", f"{ended},{running}") == []
    assert {BOB, f"{BOB}@west", CAROL} & set(spending(sites, "west")) == {f"{BOB}@west"}


@pytest.mark.alone
def test_a_login_with_an_at_sign_stays_itself_when_a_site_of_that_name_joins():
    with System(CONF.format(name="north").replace("BurstBufferType=burst_buffer/datawarp\n", "")) as site:
        passwd = site.write("passwd", Path("/etc/passwd").read_text() + "eve@east:x:61234:61234::/:/bin/sh\n")
        knowing_eve = ("unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', passwd)
        as_eve = (*knowing_eve, "setpriv", "--reuid=61234", "--regid=61234", "--clear-groups")
        site.out(*knowing_eve, "skerry", "up", site.dir, *site.confs)
        site.up()
        site.admin("add", "account", "physics")
        site.admin("add", "user", "eve@east", "account=physics")
        site.out(*as_eve, "sbatch", "-H", "--wrap=true")
        assert site.out(*as_eve, "squeue", "--me", "-ho", "%u %a") == "eve@east physics"

        east = site.write("east.conf", f"ClusterName=far\nSiteName=east\nBusLogins={site.work}/east\nSlurmUser=root\n")
        site.out("skerry", "site", "init", env={"SLURM_CONF": str(east)})
        site.out("skerry", "site", "init", "--dbd")
        site.out("skerry", "site", "trust", site.work / "east/east.card")
        wait_for(True, lambda: "Logins" in site.admin("show", "user"))
        site.admin("add", "user", "eve@east", "account=root")

        site.out(*as_eve, "sbatch", "-H", "--wrap=true")
        assert site.lines(*as_eve, "squeue", "--me", "-ho", "%u %a") == ["eve@east@local physics"] * 2
        assert set(site.lines("sacctmgr", "-nP", "show", "user", "format=user,defaultaccount")) == {
            "root|root", "eve@east@local|physics", "eve@east|root"}
