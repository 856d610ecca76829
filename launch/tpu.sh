#!/usr/bin/env bash
# Installs this checkout on every host of a TPU VM or pod, and starts training there. Run it again to resume.
# The data must be at the same path on every host. The log is ~/jaxdehaze.log on each.
#
#   launch/tpu.sh my-tpu europe-west4-b --config c2p:paper --config.data.root=/mnt/ITS \
#       --config.train.batch_size=32 --workdir gs://my-bucket/its
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 TPU_NAME ZONE --config CONFIG[:PRESET] [flags of jaxdehaze train]" >&2
    exit 2
fi
name=$1 every_host=(--zone="$2" --worker=all)
shift 2

staging=$(mktemp -d)
trap 'rm -r "$staging"' EXIT
git -C "$(dirname "$0")/.." archive --output="$staging/jaxdehaze.tar.gz" --prefix=jaxdehaze/ HEAD
gcloud compute tpus tpu-vm scp "$staging/jaxdehaze.tar.gz" "$name:" "${every_host[@]}"

# uv brings its own Python, since the images' can be older than 3.14.
gcloud compute tpus tpu-vm ssh "$name" "${every_host[@]}" --command="python3 -m pip install --user uv \
&& python3 -m uv venv --allow-existing --python 3.14 jaxdehaze-env \
&& python3 -m uv pip install --python jaxdehaze-env './jaxdehaze.tar.gz[tpu,gcs]'"

gcloud compute tpus tpu-vm ssh "$name" "${every_host[@]}" --command="nohup jaxdehaze-env/bin/jaxdehaze train \
--coordinator auto $(printf '%q ' "$@") >> jaxdehaze.log 2>&1 < /dev/null &"
