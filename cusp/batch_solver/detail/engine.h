// Chooses a batch's first method, and hands the systems that each leaves open to the next.
#pragma once

#include <cusp/batch_solver/detail/attempt.h>
#include <cusp/batch_solver/detail/band_lu.h>
#include <cusp/batch_solver/detail/bicgstab.h>
#include <cusp/batch_solver/detail/lu_analysis.h>
#include <cusp/detail/backend/select.h>
#include <cusp/solver.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A pattern with what has been found out about it, each part when it was first needed.
template <class Context>
struct analysed_pattern {
  batch_pattern on_host;
  pattern_arrays arrays{};
  plan_arrays<Context> memory;
  std::optional<lu_analysis<Context>> sparse = {};
  std::optional<band_analysis<Context>> band = {};

  analysed_pattern(const Context& context, batch_pattern given) : on_host(std::move(given)) {
    arrays.order = on_host.order();
    memory = {context,
              {{&arrays.offsets, &on_host.offsets},
               {&arrays.columns, &on_host.columns},
               {&arrays.sources, &on_host.sources}}};
  }
};

struct is_open_system {
  const batch_outcome* outcomes;
  CUSP_HOST_DEVICE bool operator()(std::size_t s) const {
    return outcomes[s].status == solver_status::running;
  }
};

template <class V>
struct value_in_order {
  small_system<V> A;
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t k) const { return V(A.value(static_cast<int>(k))); }
};

template <class I, class V, class Space>
class batch_run {
  using Context = context_in<Space>;
  static constexpr bool is_on_gpu = !std::is_same_v<Context, cpu_context>;
  static constexpr bool is_float = sizeof(real_t<V>) == sizeof(float);
  static constexpr int most_rows = 10'000;  // A larger system needs more threads than a team has.

 public:
  // The pattern is that of the transposes, if the options ask for those.
  batch_run(const Context& context, analysed_pattern<Context>& pattern,
            const batch_arrays<V>& arrays, const batch_options& options)
      : context_(context),
        pattern_(pattern),
        A_(pattern.on_host),
        arrays_(arrays),
        options_(options),
        outcomes_(filled(context, arrays.count, batch_outcome{})),
        open_count_(arrays.count) {}

  // `results` is in host memory. `general` are the options of the last resort.
  void solve(batch_outcome* results, const solver_options& general) {
    if (A_.order() != 0 && A_.order() <= most_rows) try_in_teams();
    context_.transfer(results, outcomes_.data(), arrays_.count * sizeof(batch_outcome));
    for (std::size_t s = 0; s < arrays_.count && open_count_ != 0; ++s) {
      if (results[s].status == solver_status::running) solve_alone(s, general, results[s]);
    }
  }

 private:
  void try_in_teams() {
    const batch_method first = options_.method;
    if (first <= batch_method::sparse_lu && !pattern_.sparse) analyse();
    const bool has_lu = pattern_.sparse && pattern_.sparse->is_small();
    small_bicgstab iteration{A_.entries(), A_.order(), 2 * A_.order() + 100};
    if (first == batch_method::automatic && has_lu) {
      const double work =
          team_work(2.0 * A_.entries() + 10.0 * A_.order(), 8, 3, A_.order(), is_on_gpu);
      // The estimate of the error may need a probe, which iterates too.
      iteration.most_iterations = static_cast<int>(
          smaller(pattern_.sparse->work() / (1.3 * work), 1.0 * iteration.most_iterations));
    }
    if (first == batch_method::bicgstab ||
        (first == batch_method::automatic && suits_sample(iteration)))
      attempt(iteration);
    if (first <= batch_method::sparse_lu && has_lu && open_count_ != 0) {
      const std::size_t before = open_count_;
      attempt(pattern_.sparse->method(context_, A_));
      // The pivots were chosen for other values.
      if (2 * open_count_ > before) pattern_.sparse.reset();
    }
    if (first == batch_method::general || open_count_ == 0) return;
    if (!pattern_.band) pattern_.band.emplace(context_, A_);
    if (pattern_.band->is_narrow()) attempt(pattern_.band->method);
  }

  // It sets the pivots by the mean moduli of a few systems' scaled rows.
  void analyse() {
    const std::size_t samples = smaller<std::size_t>(arrays_.count, 4);
    std::vector<double> sizes(A_.entries(), 1e-30);
    for (std::size_t k = 0; k < samples; ++k) {
      const std::size_t s = k * arrays_.count / samples;
      const auto values =
          fetch_all(context_, arrays_.values + s * arrays_.values_pitch, sizes.size());
      std::vector<double> norms(A_.order());
      A_.for_each_entry(
          [&](int row, int, int e) { norms[row] += magnitude(values[A_.sources[e]]); });
      A_.for_each_entry([&](int row, int, int e) {
        if (std::isnormal(norms[row]))
          sizes[e] += magnitude(values[A_.sources[e]]) / norms[row] / static_cast<double>(samples);
      });
    }
    try {
      pattern_.sparse.emplace(A_, sizes);
    } catch (const invalid_input_exception&) {
      pattern_.sparse.reset();  // No values make this pattern regular.
    }
  }

  // Whether the iteration solves most of a sample within its limit.
  bool suits_sample(const small_bicgstab& iteration) {
    if (iteration.most_iterations < 8) return false;
    const std::size_t stride = divide_up(arrays_.count, is_on_gpu ? 128 : 8);
    const std::size_t samples = divide_up(arrays_.count, stride);
    run(iteration, samples, nullptr, stride);
    const bool suits = 4 * (arrays_.count - open_count_) >= 3 * samples;
    return suits && stride != 1;
  }

  template <class Method>
  void attempt(const Method& method) {
    if (open_count_ != 0) run(method, open_count_, open_.data(), 1);
  }

  template <class Method>
  void run(const Method& method, std::size_t count, const int* systems, std::size_t stride) {
    const double tolerance = options_.tolerance.value_or(default_tolerance(is_float));
    const bool wants_rounding = tolerance == 0 && options_.absolute_tolerance == 0;
    const batch_goal goal{wants_rounding ? verdict::at_rounding(options_.error_tolerance, is_float)
                                         : verdict(tolerance, options_.error_tolerance, is_float),
                          options_.absolute_tolerance};
    for_each_system<promoted_t<V, double>>(
        context_, count, small_attempt<V, Method>::work_elements(method), !Method::iterates,
        attempt_each<V, Method>{method, pattern_.arrays, arrays_, is_conjugated(), goal, systems,
                                stride, outcomes_.data()});
    open_ = select_positions<int>(context_, arrays_.count, is_open_system{outcomes_.data()});
    open_count_ = open_.size() - 1;
  }

  bool is_conjugated() const { return options_.transpose == transpose_kind::adjoint; }

  void solve_alone(std::size_t s, solver_options general, batch_outcome& result) const {
    general.tolerance = options_.tolerance;
    general.absolute_tolerance = options_.absolute_tolerance;
    general.error_tolerance = options_.error_tolerance;
    const std::size_t order = A_.order();
    const std::size_t entries = A_.entries();
    const small_system<V> own{pattern_.arrays, arrays_.values + s * arrays_.values_pitch,
                              is_conjugated(), nullptr};
    const auto offsets = scratch_copy<I>(context_, range{own.offsets, order + 1});
    const auto columns = scratch_copy<I>(context_, range{own.columns, entries});
    const auto values = scratch_copy<V>(context_, tabulated(entries, value_in_order<V>{own}));
    engine_matrix A{order, order, entries, true, offsets.data(), columns.data(), values.data()};
    A.may_borrow = true;
    const auto exec = policy_of(context_);
    solver<I, V, Space> alone(matrix_use::borrowed, exec, A, general, {});
    const solver_report report =
        alone.solve(exec, view_in<Space>(range{arrays_.b + s * arrays_.b_pitch, order}),
                    view_in<Space>(range{arrays_.x + s * arrays_.x_pitch, order}));
    alone.retire(exec);
    result = {static_cast<std::int32_t>(report.iterations),
              report.status,
              batch_method::general,
              static_cast<std::uint16_t>(result.attempts + 1),
              static_cast<float>(report.relative_residual),
              static_cast<float>(report.error_estimate)};
  }

  Context context_;
  analysed_pattern<Context>& pattern_;
  const batch_pattern& A_;
  batch_arrays<V> arrays_;
  batch_options options_;
  scratch<batch_outcome, Context> outcomes_;
  scratch<int, Context>
      open_;  // The systems that are still unsolved. At first it is empty for all.
  std::size_t open_count_;
};

template <class I, class V, class Space>
class batch_engine {
  using Context = context_in<Space>;

 public:
  // `rows` holds offsets if it `is_compressed`, and else each entry's row. Both are on the host.
  batch_engine(const Context& context, std::size_t height, std::size_t width,
               const std::vector<I>& rows, const std::vector<I>& columns, bool is_compressed)
      : forward_(context, checked_pattern(height, width, rows, columns, is_compressed)) {}

  std::size_t order() const { return forward_.on_host.order(); }
  std::size_t entries() const { return forward_.on_host.entries(); }

  void solve(const Context& context, const batch_arrays<V>& arrays, const batch_options& options,
             batch_outcome* results, const solver_options& general = {}) {
    for (const double size : {options.tolerance.value_or(0), options.absolute_tolerance,
                              options.error_tolerance.value_or(0)}) {
      if (!std::isgreaterequal(size, 0.0))
        fail(batch_name, "a tolerance cannot be negative or NaN, but is ", size);
    }
    if (!fits<int>(arrays.count + 1))
      fail(batch_name, arrays.count, " systems are too many for one call");
    if (arrays.count == 0) return;
    const bool is_transposed = options.transpose != transpose_kind::none;
    if (is_transposed && !transposed_) transposed_.emplace(context, forward_.on_host.transposed());
    batch_run<I, V, Space>(context, is_transposed ? *transposed_ : forward_, arrays, options)
        .solve(results, general);
  }

 private:
  static batch_pattern checked_pattern(std::size_t height, std::size_t width,
                                       const std::vector<I>& rows, const std::vector<I>& columns,
                                       bool is_compressed) {
    if (height != width)
      fail(batch_name, "the matrices must be square, but are ", height, " x ", width);
    if (!fits<int>(2 * (height + columns.size())))
      fail(batch_name, "systems of ", height, " rows and ", columns.size(),
           " entries are too large");
    const auto in_range = [&](const char* name, const std::vector<I>& indices) {
      for (std::size_t k = 0; k < indices.size(); ++k) {
        if (static_cast<std::size_t>(indices[k]) >= height)
          fail<format_exception>(batch_name, "entry ", k, " has the ", name, " ", indices[k],
                                 " (counting from 0), but the order is ", height);
      }
      return std::vector<int>(indices.begin(), indices.end());
    };
    if (!is_compressed)
      return {static_cast<int>(height), in_range("row", rows), in_range("column", columns)};
    if (rows.size() != height + 1 || rows[0] != 0 || !std::is_sorted(rows.begin(), rows.end()) ||
        static_cast<std::size_t>(rows.back()) != columns.size())
      fail<format_exception>(batch_name, "the row offsets must rise from 0 to the ", columns.size(),
                             " entries");
    std::vector<int> entry_rows;
    for (std::size_t row = 0; row < height; ++row)
      entry_rows.resize(rows[row + 1], static_cast<int>(row));
    return {static_cast<int>(height), entry_rows, in_range("column", columns)};
  }

  analysed_pattern<Context> forward_;
  std::optional<analysed_pattern<Context>> transposed_;
};

CUSP_NAMESPACE_END
