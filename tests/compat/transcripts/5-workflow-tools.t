# site: variants/solo.conf
# timeout: 250

The command lines of workflow tools. Snakemake's executor plugin:

  $ scontrol show config | grep -E '^(MinJobAge|MaxArraySize) '
  MaxArraySize            = 1001
  MinJobAge               = 300 sec
  $ sinfo -o %P
  PARTITION
  batch*
  debug
  $ sacctmgr -n -s list user root format=account%256 | awk '{ print length, $1 }'
  257 root
  $ sshare -U --format Account%256 --noheader | awk '{ print $1 }'
  root
  $ unbound() { grep -v 'lacks support for cpu binding'; }
  $ mkdir logs; long=$(printf 'word %.0s' {1..2000})
  $ job s sbatch --parsable --job-name 5f3a-uuid --output "$PWD/logs/%j.log" --export=ALL --comment rule_map -A root \
  >   -p batch -t 5 -C knl --mem 200 --ntasks=1 --cpus-per-task=2 -D "$PWD" --qos=normal --gres=gpu:1 --exclude=a3 --requeue \
  >   --wrap="srun -n1 --cpu-bind=q --cpus-per-task=2 echo $long | wc -w; echo 'echo from \$SLURM_JOB_ID' | srun -n1 --cpu-bind=q sh -s"
  $ job g sbatch --parsable -J gpus -o logs/gpus --gpus=2 --ntasks-per-gpu=1 --array=3-3 \
  >   --wrap 'echo $SLURM_GPUS $SLURM_NTASKS $SLURM_ARRAY_TASK_ID $SLURM_ARRAY_TASK_MIN'
  $ await_acct $s COMPLETED; await_acct $g COMPLETED; cat logs/$s.log logs/gpus | unbound | ids
  2000
  from <s>
  2 2 3 3
  $ sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime 2020-01-01T10:00 --endtime now --name 5f3a-uuid | ids
  <s>|COMPLETED
  $ squeue --format='%i|%T' --states=all --noheader --name 5f3a-uuid | ids
  <s>|COMPLETED
  $ sacct -j $s -n -X -o nodelist%-256 | awk '{ print length, index($0, $1), $1 }'
  257 1 a4
  $ sacct -j $s.0 --format=Reason --noheader | tr -d ' '
  
  $ sacct -nu root -o Account%256 | awk '{ print length, $1 }' | sort -u
  257 root
  $ sacct --name=5f3a-uuid --parsable2 --noheader --format=JobID,JobName,Comment,Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem |
  >   awk -F '|' '{ print NF, $1, $2, $6, $7, $9 }' | ids
  9 <s> 5f3a-uuid 1 2 200M
  9 <s>.batch batch 1 2
  9 <s>.0 echo 1 2
  9 <s>.1 sh 1 2
  $ scontrol show jobid -dd $s | fields JobState
  JobState=COMPLETED
  $ says 'submission failed' sbatch --parsable -p nowhere --wrap true
  submission failed
  [1]
  $ job c sbatch -H --wrap true; scancel $c $s --clusters=all; await_state $c CANCELLED

Nextflow. Its warning signal goes to the batch shell alone.

  $ cat >.command.run <<'EOF'
  > #!/bin/bash
  > #SBATCH -J nf-align_(1)
  > #SBATCH -o nf.log
  > #SBATCH --no-requeue
  > #SBATCH --signal B:USR2@30
  > #SBATCH -c 2
  > #SBATCH -t 00:10:00
  > #SBATCH --mem 1024M
  > #SBATCH -p debug
  > echo out; echo err >&2; exec sleep 600
  > EOF
  $ job n sbatch .command.run; job m sbatch -H <.command.run; await 'grep err nf.log'; cat nf.log
  out
  err
  $ squeue --noheader -o '%i %t' -t all -p debug -u root | sort | ids
  <n> R
  <m> PD
  $ scancel $n $m; await_state $n,$m CANCELLED; squeue --noheader -o '%i %t' -t all -p debug -u root | sort | ids
  <n> CA
  <m> CA

submitit names a job's files after its array task and its rank, and reads waiting tasks as one row.

  $ cat >submission.sh <<'EOF'
  > #!/bin/bash
  >
  > #SBATCH --array=0-9%4
  > #SBATCH --open-mode=append
  > #SBATCH --output=logs/%A_%a_0_log.out
  > #SBATCH --signal=USR2@90
  > #SBATCH --wckey=submitit
  > srun --unbuffered --output logs/%j_%t_log.out --error logs/%j_%t_log.err true
  > EOF
  $ job a sbatch -H submission.sh; await "sacct -nj $a | grep PENDING"
  $ sacct -o JobID,State,NodeList --parsable2 -j $a -j $g | ids
  JobID|State|NodeList
  <g>_3|COMPLETED|a3
  <g>_3.batch|COMPLETED|a3
  <a>_[0-9%4]|PENDING|None assigned
  $ scancel $a

It signals the tasks of its step, and not the script.

  $ job k sbatch -o /dev/null --wrap "srun --unbuffered bash -c 'trap \"echo USR2 >>heard\" USR2; trap \"echo TERM >>heard\" TERM; touch deaf; while :; do sleep 0.1; done'"
  $ await 'test -e deaf'; scancel $k --signal USR2; await 'grep USR2 heard'; scancel $k --signal SIGTERM; await 'grep TERM heard'
  $ cat heard; squeue -h -j $k -o %T; scancel $k
  USR2
  TERM
  RUNNING

Parsl, whose steps may run side by side.

  $ cat >blocks.sh <<'EOF'
  > #!/bin/bash
  > echo $SLURM_JOB_NAME $SLURM_JOB_NUM_NODES $SLURM_CPUS_ON_NODE
  > echo 'touch at.$SLURMD_NODENAME; until [ -e at.a1 -a -e at.a2 ]; do sleep 0.1; done; echo met' >cmd.sh
  > for block in 1 2; do srun --exclusive --nodes 1 -l bash cmd.sh >block.$block 2>/dev/null & done; wait
  > grep -h ^0 block.1 block.2
  > srun --ntasks 2 -l bash cmd.sh | sort
  > EOF
  $ job whole sbatch -N2 -n6 -o whole.out --wrap 'srun -N2 echo task | wc -l'; await_state $whole COMPLETED; cat whole.out
  6
  $ job b sbatch -N2 -C haswell --ntasks-per-node=1 --exclusive -o blocks.out blocks.sh; await_state $b COMPLETED; cat blocks.out
  blocks.sh 2 4
  0: met
  0: met
  0: met
  1: met

  $ sacct -X >/dev/null
  $ sacct -X --noheader --format=jobid,state%20 --job "$s,$n" | ids
  <s>                     COMPLETED
  <n>                CANCELLED by 0
  $ squeue --noheader --format='%i %t' --job "$s,$n"

R's batchtools and clustermq.

  $ printf '#!/bin/sh\n#SBATCH --job-name=cmq7\n#SBATCH --output=/dev/null\n#SBATCH --error=/dev/null\n#SBATCH --mem-per-cpu=512\n#SBATCH --array=1-2\n#SBATCH --cpus-per-task=1\nsleep 600\n' >cmq.sh
  $ job r sbatch -H <cmq.sh
  $ squeue --user=root --states=PD --noheader --format=%i -r | ids
  <r>_1
  <r>_2
  $ squeue --user=root --states=R,S,CG --noheader --format=%i -r
  $ scancel --name cmq7; await_empty
  $ admin modify user root set maxsubmitjobs=0; await '! sbatch --test-only --wrap true'
  $ says "Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)" sbatch cmq.sh
  Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)
  [1]
  $ admin modify user root set maxsubmitjobs=-1; await 'sbatch --test-only --wrap true'

Cylc doubles the percent signs in its paths.

  $ cat >job <<'EOF'
  > #!/bin/bash -l
  > #SBATCH --job-name=model.20200101T00.suite
  > #SBATCH --output=logs/100%%.out
  > #SBATCH --error=logs/100%%.err
  > #SBATCH --time=5:00
  > #SBATCH hetjob
  > #SBATCH --ntasks=2
  > sleep 600
  > EOF
  $ job y sbatch job; await 'test -e logs/100%.out -a -e logs/100%.err'
  $ squeue -h -j $y,$s | ids | awk '{ print $1, $5 }' | sort
  <y>+0 R
  <y>+1 R
  $ scancel $y; await_empty

Rocoto cuts rows at fixed offsets.

  $ cat >rocoto.sh <<'EOF'
  > #! /bin/sh
  > #SBATCH --account=root
  > #SBATCH --qos=normal
  > #SBATCH --partition=debug,batch
  > #SBATCH --nodes=4-4
  > #SBATCH --tasks-per-node=2
  > #SBATCH --cpus-per-task=1
  > #SBATCH -t 00:05:00
  > #SBATCH --mem=500
  > #SBATCH -o logs/rocoto.out
  > #SBATCH -e logs/rocoto.err
  > #SBATCH --comment=0123456789abcdef0123456789abcdef
  > exit 3
  > EOF
  $ job o sbatch <rocoto.sh; await_state $o FAILED; await_acct $o FAILED
  $ squeue -u root --federation -t all -O jobid:40,comment:32 | grep -e ^JOBID -e ^$o | ids
  JOBID                                   COMMENT
  <o>                                     0123456789abcdef0123456789abcdef
  $ squeue --jobs=$o --federation -t all -O jobid:40,username:40,numcpus:10,partition:20,submittime:30,starttime:30,endtime:30,priority:30,exit_code:10,state:30,name:200 |
  >   perl -lne 'print length, "|", join "|", unpack "A40 A40 A10 A20 A30 A30 A30 x30 A10 A30 A200", $_' | ids | clock
  470|JOBID|USER|CPUS|PARTITION|SUBMIT_TIME|START_TIME|END_TIME|EXIT_CODE|STATE|NAME
  470|<o>|root|8|batch|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|768|FAILED|sbatch
  $ sacct -S "$(date -d yesterday +%m%d%y)" -L -o jobid,user%30,jobname%30,partition%20,priority,submit,start,end,ncpus,exitcode,state%12 -P |
  >   grep -e ^JobID -e "^$o|" | cut -d '|' -f 1-4,6- | ids | clock
  JobID|User|JobName|Partition|Submit|Start|End|NCPUS|ExitCode|State
  <o>|root|sbatch|batch|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|8|3:0|FAILED

The launchers of Open MPI 4 and 5, and MPICH's, start one daemon on each node, which may use all the job's CPUs there.

  $ cat >mpi.sh <<'EOF'
  > #!/bin/sh
  > echo $SLURM_JOBID $SLURM_NODELIST $SLURM_NNODES $SLURM_TASKS_PER_NODE $SLURM_JOB_CPUS_PER_NODE
  > where='echo $SLURM_NODEID $SLURMD_NODENAME $SLURM_CPUS_ON_NODE $*'
  > srun --ntasks-per-node=1 --kill-on-bad-exit --mpi=none --ntasks=3 sh -c "$where" | sort
  > srun --ntasks-per-node=1 --kill-on-bad-exit --cpu_bind=none --nodes=2 --nodelist=a2,a3 --ntasks=2 sh -c "$where" | sort
  > srun --ntasks-per-node=1 --no-kill --kill-on-bad-exit=0 --mpi=none --cpu-bind=none --jobid=$SLURM_JOBID --ntasks=3 sh -c "$where" | sort
  > srun --nodelist a1,a2 -N 2 -n 2 --input none sh -c "$where" proxy --pgid 0 -n -1 | sort
  > EOF
  $ job p sbatch -N3 -n12 -w 'a[1-3]' -o mpi.out mpi.sh; await_state $p COMPLETED; unbound <mpi.out | ids
  <p> a[1-3] 3 4(x3) 4(x3)
  0 a1 4
  1 a2 4
  2 a3 4
  0 a2 4
  1 a3 4
  0 a1 4
  1 a2 4
  2 a3 4
  0 a1 4 --pgid 0 -n -1
  1 a2 4 --pgid 0 -n -1
