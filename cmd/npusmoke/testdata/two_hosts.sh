#!/usr/bin/env bash
# Runs a script as the host 10.77.0.1, beside a second one that `on_worker COMMAND` reaches.
# Both are in namespaces of their own with no route out, since Ray listens on every interface and looks for the internet.
set -eu
if [[ $$ != 1 ]]; then
	((EUID == 0)) || user=(--user --map-root-user)
	exec unshare "${user[@]}" --pid --fork --kill-child --mount-proc --net bash "$0" "$@"
fi
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mount -t sysfs sysfs /sys
mkdir /run/tmp
ip netns add worker
ip link add va type veth peer name vb netns worker
ip address add 10.77.0.1/24 dev va
ip -n worker address add 10.77.0.2/24 dev vb
for link in lo va; do ip link set $link up; done
for link in lo vb; do ip -n worker link set $link up; done
export TMPDIR=/run/tmp NPUSMOKE_STATE_DIR=/run/tmp/state

on_worker() {
	# shellcheck disable=SC2016 # for the inner shell
	ip netns exec worker bash -ec 'mount -t tmpfs tmpfs /run/tmp; mount -t tmpfs tmpfs /dev/shm; exec "$@"' worker "$@"
}

# await CONDITION gives up after three minutes.
await() {
	for _ in {1..1800}; do
		if eval "$1" &>/dev/null; then return; fi
		sleep .1
	done
	echo "gave up waiting for: $1"
	exit 1
}

# running NAME succeeds if a process has that name.
running() { grep -qsx "$1" /proc/[0-9]*/comm; }
export -f await running

set +e
eval "$1"
