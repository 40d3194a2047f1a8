"""Who may do what across three sites. dbd is at alpha, which lets gamma's people keep their levels, and not beta's."""

import os
import pwd
import re
import signal
from contextlib import contextmanager

import pytest
from google.protobuf import text_format

import wire
from harness import TESTS, System, wait_for, wait_until
from playback import proto, schema
from test_roles import ROW, TABLE, least

pytestmark = pytest.mark.root

SITES = ("alpha", "beta", "gamma")
GRANTS = {("alpha", "beta"): {"users": "same,sys:news"},
          ("alpha", "gamma"): {"users": "lp", "accounting_rights": "yes"},
          ("beta", "alpha"): {"users": "same"},
          ("beta", "gamma"): {"users": "lp", "accounting_rights": "yes"}}

TREE = """Cluster - alpha
Account - staff
Account - phys
Account - chem
Parent - staff
User - sys:AdminLevel=Operator
User - lp:AdminLevel=Operator
User - man:AdminLevel=Reviewer
User - mail:SiteAdminLevel='beta:Operator'
Parent - phys
User - daemon:Coordinator=phys
User - bin
Parent - chem
User - games
User - news
User - uucp
"""


def trust(sites, site, peer, **changes):
    grants = {"min_uid": 1, "accounting_rights": "no"} | GRANTS[site, peer] | changes
    sites.out("skerry", "site", "trust", sites.dir / f"bus-{peer}/{peer}.card",
              *(f"--{name.replace('_', '-')}={value}" for name, value in grants.items()), cluster=site)


def succeeds(sites, *command, **options):
    return sites.run(*command, **options).returncode == 0


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nNodeName={name[0]}1 CPUs=8\nPartitionName=all Nodes=ALL Default=YES\n"
             "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nKillWait=600\n" for name in SITES]
    with System(*confs, sites=True) as system:
        system.up()
        for site, peer in GRANTS:
            trust(system, site, peer)
        system.write("more.cfg", "Cluster - any\nParent - chem\nUser - irc:MaxJobs=1\n")
        for name in SITES:
            system.admin("load", str(system.write("tree.cfg", TREE)), f"cluster={name}")
        wait_until(lambda: succeeds(system, "sbatch", "-Malpha", "--test-only", "--wrap=true", user="lp",
                                    cluster="gamma"))
        wait_until(lambda: succeeds(system, "sacctmgr", "dump", "alpha", "file=/dev/null", user="lp", cluster="gamma"))
        wait_until(lambda: succeeds(system, "sinfo", "-Mbeta", user="bin"))
        yield system


# Each kind of caller: the login, its site, and what becomes of a job that it sends to alpha.
CALLERS = {
    "local user": ("games", "alpha", "runs"),
    "local operator": ("sys", "alpha", "runs"),
    "guest": ("games", "beta", "runs"),
    "namesake": ("sys", "beta", "runs"),  # of the local operator
    "far coordinator": ("daemon", "beta", "runs"),
    "far operator": ("lp", "beta", "that login is an operator"),
    "granted operator": ("lp", "gamma", "runs"),
    "far root": ("root", "beta", "is not admitted"),
    "not admitted": ("uucp", "gamma", "is not admitted"),
}
EVERYONE = set(CALLERS)
ADMITTED = EVERYONE - {"far root", "not admitted"}
MAY_RUN = ADMITTED - {"far operator"}
OPERATORS = {"local operator", "granted operator"}
OVERSEERS = OPERATORS | {"far coordinator"}
NONE_OF_THEM = set()

# Each verb that people can send: who is not denied it, and its body, which is otherwise the least that will parse.
# JOB is a running job of someone else's, in the far coordinator's account.
THE_JOB = "filter { jobs { id: JOB } }"
A_NEW_JOB = 'components { hold: true work_dir: "/" } attended: true'
VERBS = {
    "DIRECTORY": (EVERYONE, ""),
    "RELAY_OPEN": (EVERYONE, "port: 50000"),
    "NODE_LOGIN": ({"far root"}, ""),  # its own site's, from its own fedd

    "PING": (ADMITTED, ""),
    "CONFIG_LIST": (ADMITTED, ""),
    "NODE_LIST": (ADMITTED, ""),
    "PARTITION_LIST": (ADMITTED, ""),
    "LICENSE_LIST": (ADMITTED, ""),
    "MEMBER_LIST": (ADMITTED, ""),
    "DIAGNOSIS": (ADMITTED, ""),
    "RESERVATION_LIST": (ADMITTED, ""),
    "BUFFER_LIST": (ADMITTED, ""),
    "PRIORITY_LIST": (ADMITTED, ""),
    "PRIORITY_WEIGHTS": (ADMITTED, ""),
    "EVENT_READ": (ADMITTED, ""),
    "EVENT_WAIT": (ADMITTED, "since: 1"),
    "NODE_UPDATE": (OPERATORS, ""),
    "DIAGNOSIS_RESET": (OPERATORS, ""),
    "RESERVATION_CREATE": (OPERATORS, ""),
    "RESERVATION_UPDATE": (OPERATORS, ""),
    "RESERVATION_DELETE": (OPERATORS, ""),
    "PARTITION_EDIT": (NONE_OF_THEM, ""),
    "RECONFIGURE": (NONE_OF_THEM, ""),
    "RECONFIGURE_WAIT": (NONE_OF_THEM, ""),
    "CONF_GET": (NONE_OF_THEM, ""),
    "SHUTDOWN": (NONE_OF_THEM, ""),
    "HOLDER_ABANDON": (NONE_OF_THEM, ""),
    "TAKEOVER": (NONE_OF_THEM, ""),
    "STORE_COPY": (NONE_OF_THEM, ""),
    "TIE_LIST": (NONE_OF_THEM, ""),

    "JOB_SUBMIT": (MAY_RUN, A_NEW_JOB),
    "JOB_TEST": (MAY_RUN, A_NEW_JOB),
    "JOB_LIST": (ADMITTED, THE_JOB),
    "JOB_WHY": (ADMITTED, "job { id: JOB }"),
    "JOB_WAIT": (OVERSEERS, "id: JOB at_once: true"),
    "JOB_SCRIPT": (OPERATORS, "id: JOB"),
    "JOB_SIGNAL": (OVERSEERS, THE_JOB + " signal: 28"),
    "JOB_CONTROL": (OVERSEERS, THE_JOB + " action: RELEASE"),
    "JOB_UPDATE": (OVERSEERS, THE_JOB + ' changes { comment: "seen" }'),
    "JOB_ATTEND": (NONE_OF_THEM, "id: JOB"),
    "STEP_LIST": (ADMITTED, THE_JOB),
    "STEP_WAIT": (ADMITTED, "id: JOB step: 7"),
    "STEP_CREATE": (NONE_OF_THEM, 'job { id: JOB } components {} stream: ""'),
    "STEP_CALL": (NONE_OF_THEM, "step { id: JOB }"),
    "NONSTOP_SHOW": (OVERSEERS, "job { id: JOB }"),
    "NONSTOP_ORDER": (OVERSEERS, "job { id: JOB } action: EXTEND"),
    "TRIGGER_SET": ({"local operator"}, 'job: JOB events: FINI program: "/bin/true"'),
    "TRIGGER_LIST": (ADMITTED, ""),
    "TRIGGER_CLEAR": (ADMITTED, "id: 999"),
    "JOB_FINISH": (OVERSEERS, "id: JOB"),

    "DBD_PING": (EVERYONE, ""),
    "ADMIN_CONFIG": (EVERYONE, ""),
    "ADMIN_SHOW": (EVERYONE, 'entity: "qos"'),
    "ALLOCATION_SHOW": (EVERYONE, 'entity: "allocation"'),
    "ALLOCATION_LIST": (EVERYONE, ""),
    "HISTORY_LIST": (EVERYONE, 'scope { names: "alpha" }'),
    "SHARE_LIST": (EVERYONE, 'cluster: "alpha"'),
    "USAGE_LIST": (ADMITTED, 'scope { names: "alpha" } shape: WHOLE_CLUSTER end_time: 1'),
    "REVIEW_FIGURES": (ADMITTED, 'clusters: "alpha"'),
    "REVIEW_SCENARIO": (OPERATORS, 'cluster: "alpha"'),
    "ADMIN_DUMP": (OPERATORS, 'cluster: "alpha"'),
    "ADMIN_EDIT": (OVERSEERS, 'action: ADD entity: "user" plan_only: true conditions { name: "proxy" } '
                              'conditions { name: "Account" form: EQUAL value: "phys" }'),
    "ADMIN_ROLL": (OPERATORS, ""),
    "IMPORT_BATCH": (NONE_OF_THEM, ""),
    "IMPORT_END": (NONE_OF_THEM, ""),
    "SITE_LEAVE": (NONE_OF_THEM, 'site: "gamma" step: DRAIN'),
}


def test_every_verb_that_people_can_send_has_a_row():
    assert set(TABLE) == set(schema().pool.FindEnumTypeByName("Verb").values_by_name)
    rows = ROW.findall((TESTS.parent / "common/auth/roles.c").read_text())
    assert set(VERBS) == {verb for verb, people, _ in rows if people != "NOBODY"}


def request_for(verb, job):
    request = proto("Envelope")(verb=verb, id=1, key=os.urandom(16), cluster="alpha")
    if kind := TABLE[verb][1]:
        body = least(proto(kind.title().replace("_", ""))())
        text_format.Merge(VERBS[verb][1].replace("JOB", job), body)
        if verb == "STEP_CALL":
            setup = least(proto("StreamSetup")())
            setup.purpose = setup.TRANSFER
            body.stream = setup.SerializeToString()
        request.body = body.SerializeToString()
    return request


def is_denied(verb, reply):
    """Outright, or for the one job that was named."""
    answer = proto("Envelope").FromString(reply)
    failures = [answer.failure]
    if verb in ("JOB_SIGNAL", "JOB_CONTROL", "JOB_UPDATE"):
        failures += [each.failure for each in proto("JobFailures").FromString(answer.body).failures]
    return any(re.match(r"code: DENIED", str(failure)) for failure in failures)


def verbs_allowed(sites, site, **credential):
    """Sends each verb through a site's fedd, all under one credential."""
    job = sites.submit("-Malpha", "-o/dev/null", "--wrap=sleep 600", user="bin")
    sites.wait_state(job, "RUNNING")
    session, allowed = wire.Session(), set()
    with wire.connect(wire.setting(sites, "FeddPort", site)) as link:
        link.sendall(session.credential(sites, cluster=site, **credential))
        for verb in VERBS:
            link.sendall(session.seal(request_for(verb, job).SerializeToString()))
            if not is_denied(verb, session.answer(link)):
                allowed.add(verb)
    sites.out("scancel", "-Q", job)
    return allowed


@pytest.mark.parametrize("route", ["directly", "from a job"])
@pytest.mark.parametrize("caller", CALLERS)
def test_each_caller_may_send_the_verbs_in_its_rows_and_no_others(sites, caller, route):
    login, site, fate = CALLERS[caller]
    expected = {verb for verb, (callers, _) in VERBS.items() if caller in callers}
    srun = ("srun", "-Q", "-Malpha", "--chdir=/")
    if route == "directly":
        assert verbs_allowed(sites, site, user=login) == expected
    elif fate != "runs":
        assert fate in sites.fails(*srun, "true", user=login, cluster=site)
    else:
        # srun only fetches the credential, so a second job stands for it while the verbs are sent.
        job = sites.submit("-Malpha", "--chdir=/", "-o/dev/null", "--wrap=sleep 600", user=login, cluster=site)
        sites.wait_state(job, "RUNNING")
        assert verbs_allowed(sites, "alpha", user=login, through=srun, logged_in=site) == expected
        sites.out("scancel", job)


# A job has the standing of its login


@contextmanager
def level(sites, user, setting):
    sites.admin("modify", "user", user, "set", setting)
    yield
    sites.admin("modify", "user", user, "set", setting.partition("=")[0] + "=none")


def to_alpha(sites, user, *options):
    return sites.submit("-Malpha", f"--chdir={sites.work}", *options, user=user, cluster="beta")


@pytest.mark.parametrize("command", ["sbatch -Malpha --wrap=true", "salloc -Malpha true", "srun -Malpha true"])
@pytest.mark.parametrize("user, title", [("lp", "an operator"), ("man", "a reviewer")])
def test_a_job_is_refused_a_login_with_more_standing(sites, command, user, title):
    assert f"that login is {title}" in sites.fails(*command.split(), user=user, cluster="beta")


def test_a_level_for_one_site_stops_only_the_jobs_that_would_gain_it(sites):
    sites.out("srun", "-Q", "-Malpha", "--chdir=/", "true", user="mail", cluster="beta")
    with level(sites, "games", "SiteAdminLevel=alpha:operator"):
        assert "is an operator" in sites.fails("srun", "-Malpha", "true", user="games", cluster="beta")


def test_a_job_is_refused_the_login_of_another_person_who_has_standing(sites):
    trust(sites, "beta", "alpha", users="games:daemon,uucp:lp")
    submit = ("sbatch", "-Mbeta", "--test-only", "--wrap=true")
    wait_until(lambda: "that login is a coordinator" in sites.run(*submit, user="games").stderr)
    assert "that login is an operator" in sites.fails(*submit, user="uucp")
    trust(sites, "beta", "alpha")
    wait_until(lambda: succeeds(sites, *submit, user="games"))


def test_a_guest_cannot_get_into_their_own_job_that_has_more_standing(sites):
    job = sites.submit("-Malpha", "-o/dev/null", "--wrap=sleep 600", user="lp")
    sites.wait_state(job, "RUNNING")
    for command in (f"srun -Malpha --jobid={job} true", f"scontrol -Malpha update job={job} name=.profile"):
        assert "that login is an operator" in sites.fails(*command.split(), user="lp", cluster="beta")
    sites.out("scancel", "-Malpha", job, user="lp", cluster="beta")


def test_a_job_from_another_site_sets_no_trigger(sites):
    script = "strigger --set --jobid=$SLURM_JOB_ID --fini --program=/bin/true"
    assert "may not set triggers" in sites.fails("srun", "-Malpha", "--chdir=/", "sh", "-c",
                                                 f"SLURM_CONF={sites.conf('alpha')} {script}", user="games",
                                                 cluster="beta")


def test_standing_that_is_granted_later_stops_waiting_and_running_jobs(sites):
    running = to_alpha(sites, "games", "-o", "stubborn", "--wrap", "trap '' TERM; echo ready; sleep 600")
    waiting = to_alpha(sites, "games", "-o/dev/null", f"-dafterany:{running}", "--wrap=true")
    sites.wait_file("stubborn")
    with level(sites, "games", "AdminLevel=operator"):
        sites.wait_state(running, "CANCELLED")
        assert "that login is an operator" in sites.recorded(running, "systemcomment")
        assert sites.queued(waiting, "%T %r") == "PENDING GuestStanding"
        assert "that login is an operator" in sites.out("skerry", "why", waiting)
    sites.wait_state(waiting, "COMPLETED")


def test_an_offer_is_refused_until_the_login_has_no_more_standing(sites):
    with level(sites, "games", "AdminLevel=reviewer"):
        job = sites.submit("-H", "--chdir=/", "-o/dev/null", "-Mbeta", "--wrap=true", user="games", cluster="beta")
        sites.out("scontrol", "update", "partition=all", "state=down", cluster="beta")
        sites.out("scontrol", "update", f"job={job}", "clusters=beta,alpha", user="games", cluster="beta")
        sites.out("scontrol", "release", job, user="games", cluster="beta")
        wait_until(lambda: "that login is a reviewer" in sites.out("skerry", "why", job, user="games", cluster="beta"))
        sites.out("scontrol", "update", "partition=all", "state=up", cluster="beta")
        wait_for("beta|COMPLETED", lambda: sites.recorded(job, "cluster,state"))


@pytest.mark.parametrize("site", ["alpha", "beta"])
def test_taking_a_sites_grant_away_stops_the_jobs_that_relied_on_it(sites, site):
    def submit(*options):
        return sites.submit("-M", site, "--chdir=/", "-o/dev/null", *options, user="lp", cluster="gamma")

    running = submit("--wrap=sleep 600")
    waiting = submit(f"-dafterany:{running}", "--wrap=true")
    sites.wait_state(running, "RUNNING", cluster=site)
    trust(sites, site, "gamma", accounting_rights="no")
    sites.wait_state(running, "CANCELLED", cluster=site)
    assert sites.queued(waiting, "%r", cluster=site) == "GuestStanding"
    trust(sites, site, "gamma")
    sites.wait_state(waiting, "COMPLETED", cluster=site)


# Levels for one site

AT_BETA = {"root": ("root", "beta"), "operator": ("mail", "beta"), "operator from alpha": ("mail", "alpha")}


@pytest.mark.parametrize("edit, allowed", [
    ("modify user games cluster=beta set maxjobs=3", set(AT_BETA)),
    ("modify account chem cluster=beta set fairshare=9 rawusage=0", set(AT_BETA)),
    ("add user irc account=chem cluster=beta", set(AT_BETA)),
    ("delete user uucp cluster=beta", set(AT_BETA)),
    ("modify user games set siteadminlevel=beta:operator", set(AT_BETA)),
    ("modify user games set siteadminlevel=beta:administrator", {"root"}),
    ("modify cluster beta set grpjobs=100", {"root"}),
    ("load more.cfg cluster=beta", {"root"}),
    ("load more.cfg cluster=alpha", set()),
    ("modify user games cluster=alpha set maxjobs=3", set()),
    ("modify user games set maxjobs=3", set()),
    ("modify cluster alpha set grpjobs=100", set()),
    ("modify cluster beta set fedstate=drain", set()),
    ("modify account chem cluster=beta set parent=phys", set()),
    ("modify account chem set description=ours", set()),
    ("add account bio cluster=beta", set()),
    ("add coordinator account=chem names=games", set()),
    ("add allocation more account=chem hours=9", set()),
    ("modify qos normal set priority=9", set()),
    ("modify user games set adminlevel=reviewer", set()),
    ("modify user games set siteadminlevel=alpha:reviewer", set()),
    ("modify user games set newname=irc", set()),
    ("delete cluster beta", set()),
])
def test_a_level_for_one_site_reaches_its_clusters_and_nothing_shared(sites, edit, allowed):
    done = {who: sites.run("sacctmgr", *edit.split(), input="n\n", user=user, cluster=site)
            for who, (user, site) in AT_BETA.items()}
    assert all("denied" in each.stderr for each in done.values() if each.returncode), done
    assert {who for who, each in done.items() if each.returncode == 0} == allowed, done


def test_what_is_shared_takes_a_level_and_the_sites_grant(sites):
    for site in ("beta", "gamma"):
        sites.admin("add", "user", f"root@{site}", "adminlevel=administrator")
    assert "denied" in sites.fails("sacctmgr", "-i", "add", "qos", "far", cluster="beta")
    sites.admin("add", "qos", "far", cluster="gamma")
    sites.admin("delete", "user", "root@beta,root@gamma")


def test_a_level_for_one_site_holds_in_its_controllers_alone(sites):
    def is_operator(at, cluster):
        return succeeds(sites, "sdiag", "--reset", "-M", cluster, user="mail", cluster=at)

    assert {(at, cluster) for at in SITES[:2] for cluster in SITES[:2] if is_operator(at, cluster)} == {
        ("alpha", "beta"), ("beta", "beta")}


def test_levels_for_sites_are_set_shown_dumped_and_loaded(sites):
    def shown():
        return sites.out("sacctmgr", "-nP", "show", "user", "uucp", "format=adminlevel,siteadminlevel")

    sites.admin("modify", "user", "uucp", "set", "SiteAdminLevel=gamma:rev,beta:oper")
    sites.admin("modify", "user", "uucp", "set", "SiteAdminLevel=gamma:admin")
    assert shown() == "None|beta:Operator,gamma:Administrator"
    sites.out("sacctmgr", "-Q", "dump", "beta", "file=beta.cfg", cluster="beta")
    sites.admin("modify", "user", "uucp", "set", "SiteAdminLevel=beta:none", cluster="beta")
    assert shown() == "None|gamma:Administrator"
    sites.admin("load", "beta.cfg", cluster="beta")
    assert shown() == "None|beta:Operator,gamma:Administrator"
    for bad, cause in {"beta": "a site and a level", "beta:king": "must be one of", "delta:oper": "no cluster"}.items():
        assert cause in sites.fails("sacctmgr", "-i", "modify", "user", "uucp", "set", f"SiteAdminLevel={bad}")
    sites.admin("modify", "user", "uucp", "set", "SiteAdminLevel=none")
    assert shown() == "None|"


def test_nobody_takes_the_standing_of_a_login_below_minuid(sites):
    add = ("sacctmgr", "add", "user", "irc", "account=phys")
    trust(sites, "alpha", "beta", min_uid=2)
    wait_until(lambda: "denied" in sites.run(*add, input="n\n", user="daemon", cluster="beta").stderr)
    trust(sites, "alpha", "beta")
    wait_until(lambda: succeeds(sites, *add, input="n\n", user="daemon", cluster="beta"))


# A site's records

# Each command, and what it shows of beta's records to those who may read them.
REPORTS = {
    "sacct -nXP -a -M all -o submitline": "confidential",
    "sreport -nP -M beta -t seconds cluster AccountUtilizationByUser start=now-1days end=now+1days": "bin",
    "sreport -nP -M all cluster utilization start=now-1days end=now+1days": "beta",
    "sshare -nP -a -M beta": "bin",
    "shpcrpt -u -p chem --csv": "bin",
    "sacctmgr -nP show assoc user=bin account=chem": "beta",
    "sacctmgr -nP show transactions user=bin account=chem": "beta",
    "sacctmgr -nP show event cluster=beta": "beta",
}


@pytest.fixture(scope="module")
def records(sites):
    sites.admin("add", "user", "bin", "account=chem", "cluster=beta")
    job = sites.submit("-Mbeta", "-Achem", "-o/dev/null", "-Jconfidential", "--wrap=sleep 1", user="bin",
                       cluster="beta")
    sites.wait_state(job, "COMPLETED", cluster="beta")
    return job


def reports_seen(sites, user, site):
    return {command for command, mark in REPORTS.items()
            if mark in sites.run(*command.split(), user=user, cluster=site).stdout}


@contextmanager
def beta_admitting(sites, **grants):
    trust(sites, "beta", "alpha", **grants)
    wait_until(lambda: not succeeds(sites, "sinfo", "-Mbeta", user="daemon"))
    yield
    trust(sites, "beta", "alpha")
    wait_until(lambda: succeeds(sites, "sinfo", "-Mbeta", user="daemon"))


def test_a_site_that_admits_nobody_is_read_by_its_own_people_and_by_reviewers(sites, records):
    with beta_admitting(sites, users="proxy"):
        assert reports_seen(sites, "games", "alpha") == set()
        assert reports_seen(sites, "root", "gamma") == set()
        for user, site in [("man", "alpha"), ("mail", "alpha"), ("root", "beta")]:
            assert reports_seen(sites, user, site) == set(REPORTS), user
        assert sites.recorded(records, "jobname", user="games", cluster="beta") == "confidential"
        assert sites.recorded(records, "jobname", user="games") == ""
        assert sites.recorded(records, "jobname", user="bin") == "confidential"
        assert "whom site beta has not admitted" in sites.run("sacct", "-aMbeta", user="games").stderr
        assert "has not admitted" in sites.fails("skerry", "review", "--json", "-Mbeta", user="games")


def test_shares_at_home_leave_out_only_others_use_at_a_closed_site(sites, records):
    def shares(user):
        shown = sites.run("sshare", "-nPa", "-Achem", "-oUser,RawUsage,FairShare", user=user)
        assert shown.stderr == ""
        return {name: (int(usage), factor) for name, usage, factor in (row.split("|") for row in shown.stdout.split())}

    sites.admin("add", "user", "bin", "account=chem", "cluster=alpha")
    with beta_admitting(sites, users="proxy"):
        wait_until(lambda: shares("man")["bin"][0] > 0)
        whole, cut = shares("man"), shares("games")
        assert {name: factor for name, (_, factor) in cut.items()} == {name: row[1] for name, row in whole.items()}
        assert cut["bin"][0] == 0 and shares("bin")["bin"][0] > 0
        assert "chem" in sites.out("sfairshare", user="games")
        assert sites.run("saccount_params", user="games").stderr == ""
    sites.admin("delete", "user", "bin", "account=chem", "cluster=alpha")


@pytest.mark.parametrize("user", ["daemon", "sys", "bin"])
def test_a_job_at_another_site_is_recorded_as_cancelled_by_whoever_did_it(sites, user):
    job = sites.submit("-H", "--chdir=/", "-o/dev/null", "-Aphys", "--wrap=sleep 600", user="bin")
    sites.out("scontrol", "update", f"job={job}", "clusters=beta", user="bin")
    sites.out("scontrol", "release", job, user="bin")
    wait_for("beta|RUNNING", lambda: sites.recorded(job, "cluster,state"))
    sites.out("scancel", job, user=user)
    wait_for(f"beta|CANCELLED by {pwd.getpwnam(user).pw_uid}", lambda: sites.recorded(job, "cluster,state"))


def test_a_site_is_read_by_those_whom_it_admits_also_once_it_is_gone(sites, records):
    def sees(user):
        return "confidential" in sites.run("sacct", "-nXPa", "-Mbeta", "-ojobname", user=user).stdout

    with beta_admitting(sites, min_uid=5):
        assert (sees("games"), sees("daemon")) == (True, False)
        sites.kill("ctld-beta", signal.SIGTERM)
        assert (sees("games"), sees("daemon")) == (True, False)
        sites.admin("delete", "cluster", "beta")
        assert (sees("games"), sees("daemon")) == (True, False)
        sites.up()
