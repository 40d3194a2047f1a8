"""Backfill, time slices and reservations through the commands, and what reserved time costs."""

import pytest

from harness import TESTS, wait_for, wait_until
from playback import Playback, Run, resources, stamp

CONFS = ["""ClusterName=alpha
KillWait=1
PreemptMode=GANG
SchedulerTimeSlice=1
NodeName=n[1-2] CPUs=6
NodeName=g1 CPUs=1
PartitionName=batch Nodes=n[1-2] Default=YES
PartitionName=gang Nodes=g1 OverSubscribe=FORCE:2
"""]
TEN = 1741600800  # 2025-03-10T10:00:00
HOUR = 3600


def test_a_short_job_overtakes_one_whose_start_squeue_foretells(system):
    running = system.submit("-n6", "-t10", "--wrap", "sleep 600")
    wide = system.submit("-n12", "-t10", "--wrap", "true")
    short = system.submit("-t5", "--wrap", "true")
    wait_for("COMPLETED|SchedBackfill", lambda: system.recorded(short, "state,flags"))

    assert system.out("squeue", "--start", "-h", "-j", wide, "-o", "%S %Y") == system.queued(running, "%e n[1-2]")
    system.out("scancel", wide, running)
    wait_for("", lambda: system.out("squeue", "-h"))


def test_the_processes_of_a_gang_take_turns(system):
    script = "until [ -e one -a -e two ]; do touch $0; sleep 0.1; done"
    jobs = [system.submit("-p", "gang", "--wrap", f"sh -c '{script}' {name}") for name in ("one", "two")]
    for job in jobs:
        wait_for("COMPLETED", lambda: system.recorded(job))


def test_a_reservation_is_made_shown_changed_and_reported(system):
    system.admin("add", "account", "ocean,storms")
    made = system.out("scontrol", "create", "reservation", "start=now", "duration=60", "nodecnt=1", "accounts=ocean")
    assert made == "Reservation created: ocean_1"
    system.out("scontrol", "update", "reservation=ocean_1", "accounts+=storms", "flags+=daily")
    system.restart("ctld-alpha")

    shown = system.out("scontrol", "show", "reservation", "ocean_1").split()
    assert {"Nodes=n1", "Accounts=ocean,storms", "Flags=DAILY", "State=ACTIVE", "TRES=cpu=6"} <= set(shown)
    assert system.lines("sinfo", "-h", "-p", "batch", "-S", "N", "-o", "%N %t") == ["n1 resv", "n2 idle"]
    assert "CoreCnt" in system.fails("scontrol", "update", "reservation=ocean_1", "CoreCnt=2")
    wait_until(lambda: "storms" in system.out("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser",
                                              "start=now-1hours", "end=now+1hours"), "idle time to be charged")
    system.out("scontrol", "delete", "reservation=ocean_1")
    assert system.out("sinfo", "-T") == "No reservations in the system"


@pytest.mark.root
def test_a_user_cannot_delete_a_reservation(system):
    system.out("scontrol", "create", "reservation=kept", "start=now", "duration=60", "nodecnt=1", "users=daemon")
    assert "Access/permission denied" in system.fails("scontrol", "delete", "reservation=kept", user="daemon")
    system.out("scontrol", "delete", "reservation=kept")


def period(number, name, start, accounts, maintenance=False):
    return {"reservation_period": {
        "id": number, "name": name, "start_time": start, "end_time": start + HOUR, "nodes": f"n{number}",
        "maintenance": maintenance, "resources": resources(cpu=6, node=1),
        "payers": [{"account_path": ["root", account]} for account in accounts]}}


@pytest.fixture(scope="module")
def report(system):
    """From ten, two reservations are idle for an hour. From eleven, one is partly used and one is for maintenance."""
    job = Run(1, [[TEN + HOUR, TEN + 2 * HOUR]], 2, path=("root", "a")).segment(0)
    job["segment"]["reservation"] = "pair"
    with Playback(system, "past", TEN) as cluster:
        cluster.tell(period(1, "pair", TEN, "ab"), period(2, "trio", TEN, "cde"),
                     period(1, "pair", TEN + HOUR, "ab"), period(3, "repair", TEN + HOUR, "a", maintenance=True),
                     job, now=TEN + 2 * HOUR)
        yield lambda hour, *words: system.lines("sreport", "-nP", "-M", "past", "-t", "seconds", *words,
                                                f"start={stamp(TEN + hour * HOUR)}",
                                                f"end={stamp(TEN + (hour + 1) * HOUR)}")


def test_idle_reserved_time_is_split_evenly_among_the_accounts(report):
    assert report(0, "cluster", "AccountUtilizationByUser", "format=account,login,used") == [
        "root||43200", "a||10800", "b||10800", "c||7200", "d||7200", "e||7200"]


def test_a_reservations_jobs_pay_for_what_they_use_and_nobody_pays_for_maintenance(report):
    assert report(1, "cluster", "AccountUtilizationByUser", "format=account,login,used") == [
        "root||21600", "a||14400", "a|daemon|7200", "b||7200"]
    assert report(1, "reservation", "Utilization", "format=name,allocated,idle") == [
        "pair|7200|14400", "repair|0|21600"]
    assert report(1, "cluster", "Utilization", "format=allocated,planneddown,idle") == ["21600|21600|316800"]
    assert report(1, "user", "Top", "format=login,used") == ["daemon|7200"]


def test_a_reservation_recorded_without_billing_is_sized_by_its_cpus(report):
    assert report(0, "-T", "billing", "reservation", "Utilization", "format=name,allocated,idle") == [
        "pair|0|21600", "trio|0|21600"]
    assert report(0, "-T", "billing", "cluster", "AccountUtilizationByUser", "format=account,used") == []


@pytest.mark.parametrize("site, qos", [("fram", "optimist"), ("noaa", "windfall")])
def test_sacctmgr_takes_an_examples_policy(system, site, qos):
    system.out("sacctmgr", "-i", input=(TESTS.parent / "docs/examples" / site / "policy.txt").read_text())
    assert qos in system.lines("sacctmgr", "-nP", "show", "qos", "format=name")
