# Runs under busybox in the emulated server. Each case leaves NAME (the result),
# NAME.log and NAME.status in /out, and guest_linux_test.go judges them.
cd /out
tiny="fetch-add --variants tuned --no-profile --no-plots"
cgroups=/sys/fs/cgroup
enter='' # A command prefix that confines the next sweeps.

# start NAME FLAG... begins a sweep, and finish waits for it.
start() {
  name=$1
  shift
  echo "$(cut -d. -f1 /proc/uptime) s: $name"
  $enter atomstress sweep --out "$name" "$@" >"$name.log" 2>&1 &
  parent=$!
}
finish() {
  wait $parent
  echo $? >"$name.status"
}
# sweep names no --time, which a slow emulator could have refused.
sweep() {
  start "$@" $tiny --runs 1
  finish
}

# look lists what the kernel knows of the sweep: each thread's CPUs, and each
# mapping that has a memory policy.
look() {
  child=$(grep -l "^PPid:.$parent\$" /proc/[1-9][0-9]*/status 2>/dev/null | cut -d/ -f3)
  [ -n "$child" ] || return
  echo "pid $child"
  awk '/^Cpus_allowed_list/ { print "parent", $2 }' /proc/$parent/task/*/status
  awk '/^Cpus_allowed_list/ { print "child", $2 }' /proc/$child/task/*/status
  awk '$2 != "default" { print "memory", $0 }' /proc/$child/numa_maps
}

# settle PINNED waits for a child that has pinned so many threads, has bound its
# memory and has stopped changing, and saves a look at it in NAME.proc.
settle() {
  last=''
  while kill -0 $parent 2>/dev/null; do
    now=$(look 2>/dev/null)
    if [ "$now" = "$last" ] && echo "$now" | grep -q '^memory.* N[0-9]' &&
      [ "$(echo "$now" | grep -c '^child [0-9]*$')" -ge "$1" ]; then
      break
    fi
    last=$now
    sleep 1
  done
  echo "$now" >"$name.proc"
}

# observe PINNED NAME FLAG... looks at a long sweep from outside, and ends it.
observe() {
  pinned=$1
  shift
  start "$@" $tiny --runs 1 --time 5m
  settle "$pinned"
  kill $parent
  finish
}

placements() {
  node=$1
  atomstress topo --json >topo.json
  sweep places-kernel --workers 4 --place compact,cores,spread,none
  sweep places-go --workers 4 --place compact,cores,spread,none --sched go
  sweep memory --workers 2 --place spread --mem "$(seq -s, 0 "$node"),interleave"
  sweep socket --workers 2 --sockets "$node"
  observe 4 watch-kernel-spread --workers 4 --place spread --mem "$node"
  observe 4 watch-kernel-cores --workers 4 --place cores --mem interleave
  observe 4 watch-kernel-compact --workers 4 --place compact
  observe 0 watch-go-spread --workers 4 --place spread --sched go --mem "$node"
  observe 0 watch-go-cores --workers 4 --place cores --sched go --mem interleave
  observe 0 watch-go-compact --workers 4 --place compact --sched go
}

# limits needs two sockets of four CPUs.
limits() {
  atomstress c2c --cpus 0-2,4 --parallel 1 --out c2c >c2c.log 2>&1
  echo $? >c2c.status

  enter='taskset -c 1'
  sweep taskset --workers 3 --place spread,none
  observe 3 watch-taskset-kernel --workers 3 --place spread
  observe 3 watch-taskset-go --workers 3 --place none --sched go
  sweep forbidden --workers 1 --cpus 0

  echo '+cpuset +cpu' >$cgroups/cgroup.subtree_control
  mkdir -p $cgroups/set $cgroups/quota/job
  echo 'echo $$ >$1/cgroup.procs; shift; exec "$@"' >/tmp/enter

  echo 2,4-5 >$cgroups/set/cpuset.cpus
  echo 1 >$cgroups/set/cpuset.mems
  enter="sh /tmp/enter $cgroups/set"
  sweep cpuset --workers 4
  sweep cpuset-memory --workers 1 --mem 0
  sweep cpuset-whole --workers 1 --whole-machine

  # The quota is on the parent of the sweep's own cgroup.
  echo '100000 100000' >$cgroups/quota/cpu.max
  enter="sh /tmp/enter $cgroups/quota/job"
  sweep quota --workers 8 --slice 500ms
  sweep quota-whole --workers 1 --whole-machine
  enter=''

  # CPU 4 goes away under a child that would run for minutes, and then under a
  # sweep of many short children that has already saved some.
  start offline-kernel $tiny --workers 2 --place spread --runs 1 --time 5m
  settle 2
  unplug
  start offline-go $tiny --workers 2 --place spread --sched go --runs 100 --time 100s
  until grep -qs '"kind":"series"' offline-go/result.jsonl || ! kill -0 $parent; do sleep 0.3; done
  unplug
}

unplug() {
  echo 0 >/sys/devices/system/cpu/cpu4/online
  finish
  atomstress topo --json >offline.json
  echo 1 >/sys/devices/system/cpu/cpu4/online
}

for step in "$@"; do $step; done
