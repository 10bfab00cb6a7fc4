#!/usr/bin/env bash
# Install the benchmark peers that package registries carry. Safe to re-run.
# usage: setup.sh DIR     (needs micromamba)
set -euo pipefail
dir=$(realpath -m "${1:?usage: setup.sh DIR}")
mkdir -p "$dir"

if [ ! -e "$dir/renv/.done" ]; then
  micromamba create -y -p "$dir/renv" -c conda-forge 'r-base=4.5' 'libblas=*=*openblas' \
    r-jsonlite r-rhpcblasctl r-glmnet r-bglr r-rrblup r-gaston
  touch "$dir/renv/.done"
fi

venv() {  # venv NAME PACKAGE...
  local env=$dir/$1; shift
  [ -e "$env/.done" ] && return
  python3 -m venv "$env"
  "$env/bin/pip" install -q --no-compile bed-reader pandas threadpoolctl "$@"
  touch "$env/.done"
}
venv py scikit-learn janusx
venv py-adelie adelie  # apart: it pins numpy<2, whose old BLAS would slow the others

echo "peers ready in $dir after ${SECONDS}s"
