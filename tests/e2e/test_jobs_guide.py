"""Runs the examples in docs/jobs.md."""

import re

import pytest
from harness import TESTS, wait_for

CONFS = [(TESTS / "compat/site/variants/solo.conf").read_text()]
EXAMPLES = re.findall(r"```console\n(.*?)```", (TESTS.parent / "docs/jobs.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[2:30])
def test_an_example_prints_what_the_guide_shows(system, example):
    lines = example.splitlines()
    typed = [line[2:] for line in lines if line.startswith(("$ ", "> "))]
    shown = [line for line in lines if not line.startswith(("$ ", "> "))]
    wait_for("", lambda: system.out("squeue", "-h"))
    assert system.lines("bash", "-ec", "\n".join(typed)) == shown
