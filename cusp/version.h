/// \file
/// The version of CUSP's interface that this library implements.
#pragma once

/// Major * 100000 + minor * 100 + subminor.
#define CUSP_VERSION 600
/// The major part of CUSP_VERSION.
#define CUSP_MAJOR_VERSION (CUSP_VERSION / 100000)
/// The minor part of CUSP_VERSION.
#define CUSP_MINOR_VERSION (CUSP_VERSION / 100 % 1000)
/// The subminor part of CUSP_VERSION.
#define CUSP_SUBMINOR_VERSION (CUSP_VERSION % 100)
