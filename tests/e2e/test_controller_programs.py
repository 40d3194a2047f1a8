"""PrologSlurmctld, EpilogSlurmctld and MailProg."""

import re
import signal

import pytest
from harness import System, is_running, wait_for, wait_until

CONF = """
ClusterName=alpha
KillWait=1
MailDomain=example.com
NodeName=a[1-2] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""

# Each logs its call, and then does whatever a test has put in the file CONTEXT.JOBNAME.
BRACKET = """#!/bin/sh
cd {work}
echo $SLURM_SCRIPT_CONTEXT $SLURM_JOB_NODELIST ${{ASAN_OPTIONS-clean}} $SLURM_JOB_EXIT_CODE2 >>calls.$SLURM_JOB_ID
[ ! -e "$SLURM_SCRIPT_CONTEXT.$SLURM_JOB_NAME" ] || . "./$SLURM_SCRIPT_CONTEXT.$SLURM_JOB_NAME"
"""
MAIL = """#!/bin/sh
echo "$# $1 [$2] $3" >>{work}/mail.${{SLURM_ARRAY_JOB_ID-$SLURM_JOB_ID}}
"""


def with_programs(system):
    with system.confs[0].open("a") as file:
        for key, text in (("PrologSlurmctld", BRACKET), ("EpilogSlurmctld", BRACKET), ("MailProg", MAIL)):
            print(f"{key}={system.write(key, text.format(work=system.work))}", file=file)
    system.up()
    return system


@pytest.fixture(scope="module")
def system():
    with System(CONF) as shared:
        yield with_programs(shared)


def mail(system, job, count):
    wait_until(lambda: len(system.wait_file(f"mail.{job}").splitlines()) >= count, f"{count} mails")
    return re.sub(r"\d\d:\d\d:\d\d", "T", system.wait_file(f"mail.{job}")).splitlines()


def test_the_programs_surround_the_job_with_a_clean_environment(system):
    job = system.submit("-w", "a2", "--wrap", "echo script >>calls.$SLURM_JOB_ID; exit 3")

    system.wait_state(job, "FAILED")
    assert system.wait_file(f"calls.{job}") == "prolog_slurmctld a2 clean\nscript\nepilog_slurmctld a2 clean 3:0\n"


@pytest.mark.parametrize("command", [["salloc", "-Q"], ["srun", "-Q"], ["srun", "-I"]])
def test_interactive_jobs_wait_for_the_prolog(system, command):
    assert system.out(*command, "-w", "a1", "sh", "-c", "cat calls.$SLURM_JOB_ID") == "prolog_slurmctld a1 clean"


def test_a_failed_prolog_requeues_the_job_and_says_why(system):
    system.write("prolog_slurmctld.once", '[ -n "$SLURM_RESTART_COUNT" ] || exit 5')

    job = system.submit("-J", "once", "--wrap", "echo run $SLURM_RESTART_COUNT")

    system.wait_state(job, "COMPLETED")
    assert system.wait_file(f"slurm-{job}.out") == "run 1\n"
    assert system.lines("sacct", "-nXPD", "-j", job, "-o", "state,systemcomment") == [
        "REQUEUED|PrologSlurmctld failed: exit status 5", "COMPLETED|"]
    assert "revoked" in system.fails("srun", "-J", "once", "true")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_prolog_that_a_restart_cut_off_is_run_again(system, how):
    system.write("prolog_slurmctld.slow", "while [ ! -e go.$SLURM_JOB_ID -a -e $0 ]; do sleep 0.05; done")
    job = system.submit("-J", "slow", "-w", "a1", "--wrap", "true")
    system.wait_file(f"calls.{job}")

    system.restart("ctld-alpha", how)

    wait_for("prolog_slurmctld a1 clean\n" * 2, lambda: system.wait_file(f"calls.{job}"))
    assert system.queued(job, "%T %r") == "RUNNING Prolog"
    system.write(f"go.{job}", "")
    system.wait_state(job, "COMPLETED")


def test_a_prolog_that_hangs_is_killed_with_its_children():
    with System(CONF + "PrologEpilogTimeout=2\n") as private:
        with_programs(private).write("prolog_slurmctld.hang", "sleep 600 & echo $! >child; wait")

        job = private.submit("-J", "hang", "--no-requeue", "--wrap", "true")

        wait_for("FAILED|PrologSlurmctld failed: not done after 2 s",
                 lambda: private.recorded(job, "state,systemcomment"))
        assert not is_running(int(private.wait_file("child")))


def test_a_job_that_runs_on_a_sibling_is_put_off_by_its_prolog_and_mailed_by_its_origin(offline):
    prolog = offline.write("prolog", '#!/bin/sh\n[ -n "$SLURM_RESTART_COUNT" ]\n')
    with System(CONF, CONF.replace("alpha", "beta") + f"PrologSlurmctld={prolog}\n") as pair:
        with_programs(pair).out("scontrol", "update", "nodename=a[1-2]", "state=drain", "reason=full")

        job = pair.submit("--mail-type=ALL", "--wrap", "echo $SLURM_CLUSTER_NAME")

        assert [line.split()[5] for line in mail(pair, job, 4)] == ["Began,", "Requeued,", "Began,", "Ended,"]
        assert pair.wait_file(f"slurm-{job}.out") == "beta\n"
        requeued, started = pair.queued(job, "%V %S").split()
        assert started > requeued


def test_a_jobs_name_stays_text_in_its_mail(system):
    job = system.submit("--mail-type=ALL", "--mail-user=ann", "-J", "$(id)\nBcc: x", "--wrap", "exit 2")

    assert mail(system, job, 2) == [
        f"3 -s [Slurm Job_id={job} Name=$(id)?Bcc: x Began, Queued time T] ann@example.com",
        f"3 -s [Slurm Job_id={job} Name=$(id)?Bcc: x Failed, Run time T, FAILED, ExitCode 2] ann@example.com"]


def test_a_recipient_that_would_be_an_option_is_refused(system):
    assert '--mail-user "-Ex" is not an address' in system.fails("sbatch", "--mail-type=END", "--mail-user=-Ex",
                                                                 "--wrap", "true")


def test_an_array_gets_one_summary_unless_it_asks_for_each_task(system):
    options = ("--array=0-2%2", "--mail-user=a@example.org", "-J", "x", "--wrap", "exit $SLURM_ARRAY_TASK_ID")
    whole = system.submit("--mail-type=ALL", *options)
    each = system.submit("--mail-type=END,ARRAY_TASKS", *options)

    summary = f"3 -s [Slurm Array Summary Job_id={whole}_* ({whole}) Name=x"
    assert sorted(re.search(r"Array Task Job_id=\d+_(\d).* ExitCode (\d)", line).groups()
                  for line in mail(system, each, 3)) == [("0", "0"), ("1", "1"), ("2", "2")]
    assert mail(system, whole, 2) == [f"{summary} Began] a@example.org",
                                      f"{summary} Failed, Mixed, ExitCode [0-2]] a@example.org"]
