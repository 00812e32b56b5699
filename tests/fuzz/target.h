// Each targets/NAME.cpp defines `fuzz_NAME`, which the linker makes the entry of one program. An input may be refused
// with an Error; anything else that stops the target is a fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace rewrite::fuzz {

inline std::string as_text(const uint8_t* data, size_t size) { return {data, data + size}; }

inline void require(bool holds, std::string_view promise, std::string_view detail = {}) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n{}\n", promise, detail);
  std::abort();
}

/// Runs a step, and returns the message if it refuses.
template <typename Step>
std::string refusal_of(const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal has a message");
    return error.what();
  }
  return {};
}

}  // namespace rewrite::fuzz
