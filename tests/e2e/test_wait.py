"""skerry wait and seff, for jobs wherever and whenever they ran."""

import re

import pytest
from harness import wait_for

CONFS = [f"ClusterName={name}\nKillWait=1\nMinJobAge={age}\nJobAcctGatherType=jobacct_gather/linux\n"
         f"NodeName={name[0]}[1-2] CPUs=4 RealMemory=4000\nPartitionName=batch Nodes=ALL Default=YES\n"
         for name, age in (("alpha", 300), ("beta", 2))]


def until(name):
    return f"until [ -e {name} ]; do sleep 0.05; done"


def wait(system, *arguments):
    done = system.run("skerry", "wait", *arguments)
    assert not done.stderr
    return done.returncode, done.stdout.splitlines()


def test_the_status_is_the_worst_exit_code(system):
    good, bad = (system.submit("--wrap", f"exit {code}") for code in (0, 7))
    unwanted = system.submit("-H", "--wrap", "true")
    system.out("scancel", unwanted)

    assert wait(system, good) == (0, [f"{good} COMPLETED 0:0"])
    assert wait(system, "-Q", unwanted) == (1, [])
    assert wait(system, bad, f"{unwanted},{good}") == (
        7, [f"{bad} FAILED 7:0", f"{unwanted} CANCELLED 0:0", f"{good} COMPLETED 0:0"])


def test_tasks_and_components_can_be_waited_for_apart(system):
    array = system.submit("-a", "0-2", "--wrap", f"[ $SLURM_ARRAY_TASK_ID != 2 ] || {{ {until('last')}; exit 4; }}")
    pair = system.submit("-n1", ":", "-n1", "--wrap", until("last"))
    system.wait_state(pair, "RUNNING")
    system.out("scancel", f"{pair}+1")

    assert wait(system, f"{array}_[0-1]") == (0, [f"{array}_[0-1] COMPLETED 0:0"])
    assert wait(system, f"{pair}+1") == (1, [f"{pair}+1 CANCELLED 0:0"])
    assert system.run("skerry", "wait", "--timeout=1", array).returncode == 124
    assert "lacks some of the tasks" in system.fails("skerry", "wait", f"{array}_[2-3]")
    system.write("last", "")
    assert wait(system, f"{array}_2", array, f"{pair}+0") == (
        4, [f"{array}_2 FAILED 4:0", f"{array} FAILED 4:0", f"{pair}+0 COMPLETED 0:0"])


def test_jobs_that_have_left_the_queue_are_found_in_the_history(system):
    job = system.out("sbatch", "--parsable", "-M", "beta", "--wrap", "exit 5")
    array = system.submit("-M", "beta", "-a", "0-2", "--wrap", "exit $SLURM_ARRAY_TASK_ID")
    wait_for("", lambda: system.out("squeue", "-h", "-t", "all", "-M", "beta"))

    assert wait(system, job) == (5, [f"{job.split(';')[0]} FAILED 5:0"])
    assert [wait(system, "-M", "beta", array + tasks)[0] for tasks in ("_0", "_1", "")] == [0, 1, 2]


def test_it_rides_through_restarts_and_a_requeue_on_another_cluster(system):
    job = system.submit("-w", "b1", "--wrap", f"echo >run.$SLURM_RESTART_COUNT; {until('end')}; exit 6")
    with system.spawn("skerry", "wait", job) as waiter:
        system.wait_file("run.")
        system.out("scontrol", "requeue", job)
        system.wait_file("run.1")
        for service in ("ctld-alpha", "fedd", "nats"):
            system.restart(service)
        assert waiter.poll() is None
        system.write("end", "")

        assert waiter.communicate(timeout=90) == (f"{job} FAILED 6:0\n", "")
        assert waiter.returncode == 6


@pytest.mark.parametrize("operand, message", [("999", "has no record of job 999"), ("1.0", "is a step"),
                                              ("soon", "soon"), ("1;nowhere", "nowhere"), ("", "names no job")])
def test_a_mistake_is_reported_before_anything_is_waited_for(system, operand, message):
    done = system.run("skerry", "wait", system.submit("-H", "-M", "alpha", "--wrap", "true"), operand)

    assert done.returncode == 125 and message in done.stderr


def test_seff_weighs_what_was_used_against_what_was_held(system):
    burn = "perl -e '$x = q(x) x 50e6; 1 while (times)[0] < 1.2'"
    job = system.submit("-w", "b1", "-c2", "--mem=1G", "--wrap", burn)
    wait(system, job)
    seconds = int(system.recorded(job, "elapsedraw"))

    report = system.out("seff", job)

    found = re.fullmatch(rf"""Job ID: {job}
Cluster: beta
User/Group: \S+/\S+
State: COMPLETED \(exit code 0\)
Nodes: 1
Cores per node: 2
CPU Utilized: 00:00:0[1-9]
CPU Efficiency: (\S+)% of {system.recorded(job, "cputime")} core-walltime
Job Wall-clock time: {system.recorded(job, "elapsed")}
Memory Utilized: (\S+) MB
Memory Efficiency: (\S+)% of 1.00 GB""", report)
    assert found, report
    cpu, megabytes, memory = map(float, found.groups())
    used = float(system.recorded(job, "totalcpu").split(":")[-1])
    assert cpu == pytest.approx(100 * used / (2 * seconds), abs=0.1)
    assert 47 < megabytes < 200 and memory == pytest.approx(100 * megabytes / 1024, abs=0.01)


def test_seff_reports_on_each_task_of_an_array(system):
    array = system.submit("-M", "beta", "-a", "1-2", "--wrap", "exit $SLURM_ARRAY_TASK_ID")
    held = system.submit("-H", "--wrap", "true")
    wait(system, array)

    lines = system.lines("seff", "-M", "beta", array)

    assert [line for line in lines if line.startswith(("Array", "State"))] == [
        f"Array Job ID: {array}_1", "State: FAILED (exit code 1)",
        f"Array Job ID: {array}_2", "State: FAILED (exit code 2)"]
    assert system.out("seff", f"{array}_2").count("Cores: 1") == 1
    assert system.lines("seff", held)[-1] == "Efficiency not available for jobs in the PENDING state."
    assert "has no record of job 999" in system.fails("seff", "999")
