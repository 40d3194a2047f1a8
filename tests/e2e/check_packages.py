"""What `./dev packages --check` runs: the packages on a fresh Debian, and a clone that a user installs to a prefix."""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, TESTS, System, public_folder
from hosts import GUIDE, follow, job_running, three_hosts
from test_demo import check_story

pytestmark = pytest.mark.root
PACKAGES = sorted((BUILD / "packages").glob("*.deb"))
TOOLS = "gcc libc6-dev pkg-config pamtester man-db"
INSTALLING = 1800  # seconds


@pytest.fixture(scope="module")
def debian():
    """The least that boots. The hosts have no way out, so what they will install is fetched into its cache."""
    root = BUILD.resolve() / "packages/debian"
    try:
        subprocess.run(["debootstrap", "--variant=minbase", "--include=systemd-sysv", "bookworm", root], check=True)
        (root / "etc/apt/apt.conf.d/depends-only").write_text('APT::Install-Recommends "false";\n')
        for package in PACKAGES:
            shutil.copy(package, root / "mnt")
        fetch = "apt-get install -qq --download-only"
        subprocess.run(["chroot", root, "sh", "-ec",
                        f"apt-get update -qq; {fetch} /mnt/*.deb postgresql {TOOLS}; {fetch} slurm-client"], check=True)
        yield root
    finally:
        subprocess.run(["rm", "-rf", "--one-file-system", root], check=True)


@pytest.fixture(scope="module")
def hosts(debian):
    with three_hosts(debian) as (north, south, east):
        for package in PACKAGES:
            shutil.copy(package, north.shared)
        follow(GUIDE, (north, south, east), INSTALLING)
        east.out("useradd --create-home alice")
        north.out(f"test ! -e {TESTS.parent}; apt-get install -y ./libskerry*.deb {TOOLS}", INSTALLING)
        yield north, south


def test_the_guide_ends_with_a_job_that_ran_at_the_other_site(hosts):
    _, south = hosts
    assert south.out("cat ~alice/slurm-*.out") == "south"
    assert hosts[0].out("srun -Q -w east hostname") == "east"
    assert "not found" not in south.out("ldd /usr/libexec/skerry/skerry*")
    assert south.run("systemctl is-enabled skerry-hub").stdout == "disabled\n"


def test_the_demo_runs_for_an_ordinary_user(hosts):
    check_story(hosts[0].alice("bash /usr/share/doc/skerry/demo.sh"))


def test_the_library_the_simulator_the_pam_module_and_the_manual_are_found(hosts):
    north, _ = hosts
    assert north.alice("cc /usr/share/doc/skerry/examples/chain.c $(pkg-config --cflags --libs skerry) && "
                       "./a.out true true").count("COMPLETED") == 2
    north.out("echo '1 0 0 77 1 -1 -1 1 600 -1 1 1 1 -1 1 1 -1 -1' >trace.swf; "
              "skerry simulate /etc/slurm/slurm.conf trace.swf")
    north.out("echo 'account required pam_skerry.so' >/etc/pam.d/door; pamtester door root acct_mgmt")
    assert north.run("pamtester door alice acct_mgmt").returncode == 1
    north.out("man -w skerry sbatch slurm.conf skerry-ctld skerry-noded skerry-fedd skerry-dbd pam_skerry; "
              "test -f /usr/share/bash-completion/completions/sbatch")


def test_an_upgrade_restarts_the_daemons_and_leaves_jobs_running(hosts):
    north, _ = hosts
    daemons = "systemctl show -P MainPID skerry-bus skerry-fedd skerry-ctld skerry-noded skerry-dbd"
    before = set(north.out(daemons).split())
    with job_running(north):
        north.out("dpkg --install ./skerry-*.deb", INSTALLING)
    assert not set(north.out(daemons).split()) & {"0", *before}


def test_slurm_can_be_installed_beside_it_and_purging_leaves_only_the_sites_own_files(hosts):
    _, south = hosts
    south.out("apt-get install -y slurm-client", INSTALLING)
    assert south.out("dpkg --search /usr/bin/sbatch") == "slurm-client: /usr/bin/sbatch"
    south.alice("skerry sbatch --wait --wrap true && PATH=/usr/libexec/skerry:$PATH srun true")

    south.out("apt-get purge -y 'skerry-*'", INSTALLING)
    assert south.out("systemctl list-units --state=active --no-legend 'skerry-*'") == ""
    assert south.out("find /etc /usr /var/spool -name '*skerry*'") == "/var/spool/skerry"


def test_the_demo_runs_from_a_clone_that_an_ordinary_user_has_installed_and_deleted():
    top = public_folder()
    try:
        subprocess.run(["git", "clone", "--quiet", f"file://{TESTS.parent}", top / "clone"], check=True)
        subprocess.run(["chown", "-R", "nobody", top], check=True)
        subprocess.run(f"cd clone && ./dev build && cmake --install build --prefix {top}/prefix && rm -rf {top}/clone",
                       shell=True, check=True, cwd=top, user="nobody", group="nogroup", extra_groups=[],
                       env=os.environ | {"HOME": str(top), "PATH": os.defpath})
        with System(owner="nobody") as user:
            check_story(user.out("bash", top / "prefix/share/doc/skerry/demo.sh",
                                 env={"PATH": f"{top}/prefix/bin:{os.defpath}"}))
    finally:
        shutil.rmtree(top)
