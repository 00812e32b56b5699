#include "cli/file_guards.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "engine/base/descriptor.h"
#include "engine/base/error.h"
#include "engine/base/file_pages.h"
#include "engine/base/text.h"
#include "importers/io/output_place.h"

namespace rewrite::cli {
namespace {

/// The thread that faulted holds no lock on the list of maps. For any other address, the fault repeats and is fatal.
void report_lost_page(int, siginfo_t* fault, void*) {
  const FileMapping* mapping = mapping_at(fault->si_addr);
  if (mapping == nullptr) return;
  const Descriptor errors(STDERR_FILENO);
  errors.write("error: ");
  errors.write(mapping->name());
  errors.write(": the file was cut short, or became unreadable, while it was in use\n");
  _exit(static_cast<int>(Failure::bad_input));
}

}  // namespace

void report_file_signals() {
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction action {};
  action.sa_sigaction = report_lost_page;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGBUS, &action, nullptr);
}

void check_spares_model(const std::string& path, const Model& model) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool is_variable = model.format == Format::saved_model &&
                           fs::equivalent(fs::path(OutputPlace(path).target).parent_path(),
                                          fs::path(model.files.front()->path()).parent_path() / "variables", error);
  if (is_variable || std::ranges::any_of(model.files, [&](const auto& file) { return file->is_at(path); })) {
    fail("{}: cannot write: that file is part of the model {}", printable(path), printable(model.path));
  }
}

void check_unchanged(const Model& model) {
  for (const auto& file : model.files) file->check_unchanged();
}

}  // namespace rewrite::cli
