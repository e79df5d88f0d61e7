// The plan of cusp::solver, on facts alone. It is a program of its own, to show that it needs no
// Thrust.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cusp/solver/detail/plan.h>

#include <doctest/doctest.h>

#ifdef THRUST_VERSION
#  error "The plan includes Thrust."
#endif

namespace {

using namespace cusp::detail;
using status = cusp::solver_status;
using names = std::vector<std::string>;

// A Laplacian on a square grid, on the CPU.
matrix_facts grid(std::size_t rows = 1000000) {
  matrix_facts A;
  const auto count = static_cast<double>(rows);
  A.rows = A.columns = rows;
  A.entries = 5 * rows;
  A.of_kind[static_cast<int>(equation_kind::positive)] = count;
  A.anchored = 4 * std::sqrt(count);
  A.log_slack = -40 * count;
  A.is_hermitian = true;
  return A;
}

template <class Change>
matrix_facts grid_but(Change change, std::size_t rows = 1000000) {
  matrix_facts A = grid(rows);
  change(A);
  return A;
}

void make_unsymmetric(matrix_facts& A) {
  A.is_hermitian = false;
}

void make_dominant(matrix_facts& A) {
  A.log_slack = -1.0 * static_cast<double>(A.rows);
}

void make_saddle_point(matrix_facts& A) {
  A.of_kind[static_cast<int>(equation_kind::zero)] = A.count(equation_kind::positive) / 4;
  A.of_kind[static_cast<int>(equation_kind::positive)] *= 0.75;
}

// A square or a cube, with what the search would find of it.
matrix_facts searched(matrix_facts A, int dimensions) {
  const auto rows = static_cast<double>(A.rows);
  const double side = std::pow(rows, 1.0 / dimensions);
  A.structure.is_known = true;
  A.structure.fill = {(dimensions == 2 ? 18 : 6) * std::pow(rows / side, 3),
                      dimensions == 2 ? 45 * rows : 8 * rows * side, side * dimensions / 4, 2.5,
                      true};
  return A;
}

void make_operator(matrix_facts& A) {
  A.is_matrix_free = true;
  A.has_entries = A.has_adjoint = false;
}

const std::vector<matrix_facts> all_kinds = {grid(),
                                             grid(100),
                                             grid_but(make_unsymmetric),
                                             grid_but(make_unsymmetric, 100),
                                             grid_but(make_dominant),
                                             grid_but(make_saddle_point),
                                             grid_but(make_operator)};

std::string name_of(const candidate& c) {
  const bool is_plain = c.preconditioner == cusp::preconditioner_kind::none;
  return to_string(c.method) + (is_plain ? "" : "+" + std::string(to_string(c.preconditioner)));
}

// All that is tried if each attempt ends as `ending` says.
names trials(const matrix_facts& A, const cusp::solver_options& options = {},
             plan_history history = {}, status ending = status::stagnation) {
  names tried;
  while (const auto next = next_attempt(A, options, history)) {
    tried.push_back(name_of(*next));
    history.attempts.push_back({*next, ending});
    REQUIRE(tried.size() < 30);
  }
  return tried;
}

cusp::solver_options limited_to(std::size_t iterations) {
  cusp::solver_options options;
  options.max_iterations = iterations;
  return options;
}

}  // namespace

TEST_CASE("the first attempt follows the facts") {
  const std::pair<matrix_facts, const char*> table[] = {
      {grid(), "cg+amg"},
      {grid(100), "direct"},
      {grid_but(make_unsymmetric), "bicgstab+amg"},
      {grid_but(make_dominant), "cg+jacobi"},
      {grid_but(make_saddle_point), "gmres+field_split"},
      {grid_but([](auto& A) { A.has_fields = true; }), "gmres+field_split"},
      {grid_but([](auto& A) { A.deficient = A.coupled(); }), "gmres+shifted_multigrid"},
      {grid_but([](auto& A) { A.has_gradient = true; }), "cg+auxiliary_space"},
      {grid_but([](auto& A) { A.structure.cell_size = 2; }), "gmres+cpr"},
      {grid_but([](auto& A) { A.columns /= 2; }), "lsqr"},
      {grid_but([](auto& A) { A.columns /= 2; }, 100), "qr"},
      {grid_but([](auto& A) { A.is_distributed = true; }, 100), "cg+jacobi"},
      {grid_but(make_operator), "cg"},
      {grid_but([](auto& A) { A.is_matrix_free = true; }), "cg+amg"},
      {grid_but([](auto& A) { A.is_matrix_free = true; }, 100), "gmres+direct"},
      {grid_but([](auto& A) { A.has_user_preconditioner = true; }), "gmres+user"},
      {grid_but(
           [](auto& A) { A.has_user_preconditioner = A.is_user_preconditioner_hermitian = true; }),
       "cg+user"}};
  for (const auto& [facts, first] : table) CHECK(trials(facts).front() == first);
}

TEST_CASE("nothing is tried that the system cannot give") {
  CHECK(trials(grid_but(make_operator)) == names{"cg", "minres", "bicgstab", "gmres"});
  for (matrix_facts A : all_kinds) {
    A.is_distributed = true;
    for (const std::string& name : trials(A))
      CHECK((name != "direct" && name != "qr" && name != "lsqr"));
  }
}

TEST_CASE(
    "other methods follow a direct solver that was asked for only if the matrix is singular") {
  cusp::solver_options options;
  options.method = cusp::method_kind::direct;
  for (const bool is_singular : {false, true}) {
    CHECK(trials(grid(), options) == names{"direct"});
    plan_history history;
    history.failed_set_ups.push_back({*next_attempt(grid(), options, {}), is_singular});
    const names tried = trials(grid(), options, history);
    CHECK((is_singular ? tried.front() == "cg+amg" && tried.back() == "lsqr" : tried.empty()));
  }
}

TEST_CASE("the tighter ILUTs follow a factorisation that has failed") {
  const matrix_facts A = grid_but(make_unsymmetric);
  for (const bool is_singular : {false, true}) {
    plan_history history;
    for (const candidate& c : ranking(A, {}).candidates) {
      if (c.method == cusp::method_kind::direct) history.failed_set_ups.push_back({c, is_singular});
    }
    const names tried = trials(A, {}, history);
    CHECK(std::count(tried.begin(), tried.end(), "direct") == 0);
    CHECK(std::count(tried.begin(), tried.end(), "gmres+ilut") == 3);
  }
}

TEST_CASE("a generous limit on the iterations changes no choice") {
  for (const matrix_facts& A : all_kinds) CHECK(trials(A, limited_to(100000)) == trials(A));
  CHECK(trials(grid_but(make_dominant), limited_to(5)).front() == "cg+amg");
}

TEST_CASE("no other method is tried once the user's iterations have run out, or after a stop") {
  for (const matrix_facts& A : all_kinds) {
    CHECK(trials(A, limited_to(50), {}, status::iteration_limit).size() == 1);
    CHECK(trials(A, {}, {}, status::iteration_limit).size() > 1);
    CHECK(trials(A, {}, {}, status::stopped).size() == 1);
  }
}

TEST_CASE("how an attempt has failed decides the next") {
  const matrix_facts A = grid();
  const auto after = [&](bool failed_attempt::* flag) {
    plan_history history;
    history.attempts.push_back({*next_attempt(A, {}, {}), status::stagnation});
    history.attempts.back().*flag = true;
    const auto next = next_attempt(A, {}, history);
    return next ? name_of(*next) : "none";
  };
  CHECK(after(&failed_attempt::is_final) == "none");
  CHECK(after(&failed_attempt::hides_error) == "direct");
  CHECK(after(&failed_attempt::is_outdated) == "cg+amg");
}

TEST_CASE("a later solve begins with what worked, and ends with what that passed over") {
  const matrix_facts A = grid_but(make_unsymmetric);
  plan_history history;
  auto all = ranking(A, {}).candidates;
  all.erase(std::remove_if(all.begin(), all.end(), std::mem_fn(&candidate::is_damped)), all.end());
  history.note_answer(A, all[2], 10);
  names expected = trials(A);
  std::rotate(expected.begin(), expected.begin() + 2, expected.end());
  CHECK(trials(A, {}, history) == expected);
}

TEST_CASE(
    "damped factors are tried once, and only after the factors have found a singular matrix") {
  const matrix_facts A = searched(grid(2500), 2);
  const auto damped_among = [](const names& tried) {
    names damped;
    std::copy_if(tried.begin(), tried.end(), std::back_inserter(damped),
                 [](const std::string& name) { return name.find("+direct") != std::string::npos; });
    return damped;
  };
  plan_history history;
  history.failed_set_ups.push_back({*next_attempt(A, {}, {})});
  CHECK(damped_among(trials(A, {}, history)).empty());
  history.failed_set_ups.back().found_singular = true;
  CHECK(damped_among(trials(A, {}, history)) == names{"gmres+direct", "lsqr+direct"});
}

TEST_CASE("repeated solves turn from Jacobi to multigrid once that would have paid") {
  const matrix_facts A = grid_but(make_dominant);
  const auto solves_with_jacobi = [&](std::size_t iterations) {
    plan_history history;
    int solves = 0;
    for (; solves < 100 && next_attempt(A, {}, history)->is_gamble; ++solves)
      history.note_answer(A, *next_attempt(A, {}, history), iterations);
    return solves;
  };
  CHECK(solves_with_jacobi(20) == 100);
  CHECK(solves_with_jacobi(100) == 3);
}

TEST_CASE("the factors stand where their cost puts them, for each back end") {
  const auto first_two = [](matrix_facts A, int dimensions, bool is_on_gpu) {
    A.is_on_gpu = is_on_gpu;
    const names tried = trials(searched(A, dimensions));
    return tried[0] + " " + tried[1];
  };
  const auto make_plate = [](matrix_facts& A) {
    A.structure.is_like_m_matrix = false;
    A.deficient = A.coupled() / 2;
  };
  for (const bool is_on_gpu : {false, true}) {
    CHECK(first_two(grid(), 2, is_on_gpu) == "cg+amg direct");
    CHECK(first_two(grid_but(make_plate, 100000), 2, is_on_gpu) == "direct cg+amg");
    CHECK(first_two(grid_but(make_saddle_point, 10000), 2, is_on_gpu) ==
          "direct gmres+field_split");
    CHECK(first_two(grid_but(make_plate, 8000000), 3, is_on_gpu) == "cg+amg gmres+amg");
  }
}

TEST_CASE("an iteration that gives way to the factors is resumed with all its patience") {
  const auto all = ranking(searched(grid(), 2), {}).candidates;
  CHECK((all[0].budget < 500 && all[1].is_by_cost && all[2].shares_set_up_with(all[0])));
  CHECK(all[2].budget == ranking(grid(), {}).candidates[0].budget);
}

TEST_CASE("a named method or iterate_first keeps the factors from the front") {
  const matrix_facts A = searched(grid_but(make_saddle_point, 10000), 2);
  cusp::solver_options named, first;
  named.method = cusp::method_kind::gmres;
  first.iterate_first = true;
  for (const auto& options : {named, first})
    CHECK(trials(A, options).front() == "gmres+field_split");
}

TEST_CASE("repeated solves turn to factors, and repeated new values turn back") {
  const auto solves_until = [](bool is_exact, const matrix_facts& A, plan_history& history,
                               bool has_new_values) {
    int solves = 0;
    for (; solves < 200 && next_attempt(A, {}, history)->is_exact() != is_exact; ++solves) {
      history.note_answer(A, *next_attempt(A, {}, history), is_exact ? 20 : 1);
      if (has_new_values) history.note_new_values(A, nullptr);
    }
    return solves;
  };
  const matrix_facts square = searched(grid(), 2);
  plan_history fixed, changing, in_space;
  const int solves = solves_until(true, square, fixed, false);
  CHECK((solves >= 2 && solves < 10));
  CHECK(solves_until(false, square, fixed, false) == 200);
  CHECK(solves_until(false, square, fixed, true) < 10);
  CHECK(solves_until(true, square, changing, true) == 200);
  CHECK(solves_until(true, searched(grid(8000000), 3), in_space, false) == 200);
}

TEST_CASE("after one costly solve, a second with the same values takes the factors") {
  const matrix_facts square = searched(grid(), 2);
  const auto factors_after = [&](std::size_t iterations, bool has_new_values) {
    plan_history history;
    history.note_answer(square, *next_attempt(square, {}, history), iterations);
    if (has_new_values) history.note_new_values(square, nullptr);
    history.reuse.note_next_solve(square);
    return next_attempt(square, {}, history)->is_exact();
  };
  CHECK(factors_after(150, false));
  CHECK(!factors_after(150, true));
  CHECK(!factors_after(15, false));
}

TEST_CASE("factors that were refused half of the host's limit get all of it once they pay") {
  const matrix_facts square = searched(grid(), 2);
  const auto all = ranking(square, {}).candidates;
  plan_history history;
  history.failed_set_ups.push_back({all[1]});
  history.note_answer(square, all[0], 150);
  history.reuse.note_next_solve(square);
  const candidate again = *next_attempt(square, {}, history);
  CHECK((again.is_by_cost && all[1].memory_share == 0.5 && again.memory_share == 1));
  history.failed_set_ups.push_back({again});
  CHECK(!next_attempt(square, {}, history)->is_exact());
}

TEST_CASE("old factors serve until they have cost as much as new ones") {
  const matrix_facts A = searched(grid(), 3);
  candidate factors{cusp::method_kind::direct, cusp::preconditioner_kind::none, ""};
  factors.is_by_cost = true;
  plan_history history;
  int steps = 0;
  for (history.note_new_values(A, &factors); history.old_factors; ++steps) {
    const candidate old = *next_attempt(A, {}, history);
    REQUIRE((name_of(old) == "gmres+direct" && steps < 1000));
    history.note_answer(A, old, 5);
    history.note_new_values(A, &old);
  }
  CHECK(steps > 3);
}
