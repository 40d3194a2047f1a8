"""Replays the sessions that were recorded from Slurm, as far as compat/enabled.txt switches them on."""

import subprocess
import sys

import pytest
from harness import TESTS

COMPAT = TESTS / "compat"
PATTERNS = [line for line in (COMPAT / "enabled.txt").read_text().splitlines() if line and not line.startswith("#")]
TRANSCRIPTS = sorted({path for pattern in PATTERNS for path in (COMPAT / "transcripts").glob(pattern)})


@pytest.mark.root
@pytest.mark.alone
@pytest.mark.parametrize("transcript", TRANSCRIPTS, ids=lambda path: path.stem)
def test_output_matches_slurm(offline, transcript):
    done = subprocess.run([sys.executable, COMPAT / "replay", "--site", "skerry", transcript], env=offline.env)
    assert done.returncode == 0
