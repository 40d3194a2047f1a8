"""Burst buffers."""

import json
import os
import re

import pytest
from harness import System, wait_for, wait_until

CONF = """
ClusterName=alpha
KillWait=1
BurstBufferType=burst_buffer/datawarp
NodeName=a[1-2] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=ALL Default=YES
"""


@pytest.fixture(scope="module")
def system():
    with System(CONF) as shared:
        shared.write("burst_buffer.conf", "Directory=/bb\nCapacity=10G\nGranularity=1G\nFlags=EnablePersistent\n")
        shared.up()
        yield shared


def submit(system, text, *options, **how):
    return system.submit(*options, input="#!/bin/sh\n" + text, **how)


def folders(system):
    return sorted(path.name.split(".")[0] for path in (system.dir / "buffers/alpha").iterdir())


def wait_until_free(system):
    wait_until(lambda: "UsedSpace=0\n" in system.out("scontrol", "show", "burst"), "all the space")
    wait_for([], lambda: folders(system))


def test_files_are_staged_in_and_out_and_their_names_stay_names(system):
    (system.work / "in; `x`").mkdir()
    (system.work / "in; `x`/-data").write_text("input\n")

    job = submit(system, """
#DW jobdw capacity=1GB access_mode=striped type=scratch
#DW stage_in source='in; `x`' destination=$DW_JOB_STRIPED/in type=directory
#DW stage_out source=${DW_JOB_STRIPED}result destination=results/%j/out type=file
srun sh -c 'tr a-z A-Z <$DW_JOB_STRIPED/in/-data >$DW_JOB_STRIPED/result'
""", "--wait")

    assert (system.work / f"results/{job}/out").read_text() == "INPUT\n"
    wait_until_free(system)


def test_a_what_if_replays_a_job_without_its_buffer():
    with System(CONF) as system:
        system.write("burst_buffer.conf", "Directory=/bb\nCapacity=10G\n")
        system.up()
        submit(system, "#DW jobdw capacity=1GB\nsleep 1\n", "--wait")
        replay = system.run("skerry", "whatif", "--half-life=1-0")
    assert replay.returncode == 0 and "replayed 1 job" in replay.stdout + replay.stderr
    assert "could not run" not in replay.stdout + replay.stderr


def test_the_components_of_a_job_share_a_persistent_buffer_that_outlasts_a_crash(system):
    submit(system, """
#SBATCH -n1
#BB create_persistent name=alpha capacity=2GB access=striped type=scratch
#DW persistentdw name=alpha
#SBATCH packjob
#SBATCH -n1
#DW persistentdw name=alpha
srun --het-group=0,1 sh -c 'touch $DW_PERSISTENT_STRIPED_alpha/$SLURMD_NODENAME'
""", "--wait")
    system.restart("ctld-alpha")

    assert re.search(r"FreeSpace=8GiB UsedSpace=2GiB\n(?s:.*)Name=alpha .* Size=2GiB State=allocated",
                     system.out("scontrol", "show", "burst"))
    [buffer] = json.loads(system.out("scontrol", "--json", "show", "burst"))["buffers"]
    assert (buffer["name"], buffer["job_id"], buffer["size"]) == ("alpha", None, 2048)
    assert system.out("srun", "-Q", "--bb=persistentdw name=alpha", "sh", "-c",
                      "ls $DW_PERSISTENT_STRIPED_alpha") == "a1\na2"
    submit(system, "#BB destroy_persistent name=alpha\ntrue\n", "--wait")
    wait_until_free(system)


def test_a_job_waits_for_space_and_one_that_can_never_fit_is_refused(system):
    first = system.submit("--bb=capacity=6G", "--wrap", "sleep 600")
    second = system.submit("--bb=capacity=6G", "--wrap", "true")
    system.wait_state(first, "RUNNING")

    assert system.queued(second, "%T %r") == "PENDING BurstBufferResources"
    assert "wait for space" in system.out("skerry", "why", second)
    assert "Invalid burst buffer request: the job's buffers come to 11264M" in system.fails(
        "sbatch", "--bb=capacity=11G", "--wrap", "true")
    system.out("scancel", first)
    system.wait_state(second, "COMPLETED")
    wait_until_free(system)


def test_a_failed_stage_in_holds_the_job_until_it_is_released(system):
    job = submit(system, "#DW jobdw capacity=1G\n#DW stage_in source=late destination=$DW_JOB_STRIPED type=file\n"
                         "cat $DW_JOB_STRIPED/late\n")

    wait_for("JobHeldUser", lambda: system.queued(job, "%r"))
    assert re.search("SystemComment=stage-in failed on a.: cp: .*late.*No such file",
                     system.out("scontrol", "show", "job", job))
    system.write("late", "here\n")
    system.out("scontrol", "release", job)
    assert system.wait_file(f"slurm-{job}.out") == "here\n"
    wait_until_free(system)


def test_a_failed_stage_out_keeps_the_data_and_the_dependants_until_the_user_gives_it_up(system):
    system.write("blocker", "")
    job = submit(system, """#DW jobdw capacity=1G
#DW stage_out source=$DW_JOB_STRIPED/only destination=blocker/only type=file
#DW stage_out source=$DW_JOB_STRIPED/other destination=saved/ type=file
echo precious | tee $DW_JOB_STRIPED/only >$DW_JOB_STRIPED/other
""")
    after = system.submit(f"--dependency=afterok:{job}", "--wrap", "true")

    wait_for("COMPLETED BurstBufferOperation", lambda: system.queued(job, "%T %r"))
    system.restart("ctld-alpha")
    kept = re.search(f"JobID={job} .* State=stage-out-failed .* Path=(.*)", system.out("scontrol", "show", "burst"))
    assert system.out("cat", f"{kept[1]}/only", "saved/other") == "precious\nprecious"
    assert system.queued(after, "%r") == "Dependency"
    system.out("scancel", "--hurry", job)
    system.wait_state(after, "COMPLETED")
    wait_until_free(system)


def test_a_copy_that_is_under_way_survives_its_daemons_and_is_made_once(system):
    os.mkfifo(system.work / "slow")
    job = submit(system, "#DW jobdw capacity=1G\n#DW stage_in source=slow destination=$DW_JOB_STRIPED/x type=file\n"
                         "cat $DW_JOB_STRIPED/x\n")

    with system.wait_reader("slow") as source:
        system.kill("noded-alpha")
        system.restart("ctld-alpha")
        assert system.queued(job, "%T %r") == "PENDING BurstBufferStageIn"
        source.write("once\n")

    assert system.wait_file(f"slurm-{job}.out") == "once\n"
    wait_until_free(system)


def test_a_cancel_calls_off_a_copy_that_hangs(system):
    os.mkfifo(system.work / "stuck")
    job = submit(system, "#DW jobdw capacity=1G\n#DW stage_in source=stuck destination=$DW_JOB_STRIPED/x type=file\n")

    with system.wait_reader("stuck"):
        system.out("scancel", job)
        wait_until_free(system)


def test_a_copy_that_overruns_is_killed(system):
    conf = system.dir / "alpha/burst_buffer.conf"
    usual = conf.read_text()
    conf.write_text(usual + "StageInTimeout=1\n")
    system.out("scontrol", "reconfigure")
    os.mkfifo(system.work / "never")

    job = submit(system, "#DW jobdw capacity=1G\n#DW stage_in source=never destination=$DW_JOB_STRIPED/x type=file\n")

    wait_until(lambda: "not done after 1 s" in system.out("scontrol", "show", "job", job), "the failure")
    wait_until_free(system)
    conf.write_text(usual)
    system.out("scontrol", "reconfigure")


@pytest.mark.parametrize("text, cause", [
    ("Directory=/bb", "Capacity and Granularity must be above zero"),
    ("Directory=bb\nCapacity=1G", "is not a whole path"),
    ("Directory=/bb\nCapacity=lots", "burst_buffer.conf:2"),
    ("Directory=/bb\nCapacity=1G\nNodes=z9", "z9"),
])
def test_a_bad_configuration_is_named(offline, text, cause):
    offline.write("burst_buffer.conf", text + "\n")

    assert cause in offline.fails("skerry", "check", offline.write("slurm.conf", CONF))


@pytest.mark.root
def test_files_are_copied_and_deleted_with_the_users_rights_alone(system):
    private = system.work / "private"
    private.mkdir(0o700)
    (private / "secret").write_text("secret\n")
    own = "#DW jobdw capacity=1G\n"

    reads = submit(system, f"{own}#DW stage_in source={private}/secret destination=$DW_JOB_STRIPED type=file\n",
                   user="nobody")
    writes = submit(system, f"{own}#DW stage_out source=$DW_JOB_STRIPED/x destination={private}/x type=file\n"
                            f"cd $DW_JOB_STRIPED; touch x; ln -s {private} link; mkdir -p a/b; chmod 0 a\n",
                    user="nobody")

    for job in (reads, writes):
        wait_until(lambda: "Permission denied" in system.out("scontrol", "show", "job", job), "the refusal")
    system.out("scancel", "--hurry", reads, writes, user="nobody")
    wait_until_free(system)
    assert [path.name for path in private.iterdir()] == ["secret"]
