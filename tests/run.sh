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
  # One test has the driver refuse an allocation, which the sanitizer would report.
  CUTEX_QUICK=1 compute-sanitizer --tool "$tool" --error-exitcode 1 --target-processes all \
    "$here/devices" --format terse --skip driver_refuses ::cuda
done
