"""Two sites whose trust in each other changes while they run. dbd is at north."""

import json
import re
import select
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from harness import PATIENCE, System, wait_for, wait_until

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


def peer_row(sites, at):
    """The exit status of skerry status, and the state and reason of the other site's fedd."""
    done = sites.run("skerry", "status", "-nP", cluster=at)
    row, = (row for line in done.stdout.splitlines() if (row := line.split("|"))[1] == "fedd" and row[0] != at)
    return done.returncode, row[3], row[-1]


def wait_state(sites, at, state, cause=""):
    wait_for((1, state, True), lambda: (*(row := peer_row(sites, at))[:2], cause in row[2]))


def wait_linked(sites):
    for at in SITES:
        wait_for((0, "UP", ""), lambda: peer_row(sites, at))


@contextmanager
def changed(path, text):
    whole = path.read_text()
    path.write_text(text)
    try:
        yield
    finally:
        path.write_text(whole)


def daemons(sites):
    return {name: sites.pid(name) for name in ("fedd-north", "fedd-south", "ctld-north", "ctld-south", "dbd")}


def ran_at(sites, at, other):
    return sites.out("srun", "-Q", "-M", other, f"--chdir={sites.work}", "printenv", "SLURM_CLUSTER_NAME", user=USER,
                     cluster=at) == other


@contextmanager
def streams_and_daemons_last(sites):
    """A step each way echoes its input before and after the block."""
    before = daemons(sites)
    steps = [sites.spawn("srun", "-Q", "-M", other, f"--chdir={sites.work}", "cat", user=USER, cluster=at,
                         stdin=subprocess.PIPE) for at, other in (SITES, SITES[::-1])]
    try:
        for step in steps:
            print("before", file=step.stdin, flush=True)
            assert select.select([step.stdout], [], [], PATIENCE)[0] and step.stdout.readline() == "before\n"
        yield
        for step in steps:
            assert (step.communicate("after\n", PATIENCE)[0], step.returncode) == ("after\n", 0)
    finally:
        for step in steps:
            step.kill()
    assert daemons(sites) == before


def test_the_hub_sees_who_talks_to_whom_and_no_more(sites):
    conf = logins(sites, "hub") / "nats.conf"
    version = sites.out("skerry", "--version").split()[-1]  # it is in every envelope
    with changed(conf, conf.read_text() + "trace: true\n"):
        wait_until(lambda: "MSG_PAYLOAD" in sites.log("nats-hub"))
        wait_linked(sites)
        sites.submit("-M", "south", "--wait", f"--chdir={sites.work}", "--export=TOKEN=marker-variable", "-J",
                     "marker-name", "--wrap", "true marker-script", user=USER)
        assert ran_at(sites, "south", "north")
        for subject in ("south.ctld.south._.north.fedd", "north.dbd._._.south.ctld", "_.everyone._._.south.ctld",
                        "_.everyone._._.north.dbd", "_.everyone._._.north.fedd"):
            wait_until(lambda: f"LMSG {subject}" in sites.log("nats-hub"), subject)
    payloads = "".join(re.findall(r"MSG_PAYLOAD: (.*)", sites.log("nats-hub")))
    assert [word for word in ("marker", USER, version, "north", "south", "127.0.0.1") if word in payloads] == []
    wait_until(lambda: sites.log("nats-hub").count("Server is ready") == 3)
    wait_linked(sites)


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
    wait_state(sites, "north", "REJECTED", 'site "south" does not trust site "north"')
    wait_for(False, lambda: reaches(sites, "north", "south"))  # each daemon reads the files for itself
    assert "does not trust" in sites.fails("sinfo", "-M", "south", user=USER)
    with ExitStack() as running:
        running.callback(sites.up)
        for role in ("fedd", "ctld"):
            sites.kill(f"{role}-south", signal.SIGTERM)
            daemon = running.enter_context(sites.spawn(f"skerry-{role}", "-D", cluster="south"))
            running.callback(daemon.terminate)
        wait_until(lambda: reaches(sites, "south", "south"))
        site(sites, "south", "trust", card(sites, "north"), "--users=same")
        wait_linked(sites)
        assert ran_at(sites, "north", "south") and ran_at(sites, "south", "north")


def test_status_names_a_cluster_that_the_peer_was_not_told_of(sites):
    file = logins(sites, "north") / "peers/south.conf"
    with changed(file, file.read_text().replace("Clusters=south", "Clusters=other")):
        for at in SITES:
            wait_state(sites, at, "REJECTED", 'from south to north was refused: site "south" does not speak for south')
    wait_linked(sites)


def test_status_finds_a_hub_that_carries_only_one_way(sites):
    conf = logins(sites, "hub") / "nats.conf"
    with changed(conf, conf.read_text().replace('"south.>", "_.everyone.>"', '"nothing"')):
        wait_state(sites, "north", "ONE_WAY")
        wait_state(sites, "south", "DOWN")
        query = sites.spawn("sinfo", "-M", "south", user=USER)
        change = sites.spawn("sbatch", "-M", "south", "-H", "--wrap=true", f"--chdir={sites.work}", user=USER)
        cause = 'site "south" is heard, but does not answer this one'
        assert cause in query.communicate(timeout=PATIENCE)[1] and query.returncode == 1
        assert select.select([change.stderr], [], [], PATIENCE)[0] and cause in change.stderr.readline()
    wait_linked(sites)
    change.communicate(timeout=PATIENCE)
    assert len(sites.lines("squeue", "-h", "-M", "south", "-o", "%i", user=USER)) == (change.returncode == 0)
    sites.out("scancel", "-M", "south", "--me", user=USER)


@pytest.mark.parametrize("distrusting", [SITES, SITES[1:]])
def test_up_does_not_wait_for_a_site_whose_file_was_deleted(sites, distrusting):
    pairs = [(at, other) for at, other in (SITES, SITES[::-1]) if at in distrusting]
    for at, other in pairs:
        (logins(sites, at) / f"peers/{other}.conf").unlink()
    wait_for(False, lambda: reaches(sites, "north", "south"))
    sites.restart("fedd-north", signal.SIGTERM)
    for at, other in pairs:
        site(sites, at, "trust", card(sites, other), "--users=same")
    wait_until(lambda: reaches(sites, "north", "south") and reaches(sites, "south", "north"))
    wait_linked(sites)


def test_both_sites_show_a_changed_key_until_it_is_trusted(sites):
    (logins(sites, "south") / "signing.key").unlink()
    key = re.search("Key: (.*)", site(sites, "south", "init"))[1]
    wait_state(sites, "south", "REJECTED", 'site "north" has pinned another key')
    wait_state(sites, "north", "REJECTED", f"not signed with the key that is pinned for its site, but with {key}")
    rows = json.loads(sites.run("skerry", "status", "--json", cluster="south").stdout)["daemons"]
    assert [row["state"] for row in rows if "another key" in (row["reason"] or "")] == ["REJECTED"]
    site(sites, "north", "trust", card(sites, "south"), "--replace-key=keep-grants")
    wait_linked(sites)
    assert ran_at(sites, "south", "north")


def is_taken_up(sites, name):
    """Whether the other site has pinned this one's present key, and retired all before it."""
    pin = logins(sites, SITES[name == SITES[0]]) / f"peers/{name}.pin"
    words = pin.read_text().split() if pin.exists() else []
    return re.search("SigningKey=(.*)", card(sites, name).read_text())[1] in words and "0" not in words


def test_a_rotated_key_reaches_the_peer_alone_and_the_old_one_stops_working(sites):
    key, pinned = logins(sites, "south") / "signing.key", logins(sites, "north") / "peers/south.conf"
    old, grants = key.read_text(), pinned.read_text()
    with streams_and_daemons_last(sites):
        wait_linked(sites)
        refusals = [sites.log(name).count("refused a message") for name in daemons(sites)]
        blocker = sites.submit("-H", "--wrap=true", user=USER)
        waiting = sites.spawn("srun", "-Q", "-M", "north", f"--chdir={sites.work}", f"-dafterany:{blocker}", "true",
                              user=USER, cluster="south")
        wait_until(lambda: len(sites.lines("squeue", "-h", "-t", "PD")) == 2)
        site(sites, "south", "init", "--clusters=south,annex")
        for name in ("south", "north", "south"):
            site(sites, name, "rotate", "key")
            wait_until(lambda: ran_at(sites, "north", "south") and ran_at(sites, "south", "north") and
                       is_taken_up(sites, name), "the peer to take the key up")
        sites.out("scancel", blocker)
    assert waiting.communicate(timeout=PATIENCE)[1] == "" and waiting.returncode == 0
    assert [sites.log(name).count("refused a message") for name in daemons(sites)] == refusals
    assert pinned.read_text() == grants and old.split()[0] not in key.read_text()
    assert "annex" not in sites.run("skerry", "status").stdout

    with changed(key, old):
        wait_state(sites, "north", "REJECTED", "not signed with the key that is pinned")
        wait_state(sites, "south", "REJECTED", "has pinned another key")
    wait_linked(sites)


def test_a_peer_that_was_away_for_two_rotations_catches_up(sites):
    for name in ("fedd-south", "ctld-south"):
        sites.kill(name, signal.SIGTERM)
    for name in ("north", "north", "south"):
        site(sites, name, "rotate", "key")
    sites.restart("fedd-north", signal.SIGTERM)
    wait_linked(sites)
    assert ran_at(sites, "north", "south")


def hub(sites, action, *words):
    return sites.out("skerry", "hub", action, logins(sites, "hub"), *words)


@contextmanager
def as_before(sites, before):
    """Gives south's bus the keys and certificates that it had, for as long as the hub refuses them."""
    with ExitStack() as stack:
        with sites.servers_restarting("south"):
            for path, text in before.items():
                stack.enter_context(changed(path, text))
        yield
        with sites.servers_restarting("south"):
            stack.close()
    wait_linked(sites)


def test_one_command_rotates_a_link_or_a_hub_that_is_local(sites):
    with streams_and_daemons_last(sites):
        before = {(path := logins(sites, "south") / name): path.read_text() for name in ("link.key", "link.pem")}
        with sites.servers_restarting("hub"), sites.servers_restarting("south"):
            assert "old is withdrawn" in site(sites, "south", "rotate", "link")
        wait_linked(sites)
        with as_before(sites, before):
            wait_until(lambda: "Authorization Violation" in sites.log("nats-south"))
        with sites.servers_restarting():
            assert "has a new key" in hub(sites, "rotate")
        wait_linked(sites)


def test_a_hub_of_another_administrator_rotates_and_expels_by_cards_and_invitations(sites):
    def join(invitation):
        with sites.servers_restarting("south"):
            said = site(sites, "south", "join", invitation)
        wait_linked(sites)
        return said

    def at_hub(*words):
        with sites.servers_restarting("hub"):
            return hub(sites, *words)

    def wait_relinked():
        wait_until(lambda: "Leafnode connection created" in sites.log("nats-hub").rpartition("Server is ready")[2])
        assert ran_at(sites, "north", "south")

    (logins(sites, "south") / "hub.folder").unlink()
    assert "have the hub admit" in site(sites, "south", "rotate", "link")
    invitation = sites.write("south.invitation", at_hub("admit", card(sites, "south")))
    wait_relinked()
    assert "expel --old-key" in join(invitation)
    at_hub("expel", "--old-key", "south")

    certificate = logins(sites, "south") / "link.pem"
    before = {certificate: certificate.read_text()}
    for _ in range(2):
        assert "south has to join again" in at_hub("rotate")
    wait_relinked()
    join(logins(sites, "hub") / "south.invitation")
    at_hub("rotate", "--finish")
    wait_relinked()
    with as_before(sites, before):
        wait_until(lambda: "handshake error" in sites.log("nats-hub").rpartition("Server is ready")[2])

    at_hub("expel", "south")
    wait_state(sites, "north", "DOWN")
    at_hub("admit", card(sites, "south"))
    wait_linked(sites)


def test_status_warns_before_the_links_or_the_hubs_certificate_expires(sites):
    def warnings(days):
        done = sites.run("skerry", "status", "-nP", env=sites.days_ahead(days))
        assert done.returncode == 0
        return [re.findall(r"the (link|hub)'s certificate (is|was)", text) for text in (done.stdout, done.stderr)]

    assert warnings(7260) == [[], []]
    assert warnings(7290) == [[("link", "is"), ("hub", "is")]] * 2
    assert warnings(7301) == [[("link", "was"), ("hub", "was")]] * 2
