#!/bin/sh
# Installs packages of NVIDIA's from conda-forge into a folder, without their hundreds of MB of dependencies.
# Usage: fetch-cuda.sh FOLDER PACKAGE...
set -eu
folder=$1
shift

if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The CUDA stand-ins are built on x86-64 Linux, and this is $(uname -sm)." >&2
    exit 1
fi
for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
        rm -rf "$folder"
        exec "$tool" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge --no-deps "$@"
    fi
done
echo "The CUDA stand-ins need NVIDIA's headers and tools from conda-forge: $*" >&2
echo "Install micromamba, mamba or conda, and run make again." >&2
exit 1
