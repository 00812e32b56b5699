#include "engine/base/descriptor.h"

#include <cerrno>

namespace rewrite {

bool Descriptor::write(std::string_view bytes, std::optional<uint64_t> offset) const {
  for (size_t done = 0; done < bytes.size();) {
    const std::string_view rest = bytes.substr(done);
    const ssize_t written = offset ? pwrite(number_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
                                   : ::write(number_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += static_cast<size_t>(written);
  }
  return true;
}

}  // namespace rewrite
