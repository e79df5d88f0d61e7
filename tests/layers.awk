# Checks where each header stands; docs/architecture.md has the rules and the table of layers.
# usage: awk -f layers.awk HEADER...
function layer(path) {
  sub(/^cusp\//, "", path)
  if (path ~ /^(c_api|compiled)[\/.]/ || path ~ /^interop\/(detail\/)?eigen_solver/) return 9
  if (path ~ /^(distributed\/(detail\/)?)?solver[\/._]/ && path !~ /^solver_status/) return 8
  if (path ~ /^(distributed\/(detail\/)?)?eigen(_engine)?\.h/) return 8
  if (path ~ /^batch_solver[\/.]/) return 8
  if (path ~ /^distributed\/detail\/same_options\.h/) return 8
  if (path ~ /^eigen\/(detail\/choice\/|(engine|hints|options|parse|report)\.h)/) return 8
  if (path ~ /^(io|gallery|interop|distributed|print)[\/.]/) return 7
  if (path ~ /^(krylov|precond|relaxation|eigen|multilevel|any_operator)[\/.]/) return 6
  if (path ~ /^((block_)?monitor|solver_status)\.h/) return 6
  if (path ~ /^(graph|direct_solver)[\/.]/) return 5
  if (path ~ /^(multiply|optimize|triangular_solve|elementwise|transpose|assemble|spgemm_plan)[\/.]/) return 4
  if (path ~ /^detail\/operator\//) return 4
  if (path ~ /^([a-z]+_matrix|convert|format_utils|verify|linear_operator|row_share|detail\/matrix)[\/.]/) return 3
  if (path ~ /^(blas|lapack|copy|sort)[\/.]/) return 2
  if (path ~ /^(array[12]d(_view)?|iterator|small_vector|functional|detail\/array)[\/.]/) return 1
  return 0
}

function is_internal(path) { return path ~ /\/detail\// }

# The paths under detail/ that CUSP's users include.
function is_old_path(path) { return path ~ /^cusp\/detail\/(format|format_utils|lu|matrix_base)\.h$/ }

# These only add old names, so they are outside the layers.
function is_legacy(path) { return path ~ /^cusp\/legacy\// || is_old_path(path) }

function refuse(path, cause) {
  print path ": " cause
  failed = 1
}

FNR == 1 { has_file_tag[FILENAME] = $0 == "/// \\file" }
FNR == 2 { has_summary[FILENAME] = $0 ~ /^\/\/\/ [A-Za-z]/ }
/^CUSP_NAMESPACE_BEGIN/ { opens[FILENAME] = 1 }

# A header offers a name if it opens a public namespace, or documents something in a detail one.
/^CUSP_NAMESPACE_BEGIN/ && !/\(detail/ || FNR > 4 && /^\/\/\/ / { offers[FILENAME] = 1 }

match($0, /^# *include <cusp\/[^>]*/) && !is_legacy(FILENAME) {
  included = substr($0, index($0, "<") + 1, RLENGTH - index($0, "<"))
  if (!is_legacy(included) && layer(included) > layer(FILENAME))
    refuse(FILENAME, "layer " layer(FILENAME) " includes " included " of layer " layer(included))
}

END {
  for (path in has_file_tag) {
    if (is_old_path(path)) {
      if (opens[path]) refuse(path, "an old path may only forward")
    } else if (is_internal(path)) {
      if (has_file_tag[path]) refuse(path, "a documented header belongs outside detail/")
    } else if (opens[path] && !offers[path] && !is_legacy(path)) {
      refuse(path, "it offers no public name, so it belongs in a detail/ folder")
    } else if (!has_file_tag[path] || !has_summary[path]) {
      refuse(path, "a public header begins with '/// \\file' and a summary")
    }
  }
  exit failed
}
