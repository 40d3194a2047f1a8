# site: variants/solo.conf

The ways in which real scripts spell their directives.

  $ script() { printf '#!/bin/sh\n%b\ntrue\n' "$1" >job.sh; }
  $ try() { script "$1"; job j sbatch -H job.sh && squeue -h -j $j -o '%j|%P|%l|%m|%D|%C|%b'; }
  $ refuse() { script "$1"; says "$2" sbatch -H job.sh; }
  $ try '#SBATCH --mem=2992# total\n#SBATCH -J "a #b" # note\n#SBATCH -n 2   '
  a #b|batch|1-00:00:00|2992M|1|2|N/A
  $ try '#SBATCH --time 10:00\n#SBATCH -Aroot\n#SBATCH -p debug --mem 2gb -N 1'
  job.sh|debug|10:00|2G|1|1|N/A
  $ try '#SBATCH\t--mem 1G\n#SBATCH--time=7\n#SBATCH'
  job.sh|batch|7:00|1G|1|1|N/A
  $ try '#SBATCH --out F --tasks-per-node=3 -N1 --job=n --part debug -t00:10:00'
  n|debug|10:00|100M|1|3|N/A
  $ try '#SBATCH -J=name'
  =name|batch|1-00:00:00|100M|1|1|N/A
  $ try '#SBATCH -J\n#SBATCH next'
  next|batch|1-00:00:00|100M|1|1|N/A
  $ try '#SBATCH -J “curly” -t 5 -t 6 --gres=gpu'
  “curly”|batch|6:00|100M|1|1|gres:gpu
  $ try '##SBATCH -t 1\n#SBACTH -t 2\n#sbatch -t 3\n# SBATCH -t 4\n  #SBATCH -t 5'
  job.sh|batch|1-00:00:00|100M|1|1|N/A
  $ try '#PBS -N foo\n#PBS -l nodes=2:ppn=4'
  foo|batch|1-00:00:00|100M|2|8|N/A
  $ try '#SBATCH --mail-type=begin\n#SBATCH --mail-type=END'; scontrol show job $j | fields MailType
  job.sh|batch|1-00:00:00|100M|1|1|N/A
  MailType=BEGIN,END
  $ for size in 2gb 2GB 2g 4000 0 500K; do try "#SBATCH --mem=$size"; done
  job.sh|batch|1-00:00:00|2G|1|1|N/A
  job.sh|batch|1-00:00:00|2G|1|1|N/A
  job.sh|batch|1-00:00:00|2G|1|1|N/A
  job.sh|batch|1-00:00:00|4000M|1|1|N/A
  job.sh|batch|1-00:00:00|0|1|1|N/A
  job.sh|batch|1-00:00:00|1M|1|1|N/A
  $ for time in 0 60:00 0-20 0-20:0 0-30:00:00 244:44:44; do try "#SBATCH -t $time"; done
  job.sh|batch|UNLIMITED|100M|1|1|N/A
  job.sh|batch|1:00:00|100M|1|1|N/A
  job.sh|batch|20:00:00|100M|1|1|N/A
  job.sh|batch|20:00:00|100M|1|1|N/A
  job.sh|batch|1-06:00:00|100M|1|1|N/A
  job.sh|batch|10-04:45:00|100M|1|1|N/A
  $ try '#SBATCH -o $DIR/~x'; scontrol show job $j | fields StdOut
  job.sh|batch|1-00:00:00|100M|1|1|N/A
  StdOut=$PWD/$DIR/~x

What is refused.

  $ refuse '#SBATCH --cpus=2' "option '--cpus=2' is ambiguous"
  option '--cpus=2' is ambiguous
  [255]
  $ refuse '#SBATCH --ntask=2' 'is ambiguous'
  is ambiguous
  [255]
  $ refuse '#SBATCH --job_name=x' "unrecognized option '--job_name=x'"
  unrecognized option '--job_name=x'
  [255]
  $ refuse '#SBATCH --time = 10:00' 'Invalid --time specification'
  Invalid --time specification
  [255]
  $ refuse '#SBATCH --time= 10' 'Invalid --time specification'
  Invalid --time specification
  [255]
  $ refuse '#SBATCH -t 1h' 'Invalid --time specification'
  Invalid --time specification
  [255]
  $ refuse '#SBATCH -partition=x' 'Invalid partition name specified'
  Invalid partition name specified
  [1]
  $ refuse '#SBATCH –-time=10' 'Invalid directive found in batch script: –-time=10'
  Invalid directive found in batch script: –-time=10
  [255]
  $ refuse '#SBATCH -o a .err' 'Invalid directive found in batch script: .err'
  Invalid directive found in batch script: .err
  [255]
  $ refuse '#SBATCH --exclusive user' 'Invalid directive found in batch script: user'
  Invalid directive found in batch script: user
  [255]
  $ refuse '#SBATCH --mem=4GiB' 'Invalid --mem specification'
  Invalid --mem specification
  [255]
  $ refuse '#SBATCH --mem=1G --mem-per-cpu=1G' '--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive'
  --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive
  [1]
  $ refuse '#SBATCH -n $N' 'Invalid numeric value "$N" for --ntasks'
  Invalid numeric value "$N" for --ntasks
  [1]
  $ refuse '#SBATCH -c 4.0' 'Invalid numeric value "4.0" for --cpus-per-task'
  Invalid numeric value "4.0" for --cpus-per-task
  [1]
  $ refuse '#SBATCH -J "open' 'Unmatched'
  Unmatched
  [1]
  $ printf '# note\n#!/bin/sh\n' >late.sh; says 'This does not look like a batch script' sbatch late.sh
  This does not look like a batch script
  [1]
