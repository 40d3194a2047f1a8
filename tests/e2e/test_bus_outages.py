"""No node is blamed for an outage of the bus or of the controller, and one that is dead goes down all the same."""

import re
import signal
import time
from contextlib import ExitStack, contextmanager

import pytest
from harness import System, wait_for, wait_until

pytestmark = pytest.mark.alone
TIMEOUT = 5
CONF = f"ClusterName=solo\nSlurmdTimeout={TIMEOUT}\nNodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"


def answer(system, *command):
    return system.run(*command).stdout.strip()


@contextmanager
def node_is_not_blamed(system):
    job = system.submit("--wrap", "echo started >>starts; until [ -e go ]; do sleep 0.1; done")
    system.wait_file("starts")
    yield
    system.write("go", "")
    wait_for("COMPLETED", lambda: answer(system, "squeue", "-h", "-tall", "-j", job, "-o%T"))
    assert system.wait_file("starts") == "started\n"
    wait_for("", lambda: answer(system, "sacctmgr", "-nP", "show", "events", "event=node"))


def outlast_timeout():
    time.sleep(TIMEOUT + 3)


def check_dead_node_goes_down(system):
    system.kill("noded-solo")
    wait_until(lambda: answer(system, "sinfo", "-ho%t").startswith("down"), "the node to go down")


def test_a_dead_bus(start_system):
    system = start_system(CONF)
    with node_is_not_blamed(system):
        system.kill("nats")
        outlast_timeout()
        system.up()
    check_dead_node_goes_down(system)


@pytest.mark.parametrize("service", ["nats", "ctld-solo"])
def test_a_hung_bus_or_controller(start_system, service):
    system = start_system(CONF)
    with node_is_not_blamed(system), system.paused(service):
        outlast_timeout()


def pin_node_to(system, host):
    """Starts a noded that knows only one server of the bus."""
    system.kill("noded-solo", signal.SIGTERM)
    conf = system.write("pinned.conf", f"Include {system.conf('solo')}\nBusHost={host}\n")
    return system.spawn("skerry-noded", "-D", "-f", conf)


def test_a_server_without_routes_excuses_its_nodes_and_a_dead_one_does_not():
    with System(CONF, ha=True) as system:
        system.up()
        conf = system.dir / "bus/nats-127.0.0.3.conf"
        routed = conf.read_text()
        system.kill("nats3")
        with pin_node_to(system, "127.0.0.3") as noded, system.spawn("/usr/sbin/nats-server", "-c", conf) as server:
            try:
                with node_is_not_blamed(system):
                    conf.write_text(re.sub(r"(?<=route, password: \")|(?<=//route:)", "wrong", routed))
                    server.send_signal(signal.SIGHUP)
                    outlast_timeout()
                    assert "hearing nothing on the bus through 127.0.0.3" in system.log("ctld-solo")
                    conf.write_text(routed)
                    server.send_signal(signal.SIGHUP)
            finally:
                noded.terminate()
                server.kill()
        wait_until(lambda: answer(system, "sinfo", "-ho%t").startswith("down"), "the node to go down")


def test_the_nodes_of_a_server_that_hangs_have_time_to_find_another():
    with System(CONF, ha=True) as system, ExitStack() as hanging:
        system.up()
        for service in ("nats", "nats2"):  # so that everyone moves to the third
            system.kill(service)
        system.up()
        with node_is_not_blamed(system):
            hanging.enter_context(system.paused("nats3"))
        check_dead_node_goes_down(system)


def test_a_daemon_that_starts_while_the_bus_hangs_waits_for_it(start_system):
    system = start_system(CONF)
    system.kill("noded-solo", signal.SIGTERM)
    with open(system.work / "log", "w") as log, system.paused("nats"):
        noded = system.spawn("skerry-noded", "-D", stderr=log)
        wait_until(lambda: "waiting for the bus" in system.wait_file("log"), "its first try to fail")
    with noded:
        try:
            wait_until(lambda: "connected to the bus" in system.wait_file("log") or noded.poll(), "it to connect")
        finally:
            noded.terminate()
    assert noded.returncode == 0


def test_a_daemon_whose_login_is_refused_says_so_and_exits(start_system):
    system = start_system(CONF)
    system.kill("noded-solo", signal.SIGTERM)
    (system.dir / "bus/noded.login").write_text("0" * 64)
    assert "authorization violation" in system.fails("skerry-noded", "-D").lower()
