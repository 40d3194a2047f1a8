"""skerry import: what it takes, what it refuses, and that nothing is ever counted twice."""

import pytest
from harness import ALPHA, wait_for, wait_until

CONFS = [ALPHA]
HEADER = "JobID|User|Account|State|Submit|Start|End|Elapsed|AllocTRES\n"


def row(job, hours=1, cpus=2, state="COMPLETED", account="phys", end=None):
    end = end or f"2025-03-01T{9 + hours}:00:00"
    return f"{job}|ann|{account}|{state}|2025-03-01T08:00:00|2025-03-01T09:00:00|{end}|{hours:02}:00:00|cpu={cpus}\n"


def take(system, cluster, text, *options, kind="sacct"):
    done = system.run("skerry", "import", kind, system.write("import.txt", text), "--cluster", cluster, *options)
    assert (done.returncode == 0) == (done.stderr == "")
    return done


def cpu_seconds(system, cluster):
    return int(system.out("sreport", "-nP", "-M", cluster, "-t", "seconds", "cluster", "utilization",
                          "start=2000-01-01", "end=2026-01-01", "format=allocated"))


def listed(system, cluster, fields, *options):
    return system.lines("sacct", "-anP", "-M", cluster, "-S", "2000-01-01", "-o", fields, *options)


def test_jobs_tasks_components_and_steps_keep_their_ids(system):
    ids = ["7", "7.batch", "7.0", "8_1", "8_2", "8_2.extern", "9+0", "9+1"]
    assert "Jobs taken: 5\nSteps taken: 3\n" in take(system, "ids", HEADER + "".join(map(row, ids))).stdout
    assert listed(system, "ids", "jobid") == ids
    assert cpu_seconds(system, "ids") == 5 * 2 * 3600
    assert system.out("sacctmgr", "-nP", "show", "user", "ann", "withassoc", "cluster=ids", "format=account") == "phys"


def test_a_wckey_keeps_its_case_as_a_live_jobs_does(system):
    take(system, "keys", "WCKey|" + HEADER + "Mesh|" + row(1))
    assert listed(system, "keys", "wckey", "-W", "Mesh") == ["Mesh"]


@pytest.mark.parametrize("every", ["ALL", "-1"])
def test_a_review_of_every_cluster_is_asked_for_as_in_sacct(system, every):
    take(system, "seen", HEADER + row(1))
    assert "\nseen," in system.out("skerry", "review", f"--clusters={every}", "--csv=clusters")


def test_of_a_step_that_a_file_repeats_the_last_row_stands(system):
    assert take(system, "repeats", HEADER + row(7, 3) + row("7.0", 1) + row("7.0", 2)).returncode == 0
    assert listed(system, "repeats", "jobid,elapsedraw") == ["7|10800", "7.0|7200"]


def test_a_cluster_without_a_controller_troubles_no_other_command(system):
    take(system, "gone", HEADER + row(1))
    wait_until(lambda: system.run("sshare", "-M", "gone").returncode == 0)
    assert "gone" not in system.out("squeue", "-M", "all") + system.out("skerry", "status")


def test_delimiters_and_line_breaks_in_free_text_do_not_shift_the_columns(system):
    text = ("JobName|JobID|SubmitLine|Start|User|Account|Elapsed|NCPUS|WorkDir\n"
            "a|b|1|sbatch --wrap 'ls | wc'|2025-03-01T09:00:00|ann|phys|01:00:00|1|/home\n"
            "c|2|srun sh -c 'if x\n\nthen y | z\nfi'|2025-03-01T09:00:00|bob|chem|01:00:00|2|/odd|dir\n")
    take(system, "pipes", text)
    assert listed(system, "pipes", "jobname,user,account,ncpus,workdir", "--delimiter=;") == \
        ["a|b;ann;phys;1;/home", "c;bob;chem;2;/odd|dir"]


@pytest.mark.parametrize("cluster, text, options", [
    ("windows", "\ufeff" + (HEADER.upper() + "\n" + row(1)).replace("\n", "\r\n"), ()),
    ("parsable", (HEADER + row(1)).replace("\n", "|\n"), ()),
    ("joined", "Our jobs\n" + HEADER + row(1) + HEADER + row(1), ()),
    ("bare", row(1).replace("|", ";"), ("--format", HEADER.strip().replace("|", ","), "--delimiter", ";")),
], ids=lambda value: value if str(value).isalpha() else "")
def test_a_file_as_people_save_it_reads_like_a_clean_one(system, cluster, text, options):
    assert take(system, cluster, text, *options).returncode == 0
    assert cpu_seconds(system, cluster) == 7200


def test_bad_rows_are_refused_by_line_and_the_rest_are_taken(system):
    done = take(system, "mixed", HEADER + row(1) + row(2).replace("2025-03-01T09", "03/01/25 09") + "3|ann|phys\n"
                + row(4, account="a=b") + row(5, end="2099-01-01T00:00:00") + row("6.0")
                + row(7, state="PENDING") + row(8) + row(9, cpus=4000000000))
    assert done.returncode == 1
    for complaint in (":3: Start: ", ":4: the line has 3 cells for 9 columns", ':5: bad Account "a=b"',
                      ":6: the job ends in the future", ":7: the step's job", ":10: no job has had that many CPUs",
                      "still waiting: 1\nRows refused: 6"):
        assert complaint in done.stdout
    assert listed(system, "mixed", "jobid") == ["1", "8"]


def test_a_file_without_the_columns_needed_is_refused_with_their_names(system):
    assert "missing: Account, End (or Elapsed), AllocTRES" in take(system, "none", "JobID|User|Start\n").stderr
    assert "name its columns with --format" in take(system, "none", row(1)).stderr


def test_a_running_job_counts_so_far_until_a_later_file_ends_it(system):
    running, ended = HEADER + row(1, state="RUNNING", end="Unknown"), HEADER + row(1, hours=3)
    for text, hours in ((running, 1), (ended, 3), (running, 3)):
        take(system, "later", text)
        assert cpu_seconds(system, "later") == hours * 7200


def test_an_interrupted_import_is_completed_by_repeating_it(system):
    rows = [row(job) for job in range(1, 4101)]
    with system.spawn("skerry", "import", "sacct", "/dev/stdin", "--cluster", "cut", stdin=-1) as first:
        first.stdin.write(HEADER + "".join(rows))
        first.stdin.flush()
        wait_until(lambda: system.run("sacct", "-anP", "-M", "cut", "-j", "1").stdout)
        first.kill()
    assert "known already, and counted once: 4000" in take(system, "cut", HEADER + "".join(rows)).stdout
    assert cpu_seconds(system, "cut") == 4100 * 7200


def test_a_trace_imports_with_its_groups_as_accounts(system):
    trace = ("; MaxProcs: 64\n1 0 10 100 8 -1 -1 8 600 -1 1 3 2 -1 -1 -1 -1 -1\n"
             "2 50 5 -1 -1 -1 -1 4 600 -1 5 4 1 -1 -1 -1 -1 -1\n")
    assert "--start" in take(system, "trace", trace, kind="swf").stderr
    take(system, "trace", trace, "--start", "2001-01-01", kind="swf")
    assert listed(system, "trace", "user,account,state,start,cputimeraw") == \
        ["user3|group2|COMPLETED|2001-01-01T00:00:10|800", "user4|group1|CANCELLED|2001-01-01T00:00:55|0"]


def test_a_live_cluster_keeps_its_own_jobs_and_its_controller_learns_of_the_rest(system):
    system.admin("add", "account", "capped", "cluster=alpha", "GrpTRESMins=cpu=60")
    system.admin("add", "user", system.out("id", "-un"), "account=capped", "cluster=alpha")
    job = system.submit("-A", "capped", "-t", "1", "--wrap", "true")
    wait_for("COMPLETED", lambda: system.recorded(job))
    own = system.out("sacct", "-P", "-j", job, "-o", HEADER.strip().replace("|", ","))
    submitted, start = system.lines("sh", "-c", "date -d '-4 hours' +%FT%T; date -d '-3 hours' +%FT%T")
    earlier = f"{job}|ann|capped|COMPLETED|{submitted}|{start}||02:00:00|cpu=8\n"

    assert "known already, and counted once: 1" in take(system, "alpha", f"{own}\n{earlier}").stdout
    assert system.lines("sacct", "-anXPD", "-j", job, "-o", "elapsedraw")[:-1] == ["7200"]

    def reason_of_a_new_job():
        return system.queued(system.submit("-A", "capped", "-t", "1", "--wrap", "true"), "%r")
    wait_for("AssocGrpCPUMinutesLimit", reason_of_a_new_job)
