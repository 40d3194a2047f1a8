"""Stepping a daemon's wall clock changes no job's limit or charge."""

import time

import pytest
from clocks import Clock
from harness import wait_until

CONF = """ClusterName=alpha
NodeName=n1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""
CONTROLLER = "ctld-alpha"
SCRIPT = "date +%s.%N >began; until [ -e go ]; do sleep 0.1; done; date +%s.%N >ended"


def start_job(system):
    job = system.submit("-t", 10, "--wrap", SCRIPT)
    system.wait_file("began")
    return job


def finish_job(system, job):
    """It must have been charged what it ran by its own, true clock. Returns when sacct says that it started."""
    system.write("go", "")
    system.wait_state(job, "COMPLETED")
    ran = float(system.wait_file("ended")) - float(system.wait_file("began"))
    start, elapsed, charged = map(int, system.recorded(job, "start,elapsedraw,cputimeraw",
                                                       env={"SLURM_TIME_FORMAT": "%s"}).split("|"))
    assert ran - 1 < elapsed < ran + 10 and charged == elapsed
    return start


def wait_log(system, words):
    wait_until(lambda: words in system.log(CONTROLLER), words)


@pytest.mark.parametrize("step", [-40, 3600])
def test_a_step_of_the_controllers_clock_alone_is_not_followed(start_system, step):
    system = start_system(CONF)
    clock = Clock(system)
    clock.drive(CONTROLLER)
    job = start_job(system)

    clock.step_to(step)
    wait_log(system, f"has stepped by {step:+} s")

    assert finish_job(system, job) == pytest.approx(float(system.wait_file("began")), abs=10)
    assert "moving the time" not in system.log(CONTROLLER)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_that_dbd_agrees_with_moves_a_running_job_along(start_system, step):
    system = start_system(CONF)
    clock = Clock(system)
    clock.drive(CONTROLLER, "dbd")
    job = start_job(system)

    clock.step_to(step)
    wait_log(system, "moving the time")

    assert finish_job(system, job) == pytest.approx(float(system.wait_file("began")) + step, abs=10)
    used = system.lines("sreport", "-nP", "-t", "seconds", "cluster", "utilization", "start=now-1days",
                        "end=now+1days", "format=allocated")
    assert used == [system.recorded(job, "cputimeraw")]


def test_a_controller_that_began_an_hour_ahead_keeps_time_after_a_restart_on_the_true_clock(start_system):
    system = start_system(CONF)
    clock = Clock(system)
    clock.step_to(3600)
    system.kill(CONTROLLER)
    for file in (system.dir / "alpha/state").iterdir():
        file.unlink()
    system.out("skerry", "up", system.dir, env=clock.env)
    job = start_job(system)

    system.restart(CONTROLLER)
    wait_log(system, "moving the time")

    assert finish_job(system, job) == pytest.approx(float(system.wait_file("began")), abs=10)
    later = system.submit("--begin=now+3", "--wait", "--wrap", "true")
    assert int(system.recorded(later, "start", env={"SLURM_TIME_FORMAT": "%s"})) == pytest.approx(time.time(), abs=30)


def test_a_restart_on_a_clock_that_is_an_hour_ahead_times_no_job_out(start_system):
    system = start_system(CONF)
    job = start_job(system)
    clock = Clock(system)
    clock.step_to(3600)

    clock.drive(CONTROLLER)
    wait_log(system, "has stepped by +3600 s")

    assert finish_job(system, job) == pytest.approx(float(system.wait_file("began")), abs=10)
