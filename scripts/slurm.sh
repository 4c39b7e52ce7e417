#!/usr/bin/env bash
# Runs a sweep or a check on each named Slurm node, alone there, and gathers
# the results in DIR/report.html.
#
#   slurm.sh DIR NODES sweep [FLAG...]     slurm.sh fleet 'big[1-3]' sweep --preset thread
#   slurm.sh DIR NODES check [FLAG...]     slurm.sh today big1,big2 check --dir baselines
#
# DIR must be shared with the nodes. The Nth node writes DIR/N, so that no result
# holds a host name. A sweep near its time limit saves, is queued again and
# resumes. After any other interruption, give the same command again.
#
# ATOMSTRESS names the program, if it is not on PATH. Slurm's own variables, such
# as SBATCH_PARTITION and SBATCH_TIMELIMIT, override the lines below.
#
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail
atomstress=${ATOMSTRESS:-atomstress}

die() {
  echo "slurm.sh: $*" >&2
  exit 2
}

count_series() { cat "$1/result.jsonl" 2>/dev/null | grep -c '"kind":"series"'; }

is_complete() { tail -n 1 "$1/result.jsonl" 2>/dev/null | grep -q '"complete":true'; }

# job DIR N COMMAND [FLAG...] runs on the node, and leaves its status in DIR/N.status.
job() {
  local out=$1/$2 number=$2 command=$3 signal='' pid='' status before
  shift 3
  trap 'signal=limit; kill "$pid" 2>/dev/null' USR1
  trap 'signal=cancelled; kill "$pid" 2>/dev/null' TERM
  echo 143 >"$out.status" # It stands if the job is killed outright.

  before=$(count_series "$out")
  if [ "$command" = sweep ] && ((before > 0)); then
    set -- --resume "$out"
  else
    # A check has no --resume, so what it had measured is set aside.
    if [ -e "$out" ]; then mv "$out" "$out.unfinished-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}"; fi
    if [ "$command" = sweep ]; then set -- --label "$number: $("$atomstress" topo | sed -n 's/^class //p')" "$@"; fi
    set -- --out "$out" "$@"
  fi
  "$atomstress" "$command" --whole-machine "$@" >>"$out.log" 2>&1 &
  pid=$!
  [ -z "$signal" ] || kill "$pid"
  # A signal ends the wait while the program is still saving.
  while kill -0 "$pid" 2>/dev/null; do wait "$pid"; done
  wait "$pid"
  status=$?
  echo "$status" >"$out.status"

  # A job that measured nothing in its time would be queued for ever.
  if [ "$command $signal $status" = "sweep limit 143" ] && (($(count_series "$out") > before)); then
    scontrol requeue "$SLURM_JOB_ID"
  fi
  return "$status"
}

# status_of DIR/N prints the last exit status. A job that never began has none.
status_of() { cat "$1.status" 2>/dev/null || echo none; }

# submit DIR NODES COMMAND [FLAG...] queues a job for each unfinished node, and waits.
submit() {
  local dir=$1 list=$2 request number=0 node
  shift 2
  command -v sbatch >/dev/null || die "sbatch is not on PATH: run this on a Slurm login node"
  "$atomstress" version >/dev/null || die "cannot run $atomstress: put it on PATH, or name it in ATOMSTRESS"
  mapfile -t nodes < <(scontrol show hostnames "$list")
  ((${#nodes[@]} > 0)) || die "no nodes in '$list': write them as big1,big2 or big[1-2]"
  mkdir -p -- "$dir" && dir=$(cd -- "$dir" && pwd) || exit 2

  # Results must not be resumed on other nodes, or under other flags.
  request=$(printf '%s\0' "${nodes[@]}" "$@" | cksum)
  if [ -n "$(ls -A "$dir")" ] && [ "$(cat "$dir/request" 2>/dev/null)" != "$request" ]; then
    die "$dir holds something other than this command's results: name a new directory"
  fi
  echo "$request" >"$dir/request"

  for node in "${nodes[@]}"; do
    number=$((number + 1))
    # An answer, even a bad one, is kept. A sweep also exits 4 if it stops short, as when a CPU goes offline.
    case $1/$(status_of "$dir/$number") in
      */[013] | check/4) continue ;;
      sweep/4) if is_complete "$dir/$number"; then continue; fi ;;
    esac
    rm -f "$dir/$number.status"
    # The name keeps a second submission from running beside the first.
    sbatch --wait --nodelist="$node" --output="${dir//%/%%}/slurm-%j.out" --dependency=singleton \
      --job-name="atomstress-$number-$(cksum <<<"$dir" | cut -d' ' -f1)" \
      "$0" --job "$dir" "$number" "$@" >&2 &
  done
  wait
  gather "$dir"
}

# gather DIR writes the report, and returns the gravest status of any node.
gather() {
  local dir=$1 number=0 node status statuses=' ' results=()
  for node in "${nodes[@]}"; do
    number=$((number + 1))
    status=$(status_of "$dir/$number")
    case $status in
      0) echo "$node: done; see $dir/$number.log" ;;
      1) echo "$node: regression; see $dir/$number.log" ;;
      3) echo "$node: violation or hang; see $dir/$number.log" ;;
      4) echo "$node: could not be checked; see $dir/$number.log" ;;
      130 | 143) status=143 && echo "$node: not finished; give the same command again" ;;
      none) status=2 && echo "$node: the job did not start; see Slurm's message above" ;;
      *) status=2 && echo "$node: failed: $(tail -n 1 "$dir/$number.log")" ;;
    esac
    statuses+="$status "
    while IFS= read -r -d '' result; do
      if (($(count_series "${result%/*}") > 0)); then results+=("$result"); fi
    done < <(find "$dir/$number" -name result.jsonl -print0 2>/dev/null | sort -z)
  done
  if ((${#results[@]} > 0)); then
    "$atomstress" report --out "$dir/report.html" "${results[@]}" || statuses+="$? "
  fi
  for status in 3 1 2 143 4; do
    if [[ $statuses == *" $status "* ]]; then return "$status"; fi
  done
}

case ${1-}/${3-} in
  --job/*) job "${@:2}" ;;
  */sweep | */check) submit "$@" ;;
  *) die "usage: slurm.sh DIR NODES sweep|check [FLAG...]" ;;
esac
