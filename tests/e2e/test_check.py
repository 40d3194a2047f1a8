"""skerry check, and the daemons' refusal of settings that they cannot honour."""

import re

import pytest

from harness import TESTS

CONF = """ClusterName=site
FastSchedule=1
Include nodes.conf
SlurmctldPort=6817
MCSPlugin=mcs/none
PartitionName=batch Nodes=c[1-4],gpus Default=YES MaxTime=1-0 SuspendTime=60
PartitionName=small Nodes=c1 State=DOWN
"""
NODES = """NodeName=c[1-4] Sockets=2 CoresPerSocket=8 RealMemory=64000
NodeName=g1 CPUs=4 Gres=gpu:2 Features=gpu
NodeSet=gpus Feature=gpu
"""


def check(offline, conf=CONF, dress=str):
    offline.write("nodes.conf", dress(NODES))
    offline.write("gres.conf", dress("AutoDetect=nvml\n"))
    offline.write("slurm.conf", dress(conf))
    return offline.run("skerry", "check", "slurm.conf")


def test_it_prints_nodes_and_partitions_and_then_what_has_no_effect(offline):
    done = check(offline)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert lines[0] == "Cluster site: 5 nodes, 68 CPUs, 2 partitions"
    assert "4 16 64000 (null) c[1-4]" in lines
    assert {"batch* UP 1-00:00:00 5 68 c[1-4],g1", "small DOWN UNLIMITED 1 16 c1"} < set(lines)
    assert [line.split(": ")[:2] for line in lines[-4:]] == [
        ["slurm.conf:2", "FastSchedule is obsolete"], ["slurm.conf:4", "SlurmctldPort is not needed"],
        ["slurm.conf:6", "SuspendTime is not used"], ["./gres.conf:1", "AutoDetect"]]


def test_files_saved_on_windows_read_the_same(offline):
    assert check(offline, dress=lambda text: "\ufeff" + text.replace("\n", "\r\n")).stdout == check(offline).stdout


@pytest.mark.parametrize("line, complaint", [
    ("PartitionName=big Nodes=c[1-5]", 'slurm.conf:8: there is no node or NodeSet "c5"'),
    ("NodeName=c4", 'slurm.conf:8: node "c4" is defined twice'),
    ("Include /nowhere/nodes.conf", "slurm.conf:8: "),
    ("Licenses=cad:many", "Licenses"),
])
def test_a_contradiction_fails_it(offline, line, complaint):
    done = check(offline, f"{CONF}{line}\n")
    assert done.returncode == 1 and complaint in done.stderr and not done.stdout


def test_the_topology_beside_it_is_read(offline):
    tree = f"{CONF}TopologyPlugin=topology/tree\n"
    assert "no topology.conf names any switch" in check(offline, tree).stdout
    leaves = "\ufeffSwitchName=odd\tNodes=c[1,3]\r\nswitchname=even Nodes=c[2,4] LinkSpeed=10\r\n"
    offline.write("topology.conf", f"{leaves}SwitchName=top Switches=odd,even\r\n")
    assert "topology.conf:2: LinkSpeed is not used" in check(offline, tree).stdout
    offline.write("topology.conf", f"{leaves}SwitchName=top Switches=odd,lost\r\n")
    assert 'topology.conf:3: there is no switch "lost"' in check(offline, tree).stderr


@pytest.mark.parametrize("line", ["JobContainerType=job_container/tmpfs", "NodeName=own CoreSpecCount=1"])
def test_no_daemon_starts_without_a_barrier_that_the_site_asks_for(offline, line):
    done = check(offline, f"{CONF}{line}\n")
    finding = done.stdout.splitlines()[-1]
    assert done.returncode == 0 and finding.startswith("slurm.conf:8: ") and "cannot be honoured" in finding
    for daemon in ("skerry-ctld", "skerry-noded", "skerry-fedd"):
        assert finding in offline.fails(daemon, "-D", "-f", "slurm.conf")


def test_one_run_lists_every_misspelt_key_in_every_file_and_no_daemon_starts(offline):
    files = {"cgroup.conf": "ConstrainRamSpce=yes", "nonstop.conf": "UserDrainDeni=ann", "plugstack.conf": "requird a",
             "slurmdbd.conf": "StoragePas=secret", "burst_buffer.conf": "AllowUser=ann"}
    for name, line in files.items():
        offline.write(name, line)
    conf = f"{CONF}PrivatData=jobs\nPartitionName=own AllowGroup=staff\nBurstBufferType=burst_buffer/datawarp\n"
    done = check(offline, conf)
    assert done.returncode == 1 and "secret" not in done.stdout + done.stderr
    assert set(re.findall(r'did you mean "(\w+)"', done.stdout)) == {
        "PrivateData", "AllowGroups", "ConstrainRAMSpace", "UserDrainDeny", "required", "StoragePass", "AllowUsers"}
    for daemon in ("skerry-ctld", "skerry-noded", "skerry-fedd"):
        assert 'slurm.conf:8: there is no key "PrivatData"' in offline.fails(daemon, "-D", "-f", "slurm.conf")
    assert "StoragePas" in offline.fails("skerry-dbd", "-D", "-f", "slurmdbd.conf")
    assert "slurm.conf:8: " in offline.fails("skerry", "up", offline.dir, "slurm.conf")

    worse = check(offline, f"{conf}KillWait=soon\nPrivateData=job\n")
    assert worse.returncode == 1 and all(word in worse.stdout for word in ("PrivatData", "soon", '"job"', "StoragePas"))


def test_a_required_plugin_stops_the_daemons_however_it_is_included(offline):
    (offline.work / "stack.d").mkdir()
    offline.write("plugstack.conf", "# required old.so\noptional extra.so\ninclude stack.d/*.conf\n")
    assert "plugstack.conf:2: optional extra.so is not used" in check(offline).stdout
    offline.write("stack.d/pyxis.conf", "\nrequired  pyxis.so runtime=/run\n")
    refusal = "stack.d/pyxis.conf:2: required pyxis.so cannot be honoured"
    assert refusal in check(offline).stdout and refusal in offline.fails("skerry-noded", "-D", "-f", "slurm.conf")
    assert "pyxis" not in check(offline, f"{CONF}PlugStackConfig=/nowhere\n").stdout
    offline.write("plugstack.conf", "include plugstack.conf\n")
    assert "nested" in check(offline).stderr


def test_what_is_harmless_alone_may_not_be_beside_another_setting(offline):
    offline.write("cgroup.conf", "ConstrainDevices=yes\n")
    offline.write("slurmdbd.conf", "ArchiveJobs=yes\nArchiveSteps=no\nArchiveEvents=yes\nPurgeJobAfter=12month\n")
    report = check(offline, f"{CONF}TaskPlugin=task/cgroup\n").stdout
    assert re.findall(r"(\w+) cannot be honoured:", report) == ["AutoDetect", "ArchiveJobs"]
    assert "slurmdbd.conf:1: ArchiveJobs cannot" in offline.fails("skerry-dbd", "-D", "-f", "slurmdbd.conf")


@pytest.mark.parametrize("nodes, refused", [("", False), ("NodeName=g1", False), ("NodeName=c1", True)])
def test_autodetect_is_harmless_where_every_gpus_file_is_listed(offline, nodes, refused):
    offline.write("cgroup.conf", "ConstrainDevices=yes\n")
    offline.write("gres.conf", f"AutoDetect=nvml\n{nodes} Name=gpu File=/dev/nvidia[0-1]\n")
    offline.write("slurm.conf", f"ClusterName=site\nTaskPlugin=task/cgroup\n{NODES}")
    assert ("AutoDetect cannot be honoured" in offline.out("skerry", "check", "slurm.conf")) == refused


def test_the_manual_has_every_key(offline):
    page = offline.out("skerry", "check", "--keys") + "\n"
    assert "|  |" not in page, "a key has no help"
    assert page == (TESTS.parent / "docs/keys.md").read_text(), "run: skerry check --keys >docs/keys.md"
