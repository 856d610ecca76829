#!/usr/bin/env bash
# Trains on this machine's GPUs or processor, then scores the result. Run it again to resume.
#
#   launch/local.sh c2p:paper RESIDE/ITS RESIDE/SOTS/indoor runs/its [--config.KEY=VALUE ...]
set -euo pipefail

if (($# < 4)); then
    echo "usage: $0 CONFIG[:PRESET] TRAINING_DATA TEST_DATA WORKDIR [--config.KEY=VALUE ...]" >&2
    exit 2
fi
config=$1 training_data=$2 test_data=$3 workdir=$4
shift 4

jaxdehaze train --config "$config" --workdir "$workdir" \
    --config.data.root="$training_data" --config.data.test="$test_data" "$@"
jaxdehaze eval "$test_data" --model "$workdir" --model none
