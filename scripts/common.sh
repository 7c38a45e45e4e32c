# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts, which use its variables and run in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Where `make tools` puts what comes from conda-forge.
tools=${WEFT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/weft-tools}
vulkan_tools=$tools/vulkan
lint_tools=$tools/lint

vulkan_packages=(libvulkan1 mesa-vulkan-drivers vulkan-validationlayers spirv-tools)
windows_packages=(gcc-mingw-w64-x86-64 wine wine64 xvfb xauth)
metal_packages=(clang-19 libclang-rt-19-dev g++)
arm64_packages=(qemu-user lld-19 libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross)
mingw=x86_64-w64-mingw32-gcc

heading() { printf '\n== %s\n' "$*"; }

die() {
	echo "$*" >&2
	exit 1
}

# apt_install PACKAGE... installs those that are missing, and says so.
apt_install() {
	if ! command -v apt-get >/dev/null; then
		echo "There is no apt here. Install this system's form of: $*" >&2
		return 1
	fi
	local package missing=() as_root=()
	for package; do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
	done
	[[ ${#missing[@]} -gt 0 ]] || return 0

	heading "Installing with apt: ${missing[*]}"
	[[ $EUID -eq 0 ]] || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq || echo "Carrying on with the package lists as they are." >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# lavapipe PREFIX prints the manifest of the software Vulkan driver that is installed there, or fails.
lavapipe() {
	compgen -G "$1/share/vulkan/icd.d/lvp_icd.$(uname -m).json" || compgen -G "$1/share/vulkan/icd.d/lvp_icd.json"
}

# use_lavapipe PREFIX makes that driver the only one.
use_lavapipe() {
	VK_ICD_FILENAMES=$(lavapipe "$1") || die "There is no lavapipe in $1. Run: make tools"
	export VK_ICD_FILENAMES VK_DRIVER_FILES=$VK_ICD_FILENAMES
}

# Tests keep out of the cache of pipelines and profiles in the home folder.
export WEFT_CACHE_DIR=off
