"""`skerry up` and `skerry down`: who can run them, what they leave behind, and how they resume."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import ALPHA, System, is_running, programs, wait_for

SMALL = "ClusterName=solo\nNodeName=n1 CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"


def service_pids(system):
    return {path.name: int(path.read_text()) for path in (system.dir / "pid").iterdir()}


def processes_of(system):
    """The command lines of the processes that name the system's folder or work in it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text(errors="replace")
            if str(system.top) in words + os.readlink(process / "cwd"):
                found.append(words)
        except OSError:
            continue
    return found


def test_up_keeps_the_layout_that_scripts_rely_on(system):
    services = {"munged", "nats", "postgres", "fedd", "dbd", "ctld-alpha", "ctld-beta", "noded-alpha", "noded-beta"}

    assert set(service_pids(system)) == services
    assert all(is_running(system.pid(name)) and system.log(name) for name in services)
    assert system.out("sh", "-c", '. "$0" && command -v sbatch', system.dir / "env") == str(programs() / "sbatch")
    assert system.lines("sinfo", "-h", "-o", "%N %t") == ["a[1-4] idle"]
    assert int(system.submit("-H", "--wrap", "true", cluster="beta")) >> 26 == 2


def test_up_starts_only_what_is_not_running(system):
    before = service_pids(system)

    system.restart("fedd")

    assert {name for name, pid in service_pids(system).items() if pid != before[name]} == {"fedd"}


@pytest.mark.root
def test_other_users_cannot_reach_the_database_or_the_secrets(system):
    for path in ("db/.s.PGSQL.5432", "munge/key", "bus/ctld.login", "bus/nats.conf"):
        assert (system.dir / path).exists()
        assert system.run("sh", "-c", 'test -r "$0" || test -w "$0"', system.dir / path, user="nobody").returncode == 1


def test_an_empty_name_does_not_stop_the_system_in_the_working_folder(system):
    assert "name one folder" in system.fails("skerry", "down", "", cwd=system.dir)


def test_an_existing_system_is_not_given_other_clusters(system):
    complaint = system.fails("skerry", "up", system.dir, system.write("solo.conf", SMALL))

    assert "holds the clusters alpha,beta, not solo" in complaint
    assert not (system.dir / "solo").exists()


@pytest.mark.alone
def test_down_ends_jobs_and_up_resumes_with_the_data_even_if_its_port_is_taken(start_system):
    system = start_system(SMALL)
    held = system.submit("-H", "--wrap", "true")
    running = system.submit("--no-requeue", "--wrap", "trap '' TERM; setsid sleep 600 & echo $! >child; wait")
    child, services = int(system.wait_file("child")), service_pids(system)
    port = int((system.dir / "run/site.conf").read_text().partition("FeddPort=")[2].split()[0])

    system.down()

    assert not any(map(is_running, [child, *services.values()]))
    assert processes_of(system) == [] and service_pids(system) == {}
    with socket.create_server(("127.0.0.1", port)):
        system.up()
    assert system.queued(held) == "PENDING"
    wait_for("NODE_FAIL", lambda: system.recorded(running))


@pytest.mark.alone
def test_an_ordinary_user_runs_a_system_and_jobs_in_it(start_system):
    system = start_system(ALPHA, owner="daemon" if os.geteuid() == 0 else None)

    job = system.submit("--wait", "-o", "whoami", "--wrap", "id -un")

    assert system.wait_file("whoami").strip() == system.out("id", "-un") != "root"
    assert system.recorded(job, "account,state") == "root|COMPLETED"


@pytest.mark.alone
def test_up_works_below_a_private_folder_and_applies_a_changed_conf():
    with System(SMALL) as system:
        system.top.chmod(0o700)
        system.dir = system.top / "it's a system"
        system.up()
        job = system.submit("--wrap", "until [ -e go ]; do sleep 0.1; done")
        system.wait_state(job, "RUNNING")

        system.out("skerry", "up", system.dir, system.write("more.conf", SMALL + "NodeName=n2\n"))

        assert system.out("sinfo", "-h", "-o", "%N") == "n[1-2]"
        system.write("go", "")
        system.wait_state(job, "COMPLETED")


@pytest.mark.alone
def test_a_failed_up_names_the_cause_and_leaves_nothing_running(offline):
    incomplete = shutil.copytree(programs(), offline.top / "bin", symlinks=True, ignore=lambda *_: ["skerry-dbd"])

    complaint = offline.fails(incomplete / "skerry", "up", offline.dir)

    assert "skerry-dbd" in complaint
    assert processes_of(offline) == [] and not (offline.dir / "env").exists()
    offline.up()
    assert int(offline.submit("-H", "--wrap", "true")) >> 26 == 1


@pytest.mark.alone
def test_down_spares_a_process_that_was_given_a_dead_service_s_id(start_system):
    system = start_system(SMALL)
    old = system.pid("fedd")
    system.kill("fedd")

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        for record in (system.dir / "pid/fedd", system.dir / "run/fedd.birth"):
            record.write_text(record.read_text().replace(str(old), str(bystander.pid), 1))
        system.down()

    assert bystander.returncode == 0


def test_a_bad_conf_is_refused_before_anything_is_made(offline):
    conf = offline.write("bad.conf", SMALL + "NodeName=n2 CPUs=many\n")

    assert 'bad.conf:4: CPUs: "many" is not' in offline.fails("skerry", "up", offline.dir, conf)
    assert not offline.dir.exists()


def test_up_overwrites_no_file_that_it_did_not_make(offline):
    mine = offline.write("env", "mine\n")

    assert "is not part of a system" in offline.fails("skerry", "up", offline.work)
    assert list(offline.work.iterdir()) == [mine] and mine.read_text() == "mine\n"
    assert "there is no system in" in offline.fails("skerry", "down", offline.work)
