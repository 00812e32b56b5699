// The buffers that the editor has open. Their text counts wherever their files are named, and any other file is read
// afresh each time, so no answer is stale.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "cli/lsp/positions.h"
#include "dsl/editing/analysis.h"

namespace rewrite::cli {

struct Buffer {
  std::string uri;  ///< As the editor spells it.
  SourceFile file;
  int64_t version = 0;
  std::set<std::string> reads;  ///< The real paths of the files that its last check loaded.
};

class Workspace {
 public:
  explicit Workspace(std::string library) : library_(std::move(library)) {}

  void open(const std::string& uri, std::string text, int64_t version);
  void close(const std::string& uri);
  /// Null if it is not open.
  Buffer* buffer(const std::string& uri);
  /// Those whose problems can change with the text of `changed`; all of them for null.
  std::vector<Buffer*> dependents(const Buffer* changed);

  /// The buffer's text, or else the file's. Throws an Error if there is neither.
  SourceFile read(const std::string& uri);
  std::string uri_of(const SourceFile& file) const;
  /// An editor hides the byte order mark of a file that it opens, but one that it has sent is a character.
  LineIndex lines_of(const SourceFile& file) const;

  /// Compiles what `rewrite check` would.
  std::unique_ptr<dsl::Analysis> check(Buffer& buffer);
  /// Leaves out the tests, and adds the shipped meanings, so that an op leads to its own.
  std::unique_ptr<dsl::Analysis> browse(const std::string& uri);

 private:
  const Buffer* buffer_of(const SourceFile& file) const;
  LoadOptions load_options() const;

  std::string library_;
  std::map<std::string, Buffer> buffers_;  ///< By the path in the URI.
};

}  // namespace rewrite::cli
