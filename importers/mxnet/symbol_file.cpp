#include "importers/mxnet/symbol_file.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace rewrite::mxnet {
namespace {

using Json = nlohmann::json;

/// Each body inside a body adds four levels.
constexpr int kDeepestNesting = 256;

void check_nesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kDeepestNesting) {
      fail("its JSON is nested more than {} levels deep", kDeepestNesting);
    }
  }
}

/// Null if the member is absent and not `required`.
const Json* member(const Json& object, const char* key, Json::value_t type, bool required = false) {
  const auto found = object.find(key);
  if (found == object.end()) {
    if (required) fail("`{}` is missing", key);
    return nullptr;
  }
  if (found->type() != type) fail("`{}` must be a JSON {}", key, Json(type).type_name());
  return &*found;
}

uint32_t whole_number(const Json& number) {
  if (!number.is_number_unsigned() || number.get<uint64_t>() > INT32_MAX) {
    fail("{} is no position", quote(number.dump().substr(0, 40)));
  }
  return number.get<uint32_t>();
}

uint32_t position(const Json& number, size_t node_count) {
  const uint32_t node = whole_number(number);
  if (node >= node_count) fail("it refers to node {}, but the file has {}", node, counted(node_count, "node"));
  return node;
}

std::vector<Entry> parse_entries(const Json& list, size_t node_count) {
  std::vector<Entry> entries;
  for (const Json& entry : list) {
    if (!entry.is_array() || entry.size() < 2 || entry.size() > 3) fail("an input or head must be [node, output]");
    entries.push_back({position(entry[0], node_count), whole_number(entry[1])});
    if (entry.size() == 3) entries.back().version = whole_number(entry[2]);
  }
  return entries;
}

void parse_node(const Json& node, size_t node_count, NodeRecord& record) {
  record.name = member(node, "name", Json::value_t::string, true)->get<std::string>();
  record.op = member(node, "op", Json::value_t::string, true)->get<std::string>();
  record.inputs = parse_entries(*member(node, "inputs", Json::value_t::array, true), node_count);
  if (record.op.empty()) fail("its op is empty");
  if (record.is_variable() && !record.inputs.empty()) fail("a variable can have no inputs");
  std::map<std::string, std::string> attributes;
  for (const char* key : {"attrs", "attr", "param"}) {
    const Json* group = member(node, key, Json::value_t::object);
    if (group == nullptr) continue;
    for (auto item = group->begin(); item != group->end(); ++item) {
      if (!item->is_string()) fail("attribute {} must be a JSON string", quote(item.key()));
      attributes.emplace(item.key(), item->get<std::string>());
    }
  }
  record.attributes.assign(attributes.begin(), attributes.end());
  if (const Json* controls = member(node, "control_deps", Json::value_t::array)) {
    for (const Json& control : *controls) record.controls.push_back(position(control, node_count));
  }
  if (const Json* subgraphs = member(node, "subgraphs", Json::value_t::array)) record.subgraphs = subgraphs->dump();
}

void parse_properties(const Json& properties, SymbolFile& file) {
  for (auto item = properties.begin(); item != properties.end(); ++item) {
    const bool is_number = item->is_array() && item->size() == 2 && item->back().is_number_integer();
    if (item.key() == "mxnet_version") {
      if (!is_number) fail("`mxnet_version` must be [\"int\", number]");
      file.version = item->back().get<int64_t>();
      continue;
    }
    if (item.key() == "is_np_shape") file.numpy_shapes = is_number && item->back().get<int64_t>() != 0;
    file.properties.emplace_back(item.key(), item->dump());
  }
}

/// MXNet's reader knows only these escapes, and takes every other byte as it is. JSON allows no other
/// control character bare, so no spelling of one suits both.
std::string json_string(std::string_view text) {
  constexpr std::string_view kPlain = "\"\\\n\r\t";
  constexpr std::string_view kEscaped = "\"\\nrt";
  std::string out = "\"";
  for (const char c : text) {
    const size_t special = kPlain.find(c);
    if (special != std::string_view::npos) {
      out += '\\';
    } else if (static_cast<uint8_t>(c) < ' ') {
      fail("an MXNet file cannot hold the control character in {}", quote(text));
    }
    out += special != std::string_view::npos ? kEscaped[special] : c;
  }
  return out + '"';
}

template <typename Items, typename Print>
std::string listed(const Items& items, Print print, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(print(item));
  return join(parts, separator);
}

std::string print_entry(const Entry& entry) {
  return fmt::format("[{}, {}, {}]", entry.node, entry.output, entry.version);
}
std::string print_position(uint32_t node) { return std::to_string(node); }

std::string print_node(const NodeRecord& node, std::string_view attributes_key) {
  std::string text =
      fmt::format("    {{\n      \"op\": {},\n      \"name\": {},\n", json_string(node.op), json_string(node.name));
  if (!node.attributes.empty()) {
    const auto print = [](const auto& pair) { return json_string(pair.first) + ": " + json_string(pair.second); };
    text += fmt::format("      \"{}\": {{{}}},\n", attributes_key, listed(node.attributes, print));
  }
  text += fmt::format("      \"inputs\": [{}]", listed(node.inputs, print_entry));
  if (!node.controls.empty())
    text += fmt::format(",\n      \"control_deps\": [{}]", listed(node.controls, print_position));
  if (!node.subgraphs.empty()) text += ",\n      \"subgraphs\": " + node.subgraphs;
  return text + "\n    }";
}

}  // namespace

const std::string* NodeRecord::attribute(std::string_view key) const {
  for (const auto& pair : attributes) {
    if (pair.first == key) return &pair.second;
  }
  return nullptr;
}

SymbolFile parse_symbol(std::string_view text) {
  check_nesting(text);
  Json root;
  try {
    root = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("it is not valid JSON: {}", printable(message.substr(message.find(' ') + 1, 200)));
  }
  if (!root.contains("nodes")) fail("this JSON is no MXNet symbol: it has no `nodes`");
  const Json& nodes = *member(root, "nodes", Json::value_t::array);
  SymbolFile file;
  for (const Json& node : nodes) {
    NodeRecord& record = file.nodes.emplace_back();
    try {
      parse_node(node, nodes.size(), record);
    } catch (const Error& error) {
      fail("node {}: {}", record.name.empty() ? std::to_string(file.nodes.size() - 1) : quote(record.name),
           error.what());
    }
  }
  file.heads = parse_entries(*member(root, "heads", Json::value_t::array, true), nodes.size());
  if (const Json* properties = member(root, "attrs", Json::value_t::object)) parse_properties(*properties, file);
  return file;
}

// `node_row_ptr` is left out: MXNet does not read it, and it counts hidden results that only MXNet knows.
std::string print_symbol(const SymbolFile& file) {
  std::vector<uint32_t> variables;
  for (uint32_t i = 0; i < file.nodes.size(); ++i) {
    if (file.nodes[i].is_variable()) variables.push_back(i);
  }
  const auto print = [&](const NodeRecord& node) { return print_node(node, file.version >= 10000 ? "attrs" : "attr"); };
  std::string properties = fmt::format(R"("mxnet_version": ["int", {}])", file.version);
  for (const auto& [key, json] : file.properties) properties += fmt::format(", {}: {}", json_string(key), json);
  return fmt::format(
      "{{\n  \"nodes\": [\n{}\n  ],\n  \"arg_nodes\": [{}],\n  \"heads\": [{}],\n  \"attrs\": {{{}}}\n}}\n",
      listed(file.nodes, print, ",\n"), listed(variables, print_position), listed(file.heads, print_entry), properties);
}

}  // namespace rewrite::mxnet
