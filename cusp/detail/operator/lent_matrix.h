// A preconditioner that holds an optimized copy of its matrix may lend that to a solver, whose
// products are then quicker. A hash shows whether the solver was given the same matrix.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/row_order.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct hash_value_step {
  template <class V>
  CUSP_HOST_DEVICE std::uint64_t operator()(std::size_t k, const V& value) const {
    std::uint64_t words[(sizeof(V) + 7) / 8] = {};
    memcpy(words, &value, sizeof(V));
    std::uint64_t hash = k * 0xd1342543de82ef95;
    for (const std::uint64_t word : words) hash = mix_bits(hash + word);
    return hash;
  }
};

template <class Context, class I, class V>
std::uint64_t hash_of_values(const Context& context, const raw_rows<I, V>& A) {
  const auto count = static_cast<std::size_t>(A.nnz);
  return sum_elements(context, hash_value_step{}, reads(positions(count)),
                      reads(range{A.values, count}));
}

template <class Optimized>
struct lent_matrix {
  const Optimized* matrix;  // Null if there is none, or if it would gain nothing.
  std::uint64_t hash_of_values;
  bool is_vouched_for = false;  // The lender knows that the solver has the same matrix.
};

// A lender has a private member lend(), and makes this its friend.
struct borrower {
  template <class Preconditioner>
  static auto from(const Preconditioner* M) -> decltype(M->lend()) {
    return M->lend();
  }
  static std::nullptr_t from(const volatile void*) { return nullptr; }
};

CUSP_NAMESPACE_END
