"""job_submit.lua."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ALPHA, System, is_running, wait_for, wait_until

CONF = """
ClusterName=alpha
GresTypes=gpu
JobSubmitPlugins=lua
JobSubmitTimeout=60
MessageTimeout=120
NodeName=a[1-2] CPUs=4 RealMemory=4000 Gres=gpu:2
PartitionName=batch Nodes=ALL Default=YES
PartitionName=gpu Nodes=a2 MaxTime=30
"""

SITE = """
function slurm_job_submit(job_desc, part_list, submit_uid)
    if job_desc.name == "forbidden" then
        slurm.log_user("%s may not run\\n  '%s'", job_desc.user_name, job_desc.name)
        return slurm.ESLURM_ACCESS_DENIED
    end
    if job_desc.tres_per_node and job_desc.tres_per_node:find("gpu") then
        job_desc.partition = "gpu"
        job_desc.time_limit = math.min(job_desc.time_limit, part_list.gpu.max_time)
    end
    if job_desc.name == "chatty" then
        slurm.log_user("welcome to %s", slurm.CLUSTER_NAME)
        slurm.log_info("uid %u is here", submit_uid)
    end
    if job_desc.name == "broken" then job_desc.spank = 1 end
    job_desc.admin_comment = job_desc.script and "batch" or "interactive"
    job_desc.environment.SITE = "alpha " .. (job_desc.environment.WISH or "-")
    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
    if job_desc.time_limit ~= slurm.NO_VAL and job_desc.time_limit > job_rec.time_limit then
        slurm.log_user("job %d keeps its %d minutes", job_rec.job_id, job_rec.time_limit)
        return slurm.ERROR
    end
    job_desc.comment = job_desc.comment and job_desc.comment:upper()
    return slurm.SUCCESS
end
"""


def script(body):
    return f"function slurm_job_submit(job_desc) {body} end\nfunction slurm_job_modify() end\n"


def install(system, cluster, text):
    (system.dir / cluster / "job_submit.lua").write_text(text)
    return system.run("scontrol", "reconfigure", cluster=cluster)


@pytest.fixture(scope="module")
def system():
    with System(CONF) as shared:
        shared.write("job_submit.lua", "\ufeff" + SITE.replace("\n", "\r\n"))
        shared.up()
        yield shared


def test_a_sites_rules_change_each_component_and_the_environment(system):
    job = system.submit("--wrap", "echo $SITE", "-t", 99, ":", "--gres=gpu:1", env={"WISH": "more"})

    assert system.wait_file(f"slurm-{job}.out") == "alpha more\n"
    assert system.lines("sacct", "-nXP", "-j", job, "-o", "partition,timelimit,admincomment") == [
        "batch|01:39:00|batch", "gpu|00:30:00|batch"]
    assert system.out("srun", "-Q", "--gres=gpu:1", "sh", "-c", "echo $SLURM_JOB_PARTITION $SITE") == "gpu alpha -"


@pytest.mark.parametrize("command", [["sbatch", "--wrap", "true"], ["sbatch", "--test-only", "--wrap", "true"],
                                     ["srun", "true"], ["salloc", "true"]])
def test_a_refusal_reaches_the_user_in_the_scripts_words(system, command):
    name, user = command[0], system.out("id", "-un")

    said = system.fails(name, "-J", "forbidden", *command[1:]).splitlines()

    assert said[:2] == [f"{name}: error: {user} may not run", f"{name}: error:   'forbidden'"]
    assert said[2].endswith("Access/permission denied: job_submit.lua refused the job")
    assert system.out("squeue", "-h", "-t", "all", "-n", "forbidden") == ""


def test_messages_go_to_the_user_and_to_the_log(system):
    done = system.run("sbatch", "-J", "chatty", "--wrap", "true")

    assert (done.returncode, done.stderr) == (0, "sbatch: welcome to alpha\n")
    assert f"lua: uid {os.getuid()} is here" in system.log("ctld-alpha")


def test_a_field_that_skerry_lacks_refuses_the_job_by_name(system):
    assert "job_submit.lua:15: job_desc.spank is not supported" in system.fails("sbatch", "-J", "broken", "--wrap", ":")


def test_each_job_of_an_update_is_judged_by_itself(system):
    short, long = (system.submit("-H", "-t", minutes, "--wrap", "true") for minutes in (5, 20))

    said = system.fails("scontrol", "update", f"job={short},{long}", "timelimit=10", "comment=quiet")

    assert f"job {short} keeps its 5 minutes" in said
    assert [system.queued(job, "%l %k") for job in (short, long)] == ["5:00 (null)", "10:00 QUIET"]
    assert "refused the change" in system.fails("scontrol", "update", f"job={long}", "timelimit+=1")


def test_a_bad_file_leaves_the_old_script_running_but_a_restart_has_only_the_file(system):
    assert "job_submit.lua:1: " in install(system, "alpha", "function (").stderr
    assert "refused the job" in system.fails("sbatch", "-J", "forbidden", "--wrap", "true")

    system.restart("ctld-alpha")
    assert "job_submit.lua:1: " in system.fails("sbatch", "--wrap", "true")

    assert install(system, "alpha", SITE).returncode == 0
    system.submit("--wrap", "true")


def test_the_controller_serves_others_while_the_script_waits(system):
    os.mkfifo(system.work / "gate")
    install(system, "alpha", script(f'job_desc.comment = io.open("{system.work}/gate"):read()'))

    with ThreadPoolExecutor() as background:
        job = background.submit(system.submit, "-H", "--wrap", "true")
        with system.wait_reader("gate") as gate:
            assert system.out("sinfo", "-h", "-p", "gpu", "-o", "%N") == "a2"
            gate.write("opened\n")
        assert system.queued(job.result(), "%k") == "opened"
    install(system, "alpha", SITE)


def test_a_script_that_overruns_or_dies_refuses_that_job_alone():
    with System(CONF + "JobSubmitTimeout=1\n") as private:
        private.write("job_submit.lua", script(f"""
            if job_desc.name == "spin" then while true do pcall(string.rep, "x", 100) end end
            if job_desc.name == "block" then os.execute("echo $$ >{private.work}/pid; exec sleep 600") end
            if job_desc.name == "exit" then os.exit(0) end"""))
        private.up()

        def refusal(name):
            return private.run("sbatch", "-J", name, "--wrap", "true").stderr

        # On a busy host any call may overrun, so the others are tried until they do not.
        assert "job_submit.lua was not done after 1 s" in refusal("spin")
        child = private.write("pid", "")
        wait_until(lambda: "was not done" in refusal("block") and child.read_text(), "a blocked call")
        wait_until(lambda: not is_running(int(child.read_text())), "the script's child to end")
        wait_until(lambda: "job_submit.lua ended its process" in refusal("exit"), "an exit")
        wait_for("", lambda: refusal("plain"))


def test_a_federated_job_obeys_the_script_of_the_cluster_that_runs_it():
    with System(CONF, CONF.replace("alpha", "beta")) as pair:
        pair.write("job_submit.lua", script("""
            if job_desc.name == "not-" .. slurm.CLUSTER_NAME then return slurm.ERROR end
            job_desc.comment = (job_desc.comment or "") .. slurm.CLUSTER_NAME .. (job_desc.script and "" or "?")
            job_desc.environment[slurm.CLUSTER_NAME] = job_desc.name"""))
        pair.up()
        show = ("--wrap", "echo $SLURM_CLUSTER_NAME $alpha/$beta")

        moved = pair.submit("-J", "not-alpha", *show)
        assert pair.wait_file(f"slurm-{moved}.out") == "beta /not-alpha\n"

        pair.out("scontrol", "update", "nodename=a[1-2]", "state=drain", "reason=full")
        jobs = [pair.submit("-H", "-J", name, *show) for name in ("one", "not-beta", "two")]
        pair.out("scontrol", "release", ",".join(jobs))
        assert [pair.wait_file(f"slurm-{job}.out") for job in jobs[::2]] == ["beta /one\n", "beta /two\n"]
        wait_for("COMPLETED beta", lambda: pair.queued(jobs[2], "%T %k"))
        pair.out("scontrol", "update", "nodename=a[1-2]", "state=resume")
        assert pair.wait_file(f"slurm-{jobs[1]}.out") == "alpha not-beta/\n"


@pytest.mark.root
def test_a_command_cannot_state_its_host(start_system):
    here = socket.gethostname().split(".")[0]
    system = start_system(ALPHA + f"AccountingStorageEnforce=none\nPartitionName=here Nodes=ALL AllocNodes={here}\n"
                                  "PartitionName=there Nodes=ALL AllocNodes=trusted\n")
    (system.dir / "alpha/job_submit.lua").write_text(
        "function slurm_job_submit(job) job.comment = job.alloc_node end\n"
        "function slurm_job_modify(job, record) job.comment = 'still ' .. record.alloc_node end\n")
    with open(system.conf("alpha"), "a") as conf:
        conf.write("JobSubmitPlugins=lua\n")
    system.out("scontrol", "reconfigure")

    renamed = ("unshare", "--uts", "sh", "-c", 'hostname trusted && exec "$@"', "sh",
               "setpriv", "--reuid=daemon", "--regid=daemon", "--init-groups",
               "sbatch", "--parsable", "-H", "--wrap=true")
    assert "takes jobs only from trusted" in system.fails(*renamed, "-p", "there")
    job = system.out(*renamed, "-p", "here")
    assert system.queued(job, "%k") == here
    assert "takes jobs only from trusted" in system.fails("scontrol", "update", f"job={job}", "partition=there",
                                                          user="daemon")
    system.out("scontrol", "update", f"job={job}", "timelimit=5", user="daemon")
    assert system.queued(job, "%k") == f"still {here}"
