// The shipped schemas as text, one sorted row for each version of an op. A row is parsed only when its op is first
// used.
//
//   Name since flags | inputs | outputs | type variables | attributes
//
// A port is `name:types`, where `types` is a variable or a list, then any of `:?` (optional), `:*least` (variadic),
// `:#length_attribute`, `:mixed`, `:others`, `:no-tensors`, `:option` and `:reference`. A variable is `name:types`.
// An attribute is `name:kind`, then any of `:required`, `:derived`, `:=default` and `:in=choices`. Texts are escaped as
// in URLs. The flag `withdrawn` ends an op's history, and `=Other` makes the name an alias.
#pragma once

#include <span>
#include <string_view>

#include "engine/ops/schema.h"

namespace rewrite {

struct Row {
  Schema schema;
  bool withdrawn = false;
  std::string_view alias_of;
};

std::span<const std::string_view> all_rows(Framework framework);
/// The rows of one op, oldest first.
std::span<const std::string_view> rows_of(Framework framework, std::string_view name);
inline std::string_view row_name(std::string_view row) { return row.substr(0, row.find(' ')); }

/// `text` is one of the tables' rows, which outlive everything.
Row parse_row(Framework framework, std::string_view text);

/// As rows spell it: `integer`, `texts`.
std::string_view kind_name(AttributeKind kind);

}  // namespace rewrite
