"""A made-up year of jobs, told to dbd as a controller with a backlog would, and the totals that it must come to."""

import functools
import itertools
import math
import random
import threading
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from harness import System
from playback import Playback, proto, resources
from wire import varint

DAY = 86400
HALF_LIFE = 14 * DAY
SIZES = (1, 1, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024)  # CPUs; each user has four of them
BATCH_BYTES = 512 * 1024  # as a controller's
JOB, STEP, SEGMENT = range(1, 4)  # the fields of a Change


@dataclass
class Totals:
    """Worked out job by job, with nothing of Skerry's. All but faded are of the window."""

    cpu_seconds: Counter[int] = field(default_factory=Counter)  # by user
    faded: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))  # by user, at the moment
    jobs: Counter[int] = field(default_factory=Counter)  # by size
    waits: "array[int]" = field(default_factory=lambda: array("I"))  # of the jobs that started
    wanted: int = 0  # CPU-seconds that jobs waited for
    down: int = 0


@functools.cache
def heading(number: int, length: int) -> bytes:
    return varint(number << 3 | 2) + varint(length)


def change(kind: int, content: bytes) -> bytes:
    return heading(kind, len(content)) + content


def without(view: Any, *fields: str) -> bytes:
    for name in fields:
        view.ClearField(name)
    return view.SerializePartialToString()


class Year:
    """The records are those of a real job and its batch step, with other people, sizes and times."""

    def __init__(self, size: float, end: int, job: Any, step: Any) -> None:
        self.count, self.users = round(1_000_000 * size), round(5000 * min(size, 1))
        self.accounts = math.ceil(self.users / 20)
        self.cpus = 20_000 + self.count // 10
        self.start, self.end = end - 368 * DAY, end
        self.window = (self.start + 19_023, end - 3 * DAY + 19_023)  # it cuts through jobs at both ends
        self.moment = end - 40 * DAY - 4321
        self.job, self.step = job, step
        self.totals = Totals()
        self.chance = random.Random(9)
        self.constants = functools.cache(self.constant_parts)
        self.variables = proto("JobView")(), proto("StepView")(), proto("Segment")()

    def path(self, user: int) -> list[str]:
        account = user % self.accounts
        return ["root", f"school{account % 10}", f"project{account}"]

    def associations(self, cluster: str) -> str:
        """A file for sacctmgr load."""
        lines = [f"Cluster - {cluster}", *(f"Account - school{school}" for school in range(min(10, self.accounts)))]
        for account in range(self.accounts):
            _, school, project = self.path(account)
            lines += [f"Parent - {school}", f"Account - {project}:Fairshare={1 + account % 7}", f"Parent - {project}",
                      *(f"User - user{user}" for user in range(account, self.users, self.accounts))]
        return "\n".join(lines) + "\n"

    def constant_parts(self, user: int, cpus: int) -> tuple[bytes, bytes, bytes]:
        """The packed fields that all such jobs, steps and segments share."""
        held = resources(cpu=cpus, mem=2048 * cpus, node=math.ceil(cpus / 64), billing=cpus)
        name, wckey, path = f"user{user}", f"key{user % 3}", self.path(user)
        job, step = proto("JobView")(), proto("StepView")()
        for view, model in ((job, self.job), (step, self.step)):
            view.CopyFrom(model)
            view.ClearField("allocated")
            view.MergeFrom(type(view)(user=name, uid=10_000 + user, cpu_count=cpus, allocated=held))
        job.ClearField("requested")
        job.MergeFrom(proto("JobView")(requested=held, node_count=held[2]["count"],
                                       spec={"account": path[-1], "wckey": wckey}))
        job.ClearField("cluster")
        job.ClearField("origin")
        segment = proto("Segment")(run=0, component=0, index=0, user=name, account_path=path, partition=job.partition,
                                   qos=job.spec.qos, wckey=wckey, resources=held, billing=cpus, usage_factor=1)
        times = ("serial", "state", "start_time", "end_time", "elapsed")
        return (without(job, "id", "submit_time", "eligible_time", *times), without(step, "job", *times),
                without(segment))

    def add_up(self, user: int, cpus: int, submit: int, start: int, end: int) -> None:
        first, last = self.window
        totals = self.totals
        if end > first and start < last:
            totals.cpu_seconds[user] += cpus * (min(end, last) - max(start, first))
            totals.jobs[cpus] += 1
        if start > first and submit < last:
            totals.wanted += cpus * (min(start, last) - max(submit, first))
        if first <= start < last:
            totals.waits.append(start - submit)
        if start < self.moment:
            totals.faded[user] += cpus * HALF_LIFE / math.log(2) * (
                2 ** (min(end - self.moment, 0) / HALF_LIFE) - 2 ** ((start - self.moment) / HALF_LIFE))

    def draw(self, number: int) -> tuple[int, int, int, int, int, int]:
        """A job's number, user, size and three times. It waits up to 8 hours, and runs from 10 s to 2 days."""
        chance = self.chance.random
        user = int(chance() * self.users)
        cpus = SIZES[(user + 3 * int(chance() * 4)) % len(SIZES)]
        submit = self.start + number * (365 * DAY + DAY // 2) // self.count
        start = submit + int(28_800 ** chance())
        end = start + int(10 * 17_280 ** chance())
        self.add_up(user, cpus, submit, start, end)
        return number, user, cpus, submit, start, end

    def tell(self, state: int, number: int, user: int, cpus: int, submit: int, start: int, end: int) -> list[bytes]:
        """The changes that tell of a job in a state."""
        job, step, segment = self.variables
        constant = self.constants(user, cpus)
        job.id = job.serial = step.job = step.serial = segment.serial = number
        job.state = step.state = state
        job.submit_time = job.eligible_time = submit
        job.start_time = step.start_time = segment.start_time = start
        job.end_time = step.end_time = segment.end_time = end
        job.elapsed = step.elapsed = end - start
        if state != self.job.state:
            segment.ClearField("end_time")
        return [change(JOB, constant[0] + job.SerializePartialToString()),
                change(STEP, constant[1] + step.SerializePartialToString()),
                change(SEGMENT, constant[2] + segment.SerializePartialToString())]

    def finished(self, numbers: range) -> Iterator[bytes]:
        """Each job is told of once, as when all its changes fall in one batch."""
        for number in numbers:
            yield from self.tell(self.job.state, *self.draw(number))

    def live(self, numbers: range) -> Iterator[bytes]:
        """Each job is told of as it waits, runs and ends, in three different batches."""
        states = self.job.DESCRIPTOR.fields_by_name["state"].enum_type.values_by_name
        for first in range(0, len(numbers), 2000):
            jobs = [self.draw(number) for number in numbers[first:first + 2000]]
            for state, changes in (("PENDING", 1), ("RUNNING", 3), ("COMPLETED", 3)):
                for job in jobs:
                    yield from self.tell(states[state].number, *job)[:changes]

    def upkeep(self) -> Iterator[bytes]:
        """Each day a node is down for an hour, and each month a reservation for maintenance holds it for two."""
        node = resources(cpu=64, node=1)
        for day in range(1, 365):
            start = self.start + day * DAY
            self.totals.down += 64 * 3600
            yield proto("Change")(outage={"node": f"n{day}", "start_time": start, "end_time": start + 3600,
                                          "state": "DOWN", "resources": node}).SerializeToString()
            if day % 30 == 0:
                yield proto("Change")(reservation_period={
                    "id": day, "name": "service", "start_time": start + 3600, "end_time": start + 3 * 3600,
                    "nodes": f"n{day}", "maintenance": True, "resources": node}).SerializeToString()


class Backlog(Playback):
    """Its outbox is made while dbd stores it, and is not kept."""

    def __init__(self, system: System, name: str, year: Year) -> None:
        super().__init__(system, name, year.start, half_life=HALF_LIFE, fair_tree=True,
                         resources=resources(cpu=year.cpus, mem=2048 * year.cpus, node=year.cpus // 64))
        self.stored = 0
        self.source: Iterator[bytes] = iter(())
        self.batches: list[list[bytes]] = []  # the one that is on its way, and those that are ready
        self.drained = threading.Event()

    def play(self, changes: Iterator[bytes], now: int) -> float:
        """Returns the seconds that dbd took to store them all."""
        began = time.monotonic()
        with self.lock:
            self.source, self.now = changes, now
            self.drained.clear()
            self.make_batches()
            if self.held_pull is not None:
                self.serve()
        while not self.drained.wait(1):
            assert self.threads[0].is_alive(), "the bus has gone"
        return time.monotonic() - began

    def make_batches(self) -> None:
        while len(self.batches) < 3:
            batch: list[bytes] = []
            size = 0
            while size < BATCH_BYTES and (more := list(itertools.islice(self.source, 30))):
                batch += more
                size += sum(map(len, more))
            if not batch:
                return
            self.batches.append(batch)

    def take(self, envelope: Any) -> None:
        if envelope.verb != proto("Envelope")(verb="USAGE_PUT").verb:
            super().take(envelope)

    def serve(self) -> None:
        pull, self.held_pull = self.held_pull, None
        if self.batches and pull.after.number == self.stored + len(self.batches[0]):
            self.stored += len(self.batches.pop(0))
        if not self.batches:
            self.drained.set()
            if not pull.token:
                self.held_pull = pull
                return
        self.send(f"{self.site}.dbd", "FEED_BATCH", proto("FeedBatch")(
            after={"incarnation": self.incarnation, "number": self.stored}, changes=next(iter(self.batches), []),
            head=self.stored + sum(map(len, self.batches)), as_of=self.now, token=pull.token or None))
        self.make_batches()
