"""Hosts that are set up only by the commands in docs/install.md, their units, and the link between the sites."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import install, wait_for, wait_until
from hosts import GUIDE, blocks, follow, job_running, three_hosts

pytestmark = pytest.mark.root

# What would make a copy of this machine other than a fresh Debian with Skerry's dependencies.
HIDDEN = ("home usr/local var/lib var/log var/spool etc/slurm etc/munge etc/postgresql etc/systemd/system "
          "usr/lib/systemd/system-generators")
INSTALL = """
cp -a /mnt/usr/local/. /usr/local
systemd-sysusers skerry.conf
systemctl daemon-reload
install -d -o munge /etc/munge /var/lib/munge /var/log/munge
runuser -u munge mungekey
"""
POSTGRES = "pg_createcluster --start $(ls /usr/lib/postgresql | sort -n | tail -1) main -- --no-sync"


@pytest.fixture(scope="module")
def all_hosts():
    """`cmake --install` takes the place of the guide's apt-get, which `./dev packages --check` runs too."""
    with three_hosts(Path("/"), HIDDEN) as (north, south, east):
        install(Path("/usr/local"), root=north.shared)
        north.out(INSTALL + POSTGRES + "; systemctl start nats-server")  # as their packages would
        south.out(INSTALL)
        east.out(INSTALL + "useradd --create-home alice")
        follow(re.sub(r"(?m)^apt-get .*", "", GUIDE), (north, south, east))
        yield north, south, east


@pytest.fixture(scope="module")
def hosts(all_hosts):
    return all_hosts[:2]


@contextmanager
def link_cut(host):
    host.out("nft add table inet cut; nft add chain inet cut in '{ type filter hook input priority 0; }';"
             "nft add chain inet cut out '{ type filter hook output priority 0; }';"
             "nft add rule inet cut in iifname wan drop; nft add rule inet cut out oifname wan drop")
    yield
    host.out("nft delete table inet cut")


def count_commands(guide):
    """A block for two hosts counts twice, and no line may hold more than one command."""
    lines = [line for _, script in blocks(guide) for line in script.splitlines()]
    assert [line for line in lines if re.search(r"[;&|`]|[$<>]\(|<<|\\$", line)] == []
    return len(lines)


def test_the_guide_is_short():
    sites, _, node = GUIDE.partition("## Adding a node")
    assert GUIDE.count("```") == 2 * GUIDE.count("```sh\n# on ")
    assert 0 < count_commands(sites) <= 20
    assert 0 < count_commands(node) <= 3


def test_the_added_node_has_only_what_it_fetched_and_its_commands_find_that(all_hosts):
    north, _, east = all_hosts
    assert north.alice("srun -Q -M alpha -w east hostname") == "east"
    assert east.out("ls /etc/slurm") == ""
    assert east.alice("sinfo -h -M alpha -o %N").endswith("east,north")
    north.out("echo KillWait=7 >>/etc/slurm/slurm.conf; scontrol reconfigure")
    assert east.alice("grep KillWait /run/slurm/conf/slurm.conf") == "KillWait=7"


def test_the_added_node_follows_a_rotation_in_two_steps(all_hosts):
    north, _, east = all_hosts
    north.out("skerry site rotate logins authority; skerry site rotate --finish")
    wait_for(north.out("cd /etc/slurm/bus; cat noded.login authority.pem"),
             lambda: east.out("cd /var/spool/skerry/conf-cache/bus; cat noded.login authority.pem"))
    north.out("skerry status --wait=60")
    assert north.alice("srun -Q -M alpha -w east hostname") == "east"


def test_setting_up_again_or_wrongly_changes_no_file(all_hosts):
    north, _, east = all_hosts
    files = "cat /etc/slurm/slurm.conf /etc/slurm/slurmdbd.conf"
    before = north.out(f"echo '# Mine.' | tee -a /etc/slurm/*.conf; {files}").partition("\n")[2]
    north.out("skerry site init --clusters=alpha --database")
    for command, cause in [("site init --name=west", "SiteName=north"), ("node add NodeName=east", "defined twice"),
                           ("node add NodeName=west CPU=2", '"CPU"'), ("node add west", "NodeName=NAME"),
                           ("node join north", "is running")]:
        assert cause in north.run(f"skerry {command}").stderr
    assert "run this on its host" in north.run(
        "cp /etc/slurm/slurm.conf /tmp; SLURM_CONF=/tmp/slurm.conf skerry node add NodeName=west").stderr
    assert north.out(f"cmp /etc/slurm/slurm.conf /tmp/slurm.conf; {files}") == before

    assert "has joined already" in east.run("skerry node join north").stderr
    key = east.out("systemctl stop skerry-noded; rm /etc/default/skerry-noded; md5sum /etc/munge/*")
    assert "did not prove" in east.run("head -c 64 /dev/urandom | skerry node join --key=- north").stderr
    assert east.out("md5sum /etc/munge/*") == key
    east.out("skerry node join north")


def test_an_init_that_fails_leaves_nothing(all_hosts):
    _, south, east = all_hosts
    files = "find /etc/slurm /var/spool/skerry -maxdepth 1"
    for host, options, cause in [(east, "--database", "needs PostgreSQL"), (east, "--hub=east:http", "http"),
                                 (east, "--dbd --no-dbd", "not both"), (east, "--clusters=a,b/c", "not a name"),
                                 (south, "--database --hub=south", "both claim to run dbd")]:
        before = host.out(files)
        assert cause in host.run(f"SLURM_CONF=/etc/slurm/slurm.conf skerry site init {options}").stderr
        assert host.out(files) == before


def test_the_guide_ends_with_a_job_that_ran_at_the_other_site(hosts):
    north, south = hosts
    assert south.out("cat ~alice/slurm-*.out") == "south"
    assert north.alice("sacct -nXP -M beta -o user,account,state") == "alice|physics|COMPLETED"
    assert north.alice("srun -M beta hostname 2>/dev/null") == "south"


def test_each_site_works_on_while_the_link_is_cut_and_catches_up_afterwards(hosts):
    north, south = hosts
    first = south.alice('sbatch --parsable -M beta -H --wrap "echo ran >>first; sleep 1"').split(";")[0]
    second = north.alice(
        f'sbatch --parsable -M alpha -x east -d afterok:{first} --wrap "echo ran >>second"').split(";")[0]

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


def test_a_job_outlives_restarting_and_stopping_every_unit(hosts):
    north, _ = hosts
    units = "skerry-hub skerry-bus skerry-fedd skerry-ctld skerry-noded skerry-dbd"
    with job_running(north):
        north.out(f"systemctl restart {units}; until skerry status; do sleep 0.2; done")
        north.out(f"systemctl reload skerry-ctld skerry-noded; systemctl stop {units}")
        assert north.run(f"systemctl is-active {units}").stdout.split() == ["inactive"] * 6
        north.out(f"systemctl start {units}")


def test_a_daemon_that_is_killed_comes_back_as_the_service_user(hosts):
    _, south = hosts
    killed = south.out("systemctl show -P MainPID skerry-ctld")
    south.out(f"kill -9 {killed}")
    south.alice("until sbatch --wait --wrap true; do :; done")
    assert south.out("ps -o user= -C skerry-ctld,skerry-fedd,nats-server").split() == ["slurm"] * 3
