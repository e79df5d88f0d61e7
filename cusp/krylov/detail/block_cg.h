// Conjugate gradients for several right-hand sides. Each column has a run of its own, with its own
// scalars and stopping test; they share only the product.
#pragma once

#include <cusp/krylov/detail/cg_steps.h>

#include <memory>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail::cg_steps)

template <class Run>
struct column_run {
  template <class... Arguments>
  explicit column_run(typename Run::checked_matrix& shared, Arguments&... arguments)
      : run("cusp::krylov::cg", arguments..., {}, &shared),
        r(run.make_vector()),
        stored(run.make_vector(stores_z<Run> ? r.size() : 0)) {}

  Run run;
  typename Run::vector r, stored;
  bool is_running = true;
};

// The columns of X, P and Q are contiguous. multiply(first, last) sets those columns of Q = A P.
template <class Run, class Policy, class Matrix, class Dense, class B, class Monitors,
          class Preconditioner, class Multiply>
void advance_together(Policy& exec, const Matrix& A, typename Run::checked_matrix& shared, Dense& X,
                      Dense& P, Dense& Q, const B& b, Monitors& monitors, const Preconditioner& M,
                      Multiply multiply) {
  std::vector<typename Dense::column_view> xs;
  xs.reserve(X.num_cols);
  for (std::size_t j = 0; j < X.num_cols; ++j) xs.push_back(X.column(j));
  std::vector<std::unique_ptr<column_run<Run>>> columns;
  for (std::size_t j = 0; j < X.num_cols; ++j) {
    const auto right = b.column(j);
    columns.push_back(
        std::make_unique<column_run<Run>>(shared, exec, A, xs[j], right, monitors[j], M));
  }
  auto spare = columns[0]->run.make_vector();
  const auto for_each_running = [&](auto work) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      column_run<Run>& own = *columns[j];
      auto&& z = z_for(own.run, own.r, own.stored);
      if (own.is_running) work(j, own, z);
    }
  };

  const auto attempt = [&](std::size_t j, auto& own, auto& z) {
    own.is_running = own.run.attempt(b.column(j), own.r, spare);
    if (!own.is_running) return;
    if constexpr (stores_z<Run>) own.run.precondition(own.r, z);
    own.run.template apply<first_direction>(reads(own.r), reads(z), writes(P.column(j)));
  };
  for_each_running(attempt);
  for (;;) {
    std::size_t first = columns.size(), last = 0;
    for_each_running([&](std::size_t j, auto& own, auto& z) {
      while (own.is_running && !own.run.next(own.r)) attempt(j, own, z);
      if (own.is_running) {
        first = smaller(first, j);
        last = j + 1;
      }
    });
    if (last == 0) break;
    multiply(first, last);
    for_each_running([&](std::size_t j, auto& own, auto& z) {
      auto p = P.column(j), q = Q.column(j);
      own.run.apply_gain(q);
      own.run.template apply<choose_alpha>(reads(p), reads(q));
      iteration<stores_z<Run>>::after_alpha(own.run, xs[j], own.r, p, q, z, weights_for(own.run));
    });
  }
  for (std::size_t j = 0; j < columns.size(); ++j)
    columns[j]->run.conclude(b.column(j), columns[j]->r, spare);
}

template <class Policy, class Matrix, class X, class B, class Monitors, class Preconditioner>
void solve_block(Policy& exec, const Matrix& A, X& x, const B& b, Monitors& monitors,
                 const Preconditioner& M) {
  const char* const function = "cusp::krylov::cg";
  if (x.num_rows != b.num_rows || x.num_cols != b.num_cols || monitors.size() != b.num_cols) {
    fail(function, "x is ", x.num_rows, " x ", x.num_cols, " and b is ", b.num_rows, " x ",
         b.num_cols, ", with ", monitors.size(), " monitors");
  }
  if (overlap(x.values, b.values)) fail(function, "x and b share memory");
  using Monitor = std::decay_t<decltype(monitors[0])>;
  using traits = solver_traits<Policy, Matrix, X, Monitor, Preconditioner>;
  // A small system is faster alone, inside one kernel.
  if constexpr (traits::is_trusted) {
    if (b.num_cols > 1 &&
        !(may_reside<traits> && A.num_rows + A.num_entries <= most_work_of_small_matrix)) {
      using V = typename traits::value_type;
      using Context = typename traits::context_type;
      const auto context = context_for<Matrix, X, B>(function, exec);
      solver_matrix<Context, Matrix, traits::fuses_spmv> matrix(function, context, A);
      require_safe_indices(function, context, M);
      const std::size_t rows = b.num_rows, count = b.num_cols, pitch = aligned_pitch(rows);
      pooled_array<V, typename traits::space, Context> buffer(
          make_scratch<V>(context, 3 * pitch * count));
      const auto columns = [&](std::size_t first, std::size_t last) {
        return make_array2d_view(rows, last - first, pitch,
                                 buffer.subarray(first * pitch, (last - first) * pitch),
                                 column_major());
      };
      auto own_x = columns(0, count), P = columns(count, 2 * count),
           Q = columns(2 * count, 3 * count);
      set_elements(context, writable_elements(function, own_x), elements_of(function, x));
      fill_elements(context, P.values, V{});

      [[maybe_unused]] std::size_t products = 0;
      using Run = restarting_run<scalars, Policy, Matrix, typename decltype(own_x)::column_view,
                                 Monitor, Preconditioner>;
      advance_together<Run>(
          exec, A, matrix, own_x, P, Q, b, monitors, M, [&](std::size_t first, std::size_t last) {
            auto from = columns(count + first, count + last),
                 to = columns(2 * count + first, 2 * count + last);
            if constexpr (traits::fuses_spmv) {
              if (products++ == divide_up(iterations_before_encoding, count))
                matrix.encode(context);
              matrix.encoding().template multiply_block<V>(context, matrix.rows,
                                                           elements_of(function, from),
                                                           writable_elements(function, to));
            } else {
              cusp::multiply(exec, A, from, to);
            }
          });
      return set_elements(context, writable_elements(function, x), elements_of(function, own_x));
    }
  }
  for (std::size_t j = 0; j < b.num_cols; ++j) {
    auto column = x.column(j);
    solve(exec, A, column, b.column(j), monitors[j], M);
  }
}

CUSP_NAMESPACE_END
