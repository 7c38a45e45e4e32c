#!/usr/bin/env bash
# Checks the Go and Python sources.
source "$(dirname "$0")/common.sh"

PATH=$lint_tools/bin:$PATH
for tool in golangci-lint ruff mypy; do
	command -v "$tool" >/dev/null || die "$tool is missing. Run: make tools"
done
sources() { git ls-files --cached --others --exclude-standard -z "$1"; }

heading gofmt
unformatted=$(sources '*.go' | xargs -0 gofmt -l)
[[ -z $unformatted ]] || die "Not formatted: $unformatted"

heading golangci-lint
golangci-lint run --allow-parallel-runners ./...

for system in linux windows darwin; do
	heading "go vet for $system"
	GOOS=$system CGO_ENABLED=0 go vet ./...
done

heading "ruff and mypy"
sources '*.py' | xargs -0 -r ruff check
sources '*.py' | xargs -0 -r mypy --ignore-missing-imports --disallow-untyped-defs
