// Keeps what the command writes from harming what it reads, and turns the signals of file trouble into errors.
#pragma once

#include <string>

#include "importers/model.h"

namespace rewrite::cli {

/// From now on, a file that passes the limit on size, or an input that is cut short while mapped, gives exit code 2.
void report_file_signals();

/// Throws if a file that is no model, written to `path`, would replace a part of this one.
void check_spares_model(const std::string& path, const Model& model);

/// Throws if one of the model's files has been written to since it was read.
void check_unchanged(const Model& model);

}  // namespace rewrite::cli
