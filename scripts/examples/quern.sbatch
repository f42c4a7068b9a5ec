#!/usr/bin/env bash
# Runs the standard suite under Slurm, and compares it with an earlier run if one is given.
#
#   sbatch quern.sbatch RESULTS [BASELINE]
#
# A job that meets its time limit resumes when it is submitted again with the same RESULTS.
#SBATCH --job-name=quern
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:45:00
set -euo pipefail

# Load the compiler, MPI and HDF5 modules that Quern was built with here, and put its bin/ on PATH.
quern run --suite standard --launcher srun --out "$1"
quern report --out "$1/report.html" "$@"
if (($# > 1)); then quern compare "$2" "$1"; fi
