#include "cli/lsp/positions.h"

#include <algorithm>

namespace rewrite::cli {
namespace {

/// A character's code units all count at its first byte.
uint32_t code_units(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return (value & 0xC0) == 0x80 ? 0 : value >= 0xF0 ? 2 : 1;
}

}  // namespace

LineIndex::LineIndex(std::string_view text, uint32_t start) : text_(text), line_starts_{start} {
  for (uint32_t i = start; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) line_starts_.push_back(i + 1);
  }
}

Position LineIndex::position(uint32_t offset) const {
  const auto next = std::upper_bound(line_starts_.begin() + 1, line_starts_.end(), offset);
  Position position{static_cast<uint32_t>(next - line_starts_.begin() - 1)};
  for (uint32_t i = next[-1]; i < offset; ++i) position.character += code_units(text_[i]);
  return position;
}

uint32_t LineIndex::offset(Position position) const {
  if (position.line >= line_starts_.size()) return text_.size();
  uint32_t at = line_starts_[position.line];
  for (uint32_t units = 0; at < text_.size() && text_[at] != '\r' && text_[at] != '\n'; ++at) {
    units += code_units(text_[at]);
    if (units > position.character) break;
  }
  return at;
}

}  // namespace rewrite::cli
