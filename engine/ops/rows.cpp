#include "engine/ops/rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

namespace rewrite {
namespace {

using Words = SmallVector<std::string_view, 16>;

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr std::string_view kOnnxRows[] = {
#include "engine/ops/tables/onnx.inc"
};
constexpr std::string_view kTensorFlowRows[] = {
#include "engine/ops/tables/tensorflow.inc"
};
constexpr std::string_view kMxnetRows[] = {
#include "engine/ops/tables/mxnet.inc"
};
constexpr std::string_view kTfliteRows[] = {
#include "engine/ops/tables/tflite.inc"
};
constexpr std::string_view kTypeGroups[] = {
#include "engine/ops/tables/type_groups.inc"
};
// NOLINTEND(bugprone-suspicious-missing-comma)

constexpr std::array<std::string_view, 15> kKindNames = {"any",      "integer", "real",  "boolean",  "text",
                                                         "dtype",    "tensor",  "shape", "function", "body",
                                                         "integers", "reals",   "texts", "dtypes",   "other"};
static_assert(kKindNames.size() == static_cast<size_t>(AttributeKind::other) + 1);

/// No text has no parts.
Words split(std::string_view text, char separator) {
  Words parts;
  for (size_t begin = 0; !text.empty() && begin <= text.size(); begin += parts.back().size() + 1) {
    parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
  }
  return parts;
}

template <typename Number>
Number number(std::string_view text) {
  Number value{};
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    auto code = static_cast<unsigned char>(text[i]);
    if (code == '%') {
      std::from_chars(text.data() + i + 1, text.data() + i + 3, code, 16);
      i += 2;
    }
    plain += static_cast<char>(code);
  }
  return plain;
}

DType dtype(std::string_view name) { return parse_dtype(name).value_or(DType::unknown); }

template <typename Item>
std::vector<Item> list(std::string_view text, Item (*parse)(std::string_view)) {
  std::vector<Item> items;
  for (const std::string_view item : split(text, ',')) items.push_back(parse(item));
  return items;
}

std::span<const std::string_view> named(std::span<const std::string_view> rows, std::string_view name) {
  const auto first = std::partition_point(rows.begin(), rows.end(), [&](auto row) { return row_name(row) < name; });
  return {first, std::find_if(first, rows.end(), [&](auto row) { return row_name(row) != name; })};
}

DTypeSet parse_types(std::string_view text) {
  if (text == "any") return DTypeSet::all();
  // Thousands of ports share a few lists.
  thread_local std::unordered_map<std::string_view, DTypeSet> known;
  const auto [entry, is_new] = known.try_emplace(text);
  DTypeSet& types = entry->second;
  if (!is_new) return types;
  for (const std::string_view word : split(text, ',')) {
    const auto group = named(kTypeGroups, word);
    for (const std::string_view name : split(group.empty() ? word : group[0].substr(word.size() + 1), ','))
      types.add(dtype(name));
  }
  return types;
}

Port parse_port(std::string_view text, const Words& variables) {
  const Words parts = split(text, ':');
  Port port{.name = Symbol(parts[0])};
  std::string_view types = parts[1];
  for (const std::string_view variable : variables) {
    if (variable.substr(0, variable.find(':')) != parts[1]) continue;
    port.type_variable = Symbol(parts[1]);
    types = variable.substr(parts[1].size() + 1);
  }
  port.types = parse_types(types);
  for (const std::string_view mark : std::span(parts).subspan(2)) {
    if (mark == "?") port.arity = Arity::optional;
    if (mark[0] == '*') {
      port.arity = Arity::variadic;
      port.least_members = number<uint32_t>(mark.substr(1));
    }
    if (mark[0] == '#') port.length_attribute = Symbol(mark.substr(1));
    port.mixed_types |= mark == "mixed";
    port.takes_others |= mark == "others";
    port.takes_tensors &= mark != "no-tensors";
    port.is_option |= mark == "option";
    port.is_reference |= mark == "reference";
  }
  return port;
}

double single_precision(std::string_view text) { return number<float>(text); }

AttributeValue parse_default(Framework framework, AttributeKind kind, std::string_view text) {
  // MXNet's files hold decimal text, where the others hold f32.
  const auto real = conventions_of(framework).real_attribute_type == DType::f64 ? number<double> : single_precision;
  switch (kind) {
    case AttributeKind::integer: return number<int64_t>(text);
    case AttributeKind::real: return real(text);
    case AttributeKind::boolean: return text == "1";
    case AttributeKind::text: return unescape(text);
    case AttributeKind::dtype: return dtype(text);
    case AttributeKind::shape:
    case AttributeKind::integers: return list(text, number<int64_t>);
    case AttributeKind::reals: return list(text, real);
    case AttributeKind::texts: return list(text, unescape);
    case AttributeKind::dtypes: return list(text, dtype);
    default: return {};
  }
}

AttributeSchema parse_attribute(Framework framework, std::string_view text) {
  const Words parts = split(text, ':');
  AttributeSchema attribute{.name = Symbol(parts[0])};
  attribute.kind =
      static_cast<AttributeKind>(std::find(kKindNames.begin(), kKindNames.end(), parts[1]) - kKindNames.begin());
  for (const std::string_view mark : std::span(parts).subspan(2)) {
    if (mark[0] == '=') attribute.fallback = parse_default(framework, attribute.kind, mark.substr(1));
    if (mark.starts_with("in=")) attribute.choices = list(mark.substr(3), unescape);
    attribute.required |= mark == "required";
    attribute.derived |= mark == "derived";
  }
  return attribute;
}

}  // namespace

std::span<const std::string_view> all_rows(Framework framework) {
  switch (framework) {
    case Framework::onnx: return kOnnxRows;
    case Framework::tf: return kTensorFlowRows;
    case Framework::mx: return kMxnetRows;
    case Framework::tflite: return kTfliteRows;
  }
  return {};
}

std::span<const std::string_view> rows_of(Framework framework, std::string_view name) {
  return named(all_rows(framework), name);
}

Row parse_row(Framework framework, std::string_view text) {
  std::array<Words, 5> sections;
  size_t section = 0;
  for (const std::string_view word : split(text, ' ')) {
    if (word == "|") {
      ++section;
    } else {
      sections[section].push_back(word);
    }
  }
  const auto& [head, inputs, outputs, variables, attributes] = sections;
  Row row;
  Schema& schema = row.schema;
  schema.op = Op(framework, head[0]);
  schema.since = number<int>(head[1]);
  for (const std::string_view flag : std::span(head).subspan(2)) {
    schema.commutative |= flag == "commutative";
    schema.broadcasts |= flag == "broadcasts";
    schema.stateful |= flag == "stateful";
    row.withdrawn |= flag == "withdrawn";
    if (flag[0] == '=') row.alias_of = flag.substr(1);
  }
  for (const std::string_view port : inputs) schema.inputs.push_back(parse_port(port, variables));
  for (const std::string_view port : outputs) schema.outputs.push_back(parse_port(port, variables));
  for (const std::string_view word : attributes) schema.attributes.push_back(parse_attribute(framework, word));
  return row;
}

std::string_view kind_name(AttributeKind kind) { return kKindNames[static_cast<size_t>(kind)]; }

}  // namespace rewrite
