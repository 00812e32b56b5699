// SplitMix64: random numbers that are the same on every platform, from a state that is one number and needs no seeding.
#pragma once

#include <cstdint>

namespace rewrite {

inline uint64_t next_bits(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// From 0 up to 1.
inline double next_uniform(uint64_t& state) { return static_cast<double>(next_bits(state) >> 11) * 0x1p-53; }

}  // namespace rewrite
