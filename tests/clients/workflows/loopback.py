"""A check that the workflows share."""

import ipaddress
import os
import sys

import psutil


def check_listeners() -> None:
    """Fails unless this Python's processes, the workers among them, listen, and on loopback alone."""
    program = os.path.realpath(sys.executable)
    ours = {process.pid for process in psutil.process_iter(["exe"]) if process.info["exe"] == program}
    addresses = {socket.laddr.ip for socket in psutil.net_connections("tcp")
                 if socket.pid in ours and socket.status == psutil.CONN_LISTEN}
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses), addresses
