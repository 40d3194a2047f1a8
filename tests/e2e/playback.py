"""Plays a made-up past to a test's own skerry-dbd, over its bus, as the controller of one more cluster would."""

import functools
import io
import subprocess
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from harness import TESTS, System, wait_until
from wire import BusLink, setting

BATCH_STEP = 1000000001


@functools.cache
def schema() -> message_factory.MessageFactory:
    sources = [path.relative_to(TESTS.parent) for path in TESTS.parent.glob("proto/*.proto")]
    described = subprocess.run(["protoc-c", "-I.", "-I/usr/include", "--include_imports", "-o/dev/stdout", *sources],
                               cwd=TESTS.parent, check=True, capture_output=True).stdout
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(described).file:
        pool.Add(file)
    return message_factory.MessageFactory(pool)


def proto(name: str) -> Any:
    """The class of a message in proto/."""
    return schema().GetPrototype(schema().pool.FindMessageTypeByName(name))


def resources(**counts: int) -> list[dict[str, Any]]:
    return [{"name": name, "count": count} for name, count in counts.items()]


@dataclass
class Run:
    """One run of a job. Each of spans is a [start, end] that it ran; the last end is None while it runs."""

    id: int
    spans: list[list[Any]]
    cpus: int = 1
    user: str = "daemon"
    path: tuple[str, ...] = ("root",)
    number: int = 0
    state: str = "COMPLETED"
    qos: str = "normal"
    factor: float = 1
    wckey: str | None = None
    view: dict[str, Any] = field(default_factory=dict)  # overrules what follows from the rest

    def seconds(self, start: int, end: int, as_of: int) -> int:
        return sum(max(0, min(as_of if last is None else last, end) - max(first, start)) for first, last in self.spans)

    def held(self) -> list[dict[str, Any]]:
        return resources(cpu=self.cpus, mem=512 * self.cpus, node=1, billing=self.cpus)

    def job(self) -> dict[str, Any]:
        start = self.spans[0][0]
        view = {"id": self.id, "serial": self.id, "run": self.number, "user": self.user, "uid": 1, "gid": 1,
                "partition": "batch", "state": self.state, "submit_time": start, "eligible_time": start,
                "start_time": start, "end_time": self.spans[-1][1], "elapsed": self.seconds(0, 2**32, 0),
                "cpu_count": self.cpus, "node_count": 1, "nodes": "n1", "requested": self.held(),
                "allocated": self.held(),
                "spec": {"name": "job", "account": self.path[-1], "qos": self.qos, "wckey": self.wckey}}
        return {"job": view | self.view}

    def segment(self, index: int) -> dict[str, Any]:
        start, end = self.spans[index]
        return {"segment": {"serial": self.id, "run": self.number, "component": self.view.get("component", 0),
                            "index": index, "start_time": start, "end_time": end, "user": self.user,
                            "account_path": self.path, "partition": "batch", "qos": self.qos, "wckey": self.wckey,
                            "resources": self.held(), "billing": self.cpus, "usage_factor": self.factor}}

    def step(self, step: int, **more: Any) -> dict[str, Any]:
        start, end = self.spans[0]
        return {"step": {"job": self.id, "id": step, "serial": self.id, "run": self.number, "name": "step",
                         "state": "COMPLETED", "start_time": start, "end_time": end, "elapsed": end - start,
                         "cpu_count": self.cpus, "task_count": 2, "allocated": self.held()} | more}


class Playback:
    """The cluster exists from the start of the `with` block. Its clock is now, which the test moves."""

    def __init__(self, system: System, name: str, now: int, batch_size: int = 5000, **settings: Any) -> None:
        self.system, self.name, self.now, self.started_at, self.batch_size = system, name, now, now, batch_size
        self.settings = {"resources": resources(cpu=100, mem=51200, node=10, billing=100)} | settings
        self.incarnation, self.epoch = 1, 1
        self.outbox: list[bytes] = []
        self.usage: dict[tuple[str, str, str], Any] = {}  # the latest UsageEntry, by account, user and QOS
        self.usage_covers = -1
        self.policy: Any = None
        self.held_pull: Any = None
        self.lock, self.stopping = threading.RLock(), threading.Event()
        self.threads = [threading.Thread(target=work) for work in (self.listen, self.beat)]

    def __enter__(self) -> "Playback":
        self.site = setting(self.system, "SiteName")
        self.link = BusLink(self.system, "ctld")
        self.link.sendall(f"SUB {self.site}.ctld.{self.name}.> 1\r\n".encode())
        for thread in self.threads:
            thread.start()
        wait_until(lambda: self.held_pull, "dbd to ask for the outbox")
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def leave(self) -> None:
        """Says goodbye, and is out of reach from then on."""
        if not self.stopping.is_set():
            with self.lock:
                self.stopping.set()
                self.beacon()
                self.link.sendall(b"PING\r\n")
            for thread in self.threads:
                thread.join()
            self.link.close()

    def tell(self, *changes: dict[str, Any] | bytes, now: int | None = None) -> None:
        """Commits changes, and moves the clock."""
        packed = [change if isinstance(change, bytes) else proto("Change")(**change).SerializeToString()
                  for change in changes]
        with self.lock:
            self.outbox += packed
            self.now = now or self.now
            self.serve()

    def record(self, *runs: Run, now: int | None = None) -> None:
        self.tell(*(change for run in runs for change in (run.job(), *map(run.segment, range(len(run.spans))))),
                  now=now)

    def restart(self, wiped: bool = False, **settings: Any) -> None:
        with self.lock:
            self.epoch += 1
            self.settings |= settings
            self.usage, self.usage_covers, self.held_pull = {}, -1, None
            if wiped:
                self.incarnation, self.outbox = self.incarnation + 1, []
            self.beacon()

    def wait_for_usage(self) -> None:
        wait_until(lambda: self.usage_covers == len(self.outbox), "counters that cover the whole outbox")

    def send(self, to: str, verb: str, body: Any) -> None:
        data = proto("Envelope")(verb=verb, body=body.SerializeToString()).SerializeToString()
        self.link.sendall(f"PUB {to}._._.{self.site}.ctld.{self.name}._ {len(data)}\r\n".encode() + data + b"\r\n")

    def beacon(self) -> None:
        self.send("_.everyone", "CLUSTER_BEACON", proto("ClusterBeacon")(
            cluster=self.name, epoch=self.epoch, policy=self.policy, settings=self.settings,
            started_at=self.started_at, leaving=self.stopping.is_set()))

    def serve(self) -> None:
        """Answers the pull twice, as a bus may."""
        pull, self.held_pull = self.held_pull, None
        if pull is not None:
            after = pull.after.number if pull.after.incarnation == self.incarnation else 0
            batch = proto("FeedBatch")(after={"incarnation": self.incarnation, "number": after},
                                       changes=self.outbox[after:after + self.batch_size], head=len(self.outbox),
                                       as_of=self.now, token=pull.token if pull.HasField("token") else None)
            for _ in range(2 if batch.changes else 1):
                self.send(f"{self.site}.dbd", "FEED_BATCH", batch)

    def take(self, envelope: Any) -> None:
        verb = envelope.DESCRIPTOR.fields_by_name["verb"].enum_type.values_by_number[envelope.verb].name
        if verb == "FEED_PULL":
            pull = self.held_pull = proto("FeedPull").FromString(envelope.body)
            if pull.token or (pull.after.incarnation, pull.after.number) != (self.incarnation, len(self.outbox)):
                self.serve()
        elif verb == "POLICY_PUT":
            self.policy = proto("Policy").FromString(envelope.body).version
            self.beacon()
        elif verb == "USAGE_PUT":
            counters = proto("UsageCounters").FromString(envelope.body)
            if counters.complete or self.usage_covers >= 0:
                self.usage = ({} if counters.complete else self.usage) | {
                    (entry.account, entry.user, entry.qos): entry for entry in counters.entries}
                self.usage_covers = counters.covers.number

    def listen(self) -> None:
        with io.BufferedReader(self.link) as stream:
            while (words := stream.readline().split()) and words[0] != b"PONG":
                data = stream.read(int(words[-1]) + 2)[:-2] if words[0] == b"MSG" else b""
                with self.lock:
                    if words[0] == b"PING":
                        self.link.sendall(b"PONG\r\n")
                    elif data and not self.stopping.is_set():
                        self.take(proto("Envelope").FromString(data))

    def beat(self) -> None:
        while not self.stopping.wait(0.3):
            with self.lock:
                self.beacon()


def sql(system: System, statement: str) -> str:
    return system.out("psql", "-XAtq", "-h", system.dir / "db", "-U", "skerry", "-c", statement, "postgres")


def stamp(when: int) -> str:
    """As the commands read and write a time, in UTC."""
    return time.strftime("%FT%T", time.gmtime(when))


def administer(system: System, *words: str) -> None:
    """Like System.admin, where clusters that earlier tests played back are out of reach."""
    done = system.run("sacctmgr", "-i", *words)
    assert done.returncode == 0, done.stderr
