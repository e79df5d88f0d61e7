// Classical (Ruge-Stueben) multigrid as a coarsening: a C/F splitting, extended+i interpolation,
// and either its adjoint or the approximate ideal restriction.
#pragma once

#include <cusp/precond/amg/detail/coarsening.h>
#include <cusp/precond/amg/detail/coarsening/aggressive_interpolation.h>
#include <cusp/precond/amg/detail/coarsening/ideal_restriction.h>
#include <cusp/precond/amg/detail/coarsening/splitting.h>
#include <cusp/precond/amg/detail/coarsening/truncation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct classical_choices {
  double strength = 0, truncation = 0;
  std::size_t interpolation_entries = 0, aggressive_levels = 0;
  bool restricts_ideally = false;
  bool has_lines = false;     // Whether the strong couplings form lines.
  bool is_symmetric = false;  // If set, an entry stands for the one across the diagonal.
};

template <class I, class Graph>
struct number_point {
  Graph S;
  const unsigned* keys;
  const I* coarse_before;
  I* numbers;

  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    numbers[v] = keys[v] == vertex_key<unsigned>::chosen ? coarse_before[v]
                 : S.rows[v] == S.rows[v + 1]            ? smoothed_point
                                                         : fine_point;
  }
};

template <class I>
struct list_coarse_point {
  const I* numbers;
  I* points;
  char* is_coarse;

  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    is_coarse[v] = numbers[v] >= 0;
    if (numbers[v] >= 0) points[numbers[v]] = static_cast<I>(v);
  }
};

// The steps for one level, and what they keep so that new values can repeat them.
template <class I, class V, class Space>
class classical_level {
  using fine_type = fine_level<I, V, Space>;

 public:
  std::size_t choose(const context_in<Space>& context, const fine_type& fine,
                     const classical_choices& choices, bool is_aggressive) {
    require_graph(amg_name, fine.A);
    const auto A = rows_of(fine.A);
    resize_unfilled(marks_, A.nnz);
    mark_classical_strength(context, A, fine.reciprocals, choices.strength, raw_begin(marks_));
    const auto S = strong_graph(context, A, raw_cbegin(marks_), false);
    const splitting_kind kind = is_aggressive       ? splitting_kind::aggressive
                                : choices.has_lines ? splitting_kind::along_lines
                                                    : splitting_kind::plain;
    const auto keys = split_points(context, S.arrays(), kind, fine.ghosts);
    const auto counted =
        offsets_from_counts<I>(context, keys.size(), is_chosen<unsigned>{keys.data()});
    resize_unfilled(numbers_, keys.size());
    for_each_index(context, keys.size(),
                   number_point<I, raw_rows<I, V>>{S.arrays(), keys.data(), counted.offsets.data(),
                                                   raw_begin(numbers_)});
    is_aggressive_ = is_aggressive;
    const double known_points = fine.ghosts.sum(static_cast<double>(counted.total));
    most_weights_ = smaller(choices.interpolation_entries, static_cast<std::size_t>(known_points));
    return coarse_rows_ = counted.total;
  }

  transfer_facts interpolate(const context_in<Space>& context, const fine_type& fine,
                             const classical_choices& choices,
                             const level_transfers<I, V, Space>& result) const {
    const auto A = rows_of(fine.A);
    const I* const numbers = raw_cbegin(numbers_);
    const auto share = static_cast<real_t<V>>(choices.truncation);
    const auto make_p = [&](const interpolation_terms<I, V>& terms) {
      if (is_aggressive_ && most_weights_ <= few_weights<I, V>::capacity)
        return interpolate_aggressively(context, terms, static_cast<int>(most_weights_), share,
                                        coarse_rows_, result.P);
      const auto W = extended_interpolation(context, terms, coarse_rows_);
      truncate_interpolation(context,
                             truncation<I, V>{W.arrays(), static_cast<I>(most_weights_), share},
                             coarse_rows_, result.P);
    };
    with_interpolation_terms(context, split_matrix<I, V>{A, raw_cbegin(marks_), numbers},
                             fine.reciprocals, choices.is_symmetric, make_p);
    const auto points = make_scratch<I>(context, coarse_rows_);
    resize_unfilled(result.is_coarse, numbers_.size());
    for_each_index(context, numbers_.size(),
                   list_coarse_point<I>{numbers, points.data(), raw_begin(result.is_coarse)});
    if (!choices.restricts_ideally) return {};
    restrict_ideally(context, restricted_entries<I, V>{A, numbers, points.data()}, fine.reciprocals,
                     coarse_rows_, result.R);
    return {true};
  }

  std::size_t coarse_rows() const { return coarse_rows_; }
  const array1d<I, Space>& numbers() const { return numbers_; }

  bool thin_out() { return (most_weights_ /= 2) != 0; }

  bool is_outdated(const context_in<Space>& context, const fine_type& fine,
                   const classical_choices& choices) const {
    const auto now = make_scratch<strength_mark>(context, marks_.size());
    mark_classical_strength(context, rows_of(fine.A), fine.reciprocals, choices.strength,
                            now.data());
    return has_moved(context, numbers_.size(), raw_cbegin(marks_), now);
  }

 private:
  array1d<strength_mark, Space> marks_;
  array1d<I, Space> numbers_;  // The splitting; see extended_interpolation.h.
  std::size_t coarse_rows_ = 0, most_weights_ = 0;
  bool is_aggressive_ = false;
};

CUSP_NAMESPACE_END
