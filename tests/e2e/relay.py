"""A wire that a test lays between two parts of its own system, to cut it, slow it down or record what it carries."""

import re
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from harness import System, wait_until


class Wire:
    """Carries TCP connections to a port on loopback. While it is cut, nothing passes and nobody is told.

    With bytes_per_second it is slow on the way there, and buffers little, like a real link. If it records, streams has
    all that went each way on each connection.
    """

    def __init__(self, target: tuple[str, int], at: tuple[str, int] = ("127.0.0.1", 0), bytes_per_second: int = 0,
                 records: bool = False) -> None:
        self.target, self.bytes_per_second, self.records = target, bytes_per_second, records
        self.listener = socket.socket()
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if bytes_per_second:
            self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
            self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self.listener.bind(at)
        self.listener.listen()
        self.port: int = self.listener.getsockname()[1]
        self.connections = self.carried = 0  # and bytes, on the way there
        self.streams: list[bytearray] = []
        self.whole = threading.Event()
        self.whole.set()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with self.listener, suppress(OSError):
            while True:
                threading.Thread(target=self.connect, args=self.listener.accept()[:1], daemon=True).start()

    def connect(self, near: socket.socket) -> None:
        self.whole.wait()
        with near, suppress(OSError), socket.create_connection(self.target) as far:
            self.connections += 1
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self.carry, args=(far, near, False), daemon=True)
            back.start()
            self.carry(near, far, True)
            back.join()

    def carry(self, source: socket.socket, sink: socket.socket, is_way_there: bool) -> None:
        stream = bytearray()
        if self.records:
            self.streams.append(stream)
        with suppress(OSError):
            while data := source.recv(16384):
                self.whole.wait()
                if self.records:
                    stream += data
                if is_way_there:
                    self.carried += len(data)
                if is_way_there and self.bytes_per_second:
                    time.sleep(len(data) / self.bytes_per_second)
                sink.sendall(data)
        self.whole.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.whole.set()
        self.listener.shutdown(socket.SHUT_RDWR)


def divert_link(system: System, site: str, port: int) -> None:
    """Has the site's servers dial that port for the hub's."""
    link = system.dir / f"bus-{site}/hub.conf"
    draft = link.with_suffix(".new")
    draft.write_text(re.sub(r"(?<=127\.0\.0\.1:)\d+", str(port), link.read_text()))
    draft.replace(link)


def wire_to_hub(system: System, site: str, **kind: Any) -> Wire:
    """Makes a site of a running system reach the hub through a wire of its own."""
    port = re.findall(r"^Port=(\d+)", (system.dir / "bus-hub/address").read_text(), re.MULTILINE)[0]
    wire = Wire(("127.0.0.1", int(port)), **kind)
    with system.servers_restarting(site):
        divert_link(system, site, wire.port)
    wait_until(lambda: wire.connections, "the link")
    return wire
