"""The faults. They come in episodes of one to three that overlap, after which everything is mended."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from clocks import Clock
from harness import programs
from relay import Wire
from standby import Replicated

from .record import read_notes
from .rotations import Rotations
from .sites import SITES, copies
from .workload import Workload

SERVICES = ("ctld", "noded", "fedd", "nats", "munged", "dbd", "postgres", "nats-hub")
DAEMONS = ("ctld", "noded", "fedd", "dbd")
LONGER = 4  # times the ordinary limit, now and then: long enough for connections and claims to be given up

OUTAGES = [(fault, kind) for fault in ("kill", "pause") for kind in SERVICES] + [("cut", "link")]
FAULTS = [*OUTAGES, *((fault, kind) for fault in ("restart", "step_clock") for kind in DAEMONS),
          *[("kill", "ctld")] * 2, *[("cut", "link")] * 3, ("step_clock", "ctld"), ("correct_clocks", "ctld"),
          *[("kill_shepherd", "step"), ("kill_command", "command"), ("fail_over", "postgres")] * 2]

STEPS = (-3600, -40, 40, 3600)
# For dbd's clock. Reports leave out what lies in their future, so it never leads a controller far forward.
CORRECTIONS = (-3600, -40, 5)


@dataclass
class Outage:
    service: str
    start: float
    end: float = float("inf")


class Faults:
    def __init__(self, database: Replicated, wires: dict[str, Wire], workload: Workload, dice: random.Random) -> None:
        self.system, self.database, self.wires = database.system, database, wires
        self.workload, self.dice = workload, dice
        self.rotations = Rotations(self.system, wires, dice)
        self.count: Counter[str] = Counter()
        self.orphans: set[tuple[str, str, int]] = set()  # the runs whose shepherds were killed
        self.probes = 0
        self.spared: set[str] = set()  # services that are not to end, because their memory is being watched
        self.touched: set[str] = set()  # in this episode
        self.mending = ExitStack()
        self.decks: dict[bool, list[tuple[str, str]]] = {False: [], True: []}  # for ordinary episodes, and long ones
        self.outages: list[Outage] = []
        self.clocks: dict[Path, Clock] = {}

    def start_services(self) -> None:
        """Those that start together share a clock, as if they shared a host."""
        clock = Clock(self.system, f"clock{len(self.clocks)}")
        self.clocks[clock.file] = clock
        if any(service.startswith("munged") for service in self.touched):  # which does not start under libfaketime
            self.system.up()
            clock.drive(*(service for service in self.daemons() if not self.clock_of(service)))
        else:
            clock.drive()

    def daemons(self) -> set[str]:
        return {service for kind in DAEMONS for site in SITES for service in copies(self.system, kind, site)}

    def give_clocks(self) -> None:
        for service in self.daemons():
            self.system.kill(service, signal.SIGTERM)
            self.start_services()

    def clock_of(self, service: str) -> Clock | None:
        """None if the service is not running."""
        with suppress(OSError):
            environment = Path(f"/proc/{self.system.pid(service)}/environ").read_bytes()
            return next((clock for file, clock in self.clocks.items() if bytes(file) + b"\0" in environment), None)
        return None

    def dbd_clocks(self) -> list[Clock | None]:
        return [self.clock_of(service) for service in copies(self.system, "dbd", SITES[0])]

    def set_clocks(self, clocks: list[Clock | None], seconds_ahead: int) -> None:
        for clock in filter(None, clocks):
            clock.step_to(seconds_ahead)
            self.mending.callback(clock.step_to, 0)
        self.count["clock"] += 1

    def step_clock(self, service: str) -> None:
        clock = self.clock_of(service)
        self.set_clocks([clock], self.dice.choice(CORRECTIONS if clock in self.dbd_clocks() else STEPS))

    def correct_clocks(self, controller: str) -> None:
        """The controller follows a step that dbd takes too."""
        self.set_clocks([self.clock_of(controller), *self.dbd_clocks()], self.dice.choice(CORRECTIONS))
        time.sleep(4)

    def end(self, service: str, how: signal.Signals) -> None:
        if service in self.spared:
            self.pause(service)
        else:
            self.system.kill(service, how)
            self.count[how.name] += 1

    def kill(self, service: str) -> None:
        self.end(service, signal.SIGKILL)

    def restart(self, service: str) -> None:
        self.end(service, signal.SIGTERM)

    def pause(self, service: str) -> None:
        self.mending.enter_context(self.system.paused(service))
        self.count["pause"] += 1

    def cut(self, site: str) -> None:
        wire = self.wires[site]
        wire.whole.clear()
        self.mending.callback(wire.whole.set)
        self.count["cut"] += 1

    def fail_over(self, _: str) -> None:
        self.database.fail_over()
        self.mending.callback(self.database.rejoin)
        self.count["failover"] += 1

    def kill_command(self, _: str) -> None:
        deadline = time.monotonic() + 1
        while not (commands := list(self.workload.commands)) and time.monotonic() < deadline:
            time.sleep(0.005)
        for command in commands[:1]:
            command.kill()
            self.count["command"] += 1

    def kill_shepherd(self, _: str) -> None:
        """Takes the parent of a job that has just begun a long sleep, once sure that it is still this system's."""
        for note in reversed(read_notes(self.workload.record, last_bytes=1 << 14)):
            run = (note.name, note.task, note.run)
            if self.workload.orders[note.name].sleep < time.time() - note.time + 1 or run in self.orphans:
                continue
            with suppress(OSError), os.fdopen(os.pidfd_open(note.shepherd)) as process:
                if Path(f"/proc/{note.shepherd}/exe").resolve().parent == programs():
                    self.orphans.add(run)
                    signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
                    self.count["shepherd"] += 1
                    return

    def draw(self, is_long: bool) -> tuple[str, str]:
        """Faults are dealt from a shuffled deck, so that every kind comes up."""
        deck = self.decks[is_long]
        if not deck:
            deck += OUTAGES if is_long else FAULTS
            self.dice.shuffle(deck)
        fault, kind = deck.pop()
        site = self.dice.choice(SITES)
        return fault, self.dice.choice(copies(self.system, kind, site) or [site if kind == "link" else kind])

    def probe(self) -> None:
        """A site whose own services are sound runs a job from start to end, whatever else is out of reach."""
        sound = [site for site in SITES if not any(service.endswith(f"-{site}") for service in self.touched)]
        cut_off = [site for site in sound if site in self.touched]
        for site in (cut_off or sound)[:1]:
            self.probes += 1
            if not self.workload.submit(site, "--wait", "-p", "probe").job:
                self.workload.breaches.append(f"promise 3: {site} ran no job without {', '.join(self.touched)}")

    def inflict(self, fault: str, target: str) -> None:
        try:
            getattr(self, fault)(target)
        except ProcessLookupError:
            if not target.startswith("nats"):  # which a rotation may have ended just now, to start it again
                raise

    def episode(self, longest: float, long_outage: float = 0) -> None:
        self.touched = set()
        first = len(self.outages)
        with self.mending:
            for _ in range(3 if long_outage else self.dice.randint(1, 3)):
                fault, target = self.draw(bool(long_outage))
                if target not in self.touched:
                    print(f"{time.strftime('%T')} {fault} {target}" + " (long)" * bool(long_outage), flush=True)
                    self.touched.add(target)
                    if fault in ("kill", "pause", "restart"):
                        self.outages.append(Outage(target, time.time()))
                    self.inflict(fault, target)
                time.sleep(self.dice.uniform(0, longest / 10))
            if self.dice.random() < 0.5:
                self.rotations.rotate(self.mending)
            time.sleep(long_outage or self.dice.uniform(0, longest) * (LONGER if self.dice.random() < 0.1 else 1))
            self.probe()
        self.start_services()
        for outage in self.outages[first:]:
            outage.end = time.time()
        self.count["long outage"] += len(self.outages[first:]) * bool(long_outage)
        time.sleep(self.dice.uniform(0, longest / 2))
