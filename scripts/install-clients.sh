#!/bin/sh
# Installs mrjob, Luigi, pyarrow, DuckDB and fastavro for the integration tests, and strace, each only once.
# mrjob imports modules that Python 3.12 dropped, so $PYTHON (default python3) must be older.
set -eu

if ! command -v strace >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends strace
fi

python=${PYTHON:-python3}
tools=${GOSTREAM_TEST_TOOLS:-$HOME/.cache/gostream-test}

dir=$tools/tables
if [ ! -e "$dir/installed" ]; then
	echo "installing pyarrow, DuckDB and fastavro in $dir"
	"$python" -m venv --clear "$dir"
	# The last three are fastavro's codecs.
	"$dir/bin/pip" install -q --disable-pip-version-check pyarrow==27.0.0 duckdb==2.0.1 fastavro==1.16.0 \
		cramjam==2.15.1 backports.zstd==1.9.0 lz4==4.4.5
	touch "$dir/installed"
fi

dir=$tools/clients
[ ! -e "$dir/installed" ] || exit 0
if ! "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; then
	echo "mrjob needs Python 3.11 or older: name one in PYTHON" >&2
	exit 1
fi
echo "installing mrjob and Luigi in $dir"
"$python" -m venv --clear "$dir"
# The wheels of Luigi 3.7.3 and 3.8.1 lack mrrunner.py, without which luigi.contrib.hadoop cannot be imported.
"$dir/bin/pip" install -q --disable-pip-version-check mrjob==0.7.4 luigi==3.6.0
touch "$dir/installed"
