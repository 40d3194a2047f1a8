"""What is done to a cluster enters the audit trail, with who did it. dbd is at alpha."""

import signal

import pytest

from harness import System, wait_for

USER = "nobody"

pytestmark = pytest.mark.root


@pytest.fixture(scope="module")
def sites():
    confs = [f"ClusterName={name}\nNodeName={name[0]}[1-3] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n{more}"
             for name, more in (("alpha", ""), ("beta", "PrivateData=reservations\n"))]
    with System(*confs, sites=True) as system:
        system.up()
        yield system


def trail(sites, fields="actor,action,where,old,new", **options):
    return sites.lines("sacctmgr", "-nP", "show", "transactions", f"format={fields}", **options)


@pytest.fixture
def news(sites):
    """Gives the rows that the test has added."""
    before = len(trail(sites))
    return lambda *fields: trail(sites, *fields)[before:]


def test_each_change_is_there_as_soon_as_its_command_returns(sites, news):
    for command in ("update nodename=a[1-2] state=drain reason=fan", "update nodename=a[1-2] state=resume",
                    "create partitionname=short nodes=a3 maxtime=10", "update partitionname=short maxtime=20",
                    "delete partitionname=short",
                    "create reservationname=fix starttime=2060-01-01 duration=60 nodes=a1 users=root",
                    "update reservationname=fix nodes=a2", "delete reservationname=fix"):
        sites.out("scontrol", *command.split())
    hour = "StartTime=2060-01-01T00:00:00 EndTime=2060-01-01T01:00:00"
    assert news() == [
        "root|Modify Nodes|C = alpha N = a[1-2]||State=DRAIN Reason=fan",
        "root|Modify Nodes|C = alpha N = a[1-2]||State=RESUME",
        "root|Add Partitions|C = alpha P = short||MaxTime=00:10:00 Nodes=a3",
        "root|Modify Partitions|C = alpha P = short|MaxTime=00:10:00|MaxTime=00:20:00",
        "root|Remove Partitions|C = alpha P = short|MaxTime=00:20:00 Nodes=a3|",
        f"root|Add Reservations|C = alpha R = fix||{hour} Nodes=a1 Users=root Flags=SPEC_NODES",
        "root|Modify Reservations|C = alpha R = fix|Nodes=a1|Nodes=a2",
        f"root|Remove Reservations|C = alpha R = fix|{hour} Nodes=a2 Users=root Flags=SPEC_NODES|"]


def test_what_is_refused_leaves_no_row(sites, news):
    sites.fails("scontrol", "update", "nodename=a1", "state=drain", "reason=mine", user=USER)
    sites.fails("scontrol", "update", "partitionname=all", "maxtime=5", "nodes=missing")
    assert news() == []


def test_the_actor_is_the_person_and_the_row_is_the_clusters(sites, news):
    sites.admin("add", "user", USER, "account=root", "adminlevel=operator")
    sites.out("scontrol", "update", "nodename=b1", "state=drain", "reason=one", cluster="beta")
    sites.out("scontrol", "-M", "beta", "update", "nodename=b1", "state=resume", user=USER)
    assert news("actor,cluster,action")[-2:] == ["root@beta|beta|Modify Nodes", f"{USER}|beta|Modify Nodes"]
    sites.admin("modify", "user", USER, "set", "adminlevel=none")


def test_reconfiguring_records_what_the_file_changed(sites, news):
    conf = sites.conf("alpha")
    old = conf.read_text()
    sites.out("scontrol", "update", "partitionname=all", "maxtime=5")
    conf.write_text(old.replace("NodeName=a[1-3] CPUs=2", "NodeName=a1 CPUs=2\nNodeName=a[2-3] CPUs=2 Weight=7")
                    + "\nKillWait=11\nNodeName=a[8-9] CPUs=4 State=FUTURE\n")
    sites.run("scontrol", "reconfigure")
    assert news()[1:] == ["root|Reconfigure|alpha|KillWait='30 sec'|KillWait='11 sec'",
                          "root|Modify Nodes|C = alpha N = a[2-3]|Weight=1|Weight=7",
                          "root|Add Nodes|C = alpha N = a[8-9]||"
                          "CPUs=4 NodeAddr=127.0.0.1 Sockets=4 SocketsPerBoard=4 State=FUTURE",
                          "root|Modify Partitions|C = alpha P = all|MaxTime=00:05:00|MaxTime=UNLIMITED"]


def test_private_reservations_stay_private(sites):
    sites.out("scontrol", "create", "reservationname=secret", "starttime=2060-01-01", "duration=5", "nodes=b1",
              "users=root", cluster="beta")
    assert any("secret" in row for row in trail(sites))
    assert not any("secret" in row for row in trail(sites, user=USER))


def test_no_row_is_lost_while_dbd_is_away_or_doubled_by_a_restored_controller(sites, news):
    sites.kill("dbd")
    sites.out("scontrol", "update", "nodename=b2", "state=down", "reason=no dbd", cluster="beta")
    sites.kill("ctld-beta")
    sites.up()
    row = "root@beta|Modify Nodes|C = beta N = b2||State=DOWN Reason='no dbd'"
    assert news() == [row]

    sites.out("skerry", "backup", "controller", "beta.store", cluster="beta")
    sites.kill("ctld-beta", signal.SIGTERM)
    wait_for(True, lambda: "could not catch up with cluster beta" in sites.run("sacctmgr", "show", "txn").stderr)
    sites.out("skerry", "restore", "controller", "beta.store", cluster="beta")
    sites.up()
    sites.out("scontrol", "update", "nodename=b2", "state=resume", cluster="beta")
    assert news() == [row, "root@beta|Modify Nodes|C = beta N = b2||State=RESUME"]
