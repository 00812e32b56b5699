#include "cli/lsp/workspace.h"

#include "cli/lsp/uri.h"
#include "importers/io/input_file.h"

namespace rewrite::cli {

void Workspace::open(const std::string& uri, std::string text, int64_t version) {
  const std::string path = path_of_uri(uri);
  buffers_[path] = {uri, {path, std::move(text)}, version};
}

void Workspace::close(const std::string& uri) { buffers_.erase(path_of_uri(uri)); }

Buffer* Workspace::buffer(const std::string& uri) {
  const auto found = buffers_.find(path_of_uri(uri));
  return found != buffers_.end() ? &found->second : nullptr;
}

std::vector<Buffer*> Workspace::dependents(const Buffer* changed) {
  const std::string path = changed != nullptr ? real_path(changed->file.path) : "";
  std::vector<Buffer*> found;
  for (auto& [_, other] : buffers_) {
    if (changed == nullptr || changed == &other || other.reads.contains(path)) found.push_back(&other);
  }
  return found;
}

SourceFile Workspace::read(const std::string& uri) {
  if (const Buffer* open = buffer(uri)) return open->file;
  const std::string path = path_of_uri(uri);
  return {path, std::string(without_bom(InputFile::open(path)->bytes()))};
}

const Buffer* Workspace::buffer_of(const SourceFile& file) const {
  if (const auto found = buffers_.find(file.path); found != buffers_.end()) return &found->second;
  const std::string wanted = real_path(file.path);
  for (const auto& [path, open] : buffers_) {
    if (real_path(path) == wanted) return &open;
  }
  return nullptr;
}

std::string Workspace::uri_of(const SourceFile& file) const {
  const Buffer* open = buffer_of(file);
  return open != nullptr ? open->uri : uri_of_path(file.path);
}

LineIndex Workspace::lines_of(const SourceFile& file) const {
  return LineIndex(file.text, buffer_of(file) != nullptr ? 0 : file.text.size() - without_bom(file.text).size());
}

LoadOptions Workspace::load_options() const {
  LoadOptions options{.library = library_};
  for (const auto& [_, open] : buffers_) options.unsaved.push_back(open.file);
  return options;
}

std::unique_ptr<dsl::Analysis> Workspace::check(Buffer& buffer) {
  LoadOptions options = load_options();
  options.tests = true;
  auto analysis = std::make_unique<dsl::Analysis>(buffer.file, options);
  buffer.reads.clear();
  for (const auto& file : analysis->program().rules.files) buffer.reads.insert(real_path(file->path));
  return analysis;
}

std::unique_ptr<dsl::Analysis> Workspace::browse(const std::string& uri) {
  LoadOptions options = load_options();
  options.meanings = {"meanings/tf.rules", "meanings/mx.rules"};
  return std::make_unique<dsl::Analysis>(read(uri), options);
}

}  // namespace rewrite::cli
