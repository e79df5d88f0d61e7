// The set-up and the application of a field split, on one device and over MPI.
#pragma once

#include <cusp/precond/detail/schur_inverse.h>

#include <functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Counts the rows that have entries.
template <class I>
struct count_filled_step {
  const I* offsets;

  CUSP_HOST_DEVICE double operator()(std::size_t row) const {
    return offsets[row] != offsets[row + 1] ? 1 : 0;
  }
};

// Counts the terms of A^T A.
template <class I>
struct square_length_step {
  const I* offsets;

  CUSP_HOST_DEVICE double operator()(std::size_t row) const {
    const auto length = static_cast<double>(offsets[row + 1] - offsets[row]);
    return length * length;
  }
};

template <class Algebra, class V = typename Algebra::value_type>
class field_solver {
  using I = typename Algebra::index_type;
  using matrix = typename Algebra::matrix;
  using operand = typename Algebra::operand;
  using options_type = precond::field_split_options;
  using split_form = precond::split_form;
  using schur_form = precond::schur_form;

 public:
  using inverse_type = std::function<void(const Algebra&, const V* b, V* x)>;
  // Makes the inverse of a field's block in place of the default. It may be empty.
  using inverse_maker = std::function<inverse_type(const matrix&)>;

  field_order<typename Algebra::memory_space> order;

  field_solver() = default;

  field_solver(const char* function, const Algebra& algebra, const operand& A,
               const options_type& options, std::vector<inverse_maker> makers = {})
      : order(function, algebra, A, options.fields),
        function_(function),
        form_(options.form),
        parts_(order.fields.size()),
        work_(2 * order.rows.size()) {
    if (makers.size() > parts_.size())
      fail(function, "there are ", parts_.size(), " fields but ", makers.size(), " inverses");
    const bool has_makers = std::any_of(makers.begin(), makers.end(),
                                        [](const inverse_maker& make) { return make != nullptr; });
    makers.resize(parts_.size());
    const std::size_t last = parts_.size() - 1;
    std::optional<saddle> blocks;
    if (last != 0 && takes_schur(algebra, A, options)) {
      blocks = saddle_of(algebra, A);
      blocks->form = options.schur != schur_form::automatic ? options.schur
                     : has_makers                           ? schur_form::mass
                                                            : form_that_suits(algebra, *blocks);
      make_schur_part(algebra, *blocks, makers[last]);
    }
    for (std::size_t f = 0; f < (blocks ? last : parts_.size()); ++f)
      make_part(algebra, A, f, blocks ? &*blocks : nullptr, makers[f]);
  }

  void apply(const Algebra& algebra, const V* b, V* x) const {
    const auto& context = algebra.context;
    const std::size_t size = order.rows.size();
    auto&& work = work_.take(context);
    V* const right = raw_begin(work);
    V* const solution = right + size;
    algebra.locally(
        [&] { copy_elements(context, gathered(range{b, size}, order.rows), range{right, size}); });
    // Takes the products with the fields on one side off the right-hand side, and solves.
    const auto solve_field = [&](std::size_t f, const side& beside, std::size_t first_column) {
      const field_run run = order.fields[f];
      V* const own_x = solution + run.first;
      if (beside) {
        algebra.multiply(*beside, solution + first_column, own_x);
        add_to(algebra, run.size(), -coupling_, own_x, right + run.first);
      }
      parts_[f].inverse(algebra, right + run.first, own_x);
      if (!parts_[f].is_negated) return;
      algebra.locally([&] { blas::scal(policy_of(context), range{own_x, run.size()}, V(-1)); });
    };
    for (std::size_t f = 0; f < parts_.size() && form_ != split_form::upper; ++f)
      solve_field(f, parts_[f].before, 0);
    if (has_upper()) {
      for (std::size_t f = parts_.size() - (form_ == split_form::full ? 1 : 0); f-- != 0;)
        solve_field(f, parts_[f].after, order.fields[f].last);
    }
    algebra.locally([&] {
      copy_elements(context, gathered(range{solution, size}, order.places), range{x, size});
    });
  }

 private:
  using side = std::optional<typename Algebra::kept_matrix>;

  struct part {
    side before, after;  // Its rows in the earlier and the later fields, if the form needs them.
    inverse_type inverse;
    bool is_negated = false;
  };

  struct saddle : saddle_blocks<Algebra> {
    schur_form form = schur_form::automatic;
    scratch<V, context_in<typename Algebra::memory_space>> weights = {};  // Of the constraints.
  };

  bool has_lower() const { return form_ == split_form::lower || form_ == split_form::full; }
  bool has_upper() const { return form_ == split_form::upper || form_ == split_form::full; }

  bool takes_schur(const Algebra& algebra, const operand& A, const options_type& options) const {
    if (options.last != precond::last_block::automatic)
      return options.last == precond::last_block::schur;
    if (options.fields.empty() || options.schur != schur_form::automatic) return true;
    auto last = scratch_copy<V>(
        algebra.context, gathered(diagonal_of(algebra, A), order.rows_of(order.fields.back())));
    const first_found zero = sum_elements(algebra.context, check_diagonal_step{false},
                                          reads(positions(last.size())), updates(last));
    return algebra.sum(zero ? 1.0 : 0.0) != 0;
  }

  // The reciprocals of the diagonal of a run's block.
  auto reciprocals_of(const Algebra& algebra, const matrix& block, field_run run) const {
    auto diagonal = diagonal_of(algebra, block);
    if (const auto zero = sum_elements(algebra.context, check_diagonal_step{true},
                                       reads(positions(diagonal.size())), updates(diagonal)))
      fail_zero_diagonal(function_,
                         fetch_element(algebra.context, order.rows_of(run), zero.position));
    return diagonal;
  }

  saddle saddle_of(const Algebra& algebra, const operand& A) const {
    const field_run last = order.fields.back();
    const field_run rest{0, last.first};
    saddle blocks{{algebra.block(A, order, rest, rest), algebra.block(A, order, rest, last),
                   algebra.block(A, order, last, rest),
                   scaled(algebra, algebra.block(A, order, last, last), -1)}};
    blocks.complete(algebra, reciprocals_of(algebra, blocks.F, rest));
    return blocks;
  }

  // Constraints on a few unknowns, as on a boundary, have no complement like a mass matrix, and
  // may be all that holds the first block. A long one would fill that block.
  schur_form form_that_suits(const Algebra& algebra, const saddle& blocks) const {
    const auto total = [&](auto step, const matrix& A) {
      const auto& own = algebra.own_rows(A);
      step.offsets = raw_cbegin(own.row_offsets);
      return algebra.sum(sum_elements(algebra.context, step, reads(positions(own.num_rows))));
    };
    const auto& F = algebra.own_rows(blocks.F);
    const auto& C = algebra.own_rows(blocks.negated_c);
    const bool are_few =
        2 * total(count_filled_step<I>{}, blocks.G) < algebra.sum(static_cast<double>(F.num_rows));
    if (are_few && parts_.size() == 2 &&
        algebra.sum(static_cast<double>(blas::nrm1(policy_of(algebra.context), C.values))) == 0 &&
        total(square_length_step<I>{}, blocks.B) <
            10 * algebra.sum(static_cast<double>(F.num_entries)))
      return schur_form::augmented;
    return blocks.character.has_convection() ? schur_form::commutator : schur_form::mass;
  }

  void make_schur_part(const Algebra& algebra, saddle& blocks, const inverse_maker& make) {
    part& made = parts_.back();
    made.is_negated = form_ != split_form::diagonal;
    if (has_lower()) made.before = algebra.keep(blocks.B);
    const bool is_augmented = blocks.form == schur_form::augmented;
    if (!make || is_augmented)
      blocks.weights = reciprocals_of(algebra, blocks.S, order.fields.back());
    if (is_augmented) {
      // More weight would make the complement's inverse more exact, and the first block harder.
      blas::scal(policy_of(algebra.context), blocks.weights, V(2));
      // The right-hand side is augmented too, which a triangular form does by this factor.
      if (has_lower() != has_upper()) coupling_ = 2;
    }
    made.inverse = make ? make(blocks.S)
                        : schur_inverse<Algebra>(algebra, blocks, blocks.form, blocks.weights);
  }

  void make_part(const Algebra& algebra, const operand& A, std::size_t f, saddle* blocks,
                 const inverse_maker& make) {
    const field_run own = order.fields[f];
    const field_run last = order.fields.back();
    const bool is_whole_f = blocks != nullptr && parts_.size() == 2;
    const auto cut = [&](field_run rows, field_run columns) {
      return algebra.block(A, order, rows, columns);
    };
    matrix block = is_whole_f ? std::move(blocks->F) : cut(own, own);
    if (blocks != nullptr && blocks->form == schur_form::augmented) {
      const matrix weighted = with_scaled_rows(algebra, cut(last, own), blocks->weights);
      block = algebra.added(block, algebra.product(cut(own, last), weighted));
    }
    part& made = parts_[f];
    if (has_lower() && f != 0) made.before = algebra.keep(cut(own, {0, own.first}));
    if (has_upper() && f + 1 != parts_.size())
      made.after =
          algebra.keep(is_whole_f ? std::move(blocks->G) : cut(own, {own.last, last.last}));
    if (make) {
      made.inverse = make(block);
      return;
    }
    const block_character character = blocks != nullptr ? blocks->character : block_character();
    made.inverse = [M = algebra.make_multigrid(block, character.multigrid_options())](
                       const Algebra& with, const V* b, V* x) { with.cycle(M, b, x); };
  }

  const char* function_ = nullptr;
  split_form form_ = split_form::upper;
  double coupling_ = 1;
  std::vector<part> parts_;
  typename Algebra::workspace work_;
};

CUSP_NAMESPACE_END
