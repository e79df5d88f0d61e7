// Subtracts the pivots' terms from a block of a front, which is nearly all of a large
// factorisation's work. The blocks of rows are cut by their size and not by the number of threads.
#pragma once

#include <cusp/detail/backend/cpu/tasks.h>
#include <cusp/direct_solver/detail/cpu/team.h>

#ifdef CUSP_USE_BLAS
#  include <cusp/direct_solver/detail/cpu/blas_update.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Numbers that begin at a cache line. A few of them need no allocation.
template <class Real>
class aligned_buffer {
 public:
  explicit aligned_buffer(std::size_t count) {
    if (count <= std::size(few_)) return;
    many_ = make_scratch<Real>(cpu_context{}, count + 64 / sizeof(Real));
    first_ = many_.data() + -reinterpret_cast<std::uintptr_t>(many_.data()) % 64 / sizeof(Real);
  }
  aligned_buffer(const aligned_buffer&) = delete;

  Real* data() const { return first_; }

 private:
  alignas(64) Real few_[2048];
  scratch<Real, cpu_context> many_;
  Real* first_ = few_;
};

// It follows Goto's layout of the operands. A complex product is a real one whose left factor has
// two columns for each pivot: the pivot's own, and i times that.
template <class T>
class packed_update {
  using Real = real_t<T>;
  static constexpr int parts = parts_of<T>;

 public:
  static constexpr int most_pivots = 256 / parts;
  static constexpr int rows_per_task = 192 / parts;

  packed_update(task_group& tasks, const front<T>& F, int side, const update_block& block)
      : F_(F),
        side_(side),
        block_(block),
        terms_(parts * (block.last_pivot - block.first_pivot)),
        multipliers_(std::size_t{1} * terms_ * (block.last - block.first + kernels_.tile_columns)) {
    constexpr int columns_per_task = 256;
    tasks.for_each(count_of(block.last - block.first, columns_per_task), [&](int task) {
      const int first = block.first + task * columns_per_task;
      pack_multipliers(first, smaller(first + columns_per_task, block.last));
    });
    const int count = count_of(F.order - block.first, rows_per_task);
    tasks.for_each(count, [&](int task) {
      const int first = block.first + (count - 1 - task) * rows_per_task;
      update_rows(first, smaller(first + rows_per_task, F.order));
    });
  }

 private:
  static int count_of(int items, int each) { return (items + each - 1) / each; }

  Real* multipliers_at(int j) const {
    return multipliers_.data() + std::size_t{1} * (j - block_.first) * terms_;
  }

  void pack_multipliers(int first, int last) const {
    kernels_.tile_columns == 8 ? pack_multipliers<8>(first, last)
                               : pack_multipliers<4>(first, last);
  }

  template <int Width>
  void pack_multipliers(int first, int last) const {
    const front<T> F = F_;
    for (int t = block_.first_pivot; t < block_.last_pivot; ++t) {
      const pivot<T> d = F.pivots()[t];
      const T* const from = F.column(F.other(side_), t);
      for (int j = first; j < last; j += Width) {
        T each[Width];
        if (d.partner == 0 && j + Width <= last) {
          for (int k = 0; k < Width; ++k) each[k] = d.value * F.mirror(from[j + k]);
        } else {
          for (int k = 0; k < Width; ++k)
            each[k] = j + k < last ? F.multiplier(side_, j + k, t) : 0;
        }
        Real* const to = multipliers_at(j) + (t - block_.first_pivot) * parts * Width;
        for (int part = 0; part < parts; ++part) {
          for (int k = 0; k < Width; ++k) to[part * Width + k] = as_reals(each)[parts * k + part];
        }
      }
    }
  }

  void pack_rows(int first, int last, Real* packed) const {
    constexpr int most = simd_kernels<Real>::most_tile_rows;
    const int height = kernels_.tile_rows;
    for (int t = block_.first_pivot; t < block_.last_pivot; ++t) {
      const Real* from = as_reals(F_.column(side_, t) + first);
      Real* to = packed + (t - block_.first_pivot) * parts * height;
      for (int left = parts * (last - first); left > 0; left -= height) {
        if (left >= most && height == most) {
          std::memcpy(to, from, most * sizeof(Real));
        } else {
          for (int i = 0; i < height; ++i) to[i] = i < left ? from[i] : 0;
        }
        for (int i = 0; is_complex<T> && i < height; i += 2) {
          to[height + i] = -to[i + 1];
          to[height + i + 1] = to[i];
        }
        from += smaller(left, height);
        to += height * terms_;
      }
    }
  }

  void update_rows(int first, int last) const {
    const int height = kernels_.tile_rows / parts;
    const int width = kernels_.tile_columns;
    const aligned_buffer<Real> packed(std::size_t{1} * parts * count_of(last - first, height) *
                                      height * terms_);
    pack_rows(first, last, packed.data());
    for (int j = block_.first; j < smaller(block_.last, last); j += width) {
      T* const diagonal = F_.diagonal(side_, j);
      const std::size_t pitch = F_.pitch_at(j);
      const int columns = smaller(width, block_.last - j);
      for (int i = first + larger(0, j - first) / height * height; i < last; i += height) {
        const Real* const A = packed.data() + parts * (i - first) * terms_;
        if (i >= j + width && i + height <= last && columns == width) {
          kernels_.subtract_tile(as_reals(diagonal + (i - j)), parts * pitch, A, multipliers_at(j),
                                 terms_);
          continue;
        }
        // A tile that crosses the diagonal or an edge goes through a copy.
        alignas(64) T tile[simd_kernels<Real>::largest_tile / parts] = {};
        kernels_.subtract_tile(as_reals(tile), parts * height, A, multipliers_at(j), terms_);
        const int rows = smaller(height, last - i);
        for (int c = 0; c < columns; ++c) {
          for (int r = larger(0, j + c - i); r < rows; ++r)
            diagonal[c * pitch + (i + r - j)] += tile[c * height + r];
        }
      }
    }
  }

  const simd_kernels<Real>& kernels_ = simd<Real>();
  const front<T>& F_;
  int side_;
  update_block block_;
  int terms_;
  aligned_buffer<Real> multipliers_;
};

#ifdef CUSP_USE_BLAS
constexpr int cpu_strip_bits = blas_strip_bits;
#else
constexpr int cpu_strip_bits = 4;
#endif

template <class T>
void update_front(task_group& tasks, const cpu_team<T>& team, const front<T>& F,
                  const update_block& block) {
  if (block.is_empty()) return;
  const int pivots = block.last_pivot - block.first_pivot;
  const bool is_small = pivots <= widest_panel && (pivots <= 2 || F.order - block.first <= 12);
  for (int side = 0; side < F.sides(); ++side) {
    if (is_small) {
      for (int j = block.first; j < block.last; ++j) {
        for (int t = 0; t < pivots; ++t)
          team.multipliers()[t] = F.multiplier(side, j, block.first_pivot + t);
        team.subtract_product(F.diagonal(side, j), F.column(side, block.first_pivot) + j, F.order,
                              F.order - j, pivots, team.multipliers());
      }
      continue;
    }
#ifdef CUSP_USE_BLAS
    update_with_blas(tasks, F, side, block);
#else
    const auto step =
        static_cast<int>(divide_up(pivots, divide_up(pivots, packed_update<T>::most_pivots)));
    for (int t = block.first_pivot; t < block.last_pivot; t += step) {
      packed_update<T>(tasks, F, side,
                       {t, smaller(t + step, block.last_pivot), block.first, block.last});
    }
#endif
  }
}

CUSP_NAMESPACE_END
