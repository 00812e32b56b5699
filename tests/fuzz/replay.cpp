// Stands in for libFuzzer in other builds: gives each file named to the target.
#include "importers/io/input_file.h"
#include "tests/fuzz/target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    fmt::print(stderr, "{}\n", argv[i]);
    const auto file = rewrite::InputFile::open(argv[i]);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(file->bytes().data()), file->bytes().size());
  }
  return argc > 1 ? 0 : 1;
}
