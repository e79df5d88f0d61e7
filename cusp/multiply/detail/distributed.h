// A distributed operator times a distributed vector.
#pragma once

#include <cusp/detail/backend/ranks.h>
#include <cusp/multiply/detail/dispatch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Checks that a vector is shared among the ranks as an operator's rows are.
template <class Ranks, class Operator, class Vector>
void require_layout(const char* function, const Ranks& ranks, const char* name, const Operator& A,
                    const Vector& x) {
  static_assert(is_distributed<Vector>, "a distributed operator needs distributed vectors");
  ranks.require_own(function, A);
  ranks.require_own(function, x);
  if (x.local.size() != A.layout().local_size()) {
    fail(function, "this rank has ", A.layout().local_size(), " rows but ", x.local.size(),
         " elements of ", name);
  }
}

// The same for its columns.
template <class Ranks, class Operator, class Vector>
void require_column_layout(const char* function, const Ranks& ranks, const Operator& A,
                           const Vector& x) {
  if constexpr (is_distributed_matrix<Operator>) {
    ranks.require_own(function, x);
    if (x.local.size() != A.column_layout().local_size()) {
      fail(function, "this rank has ", A.column_layout().local_size(), " columns but ",
           x.local.size(), " elements of x");
    }
  } else {
    require_layout(function, ranks, "x", A, x);
  }
}

template <class Context, class Operator, class X, class Y>
void multiply_distributed(const Context& context, const Operator& A, const X& x, Y& y) {
  ranks_t<Operator> ranks(A);
  scratch<value_t<X>, Context> copy;
  ranks.together([&] {
    require_column_layout(multiply_name, ranks, A, x);
    require_layout(multiply_name, ranks, "y", A, y);
    if (overlap(x.local, y.local)) copy = scratch_copy<value_t<X>>(context, x.local);
  });
  distributed_access::apply(A, context, ranks, copy.size() != 0 ? copy.data() : raw_cbegin(x.local),
                            raw_begin(y.local));
  ranks.together([&] { context.wait(); });
}

CUSP_NAMESPACE_END
