#include "dsl/editing/formatting.h"

#include <algorithm>

#include "dsl/format.h"

namespace rewrite::dsl {
namespace {

/// Each with its line end.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

}  // namespace

std::optional<TextEdit> formatting_edit(const SourceFile& file) {
  const Formatted formatted = format_rules(file);
  if (!formatted.diagnostics.empty()) return std::nullopt;
  const std::vector<std::string_view> before = lines_of(file.text);
  const bool has_returns = !before.empty() && before[0].ends_with("\r\n");
  std::vector<std::string> after;
  for (const std::string_view line : lines_of(formatted.text)) {
    after.emplace_back(line.substr(0, line.size() - 1)).append(has_returns ? "\r\n" : "\n");
  }

  TextEdit edit{0, static_cast<uint32_t>(file.text.size())};
  const size_t shorter = std::min(before.size(), after.size());
  size_t head = 0;
  for (; head < shorter && before[head] == after[head]; ++head) edit.begin += before[head].size();
  size_t tail = 0;
  for (; head + tail < shorter && before.rbegin()[tail] == after.rbegin()[tail]; ++tail) {
    edit.end -= before.rbegin()[tail].size();
  }
  for (size_t i = head; i + tail < after.size(); ++i) edit.text += after[i];
  if (edit.begin == edit.end && edit.text.empty()) return std::nullopt;
  return edit;
}

}  // namespace rewrite::dsl
