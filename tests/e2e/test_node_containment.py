"""Control groups, CPU binding, devices and logins, on nodes that are run by root."""

import os
import stat
from pathlib import Path

import pytest
from harness import BUILD, System, is_running, wait_for

pytestmark = pytest.mark.root

CPUS = sorted(os.sched_getaffinity(0))
CONF = f"""
ClusterName=alpha
ProctrackType=proctrack/cgroup
TaskPlugin=task/affinity,task/cgroup
PrologFlags=Contain
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=300
KillWait=1
GresTypes=gpu
NodeName=a1 CPUs={2 * len(CPUS)} RealMemory={1000 * len(CPUS)} Gres=gpu:2
PartitionName=batch Nodes=ALL Default=YES
"""
LIMITS = "ConstrainRAMSpace=yes\nConstrainSwapSpace=yes\nConstrainCores=yes\nConstrainDevices=yes\n"
READ_GPUS = "echo $CUDA_VISIBLE_DEVICES; for gpu in gpu0 gpu1; do head -c0 $gpu 2>/dev/null && echo $gpu; done; true"


def contained(cgroup_conf):
    """A system whose two GPUs are copies of /dev/zero and /dev/full."""
    system = System(CONF)
    for name, minor in ("gpu0", 5), ("gpu1", 7):
        os.mknod(system.work / name, stat.S_IFCHR | 0o644, os.makedev(1, minor))
    system.write("gres.conf", f"NodeName=a1 Name=gpu File={system.work}/gpu[0-1]\n")
    system.write("cgroup.conf", cgroup_conf)
    return system


@pytest.fixture(scope="module")
def system():
    with contained(LIMITS) as shared:
        shared.up()
        yield shared


def require(system, limit):
    """Skips the test on a host that lets no cgroup do this, as most containers do. CI skips nothing."""
    for line in system.lines("skerry-noded", "-D", "--check"):
        if limit in line:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(line)


def groups(system):
    spool = int((system.dir / "alpha/spool/id").read_text())
    return list(Path("/sys/fs/cgroup").glob(f"**/skerry-{spool:x}"))


def test_a_job_that_passes_its_memory_is_killed_and_told(system):
    require(system, "limit memory")
    job = system.submit("--mem=100", "--wrap", "exec perl -e '$x = 1 x 400e6'")

    system.wait_state(job, "OUT_OF_MEMORY")
    assert "oom-kill event on a1" in system.wait_file(f"slurm-{job}.out")
    assert system.recorded(job) == "OUT_OF_MEMORY"
    wait_for([], lambda: groups(system))


def test_a_limit_on_swap_alone_limits_memory_too():
    with contained("ConstrainSwapSpace=yes\n") as limited:
        limited.up()
        require(limited, "limit memory")
        limited.wait_state(limited.submit("--mem=100", "--wrap", "exec perl -e '$x = 1 x 400e6'"), "OUT_OF_MEMORY")


def test_a_step_that_passes_its_memory_leaves_its_job_running(system):
    require(system, "limit memory")
    job = system.submit("-W", "--mem=900", "--wrap", "srun --mem=100 perl -e '$x = 1 x 300e6'; echo went on")

    assert system.wait_file(f"slurm-{job}.out").endswith("went on\n")
    assert "0|OUT_OF_MEMORY" in system.out("sacct", "-nP", "-j", job, "-o", "jobid,state")


def test_a_job_cannot_leave_its_cpus(system):
    require(system, "their CPUs")

    assert system.out("srun", "-Q", "taskset", "-c", ",".join(map(str, CPUS)), "nproc") == "1"


def test_tasks_are_bound_as_asked_even_with_more_cpus_than_the_host_has(system):
    def masks(*options):
        return system.lines("srun", "-Q", *options, "awk", "/Cpus_allowed_list/ { print $2 }", "/proc/self/status")

    everywhere = f"-n{2 * len(CPUS)}"
    assert sorted(map(int, masks(everywhere))) == sorted(2 * CPUS)
    assert set(masks(everywhere, f"--cpu-bind=map_cpu:{CPUS[-1]}")) == {str(CPUS[-1])}
    assert len(set(masks(everywhere, "--cpu-bind=none"))) == 1
    assert masks("--exclusive", "-n1", "-m", "block:cyclic") == [str(CPUS[0])]
    assert "names none of the step's CPUs" in system.fails("srun", "--cpu-bind=map_cpu:8000", "true")


@pytest.mark.parametrize("parameter, tasks, bound", [("None", 2 * len(CPUS), False), ("Threads", len(CPUS), True)])
def test_taskpluginparam_overrules_the_automatic_binding_but_not_an_option(system, parameter, tasks, bound):
    def count_masks(*options):
        srun = "srun", f"-n{tasks}", *options, "grep", "Cpus_allowed_list", "/proc/self/status"
        return len(set(system.lines("salloc", "-Q", "--exclusive", "env", f"SLURM_CONF={conf}", *srun)))

    conf = system.write("bound.conf", f"{system.conf('alpha').read_text()}TaskPluginParam={parameter}\n")
    assert count_masks() == (len(CPUS) if bound else 1)
    assert count_masks("--cpu-bind=none" if bound else "--cpu-bind=threads") == (1 if bound else len(CPUS))


def check_devices(system):
    require(system, "their devices")
    first = system.submit("--gres=gpu:1", "-o", "first", "--wrap", READ_GPUS + "; echo >done; sleep 600")
    system.wait_file("done")

    assert system.wait_file("first") == "0\ngpu0\n"
    assert system.lines("srun", "-Q", "--gres=gpu:1", "sh", "-c", READ_GPUS) == ["0", "gpu1"]
    assert system.out("srun", "-Q", "sh", "-c", READ_GPUS) == ""
    system.out("scancel", first)


def test_a_job_can_open_only_its_own_devices(system):
    check_devices(system)


def test_version_2_withholds_devices_too():
    with contained("CgroupPlugin=cgroup/v2\nConstrainDevices=yes\n") as unified:
        unified.up()
        check_devices(unified)
        unified.down()
        assert not groups(unified)


def pam(system, *words):
    """Runs pamtester, whose session starts a daemon and reports its environment."""
    session = system.write("session", "#!/bin/sh\necho job $SLURM_JOB_ID\n"
                                      "setsid sleep 600 >/dev/null 2>&1 </dev/null &\n"
                                      f"echo $! >{system.work}/session.pid\n")
    module = f"{BUILD}/lib/pam_skerry.so spool={system.dir}/alpha/spool"
    (system.work / "pam.d").mkdir(exist_ok=True)
    system.write("pam.d/node", f"account required {module}\nsession requisite {module}\n"
                               f"session required pam_exec.so stdout {session}\n")
    wrapper = {"LD_PRELOAD": "libpam_wrapper.so", "PAM_WRAPPER": "1", "PAM_WRAPPER_SERVICE_DIR": f"{system.work}/pam.d"}
    return system.run("pamtester", "node", *words, env=wrapper)


def test_a_login_needs_a_job_on_the_node(system):
    job = system.submit("--wrap", "echo >running; sleep 600", user="games")
    system.wait_file("running")
    refusal = pam(system, "daemon", "acct_mgmt")

    assert refusal.returncode != 0 and "you have no active jobs on this node" in refusal.stderr
    assert pam(system, "games", "acct_mgmt").returncode == 0
    assert pam(system, "root", "acct_mgmt").returncode == 0
    system.out("scancel", job)
    system.wait_state(job, "CANCELLED")
    assert pam(system, "games", "acct_mgmt").returncode != 0


def test_a_login_joins_the_job_and_ends_with_it(system):
    require(system, "track processes")
    job = system.submit("--wrap", "echo >joinable; sleep 600", user="games")
    system.wait_file("joinable")

    assert f"job {job}\n" in pam(system, "games", "open_session").stdout
    session = int(system.wait_file("session.pid"))
    assert "step_extern" in Path(f"/proc/{session}/cgroup").read_text()
    system.out("scancel", job)
    system.wait_state(job, "CANCELLED")
    assert not is_running(session)
