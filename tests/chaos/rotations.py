"""Rotates each key, certificate and login, in the midst of the faults."""

import random
import time
from collections import Counter
from contextlib import ExitStack

from harness import System
from relay import Wire, divert_link

from .sites import SITES

KINDS = ("logins", "certificate", "authority", "key", "link", "hub")


class Rotations:
    def __init__(self, system: System, wires: dict[str, Wire], dice: random.Random) -> None:
        self.system, self.wires, self.dice = system, wires, dice
        self.count: Counter[str] = Counter()

    def run(self, kind: str, site: str, *options: str) -> None:
        print(f"{time.strftime('%T')} rotate {kind} {site}", *options, flush=True)
        if kind == "hub":
            self.system.out("skerry", "hub", "rotate", *options, self.system.dir / "bus-hub")
        else:
            self.system.out("skerry", "site", "rotate", *options, kind, cluster=site)
        divert_link(self.system, site, self.wires[site].port)  # a new link leads straight to the hub

    def rotate(self, mending: ExitStack) -> None:
        """One of the kinds that have come up least. Half of the time, the second step waits for the mending."""
        kind = min(self.dice.sample(KINDS, len(KINDS)), key=self.count.__getitem__)
        site = self.dice.choice(SITES)
        self.count[kind] += 1
        if kind == "certificate" or self.dice.random() < 0.5:
            self.run(kind, site)
        else:
            self.run(kind, site, "--begin")
            mending.callback(self.run, kind, site, "--finish")

    def rotate_the_rest(self) -> None:
        """So that even a short run rotates each."""
        while len(self.count) < len(KINDS):
            with ExitStack() as mending:
                self.rotate(mending)
                time.sleep(1)
