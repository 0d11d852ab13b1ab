#!/bin/sh
# Runs each fuzz target whose "folder/name" fits a regular expression, for a time each.
# Usage: scripts/fuzz.sh TIME [PATTERN]
set -eu
failed=
for target in $(grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's|[^/]*:func ||' | grep -E "${2:-.}" | sort); do
	echo "== $target"
	go test "${target%/*}" -run '^$' -fuzz "^${target##*/}\$" -fuzztime "$1" -fuzzminimizetime 5s || failed="$failed $target"
done
[ -z "$failed" ] || { echo "failed:$failed"; exit 1; }
