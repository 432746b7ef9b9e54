#!/bin/sh
# Starts a daemon, builds an example through it and replays it: demo.sh BUILD EXAMPLE
set -eu
build=$1
example=$2
out=$build/demo
name=$(basename "$example")
mkdir -p "$out"
: >"$out/address"
unset NESCD_TOKEN

"$build/nescd" --listen 127.0.0.1:0 --cache "$out/cache.db" >"$out/address" 2>"$out/nescd.log" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"' EXIT
trap 'exit 1' INT TERM
until server=$(sed -n 's/^listening on //p' "$out/address") && [ -n "$server" ]; do
    kill -0 "$daemon" 2>/dev/null || { cat "$out/nescd.log" >&2 && exit 1; }
    sleep 0.05
done
echo "nescd is listening on $server"

"$build/nescd-client" build "$example" --server "$server" -o "$out/$name.nes"
"$build/nescd-client" replay "$example" --server "$server" --frames 300 \
    --screenshot "$out/$name.png"
echo "ROM:        $out/$name.nes"
echo "Screenshot: $out/$name.png"
