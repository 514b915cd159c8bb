#!/usr/bin/env bash
# Runs cutex's tests on this machine's GPU and CPU. A missing GPU is a failure.
# Run one suite at a time, on a GPU that nothing else uses: the stress tests measure its free memory, and fill it.
#   run.sh [FILTER]     the tests
#   run.sh --python     the Python package's tests, which need pytest, SciPy, h5py, tifffile, Pillow, CuPy and PyTorch
#   run.sh --sanitize   the GPU's tests, with fewer random cases, under compute-sanitizer's memcheck and racecheck
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export CUTEX_REQUIRE_GPU=1 CUTEX_PROGRAMS=$here
"$here/cutex" --device cuda info | head -n 2

if [[ ${1:-} == --python ]]; then
  PYTHONPATH=$here/python exec python3 -m pytest -p no:cacheprovider "$here/source/crates/cutex-py/tests" "${@:2}"
fi
if [[ ${1:-} != --sanitize ]]; then
  "$here/devices" "$@"
  # The path of a device without memory pools.
  [[ $# -gt 0 ]] || for file in copies ordering pool; do CUTEX_MEMORY_POOL=0 "$here/devices" --skip ::cpu --skip ::deferred $file::; done
  exit
fi
sanitize() {
  # Some tests have the driver refuse a call on purpose, which the sanitizer would report. The huge ones, and the one
  # of a tenth of the memory, have more launches than it can follow in minutes. It also makes the host wait for them.
  CUTEX_QUICK=1 RAYON_NUM_THREADS=1 compute-sanitizer --tool "$1" --error-exitcode 1 --target-processes all \
    "$here/devices" --test-threads 1 --skip driver_refuses --skip huge --skip a_tenth --skip runs_ahead "${@:2}" ::cuda
}
sanitize memcheck
# racecheck loses track of launches that several host threads make at once. That test has no shared memory.
# The examples' solvers would take it many minutes; the checking CPU device looks for their races.
sanitize racecheck --skip host_threads --skip the_examples_run
