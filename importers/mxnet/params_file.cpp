#include "importers/mxnet/params_file.h"

#include <cstring>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/tensor/transform.h"
#include "importers/mxnet/attribute_text.h"

namespace rewrite::mxnet {
namespace {

constexpr uint64_t kListMagic = 0x112;
constexpr uint32_t kVersion1 = 0xF993FAC8;
constexpr uint32_t kVersion2 = 0xF993FAC9;  ///< Adds the kind of storage.
constexpr uint32_t kVersion3 = 0xF993FACA;  ///< Has NumPy's shapes.
constexpr int32_t kDense = 0;
constexpr int32_t kLastStorage = 2;
constexpr int32_t kCpu = 1;

class Parser {
 public:
  explicit Parser(const std::shared_ptr<const InputFile>& file) : file_(file), rest_(file->bytes()) {}

  ParamsFile parse() {
    if (rest_.starts_with("PK")) fail("it is an .npz archive, as MXNet 2 writes; only MXNet 1's .params can be read");
    if (rest_.starts_with("version https://git-lfs"))
      fail("it is a Git LFS pointer; fetch the file with `git lfs pull`");
    if (rest_.size() < sizeof kListMagic || number<uint64_t>() != kListMagic) fail("it is no MXNet .params file");
    number<uint64_t>();
    for (auto left = number<uint64_t>(); left > 0; --left) {
      const std::string_view start = rest_;
      try {
        Tensor tensor = array();
        params_.arrays.push_back({.tensor = std::move(tensor), .origin = start.substr(0, start.size() - rest_.size())});
      } catch (const Error& error) {
        // The names follow the last array, so damage hides them.
        fail("array {}: {}", params_.arrays.size(), error.what());
      }
    }
    const auto names = number<uint64_t>();
    if (names != 0 && names != params_.arrays.size()) {
      fail("it has {} but {}", counted(params_.arrays.size(), "array"), counted(names, "name"));
    }
    for (Array& named : std::span(params_.arrays).first(names)) {
      const std::string_view name = take(number<uint64_t>());
      named.prefix = name.substr(0, name.starts_with("arg:") || name.starts_with("aux:") ? 4 : 0);
      named.name = name.substr(named.prefix.size());
    }
    return std::move(params_);
  }

 private:
  std::string_view take(uint64_t count, uint64_t width = 1) {
    if (count > rest_.size() / width) fail("it is truncated");
    const std::string_view bytes = rest_.substr(0, count * width);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  template <typename Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  template <typename Size>
  Sizes sizes(int64_t rank) {
    Sizes result;
    for (int64_t i = 0; i < rank; ++i) result.push_back(number<Size>());
    return result;
  }
  Sizes shape() { return sizes<int64_t>(number<int32_t>()); }

  DType dtype() {
    const auto flag = number<int32_t>();
    const DType type = dtype_from_flag(flag);
    if (type == DType::unknown) fail("it has the unknown element type {}", flag);
    return type;
  }

  Tensor dense(DType type, const Sizes& whole) {
    const auto count = static_cast<uint64_t>(element_count(whole));
    if (count > rest_.size() / element_bytes(type)) {
      fail("it is truncated: the shape {} needs more than the {} left", to_string(whole),
           counted(rest_.size(), "byte"));
    }
    const std::string_view bytes = take(count, element_bytes(type));
    if (type != DType::boolean) return Tensor::view(type, whole, bytes, file_);
    return Tensor::lazy(type, whole,
                        [raw = Tensor::view(DType::u8, whole, bytes, file_)] { return cast(raw, DType::boolean); });
  }

  Tensor array() {
    const auto head = number<uint32_t>();
    params_.numpy_shapes |= head == kVersion3;
    const int32_t storage = head == kVersion2 || head == kVersion3 ? number<int32_t>() : kDense;
    if (storage > kLastStorage) fail("it has the unknown kind of storage {}", storage);
    const Sizes stored = storage > kDense ? shape() : Sizes();
    // The oldest layout has no head, and starts with the rank.
    const bool has_head = head >= kVersion1 && head <= kVersion3;
    const int64_t rank = has_head ? int64_t{number<int32_t>()} : int64_t{head};
    const Sizes whole = has_head ? sizes<int64_t>(rank) : sizes<uint32_t>(rank);
    if (rank < (head == kVersion3 ? 0 : 1)) return {};
    take(2, sizeof(int32_t));  // The device.
    const DType type = dtype();
    if (storage <= kDense) return dense(type, whole);

    // A row-sparse array has one array of indices, and a CSR array two. Their headers come first, then all the data.
    std::vector<std::pair<DType, Sizes>> parts = {{type, stored}};
    for (int32_t i = 0; i < storage; ++i) {
      const DType index_type = dtype();
      parts.emplace_back(index_type, shape());
    }
    for (const auto& [part_type, part_sizes] : parts) take(element_count(part_sizes), element_bytes(part_type));
    return {};
  }

  const std::shared_ptr<const InputFile>& file_;
  std::string_view rest_;
  ParamsFile params_;
};

template <typename Number>
void put(Rope& out, Number value) {
  out.copy({reinterpret_cast<const char*>(&value), sizeof value});
}

void encode_array(const Array& array, bool numpy_shapes, Rope& out) {
  const Tensor& tensor = array.tensor;
  const std::optional<int32_t> flag = dtype_flag(tensor.dtype());
  if (!flag) fail("constant {} is {}, which MXNet lacks", quote(array.name), dtype_name(tensor.dtype()));
  if (!numpy_shapes && tensor.count() == 0) fail("constant {} is empty, which MXNet cannot store", quote(array.name));
  put(out, numpy_shapes ? kVersion3 : kVersion2);
  put(out, kDense);
  put(out, static_cast<int32_t>(tensor.rank()));
  for (const int64_t size : tensor.sizes()) put(out, size);
  for (const int32_t field : {kCpu, 0, *flag}) put(out, field);
  out.elements(tensor);
}

}  // namespace

ParamsFile parse_params(const std::shared_ptr<const InputFile>& file) { return Parser(file).parse(); }

Rope encode_params(const ParamsFile& params) {
  const uint64_t count = params.arrays.size();
  Rope out;
  for (const uint64_t field : {kListMagic, uint64_t{0}, count}) put(out, field);
  for (const Array& array : params.arrays) {
    if (array.origin.empty()) {
      encode_array(array, params.numpy_shapes, out);
    } else {
      out.borrow(array.origin);
    }
  }
  put(out, count);
  for (const Array& array : params.arrays) {
    put(out, uint64_t{array.prefix.size() + array.name.size()});
    out.copy(array.prefix);
    out.copy(array.name);
  }
  return out;
}

}  // namespace rewrite::mxnet
