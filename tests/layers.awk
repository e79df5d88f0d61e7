# Checks that no header includes one of a higher layer; docs/architecture.md has the table.
# A helper in cusp/detail/ is as high as what it includes. cusp/legacy/ only adds old names.
# usage: awk -f layers.awk HEADER...
function own_layer(path) {
  sub(/^cusp\//, "", path)
  if (path ~ /^(io|gallery|interop|distributed|print)[\/.]/) return 6
  if (path ~ /^(krylov|precond|relaxation|eigen|graph|multilevel|(block_)?monitor|solver_status)[\/.]/) return 5
  if (path ~ /^(multiply|products|optimized?|triangular(_solve)?|elementwise|transpose|assemble|spgemm_plan)[\/.]/) return 4
  if (path ~ /^([a-z]+_matrix|convert|conversion|format_utils|verify|linear_operator|row_share)[\/.]/) return 3
  if (path ~ /^(blas|lapack|copy|sort)[\/.]/) return 2
  if (path ~ /^(array[12]d(_view)?|iterator|small_vector|functional)[\/.]/) return 1
  return 0
}

function layer(path,    count, k, targets, highest) {
  if (path !~ /^cusp\/detail\//) return own_layer(path)
  count = split(includes[path], targets, " ")
  for (k = 1; k <= count; ++k) if (layer(targets[k]) > highest) highest = layer(targets[k])
  return highest + 0
}

match($0, /^# *include <cusp\/[^>]*/) && FILENAME !~ /legacy/ {
  includes[FILENAME] = includes[FILENAME] " " substr($0, index($0, "<") + 1, RLENGTH - index($0, "<"))
}

END {
  for (path in includes) headers[++total] = path
  for (h = 1; h <= total; ++h) {
    count = split(includes[headers[h]], included, " ")
    for (k = 1; k <= count; ++k) {
      if (layer(included[k]) <= layer(headers[h])) continue
      printf "%s (layer %d) includes %s (layer %d)\n", headers[h], layer(headers[h]), included[k], layer(included[k])
      failed = 1
    }
  }
  exit failed
}
