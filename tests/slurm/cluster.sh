#!/bin/bash
# A real one-node SLURM for tests. It needs root, and Debian's packages slurm-wlm, munge and iproute2.
#   cluster.sh run COMMAND...        starts it, runs the command beside it, and stops it
#   cluster.sh start-controller      for such a command, after it has ended slurmctld
# Everything runs in a network namespace of its own that has only lo, and the daemons bind 127.0.0.1 there.
# No cgroup is touched, so SLURM enforces no memory limit. Only the processes that it started are ended.
set -eu
inside() { nsenter --net="/proc/$(cat "$S/holder.pid")/ns/net" "$@"; }
start() {
  local name=$1; shift
  setsid nsenter --net="/proc/$(cat "$S/holder.pid")/ns/net" "$@" </dev/null >>"$S/$name.out" 2>&1 &
  echo $! >"$S/$name.pid"
}
down() {
  kill -CONT "$(cat "$S/slurmctld.pid")" && inside scancel --user=root || true
  for _ in $(seq 40); do [ -z "$(inside squeue -h)" ] && break; sleep 1; done
  for name in slurmd slurmctld munged holder; do kill "$(cat "$S/$name.pid")" || true; sleep 1; done
  rm -r "$S"
}

if [ "$1" = start-controller ]; then
  S=$(dirname "$SLURM_CONF")
  start slurmctld slurmctld -D
  exit
fi
shift
if [ "$(id -u)" != 0 ] || ! hash slurmctld slurmd munged ip 2>/dev/null; then
  echo "This needs root, and: apt-get install --no-install-recommends slurm-wlm munge iproute2" >&2
  exit 2
fi
S=$(mktemp -d)
export SLURM_CONF=$S/slurm.conf
mkdir "$S"/{state,spool,munge}; chmod 755 "$S" "$S/munge"
(umask 077; head -c 128 /dev/urandom >"$S/munge/key")
HOST=$(hostname -s)   # must resolve to 127.0.0.1, for NoInAddrAny
cat >"$SLURM_CONF" <<CONF
ClusterName=trial
SlurmctldHost=$HOST(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$S/munge/socket
StateSaveLocation=$S/state
SlurmdSpoolDir=$S/spool
SlurmctldPidFile=$S/slurmctld.own
SlurmdPidFile=$S/slurmd.own
SlurmctldLogFile=$S/slurmctld.log
SlurmdLogFile=$S/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$S/jobs.txt
ProctrackType=proctrack/${PROCTRACK:-linuxproc}
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=2
ReturnToService=2
DefMemPerCPU=500
NodeName=$HOST NodeAddr=127.0.0.1 CPUs=32 RealMemory=64000 State=UNKNOWN
PartitionName=main Nodes=$HOST Default=YES MaxTime=INFINITE State=UP
PartitionName=debug Nodes=$HOST MaxTime=00:30:00 State=UP
PartitionName=small Nodes=$HOST MaxTime=INFINITE MaxCPUsPerNode=1 State=UP
PartitionName=closed Nodes=$HOST MaxTime=INFINITE State=DOWN
CONF
setsid unshare --net sleep 86400 </dev/null >/dev/null 2>&1 &
echo $! >"$S/holder.pid"; sleep 0.5
# The next two commands must never reach the machine's own network.
until [ "$(readlink "/proc/$(cat "$S/holder.pid")/ns/net")" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.1; done
inside ip link set lo up
inside ip addr add 127.0.0.2/8 dev lo   # SLURM resolves with AI_ADDRCONFIG, which ignores 127.0.0.1
trap down EXIT
start munged munged --foreground --force --key-file="$S/munge/key" --socket="$S/munge/socket" \
  --pid-file="$S/munge/pid" --seed-file="$S/munge/seed"
sleep 1
start slurmctld slurmctld -D -c
start slurmd slurmd -D -c
for _ in $(seq 30); do inside sinfo -h -o %T 2>/dev/null | grep -qx idle && break; sleep 1; done
inside env TEST_SLURM="$S" "$@"
