#!/bin/bash
# A first day on two clusters: add a project, send work to each, chain one job to another, read the reports.
# "./dev demo" runs this with the programs on PATH.
set -euo pipefail

top=$(mktemp -d /tmp/skerry-demo-XXXXXX)
trap 'cd /; [ ! -d "$top/system" ] || skerry down "$top/system"; rm -rf "$top"' EXIT
cd "$top"
me=$(id -un)

say() {
    printf '\n# %s\n' "$*"
}

# Shows a command line, then runs it.
show() {
    printf '$ %s\n' "$1"
    eval "$1"
}

say "Start a private system: two clusters, a message bus and an accounting database."
show "skerry up system"
show ". system/env"
show "sinfo --clusters=all"

say "Add a project. It exists on both clusters once the command returns."
show "sacctmgr -i add account climate fairshare=3"
show "sacctmgr -i add user $me account=climate"

cat >simulate.sh <<'SCRIPT'
#!/bin/sh
#SBATCH --account=climate --nodes=2 --ntasks=4 --time=5 --output=simulate.out
srun sh -c 'sleep 2; echo "task $SLURM_PROCID ran on $SLURMD_NODENAME of $SLURM_CLUSTER_NAME"'
SCRIPT
cat >summarise.sh <<'SCRIPT'
#!/bin/sh
#SBATCH --account=climate --time=5 --output=summarise.out
sort simulate.out
sleep 1
echo "summarised on $SLURM_CLUSTER_NAME"
SCRIPT

say "Run a parallel job on beta."
show "cat simulate.sh"
show "first=\$(sbatch --parsable --clusters=beta simulate.sh | cut -d';' -f1)"

say "A job on alpha waits for it, and starts the moment that it succeeds."
show "second=\$(sbatch --parsable --clusters=alpha --dependency=afterok:\$first summarise.sh | cut -d';' -f1)"
show "squeue --federation --Format=jobid:10,cluster:9,name:14,state:10,reason:12,nodelist"

say "Wait for both, with a third job that does nothing."
show "sbatch --wait --dependency=afterany:\$second --output=/dev/null --wrap=true"
show "cat summarise.out"

say "The jobs, their usage and the project's fairshare, from PostgreSQL and up to this second."
show "sacct --clusters=all --account=climate --format=jobid%16,jobname%14,cluster,alloccpus,elapsed,state"
show "sreport --federation -t seconds cluster AccountUtilizationByUser start=now-1hour end=now"
show "sshare --clusters=alpha,beta"

say "Stop everything."
show "skerry down system"
