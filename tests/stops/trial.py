"""Starts a daemon again and again, and sends it signals at random moments until it has gone."""

import random
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import PATIENCE, System

CONF = "ClusterName=solo\nNodeName=n[1-2] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"
SERVICES = {"fedd": "fedd", "ctld": "ctld-solo", "noded": "noded-solo", "dbd": "dbd"}
HANDLED = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
WITH_THE_BUS = 0.1  # the share of starts in which the bus starts too


def command_of(system: System, service: str) -> list[str]:
    return Path(f"/proc/{system.pid(service)}/cmdline").read_text().split("\0")[:-1]


def wait_until_loaded(process: subprocess.Popen[str]) -> None:
    """No program can do anything about a signal that comes while the system is still loading it."""
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        masks = re.findall(r"Sig(?:Blk|Cgt):\t(\w+)", status)
        if any(all(int(mask, 16) >> (number - 1) & 1 for number in HANDLED) for mask in masks):
            return
        time.sleep(0.0002)


def pause(chance: random.Random, longest: float) -> None:
    """Short pauses are the likelier, since a start or a stop takes only milliseconds."""
    time.sleep(longest * chance.random() ** 3)


def signal_until_gone(process: subprocess.Popen[str], chance: random.Random) -> str:
    """Returns how it ended."""
    pause(chance, 0.15)
    for _ in range(chance.randrange(3)):
        process.send_signal(signal.SIGHUP)
        pause(chance, 0.01)
    process.send_signal(chance.choice(HANDLED[1:]))
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.kill()
            process.wait()
            return "hung"
        pause(chance, 0.01)
        process.send_signal(chance.choice(HANDLED))
    return f"exit {process.returncode}"


def stop_often(system: System, service: str, count: int, chance: random.Random) -> Counter[str]:
    """Counts the ways in which it ended, and prints the log of any that was not exit 0."""
    daemon, bus = command_of(system, service), command_of(system, "nats")
    system.kill(service, signal.SIGTERM)
    system.kill("nats")
    server = system.spawn(*bus, stderr=subprocess.DEVNULL)
    endings: Counter[str] = Counter()
    try:
        for _ in range(count):
            if chance.random() < WITH_THE_BUS:
                server.kill()
                server.communicate()
                server = system.spawn(*bus, stderr=subprocess.DEVNULL)
                pause(chance, 0.05)
            with open(system.work / "stop.log", "w+") as log:
                process = system.spawn(*daemon, stdout=log, stderr=log)
                wait_until_loaded(process)
                ending = signal_until_gone(process, chance)
                endings[ending] += 1
                if ending != "exit 0":
                    log.seek(0)
                    print(f"--- {service}: {ending}\n{log.read()}", flush=True)
    finally:
        server.kill()
        server.communicate()
    return endings


def run_trial(daemon: str, count: int, seed: int, spare: bool = False) -> Counter[str]:
    """With spare, it is the copy that stands by that is stopped."""
    service = SERVICES[daemon].replace(daemon, f"{daemon}2") if spare else SERVICES[daemon]
    with System(CONF, ha=spare) as system:
        system.shows_logs = False
        system.up()
        return stop_often(system, service, count, random.Random(seed))
