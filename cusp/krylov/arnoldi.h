/// \file
/// The path of CUSP 0.4.
#pragma once

#include <cusp/legacy/arnoldi.h>
