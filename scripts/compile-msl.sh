#!/usr/bin/env bash
# Compiles every kernel in msl/, and the compiler's test output, with Apple's compiler, which needs a Mac with Xcode.
source "$(dirname "$0")/common.sh"

command -v xcrun >/dev/null || die "There is no xcrun here. This needs a Mac with Xcode."

failures=0
compile() {
	echo "$*"
	xcrun -sdk macosx metal -std=metal3.1 -fno-fast-math -c "$@" -o /dev/null || failures=$((failures + 1))
}

for kernel in msl/*.metal msl/generated/*.metal internal/shader/msl/testdata/golden/*.metal; do
	compile "$kernel"
	# A hand-written kernel's constants are switches that default to 0.
	while read -r switch; do
		compile "$kernel" "-D$switch=1"
	done < <(sed -n 's/^#ifndef //p' "$kernel")
done
[[ $failures -eq 0 ]] || die "$failures did not compile."
