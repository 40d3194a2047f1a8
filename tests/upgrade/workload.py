"""Two sites with every kind of work that is stored, and what must come of that work.

It is loaded by a release's programs and finished by today's, perhaps years later. So nothing in it has an end that the
calendar could reach.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import System, wait_for, wait_until

SITES = ("alpha", "beta")  # dbd is at the first
USER = "nobody"

# Usage does not decay, so that sshare must agree with the reports to the second.
CONF = """ClusterName={name}
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=NONE
BurstBufferType=burst_buffer/datawarp
JobScratchDir=/scratch
Licenses=solver:2
KillWait=1
NodeName={letter}[1-4] CPUs=16 RealMemory=1600 Features=at-{name}
DefMemPerCPU=10
PartitionName=batch Nodes={letter}[1-2] Default=YES
PartitionName=spare Nodes={letter}[3-4]
"""

# Notes each start, and then runs its argument.
SCRIPT = """#!/bin/sh
{directives}
where="$SLURM_CLUSTER_NAME $SLURM_SUBMIT_DIR $PWD $COLOUR"
cd {work} || exit
await() {{ until [ -e "$1" ]; do sleep 0.1; done; }}
echo "$SLURM_JOB_NAME${{SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}} $where" >>starts
eval "$1"
"""


class Job(NamedTuple):
    """{NAME} in the options is an earlier job's id."""

    name: str
    loaded: str  # its state, or those of its tasks, once the sites are loaded
    options: str = ""
    command: str = "true"
    directives: str = ""
    ends: str = "COMPLETED"
    cluster: str = "alpha"  # where it runs
    folder: str = "/"
    tasks: int = 0

    def notes(self) -> list[str]:
        """The lines that it adds to the starts, if it runs once."""
        names = [f"{self.name}_{task}" for task in range(self.tasks)] or [self.name]
        return [f"{name} {self.cluster} / {self.folder} red" for name in names]


IN_A_STEP = "srun -n2 sh -c 'echo >>ranks; until [ -e go ]; do sleep 0.1; done'"

# Add to these, and change none: the releases that are kept hold them as they were.
JOBS = (
    Job("completed", "COMPLETED", "-A funded -t 5 -n2", "srun sleep 1"),
    Job("failed", "FAILED", command="exit 3", ends="FAILED"),
    Job("creator", "COMPLETED", command="echo kept >$DW_PERSISTENT_STRIPED_mesh/file",
        directives="#BB create_persistent name=mesh capacity=2GiB\n#DW persistentdw name=mesh"),
    Job("running", "RUNNING", "-n2 -L solver", f". ../system/env; {IN_A_STEP}"),
    Job("ending", "RUNNING", "-A funded -t 60 -n3", "await end", "#DW jobdw capacity=1GiB"),
    Job("array", "COMPLETED PENDING RUNNING", "-a 0-5%2", "[ $SLURM_ARRAY_TASK_ID = 0 ] || await go", tasks=6),
    Job("mixed", "RUNNING", "-n1 : -n2 -A work", "await go"),
    Job("visitor", "RUNNING", "-D/ -M alpha,beta -C at-beta", "await go", cluster="beta"),
    Job("held", "PENDING", "-H -A funded -q urgent -t 90 -N2 -n4 -c2 --mem=20 --nice=7 --comment=étude -L solver:2 "
                           "-D /usr -i /dev/zero -e /dev/full --signal=USR1@30 --no-requeue", folder="/usr"),
    Job("held-mixed", "PENDING", "-H --comment=first -n1 : --comment=second -n3"),
    Job("held-array", "PENDING", "-H -a 0-2", tasks=3),
    Job("roaming", "PENDING", "-H -D/ -M alpha,beta -C at-beta --comment=abroad", cluster="beta"),
    Job("reader", "PENDING", "-H", "grep -q kept $DW_PERSISTENT_STRIPED_mesh/file", "#DW persistentdw name=mesh"),
    Job("student", "PENDING", "-H -A teaching -p spare --reservation=course", '[ "$SLURM_JOB_NODELIST" = a3 ]'),
    Job("successor", "PENDING", "-d afterok:{running},afternotok:{failed}", "[ -e go ]"),
    Job("collector", "PENDING", "-d afterok:{array}", "[ -e go ]"),
    Job("follower", "PENDING", "-D/ -M beta -d afterok:{mixed}", "[ -e go ]", cluster="beta"),
)
RUNNING = {"running", "ending", "array_1", "array_2", "mixed", "visitor"}  # once they are loaded

# The arguments of sacctmgr, scontrol and strigger.
POLICY = (
    "add qos urgent priority=10 maxwall=2-0 maxtresperuser=cpu=32",
    "add account work description=research fairshare=20",
    "add account funded parent=work grpjobs=5",
    "add account teaching",
    f"add user {USER} account=work,funded,teaching defaultaccount=work qos=normal,urgent",
    "add allocation grant account=funded hours=1000 pool=main",
    "credit allocation grant hours=5 reason=outage",
)
EDITS = (
    "create reservation ReservationName=course StartTime=now Duration=7-0 Nodes=a3 Accounts=teaching Flags=WEEKLY",
    "update NodeName=a4 State=DRAIN Reason=fan",
    "update PartitionName=spare MaxNodes=1",
)
TRIGGERS = ("--node --down --flags=PERM --program=/bin/true", "--jobid={held} --fini --program=/bin/false")


def new_system(ha: bool = False, top: Path | None = None) -> System:
    system = System(*(CONF.format(name=name, letter=name[0]) for name in SITES), sites=True, ha=ha, top=top)
    system.write("burst_buffer.conf", "Directory=/buffers\nCapacity=10G\nGranularity=1G\nFlags=EnablePersistent\n")
    return system


def submit(system: System, job: Job, ids: dict[str, str], env: dict[str, str] | None = None) -> str:
    script = system.write(f"{job.name}.sh", SCRIPT.format(directives=job.directives, work=system.work))
    return system.submit("-J", job.name, "-o/dev/null", "--export=COLOUR=red", *job.options.format(**ids).split(),
                         script, job.command, user=USER, cwd="/", env=env)


def last_runs(system: System, job: str) -> list[str]:
    """The state of the last run of each component or task."""
    return system.lines("sacct", "-M", "all", "-nXP", "-j", job, "-o", "state")


def load(system: System) -> dict[str, str]:
    """Returns the jobs' ids, by their names."""
    for line in POLICY:
        system.admin(*line.split())
    for line in EDITS:
        system.out("scontrol", *line.split())
    ids: dict[str, str] = {}
    for job in JOBS:
        ids[job.name] = submit(system, job, ids)
        wait_for(set(job.loaded.split()), lambda: set(last_runs(system, ids[job.name])))
    for line in TRIGGERS:
        system.out("strigger", "--set", *line.format(**ids).split())
    wait_until(lambda: RUNNING <= {line.split()[0] for line in starts(system)}, "the scripts")
    wait_for("\n\n", lambda: system.wait_file("ranks"))
    return ids


def starts(system: System) -> list[str]:
    return sorted(system.wait_file("starts").splitlines())


def finish(system: System, ids: dict[str, str]) -> None:
    """Lets every job run to its end."""
    held = [job for job in JOBS if job.name in ids and "-H" in job.options.split()]
    system.out("scontrol", "release", ",".join(ids[job.name] for job in held), user=USER)
    for gate in ("end", "go"):
        system.write(gate, "")
    for job in (job for job in JOBS if job.name in ids):
        wait_for({job.ends}, lambda: set(last_runs(system, ids[job.name])))
    wait_for("", lambda: system.out("squeue", "--federation", "-h", user=USER))
    logs = list(system.dir.glob("log/ctld*-alpha.log"))
    wait_until(lambda: any("/bin/false failed" in log.read_text() for log in logs), "the trigger's program")


def check_books(system: System) -> Iterator[str]:
    """Says where sreport, sshare and the allocation differ from the sum of the runs. The account that pays for the
    idle reservation is left out."""
    runs = [line.split("|") for line in system.lines("sacct", "-M", "all", "-anXPD", "-A", "work,funded", "-S",
                                                     "2000-01-01", "-o", "cluster,account,cputimeraw")]
    for site in SITES:
        used = sum(int(seconds) for cluster, _, seconds in runs if cluster == site)
        report = system.lines("sreport", "-nP", "-M", site, "-t", "seconds", "cluster", "AccountUtilizationByUser",
                              "accounts=work", "start=2000-01-01", "end=now+1hour", "format=used")
        if used != int(report[0] if report else 0):
            yield f"at {site}, sacct counts {used} CPU seconds and sreport {report[:1]}"
    used = sum(int(seconds) for _, _, seconds in runs)
    shares = system.lines("sshare", "-nP", "-A", "work", "-o", "rawusage")
    if used != int(shares[0]):
        yield f"sacct counts {used} CPU seconds and sshare {shares[0]}"
    used = sum(int(seconds) for _, account, seconds in runs if account == "funded")
    hours, reserved = system.out("sacctmgr", "-nP", "show", "allocation", "grant", "format=used,reserved").split("|")
    if abs(float(hours) * 3600 - used) > 0.5 or float(reserved):
        yield f"sacct counts {used} funded CPU seconds, but the allocation has {hours} hours used, {reserved} reserved"
