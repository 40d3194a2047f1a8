"""Holds what the system says to what the users were told and what the jobs wrote down."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from harness import System

from .record import Note, read_notes
from .sites import ACCOUNT, FUNDED, SITES
from .workload import Order, Workload

Run = tuple[str, str, int]  # a submission's name, a task and the number of the run
LAUNCH_SECONDS = 10  # that a run may be charged beyond what its script saw of it


@dataclass
class Row:
    """What sacct says of a run."""

    cluster: str
    account: str
    state: str
    elapsed: int
    cpu_seconds: int


class Audit:
    def __init__(self, system: System, workload: Workload, orphans: set[Run]) -> None:
        self.system, self.orders, self.orphans = system, workload.orders, orphans
        self.notes = read_notes(workload.record)
        self.events: dict[Run, dict[str, Note]] = defaultdict(dict)
        self.runs: dict[tuple[str, str], list[Note]] = defaultdict(list)  # each task's starts
        for note in self.notes:
            self.events[note.name, note.task, note.run][note.event] = note
            if note.event == "start":
                self.runs[note.name, note.task].append(note)
        self.rows: dict[tuple[str, str], list[Row]] = defaultdict(list)  # each task's runs, in order
        for line in sorted(system.lines("sacct", "-M", "all", "-anXPD", "-S", "now-1days", "-o",
                                        "start,jobname,jobid,nodelist,cluster,account,state,elapsedraw,cputimeraw")):
            _, name, job, nodes, cluster, account, state, elapsed, cpu_seconds = line.split("|")
            if nodes != "None assigned":
                task = job.partition("_")[2] or "-"
                self.rows[name, task].append(Row(cluster, account, state, int(elapsed), int(cpu_seconds)))

    def end_of(self, order: Order, task: str) -> Note | None:
        starts = self.runs.get((order.name, task))
        return self.events[order.name, task, starts[-1].run].get("end") if starts else None

    def nothing_acknowledged_is_lost(self) -> Iterator[str]:
        for order in self.orders.values():
            started = any((order.name, task) in self.runs for task in order.tasks)
            if order.cancelled and started:
                yield f"promise 1: job {order.job} ran although it was cancelled"
            if started or (order.job and not order.held):
                yield from (f"promise 1: task {task} of {order.name}, job {order.job}, never ran to its end"
                            for task in order.tasks if not self.end_of(order, task))

    def a_retry_acts_once(self) -> Iterator[str]:
        pairs = {(note.name, note.job) for note in self.notes}
        pairs |= {(order.name, order.job) for order in self.orders.values() if order.job}
        for side, what in enumerate(("became several jobs", "is the id of several submissions")):
            yield from (f"promise 1: {key} {what}"
                        for key, count in Counter(pair[side] for pair in pairs).items() if count > 1)

    def each_run_starts_once(self) -> Iterator[str]:
        for event, count in Counter((note.event, note.name, note.task, note.run) for note in self.notes).items():
            if count > 1:
                yield f"promise 2: {event} happened {count} times"
        for (name, task), starts in self.runs.items():
            yield from (f"promise 2: task {task} of {name} had a run {start.run}, though the one before had not failed"
                        for start in starts if start.run and (name, task, start.run - 1) not in self.orphans)

    def steps_run_whole(self) -> Iterator[str]:
        for run, events in self.events.items():
            for step in range(self.orders[run[0]].steps if run not in self.orphans else 0):
                ranks = sum(event.startswith(f"step{step}.") for event in events)
                if ranks == 1 or (f"joined{step}" in events and ranks != 2):
                    yield f"promise 1: step {step} of {run} ran {ranks} of its 2 tasks"

    def chains_keep_their_order(self) -> Iterator[str]:
        for order in self.orders.values():
            for start in self.runs.get((order.name, "-"), []) if order.after else []:
                end = self.end_of(order.after, "-")
                if not end or end.time > start.time:
                    yield f"job {order.job} started before job {order.after.job}, which it depends on, had ended"

    def each_run_is_charged_once(self) -> Iterator[str]:
        for key in self.runs.keys() | self.rows.keys():
            starts, rows = self.runs.get(key, []), self.rows.get(key, [])
            if sorted(start.cluster for start in starts) != sorted(row.cluster for row in rows):
                yield f"promise 4: {key} started as {starts}, but sacct has {rows}"
            elif end := self.end_of(self.orders[key[0]], key[1]):
                seen = end.time - starts[-1].time
                if not any(row.state == "COMPLETED" and seen - 1 < row.elapsed < seen + LAUNCH_SECONDS for row in rows):
                    yield f"promise 4: {key} completed in {seen:.1f} s, but sacct has {rows}"

    def the_books_agree(self) -> Iterator[str]:
        for site in SITES:
            jobs = sum(row.cpu_seconds for rows in self.rows.values() for row in rows if row.cluster == site)
            report = self.system.lines("sreport", "-nP", "-M", site, "-t", "seconds", "cluster",
                                       "AccountUtilizationByUser", "start=now-1days", "end=now+1hour", "format=used")
            if jobs != int(report[0] if report else 0):
                yield f"promise 4: at {site}, sacct counts {jobs} CPU seconds and sreport {report[:1]}"
        total = sum(row.cpu_seconds for rows in self.rows.values() for row in rows)
        shares = self.system.lines("sshare", "-nP", "-A", ACCOUNT, "-o", "rawusage")
        if total != int(shares[0]):
            yield f"promise 4: sacct counts {total} CPU seconds and sshare {shares[0]}"

    def the_allocation_agrees(self) -> Iterator[str]:
        hours = sum(row.cpu_seconds for rows in self.rows.values() for row in rows if row.account == FUNDED) / 3600
        shown = self.system.out("sacctmgr", "-nP", "show", "allocation", FUNDED, "format=used,reserved")
        used, reserved = map(float, shown.split("|"))
        if abs(used - hours) * 3600 > 0.5 or reserved:
            yield f"promise 4: sacct counts {hours:.6f} hours, but the allocation has {used} used, {reserved} reserved"

    def breaches(self) -> list[str]:
        checks = (self.nothing_acknowledged_is_lost, self.a_retry_acts_once, self.each_run_starts_once,
                  self.steps_run_whole, self.chains_keep_their_order, self.each_run_is_charged_once,
                  self.the_books_agree, self.the_allocation_agrees)
        return [breach for check in checks for breach in check()]
