"""Nothing on a site's bus can be read, and a daemon gives its password only to the site's own servers."""

import json
import re
import shutil
import signal
import socket
import ssl
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from clocks import Clock
from harness import PATIENCE, System, wait_for, wait_until
from relay import Wire, wire_to_hub
from wire import bus_verdict, setting

CONFS = ["ClusterName=alpha\nNodeName=a1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"]
USER = "nobody"
TLS_HANDSHAKE = b"\x16\x03"


# A capture


def tap_servers(system, site):
    """Moves each server from 127.0.0.N to 127.0.1.N, and leaves a wire in its place on both ports."""
    ports = {kind: int(setting(system, key, site)) for kind, key in (("bus", "BusPort"), ("route", "BusRoutePort"))}
    hosts = setting(system, "BusHost", site).split(",")
    with system.servers_restarting(site):
        for host in hosts:
            conf = system.dir / f"bus-{site}/nats-{host}.conf"
            text = conf.read_text().replace("cluster {", f'cluster {{\n  advertise: "{host}:{ports["route"]}"')
            conf.write_text(text.replace('host: "127.0.0.', 'host: "127.0.1.'))
    return [(kind, Wire((host.replace("127.0.0.", "127.0.1."), port), at=(host, port), records=True))
            for kind, port in ports.items() for host in hosts]


@pytest.mark.root
def test_a_capture_of_every_port_holds_no_password_script_or_variable():
    sites = ("alpha", "beta")
    with System(*(CONFS[0].replace("alpha", site) for site in sites), sites=True, ha=True) as system, \
            ExitStack() as laid:
        system.up()
        wires = [("hub", wire_to_hub(system, site, records=True)) for site in sites]
        wires += [tap for site in sites for tap in tap_servers(system, site)]
        for _, wire in wires:
            laid.enter_context(closing(wire))
        wait_until(lambda: sum(wire.connections for kind, wire in wires if kind == "route") >= 6, "the routes")
        system.up()
        script = system.write("job.sh", "#!/bin/sh\necho marker-in-script $MARK >seen\n" + "# padding\n" * 10_000)
        system.submit("-M", "beta", "--chdir", system.work, "--export=MARK=marker-in-variable", script, user=USER)
        assert system.wait_file("seen") == "marker-in-script marker-in-variable\n"

        passwords = [path.read_bytes() for path in system.dir.glob("bus-*/*.login")]
        assert len(passwords) == 10
        for kind, least in (("bus", 200_000), ("hub", 200_000), ("route", 10_000)):
            streams = [bytes(stream) for own, wire in wires if own == kind for stream in wire.streams]
            assert sum(map(len, streams)) > least
            for stream in streams:
                assert TLS_HANDSHAKE.startswith(re.sub(rb"^INFO .*\n", b"", stream)[:2]), (kind, stream[:1000])
                assert not [secret for secret in (*passwords, b"marker-in", b"padding", b"CONNECT") if secret in stream]


# Listeners that are not the site's


@pytest.fixture(scope="module")
def stranger(system):
    """The BusLogins of another site, whose certificate is for the same name."""
    logins = system.work / "stranger"
    conf = system.write("stranger.conf", f"Include {system.conf('alpha')}\nBusLogins={logins}\n")
    system.out("skerry", "site", "init", env={"SLURM_CONF": str(conf)})
    return logins


@contextmanager
def noded_with(system, settings, env=None):
    """In place of the system's own. Its log is the file noded.log."""
    system.kill("noded-alpha", signal.SIGTERM)
    conf = system.write("noded.conf", f"Include {system.conf('alpha')}\n{settings}\n")
    try:
        with open(system.work / "noded.log", "w") as log, \
                system.spawn("skerry-noded", "-D", "-f", conf, stderr=log, env=env) as noded:
            try:
                yield noded
            finally:
                noded.terminate()
    finally:
        system.up()


@contextmanager
def listening():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener, f"BusPort={listener.getsockname()[1]}"


def hear_caller(listener, offers_tls, key=None):
    """Greets one caller as nats-server would, and returns what it says until it hangs up or has logged in."""
    heard = b""
    with ExitStack() as stack, suppress(ssl.SSLError, ConnectionError):
        caller = stack.enter_context(listener.accept()[0])
        caller.settimeout(PATIENCE)
        greeting = {"auth_required": True, "tls_required": offers_tls, "proto": 1, "max_payload": 1 << 20}
        caller.sendall(f"INFO {json.dumps(greeting)}\r\n".encode())
        if key:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key)
            caller = stack.enter_context(context.wrap_socket(caller, server_side=True))
        while b"PING\r\n" not in heard and (more := caller.recv(4096)):
            heard += more
    return heard


def password(system):
    return (system.dir / "bus/noded.login").read_bytes()


def test_a_listener_with_the_sites_key_is_sent_the_password(system):
    with listening() as (listener, port), noded_with(system, port):
        assert password(system) in hear_caller(listener, True, system.dir / "bus/server.key")


def test_a_listener_without_tls_is_sent_nothing(system):
    with listening() as (listener, port), noded_with(system, port) as noded:
        assert [hear_caller(listener, False) for _ in range(3)] == [b""] * 3
        wait_until(lambda: "offers no TLS" in system.wait_file("noded.log"))
        assert noded.poll() is None


def test_a_listener_with_another_authority_is_sent_nothing_even_if_the_host_trusts_that(system, stranger):
    trusted = {"SSL_CERT_FILE": str(stranger / "authority.pem")}
    with listening() as (listener, port), noded_with(system, port, trusted) as noded:
        assert [hear_caller(listener, True, stranger / "server.key") for _ in range(3)] == [b""] * 3
        wait_until(lambda: "showed no certificate that" in system.wait_file("noded.log"))
        assert noded.poll() is None


def test_a_daemon_hangs_up_on_a_listener_that_stalls_in_the_handshake(system):
    with listening() as (listener, port), noded_with(system, port):
        heard = hear_caller(listener, True)
        assert heard.startswith(TLS_HANDSHAKE) and password(system) not in heard


def test_a_daemon_whose_clock_is_behind_the_certificate_connects(system):
    clock = Clock(system)
    clock.step_to(-7200)
    with noded_with(system, "", clock.env):
        wait_until(lambda: "connected to the bus" in system.wait_file("noded.log"))


def test_a_daemon_waits_for_the_right_authority_to_be_copied(system, stranger):
    copy = system.work / "copy"
    shutil.copytree(system.dir / "bus", copy)
    shutil.copy(stranger / "authority.pem", copy)
    with noded_with(system, f"BusLogins={copy}"):
        wait_until(lambda: "showed no certificate that" in system.wait_file("noded.log"))
        shutil.copy(system.dir / "bus/authority.pem", copy)
        wait_until(lambda: "connected to the bus" in system.wait_file("noded.log"))


# The files


@pytest.mark.parametrize("text, cause", [
    (None, 'authority.pem does not exist: run "skerry site init"'),
    ("", "authority.pem holds no certificate"),
    ("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", "authority.pem is damaged"),
])
def test_a_daemon_without_a_sound_authority_says_so(system, tmp_path, text, cause):
    shutil.copy(system.dir / "bus/dbd.login", tmp_path)
    if text is not None:
        (tmp_path / "authority.pem").write_text(text)
    conf = tmp_path / "slurmdbd.conf"
    conf.write_text(f"{(system.dir / 'run/slurmdbd.conf').read_text()}BusLogins={tmp_path}\n".replace(
        "Include ", f"Include {system.dir}/run/"))
    conf.chmod(0o600)
    assert cause in system.fails("skerry-dbd", "-D", "-f", conf)


def init(offline, hosts):
    conf = offline.write("slurm.conf", f"ClusterName=one\nSlurmUser={offline.out('id', '-un')}\nBusHost={hosts}\n"
                                       f"BusLogins={offline.work}/bus\n")
    return offline.run("skerry", "site", "init", env={"SLURM_CONF": str(conf)})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_init_keeps_what_exists_and_certifies_a_new_host(offline):
    logins = offline.work / "bus"
    assert init(offline, "one,two").returncode == 0
    before = contents(logins)
    assert [path.name for path in logins.glob("*.key") if path.stat().st_mode & 0o077] == []
    assert init(offline, "one,two").returncode == 0 and contents(logins) == before
    assert init(offline, "one,two,three").returncode == 0
    offline.out("openssl", "verify", "-trusted", logins / "authority.pem", "-verify_hostname", "three",
                logins / "server.key")
    assert contents(logins)["authority.pem"] == before["authority.pem"]


def test_init_makes_no_second_authority_in_a_copy_of_the_folder(offline):
    init(offline, "one,two")
    (offline.work / "bus/authority.key").unlink()
    before = contents(offline.work / "bus")
    assert init(offline, "one,two").returncode == 0
    assert "run this on the host that has it" in init(offline, "one,three").stderr
    assert contents(offline.work / "bus") == before


def test_up_gives_a_running_system_the_authority_that_it_lacks(system):
    job = system.submit("--wrap", "echo started >>starts; until [ -e go ]; do sleep 0.1; done")
    system.wait_file("starts")
    for name in ("authority.pem", "authority.key", "server.key"):
        (system.dir / "bus" / name).unlink()
    system.up()
    system.write("go", "")
    system.wait_state(job, "COMPLETED")
    assert system.wait_file("starts") == "started\n" and bus_verdict(system, "ctld", "") == "PONG"


def test_a_server_goes_on_as_it_was_while_its_files_are_damaged(system):
    key, server = system.dir / "bus/server.key", system.pid("nats")
    sound, logged = key.read_text(), len(system.log("nats"))
    key.write_text(sound[:-100])
    wait_until(lambda: "the server goes on as it was" in system.log("nats")[logged:])
    system.submit("--wait", "--wrap", "true")
    key.write_text(sound)
    assert system.pid("nats") == server


def test_status_warns_before_the_certificate_expires_and_until_it_is_renewed(system):
    logins = system.dir / "bus"
    assert system.run("skerry", "status").stderr == ""
    with system.servers_restarting():
        (logins / "server.key").write_text(system.run(
            "openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-keyout", "-", "-subj", "/CN=skerry-bus",
            "-days", "5", "-addext", "subjectAltName=DNS:skerry-bus", "-CA", logins / "authority.key").stdout)
    wait_until(lambda: "skerry site rotate certificate" in system.run("skerry", "status").stderr)
    system.out("skerry", "site", "rotate", "certificate")
    wait_for((0, ""), lambda: ((done := system.run("skerry", "status")).returncode, done.stderr))
