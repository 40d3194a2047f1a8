"""squeue, sinfo and scontrol, run as workflow tools, portals and exporters run them."""

import getpass
import json
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from harness import ALPHA, BETA, wait_for

CONFS = [ALPHA, BETA]
ME = getpass.getuser()
US, RS = "\x1f", "\x1e"

ONDEMAND_FIELDS = """Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency Feature ArrayJobID
GroupName GroupID OverSubscribe Sockets JobArrayID Cores Name Threads Comment ArrayTaskID TimeLimit TimeLeft MinMemory
TimeUsed ReqNodes NodeList Command Contiguous QOS Partition PriorityLong Reason StartTime StateCompact State UserName
UserID Reservation SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir tres-alloc
tres-per-node""".split()

OTHER_FIELDS = """AccrueTime admin_comment AllocNodes BatchFlag Cluster ClusterFeature cpus-per-task Deadline DerivedEC
EligibleTime exit_code HetJobID HetJobIDSet HetJobOffset MaxCPUs MaxNodes MinTime NTPerNode NumTasks Origin OriginRaw
PendingTime Requeue RestartCnt StdErr StdIn StdOut tres-per-job tres-per-task""".split()


@pytest.fixture(scope="module")
def jobs(system):
    """On alpha a running job, a failed one and a held array; on beta a held job."""
    made = SimpleNamespace(
        running=system.submit("-Malpha", "-Jrun", "-wa3", "-n2", "--gres=gpu:1", "--mem=2G", "-t60", "--comment=c0ffee",
                              "--wrap=sleep 600"),
        failed=system.submit("-Malpha", "-Jfail", "--wrap=exit 3"),
        array=system.submit("-Malpha", "-Jsweep", "-H", "-a1-3%2", "-pbatch,debug", "-t5", "--wrap=true"),
        remote=system.submit("-Mbeta", "-Jfar", "-H", "--wrap=true"))
    system.wait_state(made.running, "RUNNING")
    system.wait_state(made.failed, "FAILED")
    return made


def record(text):
    return dict(word.split("=", 1) for word in text.split())


def test_workflow_tools_poll_by_id_name_and_user(system, jobs):
    running, failed, array = jobs.running, jobs.failed, jobs.array
    assert system.lines("squeue", "--noheader", "--format=%i %t", "--job", f"{running},{failed}") == [f"{running} R"]
    assert system.lines("squeue", "--format=%i|%T", "--states=all", "--noheader", "--name", "fail") == [
        f"{failed}|FAILED"]
    assert system.lines("squeue", "--noheader", "-o", "%i %t", "-t", "all", "-p", "batch", "-u", ME) == [
        f"{failed} F", f"{running} R", f"{array}_[1-3%2] PD"]
    assert system.lines("squeue", f"--user={ME}", "--states=PD", "--noheader", "--format=%i", "-r",
                        "--clusters=alpha") == [f"{array}_1", f"{array}_2", f"{array}_3"]
    assert system.lines("squeue", "-h", "--states=R,S,CG,CF", "-o%i") == [running]
    assert system.lines("squeue", "-h", "--states=CONFIGURING") == []
    assert system.out("squeue", "-h", "-j", running).split()[0] == running


def test_a_single_unknown_id_is_an_error_and_a_filtered_one_is_not(system, jobs):
    assert system.out("squeue", "-h", "-j", jobs.failed) == ""
    assert system.out("squeue", "-h", "-j", "999998,999999") == ""
    assert "slurm_load_jobs error: Invalid job id specified" in system.fails("squeue", "-j", "999999")


def test_accounts_match_in_any_case_and_a_mistyped_node_is_an_error(system, jobs):
    assert system.lines("squeue", "-h", "-A", "ROOT", "-q", "Normal", "-w", "a[3-4]", "-o%i") == [jobs.running]
    assert system.lines("squeue", "-h", "-w", "a4") == []
    assert 'there is no node "a5"' in system.fails("squeue", "-w", "a5")


def test_a_signed_time_limit_moves_the_limit(system, jobs):
    for change, limit in (("=10", "10:00"), ("=-1", "9:00"), ("+=1:00:00", "1:09:00")):
        system.out("scontrol", "update", "job", jobs.remote, f"TimeLimit{change}")
        assert system.queued(jobs.remote, "%l") == limit


def test_an_id_is_found_on_its_origin_unless_a_cluster_is_named(system, jobs):
    assert system.lines("squeue", "-h", "-j", f"{jobs.running},{jobs.remote}", "-Si", "-Oname: ,cluster:") == [
        "run alpha", "far beta"]
    assert record(system.out("scontrol", "show", "job", jobs.remote))["JobName"] == "far"
    assert "Invalid job id specified" in system.fails("squeue", "--local", "-j", jobs.remote)
    assert "Invalid job id specified" in system.fails("scontrol", "-M", "alpha", "show", "job", jobs.remote)


def test_without_a_header_several_clusters_get_a_column(system, jobs):
    rows = system.lines("squeue", "-h", "-M", "alpha,beta", "-n", "run,far")
    assert [row.split()[:2] for row in rows] == [["alpha", jobs.running], ["beta", jobs.remote]]


def test_open_ondemand_reads_jobs(system, jobs):
    fields = "".join(f"{name}:{US}," for name in ONDEMAND_FIELDS)
    lines = system.out("squeue", "--all", "--states=all", "--noconvert", "-O", fields, "-j", jobs.running,
                       "-M", "alpha").split("\n")
    job = dict(zip(ONDEMAND_FIELDS, lines[2].removesuffix(US).split(US), strict=True))
    expected = {"JobID": jobs.running, "BatchHost": "a3", "NumCPUs": "2", "MinMemory": "2048M", "ArrayTaskID": "N/A",
                "TimeLimit": "1:00:00", "SchedNodes": "(null)", "ReqNodes": "a3", "ExcNodes": "", "SCT": "*:*:*",
                "StateCompact": "R", "UserName": ME, "WorkDir": str(system.work), "tres-per-node": "gres:gpu:1",
                "tres-alloc": "cpu=2,mem=2G,node=1,billing=2,gres/gpu=1"}
    assert lines[0] == "CLUSTER: alpha"
    assert {name: job[name] for name in expected} == expected


def test_a_field_reads_the_same_alone_as_among_all_the_others(system, jobs):
    """squeue fetches only what each column says that it needs."""
    names = ONDEMAND_FIELDS + OTHER_FIELDS

    def read(fields):
        return system.out("squeue", "-h", "-tall", "-j", jobs.failed, "-O", ",".join(f"{name}:|" for name in fields))

    assert "".join(read([name]) for name in names) == read(names)


def test_rocoto_cuts_rows_at_fixed_offsets(system, jobs):
    rows = system.lines("squeue", "-u", ME, "--federation", "-t", "all", "-O", "jobid:40,comment:32")
    assert rows[0] == "JOBID".ljust(40) + "COMMENT".ljust(32)
    assert jobs.running.ljust(40) + "c0ffee".ljust(32) in rows
    assert jobs.remote.ljust(40) + "(null)".ljust(32) in rows

    row = system.lines("squeue", f"--jobs={jobs.failed}", "--federation", "-t", "all", "-O",
                       "jobid:40,username:40,numcpus:10,partition:20,submittime:30,starttime:30,endtime:30,"
                       "priority:30,exit_code:10,state:30,name:200")[1]
    assert (len(row), row[230:240].strip(), row[240:270].strip(), row[270:].strip()) == (470, "768", "FAILED", "fail")


def test_exporters_count_jobs_and_nodes(system, jobs):
    assert f" {jobs.failed},FAILED,NonZeroExitCode" in system.lines("squeue", "-a", "-r", "-h", "-o %A,%T,%r",
                                                                    "--states=all")
    assert system.lines("squeue", "-a", "-r", "-h", "-o%P", "--states=PENDING") == ["batch,debug"] * 3
    assert system.out("sinfo", "-h", "-o %C") == " 2/14/0/16"
    assert system.lines("sinfo", "-h", "-o %D,%T") == [" 1,mixed", " 3,idle"]
    assert system.lines("sinfo", "-h", "-o%R,%C") == ["batch,2/14/0/16", "debug,0/8/0/8"]
    assert system.lines("sinfo", "-h", "-N", "-O", "NodeList,AllocMem,Memory,CPUsState,StateLong")[4].split() == [
        "a3", "2048", "4000", "2/2/0/4", "mixed"]
    assert json.loads(system.out("squeue", "-h", "-tR", "-o", '{"id": %A, "cpus": %C, "mem": "%m", "task": "%K"}')) == {
        "id": int(jobs.running), "cpus": 2, "mem": "2G", "task": "N/A"}


def test_open_ondemand_reads_the_cluster(system, jobs):
    assert system.out("sinfo", "-aho %F/%C") == " 1/3/0/4/2/14/0/16"
    assert system.lines("sinfo", "-ahNO", "nodehost:100,gres:512,gresused:512,statelong")[4].split()[1::2] == [
        "gpu:2", "mixed"]
    assert f"{RS}4{US}a1{US}haswell\n" in system.out("sinfo", "-ho", f"{RS}%c{US}%n{US}%f")

    partitions = [record(line) for line in system.lines("scontrol", "show", "part", "-o", "-M", "beta")]
    assert [(each["PartitionName"], each["MaxTime"], each["AllowAccounts"]) for each in partitions] == [
        ("batch", "1-00:00:00", "ALL"), ("long", "7-00:00:00", "ALL")]
    assert all(value for each in partitions for value in each.values())


def test_snakemake_reads_the_default_partition_and_settings(system):
    assert system.lines("sinfo", "-o", "%P") == ["PARTITION", "batch*", "debug"]
    config = system.out("scontrol", "show", "config")
    assert re.search(r"^MinJobAge += 300 sec$", config, re.M) and re.search(r"^MaxArraySize += \d+$", config, re.M)
    assert "SLURM_VERSION           = 22.05.8" in config.splitlines()


def test_priority_lists_a_job_once_for_each_partition(system, jobs):
    assert system.lines("squeue", "-hP", "-j", f"{jobs.array}_2", "-r", "-o", "%K %P") == ["2 batch", "2 debug"]


def test_details_say_what_a_job_holds_on_each_node(system, jobs):
    lines = system.lines("scontrol", "-d", "show", "job", "run")
    assert "     Nodes=a3 CPU_IDs=0-1 Mem=2048 GRES=gpu:1(IDX:0)" in lines


def test_an_update_with_a_bad_key_changes_nothing(system, jobs):
    update = ("scontrol", "update", f"JobId={jobs.remote}", "Comment=changed")
    assert "not supported: Colour=red" in system.fails(*update, "Colour=red")
    assert "Invalid TimeLimit value" in system.fails(*update, "TimeLimit=soon")
    assert system.queued(jobs.remote, "%k") == "(null)"


def test_a_failing_job_in_a_list_does_not_stop_the_others(system):
    job = system.submit("-Mbeta", "-Jlater", "--begin=now+1day", "--wrap=true")
    assert "Invalid job id specified" in system.fails("scontrol", "uhold", f"999999,{job}")
    assert system.queued(job, "%r") == "JobHeldUser"
    system.out("scontrol", "-Mbeta", "release", "name=later")
    wait_for("BeginTime", lambda: system.queued(job, "%r"))
    system.out("scancel", job)


def test_a_script_of_commands_goes_on_after_a_failure_and_says_so(system):
    done = system.run("scontrol",
                      input="\ufeffoneliner\r\n\r\nbogus\r\ncluster beta\r\nshow node b1\r\nquit\r\nping\r\n")
    assert (done.returncode, done.stderr.count("\n"), "bogus" in done.stderr) == (1, 1, True)
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["NodeName=b1"]


def test_host_lists_need_no_cluster(offline):
    names = offline.write("names", "n3\r\nn1\r\nn2\r\n")
    assert offline.out("scontrol", "show", "hostlistsorted", names) == "n[1-3]"
    assert offline.lines("scontrol", "show", "hostname", "n[09-10]") == ["n09", "n10"]


def test_a_missing_cluster_is_named_and_never_passes_for_an_empty_one(system, jobs):
    system.kill("ctld-beta")
    try:
        whole = system.run("squeue", "--federation", "-h", "-tR", "-o%j")
        assert (whole.returncode, whole.stdout, "beta" in whole.stderr) == (0, "run\n", True)
        assert "beta" in system.fails("squeue", "-j", f"{jobs.running},{jobs.remote}")
        assert system.run("scontrol", "-M", "beta", "ping").stdout.endswith("is DOWN\n")
    finally:
        system.up()


def test_each_line_of_an_scontrol_session_sees_which_clusters_answer_now(system):
    with system.spawn("scontrol", stdin=subprocess.PIPE) as session:
        def reach():
            print("show federation", file=session.stdin, flush=True)
            return [session.stdout.readline() for _ in range(3)][2].split()[-1]

        assert reach() == "Reachable:Yes"
        with system.paused("ctld-beta"):
            wait_for("Reachable:No", reach)
        wait_for("Reachable:Yes", reach)


def test_switches_and_gpu_binding_are_shown(system):
    job = system.submit("-Malpha", "-H", "--switches=2@5:00", "--gpus=1", "--gpu-bind=single:1", "--wrap=true")
    assert system.out("squeue", "-hj", job, "-O", "reqswitch,wait4switch,tres-bind").split() == [
        "2", "5:00", "gpu:single:1"]
    assert "Switches=2@00:05:00" in system.out("scontrol", "show", "job", job)
    system.out("scancel", job)


def test_an_update_finds_its_user_by_uid_and_fails_for_another(system):
    job = system.submit("-Malpha", "-H", "--wrap=true")
    system.out("scontrol", "update", f"JobId={job}", f"UserId={os.getuid()}", "Comment=mine")
    assert "has no such job" in system.fails("scontrol", "update", f"JobId={job}", "UserId=other", "Comment=theirs")
    assert system.queued(job, "%k") == "mine"
    system.out("scancel", job)


def test_an_empty_list_of_ids_keeps_the_usual_window_of_sacct(system):
    assert "1970" not in system.run("sacct", "-v", "-j", "").stderr


def test_a_hung_cluster_is_left_out_and_takes_nothing_from_the_others(system, jobs):
    with system.paused("ctld-beta"):
        assert system.out("sacct", "-nXP", "-M", "alpha", "-s", "R", "-o", "jobname") == "run"
        whole = system.run("squeue", "--federation", "-h", "-tR", "-o%j")
        assert (whole.returncode, whole.stdout, "beta" in whole.stderr) == (0, "run\n", True)
        assert "cluster beta" in system.run("sacct", "-M", "all").stderr


def test_a_mistyped_user_is_named(system):
    for command in "squeue", "sprio":
        done = system.run(command, "-h", "-u", "nosuch")
        assert (done.returncode, done.stderr) == (0, f"{command}: error: Invalid user: nosuch\n")
    assert "Invalid user" in system.fails("sacct", "-u", "nosuch")


def test_a_number_of_cpus_changes_the_tasks_or_else_the_cpus_of_each(system):
    job = system.submit("-H", "-n3", "-c2", "--wrap", "true")
    for cpus, tasks in (4, 2), (8, 4):
        system.out("scontrol", "update", f"job={job}", f"NumCPUs={cpus}")
        assert system.out("squeue", "-hj", job, "-O", "numcpus,numtasks").split() == [str(cpus), str(tasks)]
    assert "7 CPUs" in system.fails("scontrol", "update", f"job={job}", "NumCPUs=7")
    system.out("scontrol", "update", f"job={job}", "NumTasks=1", "NumCPUs=3")
    assert system.out("squeue", "-hj", job, "-O", "cpus-per-task").strip() == "3"
    system.out("scancel", job)


def test_a_task_that_was_changed_stays_in_its_arrays_row_while_it_waits_alike(system):
    array = system.submit("-H", "-a", "1-5", "--wrap", "true")
    system.out("scontrol", "update", f"job={array}_2", "comment=apart")
    system.out("scontrol", "update", f"job={array}_5", "partition=debug")
    assert set(system.lines("squeue", "-hj", array, "-o%K")) == {"1-4", "5"}
    assert set(system.lines("squeue", "-hj", array, "-o%K", "--array-unique")) == {"1,3-4", "2", "5"}
    system.out("scancel", array)


def test_like_and_unlike_neighbours_each_keep_their_own_fields(system):
    wishes = [("twin", "(null)"), ("twin", "(null)"), ("twin", "noted"), ("twin", "(null)"), ("other", "(null)")]
    made = [system.submit("-Malpha", "-H", "-J", name, *([] if comment == "(null)" else ["--comment", comment]),
                          f"--wrap=echo {number}") for number, (name, comment) in enumerate(wishes)]
    for pattern, cells in (("%j %k", [" ".join(wish) for wish in wishes]), ("%k", [wish[1] for wish in wishes])):
        assert system.lines("squeue", "-h", "-Si", "-j", ",".join(made), "-o", pattern) == cells
    system.run("scancel", *made)
