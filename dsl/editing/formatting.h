// Formatting as a change to a buffer. It is as small as it can be, so that the editor keeps its cursor and marks.
#pragma once

#include <optional>

#include "engine/base/source.h"

namespace rewrite::dsl {

/// Bytes of a text, and what takes their place.
struct TextEdit {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::string text;
};

/// The run of whole lines that `rewrite fmt` would change, with the text's own line ends. None if there is nothing to
/// change, or a syntax error.
std::optional<TextEdit> formatting_edit(const SourceFile& file);

}  // namespace rewrite::dsl
