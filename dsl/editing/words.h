// Splits text that need not parse into words. It refuses nothing: a string or a backquote that is left open ends with
// its line.
#pragma once

#include <vector>

#include "engine/base/source.h"

namespace rewrite::dsl {

struct Word {
  enum class Kind : uint8_t {
    name,  ///< With its prefix, even if nothing follows the `::` yet. Keywords too.
    number,
    text,  ///< A string, or the part of one before, between or after its `{…}`.
    comment,
    sign,
  };

  Kind kind = Kind::sign;
  Span span;
  bool starts_line = false;
  bool is_open = false;  ///< A comment or an unfinished string: what is typed at its end becomes part of it.
};

std::vector<Word> split_words(Span range);

}  // namespace rewrite::dsl
