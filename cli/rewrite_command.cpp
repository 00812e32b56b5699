// `rewrite --rules FILE MODEL`.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>

#include "api/accuracy/calibrated_run.h"
#include "api/changes/journal.h"
#include "api/rewrite_model.h"
#include "cli/file_guards.h"
#include "cli/json.h"
#include "cli/model_flags.h"
#include "cli/page_file.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/driver/observers.h"
#include "importers/onnx/writer.h"
#include "importers/output_names.h"

namespace rewrite::cli {
namespace {

struct RewriteArguments {
  ModelFlags model;
  std::string output;
  std::string opset;
  std::vector<std::string> enable;
  std::vector<std::string> disable;
  std::string to;
  std::string signature;
  std::string target;
  std::string feed;
  std::string report;
  std::string calibrate;
  std::string max_error;
  bool verify = false;
  bool dry_run = false;
  bool trace = false;
  bool quiet = false;
  bool json = false;
};

std::string count_table(const std::vector<RuleCount>& fired) {
  size_t name_width = 0;
  size_t count_width = 0;
  for (const RuleCount& rule : fired) {
    name_width = std::max(name_width, rule.name.size());
    count_width = std::max(count_width, std::to_string(rule.count).size());
  }
  std::string table;
  for (const RuleCount& rule : fired) {
    table +=
        fmt::format("  {:<{}}   {:>{}}   {}\n", printable(rule.name), name_width, rule.count, count_width, rule.where);
  }
  return fired.empty() ? "  no rule fired\n" : table;
}

/// A word as a shell must be given it.
std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./=,:+@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string text = "'";
  for (const char c : printable(word)) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return text + "'";
}

std::string idle_hint(const ModelFlags& model, const std::vector<std::string>& idle) {
  if (idle.empty()) return "";
  std::string flags;
  for (const auto& [flag, words] :
       {std::pair("--rules", &model.rules), {"-D", &model.params}, {"--input", &model.input_shapes}}) {
    for (const std::string& word : *words) flags += fmt::format("{} {} ", flag, shell_word(word));
  }
  const std::string others = idle.size() > 1 ? " and " + counted(idle.size() - 1, "other rule") : "";
  return fmt::format("  {}{} fired nowhere; to see why: rewrite explain {}--rule {} {}\n", quote(idle[0]), others,
                     flags, shell_word(idle[0]), shell_word(model.path));
}

ChangePage report_page(const std::string& path, const Rewritten& result, Journal& journal) {
  ChangePage page{"Rewrites of " + printable(path), result.warnings, std::move(journal.groups), journal.untouched()};
  if (result.verification) page.summary.insert(page.summary.begin(), verification_summary(*result.verification));
  page.summary.insert(page.summary.begin(),
                      fmt::format("{} → {}, by {}", result.nodes_before, counted(result.nodes_after, "node"),
                                  counted(page.groups.size(), "rule")));
  return page;
}

int parse_opset(std::string_view text) {
  int opset = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), opset);
  if (error != std::errc() || end != text.data() + text.size()) fail("`--opset` takes a number, not {}", quote(text));
  return opset;
}

CalibrationOptions calibration_options(const RewriteArguments& arguments, Progress& progress) {
  CalibrationOptions options{.path = arguments.calibrate,
                             .progress = std::bind_front(&Progress::show_steps, &progress)};
  const std::string_view text = arguments.max_error;
  if (text.empty()) return options;
  double budget = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), budget);
  if (error != std::errc() || end != text.data() + text.size())
    fail("`--max-error` takes a number such as 0.01, or `inf`, not {}", quote(text));
  if (options.path.empty() && budget != INFINITY)
    fail("`--max-error` needs data to measure the error on; give it with `--calibrate`");
  options.max_error = budget;
  return options;
}

std::vector<std::string> files_named(const RewriteArguments& arguments) {
  std::vector<std::string> files = arguments.model.rules;
  files.insert(files.end(), {arguments.model.path, arguments.model.weights, arguments.feed, arguments.calibrate,
                             arguments.target, arguments.output});
  return files;
}

int run(const RewriteArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const bool as_text = !arguments.quiet && !arguments.json;
  RewriteOptions options{arguments.model.session_options(), arguments.enable, arguments.disable};
  if (!arguments.opset.empty()) options.opset = parse_opset(arguments.opset);
  if (arguments.trace && !arguments.quiet) {
    options.trace = [&](const std::string& line) { (as_text ? print : print_aside)(line + "\n"); };
  }

  options.signature = arguments.signature;
  options.target = arguments.target;
  options.to_onnx = !arguments.to.empty();
  if (options.to_onnx && arguments.to != "onnx") fail("`--to` takes only `onnx`, not {}", quote(arguments.to));
  options.to_onnx = options.to_onnx || names_onnx_file(arguments.output);
  const bool converts = !arguments.to.empty() || (options.to_onnx && !names_onnx_file(arguments.model.path));
  if (arguments.model.rules.empty() && options.target.empty() && !options.opset && !converts &&
      !options.session.edits_model())
    fail("name the rules with `--rules FILE`; `rewrite list` shows the shipped ones");

  if (!arguments.feed.empty() && !arguments.verify) fail("`--feed` gives inputs to `--verify`, which is not asked for");
  options.verify = arguments.verify;
  if (!arguments.feed.empty()) options.feed = read_npz(arguments.feed, options.session.limits);
  Progress progress(!arguments.quiet && !arguments.trace);
  const CalibrationOptions calibration = calibration_options(arguments, progress);
  const bool reports = !arguments.report.empty();
  if (reports) check_page_path(arguments.report, files_named(arguments));
  Journal journal;
  Observers both({&progress, &journal});
  options.observer = reports ? static_cast<Observer*>(&both) : &progress;

  make_way_for(arguments.output);
  make_way_for(arguments.report);
  Model source = arguments.model.read();
  if (reports) check_spares_model(arguments.report, source);
  const Format format = source.format;
  const int opset = source.graph[Graph::kMain].opset;
  const int64_t ir_version = format == Format::onnx && options.opset ? onnx::ir_version_of(source) : 0;
  if (as_text) print(fmt::format("{}: {}\n", printable(source.path), model_summary(source)));
  if (options.verify) progress.show("running the original model");
  Rewritten result;
  std::optional<Accuracy> accuracy;
  if (calibration.path.empty()) {
    result = rewrite_model(std::move(source), options);
  } else {
    Calibrated calibrated = rewrite_calibrated([&] { return arguments.model.read(); }, options, calibration);
    result = std::move(calibrated.rewritten);
    accuracy = std::move(calibrated.accuracy);
  }
  progress.clear();
  const std::string accuracy_lines = accuracy ? accuracy_text(*accuracy) : unmeasured_note(result);
  const Model& model = keep_until_exit(std::move(result.session)).model;
  if (as_text && (options.opset || model.graph[Graph::kMain].opset != opset)) {
    const int now = model.graph[Graph::kMain].opset;
    const std::string_view change = format != model.format ? "converted to ONNX,"
                                    : now < opset          ? "lowered to"
                                    : now > opset          ? "raised to"
                                                           : "stays at";
    const int64_t ir_now = ir_version == 0 ? 0 : onnx::ir_version_of(model);
    const std::string ir_change = ir_now == ir_version ? "" : fmt::format("; IR version {} -> {}", ir_version, ir_now);
    print(fmt::format("  {} opset {}{}\n", change, now, ir_change));
  }
  if (as_text && (!arguments.model.rules.empty() || !options.target.empty() || !result.fired.empty()))
    print(count_table(result.fired) + idle_hint(arguments.model, result.idle));
  if (as_text && result.coverage) print(coverage_text(*result.coverage));
  if (as_text && result.verification) print(verification_summary(*result.verification) + "\n");
  if (as_text) print(accuracy_lines);
  if (!arguments.quiet) print_warnings(result.warnings);
  flush_output();

  std::optional<std::string> output;
  if (!arguments.dry_run) output = arguments.output.empty() ? default_output_path(model) : arguments.output;
  OutputFiles page;
  check_unchanged(model);
  if (reports) {
    if (output) check_page_path(arguments.report, {*output});
    progress.show("drawing the rewrites");
    ChangePage content = report_page(arguments.model.path, result, journal);
    content.accuracy = accuracy;
    add_page(page, arguments.report, content);
    progress.clear();
  }
  if (output) write_model(model, *output);
  page.commit();
  if (as_text && reports) print(fmt::format("drew the rewrites in {}\n", printable(arguments.report)));
  if (arguments.json) print(report_json(result, format, output, accuracy));
  if (as_text) {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    print(fmt::format("{} -> {} in {:.0f} ms; wrote {}\n", result.nodes_before, counted(result.nodes_after, "node"),
                      elapsed.count(), output ? printable(*output) : "nothing (--dry-run)"));
  }
  return 0;
}

}  // namespace

Command rewrite_command() {
  const auto arguments = std::make_shared<RewriteArguments>();
  return {"", "Simplifies, quantises, converts and edits ONNX, TensorFlow, TFLite and MXNet models by rules",
          "rewrite --rules simplify model.onnx\n"
          "rewrite --rules int8 model.onnx -o small.onnx\n"
          "rewrite saved_model/ -o model.onnx\n"
          "rewrite model.onnx --input image=N,3,224,224\n"
          "rewrite --target chip.rules model.onnx\n"
          "rewrite --rules my.rules --verify model.onnx\n",
          arguments->model.with(
              {{"-o", "PATH", "Where to write; by default NAME.rewritten.EXT beside the model", &arguments->output},
               {"--enable", "RULES", "Runs these disabled rules too: names or globs, with commas between",
                &arguments->enable},
               {"--disable", "RULES", "Leaves these rules out", &arguments->disable},
               {"--opset", "N",
                "Raises or lowers an ONNX model to this opset before the rules run; with --to, the opset to write",
                &arguments->opset},
               {"--target", "FILE", "Lowers every node that this file does not allow; writes nothing if one is left",
                &arguments->target},
               {"--metadata", "key=value", "Sets an entry of an ONNX model's metadata; an empty value removes it",
                &arguments->model.metadata},
               {"--verify", "", "Evaluates each rewrite and the whole model; writes nothing if a result changes",
                &arguments->verify},
               {"--feed", "FILE", "An .npz of inputs for --verify, which otherwise makes them up", &arguments->feed},
               {"--calibrate", "PATH",
                "An .npz of real inputs, or a folder of them: for rules to calibrate on, and to measure the accuracy",
                &arguments->calibrate},
               {"--max-error", "E",
                "Keeps each output's relative error on that data within E; `inf` lifts a pack's own budget",
                &arguments->max_error},
               {"--report", "FILE", "Draws the rewrites on one HTML page, by rule", &arguments->report},
               {"--external-data", "yes", "`yes` writes an ONNX model's weights beside it, and `no` into it",
                &arguments->model.external_data},
               {"--dry-run", "", "Writes no model", &arguments->dry_run},
               {"--to", "onnx", "Converts the model; the rules run before that and again after it", &arguments->to},
               {"--signature", "NAME", "The signature of a SavedModel that --to converts", &arguments->signature},
               {"--trace", "", "Prints each rewrite", &arguments->trace},
               {"--quiet", "", "Prints only errors", &arguments->quiet},
               {"--json", "", "Prints the report as JSON", &arguments->json}},
              "A rule file, or a name in the shipped library; may be repeated"),
          [arguments] { return run(*arguments); }};
}

}  // namespace rewrite::cli
