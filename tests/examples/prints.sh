#!/usr/bin/env bash
# prints.sh PROGRAM FILE: whether the program prints what the file holds.
output=$("$1") || exit
diff <(echo "$output") "$2"
