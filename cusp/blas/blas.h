/// \file
/// All of `cusp::blas`.
#pragma once

#include <cusp/blas/reductions.h>
#include <cusp/blas/updates.h>
