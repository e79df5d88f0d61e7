// SpMV, level-1 BLAS and CG on the GPU, against cuSPARSE and cuBLAS.
#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>

#include "vendor.cuh"

namespace bench {
namespace {

template <class Matrix>
row time_product(const std::string& name, Matrix A) {
  using V = typename Matrix::value_type;
  array<V> x = cusp::random_array<V>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  const timing time =
      take_turns(5, timed(9, std::ref(*vendor)), timed(9, [&] { cusp::multiply(A, x, y); }));
  require_same(name, y, expected, sizeof(V) == 4 ? 1e-4 : 1e-12);
  const std::size_t indices = A.column_indices.size() + cusp::detail::row_array(A).size();
  return {name, time, 4.0 * indices + 1.0 * sizeof(V) * (A.num_entries + A.num_rows + A.num_cols)};
}

table product_table(const std::string& title) {
  return {title, "cuSPARSE", streaming_bandwidth()};
}

void real_products(const options& o, results& out) {
  table plain = product_table("SpMV, CSR, real matrices"),
        large = product_table("SpMV, CSR, real matrices repeated");
  for_each_real_matrix(o, [&](const std::string& name, const matrix& A) {
    plain.rows.push_back(time_product(name, A));
    large.rows.push_back(time_product(name, repeated(A, o)));
  });
  out.add(plain);
  out.add(large);
}

// Appends the product's row, and then that of optimize and update_values against one product.
void time_optimized(const std::string& name, matrix A, table& products, table* set_up = nullptr,
                    table* updates = nullptr) {
  array<double> x = cusp::random_array<double>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  auto P = cusp::optimize(A);
  const timing time =
      take_turns(5, timed(9, std::ref(*vendor)), timed(9, [&] { cusp::multiply(P, x, y); }));
  require_same(name, y, expected, 1e-12);
  products.rows.push_back({name, time, P.summary().bytes + 8.0 * (A.num_rows + A.num_cols)});
  if (set_up == nullptr) return;
  std::cout << name << ": " << P;
  set_up->rows.push_back(
      {name, {30 * time.baseline_ms, median_ms(3, [&] { cusp::optimize(A); })}, 0});
  updates->rows.push_back(
      {name, {set_up->rows.back().time.ours_ms, median_ms(3, [&] { P.update_values(A); })}, 0});
}

// The textbook method, with the residual read at each step.
class vendor_cg {
 public:
  explicit vendor_cg(matrix& A)
      : n_(static_cast<int>(A.num_rows)),
        r_(n_),
        p_(n_, 1.0),
        q_(n_),
        product_(fastest_vendor_product(A, p_, q_)) {}

  void operator()(array<double>& x, const array<double>& b, int iterations) {
    check(cublasDcopy(cublas(), n_, raw(b), 1, raw(r_), 1));
    check(cublasDcopy(cublas(), n_, raw(b), 1, raw(p_), 1));
    double rho = dot(r_, r_);
    for (int k = 0; k < iterations; ++k) {
      (*product_)();
      const double alpha = rho / dot(p_, q_);
      axpy(alpha, p_, x);
      axpy(-alpha, q_, r_);
      const double before = std::exchange(rho, dot(r_, r_)), beta = rho / before;
      check(cublasDscal(cublas(), n_, &beta, raw(p_), 1));
      axpy(1, r_, p_);
    }
  }

 private:
  double dot(const array<double>& x, const array<double>& y) const {
    double result = 0;
    check(cublasDdot(cublas(), n_, raw(x), 1, raw(y), 1, &result));
    return result;
  }
  void axpy(double alpha, const array<double>& x, array<double>& y) const {
    check(cublasDaxpy(cublas(), n_, &alpha, raw(x), 1, raw(y), 1));
  }

  int n_;
  array<double> r_, p_, q_;
  std::unique_ptr<vendor_product<double>> product_;
};

// Our side is the whole call: its set-up and its true residual count too.
row time_cg(const std::string& kind, const options& o) {
  constexpr int iterations = 200;
  matrix A = make_matrix(kind, o);
  const array<double> b = cusp::random_array<double>(A.num_rows, o.seed);
  array<double> x(A.num_rows), expected(A.num_rows);
  vendor_cg vendor(A);
  const auto theirs = [&] {
    cusp::blas::fill(expected, 0);
    vendor(expected, b, iterations);
  };
  const auto ours = [&] {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, iterations, 0);
    cusp::krylov::cg(A, x, b, monitor);
    require_close(kind + "'s iteration count",
                  iterations - static_cast<double>(monitor.iteration_count()), 0);
  };
  const timing time = take_turns(3, timed(1, theirs), timed(1, ours));
  require_same(kind, x, expected, 1e-4);
  return {kind,
          {time.baseline_ms / iterations, time.ours_ms / iterations},
          12.0 * A.num_entries + 84.0 * A.num_rows};
}

}  // namespace

std::string gpu_name() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "";
}

void gpu_products(const options& o, results& out) {
  out.add_figure("streaming read, GB/s", streaming_bandwidth() / 1e9);
  table tables[] = {product_table("SpMV, CSR, double"), product_table("SpMV, CSR, float"),
                    product_table("SpMV, COO, double"), product_table("SpMV, COO, float")};
  for_each_matrix(o, large_kinds, [&](const std::string& kind, const matrix& A) {
    std::printf("%s: %zu x %zu, %zu entries\n", kind.c_str(), A.num_rows, A.num_cols,
                A.num_entries);
    tables[0].rows.push_back(time_product<matrix>(kind, A));
    tables[1].rows.push_back(
        time_product<cusp::csr_matrix<int, float, cusp::device_memory>>(kind, A));
    tables[2].rows.push_back(
        time_product<cusp::coo_matrix<int, double, cusp::device_memory>>(kind, A));
    tables[3].rows.push_back(
        time_product<cusp::coo_matrix<int, float, cusp::device_memory>>(kind, A));
  });
  for (const table& t : tables) out.add(t);
  real_products(o, out);
}

void gpu_optimized(const options& o, results& out) {
  table kinds = product_table("SpMV, optimized"),
        plain = product_table("SpMV, optimized, real matrices"),
        large = product_table("SpMV, optimized, real matrices repeated");
  table set_up{"optimize, with freeing its result", "30 SpMVs"},
      updates{"update_values", "optimize"};
  for_each_matrix(o, large_kinds, [&](const std::string& name, const matrix& A) {
    time_optimized(name, A, kinds, &set_up, &updates);
  });
  for_each_real_matrix(o, [&](const std::string& name, const matrix& A) {
    time_optimized(name, A, plain);
    time_optimized(name, repeated(A, o), large);
  });
  for (const table& t : {kinds, set_up, updates, plain, large}) out.add(t);
}

void gpu_blas(const options& o, results& out) {
  const int n = static_cast<int>(1e8 * o.size);
  const array<double> x = cusp::random_array<double>(n, 1);
  array<double> y = cusp::random_array<double>(n, 2), expected = y;
  table t{"Level-1 BLAS, 100M doubles", "cuBLAS", streaming_bandwidth()};
  const auto add = [&](const char* name, int vectors, auto theirs, auto ours) {
    t.rows.push_back({name, take_turns(5, timed(9, theirs), timed(9, ours)), 8.0 * vectors * n});
  };
  const double alpha = 0.5;
  double theirs = 0, ours = 0;
  add(
      "axpy", 3, [&] { check(cublasDaxpy(cublas(), n, &alpha, raw(x), 1, raw(expected), 1)); },
      [&] { cusp::blas::axpy(x, y, alpha); });
  require_same("axpy", y, expected, 1e-14);
  add(
      "dot", 2, [&] { check(cublasDdot(cublas(), n, raw(x), 1, raw(y), 1, &theirs)); },
      [&] { ours = cusp::blas::dot(x, y); });
  require_close("dot", std::abs(ours / theirs - 1), 1e-12);
  add(
      "nrm2", 1, [&] { check(cublasDnrm2(cublas(), n, raw(x), 1, &theirs)); },
      [&] { ours = cusp::blas::nrm2(x); });
  require_close("nrm2", std::abs(ours / theirs - 1), 1e-12);
  out.add(t);
}

void gpu_cg(const options& o, results& out) {
  table large{"CG iteration", "vendor", streaming_bandwidth()},
      small{"CG iteration, small systems", "vendor"};
  for (const char* kind : definite_kinds) large.rows.push_back(time_cg(kind, o));
  for (const char* kind : {"small-2d", "medium-2d"}) small.rows.push_back(time_cg(kind, o));
  out.add(large);
  out.add(small);
}

}  // namespace bench
