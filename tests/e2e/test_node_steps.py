"""How a node starts, ends and keeps track of a job's processes."""

import os
import re
import resource
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import is_running, programs, wait_for, wait_until

CONFS = ["""
ClusterName=alpha
KillWait=1
JobRequeue=0
NodeName=a[1-2] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""]
DAEMON = "(setsid sh -c 'trap \"\" TERM HUP; echo $$ >{0}; exec sleep 600' &); until [ -s {0} ]; do sleep 0.05; done"


def output_of(system, script, *options, **how):
    job = system.submit("-W", *options, "--wrap", script, **how)
    return system.wait_file(f"slurm-{job}.out")


def start(system, script, name):
    """Starts a job whose script writes process ids to a file, and returns the job with those ids."""
    job = system.submit("--wrap", script)
    return job, *map(int, system.wait_file(name).split())


def records(system):
    return list((system.dir / "alpha/spool/steps").iterdir()) + list((system.dir / "alpha/spool/files").iterdir())


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_a_job_inherits_no_descriptor_signal_setting_variable_or_secret(system):
    probe = "ls /proc/$$/fd; grep -e SigIgn -e SigBlk /proc/self/status; env"
    script = system.write("probe", f"#!/bin/sh\nexec sh -c '{probe}'")
    job = system.submit("-W", "--export=PATH", script)
    lines = system.wait_file(f"slurm-{job}.out").splitlines()

    assert lines[:5] == ["0", "1", "2", "SigBlk:\t" + "0" * 16, "SigIgn:\t" + "0" * 16]
    assert not [line for line in lines if line.startswith(("ASAN_OPTIONS=", "G_SLICE="))]
    login = (system.dir / "bus/noded.login").read_text()
    assert max(login.split(), key=len) not in "\n".join(lines)


@pytest.mark.root
def test_a_job_has_only_its_users_powers(system):
    attempts = ("id -u; id -G; grep CapEff /proc/self/status; kill -0 $PPID || echo spared; "
                f"cat {system.dir}/bus/noded.login || echo unread; ls {system.dir}/alpha/spool/steps || echo unlisted")
    lines = output_of(system, attempts, "-e", "/dev/null", user="games").splitlines()

    assert lines == [system.out("id", "-u", "games"), system.out("id", "-G", "games"), "CapEff:\t" + "0" * 16,
                     "spared", "unread", "unlisted"]


@pytest.mark.root
def test_job_files_are_opened_as_the_user(system):
    guarded = system.write("guarded", "mine\n")
    (system.work / "link").symlink_to(guarded)
    job = system.submit("-o", "link", "--wrap", "echo theirs", user="games")

    system.wait_state(job, "FAILED")
    assert guarded.read_text() == "mine\n"
    assert "link for output: Permission denied" in system.out("scontrol", "show", "job", job)


def test_resource_limits_follow_the_job(system):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (321, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    assert output_of(system, "ulimit -n", preexec_fn=lower) == "321\n"


def test_export_none_gives_a_login_environment(system):
    printed = output_of(system, "echo $USER ${COLOUR-plain}; command -v srun", "--export=NONE",
                        env={"COLOUR": "red"})

    assert printed.split() == [system.out("id", "-un"), "plain", f"{programs()}/srun"]


def test_get_user_env_takes_a_timeout_and_only_the_login_mode(system):
    assert output_of(system, "echo $COLOUR", "--get-user-env=300L", env={"COLOUR": "red"}) == "red\n"
    assert "mode S is not supported" in system.fails("sbatch", "--get-user-env=10S", "--wrap=true")
    assert '"soon"' in system.fails("sbatch", "--get-user-env=soon", "--wrap=true")


@pytest.mark.parametrize("options, first_line, cause", [
    ([], "#!/no/such/shell", 'cannot run the script with "#!/no/such/shell": No such file or directory'),
    (["-D", "/no/such/folder"], "#!/bin/sh", "working directory /no/such/folder: No such file or directory"),
    (["-i", "/no/such/input"], "#!/bin/sh", "cannot open /no/such/input for input: No such file or directory"),
])
def test_a_job_that_cannot_start_says_why_in_its_output(system, options, first_line, cause):
    job = system.submit("-o", system.work / "why-%j", *options, system.write("doomed", f"{first_line}\necho ran\n"))

    system.wait_state(job, "FAILED")
    assert system.wait_file(f"why-{job}").endswith(f"{cause}\n")


def test_a_job_without_an_output_file_says_why_in_its_record(system):
    job = system.submit("-o", "/no/such/output", "--wrap", "true")

    system.wait_state(job, "FAILED")
    assert "cannot open /no/such/output for output: No such file" in system.out("scontrol", "show", "job", job)


def test_a_daemon_does_not_outlive_its_job(system):
    job, daemon = start(system, DAEMON.format("escaped"), "escaped")

    system.wait_state(job, "COMPLETED")
    assert not is_running(daemon)


def test_output_through_a_helper_is_not_cut_off(system):
    job = system.submit("-W", system.write("teed", "#!/bin/bash\nexec > >(cat)\necho last words\n"))

    assert system.wait_file(f"slurm-{job}.out") == "last words\n"


def test_a_job_that_ignores_sigterm_is_killed(system):
    job, shell = start(system, "trap '' TERM; echo $$ >stubborn; sleep 600", "stubborn")
    system.out("scancel", job)

    system.wait_state(job, "CANCELLED")
    assert not is_running(shell)
    assert system.out("sacct", "-nP", "-j", f"{job}.batch", "-o", "exitcode").splitlines()[-1] == "0:9"


def test_suspension_stops_every_process(system):
    job, child = start(system, "sleep 600 & echo $! >sleeper; wait", "sleeper")

    system.out("scontrol", "suspend", job)
    wait_for("T", lambda: state_of(child))
    system.out("scontrol", "resume", job)
    wait_for("S", lambda: state_of(child))
    system.out("scancel", job)


def test_an_owner_cannot_wake_a_suspended_job(system):
    job, child = start(system, "sleep 600 & echo $! >dozer; wait", "dozer")
    system.out("scontrol", "suspend", job)
    wait_for("T", lambda: state_of(child))

    assert "only scontrol resume" in system.fails("scancel", "-f", "-s", "CONT", job)
    os.kill(child, signal.SIGCONT)
    wait_for("T", lambda: state_of(child))
    system.out("scancel", job)


def test_a_resume_that_noded_missed_is_repeated(system):
    job, child = start(system, "sleep 600 & echo $! >napper; wait", "napper")
    system.out("scontrol", "suspend", job)
    wait_for("T", lambda: state_of(child))

    system.kill("noded-alpha")
    system.out("scontrol", "resume", job)
    system.restart("ctld-alpha")

    wait_for("S", lambda: state_of(child))
    system.out("scancel", job)


@pytest.mark.parametrize("hindrance", ["--task-epilog=./hang", "--task-prolog=./hang", "-o%t.fifo", "-i%t.fifo"])
def test_nothing_that_a_user_can_make_hang_outlasts_a_cancel(system, hindrance):
    system.write("hang", "#!/bin/sh\ntrap '' TERM\necho >hanging.$SLURM_JOB_ID\nsleep 600\n")
    if not (system.work / "0.fifo").exists():
        os.mkfifo(system.work / "0.fifo")
    job = system.submit("--wrap", f"srun {hindrance} true")
    wait_until(lambda: f"{job}.0" in system.out("squeue", "-hs", "-j", job, "-o", "%i"), "the step")
    if "hang" in hindrance:
        system.wait_file(f"hanging.{job}")

    system.out("scancel", job)

    system.wait_state(job, "CANCELLED")


def test_cpu_time_memory_and_io_are_measured(system):
    work = "perl -e '$x = 1 x 40e6; 1 until (times)[0] > 0.2'; head -c 30M /dev/zero >/dev/null"
    job = system.submit("-W", "--wrap", work)
    fields = "totalcpu,maxrss,maxdiskread,maxdiskwrite"
    cpu, *sizes = system.lines("sacct", "-nP", "--units=M", "-j", job, "-o", fields)[-1].split("|")

    assert float(cpu.rpartition(":")[2]) >= 0.2
    memory, read, written = (float(size.removesuffix("M")) for size in sizes)
    assert memory > 38 and 30 <= read < 32 and 30 <= written < 31


def test_a_step_that_ends_while_noded_is_down_is_reported_and_then_forgotten(system):
    job, shepherd = start(system, "echo $PPID >>runs; until [ -e go ]; do sleep 0.05; done; exit 3", "runs")
    system.kill("noded-alpha")
    (system.work / "go").touch()
    wait_until(lambda: not is_running(shepherd))
    system.up()

    wait_for("FAILED|3:0", lambda: system.recorded(job, "state,exitcode"))
    assert system.wait_file("runs") == f"{shepherd}\n"
    wait_for([], lambda: records(system))


def test_each_task_runs_once_when_noded_is_killed_during_a_burst(system):
    job = system.submit("--array=1-60", "--wrap", "echo $SLURM_ARRAY_TASK_ID >>burst")
    system.wait_file("burst")
    system.restart("noded-alpha")

    wait_for("", lambda: system.out("squeue", "-h", "-j", job))
    ran = system.wait_file("burst").split()
    assert len(ran) == len(set(ran)) == system.recorded(job).split().count("COMPLETED") == 60


def test_a_step_can_be_cancelled_after_noded_has_restarted(system):
    job, shell = start(system, "echo $$ >survivor; sleep 600", "survivor")
    system.restart("noded-alpha")
    assert is_running(shell)

    system.out("scancel", job)
    system.wait_state(job, "CANCELLED")
    assert not is_running(shell)


def test_a_step_whose_shepherd_is_killed_is_lost_and_leaves_nothing(system):
    job, shepherd = start(system, DAEMON.format("stray") + "; echo $PPID >shepherd; sleep 600", "shepherd")
    os.kill(shepherd, signal.SIGKILL)

    system.wait_state(job, "NODE_FAIL")
    wait_until(lambda: not is_running(int(system.wait_file("stray"))))
    wait_for([], lambda: records(system))


def test_jobs_still_start_after_the_fork_server_is_killed(system):
    fork_server = int(output_of(system, "ps -o ppid= $PPID"))
    os.kill(fork_server, signal.SIGKILL)
    wait_until(lambda: not is_running(fork_server))

    assert output_of(system, "echo again") == "again\n"


def test_a_noded_that_is_told_to_pretend_runs_nothing_and_a_real_node_refuses_to(start_system):
    private = start_system(CONFS[0])
    private.kill("noded-alpha", signal.SIGTERM)
    own = private.write("own.conf", private.conf("alpha").read_text().replace("EmulateNodes=YES", ""))

    assert "only for a cluster with EmulateNodes=YES" in private.fails("skerry-noded", "-D", "--pretend", "-f", own)
    with private.spawn("skerry-noded", "-D", "--pretend", "-f", private.conf("alpha")) as noded:
        try:
            sleeper = private.submit("--wrap", "sleep 1000")
            private.wait_state(private.submit("--wrap", "touch ran; exit 1"), "COMPLETED")
            assert not (private.work / "ran").exists()
            assert private.queued(sleeper) == "RUNNING"
            private.out("scancel", sleeper)
            private.wait_state(sleeper, "CANCELLED")
        finally:
            noded.terminate()


def test_each_node_can_have_a_noded_of_its_own(start_system):
    private = start_system(CONFS[0].replace("CPUs=4 RealMemory=4000", ""))
    private.kill("noded-alpha", signal.SIGTERM)
    own = private.write("own.conf", private.conf("alpha").read_text().replace("EmulateNodes=YES", ""))

    assert 'has no node "a9"' in private.fails("skerry-noded", "-D", "-f", own, "-N", "a9")
    with private.spawn("skerry-noded", "-D", "-f", own, "-N", "a2") as noded:
        try:
            assert private.out("srun", "-Q", "-w", "a2", "printenv", "SLURMD_NODENAME") == "a2"
            assert "against another skerry-noded" in private.fails("skerry-noded", "-D", "-f", own, "-N", "a1")
        finally:
            noded.terminate()


def test_a_mistake_in_cgroup_conf_is_named(offline):
    conf = offline.write("slurm.conf", CONFS[0])
    offline.write("cgroup.conf", "# limits\nConstrainCores=maybe\n")

    assert "cgroup.conf:2: ConstrainCores" in offline.fails("skerry-noded", "-D", "--check", "-f", conf)


@pytest.mark.root
def test_an_ordinary_user_tracks_their_own_jobs_and_runs_nobody_elses(start_system):
    private = start_system(CONFS[0] + "ProctrackType=proctrack/cgroup\n", owner="games")
    job, daemon = start(private, DAEMON.format("escaped"), "escaped")
    foreign = private.submit("--wrap", "true", user="daemon")

    private.wait_state(job, "COMPLETED")
    assert not is_running(daemon)
    private.wait_state(foreign, "FAILED")
    assert "not by root" in private.out("scontrol", "show", "job", foreign)
    assert "Cluster alpha cannot track processes by cgroup" in private.out("skerry", "up", private.dir)


@pytest.mark.root
def test_a_node_that_does_not_know_a_user_is_drained_and_the_job_runs_elsewhere(start_system):
    private = start_system(CONFS[0].replace("CPUs=4 RealMemory=4000", "").replace("JobRequeue=0", ""))
    private.kill("noded-alpha", signal.SIGTERM)
    conf = private.conf("alpha").read_text().replace("EmulateNodes=YES", "")
    passwd = private.write("passwd", "root:x:0:0::/root:/bin/sh\n")
    forgetful = ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', passwd]
    with ExitStack() as stack:
        for node, wrapper in (("a1", forgetful), ("a2", [])):
            own = private.write(f"{node}.conf", re.sub(r"(SlurmdSpoolDir=\S+)", rf"\1-{node}", conf))
            noded = stack.enter_context(private.spawn(*wrapper, "skerry-noded", "-D", "-f", own, "-N", node))
            stack.callback(noded.terminate)
            wait_until(lambda: private.run("srun", "-w", node, "true").returncode == 0, node)

        job = private.submit("--wrap", "echo $SLURMD_NODENAME", user="games")

        private.wait_state(job, "COMPLETED")
        assert private.wait_file(f"slurm-{job}.out") == "a2\n"
        assert private.out("sinfo", "-hR", "-o", "%N %E") == "a1 uid 5 is not a user on this node"
