// The compiler's stages in their order. Every name is declared before anything that could use it is compiled.
#pragma once

#include "dsl/compile/context.h"

namespace rewrite::dsl {

void compile_program(Program& program, Modules& modules, bool tests);

}  // namespace rewrite::dsl
