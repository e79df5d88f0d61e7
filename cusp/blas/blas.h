/// \file
/// All of `cusp::blas`.
#pragma once

#include <cusp/blas/level2.h>
#include <cusp/blas/level3.h>
#include <cusp/blas/reductions.h>
#include <cusp/blas/updates.h>
#include <cusp/legacy/blas.h>
