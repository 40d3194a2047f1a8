"""What `cmake --install` lays out. check_packages.py goes on to the Debian packages."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, TESTS, install, public_folder

COMPONENTS = ("client", "slurm-names", "controller", "node", "accounting", "federation", "library", "development")


@pytest.fixture(scope="module")
def prefix():
    folder = public_folder()
    install(folder)
    yield folder
    shutil.rmtree(folder)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def test_systemd_accepts_the_units(prefix):
    units = sorted(prefix.glob("lib/systemd/system/*"))
    done = subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", *units], text=True,
                          capture_output=True, env={"MANPATH": prefix / "share/man", "PATH": "/usr/bin:/bin"})
    assert (len(units), done.returncode, done.stdout + done.stderr) == (6, 0, "")


def test_every_program_and_page_is_installed_and_none_looks_into_the_checkout(prefix):
    assert files_in(prefix / "libexec/skerry") == files_in(BUILD / "bin") - {Path("skerry-load")}
    assert files_in(prefix / "share/man") == files_in(BUILD / "man")
    assert all((prefix / name).resolve(strict=True).is_relative_to(prefix) for name in files_in(prefix))
    binaries = [*prefix.glob("libexec/skerry/skerry*"), *prefix.glob("lib/**/*.so")]
    assert str(BUILD.resolve()) not in subprocess.check_output(["readelf", "--dynamic", *binaries], text=True)


def test_each_file_is_in_one_package_and_only_one_package_has_names_that_slurm_has(prefix, tmp_path):
    held = {}
    for component in COMPONENTS:
        install(tmp_path / component, component)
        held[component] = files_in(tmp_path / component)
        shutil.rmtree(tmp_path / component)

    assert sorted(name for names in held.values() for name in names) == sorted(files_in(prefix))
    assert {component for component, names in held.items() if any("skerry" not in str(name) for name in names)} == {
        "slurm-names"}
    assert len(re.findall("^Package:", (TESTS.parent / "packaging/debian/control").read_text(), re.M)) == len(held)
