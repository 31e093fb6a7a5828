#!/bin/sh
# Usage: dist.sh VERSION OS-ARCH...
# Packs each bin/OS-ARCH/gostream into dist/. Needs git, GNU tar, dpkg-deb and Python with venv.
set -eu
umask 022

version=$1
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
# Files are dated by the commit, so that packing it again gives the same bytes.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH

pack_archive() {
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
		--mode=go-w -czf "dist/$1.tar.gz" "$1"
}

pack_deb() {
	root=$stage/deb-$2
	mkdir -p "$root/DEBIAN"
	cp -R "$stage/$1" "$root/usr"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root/usr/share/man/man1/gostream.1"
	cat >"$root/DEBIAN/control" <<-END
		Package: gostream
		Version: $version
		Architecture: $2
		Maintainer: gostream maintainers
		Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
		Section: utils
		Priority: optional
		Description: run Hadoop Streaming jobs without Hadoop
		 Runs a mapper and a reducer, written in any language, on all cores of one
		 machine or on a Slurm cluster, with Hadoop's options and Hadoop's output.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/gostream_${version}_$2.deb"
}

pack_wheel() {
	GOSTREAM_WHEEL_PLATFORM=$1 "$stage/venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .
}

python3 -m venv "$stage/venv"
rm -rf dist
mkdir dist
for platform; do
	name=gostream-$version-$platform
	packaging/install.sh "bin/$platform/gostream" "$stage/$name"
	packaging/licences.sh "bin/$platform/gostream" "$stage/$name"
	doc=$stage/$name/share/doc/gostream
	git archive HEAD README.md CHANGELOG.md docs examples ':!*.go' ':!*.gitignore' | tar -C "$doc" -x --no-same-permissions
	pack_archive "$name"
	pack_wheel "$platform"
	case $platform in
	linux-*) pack_deb "$name" "${platform#linux-}" ;;
	esac
done
cd dist
sha256sum gostream* >SHA256SUMS
