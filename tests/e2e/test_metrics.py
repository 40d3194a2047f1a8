"""fedd's page for Prometheus."""

import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest
from harness import PATIENCE, TESTS, System, wait_for, wait_until

GUIDE = (TESTS.parent / "docs/monitoring.md").read_text()
ALPHA = r"""ClusterName=alpha
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
Licenses=solver:5
MetricsHost=monitor.invalid
NodeName=a[1-4] CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=batch Nodes=ALL Default=YES
PartitionName=small Nodes=a[1-2]
PartitionName=secret Nodes=a1 Hidden=YES
"""
BETA = "ClusterName=beta\nPrivateData=nodes,partitions\nNodeName=b1\nPartitionName=batch Nodes=ALL Default=YES\n"


class Scraper:
    """The port is kept bound, though not listening, so that nothing else is given it."""

    def __init__(self, stack):
        holder = stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self.port = holder.getsockname()[1]
        self.setting = f"MetricsPort={self.port}\n"

    def send(self, method="GET", path="/metrics"):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, headers={"Connection": "close"})
        return connection

    def page(self):
        with self.send().getresponse() as response:
            assert (response.status, response.headers["Content-Type"][:25]) == (200, "text/plain; version=0.0.4")
            return response.read().decode()

    def series(self, name, page=None):
        """The values of a metric, by its labels' values with spaces between them."""
        samples = re.findall(rf"^skerry_{name}(\{{.*\}})? (\S+)$", page or self.page(), re.MULTILINE)
        return {" ".join(re.findall('"(.*?)"', labels)): float(value) for labels, value in samples}

    def nonzero(self, name, page=None):
        return {labels: value for labels, value in self.series(name, page).items() if value}


@pytest.fixture(scope="module")
def watched():
    with ExitStack() as stack:
        scraper = Scraper(stack)
        system = stack.enter_context(System(ALPHA + scraper.setting, BETA))
        system.up()
        yield system, scraper


def listening_on(pid):
    table = subprocess.run(["ss", "-Hltnp"], check=True, text=True, capture_output=True).stdout
    return {line.split()[3] for line in table.splitlines() if f"pid={pid}," in line}


def test_promtool_accepts_the_page_and_the_guides_alerts_and_the_guide_names_each_metric(watched):
    system, scraper = watched
    wait_until(lambda: scraper.series("accounting_lag_seconds"))
    page = scraper.page()
    assert system.out("promtool", "check", "metrics", input=page) == ""
    system.out("promtool", "check", "rules", system.write("rules.yml", re.search("```yaml\n(.*?)```", GUIDE, re.S)[1]))
    assert set(re.findall(r"# TYPE (\w+)", page)) == set(re.findall(r"skerry_\w+", GUIDE))
    assert set(re.findall(r'(\w+)="', page)) == {"cluster", "site", "state", "partition", "resource", "type"}


def test_jobs_nodes_and_resources_are_counted_as_they_change_and_after_a_restart(watched):
    system, scraper = watched
    full = system.submit("-w", "a1", "-c", "4", "--gres=gpu:1", "-L", "solver:2", "--wrap", "sleep 1000")
    partial = system.submit("-p", "small", "-w", "a2", "--wrap", "sleep 1000")
    array = system.submit("-H", "-p", "batch,small", "-a", "1-5", "--wrap", "true")
    hidden = system.submit("-H", "-p", "secret", "--wrap", "true")
    system.out("scancel", f"{array}_5")
    system.out("scontrol", "update", "NodeName=a3", "State=DRAIN", "Reason=test")
    for job in (full, partial):
        system.wait_state(job, "RUNNING")

    page = scraper.page()
    assert scraper.nonzero("jobs_submitted_total", page) == {"alpha": 8}
    assert scraper.nonzero("jobs_started_total", page) == {"alpha": 2}
    assert scraper.nonzero("jobs_cancelled_total", page) == {"alpha": 1}
    assert scraper.series("requests_total", page)["alpha JOB_SUBMIT"] >= 4
    assert 0 < scraper.series("schedule_longest_seconds", page)["alpha"] <= (
        scraper.series("schedule_seconds_total", page)["alpha"]) < PATIENCE
    assert scraper.series("resources", page) == {
        "alpha cpu": 16, "alpha mem": 4000 << 20, "alpha gres/gpu": 8, "alpha license/solver": 5}
    assert scraper.series("resources_allocated", page) == {
        "alpha cpu": 5, "alpha mem": 500 << 20, "alpha gres/gpu": 1, "alpha license/solver": 2}
    assert scraper.nonzero("nodes", page) == {
        "alpha allocated": 1, "alpha mixed": 1, "alpha drained": 1, "alpha idle": 1}
    assert {labels for labels in scraper.nonzero("partition_nodes", page) if "small" in labels} == {
        "alpha allocated small", "alpha mixed small"}
    assert "secret" not in page

    system.restart("ctld-alpha")
    assert scraper.nonzero("jobs") == {"alpha running": 2, "alpha pending": 5}
    system.out("scontrol", "update", f"JobId={hidden}", "Partition=small")
    assert scraper.nonzero("partition_jobs") == {
        "alpha running batch": 1, "alpha running small": 1, "alpha pending batch": 4, "alpha pending small": 5}
    system.out("scancel", full, partial, array, hidden)
    wait_for({}, lambda: scraper.nonzero("jobs"))


def test_a_job_counts_on_one_cluster_and_private_data_keeps_its_nodes_and_partitions_out(watched):
    system, scraper = watched
    jobs = [system.submit("-M", "alpha,beta", "-w", "b1", "--wrap", "sleep 1000") for _ in range(2)]
    wait_for({"beta running": 1, "alpha pending": 1}, lambda: scraper.nonzero("jobs"))
    page = scraper.page()
    for name in ("nodes", "partition_jobs", "partition_nodes", "resources"):
        assert {labels.split()[0] for labels in scraper.series(name, page)} == {"alpha"}
    system.out("scancel", *jobs)
    wait_for({}, lambda: scraper.nonzero("jobs"))


def test_a_hung_controller_is_down_and_holds_up_neither_the_page_nor_commands(watched):
    system, scraper = watched
    with system.paused("ctld-beta"), socket.create_connection(("127.0.0.1", scraper.port)) as dawdler:
        dawdler.sendall(b"GET /met")
        scrape = scraper.send()
        assert system.out("sinfo", "-h", "-p", "small", "-o", "%D") == "2"
        page = scrape.getresponse().read().decode()
        assert scraper.series("controller_up", page) == {"alpha local": 1, "beta local": 0}
        assert list(scraper.series("commit_backlog", page)) == ["alpha"]
    wait_for({"alpha local": 1, "beta local": 1}, lambda: scraper.series("controller_up"))


def test_accounting_falls_behind_without_dbd_and_catches_up(watched):
    system, scraper = watched
    system.kill("dbd")
    system.out("sbatch", "--wait", "--quiet", "--wrap", "true")
    wait_for({"": 0}, lambda: scraper.series("accounting_up"))
    page = scraper.page()
    lag = scraper.series("accounting_lag_seconds", page)["alpha"]
    assert lag >= 3 and scraper.series("accounting_backlog", page)["alpha"] > 0
    system.up()
    wait_for({}, lambda: scraper.nonzero("accounting_backlog"))
    wait_until(lambda: scraper.series("accounting_lag_seconds")["alpha"] < lag)


def test_a_crowd_is_served_and_the_controllers_are_asked_at_most_twice_a_second(watched):
    _, scraper = watched
    with ThreadPoolExecutor(30) as crowd:
        assert list(crowd.map(lambda _: sum(scraper.series("nodes").values()), range(30))) == [4] * 30
    began = time.monotonic()
    for _ in range(3):
        scraper.page()
    assert time.monotonic() - began > 0.9


def test_other_requests_are_refused_and_fedd_stops_cleanly_in_the_middle_of_a_scrape(watched):
    system, scraper = watched
    assert scraper.send(path="/").getresponse().status == 404
    assert scraper.send("POST").getresponse().status == 405
    scraper.send().close()
    scraper.page()
    waiting = scraper.send()
    system.restart("fedd", signal.SIGTERM)
    waiting.close()
    assert "stopped" in system.log("fedd")


def test_only_the_configured_address_listens_and_each_site_watches_its_links():
    with ExitStack() as stack:
        scraper = Scraper(stack)
        system = stack.enter_context(System(ALPHA + scraper.setting, BETA, sites=True))
        system.up()
        here, there = (listening_on(system.pid(f"fedd-{site}")) for site in ("alpha", "beta"))
        assert f"127.0.0.1:{scraper.port}" in here and len(here) == len(there) + 1

        wait_for({"beta": 1}, lambda: scraper.series("site_up"))
        assert scraper.series("controller_up") == {"alpha alpha": 1, "beta beta": 1}
        assert list(scraper.series("commit_backlog")) == ["alpha"]
        assert sorted(scraper.series("certificate_expiry_time_seconds")) == ["bus", "hub", "link"]
        pinned = system.dir / "bus-beta/peers/alpha.conf"
        whole = pinned.read_text()
        pinned.write_text(whole.replace("RunsDbd=Yes", "RunsDbd=No"))
        wait_for({"beta": 0}, lambda: scraper.series("site_up"))
        pinned.write_text(whole)
        wait_for({"beta": 1}, lambda: scraper.series("site_up"))
        system.kill("nats-hub")
        wait_for({"beta": 0}, lambda: scraper.series("site_up"))
        wait_for({"alpha alpha": 1, "beta beta": 0}, lambda: scraper.series("controller_up"))
