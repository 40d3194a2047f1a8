# timeout: 150

What clients run when they are told to use another cluster.

  $ await 'sbatch --test-only -M beta --wrap true'
  $ printf '#!/bin/sh\n\n#SBATCH --job-name=parsl.block-0\n\n#SBATCH --nodes=1\n#SBATCH --exclusive\n#SBATCH --clusters=beta\nsleep 600\n' >block.sh
  $ job p sbatch block.sh; job h sbatch -H --parsable -M alpha -J held --wrap true; on beta await_acct $p RUNNING
  $ sacct --clusters=beta -X --noheader --format=jobid,state%20 --job "$p" | ids
  <p>                       RUNNING
  $ sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime 2020-01-01T10:00 --endtime now --name parsl.block-0 | grep -v REVOKED | ids
  <p>|RUNNING
  $ squeue --user=root --states=R,S,CG --noheader --format=%i -r --clusters=beta | ids
  <p>
  $ squeue --noheader -M alpha,beta | ids | clock
  alpha                     <h>     batch     held     root PD       0:ss      1 (JobHeldUser)
  beta                      <p>     batch parsl.bl     root  R       0:ss      1 b1
  $ squeue -u root --federation -t all -O jobid:40,state:30 | sort | ids
  <p>                                     RUNNING
  <h>                                     PENDING
  JOBID                                   STATE
  $ squeue --all --states=all --noconvert -O 'JobID:|,State:|,' -j $p -M beta | ids
  CLUSTER: beta
  JOBID|STATE|
  <p>|RUNNING|
  $ scontrol show partition -M beta | grep -oE '\b(PartitionName|MaxTime)=\S+' | paste -sd ' '
  PartitionName=batch MaxTime=1-00:00:00 PartitionName=long MaxTime=7-00:00:00
  $ sinfo '-aho %F/%C' -M beta
   1/1/0/2/4/4/0/8
  $ scancel --clusters=beta $p; scancel $h --clusters=all; on beta await_state $p CANCELLED; await_state $h CANCELLED
