#include "engine/primitives/kernels/window.h"

#include <algorithm>

namespace rewrite::kernels {
namespace {

enum class AutoPad : uint8_t { none, valid, same_upper, same_lower, empty };

AutoPad auto_pad(const Context& c) {
  if (!c.has("auto_pad")) return AutoPad::none;
  const auto mode = c.choice<AutoPad>("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""});
  return mode == AutoPad::empty ? AutoPad::none : mode;
}

bool is_same(AutoPad mode) { return mode == AutoPad::same_upper || mode == AutoPad::same_lower; }

/// The least value is the default too.
Sizes list(const Context& c, std::string_view name, size_t length, int64_t least) {
  Sizes values = c.has(name) ? c.integers(name) : Sizes();
  if (values.empty()) values.assign(length, least);
  require(values.size() == length, "`{}` must have {} entries, not {}", name, length, values.size());
  for (const int64_t value : values) require(value >= least && value <= INT32_MAX, "`{}` cannot hold {}", name, value);
  return values;
}

}  // namespace

Sizes image_sizes(int64_t batch, int64_t channels, const Sizes& spatial) {
  Sizes sizes = spatial;
  sizes.insert(sizes.begin(), {batch, channels});
  return sizes;
}

Window::Window(const Context& c, Sizes image_shape, Sizes kernel_shape)
    : image(std::move(image_shape)),
      kernel(std::move(kernel_shape)),
      strides(list(c, "strides", image.size(), 1)),
      dilations(list(c, "dilations", image.size(), 1)),
      before(list(c, "pads", 2 * image.size(), 0)),
      after(before.begin() + image.size(), before.end()) {
  if (auto_pad(c) != AutoPad::none && std::ranges::count(before, 0) != std::ssize(before)) {
    c.unsupported("with both `auto_pad` and `pads`");
  }
  before.resize(image.size());
  if (kernel.size() != image.size() || element_count(kernel) == 0 || element_count(image) > INT64_MAX / 4) {
    mismatch("a kernel of {} does not fit an image of {}", to_string(kernel), to_string(image));
  }
  require(!c.has("kernel_shape") || c.integers("kernel_shape") == kernel, "`kernel_shape` is not the weights' shape");
}

int64_t Window::span(size_t axis) const { return checked_sum(checked_product(kernel[axis] - 1, dilations[axis]), 1); }

void Window::share_padding(size_t axis, int64_t total, bool extra_after) {
  total = std::max<int64_t>(total, 0);
  before[axis] = extra_after ? total / 2 : total - total / 2;
  after[axis] = total - before[axis];
}

Window Window::sliding(const Context& c, Sizes image, Sizes kernel) {
  Window w(c, std::move(image), std::move(kernel));
  const AutoPad mode = auto_pad(c);
  const bool round_up = c.has("ceil_mode") && c.flag("ceil_mode");
  for (size_t i = 0; i < w.image.size(); ++i) {
    const int64_t stride = w.strides[i];
    int64_t places = divide_up(w.image[i], stride);
    if (is_same(mode)) {
      w.share_padding(i, checked_sum((places - 1) * stride, w.span(i)) - w.image[i], mode == AutoPad::same_upper);
    } else {
      const int64_t slack = checked_sum(w.image[i], w.before[i] + w.after[i]) - w.span(i);
      require(slack > (round_up ? -stride : -1), "the kernel is larger than the padded image along axis {}", i + 2);
      places = (round_up ? divide_up(slack, stride) : slack / stride) + 1;
      if (round_up && checked_product(places - 1, stride) >= w.image[i] + w.before[i]) --places;
    }
    w.places.push_back(places);
  }
  return w;
}

Window Window::transposed(const Context& c, const Sizes& places, Sizes kernel) {
  Window w(c, places, std::move(kernel));
  w.places = places;
  const AutoPad mode = auto_pad(c);
  const Sizes extra = list(c, "output_padding", places.size(), 0);
  Sizes wanted = c.has("output_shape") ? c.integers("output_shape") : Sizes();
  if (wanted.size() == places.size() + 2) wanted = spatial_sizes(wanted);
  require(wanted.empty() || wanted.size() == places.size(), "`output_shape` must have {} entries", places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const int64_t whole = checked_sum(checked_product(places[i] - 1, w.strides[i]), checked_sum(w.span(i), extra[i]));
    const bool fitted = !wanted.empty() || is_same(mode);
    w.image[i] = !fitted          ? whole - w.before[i] - w.after[i]
                 : wanted.empty() ? checked_product(places[i], w.strides[i])
                                  : wanted[i];
    require(w.image[i] >= 0, "the result's size {} is negative", w.image[i]);
    // Runtimes do not add the negative padding that the specification would need.
    if (wanted.empty() && fitted && whole < w.image[i])
      c.unsupported("with `auto_pad` and a kernel shorter than its stride");
    if (fitted) w.share_padding(i, checked_sum(whole, -w.image[i]), mode == AutoPad::same_upper);
  }
  return w;
}

Sizes Window::taps(const Limits& limits, int64_t first, int64_t count) const {
  check_size(limits, DType::i64, {element_count(kernel), count});
  Sizes table(element_count(kernel) * count);
  Sizes element(kernel.size());
  Sizes start(places.size());
  for (size_t i = start.size(); i-- > 0; first /= places[i]) start[i] = first % places[i];
  for (auto tap = table.begin(); tap != table.end(); next_index(element, kernel)) {
    Sizes place = start;
    for (int64_t n = 0; n < count; ++n, next_index(place, places)) {
      int64_t offset = 0;
      for (size_t i = 0; i < place.size(); ++i) {
        const int64_t at = place[i] * strides[i] - before[i] + element[i] * dilations[i];
        if (at >= 0 && at < image[i]) {
          offset = offset < 0 ? offset : offset * image[i] + at;
        } else {
          offset = std::min(offset, at - image[i] < after[i] ? kInPadding : kPastPadding);
        }
      }
      *tap++ = offset;
    }
  }
  return table;
}

}  // namespace rewrite::kernels
