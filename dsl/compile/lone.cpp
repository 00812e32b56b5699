#include "dsl/compile/lone.h"

namespace rewrite::dsl {

const Syntax* parse_lone(Program& program, Module& module, SourceFile source, LoneParser parse) {
  module.file = program.rules.files.emplace_back(std::make_unique<SourceFile>(std::move(source))).get();
  module.tree = parse(*module.file);
  for (const Diagnostic& error : module.tree.errors) program.reporter.add(error);
  return module.tree.errors.empty() ? &module.tree.declarations[0] : nullptr;
}

void adopt_globals(Program& program) {
  const Definitions& definitions = program.rules.definitions;
  for (uint32_t i = 0; i < definitions.params.size(); ++i) {
    program.params[definitions.params[i].name.text()] = {i, definitions.params[i].span};
  }
  for (const auto& declaration : definitions.ops) {
    program.declared_ops[declaration->schema.op.index()].declarations.push_back(declaration.get());
  }
}

bool compile_lone(Loaded& loaded, Host* host, SourceFile source, LoneParser parse,
                  FunctionRef<void(Program&, const Module&, const Syntax&)> compile) {
  Reporter reporter;
  Program program{loaded.rules, reporter, host};
  Module module;
  if (const Syntax* syntax = parse_lone(program, module, std::move(source), parse)) compile(program, module, *syntax);
  const bool sound = reporter.failures() == 0;
  for (Diagnostic& diagnostic : reporter.finish()) loaded.diagnostics.push_back(std::move(diagnostic));
  return sound;
}

}  // namespace rewrite::dsl
