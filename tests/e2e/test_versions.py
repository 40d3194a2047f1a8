"""What each daemon does with a message or a record from a later release, which the tests make up."""

import io
import json
import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

import wire
from harness import wait_for, wait_until
from playback import Playback, Run, proto
from wire import Session, message

LATER = "9.9.0"
LATER_FIELD = message({999: 1})
RELEASE, PROTOCOL = 12, 11


@pytest.fixture(scope="module")
def own(system):
    return system.out("skerry-fedd", "-V").split()[1]


def unknown(own, what, sender=LATER):
    return f"release {own} does not know {what}, which release {sender} sent"


def extended(name, /, **fields):
    """A message that has one more field than this release knows."""
    return proto(name).FromString(proto(name)(**fields).SerializeToString() + LATER_FIELD)


def envelope(verb, body=None, **fields):
    return proto("Envelope")(verb=verb, body=body.SerializeToString() if body else None,
                             **{"release": LATER} | fields).SerializeToString()


def ask(system, request):
    """Sends a packed Envelope as a command would, and gives the packed answer."""
    session = Session()
    with wire.connect(wire.setting(system, "FeddPort")) as link:
        link.sendall(session.credential(system) + session.seal(request))
        return session.answer(link)


def change(system, verb, body):
    return proto("Envelope").FromString(ask(system, envelope(verb, body, cluster="alpha", key=os.urandom(16))))


def status(system, daemon, cluster=None):
    rows = json.loads(system.run("skerry", "status", "--json").stdout)["daemons"]
    return next((row for row in rows if (row["daemon"], row["cluster"] or None) == (daemon, cluster)), {})


class Bus:
    """A connection to the system's own bus, as one of its daemons. Addresses are ROLE.CLUSTER.INSTANCE."""

    def __init__(self, system, link, address):
        self.link, self.stream, self.site = link, io.BufferedReader(link), wire.setting(system, "SiteName")
        self.address = f"{self.site}.{address}"
        link.sendall(f"SUB {self.address}.> 1\r\nPING\r\n".encode())
        while self.stream.readline().strip() != b"PONG":
            pass

    def send(self, to, data):
        recipient = f"{self.site}.{to}" if to else "_.everyone._._"
        self.link.sendall(f"PUB {recipient}.{self.address} {len(data)}\r\n".encode() + data + b"\r\n")

    def receive(self, verb):
        while True:
            words = self.stream.readline().split()
            if words[0] == b"PING":
                self.link.sendall(b"PONG\r\n")
            elif words[0] == b"MSG":
                heard = proto("Envelope").FromString(self.stream.read(int(words[-1]) + 2)[:-2])
                if heard.verb == proto("Envelope")(verb=verb).verb:
                    return heard


@contextmanager
def bus_as(system, address):
    with wire.BusLink(system, address.partition(".")[0]) as link:
        bus = Bus(system, link, address)
        with bus.stream:
            yield bus


# Commands


def test_status_shows_each_daemons_release(system, own):
    nodes = len(set(system.lines("sinfo", "-hNo", "%N")))
    wait_for(f"{own}({nodes})", lambda: status(system, "ctld", "alpha")["node_releases"])
    assert [status(system, *who)["release"] for who in (["fedd"], ["dbd"], ["ctld", "alpha"])] == [own] * 3


@pytest.mark.parametrize("part", ["JobSpec", "Payload"])
def test_a_submission_with_an_unknown_field_is_refused(system, own, part):
    def submit(later):
        spec = {"name": part, "work_dir": str(system.work), "hold": True}
        return change(system, "JOB_SUBMIT", proto("Submission")(
            components=[extended("JobSpec", **spec) if later == "JobSpec" else spec],
            payload=proto("Payload")(script=b"#!/bin/sh\n").SerializeToString() + LATER_FIELD * (later == "Payload")))

    assert submit(part).failure.message == unknown(own, f"field 999 of {part}")
    assert system.out("squeue", "-h", "-n", part) == ""
    assert system.queued(str(proto("Submitted").FromString(submit(None).body).id), "%j") == part


def test_a_cancel_with_an_unknown_filter_cancels_nothing(system, own):
    job = system.submit("-H", "--wrap=true")
    reply = change(system, "JOB_SIGNAL", proto("JobSignal")(filter=extended("JobFilter")))
    assert (reply.failure.message, reply.release) == (unknown(own, "field 999 of JobFilter"), own)
    assert system.queued(job) == "PENDING"


@pytest.mark.parametrize("request_, reason", [
    (message({1: 9999, RELEASE: b"9.9.0"}), "value 9999 in field 1 (verb) of Envelope, which release 9.9.0 sent"),
    (message({1: 100, 8: b"alpha", 999: 1}), "field 999 of Envelope, which release 0.1.0 sent"),
    (message({1: 105, 2: message({1: b"a1", 2: 70}), 6: bytes(16), 8: b"alpha"}),
     "value 70 in field 2 (change) of NodeUpdate, which release 0.1.0 sent"),
    (message({1: 100, 8: b"alpha", PROTOCOL: 2, RELEASE: b"9.9.0"}), "release 9.9.0 speaks protocol 2, and release "),
])
def test_an_unknown_verb_value_or_protocol_is_refused(system, own, request_, reason):
    answer = ask(system, request_)
    assert reason.encode() in answer and f"release {own} ".encode() in answer


# Daemons


def test_dbd_waits_at_a_change_that_it_does_not_know_and_then_goes_on(start_system, own):
    system = start_system()
    start = int(time.time()) - 600

    def report():
        return system.run("sacct", "-nPX", "-M", "later", "-j", "1,2,3", "-o", "jobid,elapsedraw")

    with Playback(system, "later", start) as cluster:
        runs = [Run(job, [[start + 60 * job, start + 60 * job + 30]]) for job in (1, 2, 3)]
        cluster.record(runs[0])
        known = proto("Change")(**runs[1].job()).SerializeToString()
        cluster.tell(known + LATER_FIELD, runs[1].segment(0))
        cluster.record(runs[2], now=start + 300)

        reason = "cluster later waits for a later dbd at change 3: " + unknown(own, "field 999 of Change", "0.1.0")
        wait_for(("WAITING", reason), lambda: tuple(status(system, "dbd")[key] for key in ("state", "reason")))
        assert system.run("skerry", "status").returncode == 1
        assert reason in system.log("dbd")
        partial = report()
        assert partial.stdout == "1|30\n" and reason in partial.stderr
        assert system.recorded(system.submit("-H", "--wrap=true")) == "PENDING"

        cluster.outbox[2] = known
        wait_for("UP", lambda: status(system, "dbd")["state"])
        whole = report()
        assert (whole.stdout, whole.stderr) == ("1|30\n2|30\n3|30\n", "")


def test_a_controller_refuses_a_policy_that_it_does_not_understand(system, own):
    policy = extended("Policy", cluster="alpha", version={"incarnation": 2**62, "number": 1}, federation="later")
    with bus_as(system, "dbd._._") as dbd:
        dbd.send("ctld.alpha._", envelope("POLICY_PUT", policy))
        assert dbd.receive("POLICY_PUT").failure.message == unknown(own, "field 999 of Policy")
    assert "later" not in system.run("scontrol", "show", "federation").stdout
    wait_until(lambda: "ctld alpha refused POLICY_PUT: " + unknown(own, "field 999 of Policy") in system.log("dbd"))


def test_sacctmgr_names_a_controller_that_refuses_the_policy(start_system):
    class Earlier(Playback):
        def take(self, heard):
            if heard.verb != proto("Envelope")(verb="POLICY_PUT").verb:
                return super().take(heard)
            data = envelope("POLICY_PUT", is_reply=True, failure={"code": "INCOMPATIBLE", "message": "field 999"})
            self.link.sendall(f"PUB {self.site}.dbd._._.{self.site}.ctld.{self.name}._ {len(data)}\r\n".encode() +
                              data + b"\r\n")

    system = start_system()
    with Earlier(system, "earlier", int(time.time())):
        notice = system.run("sacctmgr", "-i", "add", "account", "physics").stderr
    assert 'cluster "earlier" keeps its old policy until it is upgraded: field 999' in notice


def test_a_daemon_of_another_protocol_is_shown_as_such(start_system, own):
    system = start_system()
    mismatch = f"release {LATER} speaks protocol 2, and release {own} speaks protocol 1"
    system.kill("ctld-beta")
    with bus_as(system, "ctld.beta._") as controller, bus_as(system, "noded.alpha.a9") as node:
        controller.send(None, envelope("CLUSTER_BEACON", protocol=2))
        node.send("ctld.alpha._", envelope("NODE_HELLO", protocol=2))
        assert node.receive("NODE_HELLO").failure.message == mismatch

    wait_for(f"noded a9: {mismatch}", lambda: status(system, "ctld", "alpha")["reason"])
    assert [status(system, "ctld", "beta")[key] for key in ("state", "release", "reason")] == [
        "MISMATCH", LATER, mismatch]
    assert mismatch in system.fails("squeue", cluster="beta")
    system.up()
    wait_for(["UP", own], lambda: [status(system, "ctld", "beta")[key] for key in ("state", "release")])


def test_a_beacon_may_say_more_than_its_receiver_knows(start_system):
    system = start_system()
    with bus_as(system, "ctld.later._") as controller:
        controller.send(None, envelope("CLUSTER_BEACON", extended("ClusterBeacon", cluster="later", epoch=1)))
        controller.receive("FEED_PULL")
        wait_for(LATER, lambda: status(system, "ctld", "later").get("release"))


def test_a_launch_that_a_node_does_not_understand_fails_with_the_reason(start_system, own):
    system = start_system()
    with bus_as(system, "noded.alpha.emulator") as node, bus_as(system, "ctld.alpha._") as controller:
        system.kill("noded-alpha")
        job = system.submit("--wrap=touch ran")
        launch = proto("Launch").FromString(node.receive("STEP_LAUNCH").body)
        launch.components[0].spec.MergeFromString(LATER_FIELD)
        with system.paused("ctld-alpha"), system.spawn("skerry-noded", "-D", cluster="alpha") as noded:
            try:
                controller.receive("NODE_HELLO")
                controller.send("noded.alpha.emulator", envelope("STEP_LAUNCH", launch))
                result, = proto("StepResults").FromString(controller.receive("STEP_RESULTS").body).results
            finally:
                noded.terminate()
    assert result.launch_error == unknown(own, "field 999 of JobSpec")
    system.up()
    system.wait_state(job, "FAILED")
    assert result.launch_error in system.out("scontrol", "show", "job", job)
    assert not (system.work / "ran").exists()


def test_a_controller_does_not_open_records_that_it_does_not_understand(start_system, own):
    def rewrite(release, transform):
        with closing(sqlite3.connect(next(system.dir.glob("alpha/**/controller.db")))) as store, store:
            row, value = store.execute("SELECT rowid, value FROM records WHERE instr(value, 'marked')").fetchone()
            store.execute("UPDATE records SET value = ? WHERE rowid = ?", (transform(value), row))
            store.execute("UPDATE identity SET release = ?", (release,))

    system = start_system()
    job = system.submit("-H", "-J", "marked", "--wrap=true", "--export=NONE")
    system.kill("ctld-alpha", signal.SIGTERM)
    rewrite(LATER, lambda value: value + LATER_FIELD)
    assert f"was written by release {LATER}, and release {own} does not know field 999 of JobRecord" in system.fails(
        "skerry-ctld", "-D", cluster="alpha")
    rewrite(own, lambda value: value.removesuffix(LATER_FIELD))
    system.up()
    assert system.queued(job, "%j") == "marked"
