#!/bin/sh
# Installs the web page's libraries from its lock file, and Debian's Node.js if there is no other.
set -eu
cd "$(dirname "$0")/../clients/web"
command -v npm >/dev/null || ../../deploy/setup.sh build nodejs npm
installed=node_modules/.installed-lock.json
cmp -s package-lock.json $installed && exit
npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
cp package-lock.json $installed
