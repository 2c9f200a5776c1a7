#!/bin/sh
# build.sh SOURCE BUILD [OPTION...]: configures a Meson project if need be, and builds it.
set -eu
source=$1 build=$2
shift 2
if [ ! -f "$build/build.ninja" ] || [ "$(cat "$build/options.txt" 2>/dev/null)" != "$*" ]; then
    rm -rf "$build/meson-private"
    log=$(meson setup "$build" "$source" "$@" 2>&1) || { echo "$log" >&2; exit 1; }
    printf '%s' "$*" > "$build/options.txt"
fi
ninja -C "$build"
