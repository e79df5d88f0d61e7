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
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const { return entry_at(A, row, row); }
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
  bool divides;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const auto& A = this->A;
    const int row = this->rows[i];
    const V divisor = divides ? entry_at(A, row, row) : V(1);
    for (I k = A.rows[row], at = offsets[i]; k < A.rows[row + 1]; ++k) {
      const std::size_t place = this->places[A.columns[k]];
      if (!this->columns.holds(place)) continue;
      own_columns[at] = static_cast<I>(place - this->columns.first);
      own_values[at++] = A.values[k] / divisor;
    }
  }
};

template <class Space>
struct field_order {
  std::vector<field_run> fields;
  array1d<int, Space> rows;    // Ordered by their fields.
  array1d<int, Space> places;  // Each row's place in that order.

  field_order() = default;

  // It finds two fields if none are `given`. A has sorted rows and no duplicates.
  template <class I, class V>
  field_order(const char* function, const context_in<Space>& context, const raw_rows<I, V>& A,
              const std::vector<std::vector<int>>& given) {
    require_index_range<int>(function, A.num_rows, A.num_rows, 0);
    allocate_unfilled(rows, A.num_rows);
    allocate_unfilled(places, A.num_rows);
    given.empty() ? find(function, context, A) : take(function, context, given);
    for_each_element(context, scatter_step<int*>{raw_begin(places)}, reads(rows),
                     reads(positions(rows.size())));
  }

  // A block of the ordered matrix. If it `divides`, each row is divided by A's diagonal entry.
  template <class I, class V>
  csr_matrix<I, V, Space> block(const context_in<Space>& context, const raw_rows<I, V>& A,
                                field_run of_rows, field_run of_columns,
                                bool divides = false) const {
    const block_of_rows<I, V> source{A, raw_cbegin(rows) + of_rows.first, raw_cbegin(places),
                                     of_columns};
    csr_matrix<I, V, Space> result;
    size_rows(context, result, of_rows.size(), of_columns.size(), source);
    for_each_index(
        context, of_rows.size(),
        fill_block_row<I, V>{source, raw_cbegin(result.row_offsets),
                             raw_begin(result.column_indices), raw_begin(result.values), divides});
    return result;
  }

 private:
  range<int*> add_field(std::size_t size) {
    const std::size_t first = fields.empty() ? 0 : fields.back().last;
    fields.push_back({first, first + size});
    return {raw_begin(rows) + first, size};
  }

  template <class I, class V>
  void find(const char* function, const context_in<Space>& context, const raw_rows<I, V>& A) {
    const diagonal_at<I, V> diagonal{A};
    const int usual_sign =
        sum_elements(context, sign_step{}, reads(tabulated(rows.size(), diagonal))) < 0 ? -1 : 1;
    for (const bool is_first : {true, false}) {
      const auto found = select_positions<int>(context, rows.size(),
                                               is_in_field<I, V>{diagonal, usual_sign, is_first});
      if (found.size() == 1) {
        fail(function, "the diagonal shows no two fields, since ",
             is_first ? "it is all zero" : "it has one sign and no zero",
             "; give their rows in the options");
      }
      copy_elements(context, prefix(found, found.size() - 1), add_field(found.size() - 1));
    }
  }

  void take(const char* function, const context_in<Space>& context,
            const std::vector<std::vector<int>>& given) {
    std::vector<bool> is_taken(rows.size());
    for (const std::vector<int>& field : given) {
      if (field.empty()) fail(function, "field ", fields.size(), " has no rows");
      for (const int row : field) {
        if (static_cast<std::size_t>(row) >= rows.size())
          fail(function, "a field names row ", row, ", but the matrix has ", rows.size(), " rows");
        if (is_taken[row]) fail(function, "the fields name row ", row, " twice");
        is_taken[row] = true;
      }
      context.transfer(add_field(field.size()).first, field.data(), field.size() * sizeof(int));
    }
    if (fields.back().last != rows.size()) {
      fail(function, "no field has row ",
           std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin());
    }
  }
};

CUSP_NAMESPACE_END
