#!/usr/bin/env bash
# Builds the peers with nvcc, runs cutex beside them, and prints a table of ratios for each compiler's module.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cuda=$(dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")")
nvcc -O3 -arch=native --shared --compiler-options -fPIC -o "$scratch/libpeers.so" "$here/peers.cu" "$here/twins.cu" \
  -lcuda -lnppig -lnppc --linker-options -rpath="$cuda/lib64"
for program in "$here"/bench-*; do
  "$program" "$scratch/libpeers.so" "${program##*/bench-}"
done
