#include "support/real_matrices.h"

#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>
#include <cusp/precond/diagonal.h>

#include "support/matrices.h"

namespace {

// The columns of catalog.tsv.
struct catalog {
  enum : std::uint8_t {
    name,
    rows,
    cols,
    entries,
    field,
    symmetry,
    spd,
    frobenius,
    norm_Ax,
    nnz_AA,
    pcg_iters
  };
};

template <class V>
void check_against_catalog(const std::vector<std::string>& known) {
  cusp::csr_matrix<int, V, device> A;
  read_maybe_compressed(A, real_matrix_folder() + "/" + known[catalog::name] + ".mtx.xz");
  CHECK(A.num_rows == std::stoul(known[catalog::rows]));
  CHECK(A.num_cols == std::stoul(known[catalog::cols]));
  CHECK(A.num_entries == std::stoul(known[catalog::entries]));
  const auto is_near = [&](double norm, int column) {
    return std::abs(norm / std::stod(known[column]) - 1) < 1e-11;
  };
  CHECK(is_near(cusp::blas::nrm2(A.values), catalog::frobenius));

  host_array<V> pattern(A.num_cols);
  for (std::size_t i = 0; i < A.num_cols; ++i) pattern[i] = 1 + static_cast<double>(i % 7) / 7;
  device_array<V> x = pattern, y(A.num_rows);
  cusp::multiply(A, x, y);
  CHECK(is_near(cusp::blas::nrm2(y), catalog::norm_Ax));
  cusp::multiply(cusp::coo_matrix<int, V, device>(A), x, y);
  CHECK(is_near(cusp::blas::nrm2(y), catalog::norm_Ax));
  cusp::multiply(cusp::optimize(A), x, y);
  CHECK(is_near(cusp::blas::nrm2(y), catalog::norm_Ax));
  if (A.num_rows == A.num_cols) {
    decltype(A) square;
    cusp::multiply(A, A, square);
    CHECK(square.num_entries == std::stoul(known[catalog::nnz_AA]));
  }
  if (known[catalog::spd] != "yes") return;

  cusp::multiply(A, device_array<V>(A.num_cols, V(1)), y);
  cusp::blas::fill(x, 0);
  cusp::monitor<V> monitor(y, 20000, 1e-8);
  cusp::krylov::cg(A, x, y, monitor, cusp::precond::diagonal<V, device>(A));
  CHECK(monitor.status() == cusp::solver_status::converged);
  CHECK(monitor.iteration_count() ==
        doctest::Approx(std::stod(known[catalog::pcg_iters])).epsilon(0.04));
}

}  // namespace

TEST_CASE("real matrices give their catalog's sizes, norms and iteration counts" *
          doctest::skip(real_matrix_folder().empty())) {
  const auto table = table_in(real_matrix_folder() + "/catalog.tsv");
  REQUIRE_FALSE(table.empty());
  for (const auto& known : table) {
    CAPTURE(known[catalog::name]);
    if (known[catalog::field] == "complex") {
      check_against_catalog<cusp::complex<double>>(known);
    } else {
      check_against_catalog<double>(known);
    }
  }
}
