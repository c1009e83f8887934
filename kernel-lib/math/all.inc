// The builtins that are written once, in terms of `real`. Each part may use those before it.

#include "real.h"

#include "relational.inc"
#include "rounding.inc"
#include "representation.inc"
#include "fma.inc"
#include "common.inc"
#include "remainder.inc"
#include "root.inc"
#include "geometric.inc"
#include "exponential.inc"
#include "logarithm.inc"
#include "power.inc"
#include "trigonometric.inc"
#include "inverse_trigonometric.inc"
#include "hyperbolic.inc"
#include "special.inc"
