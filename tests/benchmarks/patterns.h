// The patterns of the benchmark's matrices. Each calls emit(row, column) for the entries of one
// group, which is a row, or an edge of a graph. Entries may repeat and come in any order.
#pragma once

#include <cusp/iterator/random_iterator.h>

namespace bench {

struct dice {
  std::uint64_t seed;

  CUSP_HOST_DEVICE std::uint64_t bits(std::uint64_t a, std::uint64_t b) const {
    using cusp::detail::mix_bits;
    return mix_bits(mix_bits(mix_bits(seed) + a) + b);
  }
  CUSP_HOST_DEVICE double unit(std::uint64_t a, std::uint64_t b) const {
    return cusp::detail::from_random_bits<double>(bits(a, b));
  }
  CUSP_HOST_DEVICE int below(int limit, std::uint64_t a, std::uint64_t b) const {
    return static_cast<int>(bits(a, b) % static_cast<std::uint64_t>(limit));
  }
};

// Neighbours along at most `axes` axes of a side x side x depth grid, `unknowns` to a node.
struct grid_pattern {
  int side, depth, axes, unknowns;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int row, Emit emit) const {
    const int node = row / unknowns;
    for (int code = 0; code < 27; ++code) {
      const int dx = code % 3 - 1, dy = code / 3 % 3 - 1, dz = code / 9 - 1;
      const int x = node % side + dx, y = node / side % side + dy, z = node / side / side + dz;
      if (dx * dx + dy * dy + dz * dz > axes) continue;
      if (x < 0 || y < 0 || z < 0 || x >= side || y >= side || z >= depth) continue;
      for (int u = 0; u < unknowns; ++u) emit(row, (x + side * (y + side * z)) * unknowns + u);
    }
  }
};

// One point somewhere in each cell of a cube, in Morton order, joined to those within a radius.
struct mesh_pattern {
  int levels;
  dice random;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int row, Emit emit) const {
    constexpr double radius = 1.54;
    int spread[3][5];  // The Morton bits of five cells along each axis, or -1 outside the cube.
    double own[3];
    for (int axis = 0; axis < 3; ++axis) {
      own[axis] = random.unit(row, axis);
      int cell = 0;
      for (int b = 0; b < levels; ++b) cell |= (row >> (3 * b + axis) & 1) << b;
      for (int s = 0; s < 5; ++s) {
        const int other = cell + s - 2;
        spread[axis][s] = other >= 0 && other < 1 << levels ? 0 : -1;
        for (int b = 0; b < levels; ++b) spread[axis][s] |= (other >> b & 1) << (3 * b + axis);
      }
    }
    for (int code = 0; code < 125; ++code) {
      const int steps[] = {code % 5, code / 5 % 5, code / 25};
      const int column = spread[0][steps[0]] | spread[1][steps[1]] | spread[2][steps[2]];
      double squared = column < 0 ? radius * radius : 0;
      for (int axis = 0; axis < 3 && squared < radius * radius; ++axis) {
        const double gap = steps[axis] - 2 + (random.unit(column, axis) - own[axis]);
        squared += gap * gap;
      }
      if (squared < radius * radius) emit(row, column);
    }
  }
};

// R-MAT with probabilities 0.57, 0.19, 0.19 and 0.05.
struct rmat_pattern {
  int levels;
  dice random;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int edge, Emit emit) const {
    int row = 0, column = 0;
    for (int level = 0; level < levels; ++level) {
      const double u = random.unit(edge, level);
      row = 2 * row + (u >= 0.76 ? 1 : 0);
      column = 2 * column + ((u >= 0.57 && u < 0.76) || u >= 0.95 ? 1 : 0);
    }
    emit(row, column);
  }
};

// Short rows, mostly near the diagonal, and six rows and columns that touch 16% of the nodes.
struct circuit_pattern {
  int order;
  dice random;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int row, Emit emit) const {
    emit(row, row);
    const int links = 2 + random.below(6, row, 0);
    for (int link = 1; link <= links; ++link) {
      const int column = random.unit(row, 10 + link) < 0.1
                             ? random.below(order, row, link)
                             : row + random.below(129, row, link) - 64;
      if (column >= 0 && column < order) emit(row, column);
    }
    for (int rail = 0; rail < 6; ++rail) {
      if (random.unit(row, 20 + rail) >= 0.16) continue;
      const int hub = order / 12 * (2 * rail + 1);
      emit(row, hub);
      emit(hub, row);
    }
  }
};

// The 8 x 8 pairs of corners of each cube in a grid of side^3 nodes.
struct hexahedra_pattern {
  int side;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int cube, Emit emit) const {
    const int cubes = side - 1,
              first = cube % cubes + side * (cube / cubes % cubes + side * (cube / cubes / cubes));
    const auto corner = [&](int c) { return first + c % 2 + side * (c / 2 % 2 + side * (c / 4)); };
    for (int pair = 0; pair < 64; ++pair) emit(corner(pair / 8), corner(pair % 8));
  }
};

struct uniform_pattern {
  int columns, per_row;
  dice random;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int entry, Emit emit) const {
    emit(entry / per_row, random.below(columns, entry, 0));
  }
};

}  // namespace bench
