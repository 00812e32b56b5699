// Files that appear whole and together, or not at all. Until `commit`, nothing under their names is touched.
// A symbolic link is written through, and a device or a pipe is written into; neither is replaced.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/descriptor.h"
#include "importers/io/held_signals.h"
#include "importers/io/input_file.h"
#include "importers/io/rope.h"
#include "importers/io/switchover.h"

namespace rewrite {

/// Every function throws an Error that names the path and the cause, such as a full disk.
class OutputFiles {
 public:
  /// `sources` are the files that the contents were made from. They must stay unchanged, and none is replaced before
  /// all new files are on the disk.
  explicit OutputFiles(InputFiles sources = {});
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles() { clean_up(); }

  /// Makes a folder and those above it, where they are missing.
  void add_folder(const std::string& path);
  /// Writes a temporary file. The one that refers to the others is added last.
  void add(const std::string& path, const Rope& content);
  void add_copy(const std::string& path, const InputFile& source);
  /// A file under a free name, which means nothing until another refers to it. It never replaces one.
  void add_unclaimed(const std::string& path, const Rope& content);
  /// A file that is to go as the others come, if it is there.
  void remove(const std::string& path);

  void commit();

 private:
  struct Pending {
    std::string path;       ///< As the user gave it.
    std::string target;     ///< With links followed.
    std::string temporary;  ///< Empty for a removal.
    std::string backup;     ///< A second name for the file that it replaces.
    bool replaces = false;
    bool unclaimed = false;
    bool displaced = false;             ///< Whether something else may be under its name by now.
    std::optional<Descriptor> unnamed;  ///< The file, until it gets its temporary name.
  };

  void check_sources() const;
  void stage(const std::string& path, const Rope& content);
  void give_temporary_name(Pending& file);
  void switch_together();
  void sync_folders() const;
  /// Undoes whatever was not committed.
  void clean_up();

  InputFiles sources_;
  std::optional<HeldSignals> signals_;
  std::optional<Switchover> switchover_;
  std::deque<Pending> files_;
  std::vector<std::string> folders_;
};

/// One file, whole or not at all.
void write_file(const std::string& path, const Rope& content, InputFiles sources = {});
void write_text(const std::string& path, std::string_view text);
/// The same for a file that was read as `before`. Throws if someone has changed it since.
void replace_text(const std::string& path, std::string_view before, std::string_view after);

}  // namespace rewrite
