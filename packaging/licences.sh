#!/bin/sh
# Usage: licences.sh BINARY PREFIX
# Puts the terms of the libraries inside BINARY under PREFIX.
set -eu

contents=$(go version -m "$1")
modules=$(echo "$contents" | awk '$1 == "dep" { print $2 }' | xargs go list -m -f '{{.Path}} {{.Dir}}')
mkdir -p "$2/share/doc/gostream"
echo "$modules" | while read -r module folder; do
	printf '\n==== %s\n\n' "$module"
	find "$folder" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) |
		sort | while read -r file; do cat "$file"; done
done >"$2/share/doc/gostream/third-party-licences.txt"
