"""dbd with a primary and a standby PostgreSQL, and with reports that take long."""

import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from harness import PATIENCE, wait_for, wait_until
from standby import Replicated, Server

pytestmark = pytest.mark.alone
CONF = "ClusterName=solo\nNodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
OTHER_CLIENTS = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'psql'"


def dbd_is_up(system):
    rows = [line.split("|") for line in system.run("skerry", "status", "-nP").stdout.splitlines()]
    return any(row[1] == "dbd" and row[3] == "UP" for row in rows)


def add_account(system, name):
    wait_for(0, lambda: system.run("sacctmgr", "-i", "add", "account", name).returncode)


def accounts(system):
    return system.run("sacctmgr", "-nP", "show", "account", "format=account").stdout.split()


def seconds_to_keepalive(port):
    """Of the connection from that port, if its keepalive timer is the one that runs."""
    for fields in map(str.split, Path("/proc/net/tcp").read_text().splitlines()):
        if fields[1].endswith(f":{port:04X}") and fields[5].startswith("02:"):
            return int(fields[5][3:], 16) / 100
    return None


def test_dbd_keeps_its_connections_alive_and_opens_them_as_pgbouncer_allows(start_system):
    system = start_system(CONF)
    system.kill("dbd", signal.SIGTERM)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        conf = system.write("pooled.conf", f"Include {system.dir}/run/slurmdbd.conf\nStorageHost=127.0.0.1\n"
                                           f"StoragePort={listener.getsockname()[1]}\n")
        conf.chmod(0o600)
        with system.spawn("skerry-dbd", "-D", "-f", conf, env={"PGSSLMODE": "disable"}) as dbd:
            try:
                link, (_, port) = listener.accept()
                with link:
                    parameters = link.recv(4096)[8:].rstrip(b"\0").split(b"\0")
                    keepalive = seconds_to_keepalive(port)
            finally:
                listener.close()
                dbd.terminate()

    assert set(parameters[::2]) == {b"user", b"database", b"client_encoding"}
    assert keepalive <= 5


def test_dbd_takes_only_a_writable_server_and_follows_a_failover(start_system):
    system = start_system(CONF)
    with Replicated(system) as database:
        database.primary.stop()
        wait_for(False, lambda: dbd_is_up(system))
        assert database.standby.query(f"SELECT count(*) {OTHER_CLIENTS} AND query <> ''") == "0"
        database.primary.start()
        add_account(system, "restarted")

        database.catch_up()
        database.fail_over()
        database.rejoin()  # the first in StorageHost is now the standby
        add_account(system, "promoted")
        assert accounts(system) == ["promoted", "restarted", "root"]

        database.primary.query("ALTER SYSTEM SET default_transaction_read_only = on")
        database.primary.query("SELECT pg_reload_conf()")
        wait_for(False, lambda: dbd_is_up(system))


def test_what_a_promoted_standby_lacks_of_jobs_comes_back_and_its_policy_holds(start_system):
    system = start_system(CONF + "AccountingStorageEnforce=associations\n")
    with Replicated(system) as database:
        user = system.out("id", "-un")
        add_account(system, "lost")
        database.catch_up()
        database.standby.stop()
        job = system.submit("--wait", "--wrap", "sleep 1")
        before = system.recorded(job, "state,cputimeraw")
        system.admin("add", "user", user, "account=lost")
        database.primary.stop()
        database.standby.start()
        database.fail_over()

        wait_for(before, lambda: system.run("sacct", "-nXP", "-j", job, "-o", "state,cputimeraw").stdout.strip())
        wait_until(lambda: "Invalid account" in system.run("sbatch", "--test-only", "-A", "lost", "--wrap=:").stderr)


@contextmanager
def locked(system, table):
    """Whatever reads the table meanwhile is slow."""
    with system.spawn("psql", "-XAtq", "-h", system.dir / "db", "-Uskerry", "postgres", stdin=subprocess.PIPE) as psql:
        print(f"BEGIN; LOCK {table}; SELECT 'locked';", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "locked\n"
        yield


@pytest.mark.root
def test_one_users_slow_reports_hold_up_nobody_else(start_system):
    system = start_system(CONF)
    server = Server(system, system.dir / "db")
    with ExitStack() as running:
        with locked(system, "audit_trail"):
            slow = [running.enter_context(system.spawn("sacctmgr", "show", "transactions", user="nobody"))
                    for _ in range(12)]
            wait_for("4", lambda: server.query(f"SELECT count(*) {OTHER_CLIENTS} AND wait_event_type = 'Lock'"))
            job = system.submit("--wait", "--wrap", "sleep 5")  # for longer than a beacon may be missed
            assert dbd_is_up(system)
            assert system.recorded(job, user="daemon") == "COMPLETED"
            assert [report.poll() for report in slow] == [None] * 12
        assert [report.wait(PATIENCE) for report in slow] == [0] * 12


def test_a_slow_report_does_not_keep_dbd_from_stopping(start_system):
    system = start_system(CONF)
    server = Server(system, system.dir / "db")
    with locked(system, "audit_trail"), system.spawn("sacctmgr", "show", "transactions"):
        wait_for("1", lambda: server.query(f"SELECT count(*) {OTHER_CLIENTS} AND wait_event_type = 'Lock'"))
        system.kill("dbd", signal.SIGTERM)
    assert system.log("dbd").endswith("stopped\n")
