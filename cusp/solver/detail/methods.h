// The table of the solver's methods and preconditioners. The options' parser, the report, the plan
// and cusp-solve all read it. A row only names its factory, so the table needs no Thrust;
// docs/extending.md says how to add one.
#pragma once

#include <cusp/solver/detail/costs.h>
#include <cusp/solver/kinds.h>

#include <array>
#include <tuple>
#include <vector>

namespace cusp::detail {

namespace trait {
constexpr unsigned keeps_symmetry = 1;  // The preconditioner of a Hermitian matrix is Hermitian.
constexpr unsigned needs_adjoint = 2;   // Of the matrix and of the preconditioner.
constexpr unsigned needs_entries = 4;   // An operator will not do.
constexpr unsigned needs_whole_matrix = 8;  // It does not work over MPI.
constexpr unsigned takes_any_shape = 16;
constexpr unsigned is_exact = 32;  // The method is a stage, and takes no preconditioner.
constexpr unsigned factors = 64;   // It eliminates with pivots, so it copes with hidden errors.
constexpr unsigned applies_twice = 128;  // The preconditioner, in each iteration.
}  // namespace trait

template <class Kind>
struct table_row {
  Kind kind;
  const char* name;   // In the options' text.
  const char* title;  // In a report.
  unsigned traits = 0;
  price (*cost)(const matrix_facts&) = cost_of_nothing;

  constexpr bool has(unsigned wanted) const { return (traits & wanted) != 0; }
};

// Factory::iterate(call) runs a Krylov method; see iterate.h.
template <class Factory>
struct krylov_row : table_row<method_kind> {};

// Factory::make(input) sets up a stage; see stage.h.
template <class Factory, class Kind = preconditioner_kind>
struct stage_row : table_row<Kind> {};

inline constexpr std::tuple method_table{
    table_row<method_kind>{method_kind::automatic, "automatic", "none", trait::takes_any_shape},
    krylov_row<struct cg_factory>{
        {method_kind::cg, "cg", "conjugate gradients", 0, cost_of_one_product}},
    krylov_row<struct cr_factory>{
        {method_kind::cr, "cr", "conjugate residuals", 0, cost_of_one_product}},
    krylov_row<struct minres_factory>{
        {method_kind::minres, "minres", "MINRES", 0, cost_of_one_product}},
    krylov_row<struct bicg_factory>{{method_kind::bicg, "bicg", "BiCG",
                                     trait::needs_adjoint | trait::needs_whole_matrix,
                                     cost_of_two_products}},
    krylov_row<struct bicgstab_factory>{{method_kind::bicgstab, "bicgstab", "BiCGStab",
                                         trait::applies_twice, cost_of_two_products}},
    krylov_row<struct gmres_factory>{{method_kind::gmres, "gmres", "GMRES", 0, cost_of_gmres}},
    krylov_row<struct lsqr_factory>{
        {method_kind::lsqr, "lsqr", "LSQR",
         trait::needs_adjoint | trait::needs_whole_matrix | trait::takes_any_shape,
         cost_of_two_products}},
    stage_row<struct direct_factory, method_kind>{
        {method_kind::direct, "direct", "sparse factorisation",
         trait::is_exact | trait::factors | trait::needs_entries | trait::needs_whole_matrix |
             trait::takes_any_shape,
         cost_of_factors}},
    stage_row<struct qr_factory, method_kind>{{method_kind::qr, "qr", "dense QR, on the host",
                                               trait::is_exact | trait::needs_entries |
                                                   trait::needs_whole_matrix |
                                                   trait::takes_any_shape,
                                               cost_of_dense_qr}}};

constexpr unsigned symmetric_from_entries = trait::keeps_symmetry | trait::needs_entries;

inline constexpr std::tuple preconditioner_table{
    table_row<preconditioner_kind>{preconditioner_kind::automatic, "automatic", ""},
    stage_row<struct identity_factory>{
        {preconditioner_kind::none, "none", "", trait::keeps_symmetry}},
    stage_row<struct jacobi_factory>{
        {preconditioner_kind::jacobi, "jacobi", "Jacobi", symmetric_from_entries, cost_of_jacobi}},
    stage_row<struct block_jacobi_factory>{{preconditioner_kind::block_jacobi, "block_jacobi",
                                            "block Jacobi", symmetric_from_entries}},
    stage_row<struct chebyshev_factory>{
        {preconditioner_kind::chebyshev, "chebyshev", "Chebyshev", symmetric_from_entries}},
    stage_row<struct ilu0_factory>{
        {preconditioner_kind::ilu0, "ilu0", "ILU(0)", symmetric_from_entries}},
    stage_row<struct ic0_factory>{
        {preconditioner_kind::ic0, "ic0", "IC(0)", symmetric_from_entries}},
    stage_row<struct ilut_factory>{{preconditioner_kind::ilut, "ilut", "ILUT",
                                    trait::needs_entries | trait::factors, cost_of_ilut}},
    stage_row<struct ainv_factory>{
        {preconditioner_kind::ainv, "ainv", "AINV", symmetric_from_entries}},
    stage_row<struct amg_factory>{
        {preconditioner_kind::amg, "amg", "AMG", symmetric_from_entries, cost_of_multigrid}},
    stage_row<struct field_split_factory>{{preconditioner_kind::field_split, "field_split",
                                           "a field split", trait::needs_entries,
                                           cost_of_field_split}},
    stage_row<struct cpr_factory>{
        {preconditioner_kind::cpr, "cpr", "CPR", trait::needs_entries, cost_of_cpr}},
    stage_row<struct auxiliary_space_factory>{
        {preconditioner_kind::auxiliary_space, "auxiliary_space", "auxiliary spaces",
         symmetric_from_entries | trait::needs_whole_matrix, cost_of_auxiliary_space}},
    stage_row<struct shifted_multigrid_factory>{
        {preconditioner_kind::shifted_multigrid, "shifted_multigrid", "shifted multigrid",
         trait::needs_entries | trait::needs_whole_matrix, cost_of_shifted_multigrid}},
    stage_row<struct direct_factory>{{preconditioner_kind::direct, "direct", "sparse factors",
                                      trait::needs_entries | trait::factors}},
    stage_row<struct user_factory>{{preconditioner_kind::user, "user", "your preconditioner"}}};

template <class Kind, class... Rows>
constexpr std::array<table_row<Kind>, sizeof...(Rows)> rows_in(const std::tuple<Rows...>& table) {
  return std::apply([](const Rows&... row) { return std::array{table_row<Kind>(row)...}; }, table);
}

inline constexpr auto method_rows = rows_in<method_kind>(method_table);
inline constexpr auto preconditioner_rows = rows_in<preconditioner_kind>(preconditioner_table);

template <class Rows>
constexpr bool follows_enumeration(const Rows& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (static_cast<std::size_t>(rows[i].kind) != i) return false;
  }
  return true;
}
static_assert(follows_enumeration(method_rows) && follows_enumeration(preconditioner_rows));

constexpr const table_row<method_kind>& row_of(method_kind kind) {
  return method_rows[static_cast<std::size_t>(kind)];
}

constexpr const table_row<preconditioner_kind>& row_of(preconditioner_kind kind) {
  return preconditioner_rows[static_cast<std::size_t>(kind)];
}

template <class Rows>
std::vector<const char*> names_in(const Rows& rows) {
  std::vector<const char*> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.push_back(row.name);
  return names;
}

// Calls visit(row) with the row's own type, which names its factory.
template <class Table, class Kind, class Visit>
void visit_row(const Table& table, Kind kind, Visit visit) {
  std::apply([&](const auto&... row) { ((row.kind == kind ? visit(row) : void()), ...); }, table);
}

}  // namespace cusp::detail
