"""Just enough of fedd's protocol, and of NATS's, to send a test's own system what no command would."""

import ctypes
import io
import json
import os
import socket
import ssl
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import PATIENCE, System

CREDENTIAL, WELCOME, REFUSAL, TICKET, SEALED = range(1, 6)
SEAL_BYTES = 17

sodium = ctypes.CDLL("libsodium.so.23")
assert sodium.sodium_init() >= 0


def setting(system: System, key: str, cluster: str = "alpha") -> str:
    """A value from the addresses that `skerry up` chose for the cluster's site."""
    run = system.dir / "run"
    suffix = f"-{cluster}" if (run / "sites").exists() else ""
    lines = (run / f"site{suffix}.conf").read_text().split() + (run / f"bus{suffix}.conf").read_text().split()
    return next(line for line in lines if line.startswith(f"{key}=")).partition("=")[2].strip('"')


def connect(port: str | int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", int(port)), timeout=PATIENCE)


def frame(kind: int, content: bytes) -> bytes:
    return struct.pack("!BI", kind, len(content)) + content


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(fields: dict[int, int | bytes]) -> bytes:
    """A protobuf message, from its fields by number."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value for number, value in fields.items())


def read_frame(link: socket.socket) -> tuple[int, bytes]:
    kind, size = struct.unpack("!BI", read_exactly(link, 5))
    return kind, read_exactly(link, size)


def read_exactly(link: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := link.recv(size - len(data))):
            raise EOFError
        data += more
    return data


class Session:
    """The command's side of one connection."""

    def __init__(self) -> None:
        self.sending, self.receiving = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
        key, header, self.reply_key = os.urandom(32), ctypes.create_string_buffer(24), os.urandom(32)
        sodium.crypto_secretstream_xchacha20poly1305_init_push(self.sending, header, key)
        self.secret = key + header.raw + self.reply_key

    def credential(self, system: System, user: str | None = None, restricted: bool = True, cluster: str = "alpha",
                   through: tuple[str, ...] = (), logged_in: str | None = None) -> bytes:
        """For a cluster's site. through is a command, such as srun, that runs munge for a user logged in anywhere."""
        socket_path = setting(system, "AuthInfo", cluster).removeprefix("socket=")
        restriction = [f"--restrict-uid={os.getuid()}"] if restricted else []
        with system.spawn(*through, "munge", f"--socket={socket_path}", *restriction, user=user, cluster=logged_in,
                          text=False, stdin=subprocess.PIPE) as munge:
            return frame(CREDENTIAL, munge.communicate(self.secret)[0])

    def seal(self, content: bytes) -> bytes:
        sealed, length = ctypes.create_string_buffer(len(content) + SEAL_BYTES), ctypes.c_ulonglong
        sodium.crypto_secretstream_xchacha20poly1305_push(self.sending, sealed, None, content, length(len(content)),
                                                          None, length(0), 0)
        return frame(SEALED, sealed.raw)

    def hear(self, link: socket.socket) -> bytes:
        """The next reply or refusal, still packed; or nothing, if fedd says only that it is still waiting."""
        kind, content = read_frame(link)
        if kind == REFUSAL:
            return content
        if kind == WELCOME:
            sodium.crypto_secretstream_xchacha20poly1305_init_pull(self.receiving, content, self.reply_key)
            return self.hear(link)
        clear, length = ctypes.create_string_buffer(len(content)), ctypes.c_ulonglong
        assert sodium.crypto_secretstream_xchacha20poly1305_pull(self.receiving, clear, None, None, content,
                                                                 length(len(content)), None, length(0)) == 0
        return clear.raw[:-SEAL_BYTES]

    def answer(self, link: socket.socket) -> bytes:
        while not (reply := self.hear(link)):
            pass
        return reply


class BusLink(io.RawIOBase):
    """A connection to a site's bus, as a daemon makes one. Unlike an SSLSocket, it can be read on one thread while
    another sends. The password is the login's own, unless one is given."""

    def __init__(self, system: System, login: str, cluster: str = "alpha", password: str | None = None) -> None:
        logins = Path(setting(system, "BusLogins", cluster))
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = ssl.create_default_context(cafile=logins / "authority.pem").wrap_bio(
            self.incoming, self.outgoing, server_hostname="skerry-bus")
        self.tls_lock, self.sending = threading.Lock(), threading.Lock()
        self.socket = connect(setting(system, "BusPort", cluster))
        self.shake_hands()
        password = password or (logins / f"{login.partition('-')[0]}.login").read_text().strip()
        self.sendall(f"CONNECT {json.dumps({'user': login, 'pass': password, 'verbose': False})}\r\n".encode())

    def shake_hands(self) -> None:
        with self.socket.makefile("rb", buffering=0) as greeting:
            greeting.readline()
        while True:
            with suppress(ssl.SSLWantReadError):
                return self.tls.do_handshake()
            self.socket.sendall(self.outgoing.read())
            if not self.receive():
                raise EOFError

    def receive(self) -> int:
        data = self.socket.recv(1 << 16)
        with self.tls_lock:
            return self.incoming.write(data)

    def sendall(self, data: bytes) -> None:
        with self.sending:
            with self.tls_lock:
                self.tls.write(data)
                records = self.outgoing.read()
            self.socket.sendall(records)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            with self.tls_lock, suppress(ssl.SSLWantReadError):
                data = self.tls.read(len(buffer))
                buffer[:len(data)] = data
                return len(data)
            if not self.receive():
                return 0

    def close(self) -> None:
        if hasattr(self, "socket"):
            self.socket.close()
        super().close()


def bus_verdict(system: System, login: str, operation: str, cluster: str = "alpha", password: str | None = None) -> str:
    """What the site's nats-server says to a login and any one operation: "PONG" if it has no complaint."""
    with BusLink(system, login, cluster, password) as link:
        link.sendall(f"{operation}\r\nPING\r\n".lstrip().encode())
        return link.readline().decode().strip()
