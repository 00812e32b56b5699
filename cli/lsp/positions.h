// Between offsets into UTF-8 and the protocol's positions, which count lines, and UTF-16 code units within a line.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rewrite::cli {

struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
};

class LineIndex {
 public:
  /// The text must outlive it. The first line starts at `start`, so that a byte order mark can be left out.
  explicit LineIndex(std::string_view text, uint32_t start = 0);

  Position position(uint32_t offset) const;
  /// A position past the end of its line, or of the text, stands for that end.
  uint32_t offset(Position position) const;

 private:
  std::string_view text_;
  std::vector<uint32_t> line_starts_;
};

}  // namespace rewrite::cli
