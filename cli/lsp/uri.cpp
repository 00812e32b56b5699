#include "cli/lsp/uri.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <filesystem>

namespace rewrite::cli {
namespace {

namespace fs = std::filesystem;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* const digits = text.data() + i + 1;
    unsigned byte = 0;
    const bool is_escape =
        text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char byte : text) {
    const auto value = static_cast<unsigned char>(byte);
    const bool is_plain = std::isalnum(value) != 0 || kept.find(byte) != std::string_view::npos;
    encoded += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", value);
  }
  return encoded;
}

}  // namespace

std::string path_of_uri(std::string_view uri) {
  if (!uri.starts_with("file:")) return fmt::format("./{}", percent_encoded(uri, "-._~:"));
  uri.remove_prefix(uri.find(':') + 1);
  if (uri.starts_with("//")) uri.remove_prefix(std::min(uri.size(), uri.find('/', 2)));
  return percent_decoded(uri);
}

std::string uri_of_path(const std::string& path) { return "file://" + percent_encoded(real_path(path), "-._~/"); }

std::string real_path(const std::string& path) {
  std::error_code failed;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, failed), failed);
  return failed ? path : resolved.string();
}

}  // namespace rewrite::cli
