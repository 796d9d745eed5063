#!/usr/bin/env bash
# Records two versions of an MPI program, replays both on a cluster, and fails if the second is slower
# or sends more. Both are recorded here, so the speed of this machine cancels out.
# Usage: record-and-gate.sh BEFORE.c AFTER.c. MPICC and MPIRUN name the compiler and the launcher.
set -euo pipefail
read -ra mpirun <<<"${MPIRUN:-mpirun --oversubscribe}"
cluster=(--platform ethernet-10g --ranks-per-node 1)

record() {
    "${MPICC:-mpicc}" -O2 -g "$2" -o "$1.program"
    mpireplay record --force --repeat 3 -o "$1" -- "${mpirun[@]}" -np 4 "./$1.program"
}

record before "$1"
record after "$2"
mpireplay run before "${cluster[@]}" -o before.json
# Messages and bytes have no noise, so they may not grow at all.
mpireplay run after "${cluster[@]}" -o after.json --junit gates.xml \
    --baseline before.json --max-regression "${MAX_REGRESSION:-5}" --max-traffic-regression 0
