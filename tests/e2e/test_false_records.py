"""dbd believes a cluster only about its own jobs, and only within the allocations that it was leased. A made-up
cluster, "rogue", says what no controller would."""

import getpass
import time

import pytest

from harness import wait_for
from playback import Playback, Run, administer, proto, sql

CONFS = ["ClusterName=alpha\nNodeName=a1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"]
HOUR = 3600 * 1000  # of an allocation


@pytest.fixture(scope="module")
def rogue(system):
    with Playback(system, "rogue", int(time.time())) as cluster:
        yield cluster


def fund(system, name, clusters, *terms):
    """Returns the id of an allocation of 10 hours, whose account is on those clusters."""
    system.admin("add", "account", name, f"cluster={clusters}")
    system.admin("add", "user", getpass.getuser(), f"account={name}", "cluster=alpha")
    system.admin("add", "allocation", name, f"account={name}", "hours=10", *terms)
    return int(sql(system, f"SELECT id FROM budgets WHERE name = '{name}'"))


def spend_an_hour(rogue, account, allocation):
    run = Run(len(rogue.outbox) + 1, [[rogue.now - 3600, rogue.now]], path=("root", account))
    segment = run.segment(0)
    segment["segment"]["allocation"] = allocation
    rogue.tell(run.job(), segment)


def report(rogue, allocation, **amounts):
    """Repeats it, as a controller does, for callers that wait for its effect."""
    nothing = dict.fromkeys(("granted", "returned", "spent", "reserved", "wanted"), 0)
    slices = [nothing | amounts | {"allocation": allocation, "serial": time.time_ns() // 1000}]
    with rogue.lock:
        rogue.send(f"{rogue.site}.dbd", "SLICE_REPORT", proto("SliceReports")(slices=slices))


def shown(system, name, fields="used"):
    return system.out("sacctmgr", "-nP", "show", "allocation", name, f"format={fields}")


def seconds_used(system, account):
    return system.out("sreport", "-nP", "-M", "rogue", "-t", "seconds", "cluster", "AccountUtilizationByUser",
                      "start=now-1days", "end=now+1days", f"account={account}", "format=used").split()[0]


@pytest.mark.parametrize("name, clusters, terms", [("unlisted", "alpha,rogue", ["clusters=alpha"]),
                                                   ("absent", "alpha", [])])
def test_a_cluster_can_neither_take_nor_spend_an_allocation_that_is_not_for_it(system, rogue, name, clusters, terms):
    allocation = fund(system, name, clusters, "start=2020-01-01", *terms)
    report(rogue, allocation, wanted=9 * HOUR)
    report(rogue, allocation, granted=10 * HOUR, spent=10 * HOUR)
    spend_an_hour(rogue, name, allocation)
    spend_an_hour(rogue, name, None)
    assert shown(system, name) == "0.00"

    job = system.submit("-A", name, "-t", "500", "--wrap", "sleep 600")
    system.wait_state(job, "RUNNING")
    assert "rogue" not in shown(system, name, "slices")
    system.out("scancel", job)


def test_use_counts_once_its_cluster_is_known_to_have_held_a_slice_and_is_never_lost(system, rogue):
    allocation = fund(system, "shared", "alpha,rogue")
    spend_an_hour(rogue, "shared", allocation)
    assert (shown(system, "shared"), seconds_used(system, "shared")) == ("0.00", "3600")

    report(rogue, allocation, wanted=HOUR)
    wait_for("1.00", lambda: shown(system, "shared"))

    system.admin("modify", "allocation", "shared", "set", "clusters=alpha")
    spend_an_hour(rogue, "shared", allocation)
    assert shown(system, "shared") == "2.00"

    system.admin("delete", "allocation", "shared")
    spend_an_hour(rogue, "shared", allocation)
    assert seconds_used(system, "shared") == "10800"


def test_after_a_lost_lease_a_slice_that_was_spent_and_forgotten_still_counts(system, rogue):
    allocation = fund(system, "closed", "alpha,rogue")
    spend_an_hour(rogue, "closed", allocation)
    sql(system, "UPDATE lease_lineage SET lineage = ''")
    wait_for("1.00", lambda: shown(system, "closed"))


def test_a_cluster_gets_into_anothers_history_only_the_runs_that_it_was_given(system, rogue):
    def run(number, state="COMPLETED", **view):
        return Run(number, [[rogue.now - 60, rogue.now]], state=state, view=view)

    with Playback(system, "origin", rogue.now) as origin:
        origin.record(run(901, "RUNNING", origin="origin", stand_in=True, cluster="rogue", end_time=None), run(902),
                      run(904, origin="origin", stand_in=True, cluster="rogue"))
        rogue.record(run(901, origin="origin"), run(902, "FAILED", origin="origin"), run(903, origin="origin"),
                     run(904, "FAILED"), run(905, origin="origin", stand_in=True, cluster="alpha"))
        conf = system.write("origin.conf", f"Include {system.conf('alpha')}\nClusterName=origin\n")
        system.admin("add", "federation", "pair", "clusters=origin,rogue")
        assert system.lines("sacct", "-anXP", "-S", "now-1days", "-o", "jobid,cluster,state",
                            env={"SLURM_CONF": str(conf)}) == [
            "901|rogue|COMPLETED", "902|origin|COMPLETED", "904|rogue|COMPLETED"]


@pytest.mark.parametrize("when", [-2**63, 2**63 - 1])
def test_times_out_of_all_range_spoil_no_report_on_the_others(system, when):
    name, now = f"wild{when % 2}", int(time.time())
    administer(system, "add", "allocation", name, "account=root", "hours=1")
    with Playback(system, name, now) as wild:
        times = dict.fromkeys(("submit_time", "eligible_time", "start_time", "end_time"), when)
        wild.record(Run(1, [[now - 60, None]], state="RUNNING"),
                    Run(2, [[now - 60, now]], view=times | {"origin": "alpha", "start_time": -when - 1}))
        wild.tell({"outage": {"node": "n1", "start_time": when, "end_time": -when - 1}}, now=when)
        for report in ("sacct -aM all -S 1970-01-02", "sacctmgr show event all_clusters all_time",
                       "sacctmgr show allocation", "sreport -M all cluster utilization"):
            done = system.run(*report.split())
            assert done.returncode == 0, f"{report}: {done.stderr}"
