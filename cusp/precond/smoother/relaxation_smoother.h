/// \file
/// An older path, which brings what the smoothers have in common.
#pragma once

#include <cusp/precond/smoother/detail/relaxation_smoother.h>
