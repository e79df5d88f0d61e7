/// \file
/// All of `cusp::blas`; the same as `cusp/blas/blas.h`.
#pragma once

#include <cusp/blas/blas.h>
