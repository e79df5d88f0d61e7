// The solvers that direct_gpu_bench.py times, behind one C signature: cusp::direct_solver, and
// cuDSS where its header is found. The matrix and the vectors are on the GPU before any clock runs.
#include <cusp/detail/stopwatch.h>
#include <cusp/direct_solver.h>
#include <cusp/multiply.h>

#include <iostream>

#if __has_include(<cudss.h>)
#  include <cudss.h>
#  include <dlfcn.h>
#  define CUSP_BENCH_HAS_CUDSS
#endif

struct gpu_problem {
  int order, is_complex;
  int symmetry;  // 0 for none, 1 for positive definite, 2 for any other.
  int setting;   // For cusp a factor_precision. For cuDSS, whether it matches.
  const int *offsets, *columns;
  const void *values, *b;
  void* x;
  // Analysis with factorisation, refactorisation, a solve, and a solve with 32 right-hand sides.
  double seconds[4];
  double backward_error;
  double operations, predicted_bytes, used_bytes;
  int is_single;
};

namespace {

constexpr int many = 32;

template <class Work>
double seconds_of(int runs, Work work) {
  double least = HUGE_VAL;
  while (runs-- != 0) {
    cudaDeviceSynchronize();
    const cusp::detail::stopwatch clock;
    work();
    cusp::detail::check_cuda(cudaDeviceSynchronize(), "timing a solver");
    least = std::min(least, clock.seconds());
  }
  return least;
}

template <class V>
struct system_on_gpu {
  using space = cusp::device_memory;
  gpu_problem& p;
  const V* values = static_cast<const V*>(p.values);
  const V* given = static_cast<const V*>(p.b);
  cusp::csr_matrix<int, V, space> A;
  cusp::array1d<V, space> b, x;
  cusp::array2d<V, space, cusp::column_major> B, X;

  explicit system_on_gpu(gpu_problem& problem)
      : p(problem),
        A(p.order, p.order, p.offsets[p.order]),
        b(given, given + p.order),
        x(p.order, V{}),
        B(p.order, many),
        X(p.order, many) {
    A.row_offsets.assign(p.offsets, p.offsets + p.order + 1);
    A.column_indices.assign(p.columns, p.columns + A.num_entries);
    A.values.assign(values, values + A.num_entries);
    // Each column is the product with other random numbers, as b is.
    for (int c = 0; c < many; ++c) {
      cusp::copy(cusp::random_array<V>(p.order, c + 1), x);
      cusp::multiply(A, x, B.column(c));
    }
  }

  // The largest |r| / (|A| |x| + |b|) of the rows.
  template <class Right, class Solution>
  double backward_error(const Right& right, const Solution& solution) const {
    const cusp::array1d<V, cusp::host_memory> wanted(right), found(solution);
    double largest = 0;
    for (int i = 0; i < p.order; ++i) {
      V r = wanted[i];
      double terms = cusp::abs(r);
      for (int k = p.offsets[i]; k < p.offsets[i + 1]; ++k) {
        r -= values[k] * found[p.columns[k]];
        terms += cusp::abs(values[k] * found[p.columns[k]]);
      }
      const double error = cusp::abs(r) / terms;
      largest = std::max(largest, std::isnan(error) ? HUGE_VAL : error);
    }
    return largest;
  }

  // Brings x to the host, with its backward error.
  void check_solution() {
    thrust::copy(x.begin(), x.end(), static_cast<V*>(p.x));
    p.backward_error = backward_error(b, x);
  }

  void check_many_solutions() {
    double largest = 0;
#pragma omp parallel for reduction(max : largest)
    for (int c = 0; c < many; ++c)
      largest = std::max(largest, backward_error(B.column(c), X.column(c)));
    p.backward_error = std::max(p.backward_error, largest);
  }
};

template <class V>
void solve_with_cusp(gpu_problem& p) {
  system_on_gpu<V> s(p);
  cusp::direct_options options;
  options.precision = static_cast<cusp::factor_precision>(p.setting);
  cusp::direct_solver<V, cusp::device_memory> solver;
  solver.analyze(s.A, options);
  p.operations = solver.statistics().operations;
  p.predicted_bytes = solver.statistics().bytes;
  solver = {};
  std::uint64_t zero = 0;
  cudaMemPoolSetAttribute(cusp::detail::scratch_pool(), cudaMemPoolAttrUsedMemHigh, &zero);
  p.seconds[0] = seconds_of(1, [&] { solver = {s.A, options}; });
  p.used_bytes = static_cast<double>(cusp::detail::pool_size(cudaMemPoolAttrUsedMemHigh));
  p.is_single = solver.statistics().precision == cusp::factor_precision::single;
  p.seconds[1] = seconds_of(2, [&] { solver.update_values(s.A); });
  p.seconds[2] = seconds_of(3, [&] { solver.solve(s.b, s.x); });
  p.seconds[3] = seconds_of(2, [&] { solver.solve(s.B, s.X); });
  s.check_solution();
  s.check_many_solutions();
}

#ifdef CUSP_BENCH_HAS_CUDSS
void check(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS)
    throw cusp::runtime_exception("cuDSS failed with status " + std::to_string(status));
}

template <class Handle, class Make>
auto owned(cudssStatus_t (*destroy)(Handle), Make make) {
  Handle handle = nullptr;
  check(make(&handle));
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

// It gets its threading layer, and the warm pool that cusp has.
auto cudss_handle() {
  const auto handle = owned(cudssDestroy, cudssCreate);
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&cudssCreate), &library);
  const std::string path = library.dli_fname;
  const std::string layer = path.substr(0, path.rfind('/')) + "/libcudss_mtlayer_gomp.so.0";
  check(cudssSetThreadingLayer(handle.get(), layer.c_str()));
  const cudssDeviceMemHandler_t pool{
      nullptr,
      [](void*, void** pointer, std::size_t bytes, cudaStream_t stream) -> int {
        return cudaMallocFromPoolAsync(pointer, bytes, cusp::detail::scratch_pool(), stream);
      },
      [](void*, void* pointer, std::size_t, cudaStream_t stream) -> int {
        return cudaFreeAsync(pointer, stream);
      },
      "pool"};
  check(cudssSetDeviceMemHandler(handle.get(), &pool));
  return handle;
}

std::shared_ptr<cudssData> cudss_data(cudssHandle_t handle) {
  cudssData_t made = nullptr;
  check(cudssDataCreate(handle, &made));
  return {made, [handle](cudssData_t own) { cudssDataDestroy(handle, own); }};
}

// Each pointer is to the GPU's memory, and has the systems one after another.
struct uniform_batch {
  int order, entries, count;
  void *offsets, *columns, *values, *b, *x;

  // The seconds with the analysis and without. It gets no refinement and no matching.
  std::pair<double, double> solve_with_cudss() {
    const auto A = owned(cudssMatrixDestroy, [&](cudssMatrix_t* made) {
      return cudssMatrixCreateCsr(made, order, order, entries, offsets, nullptr, columns, values,
                                  CUDA_R_32I, CUDA_R_64F, CUDSS_MTYPE_GENERAL, CUDSS_MVIEW_FULL,
                                  CUDSS_BASE_ZERO);
    });
    const auto vector = [&](void* array) {
      return owned(cudssMatrixDestroy, [&](cudssMatrix_t* made) {
        return cudssMatrixCreateDn(made, order, 1, order, array, CUDA_R_64F,
                                   CUDSS_LAYOUT_COL_MAJOR);
      });
    };
    const auto left = vector(x);
    const auto right = vector(b);
    const auto handle = cudss_handle();
    const auto config = owned(cudssConfigDestroy, cudssConfigCreate);
    check(cudssConfigSet(config.get(), CUDSS_CONFIG_UBATCH_SIZE, &count, sizeof(int)));
    const auto data = cudss_data(handle.get());
    const auto run = [&](int phase) {
      return seconds_of(1, [&] {
        check(cudssExecute(handle.get(), phase, config.get(), data.get(), A.get(), left.get(),
                           right.get()));
      });
    };
    double first = run(CUDSS_PHASE_ANALYSIS);
    first += run(CUDSS_PHASE_FACTORIZATION);
    const double again = run(CUDSS_PHASE_REFACTORIZATION);
    const double solve = run(CUDSS_PHASE_SOLVE);
    return {first + solve, again + solve};
  }
};

template <class V>
void solve_with_cudss(gpu_problem& p) {
  system_on_gpu<V> s(p);
  const auto raw = [](auto& array) { return thrust::raw_pointer_cast(array.data()); };
  const cudaDataType_t type = p.is_complex != 0 ? CUDA_C_64F : CUDA_R_64F;
  const cudssMatrixType_t kinds[] = {CUDSS_MTYPE_GENERAL, CUDSS_MTYPE_SPD, CUDSS_MTYPE_SYMMETRIC};
  const auto A = owned(cudssMatrixDestroy, [&](cudssMatrix_t* made) {
    return cudssMatrixCreateCsr(
        made, p.order, p.order, s.A.num_entries, raw(s.A.row_offsets), nullptr,
        raw(s.A.column_indices), raw(s.A.values), CUDA_R_32I, type, kinds[p.symmetry],
        p.symmetry == 0 ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO);
  });
  const auto dense = [&](auto& array, int columns) {
    return owned(cudssMatrixDestroy, [&](cudssMatrix_t* made) {
      return cudssMatrixCreateDn(made, p.order, columns, p.order, raw(array), type,
                                 CUDSS_LAYOUT_COL_MAJOR);
    });
  };
  const auto x = dense(s.x, 1), b = dense(s.b, 1), X = dense(s.X.values, many),
             B = dense(s.B.values, many);
  const auto handle = cudss_handle();
  const auto config = owned(cudssConfigDestroy, cudssConfigCreate);
  check(cudssConfigSet(config.get(), CUDSS_CONFIG_USE_MATCHING, &p.setting, sizeof(int)));
  const auto data = cudss_data(handle.get());
  const auto run = [&](int phase, int runs, cudssMatrix_t solution, cudssMatrix_t right) {
    return seconds_of(runs, [&] {
      check(cudssExecute(handle.get(), phase, config.get(), data.get(), A.get(), solution, right));
    });
  };
  p.seconds[0] = run(CUDSS_PHASE_ANALYSIS, 1, x.get(), b.get());
  p.seconds[0] += run(CUDSS_PHASE_FACTORIZATION, 1, x.get(), b.get());
  p.seconds[1] = run(CUDSS_PHASE_REFACTORIZATION, 2, x.get(), b.get());
  p.backward_error = HUGE_VAL;
  for (int steps = 0; steps <= 2 && p.backward_error > 1e-14; ++steps) {
    check(cudssConfigSet(config.get(), CUDSS_CONFIG_IR_N_STEPS, &steps, sizeof(int)));
    p.seconds[2] = run(CUDSS_PHASE_SOLVE, 3, x.get(), b.get());
    s.check_solution();
  }
  p.seconds[3] = run(CUDSS_PHASE_SOLVE, 2, X.get(), B.get());
  s.check_many_solutions();
}
#endif

template <class Solve, class Problem>
bool succeeds(Solve solve, Problem& p) {
  try {
    solve(p);
    return true;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return false;
  }
}

}  // namespace

extern "C" {

bool by_cusp(gpu_problem* p) {
  return succeeds(
      p->is_complex != 0 ? solve_with_cusp<cusp::complex<double>> : solve_with_cusp<double>, *p);
}

#ifdef CUSP_BENCH_HAS_CUDSS
bool by_cudss(gpu_problem* p) {
  return succeeds(
      p->is_complex != 0 ? solve_with_cudss<cusp::complex<double>> : solve_with_cudss<double>, *p);
}

// For many_bench.py. Each of the two times is the least of two runs.
bool batch_by_cudss(int order, int entries, int count, void* offsets, void* columns, void* values,
                    void* b, void* x, double* seconds) {
  uniform_batch batch{order, entries, count, offsets, columns, values, b, x};
  const auto twice = [&](uniform_batch& own) {
    const auto first = own.solve_with_cudss();
    const auto second = own.solve_with_cudss();
    seconds[0] = std::min(first.first, second.first);
    seconds[1] = std::min(first.second, second.second);
  };
  const bool has_worked = succeeds(twice, batch);
  cusp::trim_scratch_pool();
  return has_worked;
}
#endif
}
