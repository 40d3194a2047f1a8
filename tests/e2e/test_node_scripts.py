"""Prologs, epilogs, and the folders and services that a job has from before its start until after its end."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import System, is_running, wait_for, wait_until

CONF = """
ClusterName=alpha
KillWait=1
JobScratchDir=/replaced
NodeName=a[1-2] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""

# Each logs its call, and then does whatever a test has put in the file NAME.NODE.
SCRIPT = """#!/bin/sh
cd {work}
echo $SLURM_SCRIPT_CONTEXT $SLURMD_NODENAME ${{COLOUR-clean}} >>calls.$SLURM_JOB_ID
[ ! -e {name}.$SLURMD_NODENAME ] || . ./{name}.$SLURMD_NODENAME
"""
SCRIPTS = ("Prolog", "Epilog", "TaskProlog", "TaskEpilog")


@pytest.fixture(scope="module")
def system():
    with System(CONF) as shared:
        with shared.confs[0].open("a") as conf:
            for name in SCRIPTS:
                print(f"{name}={shared.write(name, SCRIPT.format(work=shared.work, name=name))}", file=conf)
        shared.up()
        yield shared


@pytest.fixture
def arrange(system):
    """Gives a script something to do on one node, for one test."""
    arranged = []
    yield lambda name, node, text: arranged.append(system.write(f"{name}.{node}", text))
    for path in arranged:
        path.unlink(missing_ok=True)


def calls(system, job):
    return system.wait_file(f"calls.{job}").splitlines()


def drain_reason(system, node):
    return system.out("sinfo", "-h", "-n", node, "-o", "%T %E")


def test_scripts_surround_the_job_and_only_the_tasks_see_its_variables(system):
    job = system.submit("-w", "a1", "--wrap", "echo script >>calls.$SLURM_JOB_ID", env={"COLOUR": "red"})

    system.wait_state(job, "COMPLETED")
    assert calls(system, job) == ["prolog_slurmd a1 clean", "prolog_task a1 red", "script", "epilog_task a1 red",
                                  "epilog_slurmd a1 clean"]


def test_every_node_of_a_job_runs_the_prolog_and_the_epilog(system):
    job = system.submit("-N2", "--wrap", "true")

    system.wait_state(job, "COMPLETED")
    assert {"prolog_slurmd a2 clean", "epilog_slurmd a2 clean"} <= set(calls(system, job))


def test_signals_that_are_sent_during_the_prolog_reach_the_script(system, arrange):
    arrange("Prolog", "a1", "until [ -e go.$SLURM_JOB_ID ]; do sleep 0.05; done")
    job = system.submit("-w", "a1", "--wrap", "sleep 600")
    system.wait_file(f"calls.{job}")

    system.out("scancel", "--batch", "--signal=WINCH", job)
    system.out("scancel", "--batch", "--signal=USR1", job)
    system.out("srun", "-w", "a2", "true")  # by when noded has passed them on
    system.write(f"go.{job}", "")

    wait_for(f"FAILED|0:{signal.SIGUSR1:d}", lambda: system.recorded(job, "state,exitcode"))


def test_a_comment_too_long_for_a_variable_fails_no_prolog(system):
    job = system.submit(system.write("wordy", f"#!/bin/sh\n#SBATCH --comment={'x' * 200000}\n"))

    system.wait_state(job, "COMPLETED")
    assert not system.out("sinfo", "-h", "-R")


def test_a_task_prolog_changes_the_environment_and_prints(system, arrange):
    arrange("TaskProlog", "a1", "echo export SHAPE=two words; echo unset COLOUR; echo print hello; echo noise")

    assert system.lines("srun", "-Q", "-w", "a1", "sh", "-c", "echo $SHAPE ${COLOUR-gone}",
                        env={"COLOUR": "red"}) == ["hello", "two words gone"]


def test_a_failing_task_prolog_fails_the_task_and_says_so(system, arrange):
    arrange("TaskProlog", "a1", "exit 4")

    assert "TaskProlog failed: exit status 4" in system.fails("srun", "-w", "a1", "true")


def test_a_failing_prolog_drains_the_node_and_the_job_runs_elsewhere(system, arrange):
    arrange("Prolog", "a1", "exit 3")
    job = system.submit("--wrap", "echo $SLURMD_NODENAME $SLURM_RESTART_COUNT >>ran")

    system.wait_state(job, "COMPLETED")
    assert system.wait_file("ran") == "a2 1\n"
    assert drain_reason(system, "a1") == f"drained Prolog error: job {job}: {system.work}/Prolog: exit status 3"
    system.out("scontrol", "update", "nodename=a1", "state=resume")


def test_a_failing_epilog_drains_the_node_and_the_job_stays_done(system, arrange):
    arrange("Epilog", "a2", "exit 5")
    job = system.submit("-w", "a2", "--wrap", "true")

    system.wait_state(job, "COMPLETED")
    assert drain_reason(system, "a2").startswith("drained Epilog error")
    system.out("scontrol", "update", "nodename=a2", "state=resume")


def test_a_prolog_that_hangs_is_killed(offline, start_system):
    hanging = offline.write("hang", "#!/bin/sh\nsleep 600\n")
    private = start_system(f"{CONF}Prolog={hanging}\nPrologEpilogTimeout=1\n")
    job = private.submit("-w", "a1", "--wrap", "true")

    reason = f"drained Prolog error: job {job}: {hanging}: not done after 1 s"
    wait_for(reason, lambda: drain_reason(private, "a1"))


def test_scratch_is_removed_without_following_links(system):
    (system.work / "precious").mkdir()
    kept = system.write("precious/data", "keep\n")
    litter = (f"cd $SCRATCH; ln -s {kept.parent} folder; ln -s {kept} file; mkdir -p shut/deep; touch shut/deep/x; "
              "chmod 0 shut/deep shut; pwd")
    job = system.submit("-N2", "--wrap", litter)

    system.wait_state(job, "COMPLETED")
    assert system.wait_file(f"slurm-{job}.out") == f"{system.dir}/alpha/scratch/{job}\n"
    assert not list((system.dir / "alpha/scratch").glob(f"{job}*"))
    assert kept.read_text() == "keep\n"


def test_savefile_and_cleanup_are_honoured_when_a_job_is_cancelled(system):
    script = ("savefile 'result *' '$(touch injected)'; cleanup 'cat $SCRATCH/log'; cd $SCRATCH; "
              "echo 1 >'result one'; echo tidied >log; echo >$SLURM_SUBMIT_DIR/registered; sleep 600")
    job = system.submit("-N2", "--wrap", script)
    system.wait_file("registered")
    system.out("scancel", job)

    system.wait_state(job, "CANCELLED")
    assert (system.work / "result one").read_text() == "1\n"
    assert "'$(touch injected)': No such file or directory\ntidied\n" in system.wait_file(f"slurm-{job}.out")


@pytest.mark.parametrize("mishap", [
    "savefile one two; cd /; rmdir $SLURM_SUBMIT_DIR",
    "savefile one; mkdir $SLURM_SUBMIT_DIR/one; savefile two",
    "mkdir deep; echo 3 >deep/one; savefile one deep/one",
    "mkdir deep; echo 3 >deep/one; savefile one; savefile deep/one",
    "mkdir deep; echo 3 >deep/one; savefile one deep/.",
    "savefile misspelt",
    "cleanup 'cp $SCRATCH/one /no/such/folder/'; cleanup true",
])
def test_scratch_is_kept_and_the_job_fails_when_its_results_are_not_saved(system, mishap):
    folder = Path(tempfile.mkdtemp(dir=system.work))
    job = system.submit("-o", system.work / "slurm-%j.out", "--wrap",
                        f"cd $SCRATCH; echo 1 >one; echo 2 >two; {mishap}", cwd=folder)
    scratch = system.dir / "alpha/scratch" / job

    wait_for(f"FAILED|1:0|savefile or cleanup failed, so {scratch} is kept on a1: exit status 1",
             lambda: system.recorded(job, "state,exitcode,systemcomment"))
    assert (scratch / "one").read_text() + (scratch / "two").read_text() == "1\n2\n"
    assert f"{scratch} is kept" in system.wait_file(f"slurm-{job}.out")
    assert not folder.is_file()
    shutil.rmtree(scratch)


def test_a_file_may_be_saved_twice(system):
    folder = Path(tempfile.mkdtemp(dir=system.work))
    job = system.submit("--wrap", "cd $SCRATCH; mkdir d; echo 1 >'o n'; echo 2 >d/two; "
                        "savefile 'o n' d; savefile '*'; savefile .; savefile \"$SCRATCH/o n\" ./d/", cwd=folder)

    system.wait_state(job, "COMPLETED")
    assert [(folder / name).read_text() for name in ("o n", "d/two", f"slurm-{job}.out")] == ["1\n", "2\n", ""]


def test_a_saved_link_does_not_lose_what_it_leads_to_in_scratch(system):
    folder = Path(tempfile.mkdtemp(dir=system.work))
    (folder / "unsaved").write_text("stale\n")
    job = system.submit("--wrap", "cd $SCRATCH; mkdir d e; echo 1 | tee unsaved e/f >d/f; ln -s unsaved ./-relative; "
                        "ln -s $SCRATCH/e d/absolute; ln -s f d/beside; ln -s /etc/passwd d/outside; "
                        "savefile '*relative' d", cwd=folder)

    system.wait_state(job, "COMPLETED")
    assert {(folder / name).read_text() for name in ("-relative", "d/absolute/f", "d/beside")} == {"1\n"}
    assert {path.name for path in folder.rglob("*") if path.is_symlink()} == {"beside", "outside"}


def test_a_job_fails_when_its_first_node_is_lost_before_its_results_are_saved(system):
    job = system.submit("-w", "a1", "--wrap", "cleanup 'echo >saving; until [ -e saved ]; do sleep 0.05; done'")
    system.wait_file("saving")
    system.out("scontrol", "update", "NodeName=a1", "State=DOWN", "Reason=lost")
    try:
        wait_for("FAILED|1:0|a1 was lost before savefile and cleanup were done",
                 lambda: system.recorded(job, "state,exitcode,systemcomment"))
    finally:
        system.write("saved", "")
        system.out("scontrol", "update", "NodeName=a1", "State=RESUME")
    wait_for([], lambda: list((system.dir / "alpha/scratch").glob(f"{job}*")))


@pytest.mark.parametrize("whole_node", [True, False])
def test_a_job_is_wound_up_after_a_crash(system, arrange, whole_node):
    arrange("Prolog", "a1", "echo $PPID >extern.$SLURM_JOB_ID")
    job = system.submit("-w", "a1", "--no-requeue", "--wrap",
                        "savefile 'saved*'; echo 1 >$SCRATCH/saved.$SLURM_JOB_ID; "
                        "echo $PPID >batch.$SLURM_JOB_ID; sleep 600")
    shepherds = [int(system.wait_file(f"{step}.{job}")) for step in ("extern", "batch")]

    if whole_node:
        system.kill("noded-alpha")
    for shepherd in shepherds if whole_node else shepherds[:1]:
        os.kill(shepherd, signal.SIGKILL)
        wait_until(lambda: not is_running(shepherd))
    system.up()

    system.wait_state(job, "NODE_FAIL")
    assert calls(system, job).count("prolog_slurmd a1 clean") == calls(system, job).count("epilog_slurmd a1 clean") == 1
    assert system.wait_file(f"saved.{job}") == "1\n"
    assert not list((system.dir / "alpha/scratch").glob(f"{job}*"))


def test_accounting_says_why_a_script_could_not_start(system):
    job = system.submit("-D", "/no/such/folder", "--wrap", "true")

    wait_for("FAILED|cannot change to the working directory /no/such/folder: No such file or directory",
             lambda: system.recorded(job, "state,systemcomment"))


@pytest.mark.root
def test_a_job_has_its_own_tmp(monkeypatch, start_system):
    monkeypatch.setattr(tempfile, "tempdir", "/var/lib")  # a system under /tmp would be hidden from its own jobs
    private = start_system(f"{CONF}JobPrivateTmpDir=/replaced\n")
    marker = f"private-{os.getpid()}"
    job = private.submit("--wrap", f"touch /tmp/{marker} /var/tmp/{marker}; ls -A /tmp /var/tmp", user="games")

    private.wait_state(job, "COMPLETED")
    assert private.wait_file(f"slurm-{job}.out").split() == ["/tmp:", marker, "/var/tmp:", marker]
    assert not os.path.exists(f"/tmp/{marker}")
    assert not list((private.dir / "alpha/tmp").iterdir())


def test_usage_is_reported_at_the_end_of_the_output(start_system):
    private = start_system(f"{CONF}JobUsageReport=YES\n")
    job = private.submit("--wrap", "echo work")

    private.wait_state(job, "COMPLETED")
    lines = private.wait_file(f"slurm-{job}.out").splitlines()
    assert lines[:3] == ["work", "", f"Usage of job {job}:"]
    assert "MaxRSS" in lines[3] and any(line.split()[:2] == [f"{job}.batch", "batch"] for line in lines[4:])
