#include "fuzz/readers.h"
#include "support/check.h"
#include "support/files.h"

TEST_CASE("the fuzzer's seeds and findings are read or refused") {
  int files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(from_environment("CUSP_TEST_DATA") + "/fuzz")) {
    CAPTURE(file.path());
    CHECK_NOTHROW(check_readers(contents_of(file.path())));
    ++files;
  }
  CHECK(files > 0);
}
