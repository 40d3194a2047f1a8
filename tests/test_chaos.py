"""A short run of `./dev chaos`."""

import pytest
from chaos.trial import Plan, run_trial


@pytest.mark.root
def test_no_job_or_usage_is_lost_or_doubled_while_processes_and_links_fail():
    assert run_trial(Plan(seed=1, seconds=15, rate=8, outage=1)) == []
