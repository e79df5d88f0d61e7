// Hands the pairs to the caller.
#pragma once

#include <cusp/eigen/detail/choice/interface.h>
#include <cusp/eigen/detail/found_pairs.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A copy of those vectors, in scratch memory.
template <class T, class Context, class V>
engine_columns exported(const Context& context, const vector_block<V>& X,
                        const std::vector<std::size_t>& picked) {
  const auto kept = std::make_shared<scratch<T, Context>>(
      context, checked_product(eigen_name, X.length, picked.size()));
  for (std::size_t j = 0; j < picked.size(); ++j)
    copy_elements(context, X[picked[j]], range{kept->data() + j * X.length, X.length});
  return {X.length, is_complex<T>, {kept, kept->data()}};
}

inline std::vector<std::size_t> first_numbers(std::size_t count) {
  return order_by(count, [](std::size_t) { return 0; });
}

// Values, with a vector and a residual for each.
template <class V, class Context>
struct eigenpairs {
  std::vector<complex<double>> values;
  std::vector<double> residuals;
  block_storage<V, Context> vectors;

  // What a problem gives that has a NaN or an infinity in it.
  static eigenpairs not_finite(const Context& context, std::size_t rows, std::size_t count) {
    eigenpairs none{std::vector<complex<double>>(count, NAN),
                    std::vector<double>(count, NAN),
                    {context, rows, count}};
    for (std::size_t j = 0; j < count; ++j) fill_elements(context, none.vectors[j], V(NAN));
    return none;
  }

  void store_in(const Context& context, eigen_result& result) const {
    for (const complex<double>& value : values)
      result.values.emplace_back(value.real(), value.imag());
    result.report.residuals = residuals;
    result.vectors = exported<V>(context, vectors, first_numbers(values.size()));
  }
};

template <class V, class Context>
void require_room(const found_pairs<V, Context>& found, std::size_t count) {
  const std::size_t room = found.problem.order - found.excluded;
  if (count > room) fail(eigen_name, "beside null_space there are only ", room, " pairs");
}

// Gives each vector the phase at which its real part is longest, so one that can be real is real.
template <class V, class Context>
void align_phases(const vector_space<V, Context>& space, const vector_block<V>& X) {
  if constexpr (is_complex<V>) {
    const std::vector<V> squares = space.template totals<V>(
        X.count, [&](auto j, auto sum) { sum(dot_step<false>{}, reads(X[j]), reads(X[j])); });
    for (std::size_t j = 0; j < X.count; ++j) {
      const double angle = -std::atan2(squares[j].imag(), squares[j].real()) / 2;
      for_each_element(space.context, scal_step<V>{V(std::cos(angle), std::sin(angle))},
                       updates(X[j]));
    }
  }
}

// The best of the found pairs for each part of the spectrum, in that order or else rising.
template <class V, class Context>
eigenpairs<V, Context> chosen_pairs(const found_pairs<V, Context>& found,
                                    const std::vector<wanted_values>& parts, bool rises = true) {
  std::vector<std::size_t> picked;
  for (wanted_values wanted : parts) {
    const std::size_t total = picked.size() + std::exchange(wanted.count, SIZE_MAX);
    for (const std::size_t j : found.best(wanted)) {
      if (picked.size() < total && std::find(picked.begin(), picked.end(), j) == picked.end())
        picked.push_back(j);
    }
  }
  const auto& problem = found.problem;
  eigenpairs<V, Context> pairs{{}, {}, problem.make_block(picked.size())};
  for (const std::size_t k :
       order_by(picked.size(), [&](auto i) { return rises ? found.values[picked[i]] : 0; })) {
    copy_block(problem.context, found.basis.vectors(found.excluded + picked[k], 1),
               pairs.vectors.part(pairs.values.size(), 1));
    pairs.values.emplace_back(found.values[picked[k]]);
    pairs.residuals.push_back(found.accuracy[picked[k]].residual);
  }
  align_phases(problem, pairs.vectors.part(0, pairs.values.size()));
  return pairs;
}

CUSP_NAMESPACE_END
