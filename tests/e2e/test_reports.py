"""What sacct and sreport select, and how they show it."""

import json
import os

import pytest

from harness import ALPHA, wait_for
from playback import BATCH_STEP, Playback, Run, administer, resources, stamp

CONFS = [ALPHA]
TEN = 1741600800  # 2025-03-10T10:00:00
PHYS, CHEM = ("root", "science", "phys"), ("root", "science", "chem")
PRIVATE_JOBS_AND_USAGE = 1 << 2 | 1 << 6


def at(minutes):
    return TEN + 60 * minutes


def clock(minutes):
    return stamp(at(minutes))


def waiting(job, **view):
    return {"job": {"id": job, "serial": job, "user": "bin", "state": "PENDING", "submit_time": at(30), "cpu_count": 1,
                    "partition": "batch,debug", "spec": {"account": "chem"}} | view}


@pytest.fixture(scope="module")
def past(system):
    """An hour of a cluster of 100 CPUs."""
    solver = Run(1, [[at(0), at(10)]], 8, path=PHYS, wckey="fusion", view={"nodes": "n[1-2]", "node_count": 2})
    measured = {"user_microseconds": 61_500_000, "system_microseconds": 250_000,
                "resident_bytes": {"max": 1536 << 20, "max_node": "n2", "max_task": 1, "total": 2048 << 20}}
    with Playback(system, "past", TEN) as cluster:
        cluster.record(
            solver,
            Run(2, [[at(5), at(15)], [at(25), at(30)]], 60, "bin", CHEM, state="FAILED", view={"exit_code": 3}),
            Run(3, [[at(50), None]], 2, path=CHEM, state="RUNNING", view={"eligible_time": at(40)}),
            Run(11, [[at(31), at(32)]], path=CHEM, view={"array": {"id": 10, "task": 3}}),
            Run(20, [[at(33), at(33)]], path=PHYS, view={"het_id": 20, "component": 0, "component_count": 2}),
            Run(20, [[at(33), at(33)]], path=PHYS, view={"id": 21, "het_id": 20, "component": 1, "component_count": 2}))
        cluster.tell(solver.step(0, usage=measured), solver.step(BATCH_STEP), waiting(4),
                     waiting(10, eligible_time=at(59), array={"id": 10, "pending": "4-9", "throttle": 2}),
                     {"outage": {"node": "n9", "start_time": at(20), "end_time": at(23),
                                 "resources": resources(cpu=10)}},
                     now=at(60))
        yield cluster


def as_root_asks(*options):
    """Unless a user is named, sacct shows root the jobs of all, and anyone else their own."""
    return options if os.getuid() == 0 or {"-u", "-nu", "--user"} & set(options) else ("-a", *options)


def sacct(system, *options, **more):
    return system.lines("sacct", "-nP", "-M", "past", *as_root_asks(*options), **more)


def sreport(system, *words, **more):
    return system.lines("sreport", "-nP", "-M", "past", *words, f"start={clock(0)}", f"end={clock(60)}", **more)


@pytest.mark.parametrize("options, expected", [
    (f"-S {clock(0)}", "1 2 3 10_3 10_[4-9%2] 20+0 20+1"),
    (f"-S {clock(11)} -E {clock(30)}", "2"),
    (f"-S {clock(45)} -E {clock(46)}", "3"),
    ("-s R", "3"),
    ("-s PD", "10_[4-9%2]"),
    (f"-s PD -S {clock(45)}", "3"),
    (f"-s R -S {clock(10)}", "2"),
    (f"-s S -S {clock(20)}", "2"),
    (f"-s S -S {clock(26)} -E now", ""),
    (f"-s CD,F -S {clock(10)} -E {clock(30)}", "1 2"),
    ("-j 4", "4"),
    ("-j 10 -j 1", "1 10_3 10_[4-9%2]"),
    ("-j 11", "10_3"),
    ("-j 10_5", "10_[4-9%2]"),
    ("-j 10_1", ""),
    ("-j 20", "20+0 20+1"),
    ("-j 20+1", "20+1"),
    ("-j 21 --whole-hetjob", "20+0 20+1"),
    ("-j 20 --whole-hetjob=no", "20+0"),
    (f"-S {clock(0)} -u bin -A CHEM -r debug", "10_[4-9%2]"),
    (f"-S {clock(0)} -N n[2-5]", "1"),
    (f"-S {clock(0)} -I 2-8", "1 3"),
    (f"-S {clock(0)} -W fusion -i 2", "1"),
])
def test_sacct_selects_jobs_by_slurms_rules(system, past, options, expected):
    assert sacct(system, "-X", "-o", "jobid", *options.split()) == expected.split()


def test_sacct_shows_steps_and_what_they_used(system, past):
    fields = ("-o", "jobid,totalcpu,maxrss,maxrssnode,averss,reqmem,tresusageinmax")
    assert sacct(system, "-j", "1", *fields) == [
        "1|01:01.750||||4G|", "1.batch|00:00:00|||||", "1.0|01:01.750|1.50G|n2|1G||mem=1.50G"]
    assert sacct(system, "-j", "1.0", "--units=M", "--delimiter=^|^", "-o", "maxrss,alloctres") == [
        "1536M^|^billing=8,cpu=8,mem=4096M,node=1"]


@pytest.mark.parametrize("line, first_row", [
    ("--clusters=past -X --noheader --format=jobid,state%20 --job 2,3", "2                          FAILED "),
    ("-X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime 2025-03-10T10:00 --endtime now"
     " --name job -W fusion", "1|COMPLETED"),
    ("--cluster=past -j 1 -n -X -o nodelist%-8", "n[1-2]   "),
    ("--cluster=past -nu bin -S 031025 -P -o Account%256,ExitCode", "chem|3:0"),
    ("--cluster=past -P --delimiter ; -n --units G --allocations -j 4,1 -o ReqMem,Timelimit", "4G;Partition_Limit"),
    ("--allusers --parsable2 --noheader --allocations --duplicates --clusters past --starttime 1970-01-02T00:00:00"
     " --endtime 2025-03-10T10:59:59 --state PD --user bin -r debug --format jobid,start,nodelist",
     "10_[4-9%2]|Unknown|None assigned"),
])
def test_sacct_takes_the_spellings_that_other_programs_use(system, past, line, first_row):
    assert system.lines("sacct", *as_root_asks(*line.split()))[0] == first_row


def test_sacct_knows_every_field_that_it_lists(system, past):
    names = system.out("sacct", "--helpformat").split()
    header, *rows = system.lines("sacct", "-P", "-M", "past", "-j", "1,3,4", "-o", ",".join(names))
    assert header.split("|") == names and len(names) == 109
    assert [row.count("|") + 1 for row in rows] == [109] * 5


def test_sacct_cuts_times_to_the_window_in_the_callers_zone(system, past):
    assert sacct(system, "-XT", "-S", "2025-03-10T11:12", "-E", "2025-03-10T11:27", "-o", "start,end,elapsed",
                 env={"TZ": "Europe/Oslo"}) == ["2025-03-10T11:12:00|2025-03-10T11:27:00|00:05:00"]


def test_sacct_nests_steps_in_json(system, past):
    solver, failed = json.loads(system.out("sacct", "--json", "-M", "past", "-j", "1,2"))["jobs"]
    assert [step["step"]["id"] for step in solver["steps"]] == ["batch", 0]
    assert (failed["state"]["current"], failed["exit_code"]["return_code"], failed["steps"]) == ("FAILED", 3, [])
    assert json.loads(system.out("sacct", "--json", "-M", "past", "-j", "99"))["jobs"] == []


@pytest.mark.parametrize("command, cause", [
    ("sacct -o colour", '"colour"'),
    ("sacct -S now -E now-5", "after end time"),
    ("sacct -S someday", "someday"),
    ("sacct -s asleep", "asleep"),
    ("sacct -M nowhere", "nowhere"),
    ("sacct --env-vars", "env-vars"),
    ("sreport cluster gossip", "gossip"),
    ("sreport cluster utilization colour=red", "colour=red"),
    ("sreport -T gres/unicorn user top", "gres/unicorn"),
    ("sreport user top start=now end=now-5", "must end after it starts"),
])
def test_bad_input_is_refused_by_name(system, command, cause):
    assert cause in system.fails(*command.split())


def test_pages_join_without_a_gap_or_a_repeat_while_a_slow_reader_holds_nothing_up(system):
    runs = [Run(job, [[at(0), at(1)]], number=number, view={"spec": {"comment": "x" * 3000 * (job > 2100)}})
            for job in range(1, 2801) for number in range(1 + (job % 333 == 0))]
    steps = {1998: 4100, 2500: 2}
    with Playback(system, "many", at(5)) as cluster:
        cluster.tell(*(run.job() for run in runs),
                     *(run.step(step) for run in runs for step in range(steps.get(run.id, 0))))
        listing = ("sacct", "-nPa", "-M", "many", "-S", clock(0), "-o", "jobid,comment")
        with system.spawn(*listing, "-D") as slow:
            first = slow.stdout.readline()
            system.submit("-H", "--wrap", "true")
            latest = system.lines(*listing)
            everything = [first, *slow.stdout]

    def ids(jobs):
        return [name for job in jobs for name in (str(job), *(f"{job}.{step}" for step in range(steps.get(job, 0))))]

    assert [line.split("|")[0] for line in everything] == ids(run.id for run in runs)
    assert [line.split("|")[0] for line in latest] == ids(range(1, 2801))


def test_pages_of_a_few_large_records_join_too(system):
    large = {"comment": "x" * 400_000}
    runs = [Run(job, [[at(0), at(1)]], number=number, view={"spec": large})
            for job in range(1, 21) for number in range(8 if job == 7 else 1)]
    with Playback(system, "wordy", at(5), batch_size=5) as cluster:
        cluster.tell(*(run.job() for run in runs), *(runs[2].step(step, name="x" * 400_000) for step in range(14)))
        listing = ("sacct", "-nPa", "-M", "wordy", "-S", clock(0), "-o", "jobid")

        assert system.lines(*listing, "-XD") == [str(run.id) for run in runs]
        assert system.lines(*listing) == ["1", "2", "3", *(f"3.{step}" for step in range(14)), *map(str, range(4, 21))]


@pytest.mark.parametrize("words, expected", [
    ("cluster AccountUtilizationByUser tree format=account,login,used",
     "root||1001; science||1001;  chem||921;   chem|bin|900;   chem|daemon|21;  phys||80;   phys|daemon|80"),
    ("cluster AccountUtilizationByUser accounts=phys -T cpu,mem format=login,tresname,used",
     "|cpu|80;|mem|40960;daemon|cpu|80;daemon|mem|40960"),
    ("cluster UserUtilizationByAccount -t hourper format=login,account,used",
     "bin|chem|15(15.00%);daemon|phys|1(1.33%);daemon|chem|0(0.35%)"),
    ("cluster UserUtilizationByWCKey format=login,wckey,used", "daemon|fusion|80"),
    ("cluster WCKeyUtilizationByUser format=wckey,login,used", "fusion||80;fusion|daemon|80"),
    ("cluster Utilization", "past|1001|30|0|4943|26|6000"),
    ("user TopUsage group format=login,used", "bin|900;daemon|101"),
    ("user TopUsage topcount=1 -t seconds format=login,used", "bin|54000"),
    ("job SizesByAccount grouping=8", "past|root|21|980|100.00%"),
    ("job SizesByAccount grouping=2,50 accounts=science acctasparent printjobcount",
     "past|chem|1|1|1|50.00%;past|phys|2|1|0|50.00%"),
    ("job SizesByAccountAndWCKey flatview grouping=8", "past|phys:fusion|0|80|100.00%"),
    ("job SizesByWCKey grouping=individual jobs=1,2", "past|fusion|80|0|100.00%"),
])
def test_sreport_adds_up_finished_and_running_jobs(system, past, words, expected):
    assert sreport(system, *words.split()) == expected.split(";")


def test_sreport_reads_reports_from_standard_input(system, past):
    report = f"user top cluster=past start={clock(0)} topcount=1 format=login,used"
    script = f"parsable2\ntime hours\n{report}\nquit\nnonsense\n"
    assert system.lines("sreport", "-n", input=script) == ["bin|15"]


@pytest.mark.root
def test_private_data_hides_others_from_all_but_coordinators_and_reviewers(system, past):
    def seen(user):
        return (set(sacct(system, "-aX", "-S", clock(0), "-o", "account,user", user=user)),
                set(sreport(system, "user", "top", "format=account,login", user=user)),
                sreport(system, "job", "sizes", "grouping=1", user=user))

    everyone = {"phys|daemon", "chem|daemon", "chem|bin"}
    assert seen("bin") == (everyone, everyone, ["past|root|0|1001|100.00%"])
    past.restart(private_data=PRIVATE_JOBS_AND_USAGE)
    wait_for(({"chem|bin"}, {"chem|bin"}, ["past|root|0|900|100.00%"]), lambda: seen("bin"))
    assert sacct(system, "-j", "1", user="bin") == []

    administer(system, "add", "account", "phys", "cluster=past")
    administer(system, "add", "user", "bin,sys", "account=phys", "cluster=past")
    administer(system, "add", "coordinator", "account=phys", "names=bin")
    administer(system, "modify", "user", "sys", "set", "adminlevel=reviewer")
    assert seen("bin")[:2] == ({"chem|bin", "phys|daemon"},) * 2
    assert seen("sys")[:2] == (everyone, everyone)


def test_sacct_shows_a_job_as_soon_as_sbatch_has_returned(system):
    for _ in range(15):
        assert system.recorded(system.submit("-H", "--wrap", "true")) == "PENDING"


def test_sacct_merges_clusters_in_order_of_job_id(system):
    with Playback(system, "evens", TEN) as evens, Playback(system, "odds", TEN) as odds:
        for cluster, first in (evens, 2), (odds, 1):
            cluster.record(*(Run(job, [[TEN, TEN + 1]]) for job in range(first, 2201, 2)), now=TEN + 1)
        listed = system.lines("sacct", *as_root_asks("-nXP", "-M", "evens,odds", "-S", "2025-01-01", "-o", "jobid"))
        assert listed == [str(job) for job in range(1, 2201)]
