#include "dsl/syntax/parse.h"

#include <tao/pegtl/memory_input.hpp>

#include "dsl/syntax/declarations.h"
#include "dsl/syntax/hints.h"
#include "engine/base/trimmed.h"

namespace rewrite::dsl {
namespace {

namespace peg = tao::pegtl;
using Input = peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf_crlf, const char*>;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kMostErrors = 100;

Input open(const SourceFile& file) {
  const size_t skipped = file.text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  return {file.text.data() + skipped, file.text.data() + file.text.size(), ""};
}

template <typename Rule>
SyntaxTree parse_lone(const SourceFile& file) {
  SyntaxTree tree;
  Builder builder(file, tree, false);
  Input in = open(file);
  try {
    grammar::run<Rule>(in, builder);
    tree.declarations.push_back(builder.stack().front());
  } catch (SyntaxError& error) {
    tree.errors.push_back(std::move(error.diagnostic));
  }
  return tree;
}

void parse_declaration(const SourceFile& file, Input& in, Builder& builder, SyntaxTree& tree) {
  const char* const begin = in.current();
  try {
    grammar::run<grammar::declaration>(in, builder);
    tree.declarations.push_back(builder.stack().front());
  } catch (SyntaxError& error) {
    tree.errors.push_back(std::move(error.diagnostic));
    Syntax name = builder.stack().empty() ? Syntax{} : builder.stack().front();
    if (name.kind >= Syntax::Kind::dialect) name = name[0];
    const Span keyword = token_at({&file, static_cast<uint32_t>(begin - file.text.data())});
    tree.broken.push_back({keyword.text(), name});
    in.iterator() = begin;
    grammar::run<grammar::to_next_declaration>(in, builder);
  }
  builder.reset();
}

}  // namespace

SyntaxTree parse_file(const SourceFile& file, KeepTokens keep) {
  SyntaxTree tree;
  if (auto error = check_encoding(file)) {
    tree.errors.push_back(std::move(*error));
    return tree;
  }
  Builder builder(file, tree, keep == KeepTokens::yes);
  Input in = open(file);
  while (tree.errors.size() < kMostErrors && grammar::run<grammar::between_declarations>(in, builder) && !in.empty()) {
    parse_declaration(file, in, builder, tree);
  }
  if (!in.empty()) tree.errors.back().notes.push_back({Severity::note, {}, "the rest of the file was not read"});
  return tree;
}

SyntaxTree parse_pattern(const SourceFile& file) { return parse_lone<grammar::lone_pattern>(file); }

SyntaxTree parse_expression(const SourceFile& file) { return parse_lone<grammar::lone_expression>(file); }

std::string documentation_above(Span declaration) {
  std::string_view before = std::string_view(declaration.file->text).substr(0, declaration.begin);
  if (before.starts_with(kByteOrderMark)) before.remove_prefix(kByteOrderMark.size());
  before = before.substr(0, before.find_last_not_of(" \t") + 1);
  std::vector<std::string_view> lines;
  while (before.ends_with('\n')) {
    before.remove_suffix(1);
    const size_t start = before.rfind('\n') + 1;
    const std::string_view line = trimmed(before.substr(start));
    if (!line.starts_with('#')) break;
    lines.push_back(line.substr(line.starts_with("# ") ? 2 : 1));
    before = before.substr(0, start);
  }
  std::string text;
  for (size_t i = lines.size(); i-- > 0;) text.append(lines[i]).append(i > 0 ? "\n" : "");
  return text;
}

}  // namespace rewrite::dsl
