#!/usr/bin/env bash
# prints.sh FILE COMMAND...: whether the command prints what the file holds.
output=$("${@:2}") || exit
diff <(echo "$output") "$1"
