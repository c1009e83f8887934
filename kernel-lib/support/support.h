// The helpers that LLVM calls, by libgcc's and libm's names, where a processor lacks an instruction.
// The compiler links each one only into code that calls it. A helper must not use the operation
// that it stands in for.

#pragma once

#include "builtin.h"

// The definition of the helper with this name, less its leading underscores.
#define SUPPORT(name) __crosscl_support_##name
