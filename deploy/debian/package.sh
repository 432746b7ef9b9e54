#!/bin/sh
# Packages the programs in BUILD with debhelper, outside the sources: package.sh BUILD VERSION
set -eu
if ! command -v dh >/dev/null; then
    echo "Making a package needs debhelper: run 'make setup deb'." >&2
    exit 1
fi
build=$(realpath "$1")
version=$2
stage=$build/deb/nescd
rm -rf "$build/deb"
mkdir -p "$stage/debian"
cp deploy/debian/control deploy/debian/rules deploy/debian/nescd.* "$stage/debian"
cp deploy/systemd/nescd.sysusers "$stage/debian"
{
    cat LICENSE
    printf '\nThe runtime and the templates, which end up in games:\n\n'
    cat runtime/LICENSE
} >"$stage/debian/copyright"

time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
cat >"$stage/debian/changelog" <<END
nescd ($version) unstable; urgency=medium

  * The changes of each version are in CHANGELOG.md.

 -- $(sed -n 's/^Maintainer: //p' deploy/debian/control)  $(date -Ru -d "@$time")
END

export NESCD_SOURCE="$PWD" NESCD_BUILD="$1"
cd "$stage"
unset MAKEFLAGS MAKELEVEL
# Debian would ask for build-essential, and so for a C++ compiler.
dpkg-buildpackage --build=binary --no-sign --no-check-builddeps >"$build/deb/log" 2>&1 ||
    { cat "$build/deb/log" >&2 && exit 1; }
package=nescd_${version}_$(dpkg --print-architecture).deb
mv "$build/deb/$package" "$build"
echo "$build/$package"
