#include "dsl/editing/words.h"

#include <algorithm>
#include <cctype>

namespace rewrite::dsl {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool in_name(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }

class Splitter {
 public:
  explicit Splitter(Span range)
      : file_(range.file), text_(std::string_view(range.file->text).substr(0, range.end)), at_(range.begin) {}

  std::vector<Word> run() {
    for (bool starts_line = true; at_ < text_.size();) {
      if (peek() == '\n') {
        starts_line = true;
        interpolations_ = 0;
      }
      if (std::isgraph(static_cast<unsigned char>(peek())) == 0) {
        ++at_;
        continue;
      }
      Word word{.span = {file_, at_}, .starts_line = starts_line};
      read(word);
      word.span.end = at_;
      words_.push_back(word);
      starts_line = false;
    }
    return std::move(words_);
  }

 private:
  char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool at_line_end() const { return peek() == '\n' || peek() == '\r'; }
  bool take(std::string_view expected) {
    const bool found = text_.substr(at_).starts_with(expected);
    if (found) at_ += expected.size();
    return found;
  }

  void read(Word& word) {
    if (take("#")) {
      word.kind = Word::Kind::comment;
      word.is_open = true;
      while (!at_line_end()) ++at_;
    } else if (take("\"") || (interpolations_ > 0 && take("}"))) {
      if (text_[at_ - 1] == '}') --interpolations_;
      word.kind = Word::Kind::text;
      word.is_open = !skip_quoted('"', takes_interpolation());
    } else if (in_name(peek()) || peek() == '`') {
      word.kind = is_digit(peek()) ? Word::Kind::number : Word::Kind::name;
      skip_name();
      if (take("::")) skip_name();
    } else if (!take("==") && !take("=>") && !take("!=") && !take("<=") && !take(">=")) {
      ++at_;
    }
  }

  /// Titles, paths and expected messages are plain.
  bool takes_interpolation() const {
    static constexpr std::string_view kBeforePlain[]{"import", "test", "given", "error", "warning"};
    return words_.empty() || std::ranges::count(kBeforePlain, words_.back().span.text()) == 0;
  }

  void skip_name() {
    if (take("`")) {
      skip_quoted('`', false);
      return;
    }
    while (in_name(peek()) || peek() == '.') ++at_;
  }

  /// False if the line ends first.
  bool skip_quoted(char quote, bool interpolates) {
    while (!at_line_end()) {
      if (take("{{")) continue;
      const char byte = text_[at_++];
      if (byte == quote) return true;
      if (byte == '\\' && !at_line_end()) ++at_;
      if (byte == '{' && interpolates) {
        ++interpolations_;
        return true;
      }
    }
    return false;
  }

  const SourceFile* file_;
  std::string_view text_;
  uint32_t at_;
  int interpolations_ = 0;
  std::vector<Word> words_;
};

}  // namespace

std::vector<Word> split_words(Span range) { return Splitter(range).run(); }

}  // namespace rewrite::dsl
