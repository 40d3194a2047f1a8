"""Nodes whose files are not their controller's, and nodes that fetch theirs with --conf-server."""

import os
import re
import signal
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest

import wire
from harness import System, wait_for, wait_until
from playback import proto

pytestmark = pytest.mark.root

POLICY = "MessageTimeout=4\nPartitionName=batch Nodes=ALL Default=YES\n"
CONFS = [f"ClusterName=alpha\n{POLICY}NodeName=a[1-2],twin\n", f"ClusterName=beta\n{POLICY}NodeName=b1,twin\n"]


def without_emulation(system, cluster):
    """Leaves the cluster with real nodes, and its site with none of Skerry's daemons but dbd."""
    for service in (f"noded-{cluster}", f"ctld-{cluster}", f"fedd-{cluster}"):
        system.kill(service, signal.SIGTERM)
    path = system.conf(cluster)
    path.write_text(path.read_text().replace("EmulateNodes=YES\n", ""))


class Daemon:
    """One that the test runs by itself."""

    def __init__(self, system, name, *argv):
        self.system, self.argv, self.log, self.process = system, argv, system.work / f"{name}.log", None

    def start(self):
        with self.log.open("a") as log:
            self.process = self.system.spawn(*self.argv, "-D", stdout=log, stderr=log)

    def stop(self):
        if self.process:
            self.process.terminate()
            assert self.process.wait() == 0, self.log.read_text()
        self.process = None

    @contextmanager
    def away(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


def fetching(system, *options, servers=None, cluster="alpha"):
    servers = servers or f"127.0.0.1:{wire.setting(system, 'FeddPort', cluster)}"
    return ["skerry-noded", "--conf-server", servers, "--authinfo", wire.setting(system, "AuthInfo", cluster), *options]


class Cluster:
    """alpha, with a1 on a slurm.conf of its own, a2 on what it fetches, and twin out of the way."""

    def __init__(self, system):
        self.system, self.conf = system, system.conf("alpha")
        self.own, self.cache = system.work / "a1/slurm.conf", system.work / "cache"
        self.own.parent.mkdir()
        self.original = self.conf.read_text().replace(",twin", "")
        self.ctld = Daemon(system, "ctld", "skerry-ctld")
        self.fedd = Daemon(system, "fedd", "skerry-fedd")
        self.a1 = Daemon(system, "a1", "skerry-noded", "-N", "a1", "-f", self.own)
        self.a2 = Daemon(system, "a2", *fetching(system, "-N", "a2", "--conf-cache", self.cache))

    def edit(self, lines=""):
        self.conf.write_text(self.original + lines)

    def copy_to_a1(self, lines=""):
        self.own.write_text(re.sub(r"(SlurmdSpoolDir=\S+)", r"\1-a1", self.conf.read_text()) + lines)

    def prolog(self, name):
        """Sets one that leaves a file for each node that runs it."""
        script = self.system.write(name, f"#!/bin/sh\necho >{self.system.work}/{name}.$SLURMD_NODENAME")
        self.edit(f"Prolog={script}\n")

    def reasons(self):
        return self.system.lines("sinfo", "-hRN", "-o", "%N %t %E")

    def wait_controller(self):
        wait_until(lambda: self.system.run("sinfo").returncode == 0, "the controller")

    def wait_idle(self):
        wait_for(["a[1-2] idle"], lambda: self.system.lines("sinfo", "-h", "-o", "%N %t"))

    def run_on(self, node, command="true"):
        return self.system.out("srun", "-Q", "-w", node, "sh", "-c", command)


@pytest.fixture(scope="module")
def running():
    with System(*CONFS, sites=True) as system, ExitStack() as stack:
        system.up()
        without_emulation(system, "alpha")
        alpha = Cluster(system)
        alpha.edit()
        alpha.copy_to_a1()
        for daemon in (alpha.fedd, alpha.ctld, alpha.a1, alpha.a2):
            stack.callback(daemon.stop)
            daemon.start()
            if daemon is alpha.ctld:
                alpha.wait_controller()
        yield alpha


@pytest.fixture
def alpha(running):
    running.wait_idle()
    yield running
    for name in ("cgroup.conf", "gres.conf"):
        for folder in (running.conf.parent, running.own.parent):
            (folder / name).unlink(missing_ok=True)
    running.edit()
    running.copy_to_a1()
    running.system.run("scontrol", "reconfigure")


def test_a_stale_node_is_named_keeps_its_job_and_takes_no_other_until_it_has_the_file(alpha):
    system = alpha.system
    old = system.submit("-w", "a1", "--wrap", "echo >began; until [ -e done ]; do sleep .1; done")
    system.wait_file("began")
    alpha.prolog("first")

    assert system.fails("scontrol", "reconfigure").splitlines() == [
        "scontrol: error: a1: slurm.conf differs from the controller's",
        "scontrol: error: the new configuration is in force on the controller and 1 node; 1 node is drained for lack "
        "of it, and will return once the files are right"]
    assert alpha.reasons() == ["a1 drng slurm.conf differs from the controller's"]
    new = system.submit("-w", "a1", "--wrap", "true")
    system.write("done", "")
    system.wait_state(old, "COMPLETED")
    alpha.run_on("a2", "test -e first.a2")
    assert "a1: slurm.conf differs from the controller's" in system.out("skerry", "why", new)
    assert "slurm.conf differs" in system.fails("scontrol", "update", "NodeName=a1", "State=RESUME")

    with alpha.a1.away(), alpha.ctld.away():
        pass
    alpha.wait_controller()
    wait_for(["a1 drain slurm.conf differs from the controller's"], alpha.reasons)
    assert system.queued(new) == "PENDING"
    alpha.copy_to_a1()
    system.wait_state(new, "COMPLETED")
    assert (system.work / "first.a1").exists() and alpha.reasons() == []
    assert system.lines("sacctmgr", "-nP", "show", "event", "nodes=a1", "format=nodename,reason") == [
        "a1|slurm.conf differs from the controller's"]


def test_comments_spacing_letter_case_and_includes_are_no_difference(alpha):
    alpha.edit("# A note.\n\nKillWait=7\n")
    (alpha.conf.parent / "gres.conf").write_text("# Nothing yet.\n")
    alpha.copy_to_a1()
    alpha.own.write_text(alpha.own.read_text().replace("KillWait=7", "Include more"))
    (alpha.own.parent / "more").write_text("\r\n  killwait = 7 # seconds\r\n")
    (alpha.own.parent / "cgroup.conf").write_text("MinRAMSpace=40\n")
    alpha.system.out("scontrol", "reconfigure")
    assert alpha.reasons() == []


def test_a_node_with_an_invalid_file_says_why_and_an_administrators_drain_outlasts_that(alpha):
    system = alpha.system
    alpha.copy_to_a1("PrivatData=jobs\n")
    assert re.search(r'a1: refused the change: \S+a1/slurm.conf:\d+: there is no key "PrivatData"',
                     system.fails("scontrol", "reconfigure"))
    system.out("scontrol", "update", "NodeName=a1", "State=DRAIN", "Reason=fan")
    assert alpha.reasons()[0].startswith("a1 drain fan; refused the change")
    alpha.copy_to_a1()
    wait_for(["a1 drain fan"], alpha.reasons)
    system.out("scontrol", "update", "NodeName=a1", "State=RESUME")


def test_a_file_that_the_controller_refuses_changes_nothing_anywhere(alpha):
    alpha.edit("KillWait=7\nPrivatData=jobs\n")
    assert alpha.system.fails("scontrol", "reconfigure").endswith("; nothing has changed\n")
    assert "KillWait" not in (alpha.cache / "conf/slurm.conf").read_text() and alpha.reasons() == []


def test_nodes_that_were_away_during_a_change_take_no_job_without_it(alpha):
    system = alpha.system
    with alpha.a1.away(), alpha.a2.away():
        alpha.prolog("second")
        assert "a[1-2]: has not answered since the configuration changed" in system.fails("scontrol", "reconfigure")
        job = system.submit("-w", "a1", "--wrap", "true")
        wait_for(["a[1-2] drain*"], lambda: system.lines("sinfo", "-h", "-o", "%N %t"))
        again = system.run("scontrol", "reconfigure")
        assert again.returncode == 0 and "warning: a[1-2]: not responding" in again.stderr
    wait_for(["a1 drain slurm.conf differs from the controller's"], alpha.reasons)
    alpha.run_on("a2", "test -e second.a2")
    assert system.queued(job) == "PENDING"
    alpha.copy_to_a1()
    system.wait_state(job, "COMPLETED")


@pytest.mark.parametrize("has_prolog", [True, False])
def test_a_job_that_was_placed_on_a_node_while_it_restarted_with_other_files_is_requeued(alpha, has_prolog):
    system, ran = alpha.system, alpha.system.work / f"ran.{has_prolog}"
    if has_prolog:
        alpha.prolog("third")
        alpha.copy_to_a1()
        system.out("scontrol", "reconfigure")
    with alpha.a1.away():
        alpha.own.write_text(re.sub("(?m)^Prolog=.*", "", alpha.own.read_text()) + "KillWait=7\n")
        job = system.submit("-w", "a1", "--wrap", f"echo $SLURM_RESTART_COUNT >>{ran}")
        wait_for("RUNNING", lambda: system.queued(job))
    wait_for(["a1 drain slurm.conf differs from the controller's"], alpha.reasons)
    assert not ran.exists() and system.queued(job) == "PENDING"
    alpha.copy_to_a1()
    system.wait_state(job, "COMPLETED")
    assert ran.read_text() == "1\n"


def test_a_controller_that_starts_with_other_files_is_followed(alpha):
    with alpha.ctld.away():
        (alpha.conf.parent / "cgroup.conf").write_text("Include limits\n")
        (alpha.conf.parent / "limits").write_text("MinRAMSpace=40\n")
    alpha.wait_controller()
    assert alpha.run_on("a2", "cat ${SLURM_CONF%/*}/cgroup.conf") == "MinRAMSpace=40"
    wait_for(["a1 drain cgroup.conf differs from the controller's"], alpha.reasons)

    (alpha.conf.parent / "cgroup.conf").unlink()
    alpha.system.out("scontrol", "reconfigure")
    assert os.listdir(alpha.cache / "conf") == ["slurm.conf"]


def test_nodes_need_no_restart_when_the_controllers_store_moves(alpha):
    with alpha.ctld.away():
        (alpha.conf.parent / "moved").symlink_to("state")
        alpha.original = alpha.original.replace("alpha/state", "alpha/moved")
        alpha.edit("KillWait=7\n")
        alpha.copy_to_a1()
    alpha.wait_controller()
    alpha.system.out("scontrol", "reconfigure")


def test_fetched_files_that_do_not_suit_the_host_leave_the_last_good_copy_whole(alpha):
    system, device = alpha.system, alpha.system.work / "gpu0"
    before = (alpha.cache / "conf/slurm.conf").read_text()
    alpha.conf.write_text(alpha.original.replace("a[1-2]", "a1\nNodeName=a2 Gres=gpu:1") + "GresTypes=gpu\n")
    alpha.copy_to_a1()
    for folder in (alpha.conf.parent, alpha.own.parent):
        (folder / "gres.conf").write_text(f"NodeName=a2 Name=gpu File={device}\n")

    assert f"a2: refused the change: gres.conf lists {device} for a2" in system.fails("scontrol", "reconfigure")
    assert os.listdir(alpha.cache / "conf") == ["slurm.conf"]
    assert (alpha.cache / "conf/slurm.conf").read_text() == before
    device.touch()
    assert system.out("srun", "-Q", "--gres=gpu:1", "printenv", "SLURMD_NODENAME") == "a2"


def test_a_users_commands_find_the_copy_and_only_root_has_the_login(alpha):
    system = alpha.system
    assert system.out("srun", "-Q", "-w", "a2", "sh", "-c", "echo $SLURM_CONF; sinfo -h -o %P",
                      user="games").split() == [f"{alpha.cache}/conf/slurm.conf", "batch*"]
    assert "Permission denied" in system.fails("cat", alpha.cache / "bus/noded.login", user="games")
    assert sorted(os.listdir(alpha.cache / "bus")) == ["authority.pem", "noded.login"]
    assert "needs root" in system.fails(*fetching(system, "-D"), user="games")

    session, request = wire.Session(), proto("Envelope")(verb="NODE_LOGIN")
    with wire.connect(wire.setting(system, "FeddPort")) as link:
        link.sendall(session.credential(system, "games") + session.seal(request.SerializeToString()))
        reply = proto("Envelope").FromString(session.answer(link))
    assert 'user "games" is not root' in reply.failure.message and not reply.body


@pytest.mark.parametrize("daemon", ["fedd", "ctld"])
def test_a_node_starts_from_its_copy_during_an_outage(alpha, daemon):
    with getattr(alpha, daemon).away():
        with alpha.a2.away():
            alpha.a2.log.unlink()
        wait_until(lambda: "connected to the bus" in alpha.a2.log.read_text())
    alpha.wait_controller()
    alpha.run_on("a2")


@pytest.mark.parametrize("what", ["logins", "authority"])
def test_a_node_fetches_what_has_been_rotated(alpha, what):
    before = [path.read_text() for path in sorted((alpha.cache / "bus").iterdir())]
    alpha.system.out("skerry", "site", "rotate", what)
    wait_until(lambda: before != [path.read_text() for path in sorted((alpha.cache / "bus").iterdir())])
    alpha.run_on("a2")


def test_a_node_that_fetched_both_authorities_drops_the_old_one(alpha):
    def trusted():
        return (alpha.cache / "bus/authority.pem").read_text().count("BEGIN CERTIFICATE")

    alpha.system.out("skerry", "site", "rotate", "--begin", "authority")
    alpha.system.out("skerry", "site", "rotate", "logins")
    wait_for(2, trusted)
    alpha.system.out("skerry", "site", "rotate", "--finish", "authority")
    wait_for(1, trusted)
    alpha.run_on("a2")


@contextmanager
def stranger():
    """A port whose holder answers in fedd's form, but cannot read credentials."""
    def answer():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as link:
                    wire.read_frame(link), wire.read_frame(link)
                    link.sendall(wire.frame(wire.WELCOME, bytes(24)) + wire.Session().seal(b"a login"))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=answer)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)
    thread.join()


def test_only_the_sites_own_fedd_is_believed(alpha):
    system, cache = alpha.system, alpha.system.work / "trial"
    options = ["-D", "--check", "-N", "a2", "--conf-cache", cache]
    with stranger() as port:
        for wrong in (port, f"127.0.0.1:{wire.setting(system, 'FeddPort', 'beta')}"):
            assert f"{wrong} did not prove" in system.fails(*fetching(system, *options, servers=wrong))
        assert "did not prove" in system.fails(*fetching(system, *options, "--slurm-user=games"))
        assert [path.name for path in cache.rglob("*")] == ["bus"]
        system.out(*fetching(system, *options, servers=f"{port},127.0.0.1:{wire.setting(system, 'FeddPort')}"))
    assert "ClusterName=alpha" in (cache / "conf/slurm.conf").read_text()


@pytest.mark.parametrize("options, cause", [
    ("--conf-server north:http", '"north:http" is not HOST or HOST:PORT'),
    ("--conf-server ,", "names no host"),
    ("--conf-server north -f slurm.conf", "not both"),
    ("--cluster alpha", "need --conf-server"),
])
def test_bad_options_are_refused(offline, options, cause):
    assert cause in offline.fails("skerry-noded", "-D", *options.split())


def test_a_node_finds_its_cluster_among_the_sites(start_system):
    system = start_system(*CONFS)

    def check(cache, *options):
        done = system.run(*fetching(system, "-D", "--check", "--conf-cache", cache, *options))
        return done.stderr or re.search(r"ClusterName=(\w+)", (system.work / cache / "conf/slurm.conf").read_text())[1]

    assert [check("one", "-N", node) for node in ("a1", "b1", "twin")] == ["alpha", "beta", "beta"]
    assert "is in several clusters (alpha,beta): name one with --cluster" in check("two", "-N", "twin")
    assert "is in none of the site's clusters (alpha,beta)" in check("two", "-N", "c1")
    assert check("two", "-N", "twin", "--cluster", "alpha") == "alpha"
    assert '"gamma"' in check("two", "-N", "twin", "--cluster", "gamma")


def test_ten_thousand_nodes_answer_a_reconfiguration(start_system):
    system = start_system("ClusterName=solo\nNodeName=n[00001-10000]\nPartitionName=batch Nodes=ALL Default=YES\n")
    system.kill("noded-solo", signal.SIGTERM)
    conf = system.conf("solo")
    own = system.write("own.conf", conf.read_text())
    noded = Daemon(system, "noded", "skerry-noded", "--pretend", "-f", own)
    noded.start()
    try:
        conf.write_text(conf.read_text() + "KillWait=7\n")
        assert "n[00001-10000]: slurm.conf differs" in system.fails("scontrol", "reconfigure")
        own.write_text(conf.read_text())
        system.out("scontrol", "reconfigure")
        assert system.lines("sinfo", "-h", "-o", "%D %t") == ["10000 idle"]
    finally:
        noded.stop()
