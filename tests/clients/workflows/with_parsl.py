"""A block of two nodes on another cluster runs a chain of apps, of which one fails. Leaving cancels the block."""

import parsl
from loopback import check_listeners
from parsl.app.errors import BashExitFailure
from parsl.executors import HighThroughputExecutor
from parsl.jobs.states import JobState
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def square(number: int) -> tuple[int, str]:
    import os
    return number ** 2, os.environ["SLURM_CLUSTER_NAME"]


@parsl.python_app
def gather(*parts: tuple[int, str]) -> tuple[int, set[str]]:
    return sum(number for number, _ in parts), {cluster for _, cluster in parts}


@parsl.bash_app
def fail() -> str:
    return "exit 3"


provider = SlurmProvider(clusters="beta", account="lab", nodes_per_block=2, mem_per_node=1, cmd_timeout=60,
                         launcher=SrunLauncher())
executor = HighThroughputExecutor(label="block", address="127.0.0.1", max_workers_per_node=1, provider=provider)

with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    assert gather(*map(square, range(10))).result() == (285, {"beta"})
    check_listeners()
    failure = fail().exception()
    assert isinstance(failure, BashExitFailure) and failure.exitcode == 3, failure
    assert [status.state for status in provider.status(list(provider.resources))] == [JobState.RUNNING]
