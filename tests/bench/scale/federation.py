"""A federation of 32 clusters, each the origin of jobs that may run on any other.

Each cluster has one user, who may run nothing there, so every job must be placed elsewhere. The load grows with the
size: at a tenth, three clusters each get as much as one of the 32. noded only pretends to run the jobs.
"""

import json
import re
import shutil
import signal
import socket
import statistics
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from harness import System, stage_programs
from scale.cluster import await_condition, cpu_seconds, private_users, proc_number
from scale.figures import Figure, check

CLUSTERS = 32
CPUS = 32  # of each cluster
RATE = 35  # jobs a second from each, when they are paced
CONNECTIONS = 16  # to each, when they are not
JOBS = 320  # from each, in a phase
IDLE_SECONDS = 5
ORIGIN_SHIFT = 26
FLAT = "at most twice that at a tenth"

CONF = """ClusterName={name}
SelectTypeParameters=CR_Core
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=100000
NodeName={name}n[1-4] CPUs={cpus}
PartitionName=batch Nodes=ALL Default=YES MaxTime=7-0
"""


def cluster_names(size: float) -> list[str]:
    return [f"c{number}" for number in range(1, max(round(CLUSTERS * size), 3) + 1)]


def user_of(cluster: str) -> str:
    return f"user-of-{cluster}"


class Federation:
    def __init__(self, system: System, stack: ExitStack, names: list[str]) -> None:
        self.system, self.stack, self.names = system, stack, names
        self.pids: dict[str, int] = {}
        self.submitted: set[str] = set()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.monitor_port = probe.getsockname()[1]

    def replace(self, service: str, *argv: object) -> None:
        self.system.kill(service, signal.SIGTERM)
        with open(self.system.dir / "log" / f"{service}.log", "a") as log:
            daemon = self.system.spawn(*argv, stdout=log, stderr=log)
        self.stack.callback(daemon.wait)
        self.stack.callback(daemon.kill)
        self.pids[service] = daemon.pid

    def pid(self, service: str) -> int:
        return self.pids.get(service) or self.system.pid(service)

    def open(self) -> None:
        system = self.system
        users = [user_of(name) for name in self.names]
        self.stack.enter_context(private_users(system.top, users))
        system.up()
        system.admin("add", "account", "grid")
        system.admin("add", "user", ",".join(users), "account=grid")
        for name in self.names:
            system.admin("modify", "user", user_of(name), f"cluster={name}", "set", "MaxJobs=0")
        self.replace("nats", Path(f"/proc/{self.pid('nats')}/exe").resolve(), "--config", system.dir / "bus/nats.conf",
                     "--http_port", self.monitor_port)
        for name in self.names:
            self.replace(f"noded-{name}", "skerry-noded", "--pretend", "-D", "-f", system.conf(name))
        for name in self.names:
            system.submit("--wait", "-M", name, "--wrap=true")
        await_condition(lambda: "Reachable:No" not in system.out("scontrol", "show", "federation"), "the members")

    def spent(self) -> Counter[str]:
        """So far: messages and bytes that the bus has delivered, and each kind of daemon's microseconds of CPU."""
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{self.monitor_port}/varz") as reply:
            bus = json.load(reply)
        kinds = {"controllers": [f"ctld-{name}" for name in self.names], "fedd": ["fedd"], "nats-server": ["nats"],
                 "noded": [f"noded-{name}" for name in self.names], "dbd and PostgreSQL": ["dbd", "postgres"]}
        return Counter({"messages": bus["out_msgs"], "bytes": bus["out_bytes"]} | {
            f"CPU of {kind}": round(1e6 * sum(cpu_seconds(self.pid(service)) for service in services))
            for kind, services in kinds.items()})

    def count(self, name: str, what: str) -> int:
        return int(re.findall(rf"^{what}:\s*(\d+)", self.system.out("sdiag", cluster=name), re.MULTILINE)[0])

    def submit(self, count: int, options: str, rate: int = 0, connections: int = 1) -> int:
        """So many jobs from each cluster, no two of the same name. Returns how many that makes."""
        loaders = []
        for name in self.names:
            plan = self.system.write(f"{name}.plan", "\n".join(
                f"{count // connections} {user_of(name)} -M all -J {name}.{line}.{{}} {options}"
                for line in range(connections)))
            loaders.append(self.system.spawn("skerry-load", f"--rate={rate}", f"--connections={connections}", plan,
                                             cluster=name))
        before = len(self.submitted)
        for loader in loaders:
            output, errors = loader.communicate()
            check(loader.returncode == 0, errors)
            self.submitted |= {line.split()[0] for line in output.splitlines()}
        check(len(self.submitted) == before + count * len(self.names), "jobs did not each get an id of their own")
        return count * len(self.names)

    def await_ends(self) -> None:
        """A job is pending at its origin until that hears of its end."""
        def is_empty(name: str) -> bool:
            return self.count(name, "Jobs pending") == 0

        for name in self.names:
            await_condition(lambda: is_empty(name), f"the jobs of {name} to end")  # noqa: B023

    def fill(self) -> list[str]:
        return [self.system.submit("-M", name, f"-n{CPUS}", "-t60", "--wrap=sleep 3000") for name in self.names]

    def check_starts(self) -> None:
        """Each cluster records the runs that it starts, whatever their origins believe."""
        rows = self.system.lines("sacct", "-aDXnP", "-M", "all", "-S", "now-1days", "-o", "JobID,Cluster,State")
        runs = [row.split("|") for row in rows if row.split("|")[0] in self.submitted]
        check(Counter(job for job, _, _ in runs) == Counter(self.submitted), "a job did not start exactly once")
        check(all(state == "COMPLETED" for _, _, state in runs), "a job did not complete")
        check(all(cluster != f"c{int(job) >> ORIGIN_SHIFT}" for job, cluster, _ in runs), "a job ran at its origin")


def costs(phase: str, spent: Counter[str], jobs: int, target: str = FLAT, by_daemon: bool = False) -> Iterator[Figure]:
    cpu = {name: value for name, value in spent.items() if name.startswith("CPU")}
    yield Figure(f"{phase}: messages", spent["messages"] / jobs, "a job", target)
    yield Figure(f"{phase}: bytes", spent["bytes"] / jobs, "a job", target)
    yield Figure(f"{phase}: CPU of all daemons", sum(cpu.values()) / jobs, "us a job", target)
    for name, microseconds in cpu.items() if by_daemon else ():
        yield Figure(f"{phase}: {name}", microseconds / jobs, "us a job")


def measure_idling(federation: Federation) -> Iterator[Figure]:
    before, began = federation.spent(), time.monotonic()
    time.sleep(IDLE_SECONDS)
    spent = federation.spent() - before
    share = (time.monotonic() - began) * len(federation.names)
    yield Figure("idle: messages for each cluster", spent["messages"] / share, "a second")
    yield Figure("idle: bytes for each cluster", spent["bytes"] / share, "a second")
    yield Figure("idle: CPU of a controller", spent["CPU of controllers"] / 1e4 / share, "% of a core")
    yield Figure("idle: memory of a controller", proc_number(federation.pid("ctld-c1"), "status", "VmRSS") / 1000, "MB")


def measure_latency(federation: Federation) -> Iterator[Figure]:
    times = []
    for _ in range(21):
        began = time.perf_counter()
        federation.submitted.add(federation.system.submit("--wait", "-M", "all", "--wrap=true", user=user_of("c1")))
        times.append(time.perf_counter() - began)
    yield Figure("sbatch --wait of one job that runs elsewhere", 1000 * statistics.median(times), "ms")


def measure_with_room(federation: Federation) -> Iterator[Figure]:
    before, began = federation.spent(), time.monotonic()
    jobs = federation.submit(JOBS, "-t10", RATE)
    federation.await_ends()
    yield Figure("paced, with room: submitted, placed and ended", jobs / (time.monotonic() - began), "jobs/s")
    yield from costs("paced, with room", federation.spent() - before, jobs, by_daemon=True)

    before, began = federation.spent(), time.monotonic()
    jobs = federation.submit(2 * JOBS, "-t10", connections=CONNECTIONS)
    federation.await_ends()
    yield Figure("flat out: submitted, placed and ended", jobs / (time.monotonic() - began), "jobs/s", "at least 1,000")
    yield from costs("flat out", federation.spent() - before, jobs, "", by_daemon=True)


def measure_when_full(federation: Federation, phase: str, count: int, options: str, target: str) -> Iterator[Figure]:
    """The jobs queue everywhere, and then start a few at a time, as earlier ones end."""
    plugs = federation.fill()
    before = federation.spent()
    jobs = federation.submit(count, f"{options} --wrap 'sleep 1'", RATE)
    federation.system.out("scancel", *plugs)
    federation.await_ends()
    yield from costs(phase, federation.spent() - before, jobs, target)


def measure_hanging(federation: Federation) -> Iterator[Figure]:
    hung = federation.names[len(federation.names) // 2:]
    with ExitStack() as stack:
        for name in hung:
            stack.enter_context(federation.system.paused(f"ctld-{name}"))
        began = time.monotonic()
        errors = federation.system.run("squeue", "--federation").stderr
        yield Figure("squeue --federation when half the clusters hang", time.monotonic() - began, "s")
    check(sorted(re.findall(r"cluster (\w+) is left out", errors)) == sorted(hung), f"squeue said: {errors}")


def measure(built: Path, size: float) -> Iterator[Figure]:
    names = cluster_names(size)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, stage_programs(built.parent))
        system = stack.enter_context(System(*(CONF.format(name=name, cpus=CPUS // 4) for name in names)))
        system.shows_logs = False
        del system.env["G_SLICE"]
        federation = Federation(system, stack, names)
        federation.open()
        yield Figure("clusters", len(names), "")
        yield from measure_idling(federation)
        yield from measure_latency(federation)
        yield from measure_with_room(federation)
        yield from measure_when_full(federation, "all full", JOBS, "-t10", FLAT)
        yield from measure_when_full(federation, "all full, no two jobs alike", JOBS // 5, "-t1{}", "")
        federation.check_starts()
        yield from measure_hanging(federation)
