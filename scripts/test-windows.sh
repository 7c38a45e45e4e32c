#!/usr/bin/env bash
# Builds weft for Windows, without cgo and with wgpu, and runs `weft check` under Wine.
source "$(dirname "$0")/common.sh"

apt_install "${vulkan_packages[@]}" "${windows_packages[@]}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GOOS=windows GOARCH=amd64

heading "Windows without cgo, on Vulkan"
CGO_ENABLED=0 go build -o "$scratch/weft.exe" ./cmd/weft
scripts/wine.sh "$scratch/weft.exe" check --backend vulkan

heading "Windows with cgo, on wgpu"
CGO_ENABLED=1 CC=$mingw go build -o "$scratch/weft-wgpu.exe" ./cmd/weft
scripts/wine.sh "$scratch/weft-wgpu.exe" check --backend wgpu
