"""fedd and the bus: who gets in, and what a command sees when a daemon behind it is down."""

import os
import select
import signal
import socket
import struct
import threading
from contextlib import ExitStack

import pytest

import wire
from harness import TESTS, wait_until
from wire import Session, frame, message

PING, NODE_UPDATE, JOB_SCRIPT, STEP_LAUNCH = 100, 105, 123, 301
VERB, BODY, KEY, CLUSTER, CALLER = 1, 2, 6, 8, 9
PING_ALPHA = message({VERB: PING, CLUSTER: b"alpha"})


def ask(system, session, data):
    with wire.connect(wire.setting(system, "FeddPort")) as link:
        link.sendall(data)
        return session.answer(link)


def conf_with(system, name, *lines):
    return {"SLURM_CONF": str(system.write(name, "\n".join([f"Include {system.conf('alpha')}", *lines, ""])))}


def test_a_credential_works_once(system):
    session = Session()
    request = session.credential(system) + session.seal(PING_ALPHA)
    assert b"alpha" in ask(system, session, request)
    assert b"Replayed credential" in ask(system, session, request)


@pytest.mark.parametrize("data, reason", [
    (frame(wire.SEALED, PING_ALPHA), b"has no credential"),
    (frame(wire.CREDENTIAL, b"MUNGE:AwQFAAA=:"), b"munge on"),
    (b"GET / HTTP/1.1\r\n\r\n", b"does not speak"),
    (struct.pack("!BI", wire.CREDENTIAL, 1 << 30), b"exceeds the limit"),
])
def test_a_request_without_a_valid_credential_is_refused(system, data, reason):
    assert reason in ask(system, Session(), data)


def test_a_credential_that_others_could_read_is_refused(system):
    session = Session()
    assert b"not made for fedd" in ask(system, session, session.credential(system, restricted=False))


@pytest.mark.parametrize("make_request, reason", [
    (lambda _: Session().seal(PING_ALPHA), b"not sealed with the credential's key"),
    (lambda _: frame(wire.SEALED, b""), b"not sealed with the credential's key"),
    (lambda _: struct.pack("!BI", wire.SEALED, 1 << 31), b"exceeds the limit"),
    (lambda session: session.seal(b"\xff" * 9), b"malformed Envelope"),
    (lambda session: session.seal(message({VERB: STEP_LAUNCH})), b"not a request that a user can make"),
    (lambda session: session.seal(message({VERB: NODE_UPDATE, CLUSTER: b"alpha"})), b"lacks an idempotency key"),
    (lambda session: session.seal(message({VERB: NODE_UPDATE, CLUSTER: b"alpha", KEY: bytes(16), BODY: b"\xff"})),
     b"malformed NodeUpdate"),
])
def test_a_bad_request_is_refused_with_its_reason(system, make_request, reason):
    session = Session()
    assert reason in ask(system, session, session.credential(system) + make_request(session))


@pytest.mark.root
def test_a_user_cannot_claim_to_be_root(system):
    session = Session()
    root = message({1: 0, 2: 0, 3: b"root", 7: 1})
    drain = message({VERB: NODE_UPDATE, CLUSTER: b"alpha", KEY: os.urandom(16), CALLER: root,
                     BODY: message({1: b"a1", 2: 1, 3: b"forged"})})
    assert b'"nobody" is not an operator' in ask(system, session, session.credential(system, "nobody") +
                                                 session.seal(drain))


def test_stalled_connections_hold_nobody_up_and_are_dropped(system):
    with ExitStack() as stack:
        stalled = [stack.enter_context(wire.connect(wire.setting(system, "FeddPort"))) for _ in range(200)]
        for link in stalled[::2]:
            link.sendall(frame(wire.CREDENTIAL, bytes(100))[:50])
        assert system.queued(system.submit("-H", "--wrap=true")) == "PENDING"
        assert all(b"stalled" in Session().answer(link) for link in stalled)


def was_refused(link):
    """Reads no more than the header of a reply."""
    while (header := struct.unpack("!BI", wire.read_exactly(link, 5))) == (wire.SEALED, wire.SEAL_BYTES):
        wire.read_exactly(link, wire.SEAL_BYTES)
    return header[0] == wire.REFUSAL


def test_requests_in_line_are_refused_once_unread_replies_fill_the_users_room(system):
    job = system.submit("-H", system.write("long", "#!/bin/sh\n" + "#" * (1 << 20)))
    request = message({VERB: JOB_SCRIPT, BODY: message({1: int(job)}), CLUSTER: b"alpha"})
    with ExitStack() as stack:
        sessions = {stack.enter_context(socket.socket()): Session() for _ in range(32 + 32 + 1)}
        for link, session in sessions.items():
            link.settimeout(wire.PATIENCE)
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # which keeps fedd's own buffer small too
            link.connect(("127.0.0.1", int(wire.setting(system, "FeddPort"))))
            link.sendall(session.credential(system) + session.seal(PING_ALPHA))
            session.answer(link)
        hoarders, askers = list(sessions)[:32], list(sessions)[32:]

        with system.paused("fedd"):
            for link in hoarders:
                link.sendall(struct.pack("!BI", wire.SEALED, (8 << 20) - (8 << 10)))
            for link in askers:
                link.sendall(sessions[link].seal(request))

        assert [was_refused(link) for link in askers].count(True) == 1


def pump(source, sink):
    while data := source.recv(65536):
        sink.sendall(data)


def drop_first_reply(listener, port):
    """Passes on two connections, but hangs up on the first when its reply comes."""
    for forwards_reply in (False, True):
        with listener.accept()[0] as command, wire.connect(port) as fedd:
            requests = threading.Thread(target=pump, args=(command, fedd))
            requests.start()
            while True:
                kind, content = wire.read_frame(fedd)
                is_reply = kind == wire.SEALED and len(content) > wire.SEAL_BYTES
                if forwards_reply or not is_reply:
                    command.sendall(frame(kind, content))
                if is_reply:
                    break
            command.shutdown(socket.SHUT_WR)
            requests.join()


def test_a_submission_whose_reply_is_dropped_makes_one_job(system):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fedd_port = wire.setting(system, "FeddPort")
        proxy = threading.Thread(target=drop_first_reply, args=(listener, fedd_port), daemon=True)
        proxy.start()
        env = conf_with(system, "proxied.conf", f"FeddPort={listener.getsockname()[1]}", "MessageTimeout=60")
        job = system.submit("-H", "-J", "retried", "--wrap=true", env=env)
        wait_until(lambda: not proxy.is_alive(), "the second connection")
    assert system.lines("squeue", "-h", "-n", "retried", "-o", "%i") == [job]


def test_a_command_moves_on_to_the_next_fedd_host(system):
    assert "UP" in system.out("scontrol", "ping", env=conf_with(system, "two.conf", "FeddHost=127.0.0.2,127.0.0.1"))


@pytest.mark.parametrize("login, operation, allowed", [
    ("noded", "PUB local.ctld.nowhere._.local.noded.alpha.a1 1\r\nx", True),
    ("noded", "PUB local.ctld.alpha._.local.fedd._.x 1\r\nx", False),
    ("noded", "PUB local.noded.alpha.a2.local.noded.alpha.a1 1\r\nx", False),
    ("fedd", "PUB local.noded.alpha.a1.local.ctld.alpha._ 1\r\nx", False),
    ("ctld", "PUB local.ctld.beta._.local.dbd._._ 1\r\nx", False),
    ("noded", "SUB local.ctld.> 1", False),
    ("fedd", "SUB > 1", False),
])
def test_a_bus_login_cannot_send_or_listen_as_another_role(system, login, operation, allowed):
    verdict = wire.bus_verdict(system, login, operation)
    assert verdict == "PONG" if allowed else "Permissions Violation" in verdict


def test_only_the_daemons_user_can_read_the_logins(system):
    modes = {path.name: path.stat().st_mode & 0o777 for path in (system.dir / "bus").iterdir()}
    assert {name: mode for name, mode in modes.items() if mode != 0o600} == {"authority.pem": 0o644}


@pytest.mark.parametrize("service", ["ctld-alpha", "fedd", "nats"])
def test_a_submission_rides_through_a_restart(system, service):
    system.kill(service)
    with system.spawn("sbatch", "--parsable", "-H", "-J", service, "--wrap=true") as sbatch:
        system.up()
        job, errors = sbatch.communicate()
    assert (sbatch.returncode, errors) == (0, "")
    assert system.out("squeue", "-h", "-n", service, "-o", "%i") == job.strip()


def test_an_edit_rides_through_a_restart_of_dbd(system):
    system.kill("dbd")
    with system.spawn("sacctmgr", "-i", "add", "account", "patient") as sacctmgr:
        system.up()
        sacctmgr.communicate()
    assert sacctmgr.returncode == 0
    assert system.admin("-nP", "show", "account", "patient", "format=account") == "patient"


def test_a_cluster_that_is_down_is_named_and_the_other_still_works(system):
    system.kill("ctld-alpha")
    system.kill("dbd", signal.SIGTERM)
    assert 'cluster "alpha" has been unreachable since 20' in system.fails("squeue")
    assert "dbd has been unreachable since 20" in system.fails("sacct")
    assert system.queued(system.submit("-M", "beta", "-H", "--wrap=true"), cluster="beta") == "PENDING"

    status = system.run("skerry", "status", "-nP")
    assert status.returncode == 1
    assert [line.split("|")[1:4] for line in status.stdout.splitlines()] == [
        ["fedd", "", "UP"], ["dbd", "", "DOWN"], ["ctld", "alpha", "DOWN"], ["ctld", "beta", "UP"]]
    system.up()
    system.out("skerry", "status")


@pytest.mark.root
def test_a_user_who_is_slow_to_look_up_keeps_nobody_else_out(system):
    gate, library = system.write("gate", ""), system.work / "slow_user.so"
    system.out("cc", "-shared", "-fPIC", "-o", library, TESTS / "e2e/programs/slow_user.c")
    system.kill("fedd")
    system.out("skerry", "up", system.dir, env={
        "LD_PRELOAD": str(library), "SLOW_USER_GATE": str(gate),
        "ASAN_OPTIONS": system.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
    with ExitStack() as stack:
        stack.callback(gate.unlink, missing_ok=True)
        sessions = {stack.enter_context(wire.connect(wire.setting(system, "FeddPort"))): Session() for _ in range(8)}
        for link, session in sessions.items():
            link.sendall(session.credential(system, "nobody") + session.seal(PING_ALPHA))

        assert "UP" in system.out("scontrol", "ping", user="daemon")
        assert select.select(list(sessions), [], [], 0)[0] == []
        gate.unlink()
        assert all(b"alpha" in session.answer(link) for link, session in sessions.items())


def test_a_daemon_that_cannot_start_says_why_before_it_detaches(system):
    assert "address already in use" in system.fails("skerry-fedd")
    assert "/nonexistent" in system.fails("skerry-fedd", "-f", "/nonexistent")
