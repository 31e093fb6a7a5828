#!/bin/sh
# Runs the conformance cases on real Hadoop. Arguments go to go test, as in
# `conformance-on-hadoop.sh -run Conformance/keys`.
set -eu

cd "$(dirname "$0")/.."
export GOSTREAM_TEST_TOOLS="${GOSTREAM_TEST_TOOLS:-$HOME/.cache/gostream-test}"
scripts/install-hadoop.sh
go test -tags realhadoop,urfave_cli_no_docs -count=1 -timeout=2h ./integration/hadoop "$@"
