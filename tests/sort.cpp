#include <cusp/sort.h>

#include <numeric>

#include "support/matrices.h"

namespace {

template <class Entries>
Entries sorted_by_row(Entries entries, bool by_column_too) {
  std::stable_sort(entries.begin(), entries.end(), [&](const auto& a, const auto& b) {
    return std::pair(std::get<0>(a), by_column_too ? std::get<1>(a) : 0) <
           std::pair(std::get<0>(b), by_column_too ? std::get<1>(b) : 0);
  });
  return entries;
}

template <class I, class M>
void check_sorts(const cusp::coo_matrix<I, double, host>& given) {
  cusp::coo_matrix<I, double, M> A = given;
  A.sort_by_row();
  CHECK(A.is_sorted_by_row());
  CHECK(entries_of<double>(A) == sorted_by_row(entries_of<double>(given), false));
  A = given;
  cusp::make_coo_matrix_view(A).sort_by_row_and_column();
  CHECK(A.is_sorted_by_row_and_column());
  CHECK(entries_of<double>(A) == sorted_by_row(entries_of<double>(given), true));
}

struct by_last_digits {
  int modulus;

  CUSP_HOST_DEVICE bool operator()(int a, int b) const { return a % modulus < b % modulus; }
};

}  // namespace

TEST_CASE_TEMPLATE("entry sorts match std::stable_sort", M, BOTH_SPACES) {
  random_engine random(1);
  for (int kind = 0; kind < 12; ++kind) {
    check_sorts<int, M>(
        shuffled(random_matrix<int, double>(random, kind, kind < 6 ? 20 : 8000), random));
  }
}

TEST_CASE_TEMPLATE("indices that need more than 64 bits together are sorted", M, BOTH_SPACES) {
  random_engine random(2);
  auto A = shuffled(random_matrix<std::int64_t, double>(random, 0, 500), random);
  check_sorts<std::int64_t, M>(A);
  for (auto& row : A.row_indices) row <<= 40;
  for (auto& column : A.column_indices) column <<= 40;
  check_sorts<std::int64_t, M>(A);
}

TEST_CASE_TEMPLATE("sortedness and bad input are reported", M, BOTH_SPACES) {
  cusp::coo_matrix<int, double, M> A = from_triplets(2, 2, {{0, 1, 1}, {0, 0, 2}, {1, 0, 3}});
  CHECK(A.is_sorted_by_row());
  CHECK_FALSE(A.is_sorted_by_row_and_column());
  A.row_indices[2] = -1;
  CHECK_FALSE(A.is_sorted_by_row());
  CHECK_INVALID("negative", A.sort_by_row());
  A.values.pop_back();
  CHECK_INVALID("3 and 2", cusp::sort_by_row(A.row_indices, A.column_indices, A.values));
}

TEST_CASE("sorts with a comparator match std::stable_sort") {
  random_engine random(3);
  for (const std::size_t size : {0, 1, 7, 8, 9, 16, 100, 1025, 70001}) {
    std::vector<int> given(size), order(size);
    for (int& key : given) key = static_cast<int>(below(random, 100000));
    const by_last_digits less{1 + static_cast<int>(below(random, 1000))};
    std::iota(order.begin(), order.end(), 0);
    device_array<int> keys = given, alone = given, merged = given, values = order;
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return less(given[a], given[b]); });
    std::stable_sort(given.begin(), given.end(), less);
    cusp::stable_sort_by_key(keys, values, less);
    cusp::stable_sort(alone, less);
    CHECK((holds(keys, given) && holds(values, order) && holds(alone, given)));
    // The GPU's algorithm, on whatever the device is.
    cusp::detail::merge_sort(cusp::detail::context_in<device>{}, cusp::detail::raw_begin(merged),
                             nullptr, size, less);
    CHECK(holds(merged, given));
    cusp::sort(keys, ::cuda::std::greater<int>());
    std::sort(given.rbegin(), given.rend());
    CHECK(holds(keys, given));
  }
}

// The runs of a sort allocate inside such a loop.
TEST_CASE("a lack of memory in one of the CPU's threads reaches the caller") {
  const auto run_out = [](std::size_t chunk) {
    if (chunk == 5) throw std::bad_alloc();
  };
  CHECK_THROWS_AS(cusp::detail::cpu_context{}.for_each_chunk(8, run_out), std::bad_alloc);
}
