#!/usr/bin/awk -f
# What join does, for groups whose first line is "KEY<tab>!NAME".
BEGIN { FS = "\t" }
$1 != key { key = $1; row = $0; after = length(key) + 1; next }
{ print row substr($0, after) }
