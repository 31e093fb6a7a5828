#!/bin/sh
# Installs the one-node Kubernetes that the integration tests start. Run it as root.
set -eu

exec "$(dirname "$0")/kubernetes.sh" install "${GOSTREAM_TEST_TOOLS:-$HOME/.cache/gostream-test}/kubernetes"
