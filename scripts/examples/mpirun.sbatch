#!/usr/bin/env bash
# Runs a program under mpirun, and stops it two minutes before the time limit, so that it can save.
#
#   sbatch mpirun.sbatch md_comm -in in.melt --output melt.h5
#
# With srun none of this is needed: ask for --signal=USR1@120, and Slurm signals the ranks. But the
# ranks that mpirun starts on its own node are in no job step, and some mpiruns do not pass SIGUSR1
# on. So this shell takes the signal (B:) and gives it to those ranks, which tell all the others.
#SBATCH --job-name=quern
#SBATCH --ntasks=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
set -uo pipefail

# Load the compiler, MPI and HDF5 modules that Quern was built with here, and put its bin/ on PATH.
program=$(command -v "${1:?name a program}") || { echo "cannot find the program $1" >&2 && exit 1; }

ranks_under() {
    local child
    for child in $(pgrep -P "$1"); do
        if [[ /proc/$child/exe -ef $program ]]; then echo "$child"; else ranks_under "$child"; fi
    done
}

mpirun "$program" "${@:2}" &
launcher=$!

# An mpirun that has no ranks under it started them through Slurm, and must pass the signal on.
pass_signal_on() {
    local ranks
    mapfile -t ranks < <(ranks_under $launcher)
    kill -USR1 "${ranks[@]:-$launcher}"
}
trap pass_signal_on USR1

# A signal ends a wait early, and the job must last until the ranks have saved.
while kill -0 $launcher 2>/dev/null; do wait $launcher; done
wait $launcher
