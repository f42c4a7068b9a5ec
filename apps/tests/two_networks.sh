#!/usr/bin/env bash
# Spreads ranks over two new network namespaces, joined by one cable, so that they talk by TCP as two
# nodes would. It needs root, and leaves the host's network alone.
#
#   two_networks.sh MPIEXEC ARGUMENT...     with Open MPI 4's mpiexec
set -euo pipefail

case ${1:-} in
10.0.0.2) # mpiexec's remote shell
    exec nsenter --target "$SECOND_NODE" --net --uts sh -c "${*:2}"
    ;;
--inside) ;;
*) exec unshare --net --uts "$0" --inside "$@" ;;
esac

unshare --net --uts sleep 600 &
export SECOND_NODE=$!
trap 'kill $SECOND_NODE' EXIT
while [[ /proc/$SECOND_NODE/ns/net -ef /proc/self/ns/net ]]; do sleep 0.01; done
ip link add first type veth peer name second netns "$SECOND_NODE"
connect() { echo "hostname $1; ip link set lo up; ip address add $2/24 dev $1; ip link set $1 up"; }
sh -ec "$(connect first 10.0.0.1)"
nsenter --target "$SECOND_NODE" --net --uts sh -ec "$(connect second 10.0.0.2)"

OMPI_MCA_btl=self,tcp "$2" --mca plm_rsh_agent "$0" --host 10.0.0.1:8,10.0.0.2:8 --map-by node "${@:3}"
