"""A year's history: how fast dbd stores it, and how fast sacct, sreport, sshare, skerry review and sacctmgr are then.

The full size is 1,000,000 jobs of 5,000 users in 250 accounts. Larger sizes have more jobs of the same people.
It takes 2.2 GB of disk, in the folder for temporary files, for each million.
"""

import json
import math
import os
import re
import select
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import ALPHA, System, stage_programs
from playback import proto, sql, stamp
from scale.figures import Figure, check
from scale.year import DAY, Backlog, Year

CLUSTER = "past"
REPORT_TARGET = "under the GROUP BY, or 1 s"
GROUP_BY = ("SELECT charge, sum(resource_counts[array_position(resource_names, 'cpu')] * (end_time - start_time))"
            f" FROM segments WHERE cluster = '{CLUSTER}' GROUP BY charge")
SHOWN_COLUMNS = "id, name, partition, account, cpu_count, state"


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def run(system: System, *argv: object) -> tuple[float, float]:
    """Runs a command into the file out, however long it takes. Returns its seconds and the most memory that it had."""
    with (system.work / "out").open("w") as output:
        began, peak = time.monotonic(), 0.0
        with system.spawn(*argv, stdout=output) as child, os.fdopen(os.pidfd_open(child.pid)) as process:
            while not select.select([process], [], [], 0.02)[0]:
                peak = max(peak, peak_megabytes(child.pid))
            seconds, errors = time.monotonic() - began, child.communicate()[1]
    check(child.returncode == 0 and not errors, f"{argv} exited with {child.returncode}: {errors}")
    return seconds, peak


def timed(system: System, *argv: object) -> tuple[float, list[list[str]]]:
    """The median seconds of three runs, and the cells of the output."""
    seconds = statistics.median(run(system, *argv)[0] for _ in range(3))
    return seconds, [line.strip().split("|") for line in (system.work / "out").read_text().splitlines()]


def psql(system: System, statement: str) -> tuple[object, ...]:
    return "psql", "-XAtq", "-h", system.dir / "db", "-U", "skerry", "-c", statement, "postgres"


def real_records(system: System) -> list[Any]:
    """What the controller tells dbd of an ordinary job, and of its batch step."""
    system.admin("add", "account", "first")
    system.admin("add", "user", system.out("id", "-un"), "account=first")
    job = system.submit("-W", "-A", "first", "-t", "10", "-J", "simulation",
                        system.write("run.sh", "#!/bin/sh\n"))
    check(system.recorded(job) == "COMPLETED", "a real job did not complete")
    return [proto(view).FromString(bytes.fromhex(sql(system, f"SELECT encode(record, 'hex') FROM {table} LIMIT 1")))
            for view, table in (("JobView", "job_runs"), ("StepView", "job_steps"))]


def administer(system: System, year: Year) -> Iterator[Figure]:
    """On alpha, whose real controller has to confirm each edit."""
    seconds, _ = run(system, "sacctmgr", "-i", "load", system.write("alpha.cfg", year.associations("alpha")))
    yield Figure("sacctmgr load of every association", seconds * 1000, "ms", "950")
    times = [run(system, "sacctmgr", "-i", "add", "user", f"late{user}", "account=project0")[0] for user in range(5)]
    yield Figure("sacctmgr add user after it", statistics.median(times) * 1000, "ms", "70")
    listed = system.lines("sacctmgr", "-nP", "show", "associations", "cluster=alpha", "format=user")
    check(sum(user.startswith(("user", "late")) for user in listed) == year.users + 5, "associations are missing")


def store(system: System, cluster: Backlog, year: Year) -> Iterator[Figure]:
    run(system, "sacctmgr", "-i", "load", system.write("past.cfg", year.associations(CLUSTER)))
    cluster.play(year.upkeep(), year.start)
    numbers, live = range(1, year.count + 1), min(year.count // 10, 50_000)
    seconds = cluster.play(year.finished(numbers[:-live]), year.end - DAY)
    yield Figure("jobs stored from a backlog", (year.count - live) / seconds, "jobs/s")
    seconds = cluster.play(year.live(numbers[-live:]), year.end)
    yield Figure("jobs stored as they wait, run and end", live / seconds, "jobs/s", "5,000")

    began = time.monotonic()
    while sql(system, f"SELECT max(start_time) >= {year.end - 3 * DAY} FROM days WHERE cluster = '{CLUSTER}'") != "t":
        check(time.monotonic() - began < 120 + year.count / 2000, "dbd did not sum the year")
        time.sleep(0.5)
    yield Figure("summing the year in the background, for a job", (time.monotonic() - began) / year.count * 1e6, "us")
    run(system, *psql(system, "VACUUM ANALYZE"))  # as autovacuum has, in a database that took a year to fill
    tables = "'job_runs', 'job_steps', 'segments', 'charges', 'rollups', 'size_rollups', 'days'"
    size = sql(system, f"SELECT sum(pg_total_relation_size(name)) FROM unnest(ARRAY[{tables}]) AS name")
    yield Figure("database, for a job with its batch step", int(size) / year.count, "bytes")


def copy_seconds(system: System, columns: str) -> float:
    """The rows are thrown away, so that psql never waits for a disk."""
    program, *options = psql(system, f"COPY (SELECT {columns} FROM job_runs WHERE cluster = '{CLUSTER}') TO STDOUT")
    return run(system, program, "-o", os.devnull, *options)[0]


def list_jobs(system: System, year: Year) -> Iterator[Figure]:
    copied = {columns: copy_seconds(system, columns) for columns in (SHOWN_COLUMNS, "*")}
    Path(f"/proc/{system.pid('dbd')}/clear_refs").write_text("5")  # its peak starts again from what it holds now
    seconds, peak = run(system, "sacct", "-a", "-X", "-M", CLUSTER, "-S", stamp(year.start), "-E", stamp(year.end))
    with (system.work / "out").open() as listing:
        ids = (int(line.split(None, 1)[0]) for line in listing if line[0].isdigit())
        check(sum(job == number for number, job in enumerate(ids, 1)) == year.count, "sacct did not list every job")
    yield Figure("sacct -a -X for the year", seconds, "s")
    yield Figure("  for a job", seconds / year.count * 1e6, "us")
    yield Figure("  against psql copying the same rows", seconds / copied["*"], "x", "3")
    yield Figure("  against psql copying only the columns shown", seconds / copied[SHOWN_COLUMNS], "x")
    yield Figure("  memory of sacct", peak, "MB", "100")
    yield Figure("  memory of dbd", peak_megabytes(system.pid("dbd")), "MB", "100")


def expected_reports(year: Year) -> Iterator[tuple[str, dict[tuple[str, ...], int]]]:
    """Each sreport, with the figure that it must show for each line's names."""
    by_account: Counter[tuple[str, ...]] = Counter()
    by_wckey: Counter[tuple[str, ...]] = Counter()
    by_user = {(f"user{user}",): seconds for user, seconds in year.totals.cpu_seconds.items()}
    for user, seconds in year.totals.cpu_seconds.items():
        by_account.update({(account, "", ""): seconds for account in year.path(user)})
        by_account[year.path(user)[-1], f"user{user}", ""] = seconds
        by_wckey.update({(f"key{user % 3}", login): seconds for login in ("", f"user{user}")})
    yield "cluster AccountUtilizationByUser format=account,login,proper,used", by_account
    yield "cluster UserUtilizationByAccount format=login,used", by_user
    yield "cluster UserUtilizationByWCKey format=login,used", by_user
    yield "cluster WCKeyUtilizationByUser format=wckey,login,used", by_wckey
    yield "user TopUsage format=login,used", dict(Counter(by_user).most_common(10))
    yield "reservation Utilization format=name,idle", {("service",): 12 * 2 * 3600 * 64}


def report(system: System, year: Year) -> Iterator[Figure]:
    totals = year.totals

    def sreport(words: str) -> tuple[Figure, list[list[str]]]:
        seconds, rows = timed(system, "sreport", "-nP", "-t", "seconds", "-M", CLUSTER, *words.split(),
                              f"start={stamp(year.window[0])}", f"end={stamp(year.window[1])}")
        return Figure(f"sreport {' '.join(words.split()[:2])}", seconds, "s", REPORT_TARGET), rows

    for words, expected in expected_reports(year):
        figure, rows = sreport(words)
        shown: Counter[tuple[str, ...]] = Counter()
        for *names, seconds in rows:
            shown[tuple(names)] += int(seconds)
        check(shown == expected, f"{figure.name} is wrong")
        yield figure

    figure, [row] = sreport("cluster Utilization format=allocated,down,planned,overcommitted")
    allocated, down, planned, overcommitted = map(int, row)
    check((allocated, down, planned + overcommitted) == (totals.cpu_seconds.total(), totals.down, totals.wanted),
          f"{figure.name} is wrong")
    yield figure

    for kind in ("SizesByAccount", "SizesByWCKey", "SizesByAccountAndWCKey"):
        figure, rows = sreport(f"job {kind} FlatView PrintJobCount grouping=individual")
        counts = [sum(map(int, column)) for column in list(zip(*rows))[2:-1]]
        check(counts == [count for _, count in sorted(totals.jobs.items())], f"{figure.name} is wrong")
        yield figure


def weigh(system: System, year: Year) -> Iterator[Figure]:
    seconds, rows = timed(system, "sshare", "-nPa", "-M", CLUSTER, "--at", stamp(year.moment), "-o", "user,rawusage")
    shown = {row[0]: int(row[1]) for row in rows if row[0].startswith("user")}
    check(all(math.isclose(shown[f"user{user}"], year.totals.faded[user], rel_tol=1e-6, abs_tol=1)
              for user in range(year.users)), "sshare --at is wrong")
    yield Figure("sshare --at", seconds, "s", REPORT_TARGET)

    review = ("skerry", "review", "-M", CLUSTER, "-S", stamp(year.window[0]), "-E", stamp(year.window[1]))
    seconds, _ = timed(system, *review, "-o", "review.html")
    run(system, *review, "--json")
    figures, waits = json.loads((system.work / "out").read_text()), sorted(year.totals.waits)
    check(math.isclose(figures["summary"][0]["used_hours"] * 3600, year.totals.cpu_seconds.total(), rel_tol=1e-6),
          "the review's use is wrong")
    check([figures["waits"][0][name] for name in ("jobs", "median_seconds", "p90_seconds")]
          == [len(waits), *(waits[-(-len(waits) * tenths // 10) - 1] for tenths in (5, 9))],
          "the review's waits are wrong")
    yield Figure("skerry review", seconds, "s", REPORT_TARGET)


def measure_on(system: System, size: float) -> Iterator[Figure]:
    year = Year(size, int(time.time()), *real_records(system))
    yield from administer(system, year)
    with Backlog(system, CLUSTER, year) as cluster:
        yield from store(system, cluster, year)
        yield from list_jobs(system, year)
        yield Figure("one raw GROUP BY over the ledger", timed(system, *psql(system, GROUP_BY))[0], "s")
        yield from report(system, year)
        yield from weigh(system, year)


def measure(programs: Path, size: float) -> Iterator[Figure]:
    stage = stage_programs(programs.parent)
    try:
        with System(ALPHA) as system:
            system.shows_logs = False
            system.up()
            yield from measure_on(system, size)
    finally:
        shutil.rmtree(stage)
