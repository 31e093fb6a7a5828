#!/bin/sh
# Usage: build.sh FILE
# Compiles gostream for $GOOS and $GOARCH. It is not in the Makefile because pip's users may have no make.
set -eu

# shellcheck source=/dev/null
. packaging/tags.env
CGO_ENABLED=0 go build -trimpath -buildvcs=false -tags "$TAGS" \
	-ldflags "-s -w -X gostream/internal/cli.Version=$(sh packaging/version.sh)" -o "$1" ./cmd/gostream
