#!/usr/bin/env bash
# Builds the peers with nvcc, runs cutex beside them, and prints tables of ratios for each compiler's module.
#   run.sh [kernels|resample|tomo|fourier|cleaning|package|compilers|files] [ARGUMENTS OF THAT SCRIPT]
# resample and package need CuPy, PyTorch and SciPy, tomo needs CuPy and ASTRA, and fourier needs those and ToMoBAR.
# cleaning needs those and httomolibgpu. compilers needs CuPy and both modules. files needs h5py, tifffile and 20 GB in /dev/shm.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
part=${1:-all}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [[ $part == all || $part == kernels || $part == resample ]]; then
  cuda=$(dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")")
  nvcc -O3 -arch=native --shared --compiler-options -fPIC -o "$scratch/libpeers.so" "$here/peers.cu" "$here/twins.cu" "$here/cub.cu" \
    -lcuda -lnppig -lnppc --linker-options -rpath="$cuda/lib64"
fi
for program in "$here"/bench-*; do
  compiler=${program##*/bench-}
  export PYTHONPATH=$here/python-$compiler${PYTHONPATH:+:$PYTHONPATH}
  case $part in all | package) python3 "$here/package.py" "$program" ;; esac
  case $part in all | kernels) "$program" "$scratch/libpeers.so" "$compiler" ;; esac
  case $part in all | resample) python3 "$here/resample.py" "$scratch/libpeers.so" "${@:2}" ;; esac
  case $part in all | tomo) python3 "$here/tomo.py" "${@:2}" ;; esac
  case $part in all | fourier) python3 "$here/fourier.py" ;; esac
  case $part in all | cleaning) python3 "$here/cleaning.py" ;; esac
done
case $part in all | files) python3 "$here/files.py" "$here/cutex" "${@:2}" ;; esac
if [[ $part == compilers || ($part == all && -d $here/python-cuda-builder) ]]; then
  python3 "$here/compilers.py" "$here/python-rustc" "$here/python-cuda-builder"
fi
