"""Every role against every verb, and then against what each may do to other people's jobs and accounts."""

import os
import re

import pytest

import wire
from harness import ALPHA, TESTS
from playback import proto, schema

pytestmark = pytest.mark.root
CONFS = [ALPHA + "\nPrivateData=accounts,users,events\n"]

ROLES = {"user": "games", "reviewer": "man", "coordinator": "daemon", "operator": "sys", "administrator": "lp"}
OPERATORS = {"operator", "administrator"}
COORDINATORS = OPERATORS | {"coordinator"}
PEOPLE = {"ANYONE": set(ROLES), "REVIEWERS": OPERATORS | {"reviewer"}, "COORDINATORS": COORDINATORS,
          "OPERATORS": OPERATORS, "ADMINISTRATORS": {"administrator"}, "ROOT": set(), "NOBODY": set()}

# Each row of the role table: who may ask, and the type of the request's body.
ROW = re.compile(r"\[VERB__(\w+)\] =\s+\{ROLE_\w+,[^,]+,\s+(\w+)(?:,\s+TYPE\((\w+)\))?")
TABLE = {verb: (PEOPLE[people], body) for verb, people, body in
         ROW.findall((TESTS.parent / "common/auth/roles.c").read_text())}
REFUSAL = re.compile(r'user "\w+" is not (an? |root)|not a request that a user can make')

TREE = """Cluster - alpha
Account - staff
Account - chem
Account - phys:MaxJobs=10:GrpTRES=cpu=8:QOS=normal,high
Parent - staff
User - man:AdminLevel=Reviewer
User - sys:AdminLevel=Operator
User - lp:AdminLevel=Administrator
Parent - phys
User - daemon:Coordinator=phys
User - bin
User - games
Account - optics
Account - funded
Parent - optics
User - games
Parent - chem
User - nobody:QOS+=urgent
"""


@pytest.fixture(scope="module", autouse=True)
def tree(system):
    system.admin("load", str(system.write("tree.cfg", TREE)))
    system.admin("add", "allocation", "grant", "account=funded", "hours=1")


def least(message):
    """Gives each required field the least value that it can have."""
    for field in (field for field in message.DESCRIPTOR.fields if field.label == field.LABEL_REQUIRED):
        if field.message_type:
            least(getattr(message, field.name)).SetInParent()
        else:
            setattr(message, field.name, field.default_value)
    return message


def is_admitted(system, user, verb):
    body = TABLE[verb][1]
    request = proto("Envelope")(verb=verb, id=1, key=os.urandom(16), cluster="alpha")
    if body:
        request.body = least(proto(body.title().replace("_", ""))()).SerializeToString()
    session = wire.Session()
    with wire.connect(wire.setting(system, "FeddPort")) as link:
        link.sendall(session.credential(system, user) + session.seal(request.SerializeToString()))
        return not REFUSAL.search(proto("Envelope").FromString(session.answer(link)).failure.message)


def test_every_verb_admits_the_roles_in_its_row_and_no_others(system):
    assert set(TABLE) == set(schema().pool.FindEnumTypeByName("Verb").values_by_name)
    admitted = {verb: {role for role, user in ROLES.items() if is_admitted(system, user, verb)} for verb in TABLE}
    assert admitted == {verb: people for verb, (people, _) in TABLE.items()}


def roles_that_may(system, command, **options):
    """Tries a command as each role. Those that fail must have been denied."""
    done = {role: system.run(*command(), user=user, **options) for role, user in ROLES.items()}
    assert all(re.search("denied|Invalid user", each.stderr) for each in done.values() if each.returncode), done
    return {role for role, each in done.items() if each.returncode == 0}


@pytest.mark.parametrize("edit, allowed", [
    ("add user news account=optics", COORDINATORS),
    ("add account lasers parent=optics", COORDINATORS),
    ("add coordinator account=optics names=bin", COORDINATORS),
    ("modify user bin set maxjobs=10 grpcpus=8 qos=high", COORDINATORS),
    ("delete account optics", COORDINATORS),
    ("modify user games set defaultaccount=optics", COORDINATORS | {"user"}),
    ("modify user bin set maxjobs=11", OPERATORS),
    ("modify account optics set grptres=cpu=9", OPERATORS),
    ("modify user bin set qos+=urgent", OPERATORS),
    ("modify user bin set priority=1", OPERATORS),
    ("modify user bin set rawusage=0", OPERATORS),
    ("modify account phys set maxjobs=-1", OPERATORS),
    ("modify account optics set parent=chem", OPERATORS),
    ("modify account chem set parent=phys", OPERATORS),
    ("add user news account=chem", OPERATORS),
    ("add coordinator account=chem names=daemon", OPERATORS),
    ("add user news account=phys adminlevel=operator", OPERATORS),
    ("modify user bin set adminlevel=administrator", {"administrator"}),
    ("delete account funded", {"administrator"}),
    ("modify user lp set newname=uucp", {"administrator"}),
    ("modify qos high set priority=9", {"administrator"}),
    ("add cluster gamma", {"administrator"}),
    ("add federation grid", {"administrator"}),
    ("add tres gres/fpga", {"administrator"}),
    ("load tree.cfg", {"administrator"}),
])
def test_an_edit_is_open_to_the_roles_that_it_concerns(system, edit, allowed):
    assert roles_that_may(system, lambda: ["sacctmgr", *edit.split()], input="n\n") == allowed


@pytest.mark.parametrize("owner, allowed", [("bin", COORDINATORS), ("nobody", OPERATORS)])
@pytest.mark.parametrize("words", ["scancel {}", "scontrol update job {} name=mine"])
def test_a_job_is_open_to_its_coordinators_and_to_operators(system, owner, words, allowed):
    def command():
        return words.format(system.submit("-H", "--wrap=true", user=owner)).split()

    assert roles_that_may(system, command) == allowed


@pytest.mark.parametrize("role, users, accounts", [
    ("user", "games", "optics phys"),
    ("coordinator", "bin daemon games", "funded optics phys"),
    ("reviewer", "bin daemon games lp man nobody root sys", "chem funded optics phys root staff"),
])
def test_private_data_holds_in_every_listing(system, role, users, accounts):
    def names(entity, field):
        return set(system.out("sacctmgr", "-nP", "show", *entity.split(), f"format={field}", user=ROLES[role]).split())

    for entity in ("user", "user withassoc", "assoc", "transactions"):
        assert names(entity, "user") == set(users.split()), entity
    for entity in ("account", "assoc", "transactions"):
        assert names(entity, "account") == set(accounts.split()), entity
    assert (system.run("sacctmgr", "show", "events", user=ROLES[role]).returncode == 0) == (role == "reviewer")


def test_a_job_that_another_has_renamed_runs_with_its_owners_name(system):
    job = system.submit("--hold", "-J", "fit", "-o", "renamed.out", "--wrap", "srun -o %x.step printenv SLURM_JOB_NAME",
                        user="daemon")
    system.out("scontrol", "update", f"job={job}", "name=.profile")
    assert "only its owner" in system.fails("scontrol", "update", f"job={job}", "stdout=/tmp/x", "workdir=/tmp")
    system.out("scontrol", "release", job)
    assert system.wait_file("fit.step").strip() == "fit"
