#!/usr/bin/env bash
# Runs the standard suite, or QUERN_SUITE, under Slurm, and compares it with an earlier run if given.
#
#   sbatch [--nodes=N] quern.sbatch RESULTS [BASELINE]
#
# A job that meets its time limit resumes when it is submitted again with the same RESULTS. The
# report is written even if a case fails, and the job then fails too.
#SBATCH --job-name=quern
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:45:00
set -uo pipefail

# Load the compiler, MPI and HDF5 modules that Quern was built with here, and put its bin/ on PATH.
quern run --suite "${QUERN_SUITE:-standard}" --launcher srun --out "${1:?name a folder for the results}"
status=$?
# Bad input, a finished run or a signal: there is nothing new to report.
((status <= 1)) || exit $status

# The job has the first status that is not 0.
step() { "$@" || status=$((status ? status : $?)); }
step quern report --out "$1/report.html" ${2:+--base "$2"} "$1"
if (($# > 1)); then step quern compare "$2" "$1"; fi
exit $status
