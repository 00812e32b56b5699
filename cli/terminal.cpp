#include "cli/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/lines.h"
#include "engine/base/error.h"

namespace rewrite::cli {
namespace {

FILE* main_stream = stdout;

std::string painted_for(FILE* stream, std::string_view text, Colour colour) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  const bool refused =
      (no_colour != nullptr && *no_colour != '\0') || (terminal != nullptr && std::strcmp(terminal, "dumb") == 0);
  if (refused || isatty(fileno(stream)) == 0) return std::string(text);
  return fmt::format("\x1b[1;{}m{}\x1b[0m", static_cast<int>(colour), text);
}

/// Where a diagnostic's first line has its label: at the start, or after a place.
size_t label_position(std::string_view line, const std::string& label) {
  if (line.starts_with(label + " ")) return 0;
  const size_t found = line.starts_with(' ') ? std::string_view::npos : line.find(": " + label + " ");
  return found != std::string_view::npos ? found + 2 : found;
}

void print_labelled(std::string_view message, const std::string& label, Colour colour) {
  std::string whole(message);
  if (label_position(message.substr(0, message.find('\n')), label) == std::string_view::npos)
    whole.insert(0, label + " ");
  std::string text;
  for (const std::string_view view : split_lines(whole)) {
    std::string line(view);
    if (const size_t at = label_position(line, label); at != std::string_view::npos) {
      line.replace(at, label.size(), painted_for(stderr, label, colour));
    }
    text.append(line) += '\n';
  }
  print_aside(text);
}

[[noreturn]] void fail_to_print() { fail("cannot write to the standard output: {}", std::strerror(errno)); }

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), main_stream) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(main_stream) != 0 || std::ferror(main_stream) != 0) fail_to_print();
}

void make_way_for(const std::string& path) {
  struct stat named {};
  struct stat output {};
  if (stat(path.c_str(), &named) != 0 || fstat(STDOUT_FILENO, &output) != 0 || S_ISCHR(output.st_mode)) return;
  if (named.st_dev == output.st_dev && named.st_ino == output.st_ino) main_stream = stderr;
}

std::string painted(std::string_view text, Colour colour) { return painted_for(main_stream, text, colour); }

void print_aside(std::string_view text) {
  std::fflush(main_stream);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

bool aside_is_terminal() { return isatty(fileno(stderr)) != 0; }

void print_error(std::string_view message) { print_labelled(message, "error:", Colour::red); }
void print_warning(std::string_view message) { print_labelled(message, "warning:", Colour::yellow); }

void print_warnings(std::span<const std::string> messages) {
  for (const std::string& message : messages) print_warning(message);
}

}  // namespace rewrite::cli
