// Shorter forms of the tiles of the GPU's CSR SpMV. Each tile takes those that it can:
//  - if its columns lie in at most 32 *pages* of 2,048, each is 16 bits: a page and a place in it;
//  - if it has at most 256 different values, each is 8 bits: its place in the tile's dictionary.
#pragma once

#include <cusp/detail/backend/cuda/csr_spmv.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int page_bits = 11;
constexpr int pages_per_tile = warp_size;
constexpr int values_per_dictionary = 256;

struct alignas(2) tile_form {
  bool has_pages, has_dictionary;
};

// One thread's codes, which it loads with one instruction.
template <class Code, int Batch>
struct alignas(sizeof(Code) * Batch) packed_codes {
  static constexpr int bits = 8 * sizeof(Code), per_word = sizeof(unsigned) / sizeof(Code);
  unsigned words[Batch / per_word];

  __device__ unsigned operator[](int k) const {
    return words[k / per_word] >> (k % per_word * bits) & bits_below(bits);
  }
  __device__ void add(int k, unsigned code) {
    words[k / per_word] |= code << (k % per_word * bits);
  }
};

template <class Index, class Value>
struct tile_codes {
  static constexpr int batch = coded_tuning<Index, Value>::batch;
  // Null if every tile has common_form, which spares each block a trip to memory.
  tile_form* forms;
  tile_form common_form;
  Index* pages;
  packed_codes<std::uint16_t, batch>* column_codes;
  Value* dictionaries;
  packed_codes<std::uint8_t, batch>* value_codes;
};

template <class Matrix>
struct coded_arrays : Matrix {
  tile_codes<typename Matrix::index, typename Matrix::value_type> codes;
};

template <class Matrix, int Threads, int Batch>
struct tile_entries<coded_arrays<Matrix>, Threads, Batch> : tile_entries<Matrix, Threads, Batch> {
  using Index = typename Matrix::index;
  using Value = typename Matrix::value_type;

  tile_form form;
  Index page;
  const Value* dictionary;
  packed_codes<std::uint16_t, Batch> column_codes;
  packed_codes<std::uint8_t, Batch> value_codes;

  __device__ void load(const coded_arrays<Matrix>& A, Index base, int count) {
    const Index tile = base / (Threads * Batch), own = tile * Threads + threadIdx.x;
    form = A.codes.forms == nullptr ? A.codes.common_form : A.codes.forms[tile];
    dictionary = A.codes.dictionaries + tile * values_per_dictionary;
    if (form.has_pages) {
      column_codes = load_once(A.codes.column_codes + own);
      page = A.codes.pages[tile * pages_per_tile + lane_index()];
    } else {
      this->load_array(A.columns + base, count, Index{}, this->columns);
    }
    if (form.has_dictionary) {
      value_codes = load_once(A.codes.value_codes + own);
    } else {
      this->load_array(A.values + base, count, Value{}, this->values);
    }
  }

  __device__ void decode() {
    if (form.has_dictionary) {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) this->values[k] = dictionary[value_codes[k]];
    }
    if (form.has_pages) {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) {
        this->columns[k] = from_lane(page, static_cast<int>(column_codes[k] >> page_bits)) +
                           static_cast<Index>(column_codes[k] & bits_below(page_bits));
      }
    }
  }
};

template <class Key, int TileSize>
struct numbering_table {
  static constexpr int slot_bits = 10, slots = 1 << slot_bits;
  uninitialized_array<Key, TileSize> keys;
  int owners[slots];  // The entry that brought each slot's key, or -1.
  std::uint8_t numbers[slots];
  std::uint16_t slot_of[TileSize];
  int count;
};

// Numbers the different keys of a tile, and lists them in `distinct`, unless there are over `most`.
// The numbers vary from run to run, but not what they stand for. Entry e's is numbers[slot_of[e]].
template <int Threads, class Key, int TileSize, class KeyOf>
__device__ bool number_keys(numbering_table<Key, TileSize>& table, KeyOf key_of, int most,
                            Key* distinct) {
  using Table = numbering_table<Key, TileSize>;
  static_assert(values_per_dictionary + Threads < Table::slots, "one round may not fill the table");
  const int thread = static_cast<int>(threadIdx.x);
  for (int e = thread; e < TileSize; e += Threads) table.keys[e] = key_of(e);
  for (int slot = thread; slot < Table::slots; slot += Threads) table.owners[slot] = -1;
  if (thread == 0) table.count = 0;
  __syncthreads();
  CUSP_DO_NOT_UNROLL
  for (int e = thread; e < TileSize; e += Threads) {
    const bits_of<Key> key(table.keys[e]);
    unsigned slot = key.hash(Table::slot_bits);
    int owner = atomicCAS(&table.owners[slot], -1, e);
    while (owner >= 0 && !(key == bits_of<Key>(table.keys[owner]))) {
      slot = (slot + 1) % Table::slots;
      owner = atomicCAS(&table.owners[slot], -1, e);
    }
    table.slot_of[e] = static_cast<std::uint16_t>(slot);
    const int number = owner < 0 ? atomicAdd(&table.count, 1) : -1;
    if (number >= 0 && number < most) {
      table.numbers[slot] = static_cast<std::uint8_t>(number);
      distinct[number] = table.keys[e];
    }
    if (__syncthreads_or(number >= most)) return false;
  }
  return true;
}

// A tile that runs past the matrix's last entry repeats that entry.
template <class Tuning, class Matrix>
__global__ __launch_bounds__(Tuning::threads) void encode_tiles(coded_arrays<Matrix> A,
                                                                bool columns_too) {
  using Index = typename Matrix::index;
  constexpr int threads = Tuning::threads, batch = Tuning::batch, tile_size = threads * batch;
  __shared__ union {
    numbering_table<Index, tile_size> pages;
    numbering_table<typename Matrix::value_type, tile_size> values;
  } table;
  await_previous_kernel();
  const int thread = static_cast<int>(threadIdx.x);
  const auto tile = static_cast<Index>(blockIdx.x);
  const Index base = tile * tile_size, last = A.nnz - 1 - base;
  const auto column_of = [&](int e) {
    return static_cast<Index>(A.columns[base + smaller<Index>(e, last)]);
  };

  if (columns_too) {
    Index* pages = A.codes.pages + tile * pages_per_tile;
    if (thread < pages_per_tile) pages[thread] = 0;
    const auto page_of = [&](int e) { return column_of(e) >> page_bits << page_bits; };
    const bool has_pages = number_keys<threads>(table.pages, page_of, pages_per_tile, pages);
    if (thread == 0) A.codes.forms[tile].has_pages = has_pages;
    if (has_pages) {
      packed_codes<std::uint16_t, batch> codes{};
      CUSP_UNROLL
      for (int k = 0, e = thread; k < batch; ++k, e += threads) {
        codes.add(k, table.pages.numbers[table.pages.slot_of[e]] << page_bits |
                         (static_cast<unsigned>(column_of(e)) & bits_below(page_bits)));
      }
      A.codes.column_codes[tile * threads + thread] = codes;
    }
    __syncthreads();
  }

  const auto value_of = [&](int e) { return A.values[base + smaller<Index>(e, last)]; };
  const bool has_dictionary =
      number_keys<threads>(table.values, value_of, values_per_dictionary,
                           A.codes.dictionaries + tile * values_per_dictionary);
  if (thread == 0) A.codes.forms[tile].has_dictionary = has_dictionary;
  if (!has_dictionary) return;
  packed_codes<std::uint8_t, batch> codes{};
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) {
    codes.add(k, table.values.numbers[table.values.slot_of[thread + k * threads]]);
  }
  A.codes.value_codes[tile * threads + thread] = codes;
}

CUSP_NAMESPACE_END
