"""sbatch and scancel, beyond what the transcripts show."""

import re

import pytest
from harness import ALPHA, BETA, System, wait_for

CONFS = [ALPHA, BETA]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_script_with_other_line_ends_and_a_bom_runs_as_the_clean_one_does(system, line_end):
    script = "\ufeff#!/bin/sh\r\n#SBATCH -J dos\r\n#SBATCH -o dos.out\r\necho \"$SLURM_JOB_NAME\"\r\n"
    (system.work / "dos.sh").write_bytes(script.replace("\r\n", line_end).encode())
    system.out("sbatch", "-W", "dos.sh")
    assert (system.work / "dos.out").read_bytes() == b"dos\n"


def test_export_keeps_quoted_commas_and_overrides_the_environment(system):
    system.out("sbatch", "-W", "-o", "export.out", "--export=KEPT,LIST='a,b',SHAPE=square",
               "--wrap", 'echo "$KEPT $LIST $SHAPE ${DROPPED-unset}"',
               env={"KEPT": "1", "SHAPE": "round", "DROPPED": "1"})
    assert system.wait_file("export.out") == "1 a,b square unset\n"


def test_a_job_that_requeues_itself_hears_that_it_succeeded(system):
    system.out("sbatch", "-W", "-M", "alpha", "--wrap", """trap : TERM; [ "${SLURM_RESTART_COUNT:-0}" = 5 ] && exit
        scontrol requeue $SLURM_JOB_ID; echo $? >>requeues""")
    assert set(system.wait_file("requeues").split()) == {"0"}


def test_wait_exits_with_the_worst_status_of_an_array(system):
    assert system.run("sbatch", "-W", "-a", "0-3", "--wrap", "exit $((SLURM_ARRAY_TASK_ID % 3 * 4))").returncode == 8


def test_a_list_of_clusters_sends_the_job_where_it_starts_first(system):
    blocker = system.submit("-M", "alpha", "-N4", "--exclusive", "-t", "10", "--wrap", "sleep 600")
    system.wait_state(blocker, "RUNNING")
    system.out("sbatch", "-W", "-M", "alpha,beta", "-o", "where.out", "--wrap", "echo $SLURM_CLUSTER_NAME")
    system.out("scancel", blocker)
    assert system.wait_file("where.out") == "beta\n"


def test_a_job_that_no_listed_cluster_takes_gets_each_ones_reason(system):
    refusal = system.fails("sbatch", "-M", "all", "-p", "long", "--mem=9T", "--wrap", "true")
    assert "alpha: Invalid partition name specified" in refusal
    assert "beta: Requested node configuration is not available" in refusal


def test_steps_follow_an_allocation_to_another_cluster(system):
    assert system.out("srun", "-Q", "-M", "beta", "printenv", "SLURMD_NODENAME") == "b1"
    assert system.out("salloc", "-Q", "-M", "beta", "srun", "printenv", "SLURM_CLUSTER_NAME") == "beta"


def test_scancel_finds_a_job_on_another_cluster_by_id_and_by_name(system):
    by_id, by_name = (system.submit("-M", "beta", "-H", "-J", name, "--wrap", "true") for name in ("one", "two"))
    system.out("scancel", by_id)
    assert (system.queued(by_id, cluster="beta"), system.queued(by_name, cluster="beta")) == ("CANCELLED", "PENDING")
    system.out("scancel", "--name", "two")
    assert system.queued(by_name, cluster="beta") == "CANCELLED"


def test_cancelling_a_job_that_is_over_succeeds_but_signalling_it_fails(system):
    job = system.submit("-M", "alpha", "-W", "--wrap", "true")
    assert system.out("scancel", job, "999") == ""
    assert f"Kill job error on job id {job}" in system.fails("scancel", "-s", "USR1", job)


def test_interactive_scancel_spares_a_task_that_was_declined(system):
    job = system.submit("-M", "alpha", "-H", "-a", "1-4", "--wrap", "sleep 600")
    system.out("scontrol", "release", f"{job}_1")
    system.wait_state(f"{job}_1", "RUNNING")
    asked = re.findall(r"job_id=(\S+)", system.out("scancel", "-i", f"{job}_[1-3]", input="n\nn\n"))
    assert sorted(asked) == [f"{job}_1", f"{job}_[2-3]"]

    system.out("scancel", "-i", f"{job}_[1-3]", input="".join("y\n" if "[" in task else "n\n" for task in asked))
    assert system.lines("squeue", "-hr", "-j", job, "-S", "i", "-o", "%K %t") == ["1 R", "4 PD"]
    system.out("scancel", job)


def test_scancel_matches_accounts_and_qos_in_any_case(system):
    job = system.submit("-M", "alpha", "-H", "-A", "ROOT", "-q", "Normal", "--wrap", "true")
    system.out("scancel", "-A", "ROOT", "-q", "Normal", job)
    assert system.queued(job) == "CANCELLED"


def test_interactive_scancel_takes_only_the_tasks_that_were_named(system):
    job = system.submit("-M", "alpha", "-H", "-a", "1-4", "--wrap", "true")
    system.out("scancel", "-i", f"{job}_[2-3]", input="y\n")
    wait_for(["1", "4"], lambda: system.lines("squeue", "-hr", "-t", "PD", "-j", job, "-o", "%K"))
    system.out("scancel", job)


@pytest.mark.parametrize("words, script, cause", [
    (["sbatch"], "", "Batch script is empty"),
    (["sbatch"], "#!/bin/sh\n" + "#" * (5 << 20), "standard input"),
    (["sbatch"], "#!/bin/sh\n" + "#SBATCH hetjob\n" * 200, "more than 128 components"),
    (["sbatch", "--wrap", "true", "job.sh"], "", "not permitted with --wrap"),
    (["sbatch", "--gpu-freq=low"], "", "option '--gpu-freq' is not supported"),
    (["sbatch", "--propagate=HEAP", "--wrap", "true"], "", "Invalid --propagate specification"),
    (["scancel", "--name="], "", "Invalid --name specification"),
    (["scancel", "--me", ""], "", "No job identification provided"),
    (["scancel", "-u", "nobody-at-all"], "", "Invalid user name"),
    (["scancel", "12x"], "", "Invalid job id specified"),
    (["srun", "-b", "job.sh"], "", "sbatch"),
    (["srun", "--allocate"], "", "salloc"),
    (["srun", "-n2"], "", "No command given"),
], ids=lambda value: str(value)[:30])
def test_bad_input_is_refused_with_its_cause_before_any_daemon_is_asked(offline: System, words, script, cause):
    assert cause in offline.fails(*words, input=script)


def test_the_version_line_starts_as_mpi_launchers_expect(offline):
    assert offline.out("srun", "--version").startswith("slurm 22.05.8 (Skerry ")


def test_an_export_file_gives_the_whole_environment(system):
    system.write("variables", "PLAIN=1\0ODD=a,'b'\nc\0")
    system.out("sbatch", "-W", "-o", "file.out", "--export-file=variables",
               "--wrap", 'echo "$PLAIN $ODD ${DROPPED-unset}"', env={"DROPPED": "1"})
    assert system.wait_file("file.out") == "1 a,'b'\nc unset\n"
    assert "larger than the limit" in system.fails("sbatch", "--export-file=/dev/zero", "--wrap", "true")
