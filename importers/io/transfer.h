// Moves a rope's bytes into an open file as fast as the system takes them, and releases mapped pages behind.
// These throw a std::system_error, to which the caller adds the file's name.
#pragma once

#include "engine/base/descriptor.h"
#include "importers/io/rope.h"

namespace rewrite {

/// For an empty regular file, open to read and write. A full disk is found first, where the system can tell.
void fill_file(const Descriptor& file, const Rope& content);

/// For a pipe or a device: in order, from where it stands.
void fill_stream(const Descriptor& stream, const Rope& content);

}  // namespace rewrite
