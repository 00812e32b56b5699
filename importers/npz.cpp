#include "importers/npz.h"

#include <unzip.h>
#include <zip.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "engine/base/error.h"
#include "engine/base/function_ref.h"
#include "engine/base/text.h"
#include "importers/io/npy.h"
#include "importers/io/output_files.h"

namespace rewrite {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr size_t kChunk = size_t{1} << 20;

/// An archive in memory, as a file for minizip to read or to write.
struct Stream {
  std::string_view input;
  std::string output;
  uint64_t position = 0;

  static Stream& of(void* opaque) { return *static_cast<Stream*>(opaque); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zread_file = [](void* self, void*, void* buffer, uLong size) -> uLong {
      Stream& stream = of(self);
      if (stream.position >= stream.input.size()) return 0;
      const size_t copied = stream.input.copy(static_cast<char*>(buffer), size, stream.position);
      stream.position += copied;
      return copied;
    };
    table.zwrite_file = [](void* self, void*, const void* buffer, uLong size) {
      Stream& stream = of(self);
      stream.output.replace(stream.position, size, static_cast<const char*>(buffer), size);
      stream.position += size;
      return size;
    };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T { return of(self).position; };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      Stream& stream = of(self);
      if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += stream.position;
      if (origin == ZLIB_FILEFUNC_SEEK_END) offset += std::max(stream.input.size(), stream.output.size());
      stream.position = offset;
      return 0;
    };
    table.zclose_file = table.zerror_file = [](void*, void*) { return 0; };
    return table;
  }
};

/// Grows with what is really there, since the archive's own word for the size may be false.
std::string read_member(unzFile zip, uint64_t stated_size, size_t archive_size) {
  if (unzOpenCurrentFile(zip) != UNZ_OK) fail("it is damaged, or compressed in a way that NumPy does not use");
  std::string bytes;
  bytes.reserve(std::min<uint64_t>(stated_size, archive_size));
  while (bytes.size() < stated_size) {
    const size_t size = bytes.size();
    const auto wanted = static_cast<unsigned>(std::min<uint64_t>(kChunk, stated_size - size));
    bytes.resize(size + wanted);
    if (unzReadCurrentFile(zip, &bytes[size], wanted) != static_cast<int>(wanted)) fail("it is truncated or damaged");
  }
  if (unzCloseCurrentFile(zip) != UNZ_OK) fail("it is damaged: its checksum is wrong");
  return bytes;
}

/// Makes each member the current one, and visits its array's name and its stated size.
void for_each_member(unzFile zip, FunctionRef<void(const std::string&, uint64_t)> visit) {
  std::string buffer(UINT16_MAX + 1, '\0');
  for (int status = unzGoToFirstFile(zip); status != UNZ_END_OF_LIST_OF_FILE; status = unzGoToNextFile(zip)) {
    unz_file_info64 info{};
    if (status != UNZ_OK ||
        unzGetCurrentFileInfo64(zip, &info, buffer.data(), buffer.size(), nullptr, 0, nullptr, 0) != UNZ_OK) {
      fail("the archive is truncated or damaged");
    }
    std::string name = buffer.substr(0, info.size_filename);
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
    try {
      visit(name, info.uncompressed_size);
    } catch (const Error& error) {
      fail("array {}: {}", quote(name), error.what());
    }
  }
}

void write_member(zipFile zip, const NamedTensor& array, bool compress) {
  const std::string bytes = serialize_npy(array.tensor);
  const std::string name = array.name + std::string(kSuffix);
  if (name.size() > UINT16_MAX) fail("its name is too long for a zip archive");
  zip_fileinfo info{};
  info.tmz_date = {0, 0, 0, 1, 0, 1980};
  constexpr uLong kUtf8Names = 1U << 11;
  bool good =
      zipOpenNewFileInZip4_64(zip, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, compress ? Z_DEFLATED : 0,
                              compress ? Z_DEFAULT_COMPRESSION : 0, 0, -MAX_WBITS, DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY,
                              nullptr, 0, 0, kUtf8Names, static_cast<int>(bytes.size() > INT32_MAX)) == ZIP_OK;
  for (size_t at = 0; good && at < bytes.size(); at += kChunk) {
    good = zipWriteInFileInZip(zip, &bytes[at], static_cast<unsigned>(std::min(kChunk, bytes.size() - at))) == ZIP_OK;
  }
  if (!good || zipCloseFileInZip(zip) != ZIP_OK) fail("it cannot be added to the archive");
}

}  // namespace

std::vector<NamedTensor> parse_npz(std::string_view bytes, const Limits& limits) {
  if (bytes.starts_with("\x93NUMPY")) fail("this is one unnamed array (.npy); save named ones with numpy.savez");
  if (!bytes.starts_with("PK")) fail("this is not an .npz archive");
  // An archive of no files is only its closing record, which minizip does not open.
  if (bytes.starts_with("PK\5\6")) return {};
  Stream stream{bytes};
  zlib_filefunc64_def functions = stream.functions();
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &functions), unzClose);
  if (!zip) fail("the archive is truncated or damaged");

  // Members may overlap, so only their sum bounds the memory.
  auto room = static_cast<uint64_t>(limits.tensor_bytes);
  for_each_member(zip.get(), [&](const std::string& /*name*/, uint64_t size) {
    if (size > room) past_limit("tensor_bytes", limits.tensor_bytes, "the unpacked size of the archive");
    room -= size;
  });
  std::vector<NamedTensor> arrays;
  for_each_member(zip.get(), [&](const std::string& name, uint64_t size) {
    arrays.push_back({name, parse_npy(read_member(zip.get(), size, bytes.size()))});
  });
  return arrays;
}

std::vector<NamedTensor> read_npz(const std::string& path, const Limits& limits) {
  const auto file = InputFile::open(path);
  try {
    return parse_npz(file->bytes(), limits);
  } catch (const Error& error) {
    fail("{}: {}", printable(path), error.what());
  }
}

std::string serialize_npz(std::span<const NamedTensor> arrays, bool compress) {
  Stream stream;
  zlib_filefunc64_def functions = stream.functions();
  std::unique_ptr<void, int (*)(zipFile)> zip(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions),
                                              [](zipFile file) { return zipClose(file, nullptr); });
  for (const NamedTensor& array : arrays) {
    try {
      write_member(zip.get(), array, compress);
    } catch (const Error& error) {
      fail("array {}: {}", quote(array.name), error.what());
    }
  }
  zip.reset();
  return std::move(stream.output);
}

void write_npz(const std::string& path, std::span<const NamedTensor> arrays, bool compress) {
  Rope content;
  content.adopt(serialize_npz(arrays, compress));
  write_file(path, content);
}

}  // namespace rewrite
