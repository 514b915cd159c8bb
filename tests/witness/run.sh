#!/usr/bin/env bash
# Records what this machine's GPU answers. Usage: run.sh [FILE], by default witness.bin in the current folder.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
nvcc -O2 -arch=native -o "$scratch/witness" "$here/witness.cu"
"$here/witness-cases" "$scratch/cases.bin"
"$scratch/witness" "$scratch/cases.bin" "$scratch/witness.bin"
mv "$scratch/witness.bin" "${1:-witness.bin}"
