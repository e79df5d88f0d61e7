// Divides a matrix's unknowns into fields, and cuts out the blocks between them.
#pragma once

#include <cusp/detail/backend/select.h>
#include <cusp/detail/matrix/csr_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A run of the unknowns, once they are ordered by their fields.
struct field_run {
  std::size_t first, last;
  CUSP_HOST_DEVICE std::size_t size() const { return last - first; }
  CUSP_HOST_DEVICE bool holds(std::size_t place) const { return place >= first && place < last; }
};

template <class I, class V>
struct diagonal_at {
  raw_rows<I, V> A;
  std::size_t first_own;  // The column of the first row's diagonal entry.
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    return entry_at(A, row, first_own + row);
  }
};

struct sign_step {
  template <class V>
  CUSP_HOST_DEVICE std::int64_t operator()(const V& value) const {
    return (real_part(value) > 0 ? 1 : 0) - (real_part(value) < 0 ? 1 : 0);
  }
};

template <class I, class V>
struct is_in_field {
  diagonal_at<I, V> diagonal;
  int usual_sign;
  bool is_first;
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const {
    return (sign_step{}(diagonal(row)) == usual_sign) == is_first;
  }
};

template <class I, class V>
struct block_of_rows {
  raw_rows<I, V> A;
  const int *rows, *places;
  field_run columns;

  CUSP_HOST_DEVICE std::size_t operator()(std::size_t i) const {
    std::size_t count = 0;
    for (I k = A.rows[rows[i]]; k < A.rows[rows[i] + 1]; ++k)
      count += columns.holds(places[A.columns[k]]) ? 1 : 0;
    return count;
  }
};

template <class I, class V>
struct fill_block_row : block_of_rows<I, V> {
  const I* offsets;
  I* own_columns;
  V* own_values;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const auto& A = this->A;
    const int row = this->rows[i];
    for (I k = A.rows[row], at = offsets[i]; k < A.rows[row + 1]; ++k) {
      const std::size_t place = this->places[A.columns[k]];
      if (!this->columns.holds(place)) continue;
      own_columns[at] = static_cast<I>(place - this->columns.first);
      own_values[at++] = A.values[k];
    }
  }
};

template <class Space>
struct field_order {
  std::vector<field_run> fields;
  array1d<int, Space> rows;    // Ordered by their fields.
  array1d<int, Space> places;  // Each row's place in that order.
  bool keeps_order = true;     // Whether the rows rise within each run that a block is cut from.

  field_order() = default;

  // It finds two fields if none are `given`. See local_algebra.h for the algebra and the matrix.
  template <class Algebra, class Matrix>
  field_order(const char* function, const Algebra& algebra, const Matrix& matrix,
              const std::vector<std::vector<int>>& given) {
    const auto& context = algebra.context;
    const auto A = detail::rows_of(algebra.own_rows(matrix));
    require_index_range<int>(function, A.num_rows, A.num_rows, 0);
    allocate_unfilled(rows, A.num_rows);
    allocate_unfilled(places, A.num_rows);
    if (algebra.sum(static_cast<double>(given.size())) !=
        algebra.sum(1.0) * static_cast<double>(given.size()))
      fail(function, "the ranks give different numbers of fields");
    given.empty() ? find(function, algebra, A, algebra.first_own(matrix))
                  : take(function, algebra, given);
    for_each_element(context, scatter_step<int*>{raw_begin(places)}, reads(rows),
                     reads(positions(rows.size())));
  }

  range<const int*> rows_of(field_run run) const {
    return {raw_cbegin(rows) + run.first, run.size()};
  }

  // A block of the ordered matrix.
  template <class I, class V>
  csr_matrix<I, V, Space> block(const context_in<Space>& context, const raw_rows<I, V>& A,
                                field_run of_rows, field_run of_columns) const {
    const block_of_rows<I, V> source{A, raw_cbegin(rows) + of_rows.first, raw_cbegin(places),
                                     of_columns};
    csr_matrix<I, V, Space> result;
    size_rows(context, result, of_rows.size(), of_columns.size(), source);
    for_each_index(
        context, of_rows.size(),
        fill_block_row<I, V>{source, raw_cbegin(result.row_offsets),
                             raw_begin(result.column_indices), raw_begin(result.values)});
    return result;
  }

 private:
  range<int*> add_field(std::size_t size) {
    const std::size_t first = fields.empty() ? 0 : fields.back().last;
    fields.push_back({first, first + size});
    return {raw_begin(rows) + first, size};
  }

  template <class Algebra, class I, class V>
  void find(const char* function, const Algebra& algebra, const raw_rows<I, V>& A,
            std::size_t first_own) {
    const auto& context = algebra.context;
    const diagonal_at<I, V> diagonal{A, first_own};
    const auto signs = sum_elements(context, sign_step{}, reads(tabulated(rows.size(), diagonal)));
    const int usual_sign = algebra.sum(static_cast<double>(signs)) < 0 ? -1 : 1;
    for (const bool is_first : {true, false}) {
      const auto found = select_positions<int>(context, rows.size(),
                                               is_in_field<I, V>{diagonal, usual_sign, is_first});
      if (algebra.sum(static_cast<double>(found.size() - 1)) == 0) {
        fail(function, "the diagonal shows no two fields, since ",
             is_first ? "it is all zero" : "it has one sign and no zero",
             "; give their rows in the options");
      }
      copy_elements(context, prefix(found, found.size() - 1), add_field(found.size() - 1));
    }
  }

  template <class Algebra>
  void take(const char* function, const Algebra& algebra,
            const std::vector<std::vector<int>>& given) {
    std::vector<bool> is_taken(rows.size());
    keeps_order = given.size() <= 2;
    for (const std::vector<int>& field : given) {
      keeps_order &= std::is_sorted(field.begin(), field.end());
      if (algebra.sum(static_cast<double>(field.size())) == 0)
        fail(function, "field ", fields.size(), " has no rows");
      for (const int row : field) {
        if (static_cast<std::size_t>(row) >= rows.size())
          fail(function, "a field names row ", row, ", but the matrix has ", rows.size(), " rows");
        if (is_taken[row]) fail(function, "the fields name row ", row, " twice");
        is_taken[row] = true;
      }
      algebra.context.transfer(add_field(field.size()).first, field.data(),
                               field.size() * sizeof(int));
    }
    if (fields.back().last != rows.size()) {
      fail(function, "no field has row ",
           std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin());
    }
  }
};

CUSP_NAMESPACE_END
