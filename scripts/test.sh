#!/usr/bin/env bash
# Runs the quick tier, or the full one if CI is "true".
#
# To run some steps alone, name them: scripts/test.sh validation race
# WEFT_TEST_PACKAGES narrows the packages that they test.
source "$(dirname "$0")/common.sh"

read -ra all_packages <<<"${WEFT_TEST_PACKAGES:-./...}"
read -ra hal_packages <<<"${WEFT_TEST_PACKAGES:-./hal ./internal/hal/...}"
on_any_gpu='. ./cmd/... ./tests/language ./tests/parity ./hal ./internal/probe ./internal/weights ./kernels/... ./chain/... ./model/... ./examples/...'
read -ra on_vulkan <<<"${WEFT_TEST_PACKAGES:-$on_any_gpu ./internal/hal/vulkan/...}"
read -ra on_metal <<<"${WEFT_TEST_PACKAGES:-$on_any_gpu ./tests/faults ./tests/soak ./tests/docs/... ./internal/hal/metal}"
read -ra kernel_packages <<<"${WEFT_TEST_PACKAGES:-. ./internal/probe ./internal/hal/vulkan ./tests/language ./tests/parity}"
read -ra parity_packages <<<"${WEFT_TEST_PACKAGES:-./tests/parity ./chain}"

# Metal has steps of its own, which bring the emulator.
[[ $(uname) == Darwin ]] || export WEFT_TEST_BACKENDS=${WEFT_TEST_BACKENDS:-cpu,vulkan,wgpu}
emulator=()
tier=()

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ -d $vulkan_tools ]]; then
	export PATH=$vulkan_tools/bin:$PATH WEFT_VULKAN_INCLUDE=$vulkan_tools/include
fi

# go_test ARGUMENT... is `go test` with a summary that names what was skipped. A
# message from the validation layer fails it. Go's cache cannot see which driver is chosen, so it is off.
# Vetting is left to `make lint`.
go_test() {
	"${emulator[@]}" go test -json -count=1 -vet=off -timeout 30m "${tier[@]}" "$@" |
		go run ./tools/testsummary -forbid 'Validation (Error|Warning|Performance)|VUID-|SYNC-HAZARD'
}

# go_test_arm64 ARGUMENT... is go_test for an emulated Arm processor.
go_test_arm64() {
	emulator=(env GOARCH=arm64 CGO_ENABLED=0)
	go_test -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' "$@"
}

# use_current_lavapipe WIDTH runs only the Vulkan backend, without cgo, on vectors of WIDTH bits.
use_current_lavapipe() {
	use_lavapipe "$vulkan_tools"
	export CGO_ENABLED=0 WEFT_TEST_BACKENDS=vulkan LP_NATIVE_VECTOR_WIDTH=$1 WEFT_TEST_SUBGROUP=$(($1 / 32))
	[[ $1 != 256 ]] || export WEFT_TEST_MATRICES=1
}

step_default() {
	heading "Every package, on this machine's own drivers"
	[[ $(go env CGO_ENABLED) == 1 ]] || echo "Skipped: the wgpu backend, which needs cgo and so a C compiler."
	local costly='/(chain|kernels|model|tests/parity)$' packages
	if [[ -n ${WEFT_TEST_PACKAGES:-} || ${WEFT_TEST_BACKENDS:-} != *vulkan,wgpu ]]; then
		go_test "${all_packages[@]}"
		return
	fi
	# Each of the two backends would have lavapipe compile all of their kernels.
	echo "Skipped: wgpu in chain, kernels, model and tests/parity. The tests of cmd/weft run every kernel and some models on it."
	mapfile -t packages < <(go list ./... | grep -Ev "$costly")
	go_test "${packages[@]}"
	mapfile -t packages < <(go list ./... | grep -E "$costly" | sort -r)
	WEFT_TEST_BACKENDS=${WEFT_TEST_BACKENDS%,wgpu} go_test "${packages[@]}"
}

step_debian() {
	heading "Every package, with cgo, on the system's lavapipe"
	use_lavapipe /usr
	CGO_ENABLED=1 go_test "${all_packages[@]}"
}

on_width() {
	heading "Vulkan on conda-forge's lavapipe, with subgroups of $(($1 / 32))"
	use_current_lavapipe "$1"
	go_test "${@:2}" "${on_vulkan[@]}"
}
step_subgroups8() { on_width 256; }

# These tests run the table's kernels again through the command, or use no subgroups.
on_other_width() {
	WEFT_TEST_ROUNDS=${WEFT_TEST_ROUNDS:-2} on_width "$1" -skip '^Test(Apply|MinimalWebGPU|ATableOf300MiB|EdgeTiles|F16Views|GridsPast65535)'
}
step_subgroups4() { on_other_width 128; }

# lavapipe builds pipelines four times as slowly at this width, and whole models would only add shapes.
step_subgroups16() {
	on_vulkan=("${kernel_packages[@]}")
	on_other_width 512
}

# lavapipe takes seconds to compile each matrix kernel, so the quick tier tries few.
step_matrices() {
	heading "The main matmuls and attentions on the matrix units of conda-forge's lavapipe"
	use_current_lavapipe 256
	go_test -run 'TestNoFeatureIsMasked|TestTable/vulkan/cases/(matmul_affine4|attention_full|attention_causal)' ./tests/parity
}

step_driver_validation() {
	heading "The Vulkan driver under the system's validation layer"
	use_lavapipe /usr
	export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
	export VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
	go_test ./internal/hal/vulkan
}

step_validation() {
	heading "The GPU packages under conda-forge's validation layer"
	use_current_lavapipe 256
	# The manifest names its library without a folder, which would find the system's.
	sed "s|\"libVkLayer|\"$vulkan_tools/lib/libVkLayer|" \
		"$vulkan_tools/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json" >"$scratch/layer.json"
	export VK_LAYER_PATH=$scratch VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
	export VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true VK_KHRONOS_VALIDATION_REPORT_FLAGS=error,warn,perf
	go_test "${on_vulkan[@]}"
}

# use_metal PROFILE LANES runs only the Metal backend, without cgo, on the emulator.
use_metal() {
	export CGO_ENABLED=0 WEFT_TEST_BACKENDS=metal METALSIM_PROFILE=$1 METALSIM_LANES=$2
	[[ $1 == paravirtual ]] || export WEFT_TEST_MATRICES=1
	emulator=(tests/metalsim/run)
}

step_metal_table() {
	heading "The parity table and the decoder on an emulated M1"
	use_metal m1 ascending
	go_test -run 'TestTable|TestNoFeatureIsMasked|TestPiecesAgreeWithFloat64' "${parity_packages[@]}"
}

step_metal() {
	heading "The GPU packages on an emulated M1"
	use_metal m1 ascending
	go_test "${on_metal[@]}"
}

step_metal_descending() {
	heading "Parity on an emulated M3, with the lanes in descending order"
	use_metal m3 descending
	go_test -skip TestGridsPast65535 "${parity_packages[@]}"
}

on_profile() {
	heading "The parity table on the emulated Mac named $1"
	use_metal "$1" ascending
	go_test -run 'TestTable|TestNoFeatureIsMasked' ./tests/parity
}
step_metal_layout() { on_profile other-layout; }
step_metal_paravirtual() { on_profile paravirtual; }

# weft asks for safe math. This shows that ordinary results would survive a compiler that ignored it.
step_metal_fast_math() {
	heading "weft check on an emulated M1, with fast math forced on"
	use_metal m1 ascending
	METALSIM_FAST_MATH=1 "${emulator[@]}" go run ./cmd/weft check --backend metal
}

step_metal_arm64() {
	heading "The Metal driver and weft check for arm64, under qemu"
	use_metal m1 ascending
	emulator+=(--arm64)
	go_test ./internal/hal/metal/...
	"${emulator[@]}" go run ./cmd/weft check --backend metal
}

# The other steps reach only the fastest of the CPU's loops through whole operations.
step_cpu_loops() {
	export CGO_ENABLED=0 WEFT_TEST_BACKENDS=cpu
	for missing in avx512f avx2; do
		heading "The parity table on a processor without $missing"
		GODEBUG=cpu.$missing=off go_test -run TestTable ./tests/parity
	done
}

step_neon() {
	heading "The CPU's NEON loops, under qemu"
	go_test_arm64 ./internal/simd ./internal/hostmul
}

step_neon_table() {
	heading "The parity table on the CPU's NEON loops, under qemu"
	WEFT_TEST_BACKENDS=cpu go_test_arm64 -short -run TestTable ./tests/parity
}

step_peers() {
	heading "The comparison with peers, when a process fails"
	python3 -B tools/peers/test_failures.py
}

step_race() {
	heading "The HAL, chains and conversations under the race detector"
	use_lavapipe /usr
	CGO_ENABLED=1 go_test -race "${hal_packages[@]}"
	CGO_ENABLED=1 WEFT_TEST_BACKENDS=cpu go_test -race -run 'SideBySide|AFault|Cancelling|Conversation' ./chain ./model
	CGO_ENABLED=1 go_test -race -short -run Concurrent ./tests/soak
	# The detector empties sync.Pools at random, so that each of purego's calls may allocate.
	use_metal m1 ascending
	CGO_ENABLED=1 go_test -race -skip TestReplayAllocates ./hal ./internal/hal/metal
	CGO_ENABLED=1 go_test -race -short -run Concurrent ./tests/soak
}

checksums() { git ls-files --cached --others --exclude-standard -z | xargs -0 sha256sum 2>&1 || true; }

step_generate() {
	heading "Generated files are current"
	checksums >"$scratch/before"
	go generate "${all_packages[@]}"
	checksums | diff "$scratch/before" - || die "go generate changed the files above. Commit them."
}

step_cross() {
	for target in windows/amd64 windows/arm64 darwin/arm64 darwin/amd64 linux/arm64; do
		heading "Building for $target without cgo"
		GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0 go build "${all_packages[@]}"
	done
	heading "Building for windows/amd64 with wgpu"
	GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CC=$mingw go build "${all_packages[@]}"
}

step_fallback() {
	heading "Broken Vulkan loaders and drivers, without cgo"
	CGO_ENABLED=0 go_test -run Vulkan ./tests/fallback
}

step_consumer() { scripts/test-consumer.sh; }

step_windows() { make --no-print-directory test-windows; }

# Each step has a shell of its own, so that its environment ends with it.
run_steps() {
	for step; do
		declare -F "step_$step" >/dev/null || die "There is no step named $step."
		local begun=$SECONDS
		("step_$step")
		echo "The step $step took $((SECONDS - begun)) s."
	done
}

quick_tier() {
	tier=(-short)
	apt_install "${vulkan_packages[@]}" || echo "Carrying on: the tests that need them will say so."
	apt_install "${metal_packages[@]}" "${arm64_packages[@]}" || echo "Carrying on: the Metal emulator may be missing."
	run_steps default
	if tests/metalsim/run true; then
		run_steps metal_table
	else
		heading "Skipped: the parity table on emulated Metal, for the reason above"
	fi
	if command -v qemu-aarch64 >/dev/null; then
		run_steps neon
	else
		heading "Skipped: the CPU's NEON loops, which need qemu-user"
	fi
	if lavapipe /usr >/dev/null && compgen -G '/usr/share/vulkan/explicit_layer.d/*khronos_validation.json' >/dev/null; then
		run_steps driver_validation
	else
		heading "Skipped: the run under the validation layer, which needs the layer and lavapipe"
	fi
	if lavapipe "$vulkan_tools" >/dev/null; then
		run_steps matrices
	else
		heading "Skipped: the matrix kernels on conda-forge's lavapipe, which 'make tools' installs"
	fi
	heading "The quick tier passed. CI=true adds what -short skipped, more random shapes, more subgroup sizes and Macs, the race detector, go generate, cross-builds and Wine."
}

if [[ $# -gt 0 ]]; then
	run_steps "$@"
elif [[ ${CI:-} == true ]]; then
	scripts/install-tools.sh
	# The step validation is subgroups8 with the layer.
	run_steps generate debian subgroups4 subgroups16 validation
	run_steps metal metal_descending metal_layout metal_paravirtual metal_fast_math metal_arm64
	run_steps cpu_loops neon neon_table peers race fallback consumer cross windows
	heading "The full tier passed."
else
	quick_tier
fi
