"""However an include is spelt, the check of layers sees where it leads."""

import pytest

from lint.layers import read_layers, upward_includes


def faults_of(root, line):
    (root / "layers.txt").write_text("app\n    low/inner high\n    low\n    base\n")
    for name in ("app/high/a.h", "app/low/inner/a.h", "app/low/a.h", "app/base/a.h"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "app/low/a.c").write_text(line + "\n")
    components = read_layers(root / "layers.txt")
    return list(upward_includes(root, components, components["app"]))


@pytest.mark.parametrize("line", ['#include "app/high/a.h"', "#include <app/high/a.h>", ' #  include "app/high/a.h"',
                                  '#include "../high/a.h"', '#include "app/base/../high/a.h"', '#include "inner/a.h"'])
def test_an_upward_include_is_a_fault(tmp_path, line):
    [fault] = faults_of(tmp_path, line)
    assert fault.startswith("app/low/a.c: includes ")


@pytest.mark.parametrize("line", ['#include "app/base/a.h"', '#include "a.h"', "#include <sys/types.h>"])
def test_any_other_is_none(tmp_path, line):
    assert faults_of(tmp_path, line) == []
