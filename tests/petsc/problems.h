// Systems on a cube of nodes, as a PETSc program makes them. Nothing here knows of cusp.
#pragma once

#include <petscksp.h>

#include <array>
#include <stdexcept>
#include <string>

inline void check(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error("PETSc has failed with " + std::to_string(code));
}

struct cube_system {
  using place = std::array<PetscInt, 3>;

  PetscInt side, block;
  Mat A = nullptr;
  Vec known = nullptr, b = nullptr, x = nullptr;
  PetscInt first = 0, last = 0;  // This rank's nodes.

  cube_system(PetscInt side, PetscInt block, MatType type = MATAIJ) : side(side), block(block) {
    const PetscInt order = side * side * side * block, most = block == 1 ? 7 : 27;
    check(MatCreate(PETSC_COMM_WORLD, &A));
    check(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, order, order));
    check(MatSetBlockSize(A, block));
    check(MatSetType(A, type));
    check(MatSeqAIJSetPreallocation(A, most * block, nullptr));
    check(MatMPIAIJSetPreallocation(A, most * block, nullptr, most * block, nullptr));
    check(MatSeqBAIJSetPreallocation(A, block, most, nullptr));
    check(MatMPIBAIJSetPreallocation(A, block, most, nullptr, most, nullptr));
    check(MatGetOwnershipRange(A, &first, &last));
    first /= block;
    last /= block;
    check(MatCreateVecs(A, &x, &b));
    check(VecDuplicate(x, &known));
    check(VecSetRandom(known, nullptr));
  }

  cube_system(const cube_system&) = delete;
  ~cube_system() {
    for (Vec* vector : {&known, &b, &x}) static_cast<void>(VecDestroy(vector));
    static_cast<void>(MatDestroy(&A));
  }

  place place_of(PetscInt node) const {
    return {node % side, node / side % side, node / side / side};
  }
  PetscInt node_at(const place& at) const { return at[0] + side * (at[1] + side * at[2]); }

  // Seven points, with an upwind term along x. With `is_free` its rows sum to zero.
  void assemble_poisson(double wind = 0, bool is_free = false) {
    for (PetscInt node = first; node < last; ++node) {
      for (int face = 0; face < 6; ++face) {
        place at = place_of(node);
        at.at(face / 2) += face % 2 == 0 ? -1 : 1;
        const bool is_inside = at.at(face / 2) >= 0 && at.at(face / 2) < side;
        const double weight = face == 0 ? 1 + wind : 1;
        if (is_inside || !is_free) check(MatSetValue(A, node, node, weight, ADD_VALUES));
        if (is_inside) check(MatSetValue(A, node, node_at(at), -weight, ADD_VALUES));
      }
    }
    finish();
  }

  // Trilinear elements with Poisson's ratio 0.3, clamped at x = 0.
  void assemble_elasticity() {
    std::array<std::array<std::array<PetscScalar, 9>, 8>, 8> element{};
    for (int k = 0; k < 64; ++k) element.at(k / 8).at(k % 8) = coupling(k / 8, k % 8);
    const auto moved = [](place at, int corner, int sign) {
      for (int axis = 0; axis < 3; ++axis) at.at(axis) += sign * ((corner >> axis) & 1);
      return at;
    };
    for (PetscInt node = first; node < last; ++node) {
      for (int own = 0; own < 8; ++own) {
        const place origin = moved(place_of(node), own, -1);
        const auto is_outside = [&](PetscInt at) { return at < 0 || at + 1 >= side; };
        if (is_outside(origin[0]) || is_outside(origin[1]) || is_outside(origin[2])) continue;
        for (int other = 0; other < 8; ++other) {
          const PetscInt column = node_at(moved(origin, other, 1));
          if (column != node && (node % side == 0 || column % side == 0)) continue;
          const PetscScalar* const values = element.at(own).at(other).data();
          check(MatSetValuesBlocked(A, 1, &node, 1, &column, values, ADD_VALUES));
        }
      }
    }
    finish();
  }

  // The caller destroys it.
  Vec coordinates() const {
    Vec points = nullptr;
    check(VecDuplicate(x, &points));
    for (PetscInt row = 3 * first; row < 3 * last; ++row)
      check(VecSetValue(points, row, place_of(row / 3).at(row % 3), INSERT_VALUES));
    check(VecAssemblyBegin(points));
    check(VecAssemblyEnd(points));
    return points;
  }

  void attach_rigid_body_modes() const {
    Vec points = coordinates();
    MatNullSpace modes = nullptr;
    check(MatNullSpaceCreateRigidBody(points, &modes));
    check(MatSetNearNullSpace(A, modes));
    check(MatNullSpaceDestroy(&modes));
    check(VecDestroy(&points));
  }

  // Of x, relative to the known solution.
  double error() const {
    Vec difference = nullptr;
    PetscReal size = 0, off = 0;
    check(VecDuplicate(x, &difference));
    check(VecWAXPY(difference, -1, known, x));
    check(VecNorm(difference, NORM_2, &off));
    check(VecNorm(known, NORM_2, &size));
    check(VecDestroy(&difference));
    return off / size;
  }

 private:
  void finish() const {
    check(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    check(MatMult(A, known, b));
  }

  // The integral of one corner's derivative along i times another's along j, over a unit cube.
  static double integral(int a, int b, int i, int j) {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double slope_a = 2 * ((a >> axis) & 1) - 1, slope_b = 2 * ((b >> axis) & 1) - 1;
      product *= axis == i && axis == j ? slope_a * slope_b
                 : axis == i            ? slope_a / 2
                 : axis == j            ? slope_b / 2
                                        : (3 + slope_a * slope_b) / 12;
    }
    return product;
  }

  static std::array<PetscScalar, 9> coupling(int a, int b) {
    constexpr double lambda = 1.5, mu = 1;
    const double laplacian = integral(a, b, 0, 0) + integral(a, b, 1, 1) + integral(a, b, 2, 2);
    std::array<PetscScalar, 9> block{};
    for (int k = 0; k < 9; ++k) {
      const int i = k / 3, j = k % 3;
      block.at(k) =
          lambda * integral(a, b, i, j) + mu * (integral(a, b, j, i) + (i == j ? laplacian : 0));
    }
    return block;
  }
};

// A KSP that is given its options as a command line would give them.
struct ksp_from_options {
  KSP ksp = nullptr;

  ksp_from_options(Mat A, const std::string& options, Mat P = nullptr) {
    static int made = 0;
    const std::string prefix = "k" + std::to_string(++made) + "_";
    check(PetscOptionsPrefixPush(nullptr, prefix.c_str()));
    check(PetscOptionsInsertString(nullptr, options.c_str()));
    check(PetscOptionsPrefixPop(nullptr));
    check(KSPCreate(PETSC_COMM_WORLD, &ksp));
    check(KSPSetOptionsPrefix(ksp, prefix.c_str()));
    check(KSPSetOperators(ksp, A, P != nullptr ? P : A));
    check(KSPSetFromOptions(ksp));
  }

  ksp_from_options(const ksp_from_options&) = delete;
  ~ksp_from_options() { static_cast<void>(KSPDestroy(&ksp)); }

  KSPConvergedReason solve(const cube_system& system, bool is_transposed = false) const {
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check((is_transposed ? KSPSolveTranspose : KSPSolve)(ksp, system.b, system.x));
    check(KSPGetConvergedReason(ksp, &reason));
    return reason;
  }

  PetscInt iterations() const {
    PetscInt count = 0;
    check(KSPGetIterationNumber(ksp, &count));
    return count;
  }
};
