#!/bin/sh
# Installs the Debian packages that are missing: setup.sh [build|test|develop] [PACKAGE...]
set -eu
case ${1:-test} in
build) groups=build ;;
test) groups='build|test' ;;
develop) groups='build|test|develop' ;;
*) echo "usage: $0 [build|test|develop] [PACKAGE...]" >&2 && exit 2 ;;
esac
[ $# = 0 ] || shift
wanted=$(sed -En "s/^($groups): //p" "$(dirname "$0")/packages.txt" | tr '\n' ' ')$*
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install the equivalents of: $wanted" >&2
    exit 1
fi

set --
for package in $wanted; do
    # shellcheck disable=SC2016 # the format is dpkg's
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}
echo "Installing $*"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
