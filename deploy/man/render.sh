#!/bin/sh
# Prints a manual page: render.sh TEMPLATE PROGRAM VERSION
# The lines @HELP@ and @COMMANDS@ become the program's own --help, so the two cannot differ.
set -eu
program=$2

verbatim() {
    help=$("$program" "$@")
    echo .nf
    printf '%s\n' "$help" | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./'
    echo .fi
}

time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
sed -e "s/@VERSION@/$3/" -e "s/@DATE@/$(date -u -d "@$time" +%F)/" "$1" | while IFS= read -r line; do
    case $line in
    @HELP@) verbatim --help ;;
    @COMMANDS@)
        for command in $("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
            echo ".SS $command"
            verbatim "$command" --help
        done
        ;;
    *) printf '%s\n' "$line" ;;
    esac
done
