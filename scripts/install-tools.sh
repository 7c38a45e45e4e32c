#!/usr/bin/env bash
# Installs what `make lint` and the full tier need. What is already there is left alone.
source "$(dirname "$0")/common.sh"

# conda_install PREFIX PACKAGE... makes an environment, unless it was made from the same list.
conda_install() {
	local prefix=$1
	shift
	[[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null || die "micromamba is not on the PATH. It is needed to install from conda-forge: $*"

	heading "Installing from conda-forge into $prefix: $*"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
	echo "$*" >"$prefix/installed"
}

apt_install gcc libc6-dev "${vulkan_packages[@]}" "${windows_packages[@]}" \
	"${metal_packages[@]}" "${arm64_packages[@]}" clang-format-19 clang-tidy-19

# Unlike Debian 12's, these know cooperative matrices.
conda_install "$vulkan_tools" mesa-lavapipe=26.2.3 spirv-tools=2026.4 \
	libvulkan-headers=1.4.341.0 vulkan-validation-layers=1.4.341.0
# mypy needs numpy to check annotations of arrays.
conda_install "$lint_tools" golangci-lint=2.12.2 ruff=0.16.9 mypy=2.3.0 numpy=2.4.6 shellcheck=0.11.0 actionlint=1.7.12
