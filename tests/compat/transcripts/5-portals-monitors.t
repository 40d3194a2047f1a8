# site: variants/solo.conf
# timeout: 250

The command lines of portals and monitors. Open OnDemand:

  $ US=$'\x1f' RS=$'\x1e'; visible() { tr '\037\036' '|^' | ids | clock; }
  $ echo in >in.txt; job first sbatch -J first -o /dev/null --wrap 'srun true'; await_acct $first COMPLETED
  $ printf '#!/bin/sh\necho "$A,$B,$C"; cat; sleep 600\n' >ood.sh
  $ job run env A=1 B=2 C=3 sbatch -D "$PWD" -J sys/dashboard -i in.txt -o ood.out -e ood.err -p batch -A root -t 01:00:00 --qos normal \
  >   --gpus-per-node 1 -n 2 -w a3 --mem 1500M --no-requeue --export A,B --parsable -M alpha <ood.sh
  $ await 'grep in ood.out'; cat ood.out ood.err
  1,2,
  in
  $ job wait sbatch -H --requeue --mail-user me --mail-type BEGIN,END --begin 2099-01-01T10:00:00 -a 1-3 -J later \
  >   -d afterok:$run,afterany:$run --export NONE --parsable -M alpha <ood.sh
  $ names='Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes Feature ArrayJobID GroupName GroupID OverSubscribe
  >   Sockets JobArrayID Cores Name Threads Comment ArrayTaskID TimeLimit MinMemory ReqNodes NodeList Command Contiguous QOS
  >   Partition StateCompact State UserName UserID Reservation SubmitTime WCKey Licenses CoreSpec Nice
  >   SchedNodes SCT WorkDir tres-alloc tres-per-node'
  $ squeue --all --states=all --noconvert -O "$(printf "%s:$US," $names)" -u root -j $run,$wait -S i -M alpha | visible
  CLUSTER: alpha
  ACCOUNT|JOBID|EXEC_HOST|MIN_CPUS|CPUS|MIN_TMP_DISK|NODES|FEATURES|ARRAY_JOB_ID|GROUP|GROUP|OVER_SUBSCRIBE|SOCKETS_PER_NODE|JOBID|CORES_PER_SOCKET|NAME|THREADS_PER_CORE|COMMENT|ARRAY_TASK_ID|TIME_LIMIT|MIN_MEMORY|REQ_NODES|NODELIST|COMMAND|CONTIGUOUS|QOS|PARTITION|ST|STATE|USER|UID|RESERVATION|SUBMIT_TIME|WCKEY|LICENSES|CORE_SPEC|NICE|SCHEDNODES|S:C:T|WORK_DIR|TRES_ALLOC|TRES_PER_NODE|
  root|<run>|a3|1|2|0|1|(null)|<run>|root|0|OK|*|<run>|*|sys/dashboard|*|(null)|N/A|1:00:00|1500M|a3|a3|(null)|0|normal|batch|R|RUNNING|root|0|(null)|YYYY-MM-DDThh:mm:ss|(null)|(null)|N/A|0|(null)|*:*:*|$PWD|cpu=2,mem=1500M,node=1,billing=2,gres/gpu=1|gres:gpu:1|
  root|<wait>|n/a|1|1|0|1|(null)|<wait>|root|0|OK|*|<wait>_[1-3]|*|later|*|(null)|1-3|1-00:00:00|100M|||(null)|0|normal|batch|PD|PENDING|root|0|(null)|YYYY-MM-DDThh:mm:ss|(null)|(null)|N/A|0|(null)|*:*:*|$PWD|cpu=1,mem=100M,node=1,billing=1|N/A|
  $ squeue --all --states=all --noconvert -O "$(printf "%s:$US," EndTime Dependency TimeLeft TimeUsed PriorityLong Reason StartTime)" -j $wait | visible
  END_TIME|DEPENDENCY|TIME_LEFT|TIME|PRIORITY|REASON|START_TIME|
  YYYY-MM-DDThh:mm:ss|afterok:<run>(unfulfilled),afterany:<run>(unfulfilled)|1-00:00:00|0:00|0|JobHeldUser|YYYY-MM-DDThh:mm:ss|
  $ scontrol release $wait -M alpha; await_reason $wait Dependency; scontrol hold $wait -M alpha; scancel $wait -M alpha
  $ quiet scontrol create reservation=class users=root nodes=a1 starttime=now+1day duration=60
  $ job booked sbatch --reservation class --priority 50 --export ALL,A,B --parsable -M alpha <ood.sh
  $ squeue -h -j $booked -o '%v %Q %T'; scancel $booked; await 'scontrol delete reservation=class'
  class 50 PENDING
  $ says 'Invalid job id specified' squeue --all --states=all -j 12345 -M alpha
  Invalid job id specified
  [1]
  $ says 'Invalid job id specified' scontrol hold 12345 -M alpha
  Invalid job id specified
  [1]
  $ scontrol show part -o -M alpha | tr ' ' '\n' | grep -Ev '^[A-Za-z]+=.' | sort -u
  $ scontrol show part -o -M alpha | grep -oE '\b(PartitionName|AllowAccounts|DenyAccounts|AllowQos|DenyQos|TRES)=\S+' | paste -sd ' '
  PartitionName=batch AllowAccounts=ALL AllowQos=ALL TRES=cpu=16,mem=16000M,node=4,billing=16,gres/gpu=4 PartitionName=debug AllowAccounts=ALL AllowQos=ALL TRES=cpu=8,mem=8000M,node=2,billing=8
  $ sinfo '-aho %F/%C' -M alpha
   1/3/0/4/2/14/0/16
  $ sinfo -ahNO nodehost:100,gres:512,gresused:512,statelong -M alpha | awk '{ print length, $2, substr($3, 5) + 0, $4 }'
  1144 (null) 0 idle
  1144 (null) 0 idle
  1144 (null) 0 idle
  1144 (null) 0 idle
  1144 gpu:2 1 mixed
  1144 gpu:2 0 idle
  $ sinfo -ho "$RS%c$US%N$US%f" -M alpha | visible | sort
  ^4|a[1-2]|haswell
  ^4|a[3-4]|knl
  $ sacctmgr -nP show users withassoc format=account,qos where user=root cluster=alpha
  root|normal
  $ await_acct $run RUNNING
  $ sacct -P --delimiter $US -n --units G --allocations -o User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,Partition,Submit,Start,End,ReqTRES \
  >   --state running -j $run -S 2020-01-01 -E now -M alpha | visible
  root|root|<run>|sys/dashboard|00:00:ss|1.46G|2|2|01:00:00|RUNNING|00:00:ss||batch|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|Unknown|billing=2,cpu=2,gres/gpu=1,mem=1.46G,node=1

Open XDMoD gives up at any word on standard error.

  $ job odd sbatch -H -t 5 -J 'a|b c' --wrap true; scancel $odd; await_acct $odd CANCELLED
  $ job list sbatch -H -a 1,4-9 -t 0 --wrap true; await "sacct -nj $list | grep PENDING"
  $ TZ=UTC sacct --allusers --parsable2 --noheader --allocations --duplicates --clusters alpha \
  >   --format jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname \
  >   --starttime 1970-01-02T00:00:00 --endtime 2099-01-01T00:00:00 -j $first,$run,$odd,$list | visible
  <first>|<first>|alpha|batch|normal|root|root|0|root|0|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|00:00:ss|0:0|COMPLETED|1|1|1|100M|billing=1,cpu=1,mem=100M,node=1|billing=1,cpu=1,mem=100M,node=1|1-00:00:00|a1|first
  <run>|<run>|alpha|batch|normal|root|root|0|root|0|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|Unknown|00:00:ss|0:0|RUNNING|1|2|2|1500M|billing=2,cpu=2,gres/gpu=1,mem=1500M,node=1|billing=2,cpu=2,gres/gpu=1,mem=1500M,node=1|01:00:00|a3|sys/dashboard
  <odd>|<odd>|alpha|batch|normal|root|root|0|root|0|YYYY-MM-DDThh:mm:ss|Unknown|YYYY-MM-DDThh:mm:ss|YYYY-MM-DDThh:mm:ss|00:00:ss|0:0|CANCELLED by 0|1|1|1|100M|billing=1,cpu=1,mem=100M,node=1||00:05:00|None assigned|a|b c
  <list>_[1,4-9]|<list>|alpha|batch|normal|root|root|0|root|0|YYYY-MM-DDThh:mm:ss|Unknown|Unknown|Unknown|00:00:ss|0:0|PENDING|1|1|1|100M|billing=1,cpu=1,mem=100M,node=1||UNLIMITED|None assigned|wrap
  $ TZ=UTC sacct --allusers -PnXD --clusters alpha --format jobname --starttime 1970-01-02T00:00:00 --endtime 2099-01-01T00:00:00 | head -2
  first
  sys/dashboard
  $ for zone in UTC Asia/Tokyo; do date -d "$(TZ=$zone sacct -nXj $first -o submit)" +%s; done | paste -s | awk '{ print $2 - $1 }'
  32400

The two Prometheus exporters.

  $ squeue -a -r -h '-o %A,%T,%r' --states=all -j $first,$run | sort | ids
   <first>,COMPLETED,None
   <run>,RUNNING,None
  $ squeue -a -r -h '-o %A|%a|%T|%C' -j $run | ids; squeue -a -r -h '-o %A|%u|%T|%C' -j $run | ids
   <run>|root|RUNNING|2
   <run>|root|RUNNING|2
  $ squeue -a -r -h -o%P --states=PENDING | uniq -c
        7 batch
  $ sinfo -h '-o %C'; sinfo -h '-o %D,%T' | sort; sinfo -h -o%R,%C
   2/14/0/16
   1,mixed
   3,idle
  batch,2/14/0/16
  debug,0/8/0/8
  $ sinfo -h '-o "%n %G"' | cut -d ' ' -f 3 | sort -u
  (null)"
  gpu:2"
  $ sinfo -h -N -O NodeList,AllocMem,Memory,CPUsState,StateLong
  a1                  0                   4000                0/4/0/4             idle
  a1                  0                   4000                0/4/0/4             idle
  a2                  0                   4000                0/4/0/4             idle
  a2                  0                   4000                0/4/0/4             idle
  a3                  1500                4000                2/2/0/4             mixed
  a4                  0                   4000                0/4/0/4             idle
  $ sshare -n -P -o account,fairshare | sed -E 's/[0-9]\.[0-9]{6}/F/'
  root|F
   root|F
  $ sdiag | grep -E '^(Server thread|Agent queue|DBD Agent|\s+(Last cycle|Mean cycle|Total backfilled))' | sed -nE 's/:\s+[0-9]+$//p' | sort -u
  	Last cycle
  	Mean cycle
  	Total backfilled heterogeneous job components
  	Total backfilled jobs (since last slurm start)
  	Total backfilled jobs (since last stats cycle start)
  Agent queue size
  DBD Agent queue size
  Server thread count
  $ sacctmgr show assoc format=User,Account,GrpCPU,GrpMem,GrpJobs,GrpSubmit --noheader --parsable2
  |root||||
  root|root||||
  $ squeue --states=all -h -r -j $run -o '{"a": "%a", "id": %A, "end_time": "%e", "u": "%u", "state": "%T", "p": "%P", "cpu": %C, "mem": "%m", "array_id": "%K", "r": "%R"}' | ids | clock
  {"a": "root", "id": <run>, "end_time": "YYYY-MM-DDThh:mm:ss", "u": "root", "state": "RUNNING", "p": "batch", "cpu": 2, "mem": "1500M", "array_id": "N/A", "r": "a3"}
  $ sinfo -h -p batch -n a3 -o '{"s": "%T", "mem": %m, "n": "%n", "l": "%O", "p": "%R", "fmem": "%e", "cstate": "%C", "w": %w}' | sed -E 's/"(n|l|fmem)": "[^"]+"/"\1"/g'
  {"s": "mixed", "mem": 4000, "n", "l", "p": "batch", "fmem", "cstate": "2/2/0/4", "w": 2}

reportseff.

  $ sacct --helpformat | tr -s ' ' '\n' | grep -cxE 'JobID|JobIDRaw|State|AdminComment|TotalCPU|AllocCPUS|Elapsed|ReqMem|NNodes|MaxRSS|NTasks|Timelimit'
  12
  $ sacct --parsable -n '--delimiter=^|^' --format=JobID,JobIDRaw,State,AdminComment,TotalCPU,AllocCPUS,Elapsed,ReqMem,NNodes,MaxRSS,NTasks,Timelimit --jobs=$first |
  >   perl -F'\^\|\^' -lne '@F[4, 6, 9] = qw(CPU ELAPSED RSS); print join "|", @F' | ids
  <first>|<first>|COMPLETED||CPU|1|ELAPSED|100M|1|RSS||1-00:00:00
  <first>.batch|<first>.batch|COMPLETED||CPU|1|ELAPSED||1|RSS|1
  <first>.0|<first>.0|COMPLETED||CPU|1|ELAPSED||1|RSS|1
  $ sacct -Xn --format=JobID --user=root --starttime=now-1hour --endtime=now --partition=batch --cluster=alpha --name=first | ids
  <first>
  $ scontrol --cluster alpha show partition | grep -oE '\b(PartitionName|MaxTime)=\S+' | paste -sd ' '
  PartitionName=batch MaxTime=1-00:00:00 PartitionName=debug MaxTime=00:30:00

ColdFront forgives a failure if standard output says that there was nothing to do.

  $ cold() { sacctmgr -Q -i "$@" 2>/dev/null; }
  $ quiet sacctmgr -Q -i create qos fast; quiet sacctmgr -Q -i create account name=lab cluster=alpha; quiet sacctmgr -Q -i create account name=other cluster=alpha
  $ says 'Nothing new added' cold create account name=lab cluster=alpha
  Nothing new added
  [1]
  $ quiet sacctmgr -Q -i create user name=daemon cluster=alpha account=lab; quiet sacctmgr -Q -i create user name=daemon cluster=alpha account=other
  $ says 'Nothing new added' cold create user name=daemon cluster=alpha account=lab
  Nothing new added
  [1]
  $ cat >load.cfg <<'EOF'
  > Cluster - 'alpha':
  > Parent - 'root'
  > Account - 'grant':QOS+=fast,normal:Fairshare=100
  > Parent - 'grant'
  > User - 'bin':Fairshare=parent:QOS+=fast
  > EOF
  $ quiet sacctmgr -i load file=load.cfg
  $ sacctmgr list associations User=bin Cluster=alpha Account=grant Format=Cluster,Account,User,QOS -P
  Cluster|Account|User|QOS
  alpha|grant|bin|fast,normal
  $ quiet sacctmgr -Q -i modify user where name=bin cluster=alpha account=grant set QOS-=fast
  $ sacctmgr list associations User=bin Cluster=alpha Account=grant Format=Cluster,Account,User,QOS -P
  Cluster|Account|User|QOS
  alpha|grant|bin|normal
  $ quiet sacctmgr -Q -i modify user User=daemon where Cluster=alpha set DefaultAccount=other
  $ sacctmgr show user User=daemon Cluster=alpha Format=DefaultAccount -Pn
  other
  $ sacctmgr list associations User=daemon Cluster=alpha Format=Account -Pn | sort
  lab
  other
  $ quiet sacctmgr -Q -i modify account lab where Cluster=alpha set GrpSubmitJobs=0
  $ quiet sacctmgr dump alpha file=dump.cfg; grep -v '^#' dump.cfg | cut -d : -f 1
  Cluster - 'alpha'
  Parent - 'root'
  User - 'root'
  Account - 'grant'
  Account - 'lab'
  Account - 'other'
  Parent - 'grant'
  User - 'bin'
  Parent - 'lab'
  User - 'daemon'
  Parent - 'other'
  User - 'daemon'
  $ quiet sacctmgr -Q -i delete user where name=daemon cluster=alpha account=lab
  $ says 'Nothing deleted' cold delete user where name=daemon cluster=alpha account=lab
  Nothing deleted
  [1]
  $ quiet sacctmgr -Q -i delete account where name=lab cluster=alpha
  $ says 'Nothing deleted' cold delete account where name=lab cluster=alpha
  Nothing deleted
  [1]
