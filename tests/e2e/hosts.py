"""Hosts that are made of namespaces, each with its own systemd, and set up by the commands in docs/install.md."""

import os
import re
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import PATIENCE, TESTS, public_folder, wait_until

ADDRESSES = {"north": "192.0.2.1", "south": "192.0.2.2", "east": "192.0.2.3"}
GUIDE = (TESTS.parent / "docs/install.md").read_text()

# All that a host writes goes to memory, but for /mnt, which the hosts share. Its systemd cannot reach the kernel's
# settings, modules, clock or devices.
BOOT = r"""
hostname $name
mount -t tmpfs none $layers
mkdir $layers/upper $layers/work $layers/root
mount -t overlay none -o lowerdir=$base,upperdir=$layers/upper,workdir=$layers/work $layers/root
cd $layers/root
for folder in dev run $hidden; do
    mkdir -p $folder
    mount -t tmpfs -o mode=755 none $folder
done
mount -t tmpfs none tmp
mount -t proc none proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro none sys
mount -t cgroup2 none sys/fs/cgroup
cp -a /dev/{null,zero,full,random,urandom,tty} dev/
mount --bind $shared mnt
rm -f etc/{fstab,hosts,hostname,machine-id} usr/sbin/policy-rc.d
echo "$addresses" >etc/hosts
echo $machine >etc/machine-id
mkdir -p etc/systemd/system.conf.d
printf '[Manager]\nDefaultEnvironment=%s\n' "ASAN_OPTIONS=$ASAN_OPTIONS UBSAN_OPTIONS=$UBSAN_OPTIONS" \
    >etc/systemd/system.conf.d/sanitizers.conf
pivot_root . .
umount --lazy .
echo booted
exec env -i container=skerry-test setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio,-syslog \
    /lib/systemd/systemd --unit=multi-user.target </dev/null >/dev/null 2>&1
"""
ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8",
               "DEBIAN_FRONTEND": "noninteractive", "ASAN_OPTIONS": "log_path=/mnt/reports/asan",
               "UBSAN_OPTIONS": "log_path=/mnt/reports/ubsan"}
# The guide copies only into /etc/slurm. A copy waits in /mnt for the other host's next command, and
# what ssh is to run, with its input, for the end of the block.
PRELUDE = r"""
cd /mnt
scp() { local to=${*: -1}; cp "${@:1:$#-1}" /mnt/post/"${to%%:*}"; }
ssh() { cat >/mnt/ssh/input; echo "$*" >/mnt/ssh/command; }
find post/"$(uname -n)" -type f -exec mv -t /etc/slurm {} +
"""


class Host:
    def __init__(self, init: int, shared: Path) -> None:
        self.init, self.shared = init, shared

    def run(self, script: str, patience: float = PATIENCE) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["nsenter", "-t", str(self.init), "-m", "-u", "-i", "-n", "-p", "bash", "-ec",
                               PRELUDE + script], env=ENVIRONMENT, text=True, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=patience)

    def out(self, script: str, patience: float = PATIENCE) -> str:
        done = self.run(script, patience)
        assert done.returncode == 0, (
            f"{script}\n{done.stdout}{done.stderr}{self.run('journalctl -n 30 --no-pager').stdout}")
        return done.stdout.strip()

    def alice(self, command: str) -> str:
        return self.out(f"runuser -l alice -c '{command}'")


@contextmanager
def control_group() -> Iterator[Path]:
    """A group beneath this process's own, for a systemd to take as the top. Whatever is left in it is killed."""
    mount = subprocess.check_output(["findmnt", "-nf", "-t", "cgroup2", "-o", "TARGET"], text=True).strip()
    own = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    group = Path(mount + own, f"skerry-test-{uuid.uuid4().hex}")
    group.mkdir()
    try:
        yield group
    finally:
        (group / "cgroup.kill").write_text("1")
        wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text())
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)


@contextmanager
def booted(name: str, base: Path, hidden: str, shared: Path) -> Iterator[Host]:
    settings = {"name": name, "base": str(base), "hidden": hidden, "shared": str(shared),
                "layers": str(shared / "layers"), "machine": uuid.uuid4().hex,
                "addresses": "127.0.0.1 localhost\n" + "\n".join(f"{ip} {host}" for host, ip in ADDRESSES.items())}
    with ExitStack() as stack:
        group = stack.enter_context(control_group())
        outer = stack.enter_context(subprocess.Popen(
            ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, "unshare", "--mount", "--uts", "--net",
             "--ipc", "--cgroup", "--pid", "--kill-child", "bash", "-ec", BOOT],
            env=ENVIRONMENT | settings, stdout=subprocess.PIPE, text=True))
        stack.callback(outer.kill)
        assert outer.stdout and outer.stdout.readline() == "booted\n"
        host = Host(int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()), shared)
        wait_until(lambda: host.run("systemctl is-active multi-user.target").returncode == 0, f"{name} to boot")
        yield host


def configure(host: Host, script: str) -> None:
    subprocess.run(["nsenter", "-t", str(host.init), "-n", "sh", "-ec", script], check=True)


def link_to_north(north: Host, other: Host, address: str, device: str) -> None:
    subprocess.run(["ip", "link", "add", device, "netns", str(north.init), "type", "veth",
                    "peer", device, "netns", str(other.init)], check=True)
    for host, own, peer in ((north, ADDRESSES["north"], address), (other, address, ADDRESSES["north"])):
        configure(host, f"ip address add {own} peer {peer} dev {device}; ip link set {device} up")


@contextmanager
def three_hosts(base: Path, hidden: str = "") -> Iterator[tuple[Host, Host, Host]]:
    """north, with a link to south and one to east. Each starts as a copy of base, with the hidden folders empty."""
    with ExitStack() as stack:
        shared = public_folder()
        stack.callback(shutil.rmtree, shared)
        for folder in ("layers", "reports", "ssh", *(f"post/{name}" for name in ADDRESSES)):
            (shared / folder).mkdir(parents=True)
        (shared / "reports").chmod(0o777)
        north, south, east = (stack.enter_context(booted(name, base, hidden, shared)) for name in ADDRESSES)
        link_to_north(north, south, ADDRESSES["south"], "wan")
        link_to_north(north, east, ADDRESSES["east"], "lan")
        yield north, south, east
        assert [report.read_text() for report in (shared / "reports").iterdir()] == []


def blocks(guide: str) -> list[tuple[str, str]]:
    """Each script, once for each host that it is typed on."""
    return [(name, script) for where, script in re.findall(r"```sh\n# on (.*)\n((?s:.*?))```", guide)
            for name in where.split(" and ")]


def follow(guide: str, hosts: tuple[Host, ...], patience: float = PATIENCE) -> None:
    named, remote = dict(zip(ADDRESSES, hosts)), hosts[0].shared / "ssh/command"
    for name, script in blocks(guide):
        named[name].out(script, patience)
        if remote.exists():
            name, _, script = remote.read_text().strip().partition(" ")
            remote.unlink()
            named[name].out(f"{script} </mnt/ssh/input", patience)


@contextmanager
def job_running(host: Host) -> Iterator[None]:
    """A job of alice's, with a step, that must run on through the block, once, and end well."""
    host.alice("rm -f began; mkfifo gate")
    job = host.alice('sbatch --parsable -w $(uname -n) --wrap "srun sh -c \\"echo >>began; cat gate\\""')
    wait_until(lambda: host.run("test -s ~alice/began").returncode == 0)
    yield
    host.alice("echo >gate; rm gate")
    wait_until(lambda: host.run(f"sacct -nPD -j {job} -o state").stdout.split() == ["COMPLETED"] * 3)
    assert host.out("wc -l <~alice/began") == "1"
