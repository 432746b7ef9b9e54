#!/bin/sh
# Prints C that holds files as a table of InputFile: embed.sh TABLE FILE...
set -eu
table=$1
shift
echo '#include "compiler/compiler.h"'
number=0
for file; do
    echo "static const uint8_t file${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done
echo "const InputFile ${table}[] = {"
number=0
for file; do
    echo "{\"$file\", .content = {file$number, sizeof file$number - 1}},"
    number=$((number + 1))
done
echo '{0}};'
echo "const size_t ${table}_count = $#;"
