"""Runs the cmocka program that is built from each unit/COMPONENT/SUBJECT_test.c."""

import os
import subprocess

import pytest
from harness import BUILD, TESTS

PROGRAMS = sorted(f"{source.parent.name}_{source.stem}" for source in TESTS.glob("unit/*/*_test.c"))


@pytest.mark.alone
@pytest.mark.parametrize("program", PROGRAMS)
def test_unit_program_passes(program):
    done = subprocess.run([BUILD / "unit" / program], env=os.environ | {"G_SLICE": "always-malloc"}, timeout=900)
    assert done.returncode == 0
