"""No crash of a daemon, the bus or the database loses, doubles or renumbers a job."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import is_running, wait_for, wait_until

CONFS = ["ClusterName=solo\nMessageTimeout=60\nNodeName=n[1-2] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"]
BURST = 1000


def start_waiting_job(system, name):
    """A job that notes each start, and exits with 3 once NAME.go exists."""
    script = f"echo started >>{name}.starts; until [ -e {name}.go ]; do sleep 0.1; done; exit 3"
    job = system.submit("-c", "2", "--wrap", script)
    system.wait_file(f"{name}.starts")
    return job


def check_ran_and_was_charged_once(system, name, job):
    system.wait_state(job, "FAILED")
    assert system.wait_file(f"{name}.starts") == "started\n"
    assert system.lines("sacct", "-nPD", "-j", job, "-o", "jobid,state,exitcode") == [
        f"{job}|FAILED|3:0", f"{job}.batch|FAILED|3:0"]
    jobs = system.lines("sacct", "-nXPD", "-S", "now-1hour", "-o", "cputimeraw")
    report = system.lines("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser", "start=now-1hour",
                          "end=now+1hour", "format=used")
    assert int(report[0] if report else 0) == sum(map(int, jobs))


@pytest.mark.alone
def test_killing_the_controller_during_a_burst_loses_no_acknowledged_job(start_system):
    system = start_system(*CONFS)
    well_under_way = threading.Event()
    quick = {"LSAN_OPTIONS": "detect_leaks=0"}  # a thousand leak checks of sbatch would double the time

    def submit(number):
        if number == BURST // 3:
            well_under_way.set()
        return system.submit("-H", "-J", number, "--wrap", "true", env=quick) + f"|{number}"

    with ThreadPoolExecutor(4) as clients:
        replies = clients.map(submit, range(BURST))
        well_under_way.wait()
        system.restart("ctld-solo")
        acknowledged = sorted(replies)
    system.restart("ctld-solo")

    ids = {reply.split("|")[0] for reply in acknowledged}
    assert len(ids) == BURST
    assert sorted(system.lines("squeue", "-h", "-o", "%i|%j")) == acknowledged
    assert sorted(system.lines("sacct", "-nXPD", "-j", ",".join(ids), "-o", "jobid,jobname")) == acknowledged


@pytest.mark.parametrize("service", ["ctld-solo", "noded-solo", "fedd", "dbd", "nats", "postgres", "munged"])
def test_a_running_job_survives_a_crash_and_is_recorded_once(system, service):
    job = start_waiting_job(system, service)

    system.restart(service)

    assert system.queued(job) == "RUNNING"
    system.write(f"{service}.go", "")
    check_ran_and_was_charged_once(system, service, job)


def test_a_job_that_ends_while_every_service_is_dead_keeps_its_result(system):
    job = start_waiting_job(system, "blackout")
    for service in (system.dir / "pid").iterdir():
        system.kill(service.name)

    system.write("blackout.go", "")
    system.up()

    check_ran_and_was_charged_once(system, "blackout", job)


@pytest.mark.parametrize("service", ["dbd", "postgres"])
def test_jobs_run_while_accounting_is_down_and_are_recorded_when_it_returns(system, service):
    system.kill(service)

    job = system.submit("--wait", "--wrap", "true")
    system.up()

    wait_for("COMPLETED", lambda: system.recorded(job))


@pytest.mark.parametrize("service", ["ctld-solo", "noded-solo", "fedd", "dbd"])
def test_a_daemon_stops_cleanly_on_sigterm(system, service):
    system.kill(service, signal.SIGTERM)

    assert system.log(service).endswith("stopped\n")
    system.up()
    assert system.recorded(system.submit("--wait", "--wrap", "true")) == "COMPLETED"


def test_a_node_that_comes_back_with_a_job_that_was_given_up_kills_it(system):
    job = system.submit("--no-requeue", "-w", "n1", "--wrap", "echo $$ >stale; exec sleep 600")
    stale = int(system.wait_file("stale"))
    system.kill("noded-solo")
    system.out("scontrol", "update", "nodename=n1", "state=down", "reason=silent")
    system.wait_state(job, "NODE_FAIL")
    assert is_running(stale)

    system.up()

    wait_until(lambda: not is_running(stale), "the stale job to end")
    assert system.lines("sacct", "-nXPD", "-j", job, "-o", "state") == ["NODE_FAIL"]
    system.out("scontrol", "update", "nodename=n1", "state=resume")
