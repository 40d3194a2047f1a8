"""Backups and their restoring, and stores that are full, damaged or lost."""

import getpass
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from harness import wait_for, wait_until

CONFS = ["ClusterName=solo\nMessageTimeout=3\nNodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"]
LOCAL_IDS = 1 << 26  # the bits above are the number of a cluster in its federation


def submit_noting(system, name, *options):
    """A job that notes each start, and runs until NAME.go exists."""
    return system.submit("-J", name, *options, "--wrap",
                         f"echo $SLURM_ARRAY_TASK_ID >>{name}; until [ -e {name}.go ]; do sleep 0.1; done")


def starts(system, name):
    return system.wait_file(name).splitlines()


def finish(system, name, job):
    system.write(f"{name}.go", "")
    system.wait_state(job, "COMPLETED")


def history(system, job):
    return system.lines("sacct", "-nXPD", "-j", job, "-o", "jobid,state,cputimeraw")


def check_books_agree(system):
    jobs = system.lines("sacct", "-nXPD", "-S", "now-1hour", "-o", "cputimeraw")
    report = system.lines("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser", "start=now-1hour",
                          "end=now+1hour", "format=used")
    assert int(report[0]) == sum(map(int, jobs))


def use_a_second(system):
    return system.submit("--wait", "--wrap", "sleep 1")


def database(system, verb, file):
    return ("skerry", verb, "database", file, "-f", system.dir / "run/slurmdbd.conf")


def test_a_restored_controller_reruns_nothing_and_reuses_no_id(system):
    system.admin("add", "account", "funded")
    system.admin("add", "user", getpass.getuser(), "account=funded")
    system.admin("add", "allocation", "funded", "account=funded", "hours=10")
    lasting, ended = (submit_noting(system, name, "-A", "funded", "-t", 60) for name in ("lasting", "ended"))
    began = submit_noting(system, "began", "-H")
    array = submit_noting(system, "array", "-H", "-a", "0-3")
    follower = system.submit("-d", f"afterok:{ended}:{lasting}", "--wrap", "true")
    assert starts(system, "lasting") == starts(system, "ended") == [""]
    system.out("skerry", "backup", "controller", "solo.backup")

    system.out("scontrol", "release", f"{began},{array}_1")
    for name, job in (("ended", ended), ("began", began), ("array", f"{array}_1")):
        finish(system, name, job)
    later, never = use_a_second(system), system.submit("-H", "--wrap", "true")
    past = f"{ended},{began},{array}_1,{later}"
    before = history(system, past)
    assert "in use by a running controller" in system.fails("skerry", "restore", "controller", "solo.backup")
    system.kill("ctld-solo")
    system.out("skerry", "restore", "controller", "solo.backup")
    system.up()

    assert sorted(system.lines("squeue", "-h", "-o", "%i %T %r")) == sorted([
        f"{lasting} RUNNING None", f"{array}_[0,2-3] PENDING JobHeldUser", f"{follower} PENDING JobHeldAdmin"])
    assert int(system.submit("--wait", "--wrap", "true")) > int(never)
    system.out("scontrol", "release", f"{array},{follower}")
    finish(system, "lasting", lasting)
    wait_for("", lambda: system.out("squeue", "-h"))
    assert [starts(system, name) for name in ("lasting", "ended", "began")] == [[""]] * 3
    assert sorted(starts(system, "array")) == ["0", "1", "2", "3"]
    assert history(system, past) == before
    assert [system.recorded(job) for job in (lasting, follower, never)] == ["COMPLETED", "COMPLETED", "CANCELLED"]
    wait_for("0.00", lambda: system.out("sacctmgr", "-nP", "show", "allocation", "funded", "format=reserved"))
    check_books_agree(system)


def test_a_job_whose_end_dbd_never_heard_of_is_not_run_again(system):
    job = submit_noting(system, "unheard")
    starts(system, "unheard")
    system.out("skerry", "backup", "controller", "unheard.backup")
    system.kill("dbd")
    finish(system, "unheard", job)
    wait_until(lambda: not any(path.is_fifo() for path in (system.dir / "solo/spool").rglob("*")), "the node to forget")
    system.kill("ctld-solo")

    with system.spawn("skerry-dbd", "-D", "-f", system.dir / "run/slurmdbd.conf") as dbd:
        wait_for(0, lambda: system.run("skerry", "restore", "controller", "unheard.backup").returncode)
        dbd.terminate()
    system.up()

    system.wait_state(job, "NODE_FAIL")
    assert starts(system, "unheard") == [""]


def test_a_restored_database_catches_up_without_counting_twice(system):
    first = use_a_second(system)
    system.out(*database(system, "backup", "accounts.dump"))
    jobs = f"{first},{use_a_second(system)}"
    system.admin("add", "account", "afterwards")
    before = history(system, jobs)
    assert "stop it first" in system.fails(*database(system, "restore", "accounts.dump"))

    system.kill("dbd", signal.SIGTERM)
    wait_for(0, lambda: system.run(*database(system, "restore", "accounts.dump")).returncode)
    system.up()

    assert system.out("sacctmgr", "-nP", "show", "account", "afterwards") == ""
    assert history(system, jobs) == before
    check_books_agree(system)


def test_restoring_the_database_leaves_nothing_of_a_later_release_and_nothing_half_done(system):
    def schema():
        return [line for line in system.lines("pg_dump", "-s", "-h", system.dir / "db", "-Uskerry", "postgres")
                if not line.startswith("\\")]

    def sql(statements):
        system.out("psql", "-Xq", "-h", system.dir / "db", "-Uskerry", "-c", statements, "postgres")

    earlier = schema()
    system.out(*database(system, "backup", "earlier.dump"))
    system.out("pg_dump", "-Fc", "-f", "foreign.dump", "-h", system.dir / "db", "-Uskerry", "template1")
    system.kill("dbd", signal.SIGTERM)
    sql("CREATE TABLE later (id serial, account integer REFERENCES accounts); ALTER TABLE qos ADD later text;"
        "CREATE FUNCTION later() RETURNS integer RETURN 1; INSERT INTO schema_migration VALUES (999, 'later')")
    later = schema()

    wait_until(lambda: "not of a database of Skerry" in system.fails(*database(system, "restore", "foreign.dump")))
    assert schema() == later
    system.out(*database(system, "restore", "earlier.dump"))
    assert schema() == earlier
    system.up()


def test_a_second_try_at_restoring_keeps_the_store_that_the_first_replaced(system):
    state = system.dir / "solo/state"
    system.out("skerry", "backup", "controller", "early")
    use_a_second(system)
    system.kill("ctld-solo")
    own = [(state / f"controller.db{end}").read_bytes() for end in ("", "-wal")]
    for _ in range(2):
        system.out("skerry", "restore", "controller", "early")
    system.up()
    assert [(state / f"controller.db.replaced{end}").read_bytes() for end in ("", "-wal")] == own


def test_the_shells_settings_for_another_database_do_not_count(system):
    system.out(*database(system, "backup", "own.dump"), env={"PGPORT": "1", "PGSERVICE": "other"})


def test_a_backup_that_is_cut_short_or_altered_is_refused(system):
    system.out("skerry", "backup", "controller", "whole")
    whole = (system.work / "whole").read_bytes()
    (system.work / "short").write_bytes(whole[:-4096])
    (system.work / "altered").write_bytes(b"x" + whole[1:])
    (system.work / "misdated").write_bytes(whole[:-40] + b"x" + whole[-39:])

    assert "not a whole backup" in system.fails("skerry", "restore", "controller", "short")
    assert "it is damaged" in system.fails("skerry", "restore", "controller", "altered")
    assert "it is damaged" in system.fails("skerry", "restore", "controller", "misdated")
    assert "--conf is for the database" in system.fails("skerry", "restore", "controller", "whole", "-f", "other.conf")
    assert "pg_restore failed" in system.fails(*database(system, "restore", "whole"))


def test_a_failed_write_refuses_new_work_with_the_cause_and_loses_nothing(system):
    running, held = submit_noting(system, "through"), system.submit("-H", "--wrap", "true")
    starts(system, "through")
    controller = system.pid("ctld-solo")

    limit = resource.prlimit(controller, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    refusal = system.fails("sbatch", "-J", "refused", "--wrap", "true")
    system.write("through.go", "")
    resource.prlimit(controller, resource.RLIMIT_FSIZE, limit)

    assert "the controller cannot use its store" in refusal
    wait_for("COMPLETED", lambda: system.run("squeue", "-h", "-tall", "-j", running, "-o%T").stdout.strip())
    assert system.pid("ctld-solo") == controller
    assert system.queued(held) == "PENDING"
    assert system.out("squeue", "-h", "-tall", "-n", "refused") == ""
    assert starts(system, "through") == [""]
    system.out("scancel", held)


def from_a_newer_release(store):
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 99")


def overwritten(store):
    store.write_bytes(store.read_bytes()[:4096].ljust(store.stat().st_size, b"\xff"))


@pytest.mark.parametrize("spoil, advice", [
    (from_a_newer_release, "from a newer release; run that release"),
    (overwritten, "skerry restore"),
    (lambda store: store.write_text("not a database" * 100), "skerry restore"),
    (lambda store: store.write_text(""), "skerry restore"),
    (lambda store: store.unlink(), "skerry restore"),
], ids=["newer", "overwritten", "foreign", "empty", "missing"])
def test_a_store_that_cannot_be_used_is_refused_with_advice(system, spoil, advice):
    store = system.dir / "solo/state/controller.db"
    system.up()
    system.kill("ctld-solo", signal.SIGTERM)
    sound = store.read_bytes()
    spoil(store)

    refusal = system.fails("skerry-ctld", "-D")

    store.with_name("controller.db-wal").unlink(missing_ok=True)
    store.write_bytes(sound)
    assert advice in refusal


def test_a_wiped_store_goes_on_from_beyond_the_old_job_ids(system):
    system.up()
    old = use_a_second(system)
    before = history(system, old)

    wipe_store(system)
    system.up()

    assert history(system, old) == before
    assert int(system.submit("--wait", "--wrap", "true")) > int(old)
    check_books_agree(system)


def wipe_store(system):
    system.kill("ctld-solo")
    shutil.rmtree(system.dir / "solo/state")


@contextmanager
def controller_by_hand(system):
    """Unlike `skerry up`, this does not wait for dbd."""
    with system.spawn("skerry-ctld", "-D", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as controller:
        try:
            wait_until(lambda: system.run("squeue").returncode == 0, "the controller")
            yield
        finally:
            controller.terminate()


@pytest.mark.parametrize("federated", [False, True])
def test_a_new_store_gives_no_job_id_until_dbd_has_spoken(start_system, federated):
    system = start_system(*CONFS)
    if federated:
        system.admin("add", "federation", "lab", "clusters=solo")
        wait_until(lambda: int(system.submit("-H", "--wrap", "true")) > LOCAL_IDS, "a federated id")
    old = system.submit("-H", "--wrap", "true")
    wait_for("PENDING", lambda: system.recorded(old))

    with system.paused("dbd"):
        wipe_store(system)
        for _ in ("new", "restarted"):
            with controller_by_hand(system):
                assert "until skerry-dbd has said which job ids" in system.fails("sbatch", "--wrap", "true")
    with controller_by_hand(system):
        new = wait_until(lambda: system.run("sbatch", "--parsable", "-H", "--wrap", "true").stdout).split(";")[0]
    assert int(new) % LOCAL_IDS == int(old) % LOCAL_IDS + 10_000

    system.kill("dbd")
    with controller_by_hand(system):
        assert int(system.submit("-H", "--wrap", "true")) % LOCAL_IDS == int(new) % LOCAL_IDS + 1


def test_a_new_store_can_be_told_to_do_without_dbd(start_system):
    system = start_system(CONFS[0] + "JobIdsAwaitDbd=NO\nFirstJobId=500\n")
    system.kill("dbd")
    wipe_store(system)

    with controller_by_hand(system):
        assert system.submit("-H", "--wrap", "true") == "500"


@pytest.mark.root
def test_a_full_disk_refuses_new_work_until_there_is_room(system):
    state = system.dir / "solo/state"
    system.kill("ctld-solo", signal.SIGTERM)
    files = {path.name: path.read_bytes() for path in state.iterdir()}
    system.out("mount", "-t", "tmpfs", "-o", "size=4m", "none", state)
    try:
        for name, content in files.items():
            (state / name).write_bytes(content)
        system.up()
        held = system.submit("-H", "--wrap", "true")
        assert "No space left" in system.fails("dd", "if=/dev/zero", f"of={state}/ballast", "bs=4k", "count=1024")

        script = system.write("large", "#!/bin/sh\n" + "true\n" * 100_000)
        assert "disk is full" in system.fails("sbatch", script)
        (state / "ballast").unlink()

        wait_for(f"{held}\n", lambda: system.run("squeue", "-h", "-o", "%i").stdout)
    finally:
        system.out("umount", "--lazy", state)
