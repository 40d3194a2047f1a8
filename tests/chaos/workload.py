"""The users: they submit all kinds of work at a steady rate, and remember what they were told."""

import itertools
import random
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from harness import PATIENCE, System, programs

from .record import SCRIPT
from .sites import ACCOUNT, FUNDED, SITES, USER

CLIENTS = 12
LIMIT_SECONDS = 60  # of the jobs that overrun
EXCUSES = ("unreachable", "unable to contact", "munge", "could not reach", "waiting for postgresql", "is stopping")


@dataclass
class Order:
    """One submission. Without a job id it was refused, or else its command was killed and it may have arrived."""

    name: str
    tasks: list[str]
    sleep: float
    steps: int
    after: "Order | None" = None
    job: str | None = None
    refused: bool = False
    held: bool = False  # as far as its user knows
    cancelled: bool = False  # while it was held, so it must never start

    @property
    def overruns(self) -> bool:
        return self.sleep > LIMIT_SECONDS


class Workload:
    def __init__(self, system: System, longest_outage: float) -> None:
        self.system, self.longest_outage = system, longest_outage
        self.record = system.write("record", "")
        self.record.chmod(0o666)
        self.script = system.write("job", SCRIPT.format(record=self.record, srun=programs() / "srun"))
        self.orders: dict[str, Order] = {}
        self.breaches: list[str] = []
        self.commands: set[subprocess.Popen[str]] = set()
        self.reads_checked = 0
        self.numbers = itertools.count()

    def ask(self, site: str, *argv: object, user: str | None = USER) -> subprocess.CompletedProcess[str]:
        """Runs a command, which may fail only for an outage or because it was killed."""
        quick = {"LSAN_OPTIONS": "detect_leaks=0"}
        with self.system.spawn(*argv, user=user, cluster=site, env=quick) as command:
            self.commands.add(command)
            try:
                output, errors = command.communicate(timeout=PATIENCE + 2 * self.longest_outage)
            finally:
                self.commands.discard(command)
                command.kill()
        if command.returncode > 0 and not any(excuse in errors.lower() for excuse in EXCUSES):
            self.breaches.append(f"{' '.join(map(str, argv))} at {site} failed without an outage to blame: {errors}")
        return subprocess.CompletedProcess(argv, command.returncode, output, errors)

    def submit(self, site: str, *options: object, sleep: float = 0, tasks: int = 0, steps: int = 0,
               after: Order | None = None) -> Order:
        order = Order(f"w{next(self.numbers)}", [str(task) for task in range(tasks)] or ["-"], sleep, steps, after,
                      held="--hold" in options)
        self.orders[order.name] = order
        done = self.ask(site, "sbatch", "--parsable", "-J", order.name, "-t", 10, "--chdir", self.system.work,
                        "-o", "output", "--open-mode=append", *([f"--array=0-{tasks - 1}"] if tasks else []),
                        *([f"--dependency=afterok:{after.job}"] if after else []), *options, self.script, sleep, steps)
        order.refused = done.returncode > 0
        if done.returncode == 0:
            order.job = done.stdout.strip().split(";")[0]
        return order

    # The kinds of work. Each is given its own dice, so that a seed fixes it whatever the threads do.

    def local(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), "-c", dice.randint(1, 3), sleep=dice.choice([0, 0.2, 1, 6]))

    def remote(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), "-M", dice.choice(SITES), sleep=dice.choice([0, 1]))

    def array(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), tasks=10, sleep=dice.choice([0, 0.5]))

    def anywhere(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), "-M", ",".join(SITES), "-c", 6, sleep=dice.choice([0, 1, 4]))

    def array_anywhere(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), "-M", ",".join(SITES), "-c", 3, tasks=12, sleep=dice.choice([0, 0.5]))

    def funded(self, dice: random.Random) -> None:
        clusters = ",".join(dice.sample(SITES, dice.randint(1, len(SITES))))
        self.submit(dice.choice(SITES), "-A", FUNDED, "-M", clusters, "-c", 4, tasks=4, sleep=dice.choice([0, 2]))

    def with_steps(self, dice: random.Random) -> None:
        self.submit(dice.choice(SITES), "-N", 2, steps=2)

    def chain(self, dice: random.Random) -> None:
        site, link = dice.choice(SITES), None
        for cluster in dice.sample(SITES, len(SITES)):
            link = self.submit(site, "-M", cluster, sleep=0.2, after=link)
            if not link.job:
                return

    def second_thoughts(self, dice: random.Random) -> None:
        site = dice.choice(SITES)
        order = self.submit(site, "--hold")
        if order.job and dice.random() < 0.5:
            order.cancelled = self.ask(site, "scancel", order.job).returncode == 0
        elif order.job:
            order.held = self.ask(site, "scontrol", "release", order.job).returncode != 0

    def read_own_job(self, dice: random.Random) -> None:
        site = dice.choice(SITES)
        order = self.submit(site)
        answer = order.job and self.ask(site, "sacct", "-nXPD", "-j", order.job, "-o", "jobname")
        if answer and answer.returncode == 0 and not answer.stderr:
            self.reads_checked += 1
            if order.name not in answer.stdout.split():
                self.breaches.append(f"promise 5: sacct at {site} neither showed job {order.job} nor warned")

    def add_account(self, hours: float | None = None) -> str | None:
        """Its name, if every cluster has it."""
        account = f"{ACCOUNT}{next(self.numbers)}"
        additions = [["account", account, f"parent={ACCOUNT}"], ["user", USER, f"account={account}"]]
        for words in additions + [["allocation", account, f"account={account}", f"hours={hours}"]] * bool(hours):
            done = self.ask(SITES[0], "sacctmgr", "-i", "add", *words, user=None)
            if done.returncode != 0 or done.stderr:
                return None
        return account

    def use_new_account(self, dice: random.Random) -> None:
        if account := self.add_account():
            self.reads_checked += bool(self.submit(dice.choice(SITES), "-A", account).job)

    def overrun(self, dice: random.Random) -> None:
        """A job that would run far past its limit, on an allocation that has little more than the limit."""
        if self.longest_outage > LIMIT_SECONDS and (account := self.add_account(hours=0.02)):
            self.submit(dice.choice(SITES), "-A", account, "-t", LIMIT_SECONDS // 60, "--no-requeue", "-M",
                        ",".join(dice.sample(SITES, dice.randint(1, 2))), sleep=4 * LIMIT_SECONDS)

    def run(self, dice: random.Random, rate: float, over: threading.Event) -> None:
        """Goes on until it is over. Users who are kept waiting catch up afterwards."""
        mix: list[tuple[Callable[[random.Random], None], int, float]] = [  # how many jobs, and how often
            (self.local, 1, 6), (self.remote, 1, 3), (self.array, 10, 2), (self.anywhere, 1, 3),
            (self.array_anywhere, 12, 1), (self.with_steps, 1, 2), (self.chain, 3, 2), (self.second_thoughts, 1, 1),
            (self.read_own_job, 1, 2), (self.use_new_account, 1, 0.3), (self.funded, 4, 2), (self.overrun, 1, 0.4)]
        begun: list[Future[None]] = []
        due = time.monotonic()
        with ThreadPoolExecutor(CLIENTS) as clients:
            while not over.wait(due - time.monotonic()):
                kind, jobs, _ = dice.choices(mix, [weight for *_, weight in mix])[0]
                begun.append(clients.submit(kind, random.Random(dice.random())))
                due += jobs / rate
        for work in begun:
            work.result()
