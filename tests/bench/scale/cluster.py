"""One cluster of 100,000 nodes, with 1,000,000 pending jobs from 5,000 users.

Long jobs hold most of the machine, and wide jobs wait for them at the head of the queue, so every other job starts by
backfill, on the nodes that are left. No two jobs have the same name or script. noded only pretends to run them.
"""

import ctypes
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import System, stage_programs
from scale.figures import Figure, check

NODES, USERS, ACCOUNTS, JOBS_OF_A_USER = 100_000, 5_000, 250, 200
FIRST_UID = 3_000_000
CONNECTIONS = 64
IDLE_SECONDS = 20
SHARE_TO_RUN = 0.15
PATIENCE = 900  # seconds
CLONE_NEWNS = 0x20000
CONTROLLER, NODED = "ctld-big", "noded-big"

CONF = """ClusterName=big
MaxJobCount=2000000
SchedulerType=sched/backfill
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=100000
PriorityWeightJobSize=1000
PriorityWeightQOS=1000000
NodeName=n[1-{nodes}] CPUs=32 RealMemory=128000
PartitionName=batch Nodes=ALL Default=YES MaxTime=7-0
"""
SHAPES = ("-n1", "-n1 --mem=8G", "-c4", "-c8", "-n16", "-N1 --exclusive", "-N2 -n64", "-N4 --ntasks-per-node=32")


def await_condition(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        check(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.2)


@contextmanager
def private_users(folder: Path, names: list[str]) -> Iterator[None]:
    """Makes the users exist for this process and its children, and for nothing else on the host."""
    check(ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0, "a mount namespace needs root")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    passwd = folder / "passwd"
    passwd.write_text(Path("/etc/passwd").read_text() + "".join(
        f"{name}:x:{FIRST_UID + number}:100::/nonexistent:/bin/sh\n" for number, name in enumerate(names)))
    subprocess.run(["mount", "--bind", passwd, "/etc/passwd"], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", "/etc/passwd"], check=True)


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants, living or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(child)) for child in children)


def proc_number(pid: int, file: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[0])


class Site:
    def __init__(self, system: System, stack: ExitStack, size: float) -> None:
        self.system, self.stack = system, stack
        self.nodes = round(NODES * size)
        self.users = [f"user{number}" for number in range(round(USERS * size))]
        self.accounts = [f"project{number}" for number in range(max(round(ACCOUNTS * size), 1))]
        self.random = random.Random(1)
        self.daemons: dict[str, subprocess.Popen[str]] = {}

    def pid(self, service: str) -> int:
        return self.daemons[service].pid if service in self.daemons else self.system.pid(service)

    def start(self, service: str, *argv: str) -> None:
        with open(self.system.dir / "log" / f"{service}.log", "a") as log:
            daemon = self.daemons[service] = self.system.spawn(*argv, "-D", "-f", self.system.conf("big"),
                                                               stdout=log, stderr=log)
        self.stack.callback(daemon.wait)
        self.stack.callback(daemon.kill)

    def cpu(self) -> Counter[str]:
        services = {"controller": CONTROLLER, "fedd": "fedd", "nats-server": "nats", "noded": NODED, "dbd": "dbd",
                    "PostgreSQL": "postgres"}
        return Counter({name: round(cpu_seconds(self.pid(service)) * 1e6) for name, service in services.items()})

    def costs(self, work: str, before: Counter[str], jobs: int) -> Iterator[Figure]:
        for name, microseconds in self.cpu().items():
            yield Figure(f"{work}: CPU of {name}", (microseconds - before[name]) / jobs, "us a job",
                         "at most twice that at a tenth" if name == "controller" else "")

    def count(self, what: str) -> int:
        """One of sdiag's lines about jobs."""
        return int(re.findall(rf"^{what}:\s*(\d+)", self.system.out("sdiag"), re.MULTILINE)[0])

    def megabytes(self, which: str = "VmRSS") -> float:
        return proc_number(self.pid(CONTROLLER), "status", which) * 1024 / 1e6

    def stored_bytes(self) -> int:
        return sum(file.stat().st_size for file in (self.system.dir / "big/state").iterdir())

    def load(self, plan: list[str]) -> None:
        path = self.system.write("plan", "\n".join(plan))
        with self.system.spawn("skerry-load", f"--connections={CONNECTIONS}", path) as loader:
            output, errors = loader.communicate()
        check(loader.returncode == 0, errors)
        ids = {line.split()[0] for line in output.splitlines()}
        check(len(ids) == sum(int(line.split()[0]) for line in plan), "jobs did not each get an id of their own")

    def await_history(self) -> None:
        await_condition(lambda: self.count("DBD Agent queue size") == 0, "dbd to catch up")

    def sbatch_p99(self, count: int = 300) -> float:
        """Of real commands, in milliseconds. Their jobs join the queue, and are then cancelled."""
        times, ids = [], []
        for _ in range(count):
            began = time.perf_counter()
            ids.append(self.system.submit("-t5", "--wrap=true"))
            times.append(time.perf_counter() - began)
        self.system.run("scancel", *ids)
        return sorted(times)[count * 99 // 100 - 1] * 1000

    def open(self) -> None:
        self.stack.enter_context(private_users(self.system.top, self.users))
        self.system.up()
        self.system.kill(NODED, signal.SIGTERM)
        self.start(NODED, "skerry-noded", "--pretend")
        lines = ["Cluster - 'big'", "Parent - 'root'", "User - 'root'"]
        lines += [f"Account - '{name}':Fairshare={self.random.randint(1, 100)}:GrpTRES=cpu={32 * NODES}"
                  for name in self.accounts]
        for number, account in enumerate(self.accounts):
            lines += [f"Parent - '{account}'"]
            lines += [f"User - '{user}':MaxJobs=100:MaxSubmitJobs=1000"
                      for user in self.users[number::len(self.accounts)]]
        self.system.admin("load", str(self.system.write("tree.cfg", "\n".join(lines) + "\n")))
        self.system.admin("add", "qos", "wide", "Priority=10")
        self.system.admin("modify", "user", "root", "set", "QOS+=wide")
        self.system.out("scontrol", "update", f"NodeName=n{self.nodes}", "State=DRAIN", "Reason=as some always are")

    def fill(self) -> tuple[str, int]:
        """Returns the job that holds the last nodes, and the count of all that run."""
        free = self.nodes // 100
        plug = self.system.submit(f"-N{free - 1}", "--exclusive", "-t600", "--wrap=sleep 36000")
        self.system.wait_state(plug, "RUNNING")
        plan, left = [], self.nodes - free
        while left:
            width = min(self.random.choice((1, 1, 2, 4, 16)), left)
            count = min(4, left // width)
            minutes = self.random.randint(1000, 3000)
            plan.append(f"{count} {self.users[len(plan) % len(self.users)]} -N{width} --exclusive -t{minutes} "
                        f"-J long{len(plan)}.{{}} --wrap 'sleep {minutes * 50}'")
            left -= count * width
        self.load(plan)
        running = 1 + sum(int(line.split()[0]) for line in plan)
        await_condition(lambda: self.count("Jobs running") == running, "the long jobs to start")
        self.load([f"4 - -N{self.nodes // 10} --exclusive -t600 --qos=wide"])
        return plug, running

    def queue_plan(self) -> list[str]:
        return [f"{JOBS_OF_A_USER // 2} {user} {self.random.choice(SHAPES)} -t{self.random.choice((10, 60, 240))} "
                f"-J {user}.{half}.{{}} --wrap './model --case {user}.{half}.{{}}'"
                for half in range(2) for user in self.users]


def measure_submission(site: Site, jobs: int) -> Iterator[Figure]:
    waiting, memory, stored = site.count("Jobs pending"), site.megabytes(), site.stored_bytes()
    before, began = site.cpu(), time.monotonic()
    site.load(site.queue_plan())
    yield Figure("submitting", jobs / (time.monotonic() - began), "jobs/s")
    check(site.count("Jobs pending") == waiting + jobs, "the queue does not hold every job")
    site.await_history()
    yield from site.costs("submitting", before, jobs)
    yield Figure("controller's memory for a pending job", (site.megabytes() - memory) * 1e6 / jobs, "bytes")
    yield Figure("controller's disk for a pending job", (site.stored_bytes() - stored) / jobs, "bytes")


def measure_idling(site: Site) -> Iterator[Figure]:
    before, began = site.cpu(), time.monotonic()
    time.sleep(IDLE_SECONDS)
    used = (site.cpu() - before)["controller"] / 1e6
    yield Figure("controller's CPU when idle", 100 * used / (time.monotonic() - began), "% of a core", "under 5")


def measure_restart(site: Site) -> Iterator[Figure]:
    jobs = site.count("Jobs pending"), site.count("Jobs running")
    began = time.monotonic()
    site.system.kill(CONTROLLER)
    site.start(CONTROLLER, "skerry-ctld")
    await_condition(lambda: site.system.run("sdiag").returncode == 0, "the controller to answer")
    site.system.out("scancel", site.system.submit("--hold", "--wrap=true"))
    yield Figure("serving again after kill -9", time.monotonic() - began, "s", "under 10")
    yield Figure("controller's CPU until then", cpu_seconds(site.pid(CONTROLLER)), "s")
    check((site.count("Jobs pending"), site.count("Jobs running")) == jobs, "the restart changed the queue")
    await_condition(lambda: not site.system.out("sinfo", "-h", "--dead", "-o%N"), "every node to say hello")
    yield Figure("every node heard again", time.monotonic() - began, "s")


def measure_running(site: Site, plug: str, jobs: int) -> Iterator[Figure]:
    """The controller counts a job before it commits it, but answers scontrol only afterwards."""
    system = site.system
    written, stored = proc_number(site.pid(CONTROLLER), "io", "wchar"), site.stored_bytes()
    before, began = site.cpu(), time.monotonic()
    system.out("scancel", plug)
    await_condition(lambda: site.count("Jobs completed") >= jobs, "the jobs to run")
    system.out("scontrol", "update", "PartitionName=batch", "State=DOWN")
    ended, seconds = site.count("Jobs completed"), time.monotonic() - began
    yield Figure("started, ended and committed", ended / seconds, "jobs/s", "at least 5,000")
    await_condition(lambda: site.count("Jobs completed") == site.count("Jobs started"), "the last jobs to end")
    site.await_history()
    ended = site.count("Jobs completed")
    yield Figure("the same, until all are in the database", ended / (time.monotonic() - began), "jobs/s")
    yield from site.costs("running", before, ended)
    yield Figure("controller's writes for a run", (proc_number(site.pid(CONTROLLER), "io", "wchar") - written) / ended,
                 "bytes")
    yield Figure("controller's disk for a run", (site.stored_bytes() - stored) / ended, "bytes")
    check(site.count(r"\s*Total backfilled jobs \(since last slurm start\)") == ended, "jobs started in turn")
    names = system.lines("sacct", "-aXnP", "-S", "now-1days", "-E", "now", "-s", "CD", "-o", "JobName")
    check(sum(name.startswith("user") for name in set(names)) == ended, f"sacct does not show {ended} completed jobs")


def measure_site(site: Site) -> Iterator[Figure]:
    jobs = len(site.users) * JOBS_OF_A_USER
    site.open()
    empty = site.sbatch_p99()
    yield Figure("sbatch p99 on the empty system", empty, "ms")
    memory = site.megabytes()
    yield Figure("controller's memory when empty", memory, "MB")
    await_condition(lambda: site.count("Jobs running") == 0, "the first jobs to end")
    plug, running = site.fill()
    yield Figure("controller's memory for a long job", (site.megabytes() - memory) * 1e6 / running, "bytes")
    yield from measure_submission(site, jobs)
    yield from measure_idling(site)
    yield Figure("sbatch p99 with the full queue, over the empty one's", site.sbatch_p99() / empty, "x", "under 10")
    peak = site.megabytes("VmHWM")
    yield Figure("controller's memory with the full queue", peak, "MB", "under 1,500")
    yield from measure_restart(site)
    yield from measure_running(site, plug, round(jobs * SHARE_TO_RUN))
    yield Figure("controller's memory with ended jobs too", max(peak, site.megabytes("VmHWM")), "MB")


def measure(built: Path, size: float) -> Iterator[Figure]:
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, stage_programs(built.parent))
        system = stack.enter_context(System(CONF.format(nodes=round(NODES * size))))
        system.shows_logs = False
        del system.env["G_SLICE"]
        yield from measure_site(Site(system, stack, size))
