#include "engine/expr/bounds.h"

#include "engine/base/error.h"
#include "engine/expr/arithmetic.h"
#include "engine/expr/convert.h"

namespace rewrite {
namespace {

constexpr size_t kDeepestList = 256;
constexpr size_t kTextBytesPerItem = 16;
// Copying is far cheaper than a step of a search.
constexpr size_t kItemsPerStep = 4;
constexpr size_t kTensorBytesPerStep = 4096;

void add_size(const Datum& datum, size_t depth, size_t& size, const Limits& limits) {
  if (const auto* text = datum.as<Symbol>()) size += text->text().size() / kTextBytesPerItem;
  const auto* list = datum.as<List>();
  if (list == nullptr) return;
  if (depth == kDeepestList) fail("lists are nested more than {} deep", kDeepestList);
  size += list->items->size();
  for (const Datum& item : *list->items) {
    add_size(item, depth + 1, size, limits);
    if (size > static_cast<size_t>(limits.list_length)) {
      past_limit("list_length", limits.list_length, "a list, with all that it holds,");
    }
  }
}

}  // namespace

size_t checked_size(const Datum& datum, const Limits& limits) {
  size_t size = 0;
  add_size(datum, 0, size, limits);
  return size;
}

void check_text_length(size_t length, const Limits& limits) {
  if (length > static_cast<size_t>(limits.list_length)) {
    past_limit("list_length", limits.list_length, fmt::format("a text of {} bytes", length));
  }
}

void account_for(Interpreter& interpreter, const Datum& made) {
  const Limits& limits = interpreter.environment.limits;
  if (const auto* tensor = made.as<Tensor>()) {
    interpreter.spend(static_cast<size_t>(tensor->count()) * element_bytes(tensor->dtype()) / kTensorBytesPerStep);
  } else if (const auto* text = made.as<Symbol>()) {
    check_text_length(text->text().size(), limits);
    interpreter.spend(text->text().size() / kTextBytesPerItem);
  } else if (made.is<List>()) {
    interpreter.spend(checked_size(made, limits) / kItemsPerStep);
  }
}

std::optional<List> checked_list(const Datum& datum, const Limits& limits) {
  if (const auto* tensor = datum.as<Tensor>(); tensor != nullptr && tensor->rank() > 0) {
    check_list_length(tensor->sizes()[0], limits);
  }
  return as_list(datum);
}

}  // namespace rewrite
