// An approximate inverse of the Schur complement of a saddle point [F G; B C], from the matrix
// alone. It is made from L = B diag(F)^-1 G and S = L - C, and the parts of F each add a term:
//
//   diffusion   diag(S)^-1, since the complement is like a mass matrix. Where C is a diffusion that
//               outweighs L, as in Biot's model, multigrid on diag(L) - C takes its place.
//   mass        S^-1, as in Darcy flow or a time step (Cahouet and Chabard).
//   convection  S^-1 B W N W G S^-1, with W = diag(F)^-1 and the skew part N of F.
//
// The last is the scaled least-squares commutator (Elman and others). With all of F in it, the
// iterations would grow with the mesh on triangles, where W G p oscillates from node to node.
#pragma once

#include <cusp/precond/detail/local_algebra.h>
#include <cusp/precond/field_split/options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct sample_mass_share {
  raw_rows<I, V> F;
  std::size_t first_own, stride;

  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t sample) const {
    const std::size_t row = sample * stride + mix_bits(sample) % stride;
    V sum{};
    for (I k = F.rows[row]; k < F.rows[row + 1]; ++k) sum += F.values[k];
    return real_part(sum / entry_at(F, row, first_own + row));
  }
};

// What a sample of a diagonal block's rows shows.
struct block_character {
  double mass_share = 0;   // The median of the row sums over the diagonal. A diffusion has none.
  double asymmetry = 0;    // It is about 1 where the wind outweighs the diffusion within a cell.
  double wind = 0;         // About a quarter of the Reynolds number of a flow in the plane.
  bool is_skewed = false;  // See matrix_statistics.

  block_character() = default;

  template <class Algebra>
  block_character(const Algebra& algebra, const typename Algebra::matrix& F) {
    using sample = sample_mass_share<typename Algebra::index_type, typename Algebra::value_type>;
    const auto& context = algebra.context;
    const auto& own = algebra.own_rows(F);
    const auto rows = static_cast<double>(own.num_rows);
    matrix_statistics found;
    if (own.num_rows != 0) {
      const std::size_t count = smaller<std::size_t>(own.num_rows, 255);
      const auto sampled = scratch_copy<double>(
          context,
          tabulated(count, sample{rows_of(own), algebra.first_own(F), own.num_rows / count}));
      std::vector<double> shares = fetch_all(context, sampled.data(), count);
      std::nth_element(shares.begin(), shares.begin() + count / 2, shares.end());
      mass_share = shares[count / 2];
      found = sample_statistics(context, rows_of(algebra.own_block(F)), few_samples);
      asymmetry = found.has_scaled_rows() ? 0 : found.asymmetry;
    }
    const double all_rows = algebra.sum(rows);
    mass_share = algebra.sum(rows * mass_share) / all_rows;
    asymmetry = algebra.sum(rows * asymmetry) / all_rows;
    found.positive_share = algebra.sum(rows * found.positive_share) / all_rows;
    is_skewed = found.is_skewed();
    wind = asymmetry * std::sqrt(all_rows);
  }

  bool has_convection() const { return wind > 1.5; }

  // One cycle stands for the block's inverse, and on a skewed block an aggressive level makes it
  // too poor a one: Stokes flow in 3-D then takes 60 iterations instead of 38.
  precond::amg_options options_for_diffusion() const {
    precond::amg_options options;
    if (is_skewed) options.aggressive_levels = 0;
    return options;
  }

  // Classical coarsening suits a flow until its levels are too coarse for the wind, so they end
  // early. Unlike an ideal restriction, it bears the couplings that Newton's method adds.
  precond::amg_options multigrid_options() const {
    precond::amg_options options = options_for_diffusion();
    if (!has_convection() || asymmetry > 0.6 || wind > 200) return options;
    options.coarsening = precond::coarsening_kind::classical;
    options.aggressive_levels = 0;
    options.sweeps = 2;
    options.coarse_size = 1500;
    return options;
  }
};

// A boundary row that was set to the identity takes no part in the convection.
template <class I, class V>
struct weight_unless_fixed {
  raw_rows<I, V> F;
  std::size_t first_own;

  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    const V diagonal = entry_at(F, row, first_own + row);
    for (I k = F.rows[row]; k < F.rows[row + 1]; ++k) {
      if (F.values[k] != V{} && static_cast<std::size_t>(F.columns[k]) != first_own + row)
        return V(1) / diagonal;
    }
    return V{};
  }
};

struct outweighs_step {
  template <class V>
  CUSP_HOST_DEVICE double operator()(const V& of_c, const V& of_l) const {
    return cusp::abs(of_c) > 2 * cusp::abs(of_l) ? 1 : 0;
  }
};

// The blocks of a saddle point, and the two matrices that stand for its Schur complement.
template <class Algebra>
struct saddle_blocks {
  using matrix = typename Algebra::matrix;

  matrix F, G, B, negated_c;
  matrix WG = {}, L = {}, S = {};
  block_character character = {};

  // `weights` are the reciprocals of F's diagonal.
  template <class Weights>
  void complete(const Algebra& algebra, const Weights& weights) {
    WG = with_scaled_rows(algebra, G, weights);
    L = algebra.product(B, WG);
    S = algebra.added(L, negated_c);
    character = {algebra, F};
  }
};

template <class Algebra, class V = typename Algebra::value_type>
class schur_inverse {
  using matrix = typename Algebra::matrix;

 public:
  // `form` is not `automatic`, and `weights` are the reciprocals of S's diagonal.
  template <class Weights>
  schur_inverse(const Algebra& algebra, const saddle_blocks<Algebra>& blocks,
                precond::schur_form form, const Weights& weights)
      : mass_share_(blocks.character.mass_share), work_(2 * weights.size()) {
    allocate_unfilled(weights_, weights.size());
    copy_elements(algebra.context, weights, weights_);
    if (form == precond::schur_form::augmented) return;
    const double rows = algebra.sum(static_cast<double>(weights.size()));
    if (form == precond::schur_form::commutator) {
      convection_ = algebra.keep(convection_of(algebra, blocks));
      // The oscillations of W G p weaken the convective term, so this one is lowered to match.
      diffusion_share_ = 0.5;
    }
    // The least eigenvalue of the scaled S is about 1 / rows in the plane, and more in space.
    if (convection_ || mass_share_ * rows > 10) of_s_ = multigrid_for(algebra, blocks.S);
    const auto entries = static_cast<double>(algebra.own_rows(blocks.negated_c).num_entries);
    if (of_s_ || algebra.sum(entries) <= rows) return;
    const auto of_l = diagonal_of(algebra, blocks.L);
    const auto of_c = diagonal_of(algebra, blocks.negated_c);
    if (algebra.sum(sum_elements(algebra.context, outweighs_step{}, reads(of_c), reads(of_l))) != 0)
      of_c_ =
          multigrid_for(algebra, algebra.added(diagonal_matrix(algebra, of_l), blocks.negated_c));
  }

  void operator()(const Algebra& algebra, const V* b, V* x) const {
    if (of_c_) return algebra.cycle(*of_c_, b, x);
    const std::size_t size = weights_.size();
    algebra.locally([&] {
      start_chebyshev(algebra.context, size, raw_cbegin(weights_), diffusion_share_, b, x);
    });
    if (!of_s_) return;
    auto&& work = work_.take(algebra.context);
    V* const smooth = raw_begin(work);
    algebra.cycle(*of_s_, b, smooth);
    add_to(algebra, size, larger(mass_share_, 0.0), smooth, x);
    if (!convection_) return;
    algebra.multiply(*convection_, smooth, smooth + size);
    algebra.cycle(*of_s_, smooth + size, smooth);
    add_to(algebra, size, 1, smooth, x);
  }

 private:
  static auto multigrid_for(const Algebra& algebra, const matrix& A) {
    return algebra.make_multigrid(A, block_character(algebra, A).options_for_diffusion());
  }

  // B W N W G.
  static matrix convection_of(const Algebra& algebra, const saddle_blocks<Algebra>& blocks) {
    const auto& F = algebra.own_rows(blocks.F);
    const weight_unless_fixed<typename Algebra::index_type, V> weight{rows_of(F),
                                                                      algebra.first_own(blocks.F)};
    matrix twice_n = algebra.added(blocks.F, scaled(algebra, algebra.adjoint(blocks.F), -1));
    twice_n = with_scaled_rows(algebra, std::move(twice_n),
                               scratch_copy<V>(algebra.context, tabulated(F.num_rows, weight)));
    return scaled(algebra, algebra.product(algebra.product(blocks.B, twice_n), blocks.WG), 0.5);
  }

  array1d<V, typename Algebra::memory_space> weights_;
  double diffusion_share_ = 1;
  double mass_share_;
  std::optional<typename Algebra::multigrid> of_s_, of_c_;
  std::optional<typename Algebra::kept_matrix> convection_;
  typename Algebra::workspace work_;
};

CUSP_NAMESPACE_END
