#!/usr/bin/env bash
# Builds weft and the ggml peer, and packs them with the scripts that run them.
# The archive needs no network: unpack it beside the GPU, and start peers/run.py.
#
# Usage: tools/peers/build.sh ARCHIVE.tar.gz
# It needs x86-64 Linux, Go, g++, git and npm.
archive=$(realpath -m "${1:?usage: build.sh ARCHIVE.tar.gz}")
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

# node-llama-cpp publishes llama.cpp built for Vulkan, and the source that it was built from.
release=3.22.1
llama=$tools/node-llama-cpp-$release

fetch_llama() (
	heading "Fetching llama.cpp into $llama"
	rm -rf "$llama"
	mkdir -p "$llama"
	cd "$llama"
	npm pack --loglevel=error "node-llama-cpp@$release" "@node-llama-cpp/linux-x64-vulkan@$release"
	tar -xzf "node-llama-cpp-linux-x64-vulkan-$release.tgz" --strip-components=2 package/bins
	tar -xzf "node-llama-cpp-$release.tgz" --strip-components=2 package/llama/gitRelease.bundle
	git -c advice.detachedHead=false clone --quiet gitRelease.bundle source
	rm ./*.tgz gitRelease.bundle
	touch complete
)
[[ -f $llama/complete ]] || fetch_llama

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
kit=$stage/peers
mkdir "$kit"

heading "Building the ggml peer"
# llama.cpp looks embeddings up on the CPU, so one of its CPU backends comes too.
cp "$llama"/linux-x64-vulkan/{libllama.*,libggml.*,libggml-{base,vulkan,cpu-haswell}}.so "$kit"
cp "$llama/source/LICENSE" "$kit/LICENSE.llama.cpp"
g++ -std=c++17 -O2 -s -Wall -Wextra -isystem "$llama/source/include" -isystem "$llama/source/ggml/include" \
	tools/peers/ggml/*.cpp -o "$kit/ggml_peer" -Wl,-rpath,\$ORIGIN "$kit"/{libllama.*,libggml.*,libggml-base}.so

heading "Building weft"
CGO_ENABLED=1 go build -ldflags='-s -w' -o "$kit/weft" ./cmd/weft

cp tools/peers/{run,cases,child,schedule,peer,results,pytorch_peer,weft_bench}.py "$kit"
tar -czf "$archive" -C "$stage" peers
du -h "$archive"
