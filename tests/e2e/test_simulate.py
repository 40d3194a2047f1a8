"""skerry simulate: the real core on a virtual clock."""

import json

from harness import TESTS

NODES = "NodeName=n[1-4] CPUs=1\nPartitionName=all Nodes=ALL Default=YES MaxTime=60\n"


def trace(*jobs):
    """Each job is its submit time, run time, processors and user, who has a group of the same number."""
    return "".join(f"{number} {submit} -1 {run} {size} -1 -1 -1 -1 -1 1 {user} {user} -1 -1 -1 -1 -1\n"
                   for number, (submit, run, size, user) in enumerate(jobs, 1))


def simulate(offline, confs, text, *options):
    paths = [offline.write(f"{number}.conf", f"ClusterName=c{number}\n{conf}") for number, conf in enumerate(confs)]
    return json.loads(offline.out("skerry", "simulate", "--json", *options, *paths, offline.write("trace.swf", text)))


def waits(report):
    return [job["start"] - job["submit"] for job in report["jobs"]]


def test_fifo_matches_the_model_and_backfill_beats_it(offline):
    assert offline.out(TESTS / "bench/replay-trace", "--jobs=200", "skerry").count("\nok ") == 3


def test_the_report_has_waits_slowdown_and_utilisation_by_account_and_in_all(offline):
    first, second, both = simulate(offline, [NODES], trace((0, 100, 4, 1), (0, 100, 2, 2)))["accounts"]
    assert (first["account"], first["utilisation"], first["mean_wait"], first["slowdown"]) == ("g1", 50, 0, 1)
    assert (second["account"], second["utilisation"], second["mean_wait"], second["slowdown"]) == ("g2", 25, 100, 2)
    assert (both["run"], both["node_seconds"], both["mean_wait"], both["max_wait"]) == (2, 600, 50, 100)


def test_each_skipped_job_has_a_reason(offline):
    report = simulate(offline, [NODES], trace((0, 10, 1, 1), (0, -1, 1, 1), (0, 10, 5, 1), (0, 7200, 1, 1)))
    reasons = {row["first_job"]: row["reason"] for row in report["skipped"]}
    assert (report["accounts"][-1]["run"], report["accounts"][-1]["skipped"]) == (1, 3)
    assert reasons[2] == "the trace has no run time for it"
    assert reasons[3].startswith("refused: ")
    assert reasons[4] == "never started: PartitionTimeLimit"


def test_a_job_runs_on_whichever_cluster_has_room_first(offline):
    report = simulate(offline, [NODES, NODES], trace((0, 900, 4, 0), (1, 100, 4, 0), (2, 10, 4, 0)), "--jobs")
    assert [job["cluster"] for job in report["jobs"]] == ["c0", "c1", "c1"]
    assert waits(report) == [0, 0, 99]


def test_use_on_any_cluster_lowers_a_groups_fairshare(offline):
    fair = "PriorityType=priority/multifactor\nPriorityWeightFairShare=1000\n"
    narrow = "NodeName=m1 CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n"
    jobs = trace((0, 3000, 1, 1), (2900, 200, 4, 0), (2910, 100, 4, 1), (2920, 100, 4, 2))
    assert waits(simulate(offline, [fair + NODES, fair + narrow], jobs, "--jobs")) == [0, 0, 290, 180]


def test_a_trace_saved_on_windows_reads_the_same(offline):
    text = "; MaxProcs: 4\n\n" + trace((0, 100, 4, 1), (5, 10, 1, 1))
    assert simulate(offline, [NODES], "\ufeff" + text.replace("\n", "\r\n")) == simulate(offline, [NODES], text)


def test_a_bad_line_is_named(offline):
    conf = offline.write("slurm.conf", "ClusterName=c\n" + NODES)
    for line, complaint in (("2 5 -1", "bad.swf:2: a job has 18 columns"), ("2 x", "bad.swf:2: column 2")):
        bad = offline.write("bad.swf", trace((0, 1, 1, 1)) + line)
        assert complaint in offline.fails("skerry", "simulate", conf, bad)
