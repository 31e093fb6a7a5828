#!/bin/sh
# Installs the servers that the integration tests start, each only once.
# Usage: install-servers.sh [hdfs] [kerberos] [s3] [azure] [gcs]   (default: all)
# Needs a JDK with mvn, micromamba, npm and go.
set -eu

tools=${GOSTREAM_TEST_TOOLS:-$HOME/.cache/gostream-test}
pom=$(cd "$(dirname "$0")/.." && pwd)/internal/testkit/testservers/hdfs/pom.xml

install_hdfs() { mvn -B -q -f "$pom" dependency:copy-dependencies -DoutputDirectory="$1"; }
install_kerberos() { micromamba create -q -y -p "$1" -c conda-forge 'krb5>=1.20'; }
install_s3() { micromamba create -q -y -p "$1" -c conda-forge 'seaweedfs>=4.18'; }
install_azure() { npm install --silent --ignore-scripts --prefix "$1" azurite@3.35.0; }
install_gcs() { GOBIN=$1 go install github.com/fsouza/fake-gcs-server@v1.56.1; }

[ $# -gt 0 ] || set -- hdfs kerberos s3 azure gcs
mkdir -p "$tools"
for server; do
	case $server in
	hdfs | kerberos | s3 | azure | gcs) ;;
	*) echo "unknown server $server: choose from hdfs, kerberos, s3, azure and gcs" >&2 && exit 2 ;;
	esac
	[ ! -e "$tools/$server/installed" ] || continue
	echo "installing $server in $tools/$server"
	rm -rf "${tools:?}/$server"
	"install_$server" "$tools/$server"
	touch "$tools/$server/installed"
done
