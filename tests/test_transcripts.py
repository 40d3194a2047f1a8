"""Replays the sessions that were recorded from Slurm."""

import subprocess
import sys

import pytest
from harness import TESTS

COMPAT = TESTS / "compat"
TRANSCRIPTS = sorted((COMPAT / "transcripts").glob("*.t"))


@pytest.mark.root
@pytest.mark.alone
@pytest.mark.parametrize("transcript", TRANSCRIPTS, ids=lambda path: path.stem)
def test_output_matches_slurm(offline, transcript):
    done = subprocess.run([sys.executable, COMPAT / "replay", "--site", "skerry", transcript], env=offline.env)
    assert done.returncode == 0
