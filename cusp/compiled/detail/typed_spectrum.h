// The eigenproblems of the C interface, for one type of values.
#pragma once

#include <cusp/compiled/detail/typed_solvers.h>
#include <cusp/eigen/detail/choice/front.h>
#include <cusp/eigen/engine.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
class typed_spectrum final : public cusp_spectrum {
 public:
  // K and M have the entries of the problem's matrices, if it has those.
  typed_spectrum(engine_matrix K, engine_matrix M, const cusp_eigenproblem& problem,
                 const eigen::options& options, compiled::detail::eigen_engine_function engine)
      : kind_(static_cast<spectrum_kind>(problem.kind)) {
    add_operator<V>(K, problem.system.matrix_free, problem.system.rows, problem.system.columns);
    add_operator<V>(M, problem.mass_free, K.rows, K.rows);
    const auto own = [](const cusp_operator& given) {
      return operator_from<V>(given.apply, given);
    };
    eigen::hints<V, unit_space> hints{copied_hints<V>(problem.system.hints)};
    copy_dense("the guess", problem.guess, hints.guess);
    hints.preconditioner = own(problem.system.preconditioner);
    hints.shifted_inverse = own(problem.shifted_inverse);
    hints.mass_inverse = own(problem.mass_inverse);
    result = run_in_double<V, unit_space>(
        thread_context(), kind_, K, M.has_entries || M.apply ? std::optional(M) : std::nullopt,
        options, untyped(hints, K.columns), engine);
    make_lasting(result.vectors);
    make_lasting(result.left_vectors);
  }

  void copy_vectors(const engine_columns& from, void* to) const override {
    kind_ == spectrum_kind::general ? copy_as<complex<double>>(from, to) : copy_as<V>(from, to);
  }

 private:
  // The handle may outlive the thread's stream.
  void make_lasting(engine_columns& columns) const {
    const std::size_t bytes = columns.rows * result.values.size() * (columns.is_complex ? 16 : 8);
    const auto kept =
        std::make_shared<scratch<char, unit_context>>(persistent(thread_context()), bytes);
    thread_context().transfer(kept->data(), columns.values.get(), bytes);
    columns.values = {kept, kept->data()};
  }

  template <class T>
  void copy_as(const engine_columns& from, void* to) const {
    const user_array<T> target("vectors", to, from.rows, result.values.size(), false);
    with_columns<unit_space, T>(from, result.values.size(), [&](const auto& columns) {
      copy_elements(thread_context(), columns.values, target.all());
    });
    target.write_back();
    thread_context().wait();
  }

  spectrum_kind kind_;
};

CUSP_NAMESPACE_END
