"""srun, salloc and the commands that join their steps, beyond what the transcripts show."""

import fcntl
import hashlib
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import PATIENCE, TESTS, is_running, wait_for, wait_until

CONFS = [(TESTS / "compat/site/variants/solo.conf").read_text()]
ANNOUNCE_AND_SLEEP = ("sh", "-c", "echo $SLURM_JOB_ID $$; exec sleep 600")


@pytest.fixture(autouse=True)
def empty_queue(system):
    yield
    system.out("scancel", "--me")
    wait_for("", lambda: system.out("squeue", "-h"))


@contextmanager
def running(system, *argv, **options):
    with system.spawn(*argv, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def allocate(system, *options):
    return re.search(r"Granted job allocation (\d+)", system.run("salloc", "--no-shell", *options).stderr)[1]


def test_exact_steps_run_side_by_side_and_others_wait_their_turn(system):
    step = ("srun", "--jobid", allocate(system, "-N1", "-n2"), "-n1")
    with running(system, *step, "--exact", "sh", "-c", "echo up; read line", stdin=subprocess.PIPE) as first:
        assert first.stdout.readline() == "up\n"
        assert system.out(*step, "--exact", "echo", "beside") == "beside"
        assert system.out(*step, "--overlap", "echo", "over") == "over"
        assert "Requested nodes are busy" in system.fails(*step, "--immediate", "true")
        with running(system, *step, "echo", "after") as whole:
            assert "step creation temporarily disabled" in whole.stderr.readline()
            first.communicate("\n", PATIENCE)
            assert whole.communicate(timeout=PATIENCE)[0] == "after\n"


def test_steps_that_name_gpus_get_different_ones(system):
    step = ("srun", "--jobid", allocate(system, "-N1", "-n2", "--gpus=2"), "-n1", "--exact", "--gpus=1", "sh", "-c")
    with running(system, *step, "echo $CUDA_VISIBLE_DEVICES; sleep 600") as first:
        assert first.stdout.readline() == "0\n"
        assert system.out(*step, "echo $CUDA_VISIBLE_DEVICES") == "1"


@pytest.mark.parametrize("option, cause", [
    ("-c3", 'More processors requested than permitted: the job has 1 CPUs on "a1"'),
    ("--mem=1G", 'Memory required by task is not available: the job has 100 MB on "a1"'),
    ("--gpus=1", 'Invalid generic resource (gres) specification: the job can give the step 0 of "gpu" on "a1"'),
    ("-N2", "Only allocated 1 nodes asked for 2"),
    ("-wa4", 'node "a4" is excluded, or is not among the job\'s'),
    ("--het-group=1", "has no component 1"),
])
def test_a_step_that_could_never_fit_is_refused_with_what_is_short(system, option, cause):
    assert cause in system.fails("salloc", "-Q", "srun", option, "true")


@pytest.mark.parametrize("words, cause", [
    ("srun --x11=first true", 'Invalid --x11 specification: it takes all, not "first"'),
    ("salloc --x11=batch true", 'Invalid --x11 specification: it takes all, not "batch"'),
    ("srun -K2 true", 'Invalid --kill-on-bad-exit specification: it takes 0 or 1, not "2"'),
    ("salloc --wait-all-nodes=2 true", 'Invalid --wait-all-nodes specification: it takes 0 or 1, not "2"'),
    ("sbatch --wait-all-nodes=0|1 --wrap true", 'it takes 0 or 1, not "0|1"'),
    ("salloc --no-shell hostname", '--no-shell runs nothing, so it cannot run "hostname"'),
])
def test_what_would_have_no_effect_is_refused(system, words, cause):
    assert cause in system.fails(*words.split())


def test_a_steps_constraint_chooses_among_the_jobs_nodes(system):
    assert system.out("salloc", "-Q", "-N3", "srun", "-C", "knl", "printenv", "SLURMD_NODENAME") == "a3"


def test_counts_for_each_socket_become_counts_for_each_node(system):
    by_socket = ("srun", "-Q", "-B", "2:*", "--ntasks-per-socket=1", "--gpus-per-socket=1")
    assert system.lines(*by_socket, "printenv", "SLURM_GPUS_ON_NODE") == ["2", "2"]
    assert "Requested node configuration is not available" in system.fails("srun", "--cores-per-socket=9", "true")
    assert "needs --sockets-per-node" in system.fails("srun", "--gpus-per-socket=1", "true")


def test_a_limit_for_each_socket_limits_a_nodes_tasks(system):
    assert "Requested node configuration is not" in system.fails("srun", "-N1", "-O", "-n99",
                                                                 "--ntasks-per-socket=1", "true")


def test_contiguous_nodes_leave_no_gap(system):
    assert system.out("salloc", "-Q", "-N2", "-xa2", "--contiguous", "printenv", "SLURM_JOB_NODELIST") == "a[3-4]"
    assert "is not available" in system.fails("srun", "-N3", "-xa2", "--contiguous", "true")


def test_sattach_gives_input_to_one_task_of_a_node(system):
    script = 'echo $SLURM_JOB_ID; read line; echo $SLURM_PROCID $line'
    with running(system, "srun", "-Q", "-N1", "-n2", "sh", "-c", script, stdin=subprocess.PIPE) as srun:
        job = [srun.stdout.readline().strip() for _ in range(2)][0]
        with running(system, "sattach", "--input-filter=1", f"{job}.0", stdin=subprocess.PIPE) as guest:
            print("private", file=guest.stdin, flush=True)
            assert srun.stdout.readline() == "1 private\n"
            print("public", file=srun.stdin, flush=True)
            assert srun.stdout.readline() == "0 public\n"


@pytest.mark.parametrize("option, shown", [
    ("--gpu-bind=single:2", "0 0 1 1"), ("--gpu-bind=per_task:1", "0 1 0 1"), ("--gpu-bind=map_gpu:1*3,0", "1 1 1 0"),
    ("--gpu-bind=mask_gpu:0x3,2", "0,1 1 0,1 1"), ("--gpu-bind=none", "0,1 0,1 0,1 0,1"),
    ("--ntasks-per-gpu=2", "0 0 1 1")])
def test_tasks_are_bound_to_gpus_as_their_job_asks(system, option, shown):
    lines = system.lines("salloc", "-Q", "-N1", "-n4", "--gpus=2", option, "srun", "-l", "printenv",
                         "CUDA_VISIBLE_DEVICES")

    assert [line.split()[1] for line in sorted(lines)] == shown.split()


def test_a_label_always_starts_a_line(system):
    assert sorted(system.lines("srun", "-Ql", "-n2", "printf", "unended")) == ["0: unended", "1: unended"]


def test_one_tasks_unended_line_does_not_run_into_anothers(system):
    script = "printf unended; exec >&-; touch shut$SLURM_PROCID; until [ -e shut0 -a -e shut1 ]; do sleep 0.1; done"
    assert sorted(system.lines("srun", "-Ql", "-n2", "sh", "-c", script)) == ["0: unended", "1: unended"]


def test_an_arbitrary_distribution_follows_the_node_list(system):
    placed = system.lines("srun", "-Ql", "-m", "arbitrary", "-w", "a2,a1,a2", "printenv", "SLURMD_NODENAME")
    assert sorted(placed) == ["0: a2", "1: a1", "2: a2"]


def test_one_file_takes_every_nodes_output_and_another_feeds_them(system):
    system.write("in.txt", "fed\n")
    system.out("srun", "-Ql", "-N2", "-J", "both", "-i", "in.txt", "-o", "%x.out", "cat")
    assert sorted((system.work / "both.out").read_text().splitlines()) == ["0: fed", "1: fed"]
    assert "could not open" in system.fails("srun", "-o", "missing/out", "true")


def test_a_number_that_is_no_rank_names_a_file(system):
    assert system.out("srun", "-N2", "-n2", "-o", "1", "sh", "-c", "echo $SLURM_PROCID") == "1"
    assert system.out("srun", "-N2", "-n2", "-o", "2", "echo", "kept") == ""
    assert system.out("srun", "-n1", "-i", "2", "cat") == "kept\nkept"


def test_relative_nodes_need_a_job(system):
    assert "--relative counts the nodes of a job that exists" in system.fails("srun", "-r1", "true")


def test_kill_on_bad_exit_ends_the_others_and_keeps_the_first_status(system):
    done = system.run("srun", "-K", "-N2", "sh", "-c", "[ $SLURM_PROCID = 1 ] && exit 5; exec sleep 600")
    assert done.returncode == 5
    assert "a2: task 1: Exited with exit code 5" in done.stderr


def test_one_interrupt_reports_and_a_second_cancels(system):
    with running(system, "srun", "-Q", *ANNOUNCE_AND_SLEEP) as srun:
        job = srun.stdout.readline().split()[0]
        srun.send_signal(signal.SIGINT)
        assert "one more within 1 sec" in srun.stderr.readline()
        assert "task 0: running" in srun.stderr.readline()
        assert system.queued(job) == "RUNNING"
        while True:  # on a busy machine two may be more than a second apart
            srun.send_signal(signal.SIGINT)
            if "sending Ctrl-C" in srun.stderr.readline():
                break
            srun.stderr.readline()
        assert srun.wait(PATIENCE) in (128 + signal.SIGINT, 128 + signal.SIGTERM)
    system.wait_state(job, "CANCELLED")


def test_a_user_signal_reaches_the_tasks(system):
    task = 'trap "echo caught; exit" USR1; echo ready; sleep 600 & wait'
    with running(system, "srun", "-Q", "sh", "-c", task) as srun:
        assert srun.stdout.readline() == "ready\n"
        srun.send_signal(signal.SIGUSR1)
        assert srun.stdout.readline() == "caught\n"


def test_a_reader_that_leaves_ends_the_step(system):
    assert system.out("sh", "-c", "srun -Q yes | head -1") == "y"
    assert "No space left on device" in system.fails("sh", "-c", "srun -Q echo lost >/dev/full")


def test_srun_answers_signals_while_nobody_reads_its_output(system):
    with running(system, "srun", "-Q", "sh", "-c", "echo $SLURM_JOB_ID; exec yes") as srun:
        job = srun.stdout.readline().strip()
        srun.terminate()
        system.wait_state(job, "CANCELLED")


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_a_command_that_is_killed_loses_its_allocation(system, command):
    with running(system, command, "-Q", *ANNOUNCE_AND_SLEEP, start_new_session=True) as holder:
        job, task = holder.stdout.readline().split()
        os.killpg(holder.pid, signal.SIGKILL)
    system.wait_state(job, "CANCELLED")
    wait_until(lambda: not is_running(int(task)), "the task to end")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_waiting_srun_that_is_stopped_leaves_no_job(system, how):
    with running(system, "srun", "--hold", "true") as srun:
        job = re.search(r"job (\d+) queued", srun.stderr.readline())[1]
        srun.send_signal(how)
        assert srun.wait(PATIENCE) != 0
    system.wait_state(job, "CANCELLED")


def test_salloc_signals_its_command_when_the_job_is_cancelled(system):
    with running(system, "salloc", "-Q", "--kill-command=TERM", *ANNOUNCE_AND_SLEEP) as salloc:
        system.out("scancel", salloc.stdout.readline().split()[0])
        assert "has been revoked" in salloc.communicate(timeout=PATIENCE)[1]
        assert salloc.returncode == 128 + signal.SIGTERM


def test_a_step_outlasts_a_restart_of_the_controller(system):
    with running(system, "srun", "-Q", "sh", "-c", "echo $SLURM_JOB_ID; cat", stdin=subprocess.PIPE) as srun:
        job = srun.stdout.readline().strip()
        system.restart("ctld-alpha")
        assert srun.communicate("still here\n", PATIENCE) == ("still here\n", "")
    system.wait_state(job, "COMPLETED")


@pytest.mark.root
def test_nobody_else_may_start_join_measure_or_write_through_a_job(system):
    with running(system, "srun", "-Q", *ANNOUNCE_AND_SLEEP) as srun:
        job = srun.stdout.readline().split()[0]
        for command in (["srun", "--overlap", "--jobid", job, "true"], ["sattach", f"{job}.0"],
                        ["sstat", "-j", f"{job}.0"], ["sbcast", "-j", job, "/etc/passwd", system.work / "planted"]):
            assert "Access/permission denied" in system.fails(*command, user="daemon")


def test_sbcast_sends_a_file_larger_than_its_window(system):
    contents = os.urandom(5 << 20)
    (system.work / "large").write_bytes(contents)
    system.out("sbcast", "-j", allocate(system, "-N2"), "large", "large-%N")
    assert [(system.work / f"large-{node}").read_bytes() == contents for node in ("a1", "a2")] == [True, True]


def expect(terminal, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([terminal], [], [], PATIENCE)[0], f"waited for {text!r} and saw {seen!r}"
        seen += os.read(terminal, 4096)


def test_pty_gives_a_shell_that_sees_keys_and_window_sizes(system):
    terminal, device = pty.openpty()
    modes = termios.tcgetattr(device)

    def resize(rows, columns):
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    resize(30, 100)
    with running(system, "setsid", "--ctty", "srun", "-Q", "--pty", "bash", "--norc", env={"PS1": "ready> "},
                 stdin=device, stdout=device, stderr=device) as srun:
        expect(terminal, "ready> ")
        os.write(terminal, b"stty size\r")
        expect(terminal, "30 100")
        resize(40, 120)
        os.write(terminal, b"until [ \"$(stty size)\" = '40 120' ]; do sleep 0.05; done; echo re''sized\r")
        expect(terminal, "resized")
        os.write(terminal, b"sh -c 'echo a\"\"sleep; exec sleep 600'\r")
        expect(terminal, "asleep")
        os.write(terminal, b"\x03")
        expect(terminal, "ready> ")
        os.write(terminal, b"exit 7\r")
        assert srun.wait(PATIENCE) == 7
    assert termios.tcgetattr(device) == modes
    os.close(terminal)
    os.close(device)


def test_x11_lets_tasks_reach_a_display_that_demands_its_cookie(system):
    authority, cookie = system.work / "Xauthority", os.urandom(16).hex()
    system.run("xauth", "-f", authority, "add", ":0", ".", cookie)
    with system.spawn("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-auth", authority,
                      stderr=subprocess.DEVNULL) as server:
        try:
            desktop = {"DISPLAY": f":{server.stdout.readline().strip()}", "XAUTHORITY": str(authority)}
            assert "xauth has no" in system.fails("srun", "--x11", "true", env=desktop | {"XAUTHORITY": "/dev/null"})
            system.run("xauth", "add", desktop["DISPLAY"], ".", cookie, env=desktop)
            mark = 'xprop -root -f FROM_$SLURMD_NODENAME 8s -set FROM_$SLURMD_NODENAME here && echo "$DISPLAY"'
            displays = system.lines("srun", "-Q", "-N2", "--x11", "sh", "-c", mark, env=desktop)
            assert len(displays) == 2 and desktop["DISPLAY"] not in displays
            assert system.lines("xprop", "-root", "-notype", "FROM_a1", "FROM_a2", env=desktop) == [
                'FROM_a1 = "here"', 'FROM_a2 = "here"']
        finally:
            server.terminate()


def resident_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10


def test_a_gibibyte_passes_through_cat_intact_and_stays_out_of_the_daemons(system):
    daemons = [system.pid(name) for name in ("ctld-alpha", "noded-alpha", "fedd", "nats")]
    before = [resident_megabytes(pid) for pid in daemons]
    block, sent, received = os.urandom(1 << 20), hashlib.sha1(), hashlib.sha1()

    def feed(pipe):
        with pipe:
            for number in range(1024):
                piece = number.to_bytes(4, "big") + block[4:]
                sent.update(piece)
                pipe.write(piece)

    with ThreadPoolExecutor(1) as pool, running(system, "srun", "-Q", "cat", stdin=subprocess.PIPE, text=False) as srun:
        feeding = pool.submit(feed, srun.stdin)
        for number in range(1024):
            received.update(srun.stdout.read(1 << 20))
            if number % 256 == 128:
                assert system.out("squeue", "-h", "-o", "%j %T") == "cat RUNNING"
                assert max(resident_megabytes(pid) - start for pid, start in zip(daemons, before)) < 32
        feeding.result()
        assert (srun.stdout.read(), srun.wait(PATIENCE)) == (b"", 0)
    assert received.digest() == sent.digest()


def test_a_job_whose_host_is_lost_ends_while_an_attended_one_stays(start_system):
    system = start_system(CONFS[0] + "InactiveLimit=4\n")
    with running(system, "salloc", "-Q", *ANNOUNCE_AND_SLEEP) as kept:
        kept_job = kept.stdout.readline().split()[0]
        with running(system, "salloc", "-Q", *ANNOUNCE_AND_SLEEP) as lost:
            lost_job = lost.stdout.readline().split()[0]
            lost.send_signal(signal.SIGSTOP)
            for child in system.out("pgrep", "-P", lost.pid).split():
                os.kill(int(child), signal.SIGKILL)
        system.wait_state(lost_job, "CANCELLED")
        assert system.queued(kept_job) == "RUNNING"
        kept.terminate()
        kept.wait(PATIENCE)


def test_an_idle_allocation_outlasts_an_outage_longer_than_the_inactive_limit(start_system):
    system = start_system(CONFS[0] + "InactiveLimit=4\n")
    with running(system, "salloc", "-Q", *ANNOUNCE_AND_SLEEP) as salloc:
        job = salloc.stdout.readline().split()[0]
        system.submit("--begin=now+6", "--wrap", "true")
        with system.paused("fedd"):
            wait_until(lambda: system.log("ctld-alpha").count("is RUNNING") == 2, "six seconds to pass")
        assert system.queued(job) == "RUNNING"
        salloc.terminate()
        salloc.wait(PATIENCE)
