"""Holds what the system says to what the users were told and what the jobs wrote down."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from harness import System

from .faults import Outage
from .record import Note, read_notes
from .sites import ACCOUNT, FUNDED, GREEDY, NODE_TIMEOUT, SITES
from .workload import LIMIT_SECONDS, Order, Workload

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
    def __init__(self, system: System, workload: Workload, orphans: set[Run], outages: list[Outage]) -> None:
        self.system, self.orders, self.orphans, self.outages = system, workload.orders, orphans, outages
        self.notes = read_notes(workload.record)
        self.events: dict[Run, dict[str, Note]] = defaultdict(dict)
        self.runs: dict[tuple[str, str], list[Note]] = defaultdict(list)  # each task's starts
        for note in self.notes:
            self.events[note.name, note.task, note.run][note.event] = note
            if note.event == "start":
                self.runs[note.name, note.task].append(note)
        self.rows: dict[tuple[str, str], list[Row]] = defaultdict(list)  # each task's runs, in order
        for site in SITES:
            for line in system.lines("sacct", "-M", site, "-anXPD", "-S", "now-1days", "-o",
                                     "jobname,jobid,nodelist,cluster,account,state,elapsedraw,cputimeraw"):
                name, job, nodes, cluster, account, state, elapsed, cpu_seconds = line.split("|")
                if nodes != "None assigned":
                    task = job.partition("_")[2] or "-"
                    self.rows[name, task].append(Row(cluster, account, state, int(elapsed), int(cpu_seconds)))
        states = Counter(row.state for rows in self.rows.values() for row in rows)
        self.lost_runs, self.timed_out = states["NODE_FAIL"], states["TIMEOUT"]

    def last_note(self, start: Note) -> Note:
        return max(self.events[start.name, start.task, start.run].values(), key=lambda note: note.time)

    def node_outages(self, cluster: str) -> list[Outage]:
        """Those long enough for the nodes to be given up, given that a noded says hello only now and then."""
        return [outage for outage in self.outages
                if outage.service == f"noded-{cluster}" and outage.end - outage.start > NODE_TIMEOUT / 2]

    def may_be_lost(self, start: Note) -> bool:
        """Only the end of its shepherd or of its own noded excuses that, and no outage of anything else."""
        last = self.last_note(start)
        return (start.name, start.task, start.run) in self.orphans or any(
            start.time < outage.end and self.first_unheard(start.cluster, outage.start) < last.time + LAUNCH_SECONDS
            for outage in self.node_outages(start.cluster))

    def first_unheard(self, cluster: str, time: float) -> float:
        """When the outages began that kept a cluster's nodes from being heard, up to that time."""
        for outage in reversed(self.outages):
            if outage.service.endswith(f"-{cluster}") and outage.start < time < outage.end + NODE_TIMEOUT:
                time = outage.start
        return time

    def end_of(self, order: Order, task: str) -> Note | None:
        starts = self.runs.get((order.name, task))
        return self.events[order.name, task, starts[-1].run].get("end") if starts else None

    def nothing_acknowledged_is_lost(self) -> Iterator[str]:
        for order in self.orders.values():
            started = any((order.name, task) in self.runs for task in order.tasks)
            if order.cancelled and started:
                yield f"promise 1: job {order.job} ran although it was cancelled"
            if order.refused and started:
                yield f"promise 1: {order.name} ran although sbatch reported a failure"
            if order.overruns and order.job and not started and not self.rows.get((order.name, "-")):
                yield f"promise 1: job {order.job} never ran"
            if not order.overruns and (started or (order.job and not order.held)):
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
            yield from (f"promise 2: task {task} of {name} ran again, though run {start.run} had not failed"
                        for start in starts[:-1] if not self.may_be_lost(start))

    def steps_run_whole(self) -> Iterator[str]:
        for run, events in self.events.items():
            for step in range(0 if self.may_be_lost(events["start"]) else self.orders[run[0]].steps):
                ranks = sum(event.startswith(f"step{step}.") for event in events)
                if ranks == 1 or (f"joined{step}" in events and ranks != 2):
                    yield f"promise 1: step {step} of {run} ran {ranks} of its 2 tasks"

    def chains_keep_their_order(self) -> Iterator[str]:
        for order in self.orders.values():
            for start in self.runs.get((order.name, "-"), []) if order.after else []:
                end = self.end_of(order.after, "-")
                if not end or end.time > start.time:
                    yield f"job {order.job} started before job {order.after.job}, which it depends on, had ended"

    def is_charged_rightly(self, start: Note, row: Row) -> bool:
        last = self.last_note(start)
        seen = last.time - start.time
        if row.state == {"end": "COMPLETED", "killed": "TIMEOUT"}.get(last.event):
            return seen - 1 < row.elapsed < seen + LAUNCH_SECONDS
        if row.state != "NODE_FAIL" or not self.may_be_lost(start):
            return False
        if (start.name, start.task, start.run) in self.orphans:
            return row.elapsed < self.orders[start.name].sleep + LAUNCH_SECONDS
        # It is charged at least until its node could first have been given up.
        silent = min(self.first_unheard(start.cluster, outage.start) for outage in self.node_outages(start.cluster)
                     if start.time < outage.end) - start.time
        return min(seen, silent + NODE_TIMEOUT / 2) - 1 < row.elapsed < seen + LAUNCH_SECONDS

    def are_charged_rightly(self, starts: list[Note], rows: list[Row]) -> bool:
        """A run that was given to a silent node may never have started."""
        if not rows:
            return not starts
        if starts and self.is_charged_rightly(starts[0], rows[0]) and self.are_charged_rightly(starts[1:], rows[1:]):
            return True
        never_started = rows[0].state == "NODE_FAIL" and rows[0].elapsed == 0 and self.node_outages(rows[0].cluster)
        return bool(never_started) and self.are_charged_rightly(starts, rows[1:])

    def each_run_is_charged_what_it_ran(self) -> Iterator[str]:
        for key in self.runs.keys() | {key for key in self.rows if key[0] != GREEDY}:
            starts, rows = self.runs.get(key, []), self.rows.get(key, [])
            if not all(self.are_charged_rightly([start for start in starts if start.cluster == site],
                                                [row for row in rows if row.cluster == site]) for site in SITES):
                ran = [(start.cluster, start.job, round(start.time), round(self.last_note(start).time - start.time, 1),
                        self.last_note(start).event) for start in starts]
                yield f"promise 4: {key} ran as {ran}, but sacct has {rows}"

    def time_limits_hold(self) -> Iterator[str]:
        for (name, task), starts in self.runs.items():
            for start in starts if self.orders[name].overruns else []:
                seen = self.last_note(start).time - start.time
                is_early = seen < LIMIT_SECONDS - LAUNCH_SECONDS and not self.may_be_lost(start)
                if is_early or (seen > LIMIT_SECONDS + LAUNCH_SECONDS and (name, task, start.run) not in self.orphans):
                    yield f"job {start.job} ran for {seen:.0f} s, with a limit of {LIMIT_SECONDS}"

    def no_balance_is_negative(self) -> Iterator[str]:
        for line in self.system.lines("sacctmgr", "-nP", "show", "allocation", "format=allocation,hours,used"):
            name, hours, used = line.split("|")
            if float(used) > float(hours):
                yield f"allocation {name} has used {used} of {hours} hours"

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
                  self.steps_run_whole, self.chains_keep_their_order, self.each_run_is_charged_what_it_ran,
                  self.time_limits_hold, self.the_books_agree, self.the_allocation_agrees, self.no_balance_is_negative)
        return [breach for check in checks for breach in check()]
