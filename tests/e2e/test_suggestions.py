"""A slip gets a "did you mean", after the usual words, and never with a name that is kept from the user."""

import re

import pytest
from harness import System

CONFS = ["""ClusterName=alpha
AccountingStorageEnforce=associations,qos
PrivateData=accounts,users
NodeName=n1 CPUs=2
PartitionName=batch Nodes=ALL Default=YES
PartitionName=backroom Nodes=ALL Hidden=YES
PartitionName=members Nodes=ALL AllowGroups=sys
"""]


@pytest.fixture(scope="module", autouse=True)
def projects(system: System) -> None:
    system.admin("add", "qos", "express")
    system.admin("add", "account", "ocean,weapons")
    system.admin("add", "user", f"daemon,{system.out('id', '-un')}", "account=ocean", "qos+=express")
    system.admin("add", "user", "bin", "account=weapons")
    system.admin("add", "coordinator", "account=ocean", "names=daemon")


def suggestion(system: System, line: str, **options) -> str | None:
    found = re.search(r'; did you mean "(.*)"\?$', system.fails(*line.split(), **options))
    return found[1] if found else None


@pytest.mark.parametrize("line, meant", [
    ("skerry sqeueu", "squeue"),
    ("skerry site turst card", "trust"),
    ("sbatch --partiton=batch", "--partition"),
    ("squeue --hlep", "--help"),
    ("squeue --elephant", None),
    ("squeue -O jobid,partiton", "Partition"),
    ("squeue -t runing", "RUNNING"),
    ("squeue -M alhpa", "alpha"),
    ("sinfo -t idel", "idle"),
    ("sacct -o jobid,elasped", "Elapsed"),
    ("scontrol relaese 1", "release"),
    ("scontrol show ndoe", "node"),
    ("scontrol show partition btach", "batch"),
    ("scontrol update JobId=1 TimeLimt=5", "TimeLimit"),
    ("scontrol update JobId=1 Nice+=5", None),
    ("scontrol update PartitionName=batch MaxTmie=5", "MaxTime"),
    ("snonstop replcae", "replace"),
    ("sreport clsuter utilization", "cluster"),
    ("sreport cluster utilisation", "Utilization"),
    ("sreport user top TopConut=3", "TopCount="),
    ("sacctmgr sohw account", "show"),
    ("sacctmgr show acounts", "accounts"),
    ("sacctmgr show assoc format=GrpWlal", "GrpWall"),
    ("sacctmgr -i modify account ocean set MaxJbos=3", "MaxJobs"),
    ("sacctmgr -i modify account ocean set QOS+=expres", "express"),
    ("sacctmgr -i add user ann account=waepons", "weapons"),
    ("cost -p ocaen", "ocean"),
    ("sbatch -p btach --wrap true", "batch"),
    ("sbatch -A Ocaen --wrap true", "ocean"),
    ("sbatch -A ocean -q expres --wrap true", "express"),
])
def test_a_slip_is_answered_with_the_nearest_word(system, line, meant):
    assert suggestion(system, line) == meant


def test_the_words_that_scripts_match_come_first(system):
    assert system.fails("squeue", "--lnog") == "squeue: error: unrecognized option '--lnog'; did you mean \"--long\"?\n"
    assert system.fails("sbatch", "-p", "btach", "--wrap", "true").startswith(
        "sbatch: error: Batch job submission failed: Invalid partition name specified: ")


@pytest.mark.root
def test_a_user_is_told_only_of_what_they_may_see(system):
    job = system.submit("--hold", "-A", "ocean", "--wrap", "true")
    system.admin("add", "user", "root", "account=weapons")
    expected = {
        "sbatch -p btach --wrap true": "batch",
        "sbatch -A ocaen --wrap true": "ocean",
        "sacctmgr -i add user ann account=ocaen": "ocean",
        "sbatch -p backrom --wrap true": None,
        "sbatch -p membres --wrap true": None,
        "scontrol show partition backrom": None,
        "sbatch -A waepons --wrap true": None,
        "sacctmgr -i add user ann account=waepons": None,
        "cost -p waepons": None,
        f"scontrol update JobId={job} Account=waepons": None,
    }

    assert {line: suggestion(system, line, user="daemon") for line in expected} == expected
    assert suggestion(system, "sbatch -p membres --wrap true", user="sys") == "members"
    assert suggestion(system, "sbatch -p backrom --wrap true") == "backroom"
