"""Runs docs/allocation-round.md, and then checks the review, the what-if and the spreadsheet on its centre."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from datetime import datetime

import pytest
from harness import ALPHA, PATIENCE, TESTS

CONFS = [ALPHA]
DOCS = TESTS.parent / "docs"
PERIOD = ("--start", "2025-01-01", "--end", "2025-10-01", "-M", "tern")
HOSTILE = "</script><script>alert(1)</script>"


@pytest.fixture(scope="module")
def centre(system):
    """The guide's examples, each checked against what the guide shows."""
    shutil.copy(DOCS / "sample-history", system.work)
    for example in re.findall(r"```console\n(.*?)```", (DOCS / "allocation-round.md").read_text(), re.DOTALL):
        lines = example.splitlines()
        typed = [line[2:] for line in lines if line.startswith(("$ ", "> "))]
        shown = [line for line in lines if not line.startswith(("$ ", "> "))]
        assert system.lines("bash", "-ec", "\n".join(typed)) == shown
    return system


@pytest.fixture(scope="module")
def figures(centre):
    return json.loads(centre.out("skerry", "review", *PERIOD, "--json"))


@pytest.fixture(scope="module")
def jobs(centre):
    rows = list(csv.DictReader((centre.work / "history.txt").read_text().splitlines(), delimiter="|"))
    for row in rows:
        row.update({key: datetime.fromisoformat(row[key]) for key in ("Submit", "Start", "End")})
    return [row for row in rows if row["Start"] < datetime(2025, 10, 1)]


def hours_of(job):
    seconds = (min(job["End"], datetime(2025, 10, 1)) - job["Start"]).total_seconds()
    return seconds * int(job["AllocTRES"].split("=")[-1]) / 3600


def by(key, rows):
    return {row[key]: row for row in rows}


def open_in_chromium(system, page):
    """The page once its script has run, and what it wrote to the console."""
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--dump-dom",
             f"--user-data-dir={system.top}/chromium", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    done = subprocess.run(["chromium", *flags, page.as_uri()], capture_output=True, text=True, timeout=PATIENCE,
                          check=True)
    return done.stdout.rpartition("</script>")[2], [line for line in done.stderr.splitlines() if "CONSOLE" in line]


def test_use_agrees_with_the_file_and_with_sreport(centre, figures, jobs):
    expected = Counter()
    for job in jobs:
        expected[job["Account"]] += hours_of(job)
    reported = centre.lines("sreport", "-nP", "-M", "tern", "-t", "seconds", "-T", "billing", "cluster",
                            "AccountUtilizationByUser", "start=2025-01-01", "end=2025-10-01",
                            "format=account,login,used")
    totals = {account: int(used) / 3600 for account, user, used in (line.split("|") for line in reported) if not user}
    used = {row["account"]: row["used_hours"] for row in figures["accounts"]}
    assert used == pytest.approx(expected | Counter(root=expected.total())) == totals
    assert sum(row["share_percent"] for row in figures["accounts"] if row["is_project"]) == pytest.approx(100)


def test_waits_and_top_users_are_those_of_the_file(figures, jobs):
    own = [job for job in jobs if job["Account"] == "genomics"]
    waits = sorted((job["Start"] - job["Submit"]).total_seconds() for job in own)
    row = next(row for row in figures["waits"] if row["account"] == "genomics" and row["cpus"] is None)
    assert (row["jobs"], row["median_seconds"]) == (len(own), waits[(len(own) - 1) // 2])
    assert row["p90_seconds"] == waits[-(-9 * len(own) // 10) - 1]
    users = Counter()
    for job in own:
        users[job["User"]] += hours_of(job)
    listed = [row["user"] for row in figures["top_users"] if row["account"] == "genomics"]
    assert listed == [*dict(users.most_common(5))]


def test_a_forecast_continues_the_burn_down(figures):
    climate = by("allocation", figures["allocations"])["climate-2025-01"]
    line = [row["value"] for row in figures["burn_down"] if row["name"] == "climate-2025-01"]
    assert climate["used_hours"] == pytest.approx(by("account", figures["accounts"])["climate"]["used_hours"])
    assert line == sorted(line, reverse=True) and (line[0], line[-1]) == (700_000, pytest.approx(climate["left_hours"]))
    days = (climate["empty_time"] - figures["summary"][0]["end_time"]) / 86400
    assert days == pytest.approx(climate["left_hours"] / climate["hours_per_day"], abs=0.001)


def test_fairshare_is_what_sshare_gives(centre, figures):
    rows = centre.lines("sshare", "-nP", "-M", "tern", "-a", "-U", "-A", "fusion", "--at", "2025-10-01",
                        "-o", "fairshare")[1:]
    last = [row for row in figures["fairshare"] if row["name"] == "fusion"][-1]
    assert last["value"] == pytest.approx(sum(map(float, rows)) / len(rows), abs=1e-5)


def test_csv_has_the_figures_of_json(centre, figures):
    rows = list(csv.DictReader(io.StringIO(centre.out("skerry", "review", *PERIOD, "--csv"))))
    assert [(row["account"], float(row["used_hours"])) for row in rows] == \
        [(row["account"], pytest.approx(row["used_hours"], abs=0.001)) for row in figures["accounts"]]
    assert "choose from summary,decisions" in centre.fails("skerry", "review", "--csv=nothing")


def test_the_page_draws_without_a_console_error_and_names_stay_text(centre):
    centre.write("odd.txt", "JobID|User|Account|Start|Elapsed|NCPUS\n"
                            f"9001|@sum(a1)|{HOSTILE}|2025-02-01T00:00:00|01:00:00|4\n")
    centre.out("skerry", "import", "sacct", "odd.txt", "--cluster", "odd")
    centre.out("skerry", "review", "--end", "2025-03-01", "--half-life", "1-0", "-o", "page.html")
    drawn, console = open_in_chromium(centre, centre.work / "page.html")
    assert console == []
    assert re.findall(r'<section id="(\w+)"', drawn) == \
        ["decisions", "shares", "burnDowns", "fairshare", "waits", "clusters", "topUsers", "proposal"]
    assert drawn.count("<svg") > 10 and not re.search("NaN|undefined|null|Infinity", drawn)
    assert HOSTILE.replace("<", "&lt;").replace(">", "&gt;") in drawn
    assert not re.search(r"(src|href)=\"[^#]|url\(", (centre.work / "page.html").read_text())
    assert f"{HOSTILE},'@sum(a1),4.000" in centre.out("skerry", "review", "-M", "odd", "--csv=top_users")


def test_proposing_todays_shares_changes_nothing(centre):
    centre.write("same.csv", "account,shares\nfusion,20\n")
    replayed = json.loads(centre.out("skerry", "whatif", "--shares", "same.csv", "-M", "tern", "--end", "2025-03-01",
                                     "--json"))
    assert replayed["replays"][0]["jobs"] > 50 and replayed["replays"][0]["skipped_jobs"] == 0
    assert all(row["mean_wait_seconds"] == row["proposed_mean_wait_seconds"] and row["outcome"] == "same"
               for row in replayed["whatif"])


def test_the_local_cluster_is_replayed_on_its_own_nodes(centre):
    """Both want the whole cluster while it is busy, and only their shares tell them apart."""
    cpus = centre.out("sinfo", "-h", "-p", "batch", "-o", "%C").split("/")[-1]
    centre.write("rivals.txt", "JobID|User|Account|Partition|Submit|Start|Elapsed|NCPUS\n" + "".join(
        f"{job}|{account}1|{account}|batch|2024-01-01T00:00:00|2024-01-01T{job:02}:00:00|00:10:00|{cpus}\n"
        for job, account in enumerate(["east", "west"] * 6, 1)))
    centre.out("skerry", "import", "sacct", "rivals.txt")
    centre.write("rivals.csv", "account,shares\nwest,100\n")
    said = centre.out("skerry", "whatif", "--shares", "rivals.csv", "-S", "2024-01-01", "-E", "2024-01-02")
    assert "alpha: replayed 12 jobs on its own slurm.conf\n\n" in said
    waits = {row[1]: row[7:9] for row in map(str.split, said.splitlines()[4:])}
    assert waits["west"][1] < waits["west"][0] and waits["east"][1] > waits["east"][0]


def test_a_cluster_is_replayed_on_the_file_that_conf_names(centre):
    """It has none of the jobs' partitions, and no default one."""
    whatif = "skerry", "whatif", "--half-life", "1-0", "-M", "tern", "--end", "2025-02-01", "--conf", "tern.conf"
    centre.write("tern.nodes", "NodeName=small CPUs=1\nNodeName=t[1-8] CPUs=4096 RealMemory=100000000\n")
    centre.write("tern.conf", "Include tern.nodes\nPartitionName=one Nodes=small\nPartitionName=two Nodes=t[1-8]\n")
    replay = json.loads(centre.out(*whatif, "--json"))["replays"][0]
    assert replay["jobs"] > 20 and replay["skipped_jobs"] == 0
    centre.write("tern.conf", "Include tern.nodes\n")
    assert "no job of cluster tern could run on tern.conf" in centre.fails(*whatif)
    assert '--end: "soon"' in centre.fails(*whatif, "--end", "soon")


def test_jobs_that_the_controller_recorded_are_reviewed_and_replayed(centre):
    centre.admin("add", "user", centre.out("id", "-un"), "account=west", "cluster=alpha")
    first = centre.submit("-A", "west", "-N2", "--wrap", "sleep 1")
    second = centre.submit("-A", "west", "-p", "debug", "-d", f"afterok:{first}", "--array=1", "--wrap", "sleep 1")
    centre.wait_state(second, "COMPLETED")
    review = json.loads(centre.out("skerry", "review", "-S", "now-1hour", "-M", "alpha", "--half-life", "1", "--json"))
    assert review["clusters"][0]["source"] == "current" and by("account", review["accounts"])["west"]["jobs"] == 2
    assert (review["replays"][0]["jobs"], review["replays"][0]["skipped_jobs"]) == (2, 0)


@pytest.mark.parametrize("row, complaint", [
    ("fusoin,5,,,", 'bad.csv:3: account "fusoin" doesn\'t exist'),
    ("fusion,5,10,2027-01-01,2026-01-01", "must end after it starts"),
    ("fusion,5,10,01/02/2027,", 'bad.csv:3: Start: "01/02/2027" could have the day or the month first'),
])
def test_a_spreadsheet_is_applied_whole_or_not_at_all(centre, row, complaint):
    before = centre.out("sacctmgr", "-nP", "show", "association", "format=account,share")
    centre.write("bad.csv", f"account,shares,hours,start,end\nproteins,77,,,\n{row}\n")
    assert complaint in centre.fails("sacctmgr", "-i", "load", "bad.csv")
    assert centre.out("sacctmgr", "-nP", "show", "association", "format=account,share") == before


def test_loading_a_spreadsheet_again_changes_nothing(centre):
    assert "Nothing to change" in centre.admin("load", "2026.csv")


@pytest.mark.root
def test_private_use_is_for_reviewers_and_coordinators(centre):
    centre.admin("add", "user", "bin,sys,games", "account=teaching", "cluster=tern")
    centre.admin("add", "coordinator", "account=fusion", "names=bin")
    centre.admin("modify", "user", "sys", "set", "adminlevel=reviewer")
    review = ("skerry", "review", *PERIOD, "--json")
    assert "reviewers and coordinators" in centre.fails(*review, user="games")
    assert "climate" in centre.out(*review, user="sys")
    coordinated = centre.out(*review, user="bin")
    assert "fus1" in coordinated and not re.search("climate|cli1", coordinated)
    assert "denied" in centre.fails("skerry", "whatif", *PERIOD, "--half-life", "1-0", user="bin")
    assert "denied" in centre.fails("skerry", "import", "sacct", "history.txt", user="sys")


def test_a_what_if_replays_the_job_that_was_waiting_when_the_period_began(start_system):
    system = start_system()
    system.write("past.txt", "JobID|User|Account|Submit|Start|Elapsed|NCPUS\n"
                             "1|ann|phys|2025-02-01T00:00:00|2025-02-01T00:10:00|01:00:00|1\n")
    system.out("skerry", "import", "sacct", "past.txt", "--cluster", "old")
    replay = system.run("skerry", "whatif", "--half-life=1-0", "--start=2025-02-01T00:10:00", "--end=2025-03-01")
    assert "replayed 1 job" in replay.stdout + replay.stderr
