#!/usr/bin/env bash
# cluster.sh DIR NODE COMMAND... runs COMMAND beside a private one-node Slurm.
#
# Start it in new network, host name and process namespaces. The daemons then
# have only the loopback interface, and end when COMMAND does.
set -euo pipefail
dir=$1 node=$2
shift 2

hostname "$node"
ip link set lo up
# glibc resolves no IPv4 address while 127.0.0.1 is the only one configured.
ip address add 127.0.0.2/8 dev lo

mkdir -p "$dir"/{state,spool}
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
AuthInfo=socket=$dir/munge.socket,cred_expire=5
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
CONF
# No plugin above uses cgroups, but the version 2 plugin would look for systemd.
echo CgroupPlugin=cgroup/v1 >"$dir/cgroup.conf"

mungekey --create --keyfile="$dir/munge.key"
munged --force --origin=127.0.0.1 --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
  --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
slurmctld -D >"$dir/slurmctld.log" 2>&1 &
slurmd -D >"$dir/slurmd.log" 2>&1 &
until [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; do
  if ((SECONDS > 90)); then
    tail -n 20 "$dir"/*.log
    exit 125
  fi
  sleep 0.5
done
"$@"
