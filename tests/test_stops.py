"""A short run of `./dev stops`."""

import pytest
from stops.trial import SERVICES, run_trial


@pytest.mark.parametrize("daemon, spare", [*((name, False) for name in SERVICES), ("ctld", True), ("dbd", True)])
def test_a_daemon_exits_with_0_whenever_its_signals_come(daemon, spare):
    assert run_trial(daemon, 15, seed=1, spare=spare) == {"exit 0": 15}
