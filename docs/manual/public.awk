# Shows Doxygen what a header offers, line for line. It blanks the detail namespaces, except for the
# documented bases whose members users see, and files the rest under its layer's topic.
function topic(path) {
  sub(/^.*cusp\//, "", path)
  if (path ~ /^legacy\//) return "legacy"
  if (path ~ /^(c_api|compiled)/) return "compiled"
  if (path ~ /^(direct_|batch_)?solver[\/.]/) return "choice"
  if (path ~ /^eigen\.h/) return "eigen"
  if (path ~ /^(io\/|gallery\/|print|row_share)/) return "files"
  if (path ~ /^(interop|distributed|krylov|eigen|graph)\//) return substr(path, 1, index(path, "/") - 1)
  if (path ~ /^((block_)?monitor|solver_status|(linear|any)_operator)/) return "krylov"
  if (path ~ /^(precond|relaxation|multilevel)/) return "precond"
  if (path ~ /^(multiply|optimize|triangular|elementwise|transpose|assemble|spgemm_plan)/) return "operations"
  if (path ~ /^([a-z]+_matrix|matrix_base|convert|format|verify)/) return "formats"
  if (path ~ /^(blas|lapack|copy|sort)/) return "dense"
  if (path ~ /^(array|iterator|small_vector|functional|uninitialized|complex)/) return "arrays"
  return "system"
}

# Only a public header has a \file line.
FNR == 1 && /\\file/ {
  open_topic = " /** \\addtogroup " topic(FILENAME) "_topic */ /** \\{ */"
  close_topic = "/** \\} */ "
}

# The members of a \name group take its title as their own text. Doxygen would lose that in templates.
/^ *\/\/\/ \\name / { title = substr($0, index($0, "name ") + 5); indent = index($0, "/") }
/^ *\/\/\/ \\}/ { title = "" }
title != "" && !/^ *\/\// {
  starts = is_between && match($0, /[^ }]/) == indent
  is_between = $0 == "" || $0 ~ /[;}]( +\/\/.*)?$/
  if (starts) $0 = "/** " title ". */ " $0
}
/^ *\/\/\// { is_between = /\\{$/ }

# Doxygen 1.9 takes `namespace a::b` only for namespaces that are also declared one inside another.
/^CUSP_NAMESPACE_BEGIN_IN/ {
  opened = "cusp::" substr($0, 25, length($0) - 25)
  $0 = "namespace " opened " {"
  depth = split(opened, names, "::")
  for (k = depth; k > 0; --k) declared = " namespace " names[k] " {" (k < depth ? declared : "") "}"
}
/^CUSP_NAMESPACE_END/ {
  $0 = $0 declared
  declared = ""
}

/^struct cusp::detail::/, /^};/ { print ""; next }
/^namespace cusp::detail.* {$/ { in_detail = 1; print; next }
in_detail && /^CUSP_NAMESPACE_END/ { in_detail = 0; print; next }
in_detail {
  if ($0 ~ /^\/\/\/ /) is_documented = 1
  print is_documented ? $0 : ""
  if ($0 ~ /^};?$/) is_documented = 0
  next
}
/^(CUSP_NAMESPACE_BEGIN|namespace .* {$)/ { print $0 open_topic; next }
/^(CUSP_NAMESPACE_END|}  \/\/ namespace)/ { print close_topic $0; next }
{ print }
