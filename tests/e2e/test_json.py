"""--json on every listing: one valid document, with typed values under Slurm's keys, and the filters of the text."""

import json
import os
import re
from typing import Any

import pytest
from harness import TESTS, System

CONFS = ["""ClusterName=alpha
PriorityType=priority/multifactor
PriorityWeightFairshare=1000
PriorityWeightTRES=cpu=400
Licenses=matlab:3
NodeName=a[1-2] CPUs=4 RealMemory=4000 Features=ib
PartitionName=batch Nodes=ALL Default=YES MaxTime=2:00:00
PartitionName=debug Nodes=a1 DefaultTime=5 DefMemPerCPU=50
""", """ClusterName=beta
PriorityType=priority/multifactor
NodeName=b1 CPUs=2
PartitionName=batch Nodes=ALL Default=YES
"""]

AWKWARD = b'a"b\\c\t\x1b[2J\xff\xc3\xa9'
AWKWARD_IN_JSON = 'a"b\\c\t\x1b[2J\ufffd\u00e9'


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


def document(system: System, line: str, **options: Any) -> dict[str, Any]:
    text = system.out(*line.split(), "--json", **options)
    whole = json.loads(text, object_pairs_hook=without_repeats, parse_constant=pytest.fail)
    assert text.isascii() and whole["errors"] == [] and whole["meta"]["Slurm"]["release"] == "22.05.8"
    return whole


def has(row: dict[str, Any], **expected: Any) -> bool:
    """Compares types too, since True == 1 == 1.0."""
    assert json.dumps({key: row[key] for key in expected}) == json.dumps(expected)
    return True


@pytest.fixture(scope="module")
def jobs(system: System) -> dict[str, str]:
    system.admin("add", "account", "ocean", "grptres=cpu=6,mem=2G", "maxwall=90", "fairshare=7")
    system.admin("add", "user", system.out("id", "-un"), "account=ocean")
    here = ["-M", "alpha", "-A", "ocean"]
    named = {
        "running": system.submit(*here, "-J", os.fsdecode(AWKWARD), "-N2", "-n3", "--mem=100", "-t5", "-L", "matlab",
                                 "--wrap", "srun sleep 600"),
        "waiting": system.submit(*here, "-n2", "-L", "matlab:3", "--mem=10", "--wrap", "true"),
        "array": system.submit(*here, "--hold", "--array=1-3%2", "--mem-per-cpu=10", "--wrap", "true"),
        "abroad": system.submit("-M", "beta", "--hold", "--wrap", "true"),
    }
    system.wait_state(named["running"], "RUNNING")
    return named


def test_a_job_has_typed_values_under_slurms_keys_in_squeue_and_scontrol_alike(system, jobs):
    running, = document(system, "squeue -t running")["jobs"]
    array, = document(system, f"squeue -j {jobs['array']}")["jobs"]

    assert has(running, job_id=int(jobs["running"]), name=AWKWARD_IN_JSON, job_state="RUNNING", account="ocean", cpus=3,
               node_count=2, nodes="a[1-2]", time_limit=5, memory_per_node=100, memory_per_cpu=None, batch_flag=True,
               contiguous=False, comment="", array_job_id=0, array_task_id=None, user_id=os.getuid(), cluster="alpha",
               state_reason="None", end_time=running["start_time"] + 300)
    assert has(running["job_resources"], allocated_cpus=3, allocated_hosts=2)
    assert [(node["nodename"], node["memory"]) for node in running["job_resources"]["allocated_nodes"].values()] == [
        ("a1", 100), ("a2", 100)]
    assert has(array, array_job_id=int(jobs["array"]), array_task_string="1-3%2", array_task_id=None, array_max_tasks=2,
               state_reason="JobHeldUser", start_time=0, memory_per_cpu=10, job_resources={})
    assert [task["array_task_id"] for task in document(system, f"squeue -r -j {jobs['array']}")["jobs"]] == [1, 2, 3]

    shown, = document(system, f"scontrol show job {jobs['running']}")["jobs"]
    clock = {"time_used": 0, "time_left": 0}
    assert shown | clock == running | clock


def test_a_format_narrows_json_only_from_the_command_line(system, jobs):
    line = f"squeue -j {jobs['waiting']}"

    assert document(system, f"{line} -o %A%T%T")["jobs"] == [{"job_id": int(jobs["waiting"]), "job_state": "PENDING"}]
    assert "partition" in document(system, line, env={"SQUEUE_FORMAT": "%A"})["jobs"][0]
    assert "nodes" in document(system, "sinfo", env={"SINFO_FORMAT": "%P"})
    assert "there is no field" in system.fails("squeue", "-O", "JobResources")


def test_several_clusters_make_one_document(system, jobs):
    system.out("scontrol", "-M", "beta", "create", "reservation", "name=later", "start=now+1day", "duration=60",
               "nodes=b1", "users=root", "flags=maint")

    for line, key in [("squeue -l", "jobs"), ("sinfo", "nodes"), ("sinfo -s", "sinfo"), ("sshare", "shares"),
                      ("sprio -w", "weights")]:
        assert {row["cluster"] for row in document(system, f"{line} -M all")[key]} == {"alpha", "beta"}, line
    later, = document(system, "sinfo -T -M all")["reservations"]
    assert has(later, cluster="beta", name="later", flags=["MAINT", "SPEC_NODES"], node_list="b1",
               end_time=later["start_time"] + 3600)
    assert document(system, "scontrol -M beta show reservation")["reservations"][0] | {"cluster": "beta"} == later


@pytest.mark.parametrize("line, key", [
    ("squeue -n nosuch", "jobs"), ("squeue -s -n nosuch -M all", "steps"), ("sinfo -t down", "nodes"),
    ("sinfo -T", "reservations"), ("scontrol show reservation", "reservations"),
    ("scontrol -M beta show step", "steps"),
    ("scontrol -M beta show licenses", "licenses"), ("sacct --name nosuch", "jobs"), ("sprio -p debug", "jobs"),
    ("sacctmgr show user nosuch", "users"), ("sshare -U -u nosuch", "shares"), ("sreport user top", "rows"),
])
def test_no_rows_make_an_empty_array(system, line, key):
    assert document(system, line)[key] == []


def test_nodes_and_partitions(system, jobs):
    system.out("scontrol", "update", "NodeName=a2", "State=drain", f"Reason={os.fsdecode(AWKWARD)}")
    first, second = document(system, "sinfo")["nodes"]
    batch, debug = document(system, "scontrol show partition")["partitions"]

    assert has(first, name="a1", state="mixed", state_flags=[], cpus=4, alloc_cpus=2, idle_cpus=2, real_memory=4000,
               alloc_memory=100, partitions=["batch", "debug"], features="ib", reason="")
    assert has(second, state="mixed", state_flags=["DRAIN"], reason=AWKWARD_IN_JSON)
    assert [node["name"] for node in document(system, "sinfo -p debug")["nodes"]] == ["a1"]
    assert set(document(system, "scontrol show node a2")["nodes"][0]) == set(second) - {"cluster"}
    assert document(system, "sinfo -p batch -o %P%C%l")["sinfo"] == [
        {"partition": "batch", "cpu_states": {"allocated": 3, "idle": 2, "other": 3, "total": 8}, "time_limit": 120,
         "cluster": "alpha"}]
    assert has(batch, name="batch", default=True, hidden=False, max_time_limit=120, default_time_limit=None,
               maximum_nodes_per_job=None, default_memory_per_node=None, total_cpus=8, state="UP")
    assert has(debug, default=False, max_time_limit=None, default_time_limit=5, default_memory_per_cpu=50)
    system.out("scontrol", "update", "NodeName=a2", "State=resume")


def test_the_rest_of_scontrol_and_sdiag(system, jobs):
    assert document(system, "scontrol show lic")["licenses"] == [
        {"LicenseName": "matlab", "Total": 3, "Used": 1, "Free": 2, "Reserved": 0, "Remote": False}]
    assert has(document(system, "scontrol show config")["config"], ClusterName="alpha", PriorityWeightFairShare=1000,
               MessageTimeout=10, EmulateNodes=True)
    assert has(document(system, f"scontrol show step {jobs['running']}.batch")["steps"][0], name="batch",
               job_id=int(jobs["running"]), state="RUNNING")
    assert [(one["name"], one["id"], one["self"]) for one in
            document(system, "scontrol show federation")["federation"]["clusters"]] == [
        ("alpha", 1, True), ("beta", 2, False)]
    assert document(system, "scontrol show hostnames a[1-2]")["hostnames"] == ["a1", "a2"]
    assert document(system, "scontrol show hostlistsorted a2,a1")["hostlist"] == "a[1-2]"
    assert has(document(system, "scontrol ping")["pings"][0], pinged="UP", mode="primary")

    diagnosis = document(system, "sdiag")
    assert has(diagnosis["statistics"], jobs_running=1) and "data_parser" in diagnosis["meta"]["plugins"]


def test_accounts_shares_and_priorities(system, jobs):
    ocean, mine = document(system, "sacctmgr show assoc cluster=alpha account=ocean tree")["associations"]
    share = document(system, "sshare -A ocean")["shares"][-1]
    priority, = document(system, f"sprio -j {jobs['waiting']}")["jobs"]

    assert has(ocean, account="ocean", user=None, fairshare=7, grp_tres={"cpu": 6, "mem": 2048}, max_jobs=None,
               max_wall_duration_per_job=90, qos=["normal"])
    assert has(mine, account="ocean", grp_tres={})
    assert document(system, "sacctmgr show qos format=name,usagefactor,gracetime,grpcpus")["qos"] == [
        {"name": "normal", "usage_factor": 1.0, "grace_time": 0, "grp_cpus": None}]
    assert isinstance(document(system, "sacctmgr show txn")["transactions"][0]["time_stamp"], int)
    assert has(document(system, "sacctmgr show event event=cluster")["events"][-1], time_end=None)
    assert has(document(system, "sacctmgr show config")["config"]["cluster"], ClusterName="alpha")
    assert has(share, account="ocean", shares=1, shares_normalized=1.0, depth=1) and share["tres_run_mins"]["cpu"] > 0
    assert has(priority, job_id=int(jobs["waiting"]), partition_name="batch", tres={"cpu": 100},
               tres_factors={"cpu": 0.25}, priority=priority["fairshare"] + 100)


def test_history_in_seconds_and_bytes(system, jobs):
    done = system.submit("-M", "beta", "--wait", "-t5", "-n2", "--wrap", "sleep 1")
    job, = document(system, f"sacct -j {done} -o jobid,cputime,alloctres,maxrss,totalcpu")["jobs"]
    period = "start=now-1hour end=now+1hour"
    report = document(system, f"sreport -M beta -t hours user top {period}")
    sizes = document(system, f"sreport -M beta job sizesbyaccount grouping=2 {period}")["rows"]

    assert has(job["fields"], job_id=done, cpu_time=2 * job["time"]["elapsed"], max_rss=None)
    assert job["fields"]["alloc_tres"]["cpu"] == 2 and isinstance(job["fields"]["total_cpu"], float)
    assert job["steps"][0]["fields"]["max_rss"] > 100_000
    assert "fields" not in document(system, f"sacct -j {done}")["jobs"][0]
    assert report["end"] - report["start"] == 7200
    assert has(report["rows"][0], cluster="beta", tres_name="cpu", used=job["fields"]["cpu_time"])
    assert has(sizes[0], **{"0-1 CPUs": 0, ">= 2 CPUs": job["fields"]["cpu_time"], "share": 1.0})


def test_the_guides_example_prints_what_it_shows(system):
    lines = re.search(r"```console\n(.*?)```", (TESTS.parent / "docs/json.md").read_text(), re.DOTALL)[1].splitlines()
    typed = [line[2:] for line in lines if line.startswith("$ ")]

    assert system.lines("bash", "-ec", "\n".join(typed)) == lines[len(typed):]
