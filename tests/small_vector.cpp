#include <cusp/small_vector.h>

#include <memory>

#include "support/matrices.h"

TEST_CASE("small_vector behaves as std::vector does, and leaks nothing") {
  random_engine random(14);
  const auto token = std::make_shared<int>();
  using element = std::pair<std::size_t, std::shared_ptr<int>>;
  for (int round = 0; round < 100; ++round) {
    cusp::small_vector<element, 3> mine;
    std::vector<element> theirs;
    for (int step = 0; step < 20; ++step) {
      const std::size_t size = below(random, 9);
      if (step % 5 == 0) {
        mine.push_back({size, token});
        theirs.emplace_back(size, token);
      }
      if (step % 5 == 1) {
        mine.push_back(mine.front());
        theirs.push_back(theirs.front());
      }
      if (step % 5 == 2) {
        mine.resize(size, mine.back());
        theirs.resize(size, element(theirs.back()));
      }
      if (step % 5 == 3) mine = cusp::small_vector<element, 3>(mine);
      if (step % 5 == 4) {
        mine.resize(size);
        theirs.resize(size);
      }
      REQUIRE(std::equal(mine.begin(), mine.end(), theirs.begin(), theirs.end()));
    }
    CHECK_FALSE(mine.try_reserve(SIZE_MAX));
    CHECK(mine.size() == theirs.size());
  }
  CHECK(token.use_count() == 1);
}
