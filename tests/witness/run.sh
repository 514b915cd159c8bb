#!/usr/bin/env bash
# Records the results of this machine's GPU. Usage: run.sh [FOLDER], by default the current folder.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
nvcc -O2 -arch=native -o "$scratch/witness" "$here/witness.cu" -lcuda
"$here/witness-cases" "$scratch"
for cases in "$scratch"/*.cases; do
  "$scratch/witness" "$cases" "${cases%.cases}.bin"
done
mv "$scratch"/*.bin "${1:-.}"
