"""PrivateData, set once in a cluster's slurm.conf, holds in every command and report."""

import pytest
from harness import ALPHA, BETA, wait_until

pytestmark = pytest.mark.root

CONFS = (ALPHA + "PrivateData=accounts,events,jobs,nodes,partitions,usage,users\n",)

OWNER, COORDINATOR, REVIEWER, STRANGER = "daemon", "bin", "sys", "games"
WINDOW = ("start=now-1hour", "end=now+1hour")

# Each command, and what gives the owner's work away in its output.
LISTINGS = [
    (("squeue", "-a", "-o", "%u"), OWNER),
    (("squeue", "-s", "-o", "%u"), OWNER),
    (("scontrol", "show", "job"), OWNER),
    (("scontrol", "show", "step"), "StepId"),
    (("sprio", "-o", "%u"), OWNER),
    (("sshare", "-a"), OWNER),
    (("sshare", "-u", OWNER), "covert"),
    (("sacct", "-a", "-o", "user"), OWNER),
    (("sacct", "-a", "--json"), OWNER),
    (("sreport", "-t", "seconds", "cluster", "AccountUtilizationByUser", *WINDOW), "covert"),
    (("sreport", "-t", "seconds", "cluster", "UserUtilizationByAccount", *WINDOW), OWNER),
    (("sreport", "-t", "seconds", "user", "TopUsage", *WINDOW), OWNER),
    (("sreport", "-t", "seconds", "job", "SizesByAccount", "FlatView", *WINDOW), "covert"),
    (("sacctmgr", "show", "association"), OWNER),
    (("sacctmgr", "show", "account", "withassoc"), OWNER),
]


@pytest.fixture(scope="module")
def jobs(system):
    """The owner's running and waiting job."""
    system.admin("add", "account", "division,other")
    system.admin("add", "account", "covert", "parent=division")
    system.admin("add", "user", OWNER, "account=covert")
    system.admin("add", "user", f"{COORDINATOR},{REVIEWER},{STRANGER}", "account=other")
    system.admin("add", "coordinator", "account=division", f"names={COORDINATOR}")
    system.admin("modify", "user", REVIEWER, "set", "adminlevel=reviewer")
    pair = [system.submit("-N4", "--exclusive", "--wrap", "srun sleep 600", user=OWNER) for _ in range(2)]
    wait_until(lambda: f"{pair[0]}.0" in system.out("squeue", "-s"), "the step")
    wait_until(lambda: system.out("sshare", "-nP", "-A", "covert", "-o", "rawusage") != "0", "some use")
    return pair


@pytest.mark.parametrize("command, sign", LISTINGS, ids=["-".join(command[:5]) for command, _ in LISTINGS])
def test_only_those_concerned_see_anothers_work(system, jobs, command, sign):
    for user in (OWNER, COORDINATOR, REVIEWER):
        assert sign in system.out(*command, user=user), user
    assert sign not in system.run(*command, user=STRANGER).stdout


def test_naming_a_job_does_not_reveal_it(system, jobs):
    running, waiting = jobs
    for command in (("squeue", "-j", running, "-o", "%u"), ("scontrol", "show", "job", running),
                    ("sacct", "-j", running, "-o", "user"), ("sprio", "-j", waiting, "-o", "%u")):
        done = system.run(*command, user=STRANGER)
        assert OWNER in system.out(*command, user=OWNER)
        assert OWNER not in done.stdout + done.stderr


@pytest.mark.parametrize("command", [("sinfo",), ("scontrol", "show", "node"), ("scontrol", "show", "partition"),
                                     ("sacctmgr", "show", "event"), ("sacctmgr", "dump", "alpha", "file=policy.cfg")],
                         ids="-".join)
def test_what_belongs_to_nobody_is_for_reviewers_and_above(system, jobs, command):
    assert system.run(*command, user=REVIEWER).returncode == 0
    assert "denied" in system.fails(*command, user=STRANGER)


def test_private_use_does_not_show_in_the_shares_of_another_member(start_system):
    pair = start_system(ALPHA + "PrivateData=usage\n", BETA)
    pair.admin("add", "account", "covert")
    pair.admin("add", "user", OWNER, "account=covert")

    assert OWNER in pair.out("sshare", "-a", cluster="beta", user=OWNER)
    assert OWNER not in pair.out("sshare", "-a", cluster="beta", user=STRANGER)


def test_private_data_in_slurmdbd_conf_holds_for_reports_and_a_deleted_accounts_name(start_system):
    plain = start_system(ALPHA + "AccountingStorageEnforce=none\n")
    plain.admin("add", "account", "covert,mine")
    plain.admin("add", "user", OWNER, "account=covert")
    plain.admin("add", "user", COORDINATOR, "account=mine")
    plain.admin("add", "coordinator", "account=mine", f"names={COORDINATOR}")
    plain.out("sbatch", "--wait", "--wrap", "sleep 1", user=OWNER)
    plain.submit("--hold", "-A", "unlisted", "--wrap", "true", user=STRANGER)
    assert OWNER in plain.out("sacct", "-a", "-o", "user", user=COORDINATOR)

    with open(plain.dir / "run/slurmdbd.conf", "a") as conf:
        conf.write("PrivateData=accounts,jobs,usage,users\n")
    plain.restart("dbd")
    for command, sign in LISTINGS:
        if command[0] in ("sshare", "sacct", "sreport", "sacctmgr"):
            assert sign in plain.out(*command, user=OWNER), command
            assert sign not in plain.out(*command, user=COORDINATOR), command
    assert "covert" not in plain.run("skerry", "review", "--csv", user=COORDINATOR).stdout
    assert STRANGER in plain.out("squeue", "-o", "%u", user=COORDINATOR)

    plain.admin("delete", "account", "covert")
    for name in ("covert", "unlisted"):
        assert "has been used" in plain.fails("sacctmgr", "-i", "add", "account", name, "parent=mine", user=COORDINATOR)
    for action in ("add", "delete", "add"):
        plain.admin(action, "account", "own", "parent=mine", user=COORDINATOR)
