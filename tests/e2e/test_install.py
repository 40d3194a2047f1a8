"""Two hosts that are set up only by the commands in docs/install.md, their units, and the link between them."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import install, wait_for, wait_until
from hosts import GUIDE, follow, job_running, two_hosts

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
def hosts():
    """`cmake --install` takes the place of the guide's first section, which `./dev packages --check` follows too."""
    with two_hosts(Path("/"), HIDDEN) as (north, south):
        install(Path("/usr/local"), root=north.shared)
        north.out(INSTALL + POSTGRES)
        south.out(INSTALL)
        follow(GUIDE.partition("## Configuration")[2], (north, south))
        yield north, south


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
