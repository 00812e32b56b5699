// All that the command prints. Text must be printable already. Colour goes only to a terminal, and never with NO_COLOR.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rewrite::cli {

enum class Colour { red = 31, green = 32, yellow = 33 };

/// To stdout. These throw an Error if it cannot be written.
void print(std::string_view text);
void flush_output();

/// If `path` is the standard output, all that would be printed there goes to stderr from now on.
void make_way_for(const std::string& path);

/// The text for stdout, in colour where that shows it.
std::string painted(std::string_view text, Colour colour);

/// To stderr, after all that has gone to stdout.
void print_aside(std::string_view text);

/// Whether a line on stderr can be written over.
bool aside_is_terminal();

/// These add `error: ` or `warning: `, unless the message is a diagnostic that has it.
void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_warnings(std::span<const std::string> messages);

}  // namespace rewrite::cli
