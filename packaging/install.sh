#!/bin/sh
# Usage: install.sh BINARY PREFIX [NATIVE]
# Puts BINARY, the man page and the completions under PREFIX. BINARY may be
# another platform's, so the texts come from NATIVE, by default bin/gostream.
set -eu
umask 022

binary=$1 prefix=$2 native=${3:-bin/gostream}

generate() {
	file=$prefix/share/$1
	shift
	mkdir -p "$(dirname "$file")"
	"$native" "$@" >"$file"
}

mkdir -p "$prefix/bin"
install -m 755 "$binary" "$prefix/bin/gostream"
generate man/man1/gostream.1 man
generate bash-completion/completions/gostream completion bash
generate zsh/site-functions/_gostream completion zsh
generate fish/vendor_completions.d/gostream.fish completion fish
