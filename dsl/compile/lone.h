// Texts that are no rule file: a pattern or an expression, from the command line or from a program.
#pragma once

#include "dsl/compile/context.h"

namespace rewrite::dsl {

using LoneParser = SyntaxTree (*)(const SourceFile&);

/// Adds the text to the program's files, and parses it into `module`. Null if it has errors.
const Syntax* parse_lone(Program& program, Module& module, SourceFile source, LoneParser parse);

/// Lets a new program see the params and ops that its rule set already has.
void adopt_globals(Program& program);

/// Calls `compile` if the text parses, and returns whether there was no error. `loaded` gains the text and diagnostics.
bool compile_lone(Loaded& loaded, Host* host, SourceFile source, LoneParser parse,
                  FunctionRef<void(Program&, const Module&, const Syntax&)> compile);

}  // namespace rewrite::dsl
