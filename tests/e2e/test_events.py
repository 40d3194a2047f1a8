"""skerry events: each event once, in order, from any cursor, whatever restarts."""

import json
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from harness import wait_until

SOLO = "ClusterName=solo\nKillWait=1\nNodeName=n[1-2] CPUs=4\nPartitionName=batch Nodes=ALL Default=YES\n"


def read(system, *options, **how):
    """The events so far, and the cursor after them."""
    *events, mark = map(json.loads, system.lines("skerry", "events", "--no-follow", *options, **how))
    assert mark["kind"] == "mark"
    return events, mark["cursor"]


def since(system, cursor, *options, **how):
    return read(system, "--cursor", cursor, *options, **how)[0]


def now(system):
    return read(system)[1]


def pick(events, *keys):
    return [" ".join(str(event.get(key, "-")) for key in keys) for event in events]


@contextmanager
def following(system, *options):
    """Gives a function that returns the events up to --count, once the command is listening."""
    def rest():
        output = reader.communicate(timeout=90)[0]
        assert reader.returncode == 0
        return [json.loads(line) for line in output.splitlines()]

    with system.spawn("skerry", "events", *options) as reader:
        try:
            assert json.loads(reader.stdout.readline())["kind"] == "mark"
            yield rest
        finally:
            reader.kill()


def run(system, *arguments):
    job = system.submit(*arguments)
    system.run("skerry", "wait", job)
    return job


def test_a_follower_hears_each_step_of_a_jobs_life_once(system):
    with following(system, "--name=life", "--count=7") as rest:
        job = system.submit("-H", "-J", "life", "-M", "alpha", "--wrap",
                            'echo >ran.$SLURM_RESTART_COUNT; [ -n "$SLURM_RESTART_COUNT" ] || sleep 600; exit 3')
        system.out("scontrol", "update", f"job={job}", 'comment=a "b"\n\x1b')
        system.out("scontrol", "release", job)
        system.wait_file("ran.")
        for verb in ("suspend", "resume", "requeue"):
            system.out("scontrol", verb, job)
        events = rest()

    assert pick(events, "kind", "run", "state", "exit_code") == [
        "job_submitted 0 PENDING -", "job_started 0 RUNNING -", "job_suspended 0 SUSPENDED -",
        "job_resumed 0 RUNNING -", "job_requeued 0 REQUEUED 0", "job_started 1 RUNNING -", "job_ended 1 FAILED 3"]
    assert set(pick(events, "job", "job_id", "cluster")) == {f"{job} {job} alpha"}
    assert events[-1]["comment"] == 'a "b"\n\x1b'


def test_every_cursor_resumes_with_the_next_event(system):
    start = now(system)
    for cluster in ("alpha", "beta"):
        run(system, "-M", cluster, "--wrap", "true")
    events = since(system, start)

    assert len(events) == 6
    for index, event in enumerate(events):
        assert sorted(pick(since(system, event["cursor"]), "job", "kind")) == sorted(
            pick(events[index + 1:], "job", "kind"))


def test_a_job_that_runs_elsewhere_is_told_of_once_and_found_by_its_cluster(system):
    start = now(system)
    job = run(system, "--nodelist=b1", "--wrap", "true")

    assert pick(since(system, start, "-j", job), "kind", "nodes") == [
        "job_submitted -", "job_started b1", "job_ended b1"]
    assert pick(since(system, start, "-M", "beta", "-k", "job_ended"), "job", "cluster") == [f"{job} beta"]
    assert since(system, start, "-M", "alpha", "-k", "job_ended") == []


def test_arrays_and_components_are_named_as_users_name_them(system):
    start = now(system)
    array = run(system, "-a", "1-2", "--wrap", "exit $((SLURM_ARRAY_TASK_ID - 1))")
    unwanted = system.submit("-H", "-a", "5-9", "--wrap", "true")
    system.out("scancel", unwanted)
    pair = run(system, "-n1", ":", "-n1", "--wrap", "true")

    assert sorted(pick(since(system, start, "-j", array), "kind", "job")) == [
        f"job_ended {array}_1", f"job_ended {array}_2", f"job_started {array}_1", f"job_started {array}_2",
        f"job_submitted {array}"]
    assert pick(since(system, start, "-j", f"{array}_2,{unwanted}_6,{pair}+1", "-k", "job_ended"), "job", "state") == [
        f"{array}_2 FAILED", f"{unwanted}_[5-9] CANCELLED", f"{pair}+1 COMPLETED"]
    assert pick(since(system, start, "--state=f"), "job") == [f"{array}_2"]


def test_filters_must_all_pass(system):
    start = now(system)
    system.out("scontrol", "create", "partitionname=debug", "nodes=a1")
    job = system.submit("-H", "-M", "alpha", "-p", "batch,debug", "--wrap", "true")

    assert pick(since(system, start, "--me", "-p", "debug,other"), "job") == [job]
    assert since(system, start, "-u", "nobody", "-p", "debug") == []
    assert since(system, start, "--me", "-A", "other") == []


def test_nodes_leave_and_return(system):
    start = now(system)
    for change in (("drain", "fan"), ("drain", "fans"), ("down", "fire")):
        system.out("scontrol", "update", "nodename=a4", f"state={change[0]}", f"reason={change[1]}")
    system.out("scontrol", "update", "nodename=a4", "state=resume")

    assert pick(since(system, start), "kind", "node", "reason") == [
        "node_drained a4 fan", "node_down a4 fire", "node_up a4 -"]


def test_a_follower_rides_through_restarts_and_a_cluster_that_is_down_at_first(system):
    system.kill("ctld-beta")
    with following(system, "--name=rider", "--count=9") as rest:
        system.up()
        jobs = [system.submit("-J", "rider", "-M", "beta", "--wrap", "until [ -e go ]; do sleep 0.1; done")]
        for service in ("ctld-beta", "fedd"):
            system.restart(service)
            jobs.append(system.submit("-J", "rider", "-M", "beta", "--wrap", "true"))
        system.write("go", "")
        events = rest()

    assert sorted(pick(events, "job", "kind")) == [
        f"{job} job_{kind}" for job in jobs for kind in ("ended", "started", "submitted")]


def test_a_reader_that_has_stalled_holds_up_nothing_and_loses_nothing(system):
    with following(system, "--name=flood", "--count=40") as rest:
        jobs = [system.submit("-H", "-J", "flood", "--comment", "x" * 20000, "--wrap", "true") for _ in range(20)]
        system.out("scancel", *jobs)
        assert system.out("srun", "echo", "served") == "served"
        events = rest()

    assert pick(events, "kind", "job") == [f"job_{kind} {job}" for kind in ("submitted", "ended") for job in jobs]


def test_a_cursor_from_before_what_is_kept_is_refused(start_system):
    solo = start_system(SOLO)
    start = now(solo)
    run(solo, "--wrap", "true")
    middle = now(solo)
    kept = run(solo, "--wrap", "true")
    assert len(read(solo, "--since=now-1hour")[0]) == 6
    solo.out("sacct")

    solo.kill("ctld-solo")
    with closing(sqlite3.connect(next(solo.dir.rglob("*.db")))) as store, store:
        store.execute("DELETE FROM outbox WHERE number < ?", (int(middle.split(".")[1], 16) // 4,))
    solo.up()

    assert "the cursor is too old" in solo.fails("skerry", "events", "--cursor", start)
    assert "the starting time is too old" in solo.fails("skerry", "events", "--since=now-1hour")
    assert "restored or wiped" in solo.fails("skerry", "events", "--cursor=solo:1.4")
    assert pick(since(solo, middle), "job") == pick(read(solo, "--oldest")[0], "job") == [kept] * 3


@pytest.mark.root
def test_private_jobs_and_nodes_are_told_to_those_concerned(start_system):
    solo = start_system(SOLO + "PrivateData=jobs,nodes\n")
    solo.admin("add", "account", "covert")
    solo.admin("add", "user", "daemon,bin", "account=covert")
    solo.admin("add", "coordinator", "account=covert", "names=bin")
    job = solo.submit("-H", "-A", "covert", "--wrap", "true", user="daemon")
    solo.out("scancel", job)
    solo.out("scontrol", "update", "nodename=n1", "state=drain", "reason=fan")

    seen = {user: len(read(solo, "--oldest", user=user)[0]) for user in ("root", "daemon", "bin", "games")}

    assert seen == {"root": 3, "daemon": 2, "bin": 2, "games": 0}
    for command in (("skerry", "wait", job), ("seff", job)):
        assert "CANCELLED" in solo.run(*command, user="bin").stdout
        assert "has no record of job" in solo.fails(*command, user="games")


def test_it_ends_when_its_reader_does(system):
    with system.spawn("skerry", "events", stderr=subprocess.DEVNULL) as reader:
        reader.stdout.readline()
        reader.stdout.close()
        run(system, "--wrap", "true")
        wait_until(lambda: reader.poll() is not None, "it to end")


@pytest.mark.parametrize("options, message", [
    (["--kind=job_begun"], "is not one of job_submitted"), (["--user="], "it is empty"), (["-j", "1.0"], "is a step"),
    (["--cursor=yesterday"], "is not a cursor"), (["--cursor="], "is not a cursor"),
    (["--oldest", "--since=now"], "only one of"), (["-M", "nowhere"], "nowhere"),
    (["--name", ",".join(map(str, range(5000)))], "at most 4096")], ids=lambda value: str(value)[:20])
def test_bad_options_are_refused(system, options, message):
    assert message in system.fails("skerry", "events", *options)
