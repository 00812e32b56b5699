// NumPy's `.npz`: a zip of named arrays. Arrays of Python objects are refused, since reading one would run a pickle.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/limits.h"
#include "engine/tensor/tensor.h"

namespace rewrite {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// The arrays in the file's order, stored or compressed, in either byte order and either element order.
/// Throws an Error that names the file and the array. All together, they may unpack to `tensor_bytes`.
std::vector<NamedTensor> read_npz(const std::string& path, const Limits& limits = {});
std::vector<NamedTensor> parse_npz(std::string_view bytes, const Limits& limits = {});

/// A type that NumPy lacks is widened without loss: bf16 and smaller floats to f32, 4- and 2-bit integers to 8 bits.
void write_npz(const std::string& path, std::span<const NamedTensor> arrays, bool compress = false);
std::string serialize_npz(std::span<const NamedTensor> arrays, bool compress = false);

}  // namespace rewrite
