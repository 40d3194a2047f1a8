"""Two sites whose trust in each other changes while they run. dbd is at north."""

import signal

import pytest

from harness import System, wait_for, wait_until

SITES = ("north", "south")
USER = "nobody"

pytestmark = pytest.mark.root


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nNodeName={name[0]}1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
             for name in SITES]
    with System(*confs, sites=True) as system:
        system.up()
        yield system


def logins(sites, site):
    return sites.dir / f"bus-{site}"


def card(sites, site):
    return logins(sites, site) / f"{site}.card"


def site(sites, at, *words):
    return sites.out("skerry", "site", *words, cluster=at)


def reaches(sites, at, other):
    return sites.run("sinfo", "-M", other, user=USER, cluster=at).returncode == 0


def test_a_change_of_grants_needs_no_restart_and_a_damaged_file_changes_nothing(sites):
    site(sites, "south", "trust", card(sites, "north"), "--users=bin")
    wait_for(False, lambda: reaches(sites, "north", "south"))
    site(sites, "south", "trust", card(sites, "north"), "--users=same")
    wait_for(True, lambda: reaches(sites, "north", "south"))

    file = logins(sites, "south") / "peers/north.conf"
    whole = file.read_text()
    file.write_text(whole + "MinUid=many\n")
    wait_until(lambda: "keeping the peers and keys as they were" in sites.log("ctld-south"))
    assert reaches(sites, "north", "south")
    file.write_text(whole)


def test_a_sites_first_peer_needs_no_restart(sites):
    (logins(sites, "south") / "peers/north.conf").unlink()
    wait_for(False, lambda: reaches(sites, "north", "south"))
    sites.kill("fedd-south", signal.SIGTERM)
    with sites.spawn("skerry-fedd", "-D", cluster="south") as fedd:
        try:
            wait_until(lambda: reaches(sites, "south", "south"))
            site(sites, "south", "trust", card(sites, "north"), "--users=same")
            wait_for(True, lambda: reaches(sites, "south", "north"))
        finally:
            fedd.terminate()
    sites.up()
