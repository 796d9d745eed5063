#!/usr/bin/env bash
# Measures what recording costs, and how far recordings of one program lie apart.
# Usage: steadiness.sh MPIREPLAY [STEPS]. Needs Open MPI, LAMMPS, jq and two idle cores.
set -euo pipefail
mpireplay=$(realpath "$1") steps=${2:-200} programs=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

mpirun=(mpirun.openmpi --allow-run-as-root --mca btl "self,vader" --mca oob_tcp_if_include lo)
lammps=("${mpirun[@]}" -np 2 lmp -in "$programs/melt.lammps" -var steps "$steps" -log none)

record() { "$mpireplay" record --force -o trace "$@" 2>/dev/null; }
loop_time() { awk '/^Loop time/ { print $4 }'; }
median() { sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }
makespan() { "$mpireplay" run trace --format json | jq .makespan; }
spread() { jq -rs '"\(.) s, \((max / min - 1) * 10000 | round / 100) % apart"'; }

mpicc.openmpi -O2 "$programs/call_cost.c" -o call_cost
echo "ns a call, with 0, 5 and 50 us of work between calls"
echo "  plain     $("${mpirun[@]}" -np 1 ./call_cost)"
echo "  recorded  $(record -- "${mpirun[@]}" -np 1 ./call_cost)"

for _ in 1 2 3 4 5 6 7; do
    "${lammps[@]}" | loop_time >>plain
    record -- "${lammps[@]}" | loop_time >>recorded
    makespan >>single
done
jq -rn --argjson plain "$(median <plain)" --argjson recorded "$(median <recorded)" \
    '"LAMMPS, median of 7 loops: \($plain) s plain, \($recorded) s recorded, " +
     "\(($recorded / $plain - 1) * 10000 | round / 100) % more"'
echo "five single recordings: $(head -5 single | spread)"

for _ in 1 2 3 4 5; do
    record --repeat 3 -- "${lammps[@]}" >/dev/null
    makespan >>repeated
done
echo "five with --repeat 3:   $(spread <repeated)"
