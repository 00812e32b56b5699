#include "api/convert_model.h"

#include <algorithm>
#include <filesystem>

#include "api/library.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/convert/to_onnx.h"

namespace rewrite {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultOpset = 21;
/// Before it, many of the ops that meanings build took no computed arguments.
constexpr int kOldestOpset = 11;

std::string onnx_path(const Model& source) {
  constexpr std::string_view kSymbol = "-symbol.json";
  if (source.path.empty()) return "";
  if (source.path.ends_with(kSymbol)) return source.path.substr(0, source.path.size() - kSymbol.size()) + ".onnx";
  std::error_code error;
  if (!fs::is_directory(source.path, error)) return fs::path(source.path).replace_extension(".onnx");
  return fs::path(default_output_path(source)).replace_extension(".onnx");
}

}  // namespace

ModelConverter::ModelConverter(Framework framework, const SessionOptions& options, std::optional<int> opset)
    : options_(options), opset_(opset.value_or(kDefaultOpset)) {
  if (opset_ < kOldestOpset || opset_ > newest_opset()) {
    fail("a model can be converted to opsets {} to {}, not {}", kOldestOpset, newest_opset(), opset_);
  }
  // After the user's meanings, and before those that `load_for` adds.
  std::vector<RuleSource> sources = options.rules;
  const RuleSource own{fmt::format("{}/meanings/{}_to_onnx.rules", options.library, framework_name(framework))};
  if (std::error_code error; !options.library.empty() && fs::exists(own.path, error)) sources.push_back(own);
  loaded_ = load_for(framework, sources, options.library, false, options.extensions);
  settings_ = param_settings(loaded_, options.params);
  for (const Param& param : loaded_.rules.definitions.params) {
    if (!is_named_by(*param.span.file, own, options.library)) continue;
    std::erase_if(options_.params, [&](const Assignment& given) { return given.name == param.name.text(); });
  }
}

Model ModelConverter::convert(Session& session, std::span<const size_t> outputs) const {
  Model& source = session.model;
  Inference inference(source.graph, loaded_.rules.definitions, session.limits, settings_);
  // Elsewhere an unread input is a label for training, or the saver's file name.
  const ConversionOptions options{.opset = opset_, .keeps_unread_inputs = source.format == Format::graph_def};
  std::vector<ValueId> values;
  values.reserve(outputs.size());
  for (const size_t position : outputs) values.push_back(source.graph[Graph::kMain].outputs[position]);
  try {
    Conversion conversion = convert_to_onnx(inference, values, options);
    Model model = new_onnx_model(std::move(conversion.graph));
    model.path = onnx_path(source);
    model.files = source.files;
    model.warnings = std::move(conversion.warnings);
    return model;
  } catch (const Error& error) {
    if (source.path.empty()) throw;
    throw Error(fmt::format("{}: {}", printable(source.path), error.what()), error.failure());
  }
}

}  // namespace rewrite
