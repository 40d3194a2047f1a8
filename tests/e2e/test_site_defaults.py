"""Keys of slurm.conf that change how jobs are started, and what becomes of them."""

import pytest

from harness import wait_for

CONFS = ["""ClusterName=alpha
JobFileAppend=1
PropagateResourceLimitsExcept=NOFILE
JobRequeue=0
RequeueExit=3
RequeueExitHold=4
WaitTime=1
MaxTasksPerNode=3
SelectTypeParameters=CR_Core,CR_Pack_Nodes
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PreemptParameters=send_user_signal
NodeName=a[1-2] CPUs=4 RealMemory=100 MemSpecLimit=10
PartitionName=batch Nodes=ALL Default=YES DefCpuPerGPU=2 GraceTime=600
PartitionName=urgent Nodes=ALL PriorityTier=2
""", """ClusterName=beta
RequeueExit=5
RequeueExitHold=6
NodeName=b1 CPUs=4 Features=far
PartitionName=batch Nodes=ALL Default=YES
"""]


@pytest.fixture
def edit(system):
    """Appends lines to alpha's slurm.conf and applies them, until the test ends."""
    path = system.conf("alpha")
    original = path.read_text()

    def apply(lines):
        path.write_text(original + lines)
        system.out("scontrol", "reconfigure")

    yield apply
    apply("")


@pytest.mark.parametrize("command, name", [
    (("sbatch", "-QW", "-Malpha", "-o", "log", "--wrap=echo new"), "log"),
    (("srun", "-Q", "-Malpha", "-o", "log", "echo", "new"), "log"),
    (("srun", "-Q", "-Malpha", "-o", "log%t", "echo", "new"), "log0"),
])
def test_output_is_appended_unless_the_job_says_otherwise(system, command, name):
    log = system.write(name, "old\n")
    system.out(*command)
    assert log.read_text() == "old\nnew\n"
    system.out(command[0], "--open-mode=truncate", *command[1:])
    assert log.read_text() == "new\n"


def test_a_withheld_limit_reaches_a_task_only_on_request(system):
    def limits(option):
        return system.lines("sh", "-c", f"ulimit -Sn 99; ulimit -St 999; srun -Q {option} sh -c 'ulimit -n; ulimit -t'")

    files, seconds = limits("-Malpha")
    assert files != "99" and seconds == "999"
    files, seconds = limits("-Malpha --propagate=NOFILE")
    assert files == "99" and seconds != "999"


@pytest.mark.parametrize("where, again, held", [("-Malpha", 3, 4), ("-Cfar", 5, 6), ("-Cfar", 3, 4)],
                         ids=["at home", "by the holder's keys", "by the origin's"])
def test_exit_codes_requeue_and_hold_a_job_wherever_it_runs(system, where, again, held):
    job = system.submit(where, "--wrap", f"case ${{SLURM_RESTART_COUNT:-0}} in 0) exit {again};; 1) exit {held};; esac")
    wait_for("SPECIAL_EXIT SE JobHeldUser", lambda: system.queued(job, "%T %t %r"))
    assert system.out("squeue", "-h", "-t", "SE", "-o", "%i") == job
    assert job in system.lines("squeue", "-ho", "%i") and not system.out("squeue", "-h", "-t", "PD")
    assert "JobState=SPECIAL_EXIT" in system.out("scontrol", "show", "job", job)
    system.out("scontrol", "release", job)
    system.wait_state(job, "COMPLETED")
    assert "Restarts=2" in system.out("scontrol", "show", "job", job)


def test_a_cancel_during_the_epilog_calls_off_the_requeue(system, edit):
    epilog = system.write("epilog", f"#!/bin/sh\ncd {system.work}\necho >in\nuntil [ -e go ]; do sleep 0.05; done\n")
    edit(f"EpilogSlurmctld={epilog}\n")
    job = system.submit("-Malpha", "--wrap=exit 3")
    system.wait_file("in")
    system.out("scancel", job)
    system.write("go", "")
    system.wait_state(job, "FAILED")


def test_steps_follow_the_clusters_defaults(system, edit):
    assert system.run("srun", "-Malpha", "-n2", "sh", "-c", "[ $SLURM_PROCID = 0 ] || sleep 600").returncode != 0
    assert "MaxTasksPerNode is 3" in system.fails("srun", "-Q", "-Malpha", "-N1", "-n4", "true")
    nodes = system.lines("salloc", "-Q", "-Malpha", "-N2", "--exclusive", "srun", "-W0", "-N2", "-n4",
                         "-mblock,NoPack", "printenv", "SLURMD_NODENAME")
    assert sorted(nodes) == ["a1", "a1", "a2", "a2"]
    hook = system.write("hook", "#!/bin/sh\necho hook\n")
    edit(f"SrunProlog={hook}\nSrunEpilog={hook}\nMaxTasksPerNode=4\n")
    assert system.lines("srun", "-Q", "-Malpha", "echo", "task") == ["hook", "task", "hook"]
    nodes = system.lines("salloc", "-Q", "-Malpha", "-N2", "--exclusive", "srun", "-W0", "-N2", "-n4", "--prolog=none",
                         "--epilog=none", "printenv", "SLURMD_NODENAME")
    assert sorted(nodes) == ["a1", "a1", "a1", "a2"]


def test_serial_prologs_never_overlap(system, edit):
    prolog = system.write("prolog", f"#!/bin/sh\ncd {system.work}\necho in >>turns\nsleep 0.2\necho out >>turns\n")
    edit(f"Prolog={prolog}\nPrologFlags=Serial\n")

    def turns_of_three_jobs():
        turns = system.write("turns", "")
        system.out("sbatch", "-QW", "-Malpha", "-wa1", "--array=1-3", "--wrap=true")
        return turns.read_text().split()

    wait_for(True, lambda: bool(turns_of_three_jobs()))  # the nodes reread the file in their own time
    assert turns_of_three_jobs() == ["in", "out"] * 3


def test_a_preempted_job_gets_its_own_signal(system):
    job = system.submit("-Malpha", "-N2", "--exclusive", "--signal=B:USR1@1", "-o", "preempted", "--wrap",
                        "trap 'echo saved; exit' USR1; echo ready; sleep 600 & wait")
    system.wait_file("preempted")
    system.out("srun", "-Q", "-Malpha", "-purgent", "true")
    system.wait_state(job, "PREEMPTED")
    assert "saved" in system.wait_file("preempted")


def test_scontrol_shows_what_is_kept_and_given(system):
    assert "MemSpecLimit=10" in system.out("scontrol", "show", "node", "a1")
    assert "JobDefaults=DefCpuPerGPU=2\n" in system.out("scontrol", "show", "partition", "batch")
