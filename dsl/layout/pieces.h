// A file as the formatter sees it: its tokens, each with the comments and line breaks that the author put before it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "dsl/syntax/tree.h"

namespace rewrite::dsl {

struct Piece {
  static constexpr uint32_t kNone = UINT32_MAX;

  Token token;
  bool spaced = false;  ///< A space comes before it, unless it starts a line.
  bool starts_line = false;
  bool starts_loop = false;           ///< The `for` or `if` of a comprehension.
  bool in_targets = false;            ///< From after a `for` up to its `in`.
  std::string_view trailing_comment;  ///< At the end of the line before it.
  /// The comment lines above it. An empty one is a blank line, and no two of those are neighbours.
  std::vector<std::string_view> lines_above;
  uint32_t depth = 0;        ///< The brackets and braces around it; a bracket is outside its own pair.
  uint32_t partner = kNone;  ///< The other of a pair of brackets or braces.

  bool opens() const { return token.role == Role::open || token.role == Role::apply || token.role == Role::open_block; }
  bool closes() const { return token.role == Role::close || token.role == Role::close_block; }
};

/// Ends with an empty token on a line of its own, which holds the file's last comments.
std::vector<Piece> read_pieces(const SourceFile& file, std::span<const Token> tokens);

}  // namespace rewrite::dsl
