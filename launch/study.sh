#!/usr/bin/env bash
# One of the papers' comparisons: trains each variant with each seed, then scores them all. Run it again to resume.
#
#   launch/study.sh c2p-ablation RESIDE/ITS RESIDE/SOTS/indoor runs/ablation [--config.KEY=VALUE ...]
#
# SIZE=brief or SIZE=small trains small networks in place of the paper's. SEEDS="0 1" is the default.
set -euo pipefail

usage() {
    echo "usage: $0 {c2p,cmt}-{ablation,plugins} TRAINING_DATA TEST_DATA OUT [--config.KEY=VALUE ...]" >&2
    exit 2
}
(($# >= 4)) || usage
study=$1 training_data=$2 test_data=$3 out=$4
shift 4
flags=("$@") scored=()

# variant NAME CONFIG PRESET [KEY=VALUE ...]
variant() {
    local name=$1 config=$2:${SIZE:-paper}+$3 seed settings=()
    for setting in "${@:4}"; do settings+=("--config.$setting"); done
    for seed in ${SEEDS:-0 1}; do
        jaxdehaze train --config "$config" --workdir "$out/$name-$seed" --config.train.seed="$seed" \
            --config.data.root="$training_data" --config.data.test="$test_data" \
            ${settings[@]+"${settings[@]}"} ${flags[@]+"${flags[@]}"}
        scored+=(--model "$out/$name-$seed")
    done
}

case $study in
c2p-ablation)
    for preset in ffanet fdu pdu non_consensual consensual self_paced curricular; do
        variant "$preset" c2p "$preset"
    done
    ;;
cmt-ablation)
    for preset in base haze_aware transformer contrastive; do
        variant "$preset" cmt "$preset"
    done
    ;;
c2p-plugins)
    for network in gcanet griddehazenet ffanet; do
        for loss in none non_consensual consensual self_paced curricular; do
            variant "$network-$loss" c2p paper model.name="$network" loss.curricular.variant="$loss"
        done
    done
    ;;
cmt-plugins)
    for network in gcanet c2pnet; do
        variant "$network" cmt transformer model.name="$network"
        variant "$network-transformer" cmt transformer model.name="$network" model.multiscale_transformer=true
    done
    for network in griddehazenet ffanet; do
        variant "$network" cmt transformer model.name="$network"
        variant "$network-contrastive" cmt contrastive model.name="$network"
    done
    ;;
*) usage ;;
esac

jaxdehaze eval "$test_data" "${scored[@]}" --metrics psnr,ssim --table "$out/scores.csv" --overwrite
