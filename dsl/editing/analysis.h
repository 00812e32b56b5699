// A rule file as an editor has it, compiled with its imports. It keeps the syntax trees and the compiler's tables, so
// that a name means the same to the editor as to a run. Any text can be analysed, however little of it parses.
#pragma once

#include "dsl/compile/names.h"

namespace rewrite::dsl {

/// A declaration that has a name, even if the rest of it did not parse.
struct NamedDeclaration {
  const Module* module;
  std::string_view keyword;
  const Syntax* name;
  Span heading;  ///< From the keyword up to the body.
};

/// Every span that comes of it points into its files. Its members refer to each other, so it stays where it is made.
class Analysis {
 public:
  Analysis(const SourceFile& file, const LoadOptions& options);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Module& module() const { return modules_.all.front(); }
  const SourceFile& file() const { return *module().file; }
  const Program& program() const { return program_; }
  const std::string& library() const { return library_; }
  /// Those of all the files, this one's first.
  std::span<const NamedDeclaration> declarations() const { return declarations_; }

  /// Its errors and warnings, each with a span in this file. An error in another stands at the `import` that leads
  /// there.
  std::vector<Diagnostic> problems() const;

  /// What a name calls in this file, if it is written so, with any prefix or backquotes.
  Callee callee(std::string_view written);
  /// A definition's declaration, or all those of an op.
  std::vector<const NamedDeclaration*> declarations_of(const Callee& callee) const;
  /// Whether this file can use the name.
  bool sees(const NamedDeclaration& declaration) const;

 private:
  void list_declarations(const Module& module);
  Span import_that_reaches(const SourceFile* other) const;

  std::string library_;
  RuleSet rules_;
  Reporter reporter_;
  Modules modules_;
  Program program_{rules_, reporter_};
  std::vector<Diagnostic> diagnostics_;
  std::vector<NamedDeclaration> declarations_;
};

}  // namespace rewrite::dsl
