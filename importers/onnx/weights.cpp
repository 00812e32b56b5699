#include "importers/onnx/weights.h"

#include "engine/tensor/transform.h"
#include "importers/io/splice.h"
#include "importers/onnx/fields.h"
#include "importers/onnx/tensors.h"
#include "importers/onnx/types.h"

namespace rewrite::onnx {
namespace {

/// Smaller tensors may be shapes or axes, which shape inference reads only from the model itself.
constexpr uint64_t kSmallestExternal = 1024;

}  // namespace

bool Weights::goes_outside(uint64_t size) const {
  return !placement_.data_location.empty() && size > kSmallestExternal;
}

void Weights::write_entry(std::string_view key, std::string_view value) {
  out_.nested(TensorField::external_data, [&] {
    out_.bytes_field(EntryField::key, key);
    out_.bytes_field(EntryField::value, value);
  });
}

void Weights::refer_outside(uint64_t size) {
  // Runtimes map external data in place, so a large tensor starts on a page.
  const uint64_t alignment = size >= (1U << 20) ? 4096 : 64;
  data_.copy(std::string((alignment - data_.size() % alignment) % alignment, '\0'));
  write_entry("location", placement_.data_location);
  write_entry("offset", std::to_string(data_.size()));
  write_entry("length", std::to_string(size));
  out_.integer_field(TensorField::data_location, kExternal);
}

void Weights::write(const Tensor& tensor, std::string_view name) {
  for (const int64_t size : tensor.sizes()) out_.integer_field(TensorField::dims, size);
  out_.integer_field(TensorField::data_type, dtype_number(tensor.dtype()));
  const bool is_text = tensor.dtype() == DType::string;
  if (is_text) {
    for (const std::string& text : tensor.data<std::string>()) out_.bytes_field(TensorField::string_data, text);
  }
  if (!name.empty()) out_.bytes_field(TensorField::name, name);
  if (is_text) return;

  const auto size = static_cast<uint64_t>(packed_size(tensor.dtype(), tensor.count()));
  const auto add_elements = [&](Rope& rope) {
    if (bit_width(tensor.dtype()) % 8 != 0) return rope.adopt(pack(tensor));
    rope.elements(tensor);
  };
  if (goes_outside(size)) {
    refer_outside(size);
    add_elements(data_);
  } else {
    out_.nested(TensorField::raw_data, [&] { add_elements(out_); });
  }
}

void Weights::copy(std::string_view message, std::optional<std::string_view> name) {
  std::string decoded;
  const std::string_view elements = placement_.moves_all ? raw_elements(message, decoded) : "";
  const bool moves = goes_outside(elements.size());
  FieldSet replaced;
  if (name) replaced |= {TensorField::name};
  if (!placement_.renamed.empty()) replaced |= {TensorField::external_data};
  if (moves) {
    replaced |=
        {TensorField::float_data,  TensorField::int32_data,  TensorField::int64_data,    TensorField::raw_data,
         TensorField::double_data, TensorField::uint64_data, TensorField::external_data, TensorField::data_location};
  }
  splice(out_, message, replaced, [&](uint32_t number) {
    if (number == TensorField::name) out_.bytes_field(number, *name);
    if (number != TensorField::external_data) return;
    if (moves) {
      refer_outside(elements.size());
      return decoded.empty() ? data_.borrow(elements) : data_.adopt(std::move(decoded));
    }
    for (const Field& entry : Fields(message)) {
      if (entry.tag != bytes_tag(TensorField::external_data)) continue;
      const auto renamed = placement_.renamed.find(bytes_field(entry.payload, EntryField::value));
      if (renamed != placement_.renamed.end() && bytes_field(entry.payload, EntryField::key) == "location") {
        write_entry("location", renamed->second);
      } else {
        out_.borrow(entry.whole);
      }
    }
  });
}

void Weights::copy_sparse(std::string_view message, std::optional<std::string_view> name) {
  // onnx's checker reads the parts of a sparse tensor, and does not look for them outside the model.
  Placement inside = placement_;
  inside.moves_all = false;
  Weights parts(out_, data_, inside);
  for (const Field& field : Fields(message)) {
    if (field.tag == bytes_tag(SparseField::values) || field.tag == bytes_tag(SparseField::indices)) {
      out_.nested(field.number(),
                  [&] { parts.copy(field.payload, field.number() == SparseField::values ? name : std::nullopt); });
    } else {
      out_.borrow(field.whole);
    }
  }
}

}  // namespace rewrite::onnx
