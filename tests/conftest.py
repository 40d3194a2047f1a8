"""What every test shares: the staged programs, the markers, the fixtures and the closing line."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")
from harness import BUILD, System, stage_programs  # noqa: E402


def pytest_configure(config: pytest.Config) -> None:
    """Parallel workers inherit the staged programs."""
    if "SKERRY_STAGE" not in os.environ:
        stage = stage_programs(BUILD)
        config.add_cleanup(lambda: shutil.rmtree(stage))
    os.umask(0o022)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keeps a module's tests on one worker, where they share a system."""
    for item in items:
        if not item.get_closest_marker("alone"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("root") and os.geteuid() != 0:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{item.name} needs root")


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (len(reporter.stats.get(outcome, []))
                                           for outcome in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))


@pytest.fixture(scope="module")
def system(request: pytest.FixtureRequest) -> Iterator[System]:
    """The module's shared system: a cluster for each slurm.conf text in its CONFS, or the two default clusters."""
    with System(*getattr(request.module, "CONFS", ())) as shared:
        shared.up()
        yield shared


@pytest.fixture
def start_system() -> Iterator[Callable[..., System]]:
    """Starts systems that last for one test. Takes the arguments of System."""
    with ExitStack() as started:
        def start(*confs: str, owner: str | None = None) -> System:
            private = started.enter_context(System(*confs, owner=owner))
            private.up()
            return private

        yield start


@pytest.fixture
def offline() -> Iterator[System]:
    """A system that is not up, for commands that need no daemon."""
    with System() as idle:
        yield idle
