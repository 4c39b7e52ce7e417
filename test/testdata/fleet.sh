#!/usr/bin/env bash
# fleet.sh SLURM.SH NODE uses the batch script as a user would. Each case leaves
# NAME, NAME.log and NAME.status, and slurm_linux_test.go judges them.
script=$1 node=$2

fleet() {
  local name=$1 dir=$2
  shift 2
  "$script" "$dir" "$node" "$@" >"$name.log" 2>&1
  echo $? >"$name.status"
}
tiny=(sweep --preset ci --variants hoisted,tuned --workers 1 --no-plots)

# Slurm looks at time limits every 30 s, so a job of one minute is warned after
# 10 to 40 s. The sweep needs longer than that.
SBATCH_TIMELIMIT=1 SBATCH_SIGNAL=B:USR1@20 fleet limited limited "${tiny[@]}" --time 48s
scontrol show job 1 >job.txt
fleet repeated limited "${tiny[@]}" --time 48s
fleet changed limited "${tiny[@]}" --time 5s

fleet part part "${tiny[@]}" --cpus 0
node=absent fleet absent absent "${tiny[@]}"

fleet cancelled cancelled "${tiny[@]}" --time 8s &
until grep -qs '"kind":"series"' cancelled/1/result.jsonl || [ -e cancelled.status ]; do sleep 0.1; done
scancel --me
wait
cp -r cancelled/1 before-resuming
fleet resumed cancelled "${tiny[@]}" --time 8s

"$ATOMSTRESS" baseline save cancelled/1 --dir baselines
fleet checked checked check --dir baselines --time 5s --threshold 90% --unsure pass
