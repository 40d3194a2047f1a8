"""Real workflow tools, unmodified. A workflow checks what its tool saw, and its test what Skerry did."""

import getpass
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import ALPHA, BETA, wait_for

CONFS = (ALPHA, BETA)
WORKFLOWS = Path(__file__).parent / "workflows"
SECONDS = 600
SNAKEMAKE = ("snakemake", "--slurm", "--jobs=2", "--cores=2", "--max-status-checks-per-second=1",
             "--default-resources", "slurm_account=lab", "runtime=10", "mem_mb=500")


@pytest.fixture(scope="module", autouse=True)
def account(system):
    system.admin("add", "account", "lab")
    system.admin("add", "user", getpass.getuser(), "account=lab")


@pytest.fixture
def start(system, request):
    """Starts a tool in a folder of its own, which is also its home."""
    folder = system.work / request.node.name
    shutil.copytree(WORKFLOWS, folder)
    env = {"HOME": str(folder), "PATH": f"{system.env['PATH']}:{os.environ['SKERRY_CLIENTS']}/bin"}
    started = []

    def spawn(*argv):
        # A shell's background commands inherit an ignored SIGINT.
        started.append(system.spawn("env", "--default-signal=INT", *argv, cwd=folder, env=env,
                                    stdout=None, stderr=None))
        return started[-1]

    spawn.folder = folder
    yield spawn
    for tool in started:
        tool.kill()
        tool.wait()


def run_python(start, workflow):
    assert start(f"{os.environ['SKERRY_CLIENTS']}/bin/python", workflow).wait(SECONDS) == 0


def expect_history(system, start, fields, *expected):
    """Waits until the runs of the tool's jobs, each as the first word of those fields, make one of those lists."""
    def history():
        rows = system.lines("sacct", "-nXPD", "-M", "all", "-o", f"workdir,{fields}")
        runs = sorted(row.partition("|")[2].split()[0] for row in rows if row.startswith(f"{start.folder}|"))
        return runs in map(sorted, expected) or runs

    wait_for(True, history)


def test_submitit(system, start):
    run_python(start, "with_submitit.py")

    expect_history(system, start, "jobname,state", ["powers|COMPLETED"] * 3 + [
        "ranks|COMPLETED", "failure|FAILED", "unwanted|CANCELLED", "training|REQUEUED", "training|COMPLETED"])


def test_dask_jobqueue(system, start):
    run_python(start, "with_dask.py")

    # A worker that is asked to retire may leave before its scancel arrives.
    expect_history(system, start, "jobname,state", ["held|CANCELLED", "pair|FAILED", "pair|COMPLETED"],
                   ["held|CANCELLED", "pair|FAILED", "pair|CANCELLED"])


def test_parsl_on_another_cluster(system, start):
    run_python(start, "with_parsl.py")

    expect_history(system, start, "cluster,nodelist,state", ["beta|b[1-2]|CANCELLED"])


def test_snakemake_completes(system, start):
    assert start(*SNAKEMAKE, "--", "total").wait(SECONDS) == 0

    assert (start.folder / "total").read_text() == "25\n"
    expect_history(system, start, "ncpus,state", ["2|COMPLETED", "2|COMPLETED", "1|COMPLETED"])


def test_snakemake_sees_a_failure(system, start):
    assert start(*SNAKEMAKE, "--", "failure").wait(SECONDS) == 1

    assert "SLURM status is: 'FAILED'" in next(start.folder.glob(".snakemake/log/*")).read_text()
    expect_history(system, start, "state", ["FAILED"])


def test_snakemake_cancels_when_interrupted(system, start):
    # Snakemake overlooks a job while it is asking for its state, so here it seldom asks.
    snakemake = start(*SNAKEMAKE, "--max-status-checks-per-second=0.03", "--", "unwanted")
    system.wait_file(f"{start.folder.name}/begun")

    snakemake.send_signal(signal.SIGINT)

    assert snakemake.wait(SECONDS) == 1
    expect_history(system, start, "state", ["CANCELLED"])
