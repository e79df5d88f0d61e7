// Takes a matrix through analysis and factorisation, and keeps what the next matrix can use again.
#pragma once

#include <cusp/convert/detail/sorted_rows.h>
#include <cusp/direct_solver/detail/checks.h>
#include <cusp/direct_solver/detail/factors.h>

#include <functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A square matrix with sorted rows and no duplicates, whatever its types.
template <class T, class Context>
struct direct_input {
  const char* function;
  const Context& context;
  std::uint64_t fingerprint;
  double epsilon;  // Of the values as they were given.
  std::function<std::shared_ptr<const two_way_pattern<Context>>()> make_pattern;
  std::function<void(range<T*>)> copy_values;
};

template <class T, class Context, class I, class V>
direct_input<T, Context> as_direct_input(const char* function, const Context& context,
                                         const raw_rows<I, V>& A) {
  const auto order = static_cast<std::size_t>(A.num_rows);
  if (order >= INT_MAX) fail(function, "the order must be below 2^31 - 1, but is ", order);
  const auto make_pattern = [&context, A, order] {
    const auto entries = static_cast<std::size_t>(fetch(context, A.rows + order));
    return std::make_shared<const two_way_pattern<Context>>(
        context, order, entries, [&](range<std::int64_t*> offsets, range<int*> columns) {
          copy_elements(context, range{A.rows, order + 1}, offsets);
          copy_elements(context, range{A.columns, entries}, columns);
        });
  };
  return {function,
          context,
          fingerprint(context, A),
          std::numeric_limits<real_t<V>>::epsilon(),
          make_pattern,
          [&context, A](range<T*> to) { copy_elements(context, range{A.values, to.size()}, to); }};
}

// Copies share what they hold, which never changes. A call that throws leaves it as it was.
template <class T, class Context>
class factorization {
  using input = direct_input<T, Context>;
  using analysis_type = direct_analysis<Context>;
  using pattern_pointer = std::shared_ptr<const two_way_pattern<Context>>;
  using matching = std::shared_ptr<const matched_entries>;

 public:
  std::shared_ptr<const analysis_type> analysis;
  std::shared_ptr<const direct_factors<T, Context>> factors;

  void analyze(const input& given, const direct_options& options) {
    const pattern_pointer pattern = given.make_pattern();
    check_direct_options(given.function, options, pattern->view.order);
    auto A = values_of(given, *pattern);
    matching_ = A.choose_scales(given.function, given.context, nullptr);
    analysis = analysis_of(given, pattern, A.kind, matching_, options);
    factors = nullptr;
    fingerprint_ = given.fingerprint;
    found_ = analysis->kind;
  }

  // The analysis is repeated only if the pattern or the symmetry has changed, or if the values have
  // changed so far that it fails.
  void factorize(const input& given, const direct_options& wanted) {
    const bool is_known = analysis && fingerprint_ == given.fingerprint;
    const pattern_pointer pattern = is_known ? analysis->pattern : given.make_pattern();
    if (is_known && refactorize(given, wanted)) return;
    check_direct_options(given.function, wanted, pattern->view.order);
    direct_options options = wanted;
    bool equilibrates = false;
    for (bool takes_shortcuts = true, is_strict = false;; takes_shortcuts = false) {
      auto A = values_of(given, *pattern);
      const symmetry found = A.kind;
      if (is_strict && !A.is_exactly_of_kind) A.kind = symmetry::none;
      const matching matched =
          A.choose_scales(given.function, given.context, nullptr, takes_shortcuts);
      if (equilibrates) A.equilibrate(given.context);
      const bool has_other_scales = matched && !equilibrates;
      const auto fresh = analysis_of(given, pattern, A.kind, matched, options);
      const factor_health health = take(given, fresh, std::move(A), matched, options);
      // A matching that needs a tiny diagonal entry can square the condition number.
      if (health == factor_health::singular && has_other_scales) {
        equilibrates = true;
        continue;
      }
      if (health == factor_health::singular)
        fail<singular_matrix>(given.function, "the matrix is singular to working precision");
      if (health == factor_health::regular) {
        found_ = found;
        return;
      }
      if (health == factor_health::doubtful) continue;
      if (std::exchange(is_strict, true)) break;
      options.pivot_threshold = 0.3;
    }
    fail<runtime_exception>(given.function,
                            "the elements grow too much, even with strict pivoting");
  }

 private:
  static scaled_values<T, Context> values_of(const input& given,
                                             const two_way_pattern<Context>& pattern) {
    scratch<T, Context> values(persistent(given.context), pattern.view.entries);
    given.copy_values({values.data(), values.size()});
    return {given.function, given.context, pattern.view, std::move(values), given.epsilon};
  }

  static std::shared_ptr<const analysis_type> analysis_of(const input& given,
                                                          pattern_pointer pattern, symmetry kind,
                                                          const matching& matched,
                                                          const direct_options& options) {
    return std::make_shared<analysis_type>(given.function, given.context, std::move(pattern), T{},
                                           kind, matched.get(), options);
  }

  bool refactorize(const input& given, const direct_options& options) {
    auto A = values_of(given, *analysis->pattern);
    if (A.kind != found_) return false;
    A.kind = analysis->kind;
    const matching matched = A.choose_scales(given.function, given.context, matching_, true,
                                             factors ? &factors->A : nullptr);
    try {
      return take(given, analysis, std::move(A), matched, options) == factor_health::regular;
    } catch (const runtime_exception&) {
      return false;  // Delayed pivots have passed a limit.
    }
  }

  // Keeps the factors if they are regular.
  factor_health take(const input& given, std::shared_ptr<const analysis_type> with,
                     scaled_values<T, Context> A, const matching& matched,
                     const direct_options& options) {
    const auto* const earlier = with == analysis ? factors.get() : nullptr;
    const auto made = std::make_shared<const direct_factors<T, Context>>(
        given.function, given.context, std::move(with), std::move(A), options, earlier);
    // The shortcut's scales can square the condition number.
    if (matched && matched->is_shortcut && made->health != factor_health::regular)
      return factor_health::doubtful;
    if (made->health > factor_health::doubtful) return made->health;
    factors = made;
    analysis = made->analysis;
    matching_ = matched;
    fingerprint_ = given.fingerprint;
    return factor_health::regular;
  }

  matching matching_;
  std::uint64_t fingerprint_ = 0;
  symmetry found_ = symmetry::none;  // Of the matrix that was analysed.
};

CUSP_NAMESPACE_END
