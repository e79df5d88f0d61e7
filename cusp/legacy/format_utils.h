/// \file
/// The names that CUSP 0.4 had in `cusp::detail`.
#pragma once

#include <cusp/format_utils.h>
#include <cusp/sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

using cusp::extract_diagonal;
using cusp::indices_to_offsets;
using cusp::offsets_to_indices;
using cusp::sort_by_row;
using cusp::sort_by_row_and_column;

CUSP_NAMESPACE_END
