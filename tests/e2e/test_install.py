"""Two hosts, made of namespaces and set up only by the commands in docs/install.md, and the link between them."""

import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from harness import PATIENCE, TESTS, programs, public_folder, wait_for, wait_until

pytestmark = pytest.mark.root
ADDRESSES = {"north": "192.0.2.1", "south": "192.0.2.2"}
BLOCKS = re.findall(r"```sh\n# on (.*)\n((?s:.*?))```", (TESTS.parent / "docs/install.md").read_text())

# Leaves a host as the guide's first section would: a Debian with Skerry's programs, and its own munge and PostgreSQL.
BOOT = """
hostname {name}
ip link set lo up
mkdir {top}/{name} {top}/{name}/slurm {top}/{name}/layers
mount -t tmpfs none {top}/{name}/layers
mkdir {top}/{name}/layers/upper {top}/{name}/layers/work
mount -t overlay none -o lowerdir=/etc,upperdir={top}/{name}/layers/upper,workdir={top}/{name}/layers/work /etc
for folder in /run /home /var/lib /var/log /var/spool /etc/munge /etc/postgresql; do
    mount -t tmpfs -o mode=755 none $folder
done
mkdir -p /etc/slurm
mount --bind {top}/{name}/slurm /etc/slurm
mount --bind {programs} /usr/local/bin
printf '127.0.0.1 localhost\\n{hosts}' >/etc/hosts.new
mount --bind /etc/hosts.new /etc/hosts
install -d -o munge /etc/munge /run/munge /var/lib/munge /var/log/munge
runuser -u munge -- sh -c 'mungekey && munged'
echo booted
while :; do sleep 1000 & wait; done
"""
POSTGRES = "pg_createcluster --start $(ls /usr/lib/postgresql | sort -n | tail -1) main -- --no-sync"
SCP = 'scp() {{ local to=${{*: -1}}; cp "${{@:1:$#-1}}" {top}/"${{to%%:*}}"/slurm; }}\n'


class Host:
    def __init__(self, top: Path, init: int) -> None:
        self.top, self.init = top, init

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["nsenter", "-t", str(self.init), "-m", "-u", "-n", "-p", "bash", "-ec",
                               SCP.format(top=self.top) + script], env=environment(self.top), text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)

    def out(self, script: str) -> str:
        done = self.run(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def alice(self, command: str) -> str:
        return self.out(f"runuser -l alice -c '{command}'")


def environment(top):
    return {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8",
            "ASAN_OPTIONS": f"log_path={top}/reports/asan", "UBSAN_OPTIONS": f"log_path={top}/reports/ubsan"}


@contextmanager
def booted(top, name):
    """The host's processes, mounts and network all go with its first process."""
    hosts = "".join(f"{address} {host}\\n" for host, address in ADDRESSES.items())
    script = BOOT.format(top=top, name=name, programs=programs(), hosts=hosts)
    with subprocess.Popen(["unshare", "--mount", "--uts", "--net", "--ipc", "--pid", "--mount-proc", "--kill-child",
                           "bash", "-ec", script], env=environment(top), stdout=subprocess.PIPE, text=True) as outer:
        try:
            assert outer.stdout.readline() == "booted\n"
            yield Host(top, int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()))
        finally:
            outer.kill()


@pytest.fixture(scope="module")
def hosts():
    with ExitStack() as stack:
        top = public_folder()
        stack.callback(shutil.rmtree, top)
        (top / "reports").mkdir()
        (top / "reports").chmod(0o777)
        made = {name: stack.enter_context(booted(top, name)) for name in ADDRESSES}
        subprocess.run(["ip", "link", "add", "wan", "netns", str(made["north"].init), "type", "veth",
                        "peer", "wan", "netns", str(made["south"].init)], check=True)
        for name, host in made.items():
            host.out(f"ip address add {ADDRESSES[name]}/24 dev wan; ip link set wan up")
        made["north"].out(POSTGRES)
        for where, script in BLOCKS:
            for name in where.split(" and "):
                made[name].out(script)
        yield made["north"], made["south"]
        assert [report.read_text() for report in (top / "reports").iterdir()] == []


@contextmanager
def link_cut(host):
    host.out("nft add table inet cut; nft add chain inet cut in '{ type filter hook input priority 0; }';"
             "nft add chain inet cut out '{ type filter hook output priority 0; }';"
             "nft add rule inet cut in iifname wan drop; nft add rule inet cut out oifname wan drop")
    yield
    host.out("nft delete table inet cut")


def test_the_guide_ends_with_a_job_that_ran_at_the_other_site(hosts):
    north, south = hosts
    assert south.out("cat ~alice/slurm-*.out") == "south"
    assert north.alice("sacct -nXP -M beta -o user,account,state") == "alice|physics|COMPLETED"
    assert north.alice("srun -M beta hostname 2>/dev/null") == "south"


def test_each_site_works_on_while_the_link_is_cut_and_catches_up_afterwards(hosts):
    north, south = hosts
    first = south.alice('sbatch --parsable -M beta -H --wrap "echo ran >>first; sleep 1"').split(";")[0]
    second = north.alice(f'sbatch --parsable -M alpha -d afterok:{first} --wrap "echo ran >>second"').split(";")[0]

    with link_cut(south):
        south.alice(f"scontrol release {first}; sbatch --wait -M beta -d afterok:{first} --wrap true")
        north.alice("sbatch --wait -M alpha --wrap true")
        wait_until(lambda: "unreachable" in north.run("runuser -l alice -c 'squeue -M beta'").stderr)
        assert north.alice(f"squeue --local -h -j {second} -o %r") == "Dependency"

    wait_for("COMPLETED\nCOMPLETED", lambda: north.alice(f"sacct -nXPD -M all -j {first},{second} -o state"))
    assert (south.out("cat ~alice/first"), north.out("cat ~alice/second")) == ("ran", "ran")
    jobs = north.alice("sacct -nXPD -M beta -S now-1hour -o cputimeraw").split()
    used = north.alice("sreport -nP -M beta -t seconds cluster AccountUtilizationByUser start=now-1hour end=now+1hour "
                       "format=used").split()
    assert int(used[0]) == sum(map(int, jobs)) > 0
