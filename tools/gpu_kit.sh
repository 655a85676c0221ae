#!/bin/sh
# The GPU kit's only command. It works wherever the kit is unpacked.
set -eu
kit=$(dirname "$(readlink -f "$0")")
# Containers often have the driver and no loader.
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$kit/loader"
command=${1:-help}
[ $# -eq 0 ] || shift

case $command in
  conform) exec "$kit/tenon/lib/tenon-conform" vulkan --onnx-data "$kit/onnx-cases" "$@" ;;
  bench) PYTHONPATH="$kit${PYTHONPATH:+:$PYTHONPATH}" exec python3 -m bench.gpu --tenon "$kit/tenon/bin/tenon" "$@" ;;
  tenon) exec "$kit/tenon/bin/tenon" "$@" ;;
  *)
    echo "usage: $0 conform|bench|tenon ...     Each takes --help."
    exit 2
    ;;
esac
