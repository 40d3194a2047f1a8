"""The faults. They come in episodes of one to three that overlap, after which everything is mended."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from harness import System, programs

from .record import read_notes
from .sites import SITES, Wire, copies
from .workload import Workload

SERVICES = ("ctld", "noded", "fedd", "nats", "munged", "dbd", "postgres", "nats-hub")
LONG_OUTAGE = 4  # times the ordinary limit, now and then: long enough for connections and claims to be given up


class Faults:
    def __init__(self, system: System, wires: dict[str, Wire], workload: Workload, dice: random.Random) -> None:
        self.system, self.wires, self.workload, self.dice = system, wires, workload, dice
        self.count: Counter[str] = Counter()
        self.orphans: set[tuple[str, str, int]] = set()  # the runs whose shepherds were killed
        self.probes = 0
        self.spared: set[str] = set()  # services that are not to end, because their memory is being watched
        self.touched: set[str] = set()  # in this episode
        self.mending = ExitStack()
        self.deck: list[tuple[str, str]] = []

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

    def draw(self) -> tuple[str, str]:
        """Faults are dealt from a shuffled deck, so that every kind comes up."""
        if not self.deck:
            self.deck = [(fault, kind) for fault in ("kill", "pause") for kind in SERVICES]
            self.deck += [("restart", kind) for kind in ("ctld", "noded", "fedd", "dbd")]
            self.deck += [("kill", "ctld")] * 2 + [("cut", "link")] * 4
            self.deck += [("kill_shepherd", "step"), ("kill_command", "command")] * 2
            self.dice.shuffle(self.deck)
        fault, kind = self.deck.pop()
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

    def episode(self, longest: float) -> None:
        self.touched = set()
        with self.mending:
            for _ in range(self.dice.randint(1, 3)):
                fault, target = self.draw()
                if target not in self.touched:
                    print(f"{time.strftime('%T')} {fault} {target}", flush=True)
                    self.touched.add(target)
                    getattr(self, fault)(target)
                time.sleep(self.dice.uniform(0, longest / 10))
            time.sleep(self.dice.uniform(0, longest) * (LONG_OUTAGE if self.dice.random() < 0.1 else 1))
            self.probe()
        self.system.up()
        time.sleep(self.dice.uniform(0, longest / 2))
