"""Just enough of fedd's protocol, and of NATS's, to send a test's own system what no command would."""

import ctypes
import os
import socket
import struct
import subprocess
from pathlib import Path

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

    def credential(self, system: System, user: str | None = None, restricted: bool = True) -> bytes:
        socket_path = setting(system, "AuthInfo").removeprefix("socket=")
        restriction = [f"--restrict-uid={os.getuid()}"] if restricted else []
        with system.spawn("munge", f"--socket={socket_path}", *restriction, user=user, text=False,
                          stdin=subprocess.PIPE) as munge:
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


def bus_verdict(system: System, login: str, operation: str, cluster: str = "alpha") -> str:
    """What the site's nats-server says to one operation under a login: "PONG" if it has no complaint."""
    password = Path(setting(system, "BusLogins", cluster), f"{login.removesuffix('-border')}.login").read_text()
    with connect(setting(system, "BusPort", cluster)) as link, link.makefile("rw", newline="") as lines:
        lines.readline()
        lines.write(f'CONNECT {{"verbose": false, "user": "{login}", "pass": "{password}"}}\r\n{operation}\r\nPING\r\n')
        lines.flush()
        return lines.readline().strip()
