// The scale and zero point of a value, where a framework's tensors carry them: real = (stored - zero_point) * scale.
//
// They are attributes of the value's producer, be it an op, a constant or an input. So a pattern that does not mention
// them matches no quantised result, and `**options` carries them over. A node's later results have the parameters of
// its first, unless it has `scale_1`, `zero_point_1` and so on.
#pragma once

#include <array>
#include <string_view>

#include "engine/graph/graph.h"

namespace rewrite {

/// `scale` and `zero_point` are numbers, or tensors with an entry for each index, or block, of `quantized_dimension`.
/// A `scale` that is opaque stands for a scheme that only the file's writer understands.
inline constexpr std::array<std::string_view, 4> kQuantizationFields{"scale", "zero_point", "quantized_dimension",
                                                                     "quantized_block_size"};

/// The fields that are set, in that order; a zero point of 0 is left out. Empty if the value is not quantised.
Attributes quantization_of(const Graph& graph, ValueId value);

/// Only for a value whose producer has none for it yet, and after the producer's earlier results have theirs.
void set_quantization(Graph& graph, ValueId value, const Attributes& quantization);

inline void copy_quantization(Graph& graph, ValueId from, ValueId to) {
  set_quantization(graph, to, quantization_of(graph, from));
}

bool same_quantization(const Attributes& a, const Attributes& b);
inline bool same_quantization(const Graph& graph, ValueId a, ValueId b) {
  return !graph.conventions().has_quantized_values ||
         same_quantization(quantization_of(graph, a), quantization_of(graph, b));
}

}  // namespace rewrite
