"""sacctmgr on two clusters: whole transactions, plans, the audit trail, federations, and the guide's examples."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import ALPHA, BETA, TESTS, wait_for
from playback import sql

CONFS = [ALPHA, BETA]
EXAMPLES = re.findall(r"```console\n(.*?)```", (TESTS.parent / "docs/projects.md").read_text(), re.DOTALL)


def admin(system, *commands):
    return system.out("sacctmgr", "-i", input="\n".join(commands))


def show(system, words):
    return system.lines("sacctmgr", "-nP", "show", *shlex.split(words))


def test_the_guide_prints_what_it_shows(system):
    lines = "".join(EXAMPLES).splitlines()
    typed = [line[2:] for line in lines if line.startswith(("$ ", "> "))]
    printed = system.lines("bash", "-ec", "\n".join(typed))
    assert [line.rstrip() for line in printed] == [line for line in lines if not line.startswith(("$ ", "> "))]


def test_a_command_that_fails_on_one_cluster_changes_none(system):
    admin(system, "add account here cluster=alpha")
    before = show(system, "transactions format=id")
    assert 'on cluster "beta"' in system.fails("sacctmgr", "-i", "add", "user", "ann", "account=here",
                                               "cluster=alpha,beta")
    assert show(system, "user ann") == []
    assert show(system, "transactions format=id") == before


def test_a_bad_line_is_named_and_nothing_before_it_is_loaded(system):
    system.write("bad.cfg", "Cluster - alpha\nAccount - early\nAccount - late:MaxJobs=99999999999\n")
    assert 'bad.cfg:3: bad MaxJobs "99999999999"' in system.fails("sacctmgr", "-i", "load", "bad.cfg")
    assert show(system, "account early") == []


def test_a_file_with_crlf_and_a_bom_loads_like_a_clean_one(system):
    text = "Cluster - 'spare':QOS+=gpu\nAccount - 'Lab':Description='a: b'\nParent - lab\nUser - ann:Fairshare=parent\n"
    system.write("saved.cfg", "\ufeff" + text.replace("\n", "\r\n"))
    system.write("clean.cfg", text)
    admin(system, "load saved.cfg")
    assert show(system, "assoc cluster=spare user=ann format=account,share,qos") == ["lab|parent|gpu,normal"]
    assert "Nothing to change" in admin(system, "load clean.cfg clean")
    admin(system, "delete cluster spare")
    assert show(system, "account lab") == []
    assert show(system, "account lab withdeleted format=description") == ["a: b"]


def test_a_deleted_user_leaves_no_association_on_any_cluster(system):
    admin(system, "add account left,right", "add user split account=left,right",
          "modify user split where cluster=beta set defaultaccount=right", "delete user where defaultaccount=right")
    assert show(system, "assoc user=split") == []


def test_a_role_needs_no_account(system):
    admin(system, "add user auditor adminlevel=reviewer")
    assert show(system, "user auditor") == ["auditor||Reviewer"]


def test_odd_text_stays_text_or_is_refused(system):
    text = "x'); DROP TABLE users; -- \"a\":b|c #é"
    system.admin("add", "account", "odd", f"description={text}")
    assert show(system, "account odd format=description") == [text]
    assert "Nothing to change" in admin(system, "dump alpha file=odd.cfg", "load odd.cfg")
    assert "line break" in system.fails("sacctmgr", "-i", "modify", "account", "odd", "set", "description=a\nb")
    assert "cannot hold |" in system.fails("sacctmgr", "-i", "add", "account", "a|b")


def test_the_audit_trail_keeps_the_old_value_and_the_new(system):
    admin(system, "add qos audited maxwall=30", "modify qos audited set maxwall=1:00:00 priority=5",
          "delete qos audited")
    assert [line for line in show(system, "transactions format=action,where,old,new") if "audited|" in line] == [
        "Add QOS|audited||Description=audited MaxWallDurationPerJob=00:30:00",
        "Modify QOS|audited|MaxWallDurationPerJob=00:30:00 Priority=|MaxWallDurationPerJob=01:00:00 Priority=5",
        "Remove QOS|audited|Description=audited MaxWallDurationPerJob=01:00:00 Priority=5|"]


def test_a_question_holds_up_nobody_and_a_plan_that_has_changed_is_not_applied(system):
    admin(system, "add account asked")
    with system.spawn("sacctmgr", "delete", "account", "asked", stdin=subprocess.PIPE) as asking:
        while "Would you like" not in (line := asking.stdout.readline()):
            assert line
        admin(system, "add user late account=asked")
        _, errors = asking.communicate("y\n")
    assert "another edit has altered the plan" in errors
    assert show(system, "user late format=user") == ["late"]
    system.out("sacctmgr", "delete", "account", "asked", input="y\n")
    assert show(system, "user late") == []


def test_a_live_job_is_shown_in_a_plan_and_keeps_its_association(system):
    me = system.out("id", "-un")
    admin(system, "add account busy", f"add user {me} account=busy")
    job = system.submit("-H", "-A", "busy", "--wrap=true")
    system.write("less.cfg", "Cluster - alpha\nAccount - busy:MaxJobs=1\n")
    assert f"JobID = {job} " in system.out("sacctmgr", "load", "less.cfg")
    assert f"job {job} uses" in system.fails("sacctmgr", "-i", "delete", "account", "busy")
    system.out("scancel", job)
    admin(system, "delete account busy")
    assert "Invalid account" in system.fails("sbatch", "-A", "busy", "--wrap=true")


def test_a_long_listing_comes_whole(system):
    names = [f"many{number:04}" for number in range(2500)]
    system.write("many.cfg", "Cluster - wide\n" + "".join(f"Account - {name}:Descr={'x' * 1000}\n" for name in names))
    admin(system, "load many.cfg")
    listed = show(system, "account cluster=wide format=account,description")
    assert [line.partition("|")[0] for line in listed] == [*names, "root"]
    admin(system, "delete cluster wide")


def test_an_event_names_the_node_and_the_reason(system):
    system.out("scontrol", "update", "nodename=a4", "state=drain", "reason=bad fan")
    wait_for(["a4|DRAIN|bad fan|Unknown"], lambda: show(system, "events nodes=a[3-4] format=node,state,reason,end"))
    system.out("scontrol", "update", "nodename=a4", "state=resume")


def test_a_controller_that_is_down_is_named_and_gets_the_change_later(system):
    me = system.out("id", "-un")
    system.kill("ctld-beta")
    done = system.run("sacctmgr", "-i", input=f"add account meanwhile\nadd user {me} account=meanwhile")
    assert done.returncode == 0 and '"beta" has not confirmed' in done.stderr and "alpha" not in done.stderr
    system.up()
    wait_for(0, lambda: system.run("sbatch", "-Mbeta", "-Ameanwhile", "--test-only", "--wrap=true").returncode)


def test_a_controller_follows_a_database_that_was_restored(system):
    me = system.out("id", "-un")
    system.out("psql", "-qh", system.dir / "db", "-Uskerry", "postgres", "-c", "UPDATE policy_version SET number = 1")
    admin(system, "add account restored", f"add user {me} account=restored")
    wait_for(0, lambda: system.run("sbatch", "-Arestored", "--test-only", "--wrap=true").returncode)


def test_a_drained_cluster_leaves_its_federation_once_its_jobs_are_over(system):
    def members():
        return show(system, "federation format=cluster,id,fedstate")

    job = system.submit("-H", "--wrap=true", cluster="beta")
    admin(system, "modify cluster beta set fedstate=drain+remove")
    assert members() == ["alpha|1|ACTIVE", "beta|2|DRAIN+REMOVE"]
    system.out("scancel", job, cluster="beta")
    wait_for(["alpha|1|ACTIVE"], members)
    admin(system, "modify federation skerry set clusters+=beta")
    assert members() == ["alpha|1|ACTIVE", "beta|2|ACTIVE"]


@pytest.mark.parametrize("words, reason", [
    ("add account orphan parent=ghost", '"ghost" doesn\'t exist'),
    ("add user ann", "without Account="),
    ("add qos q maxjobs=-2", 'bad MaxJobs "-2"'),
    ("modify account root set grptres=gres/gup=1", '"gres/gup" doesn\'t exist'),
    ("modify account root maxjobs=1", 'keyword "set"'),
    ("delete account", "without a condition"),
    ("delete user root", "built in"),
    ("show user format=colour", "colour"),
    ("show event nodes=a[1-200000] nodes=b[1-200000]", "may name 250000 values"),
    ("-r add account a", "readonly"),
])
def test_a_bad_command_is_refused_with_its_cause(system, words, reason):
    assert reason in system.fails("sacctmgr", "-i", *words.split())


def test_many_formats_cost_dbd_no_more_memory_than_their_length(system):
    def peak_megabytes():
        return int(Path(f"/proc/{system.pid('dbd')}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10

    before = peak_megabytes()
    assert "not 5000" in system.fails("sacctmgr", "show", "user", *["format=" + "x" * 40] * 5000)
    assert peak_megabytes() - before < 100


def test_a_reply_is_kept_for_a_day_whatever_the_clock_says(system):
    admin(system, "add qos earlier")
    sql(system, "UPDATE replies SET at = at - 3 * 86400")  # as if the clock had been put forward
    kept = int(sql(system, "SELECT count(*) FROM replies"))
    sql(system, "INSERT INTO replies SELECT 'stale', 0, max(at) - 86401, '' FROM replies")

    admin(system, "add qos later")

    assert sql(system, "SELECT count(*), count(*) FILTER (WHERE key = 'stale') FROM replies") == f"{kept + 1}|0"
