"""Two sites, one of which sends to the hub at 4 Mbit/s."""

import os
import re
import signal
import socket
import threading
import time
from contextlib import suppress

import pytest
from harness import System, wait_for

pytestmark = pytest.mark.root
USER = "nobody"
BYTES_PER_SECOND = 500_000
SCRIPT_BYTES = 3_600_000
COPIES = 2  # of a message, at most: a repeat may leave between the arrival of the first and its answer


class SlowWire:
    """Carries connections to a port on loopback, slowly on the way there. Like a real link, it buffers little."""

    def __init__(self, port):
        self.target = ("127.0.0.1", port)
        self.listener = socket.socket()
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self.listener.bind(("127.0.0.1", 0))
        self.listener.listen()
        self.port = self.listener.getsockname()[1]
        self.connections = self.carried = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with self.listener, suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.create_connection(self.target)
                self.connections += 1
                for ends in ((near, far, True), (far, near, False)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink, is_slow):
        with source, suppress(OSError):
            while data := source.recv(16384):
                if is_slow:
                    self.carried += len(data)
                    time.sleep(len(data) / BYTES_PER_SECOND)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nMessageTimeout=60\nNodeName={name[0]}1\nPartitionName=all Nodes=ALL Default=YES\n"
             for name in ("alpha", "beta")]
    with System(*confs, sites=True) as system:
        system.up()
        link = system.dir / "bus-alpha/hub.conf"
        before, port, after = re.split(r"(?<=127\.0\.0\.1:)(\d+)", link.read_text())
        system.wire = SlowWire(int(port))
        link.write_text(f"{before}{system.wire.port}{after}")
        system.restart("nats-alpha", signal.SIGTERM)
        system.write("large.sh", f"#!/bin/sh\nexit\n{os.urandom(SCRIPT_BYTES // 2).hex()}\n")
        yield system
        system.wire.listener.shutdown(socket.SHUT_RDWR)


def run_large_script_at_beta(sites, *options):
    """Returns how often it crossed."""
    connections, carried = sites.wire.connections, sites.wire.carried
    job = sites.submit(*options, "--chdir", sites.work, "large.sh", user=USER)
    wait_for("COMPLETED b1", lambda: sites.run("squeue", "-hMbeta", "-tall", "-j", job, "-o%T %N",
                                               user=USER).stdout.strip())
    assert sites.wire.connections == connections
    return (sites.wire.carried - carried) // SCRIPT_BYTES


def test_a_large_submission_is_not_sent_again_and_again_and_the_link_holds(sites):
    assert run_large_script_at_beta(sites, "-M", "beta") in range(1, COPIES + 1)


def test_a_large_job_is_granted_though_that_takes_longer_than_nodes_are_usually_held(sites):
    sites.out("scontrol", "update", "nodename=a1", "state=drain", "reason=test")
    assert run_large_script_at_beta(sites, "-M", "alpha,beta") <= 2 * COPIES
