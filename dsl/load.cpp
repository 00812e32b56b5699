#include "dsl/load.h"

#include <algorithm>

#include "dsl/compile/expressions.h"
#include "dsl/compile/stages.h"
#include "dsl/compile/variants.h"
#include "dsl/syntax/parse.h"

namespace rewrite {
namespace {

using namespace dsl;

/// Parses a text that is no file, and compiles it if it parses.
template <typename Compile>
auto compile_lone(Loaded& loaded, SourceFile source, SyntaxTree (*parse)(const SourceFile&), Compile compile) {
  Reporter reporter;
  Program program{loaded.rules, reporter};
  Module module{loaded.rules.files.emplace_back(std::make_unique<SourceFile>(std::move(source))).get()};
  module.tree = parse(*module.file);
  for (Diagnostic& error : module.tree.errors) reporter.add(std::move(error));
  std::optional<decltype(compile(program, module, Syntax()))> result;
  if (reporter.failures() == 0) result = compile(program, module, module.tree.declarations[0]);
  if (reporter.failures() > 0) result.reset();
  for (Diagnostic& diagnostic : reporter.finish()) loaded.diagnostics.push_back(std::move(diagnostic));
  return result;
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

}  // namespace

bool Loaded::has_errors() const { return std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) > 0; }

Loaded load_rules(std::span<const RuleSource> sources, const LoadOptions& options) {
  Loaded loaded;
  Reporter reporter;
  Modules modules = load_modules(sources, options, loaded.rules, reporter);
  Program program{loaded.rules, reporter};
  compile_program(program, modules, options.tests);
  loaded.diagnostics = reporter.finish();
  return loaded;
}

std::optional<Match> compile_pattern(Loaded& loaded, std::string name, std::string text) {
  return compile_lone(loaded, {std::move(name), std::move(text)}, parse_pattern,
                      [](Program& program, const Module& module, const Syntax& block) {
                        adopt_globals(program);
                        return compile_query(program, module, block);
                      });
}

std::optional<ClosedExpr> compile_expression(Loaded& loaded, std::string name, std::string text) {
  return compile_lone(
      loaded, {std::move(name), std::move(text)}, parse_expression,
      [](Program& program, const Module& module, const Syntax& term) { return compile_closed(program, module, term); });
}

}  // namespace rewrite
