// A solver's distributed matrix, with what has been found out about it; see examined_matrix. Every
// figure is one of all ranks, so that all take the same decisions.
#pragma once

#include <cusp/distributed/detail/solver_set_up.h>
#include <cusp/solver/detail/system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The ranks' squares could overflow, where their norms do not.
struct joint_norm {
  double norm;
  joint_norm operator+(joint_norm other) const { return {std::hypot(norm, other.norm)}; }
};

template <class Context, class V>
double norm_over_ranks(const Context& context, MPI_Comm communicator, range<V*> x) {
  return mpi_ranks(communicator).sum(joint_norm{blas::nrm2(policy_of(context), x)}).norm;
}

struct random_if_fixed_step {
  std::size_t first_row;

  template <class V>
  CUSP_HOST_DEVICE void operator()(std::size_t row, double norm, const row_traits& traits,
                                   V& w) const {
    const double random = from_random_bits<double>(mix_bits(first_row + row));
    w = V(traits.kind == equation_kind::fixed ? random / norm : 0);
  }
};

// An orthonormal basis of distributed vectors; see projector.
template <class V, class Space>
class distributed_projector {
 public:
  explicit distributed_projector(MPI_Comm communicator) : communicator_(communicator) {}

  std::size_t dimension() const { return basis_.size(); }

  void add(const context_in<Space>& context, range<V*> z) {
    const double given_norm = norm_over_ranks(context, communicator_, z);
    remove_from(context, z);
    remove_from(context, z);
    const double norm = norm_over_ranks(context, communicator_, z);
    if (!(norm > std::sqrt(std::numeric_limits<real_t<V>>::epsilon()) * given_norm)) return;
    const auto unit = std::make_shared<array1d<V, Space>>();
    resize_unfilled(*unit, z.size());
    blas::scal(policy_of(context), z, static_cast<real_t<V>>(1 / norm));
    copy_elements(context, z, *unit);
    basis_.push_back(unit);
  }

  void remove_from(const context_in<Space>& context, range<V*> x) const {
    const auto exec = policy_of(context);
    for (const auto& unit : basis_)
      blas::axpy(exec, *unit, x, -mpi_ranks(communicator_).sum(blas::dotc(exec, *unit, x)));
  }

 private:
  MPI_Comm communicator_;
  std::vector<std::shared_ptr<const array1d<V, Space>>> basis_;
};

template <class I, class V, class Space>
class examined_distributed_matrix {
  using context_type = context_in<Space>;

 public:
  using matrix_type = distributed::csr_matrix<I, V, Space>;
  using aids_type = solver_aids<I, V, Space>;
  using index_type = I;
  using value_type = V;
  using memory_space = Space;
  using set_up_type = distributed_preconditioner<I, V, Space>;
  static constexpr bool is_whole = false;

  std::shared_ptr<const matrix_type> A;
  row_survey<Space> rows;
  matrix_facts facts;
  distributed_projector<V, Space> null_space;
  std::optional<distributed_projector<V, Space>> outside_range;

  examined_distributed_matrix(const context_type& context,
                              std::shared_ptr<const matrix_type> matrix,
                              const solver_options& options, const aids_type& aids)
      : A(std::move(matrix)),
        rows(context, own_rows(), static_cast<const V*>(nullptr), first_own()),
        null_space(A->layout().communicator()) {
    matrix_census own = rows.census;
    if (own.not_finite) own.not_finite.position += A->layout().first();
    facts = {sum(own), A->num_rows, A->num_cols, A->num_entries};
    facts.is_on_gpu = is_on_gpu<matrix_type>;
    facts.is_complex = is_complex<V>;
    facts.is_distributed = true;
    facts.has_user_preconditioner = sum(aids.preconditioner ? 1.0 : 0.0) != 0;
    if (facts.has_user_preconditioner && !aids.preconditioner && own_columns() != 0)
      fail(solver_name, "only some ranks have a preconditioner");
    if (facts.not_finite || A->num_rows == 0) return;
    const array2d<V, Space>& given = aids.null_space;
    const std::size_t count = sum(longest{own_columns() == 0 ? 0 : given.num_cols}).length;
    if (own_columns() != 0 && given.num_cols != count)
      fail(solver_name, "this rank has ", given.num_cols, " null vectors, but another ", count);
    facts.has_given_null_space = count != 0 || options.null_space == null_space_kind::constant;
    solver_options with_found = options;
    if (options.null_space == null_space_kind::automatic && count == 0 &&
        facts.balanced == static_cast<double>(A->num_rows))
      with_found.null_space = null_space_kind::constant;
    add_given_null_space(context, *this, with_found, given, count);
    test_symmetry(context);
    examine_fields(context, aids.fields);
    if (!facts.has_user_preconditioner || !facts.is_hermitian) return;
    facts.is_user_preconditioner_hermitian = !on_any_rank([&] {
      return own_columns() != 0 && !is_roughly_hermitian<V, Space>(context, *aids.preconditioner);
    });
  }

  // The test passes over the fixed rows' columns, which may make the adjoint's null space another.
  void test_symmetry(const context_type& context) {
    facts.has_null_space = null_space.dimension() != 0;
    facts.is_hermitian = seems_hermitian(context, *this);
    outside_range.reset();
    if (facts.has_null_space && facts.is_hermitian &&
        (facts.count(equation_kind::fixed) == 0 || is_range_orthogonal(context)))
      outside_range = null_space;
  }

  void find_structure(const context_type& context, bool, const fill_estimate*) {
    mpi_ranks ranks(*A);
    facts.structure = sample_structure(ranks_algebra<I, V, Space>{context, ranks}, *A, facts);
  }

  csr_view<I, V, Space> own_rows() const { return view_of(parts().rows.local); }
  std::size_t first_own() const { return parts().rows.columns.below; }
  std::size_t first_row() const { return A->layout().first(); }
  std::size_t own_columns() const { return A->layout().local_size(); }

  bool on_any_rank(const std::function<bool()>& decide) const {
    return mpi_ranks(*A).together([&] { return decide() ? 1.0 : 0.0; }) != 0;
  }

  template <class Total>
  Total sum(const Total& own) const {
    return mpi_ranks(*A).sum(own);
  }

  double norm(const context_type& context, range<const V*> x) const {
    return norm_over_ranks(context, A->layout().communicator(), x);
  }

  void multiply(const context_type& context, range<const V*> x, range<V*> y) const {
    mpi_ranks ranks(*A);
    ranks.agree();
    distributed_access::apply(*A, context, ranks, x.first, y.first);
    ranks.agree();
  }

  double imbalance(const context_type& context, range<const V*> z) const {
    const auto known = with_ghosts(context, z);
    const matrix_census all =
        sum(row_survey<Space>(context, own_rows(), static_cast<const V*>(known.data()), first_own())
                .census);
    return all.norms == 0 ? 0 : all.sums / all.norms;
  }

  scratch<V, context_type> with_ghosts(const context_type& context, range<const V*> x) const {
    auto all = make_scratch<V>(context, parts().rows.columns.size());
    copy_elements(context, x, range{all.data() + first_own(), x.size()});
    mpi_ranks ranks(*A);
    ghost_exchange(context, ranks, parts().rows.columns).refresh(all.data());
    return all;
  }

  void iterate(const context_type& context, const set_up_type& M, std::size_t restart,
               range<V*> solution, range<const V*> right, monitor<V>& monitor) const {
    distributed_array x(A->layout(), view_in<Space>(solution));
    distributed_array b(A->layout(), view_in<Space>(right));
    using call = krylov_call<matrix_type, decltype(x), decltype(b), set_up_type>;
    call{policy_of(context), *A, x, b, monitor, M, restart}.run(M.choice.method);
  }

  // The solver passes over a set-up that fails, so it must fail on every rank.
  std::unique_ptr<set_up_type> set_up(const context_type& context, const candidate& choice,
                                      const solver_options& options, const aids_type& aids) const {
    std::unique_ptr<set_up_type> made;
    mpi_ranks(*A).together([&] {
      made = std::make_unique<set_up_type>(
          context, *A, choice, fields_.applied_to(options, choice.preconditioner), aids);
    });
    return made;
  }

  bool update(const context_type& context, set_up_type& earlier) const {
    return earlier.update_values(context, *A);
  }

 private:
  void examine_fields(const context_type& context, const std::vector<int>& labels) {
    if (sum(static_cast<double>(labels.size())) == 0) return;
    if (labels.size() != own_columns()) fail(solver_name, "only some ranks have fields");
    const std::set<int> own(labels.begin(), labels.end());
    mpi_ranks ranks(*A);
    ranks.agree();
    const auto all = ranks.join(std::vector<int>(own.begin(), own.end()));
    fields_ = field_hint(context, labels, {all.begin(), all.end()}, rows, facts.usual_sign(),
                         [&](std::size_t count) {
                           return static_cast<std::size_t>(sum(static_cast<double>(count)));
                         });
    facts.has_fields = fields_.splits();
  }

  // Whether A takes a random vector on the fixed rows to one with no part along the null space.
  bool is_range_orthogonal(const context_type& context) const {
    const std::size_t size = own_columns();
    const auto w = make_scratch<V>(context, size), image = make_scratch<V>(context, size);
    for_each_element(context, random_if_fixed_step{first_row()}, reads(positions(size)),
                     reads(rows.norms), reads(rows.traits), writes(w));
    multiply(context, {w.data(), size}, {image.data(), size});
    const double before = norm(context, {image.data(), size});
    const auto rest = scratch_copy<V>(context, image);
    null_space.remove_from(context, {rest.data(), size});
    blas::axpy(policy_of(context), rest, image, V(-1));
    return norm(context, {image.data(), size}) <= 1000 * rounding_imbalance<V> * before;
  }

  const matrix_parts<I, V, Space>& parts() const { return *distributed_access::parts(*A); }

  field_hint fields_;
};

CUSP_NAMESPACE_END
