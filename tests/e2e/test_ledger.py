"""Every second of use is counted once, and sacct, sreport, sshare and the controllers' counters agree on it."""

import json
import math
import random
import time
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from harness import ALPHA, wait_for, wait_until
from playback import Playback, Run, administer, proto, resources, sql, stamp
from wire import Session, connect, setting

CONFS = [ALPHA]
HOUR, DAY = 3600, 86400
ZONE = "America/New_York"
CLOCKS_GO_BACK = 1762063200  # 2025-11-02, 02:00 in that zone
TEN = 1741600800  # 2025-03-10T10:00:00


def at(minutes):
    return TEN + 60 * minutes


def add_accounts(system, cluster, tree):
    """tree maps each account to its parent. daemon and bin may use them all."""
    for account, parent in tree.items():
        administer(system, "add", "account", account, f"parent={parent}", f"cluster={cluster}")
    administer(system, "add", "user", "daemon,bin", f"account={','.join(tree)}", f"cluster={cluster}")


def figures(lines):
    """Sums the last column by the others, and leaves out zeros."""
    totals = Counter()
    for line in lines:
        *names, figure = line.split("|")
        totals[tuple(name.strip() for name in names)] += int(figure)
    return +totals


def reported(system, cluster, start, end, **options):
    return figures(system.lines("sreport", "-nP", "-t", "seconds", "-M", cluster, "cluster", "AccountUtilizationByUser",
                                f"start={start}", f"end={end}", "format=account,login,used", **options))


def shared(system, cluster, *options):
    lines = system.lines("sshare", "-nPa", "-M", cluster, "-o", "account,user,rawusage", *options)
    return figures(line for line in lines if line != f"CLUSTER: {cluster}")


def charged(runs, weigh):
    """What weigh gives for each run, added to its association and to each account on its path."""
    totals = Counter()
    for run in runs:
        for key in [(account, "") for account in run.path] + [(run.path[-1], run.user)]:
            totals[key] += weigh(run)
    return +totals


def integral(run, since, until, half_life):
    """The run's decayed CPU-seconds, by Simpson's rule and not by the formula that is under test."""
    total = 0
    for first, last in run.spans:
        first, last = max(first, since), min(last or until, until)
        steps = 2 * (1 + (last - first) // 4000)
        for step in range(steps + 1 if first < last else 0):
            weight = 1 if step in (0, steps) else 2 + 2 * (step % 2)
            width = (last - first) / steps
            total += weight * 2 ** ((first + step * width - until) / half_life) * width / 3
    return total * run.cpus


def counted(cluster, when, half_life, name="usage"):
    """What a controller makes of the counters that it was sent, by account, user and QOS."""
    totals = {}
    for key, entry in cluster.usage.items():
        for counter in (counter for counter in entry.counters if counter.name == name):
            left = 2 ** ((entry.at - when) / half_life) if half_life else 1
            growth = half_life / math.log(2) * (1 - left) if half_life else when - entry.at
            totals[key] = counter.value * left + counter.rate * growth
    return {key: value for key, value in totals.items() if value > 1e-3}


def random_history(chance, first, last, path_at):
    """Jobs of seconds to weeks, some suspended and some requeued."""
    runs = []
    for job in range(1, 121):
        clock, cpus = chance.randrange(first, last), chance.choice([1, 2, 7, 64])
        user, account = chance.choice(["daemon", "bin"]), chance.choice(["optics", "waves", "chem"])
        count = chance.choice([1, 1, 1, 2, 3])
        for number in range(count):
            spans = []
            for _ in range(chance.choice([1, 1, 2, 3])):
                spans.append([clock, clock + chance.randrange(chance.choice([2, HOUR, DAY, 9 * DAY]))])
                clock = spans[-1][1] + chance.randrange(1, 2 * HOUR)
            runs.append(Run(job, spans, cpus, user, path_at(account, spans[0][0]), number,
                            "COMPLETED" if number == count - 1 else "REQUEUED"))
    return runs


def as_known(runs, now, chance):
    """The runs as a controller knows them at a time. Of some, the node has not yet reported an end that has come."""
    known = []
    for run in (run for run in runs if run.spans[0][0] <= now):
        spans = [[first, last if last <= now else None] for first, last in run.spans if first <= now]
        if spans[-1][0] > now - 12 * DAY and chance.random() < 0.3:
            spans[-1][1] = None
        state = run.state if spans == run.spans else "SUSPENDED" if spans[-1][1] else "RUNNING"
        known.append(Run(run.id, spans, run.cpus, run.user, run.path, run.number, state))
    return known


def local(when):
    return datetime.fromtimestamp(when, ZoneInfo(ZONE)).strftime("%FT%T")


def check_window(system, cluster, runs, start, end):
    zone = {"env": {"TZ": ZONE}}
    expected = charged(runs, lambda run: run.cpus * run.seconds(start, end, cluster.now))
    assert reported(system, cluster.name, local(start), local(end), **zone) == expected
    listed = figures(system.lines("sacct", "-nPaXDT", "-M", cluster.name, "-S", local(start), "-E", local(end),
                                  "-o", "account,user,cputimeraw", **zone))
    assert listed == {key: seconds for key, seconds in expected.items() if key[1]}

    present = [run for run in runs if run.seconds(start, end, cluster.now)
               or any(start <= first == last < end for first, last in run.spans)]
    for options, weigh in ((["PrintJobCount"], lambda run: 1),
                           ([], lambda run: run.cpus * run.seconds(start, end, cluster.now))):
        lines = system.lines("sreport", "-nP", "-t", "seconds", "-M", cluster.name, "job", "SizesByAccount",
                             "grouping=2,7,64", f"start={local(start)}", f"end={local(end)}", *options, **zone)
        for column, cpus in enumerate((1, 2, 7, 64), 2):
            shown = sum(int(line.split("|")[column]) for line in lines)
            assert shown == sum(weigh(run) for run in present if run.cpus == cpus)


def check_decay(system, cluster, runs, half_life, past):
    for when in (cluster.now, past):
        expected = charged(runs, lambda run: integral(run, 0, when, half_life))
        shown = shared(system, cluster.name, "--at", stamp(when))
        assert all(shown[key] == pytest.approx(expected[key], rel=1e-6, abs=1) for key in shown | expected)
    cluster.wait_for_usage()
    expected = charged(runs, lambda run: integral(run, 0, cluster.now, half_life))
    sent = counted(cluster, cluster.now, half_life)
    assert all(sent.get((*key, ""), 0) == pytest.approx(expected[key], rel=1e-6, abs=0.01) for key in expected)
    assert sent["", "", "normal"] == pytest.approx(expected["root", ""], rel=1e-6)


def wait_for_rollups(system, cluster):
    """The days are summed last."""
    query = f"SELECT max(start_time) > {cluster.now - 3 * DAY} FROM days WHERE cluster = '{cluster.name}'"
    wait_for("t", lambda: sql(system, query))


@pytest.mark.parametrize("seed", [1, 2])
def test_all_reports_agree_on_a_random_history(system, seed):
    chance, half_life = random.Random(seed), 5 * DAY
    first, moved, last = CLOCKS_GO_BACK - 80 * DAY, CLOCKS_GO_BACK - 30 * DAY, CLOCKS_GO_BACK + 5 * DAY

    def path_at(account, when):
        middle = {"optics": ["phys"], "waves": ["phys" if when < moved else "chem"], "chem": []}
        return ("root", *middle[account], account)

    history = random_history(chance, first, last, path_at)
    with Playback(system, f"plain{seed}", first, batch_size=37) as plain, \
            Playback(system, f"fading{seed}", first, batch_size=90, half_life=half_life) as fading:
        add_accounts(system, f"{plain.name},{fading.name}",
                     {"phys": "root", "chem": "root", "optics": "phys", "waves": "chem"})
        told = []
        for phase, now in enumerate((moved + 9 * DAY + 123, CLOCKS_GO_BACK + DAY + 4567, last + 90 * DAY)):
            runs = as_known(history, now, chance)
            news = [run for run in runs if run not in told]
            told = runs
            chance.shuffle(news)
            for cluster in (plain, fading):
                cluster.record(*news, now=now)
            if phase == 1:
                system.restart("dbd" if seed % 2 else "postgres")
                fading.restart()
            check_window(system, plain, runs, first, now + DAY)
            wait_for_rollups(system, plain)
            wait_for_rollups(system, fading)

            check_window(system, plain, runs, first + chance.randrange(DAY), now - chance.randrange(DAY))
            check_window(system, plain, runs, CLOCKS_GO_BACK - 3 * HOUR - 7, CLOCKS_GO_BACK + 2 * HOUR + 11)
            total = charged(runs, lambda run: run.cpus * run.seconds(0, now, now))
            assert shared(system, plain.name) == total
            plain.wait_for_usage()
            assert {key[:2]: value for key, value in counted(plain, now, 0).items() if key[0]} == total
            check_decay(system, fading, runs, half_life, chance.randrange(first + 10 * DAY, moved))


def test_late_news_of_a_wait_or_an_outage_changes_days_that_were_summed(system):
    def waited(job, day, wait, cpus):
        start = TEN + day * DAY
        since = start - wait
        return Run(job, [[start, start + HOUR]], cpus, view={"submit_time": since, "eligible_time": since})

    def observe():
        start, end = stamp(TEN - 5 * DAY), stamp(cluster.now)
        line = system.out("sreport", "-nP", "-t", "seconds", "-M", "late", "cluster", "utilization", f"start={start}",
                          f"end={end}", "format=allocated,down,planned,overcommitted")
        review = json.loads(system.run("skerry", "review", "-M", "late", "-S", start, "-E", end, "--json").stdout)
        return [*map(int, line.split("|")), *(review["waits"][0][key] for key in ("jobs", "median_seconds"))]

    with Playback(system, "late", TEN - 5 * DAY) as cluster:
        cluster.record(waited(1, 0, 2 * DAY, 1), waited(2, 3, 10, 2), waited(3, 9, DAY, 4), now=TEN + 10 * DAY)
        wait_for_rollups(system, cluster)
        assert observe() == [7 * HOUR, 0, 6 * DAY + 20, 0, 3, DAY]

        writer_of_first_day = "SELECT xmin FROM days WHERE cluster = 'late' ORDER BY start_time LIMIT 1"
        summed = sql(system, writer_of_first_day)
        cluster.tell({"job": waited(1, 0, 2 * DAY, 1).job()["job"] | {"state": "FAILED"}})
        assert observe() == [7 * HOUR, 0, 6 * DAY + 20, 0, 3, DAY]
        assert sql(system, writer_of_first_day) == summed

        cluster.tell(waited(2, 3, 3 * DAY, 2).job())
        assert observe() == [7 * HOUR, 0, 12 * DAY, 0, 3, 2 * DAY]
        cluster.tell(now=TEN + 20 * DAY)
        wait_for_rollups(system, cluster)

        cluster.tell({"outage": {"node": "n1", "start_time": TEN + DAY, "end_time": TEN + DAY + 50,
                                 "resources": resources(cpu=99)}})
        assert observe() == [7 * HOUR, 99 * 50, 12 * DAY - 50, 50, 3, 2 * DAY]
        cluster.tell(now=TEN + 30 * DAY)
        wait_for_rollups(system, cluster)
        assert observe() == [7 * HOUR, 99 * 50, 12 * DAY - 50, 50, 3, 2 * DAY]


def test_each_waiting_task_of_an_array_counts_as_planned(system):
    def waiting(tasks):
        return Run(1, [[TEN, None]], cpus=2, state="PENDING", view={"array": {"id": 1, "pending": tasks}}).job()

    def planned():
        return system.out("sreport", "-nP", "-t", "seconds", "-M", "arrays", "cluster", "utilization",
                          f"start={stamp(TEN)}", f"end={stamp(TEN + HOUR)}", "format=planned")

    with Playback(system, "arrays", TEN - DAY) as cluster:
        cluster.tell(waiting("1-4,9"), now=TEN + HOUR)
        assert planned() == str(5 * 2 * HOUR)
        cluster.tell(waiting("9"))
        assert planned() == str(2 * HOUR)


def test_use_goes_on_fading_after_the_reset_of_somebody_else(system):
    with Playback(system, "others", TEN, half_life=DAY) as cluster:
        add_accounts(system, "others", {"idle": "root"})
        run = Run(1, [[at(0), at(60)]], cpus=8, path=("root", "idle"))
        cluster.record(run, now=TEN + 3 * DAY)
        sql(system, "INSERT INTO usage_resets (cluster, at, account, user_name)"
                    f" VALUES ('others', {TEN + DAY}, 'idle', 'bin')")
        assert shared(system, "others", "--at", stamp(cluster.now))["idle", "daemon"] == pytest.approx(
            integral(run, 0, cluster.now, DAY), abs=1)


def test_a_requeued_job_has_a_row_for_each_run_and_is_charged_for_both(system):
    with Playback(system, "requeue", TEN) as cluster:
        cluster.record(Run(7, [[at(1), at(2)]], cpus=2, state="REQUEUED"), Run(7, [[at(5), at(7)]], cpus=2, number=1),
                       now=at(10))
        listing = ("sacct", "-nPX", "-M", "requeue", "-j", "7", "-o", "state,cputimeraw")
        assert system.lines(*listing, "-D") == ["REQUEUED|120", "COMPLETED|240"]
        assert system.lines(*listing) == ["COMPLETED|240"]
        assert reported(system, "requeue", stamp(TEN), stamp(at(60)))["root", ""] == 360
        assert shared(system, "requeue")["root", ""] == 360


def test_a_real_job_that_is_suspended_and_requeued_is_charged_what_sacct_shows(system):
    def elapsed():
        return int(system.recorded(job, "elapsedraw"))

    job = system.submit("-n2", "--requeue", "--wrap", "sleep 600")
    wait_until(elapsed, "a second of the first run")
    for action in ("suspend", "resume", "requeuehold"):
        system.out("scontrol", action, job)
    system.wait_state(job, "PENDING")
    system.out("scontrol", "release", job)
    wait_until(elapsed, "a second of the second run")
    system.out("scancel", job)
    system.wait_state(job, "CANCELLED")

    runs = figures(system.lines("sacct", "-nPXD", "-j", job, "-o", "state,cputimeraw"))
    assert [state.split()[0] for state, in runs] == ["REQUEUED", "CANCELLED"]
    assert reported(system, "alpha", "now-1hour", "now+1hour")["root", ""] == runs.total()
    assert shared(system, "alpha")["root", ""] == runs.total()


def test_a_window_of_minutes_is_exact_a_minute_after_it_closes(system):
    with Playback(system, "minutes", TEN) as cluster:
        cluster.record(Run(1, [[at(36), at(39)]], cpus=2), now=at(41))
        assert reported(system, "minutes", stamp(at(35)), stamp(at(40)))["root", ""] == 360
        assert reported(system, "minutes", stamp(at(38) + 59), stamp(at(40)))["root", ""] == 2


def test_usage_stays_with_an_account_whatever_becomes_of_the_tree(system):
    with Playback(system, "moves", TEN) as cluster:
        add_accounts(system, "moves", {"old": "root", "new": "root", "team": "old"})
        cluster.record(Run(1, [[at(0), at(1)]], path=("root", "old", "team")), now=at(2))
        administer(system, "modify", "account", "team", "set", "parent=new")
        cluster.record(Run(2, [[at(2), at(4)]], path=("root", "new", "team")), now=at(5))
        expected = {("root", ""): 180, ("old", ""): 60, ("new", ""): 120, ("team", ""): 180, ("team", "daemon"): 180}
        assert shared(system, "moves") == expected

        administer(system, "delete", "account", "team")
        assert reported(system, "moves", stamp(TEN), stamp(at(5))) == expected
        assert shared(system, "moves") == {key: value for key, value in expected.items() if key[0] != "team"}


def test_a_reset_clears_fairshare_from_then_on_and_changes_no_report(system):
    with Playback(system, "resets", TEN) as cluster:
        add_accounts(system, "resets", {"lab": "root"})
        cluster.record(Run(1, [[at(0), at(1)]], path=("root", "lab")),
                       Run(2, [[at(0), at(2)]], path=("root", "lab"), user="bin"), now=at(5))
        administer(system, "modify", "user", "bin", "where", "cluster=resets", "account=lab", "set", "RawUsage=0")

        left = {("root", ""): 60, ("lab", ""): 60, ("lab", "daemon"): 60}
        assert shared(system, "resets") == left
        wait_for({(*key, ""): 60 for key in left} | {("", "", "normal"): 180}, lambda: counted(cluster, at(5), 0))
        assert shared(system, "resets", "--at", stamp(at(5)))["lab", ""] == 180
        assert reported(system, "resets", stamp(TEN), stamp(at(5)))["lab", ""] == 180


def test_a_new_period_clears_all_but_a_qos_that_does_not_decay(system):
    today = int(time.time()) // DAY * DAY
    with Playback(system, "periods", today - 3 * DAY, half_life=DAY) as cluster:
        administer(system, "add", "qos", "banked", "flags=NoDecay")
        cluster.record(Run(1, [[today - 2 * DAY, today - 2 * DAY + 100]], qos="banked", factor=0.5),
                       Run(2, [[today - 2 * DAY, today - 2 * DAY + 100]]), now=today)
        cluster.wait_for_usage()
        assert counted(cluster, today, DAY)["", "", "normal"] == pytest.approx(25, rel=0.001)

        cluster.restart(usage_reset_period="DAILY")
        cluster.wait_for_usage()
        sql(system, f"UPDATE feeds SET reset_until = {today - 1} WHERE cluster = 'periods'")
        cluster.restart()
        wait_for({("", "", "banked"): 50}, lambda: counted(cluster, today, 0, "cpu"))


def test_what_a_wiped_controller_left_running_ends_at_its_last_word(system):
    with Playback(system, "wiped", TEN) as cluster:
        cluster.record(Run(1, [[at(0), None]], state="RUNNING"), now=at(3))
        listing = ("sacct", "-nPX", "-M", "wiped", "-j", "1,2", "-o", "state,elapsedraw")
        assert system.lines(*listing) == ["RUNNING|180"]

        with cluster.lock:
            cluster.restart(wiped=True)
            cluster.record(Run(2, [[at(50), at(51)]]), now=at(60))
        assert system.lines(*listing) == ["NODE_FAIL|180", "COMPLETED|60"]
        assert reported(system, "wiped", stamp(TEN), stamp(at(60)))["root", ""] == 240


def test_an_answer_names_the_cluster_whose_recent_history_it_lacks(system):
    with Playback(system, "silent", TEN) as cluster:
        cluster.record(Run(1, [[at(0), None]], state="RUNNING"), now=at(3))
        assert system.lines("sacct", "-nPX", "-M", "silent", "-j", "1", "-o", "elapsedraw") == ["180"]

    done = system.run("sacct", "-nPX", "-M", "silent", "-j", "1", "-o", "elapsedraw")
    assert (done.returncode, done.stdout) == (0, "180\n")
    assert "cluster silent" in done.stderr and f"since {stamp(at(3))}" in done.stderr
    assert reported(system, "silent", stamp(TEN), stamp(at(2)))["root", ""] == 120


def test_nothing_that_a_controller_sends_stalls_its_feed(system):
    with Playback(system, "odd", TEN) as cluster:
        named = Run(1, [[at(0), at(1)]], wckey="'; DROP TABLE segments; --\"{,}\\" * 500,
                    view={"spec": {"name": "@@@"}})
        unsound = Run(2, [[at(1), at(0)]], factor=math.nan, view={"elapsed": 0})
        cluster.record(named, unsound)
        cluster.tell(cluster.outbox[0].replace(b"@@@", b"a\xff\x1b"), b"\xff\xff", b"")
        cluster.record(Run(3, [[at(2), at(3)]]), now=at(5))

        assert system.lines("sacct", "-nPX", "-M", "odd", "-j", "1,2,3", "-o", "jobname") == ["a??", "job", "job"]
        assert shared(system, "odd")["root", ""] == 120


def test_an_edit_that_is_retried_after_a_restart_acts_once(system):
    def send(key):
        edit = proto("AdminEdit")(action="ADD", entity="qos", conditions=[{"name": "once"}])
        request = proto("Envelope")(verb="ADMIN_EDIT", id=1, key=key, body=edit.SerializeToString())
        session = Session()
        with connect(setting(system, "FeddPort")) as link:
            link.sendall(session.credential(system) + session.seal(request.SerializeToString()))
            return proto("Envelope").FromString(session.answer(link))

    first = send(b"k" * 16)
    administer(system, "delete", "qos", "once")
    system.restart("dbd")
    assert first.body and send(b"k" * 16).body == first.body
    assert system.lines("sacctmgr", "-nP", "show", "qos", "once") == []


def test_purging_removes_jobs_and_changes_no_total(start_system):
    system, now = start_system(ALPHA), int(time.time())
    runs = [Run(1, [[now - 40 * DAY, now - 39 * DAY]]), Run(2, [[now - 9 * DAY, now - 8 * DAY]]),
            Run(3, [[now - DAY, now]])]
    with Playback(system, "aged", now) as cluster:
        cluster.record(*runs)
        cluster.tell(*(run.step(0) for run in runs))
        listing = ("sacct", "-nP", "-M", "aged", "-j", "1,2,3", "-o", "jobid")
        assert len(system.lines(*listing)) == 6

        with (system.dir / "run/slurmdbd.conf").open("a") as conf:
            conf.write("PurgeJobAfter=1month\nPurgeStepAfter=3days\n")
        system.restart("dbd")
        wait_for(["2", "3", "3.0"], lambda: system.lines(*listing))
        administer(system, "roll", stamp(now - 50 * DAY))
        assert reported(system, "aged", stamp(now - 50 * DAY), stamp(now))["root", ""] == 3 * DAY
        assert shared(system, "aged")["root", ""] == 3 * DAY


def test_a_database_from_a_later_release_is_refused(system):
    system.kill("dbd")
    sql(system, "INSERT INTO schema_migration VALUES (999, '999_future')")
    refusal = system.fails("skerry-dbd", "-D", "-f", system.dir / "run/slurmdbd.conf")
    sql(system, "DELETE FROM schema_migration WHERE version = 999")
    system.up()
    assert "schema version 999" in refusal


def test_a_batch_from_further_on_never_makes_the_database_skip_changes(system):
    """Such a batch is on its way when a database is restored from a backup."""
    with Playback(system, "ahead", TEN) as cluster:
        listing = ("sacct", "-nPX", "-M", "ahead", "-j", "1,2", "-o", "elapsedraw")
        cluster.record(Run(1, [[at(0), at(1)]]), now=at(1))
        assert system.lines(*listing) == ["60"]
        with cluster.lock:
            later = len(cluster.outbox) + 2
            cluster.send(f"{cluster.site}.dbd", "FEED_BATCH", proto("FeedBatch")(
                after={"incarnation": cluster.incarnation, "number": later}, head=later, as_of=at(1)))
            system.out("sacct", "-M", "alpha")
            cluster.record(Run(2, [[at(1), at(3)]]), now=at(3))
        assert system.lines(*listing) == ["60", "120"]


def test_billing_is_reported_against_what_the_nodes_would_be_billed(system):
    window = ("start=now-1hour", "end=now+1hour")
    assert system.out("sreport", "-nP", "-T", "billing", "cluster", "utilization", *window, "format=trescount") == "16"


def test_clusters_and_reservations_have_the_billing_of_their_nodes(start_system):
    system = start_system("ClusterName=solo\nNodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
                          "PartitionName=dear Nodes=n2 TRESBillingWeights=CPU=3\n")

    def billing(subject, fields):
        return [int(figure) for figure in system.out(
            "sreport", "-nP", "-t", "seconds", "-T", "billing", subject, "utilization", "start=now-1hour",
            "end=now+1hour", f"format={fields}").split("|") if figure]

    system.out("scontrol", "create", "reservation", "reservationname=repair", "nodes=n2", "starttime=now",
               "duration=60", "users=root", "flags=maint")
    wait_until(lambda: any(billing("cluster", "planneddown")), "a second of maintenance")

    count, had, down, idle = billing("cluster", "trescount,reported,planneddown,idle")
    assert (count, had % 16, down % 12, down + idle) == (4 + 12, 0, 0, had)
    assert billing("reservation", "trescount") == [12]

    system.kill("ctld-solo")
    sql(system, "UPDATE tenancies SET resource_names = '{cpu}', resource_counts = '{4}'")  # as 0.1.0 stored it
    assert "8" == system.run("sreport", "-nP", "-T", "billing", "reservation", "utilization", "start=now-1hour",
                             "end=now+1hour", "format=trescount").stdout.strip()
