"""An array, a job of several tasks, a failure, a cancel, and a job that checkpoints and requeues itself."""

import time
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError


def executor(name: str, **parameters: object) -> submitit.AutoExecutor:
    made = submitit.AutoExecutor(folder="logs", cluster="slurm")
    made.update_parameters(name=name, timeout_min=10, slurm_mem="500M", **parameters)
    return made


def await_file(name: str) -> None:
    while not Path(name).exists():
        time.sleep(0.1)


def place() -> tuple[int, int]:
    here = submitit.JobEnvironment()
    return here.node, here.global_rank


def linger() -> None:
    Path("lingering").touch()
    time.sleep(600)


class Training:
    def __call__(self, resumed: bool = False) -> str:
        if not resumed:
            Path("training").touch()
            time.sleep(600)
        return "resumed"

    def checkpoint(self, resumed: bool = False) -> submitit.helpers.DelayedSubmission:
        return submitit.helpers.DelayedSubmission(self, True)


powers = executor("powers", slurm_array_parallelism=2).map_array(pow, [2, 3, 4], [2, 2, 2])
assert [job.result() for job in powers] == [4, 9, 16]

assert executor("ranks", nodes=2, tasks_per_node=1).submit(place).results() == [(0, 0), (1, 1)]

failure = executor("failure").submit(divmod, 1, 0).exception()
assert isinstance(failure, FailedJobError) and "ZeroDivisionError" in str(failure), failure

unwanted = executor("unwanted").submit(linger)
await_file("lingering")
unwanted.cancel()
while not unwanted.done(force_check=True):
    time.sleep(0.2)
assert unwanted.state.startswith("CANCELLED"), unwanted.state

training = executor("training").submit(Training())
await_file("training")
training._interrupt()
assert training.result() == "resumed"
