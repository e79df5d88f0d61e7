// libFuzzer's entry point; `./run fuzz` builds it.
#include "readers.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  check_readers(std::string(data, data + size));
  return 0;
}
