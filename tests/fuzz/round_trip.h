// What must hold of any model that a reader accepts.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "importers/model.h"

namespace rewrite::fuzz {

/// Low enough that a fuzzer's caps on memory and time tell a missing limit from a generous one.
Limits small_limits();

/// Reads the bytes as the format that they seem to be, if it is among `formats`, and else as the first of those. The
/// graph must keep its invariants, and what is written from it must be read again. None if the bytes are refused.
std::optional<Model> round_trip(const std::string& bytes, std::initializer_list<Format> formats);

}  // namespace rewrite::fuzz
