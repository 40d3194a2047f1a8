"""The three sites, and the wires between them and their hub."""

import re
import select
import signal
import socket
import threading
from contextlib import suppress

from harness import System

SITES = ("alpha", "beta", "gamma")  # dbd is at the first
USER = "nobody"
ACCOUNT = "work"
FUNDED = "funded"  # an account below that, and its allocation
GREEDY_USER, GREEDY = "daemon", "greedy"  # and that user's account, which is also the name of their jobs
NODE_TIMEOUT = 12

# Usage does not decay, so that sshare must agree with the reports to the second. A probe never waits behind the work.
CONF = """ClusterName={name}
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=NONE
MinJobAge=10
KillWait=2
SlurmdTimeout={timeout}
ReturnToService=2
NodeName={letter}[1-3] CPUs=6
NodeName={letter}9 CPUs=2
PartitionName=work Nodes={letter}[1-3] Default=YES
PartitionName=probe Nodes={letter}9
"""


def new_system(spares: bool) -> System:
    confs = (CONF.format(name=name, letter=name[0], timeout=NODE_TIMEOUT) for name in SITES)
    return System(*confs, sites=True, ha=spares)


def copies(system: System, kind: str, site: str) -> list[str]:
    """The names of a service, whether a site's or the system's, and of its spares."""
    names = (path.name for path in (system.dir / "pid").iterdir())
    return sorted(name for name in names if re.fullmatch(rf"{kind}\d?(-{site})?", name))


class Wire:
    """Carries TCP connections to a port on loopback. While it is cut, nothing passes and nobody is told."""

    def __init__(self, port: int) -> None:
        self.target = ("127.0.0.1", port)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.whole = threading.Event()
        self.whole.set()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with self.listener, suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=self.listener.accept()[:1], daemon=True).start()

    def carry(self, near: socket.socket) -> None:
        self.whole.wait()
        with near, suppress(OSError), socket.create_connection(self.target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                self.whole.wait()
                (far if source is near else near).sendall(data)

    def close(self) -> None:
        self.whole.set()
        self.listener.shutdown(socket.SHUT_RDWR)


def lay_wires(system: System) -> dict[str, Wire]:
    """Makes each site of a running system reach the hub through a wire of its own."""
    wires = {}
    for site in SITES:
        link = system.dir / f"bus-{site}/hub.conf"
        before, port, after = re.split(r"(?<=127\.0\.0\.1:)(\d+)", link.read_text())
        wires[site] = Wire(int(port))
        link.write_text(f"{before}{wires[site].port}{after}")
        for server in copies(system, "nats", site):
            system.kill(server, signal.SIGTERM)
    system.up()
    return wires


def open_accounts(system: System) -> None:
    system.admin("add", "account", ACCOUNT)
    system.admin("add", "user", USER, f"account={ACCOUNT}")
    system.admin("add", "account", FUNDED, f"parent={ACCOUNT}")
    system.admin("add", "user", USER, f"account={FUNDED}")
    system.admin("add", "allocation", FUNDED, f"account={FUNDED}", "hours=1000")
    system.admin("add", "account", GREEDY, f"parent={ACCOUNT}", "GrpTRES=cpu=4")
    system.admin("add", "user", GREEDY_USER, f"account={GREEDY}")
