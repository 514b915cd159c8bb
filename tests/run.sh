#!/usr/bin/env bash
# Runs cutex's tests on this machine's GPU and CPU. A missing GPU is a failure.
#   run.sh [FILTER]     the tests
#   run.sh --sanitize   the GPU's tests, with fewer random cases, under compute-sanitizer's memcheck and racecheck
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export CUTEX_REQUIRE_GPU=1 CUTEX_PROGRAMS=$here
"$here/cutex" --device cuda info | head -n 2

if [[ ${1:-} != --sanitize ]]; then
  exec "$here/devices" "$@"
fi
for tool in memcheck racecheck; do
  # One test has the driver refuse an allocation and one its PTX, which the sanitizer would report.
  # The tests and their cases take turns, because racecheck loses track of launches from many threads.
  CUTEX_QUICK=1 RAYON_NUM_THREADS=1 compute-sanitizer --tool "$tool" --error-exitcode 1 --target-processes all \
    "$here/devices" --test-threads 1 --skip driver_refuses ::cuda
done
