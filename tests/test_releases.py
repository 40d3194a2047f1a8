"""What each release stored opens whole: its controllers' stores, its database, its nodes' spools and its BusLogins."""

import sqlite3
from contextlib import closing

import pytest
from harness import wait_for
from upgrade.listings import losses, take_listings
from upgrade.stored import RELEASES, read_ids, read_listings, revived, serving_without_nodes
from upgrade.workload import JOBS, USER, check_books, finish, starts

pytestmark = pytest.mark.root
each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda release: release.name)

ENDED_BEFORE = {"completed", "failed", "creator", "array_0", "ending"}


def runs(system, job, fields):
    return system.lines("sacct", "-M", "all", "-nXPD", "-S", "2000-01-01", "-j", job, "-o", fields)


@each_release
def test_the_commands_say_all_that_the_release_said(release):
    ids, listings = read_ids(release), read_listings(release)
    # No node is there, and one job's time has run out meanwhile.
    listings[f"squeue -M alpha {ids['ending']}"]["job_state"] = "COMPLETING"
    for node, flags in (("a1", "COMPLETING NOT_RESPONDING"), ("a2", "NOT_RESPONDING"),
                        ("a3", "NOT_RESPONDING RESERVED"), ("a4", "DRAIN NOT_RESPONDING")):
        listings[f"scontrol show node {node}"]["state_flags"] = flags.split()

    with revived(release) as system, serving_without_nodes(system):
        wait_for([], lambda: list(losses(listings, take_listings(system))))
        assert runs(system, ids["late"], "jobname,state") == ["late|COMPLETED"]


@each_release
def test_its_work_goes_on_and_is_charged_once(release):
    ids = read_ids(release)
    with revived(release) as system:
        system.up()
        finish(system, ids)

        assert starts(system) == sorted(note for job in JOBS if job.name in ids for note in job.notes()
                                        if note.split()[0] not in ENDED_BEFORE)
        assert runs(system, ids["running"], "state") == ["NODE_FAIL", "COMPLETED"]
        assert runs(system, ids["visitor"], "cluster,state") == ["beta|NODE_FAIL", "beta|COMPLETED"]
        # Its result was in the spool.
        assert [run[:20] for run in runs(system, ids["ending"], "state,end")] == ["COMPLETED|2020-01-01"]
        assert runs(system, ids["held"], "comment,qos,timelimit,nnodes,ncpus") == ["étude|urgent|01:30:00|2|8"]
        assert runs(system, ids["held"], "submitline")[0].endswith(f"@30 --no-requeue {system.work}/held.sh true")
        assert runs(system, ids["held-mixed"], "comment,ncpus") == ["first|1", "second|3"]
        assert runs(system, ids["roaming"], "cluster,comment") == ["beta|abroad"]
        assert list(check_books(system)) == []
        assert [path.name.split(".")[:2] for path in (system.dir / "buffers/alpha").iterdir()] == [
            ["persistent", "mesh"]]
        assert int(system.submit("-H", "--wrap=true", user=USER)) > int(ids["late"])


@each_release
def test_with_a_pair_in_the_map_its_totals_stay_and_its_jobs_keep_their_owner(release):
    ids, listings = read_ids(release), read_listings(release)
    kept = {name: row for name, row in listings.items() if name.startswith(("sacct", "squeue -M beta"))}
    with revived(release) as system:
        path = system.dir / "bus-alpha/peers/beta.conf"
        path.write_text(path.read_text().replace("Users=same", f"Users=same,{USER}:games"))
        with serving_without_nodes(system):
            system.admin("add", "account", "paired")  # returns once the controllers have the map
            assert system.admin("-nP", "show", "user", USER, "format=logins") == f"{USER}@alpha"
            wait_for([], lambda: list(losses(kept, take_listings(system))))
            assert system.queued(ids["follower"], "%u", cluster="beta") == f"{USER}@alpha"
            assert ids["follower"] in system.lines("squeue", "-M", "beta", "--me", "-ho", "%i", user=USER)

        system.up()
        finish(system, ids)
        assert list(check_books(system)) == []
        assert set(system.lines("sacct", "-M", "all", "-anXP", "-S", "2000-01-01", "-o", "user")) == {USER}


@each_release
def test_its_backup_of_a_controller_is_restored(release):
    ids = read_ids(release)
    with revived(release) as system:
        with serving_without_nodes(system, controllers=False):
            system.out("skerry", "restore", "controller", system.dir / "alpha.backup")
        system.up()

        assert system.queued(ids["held"], "%j|%k|%Z|%T") == "held|étude|/usr|PENDING"
        system.write("go", "")  # for a running job has one of the licences that it needs
        system.out("scontrol", "release", ids["held"])
        system.wait_state(ids["held"], "COMPLETED")


def test_a_migration_that_fails_changes_nothing():
    def contents():
        with closing(sqlite3.connect(store)) as connection:
            return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())

    with revived(RELEASES / "0.1.0") as system:
        store = system.dir / "alpha/state/controller.db"
        with closing(sqlite3.connect(store)) as connection, connection:
            # After all the others, a job whose spec has one string where format 1 has nine.
            connection.execute("INSERT INTO records VALUES (70, x'ff', x'120412023d00')")
        before = contents()

        refusal = system.fails("skerry-ctld", "-D", "-f", system.conf("alpha"))

        assert f"could not migrate to format 2: {store} is damaged" in refusal
        assert contents() == before
        assert before[0] == (1,)
