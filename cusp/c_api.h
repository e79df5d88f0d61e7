/// \file
/// The C interface of libcusp, the compiled library. It is plain C99.
///
/// Every pointer to an array may be to host or GPU memory, unless the device is CUSP_CPU. Dense
/// arrays are stored by columns, with no gaps. A complex number is a pair of doubles. A function
/// that fails returns a code, leaves its message for cusp_last_error, and makes no handle.
///
/// The device, the stream, the progress function, the last error and the last report belong to the
/// calling thread. Threads may share a matrix, but a solver serves one at a time.
/// \snippet solve_from_c.c solve
#pragma once

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#  pragma GCC visibility push(default)
#endif

/// Whether a call worked. A solve that does not converge is no error: see cusp_report.
typedef enum cusp_error {
  CUSP_OK,             ///< It worked.
  CUSP_INVALID_INPUT,  ///< A null pointer, a bad index, size or file, or an unknown option.
  CUSP_OUT_OF_MEMORY,  ///< The host or the GPU has too little memory.
  CUSP_NOT_AVAILABLE,  ///< The library was built without those types, or there is no such GPU.
  CUSP_INTERRUPTED,    ///< The progress function or an operator asked to stop.
  CUSP_FAILED          ///< Anything else, such as an error of CUDA's.
} cusp_error;

/// The message of the thread's last error, valid until its next one.
const char* cusp_last_error(void);

/// The library's version, such as "0.1.0".
const char* cusp_version(void);

/// The type of a matrix's values, and of the vectors that go with it.
typedef enum cusp_value_type {
  CUSP_DOUBLE,         ///< `double`.
  CUSP_FLOAT,          ///< `float`.
  CUSP_COMPLEX_DOUBLE  ///< `double _Complex`.
} cusp_value_type;

/// The type of a matrix's indices.
typedef enum cusp_index_type {
  CUSP_INT32,  ///< `int32_t`.
  CUSP_INT64   ///< `int64_t`.
} cusp_index_type;

/// Whether the library was built for these types.
int cusp_has_types(cusp_value_type value_type, cusp_index_type index_type);

/// The devices that have no number.
enum cusp_device {
  CUSP_GPU = -3,  ///< As CUSP_AUTOMATIC, but never the CPU.
  /// The GPU that holds the matrix's values, or else CUDA's current one, or else the CPU.
  CUSP_AUTOMATIC = -2,
  CUSP_CPU = -1  ///< The CPU, with OpenMP's threads. CUDA is never started.
};

/// Says where the matrices that the thread makes from now on live, and with them all that is made
/// from them: on a cusp_device, or on the GPU with that number. At first it is CUSP_AUTOMATIC.
cusp_error cusp_set_device(int device);

/// Counts the GPUs, and fails with the reason if there is none.
cusp_error cusp_count_gpus(int* count);

/// Gives a GPU's name, valid until the thread's next call, and fails if the library cannot use it.
cusp_error cusp_gpu_name(int gpu, const char** name);

/// Says why CUSP_AUTOMATIC takes the CPU although this machine has a GPU, or else gives "". The
/// report of such a solve says it too. It is valid until the thread's next call.
const char* cusp_why_gpu_is_unused(void);

/// Sets the `cudaStream_t` of the thread's calls. At first it is null, the default stream.
void cusp_set_stream(void* stream);

/// Sees the iterations and the relative residual. Any result but 0 stops the solve.
typedef int (*cusp_progress)(void* data, int64_t iterations, double relative_residual);

/// Has the thread's solves call `progress`, which may be null, at each check of the residual.
void cusp_set_progress(cusp_progress progress, void* data);

/// How a matrix's arrays are laid out.
typedef enum cusp_format {
  CUSP_CSR,            ///< Compressed sparse rows.
  CUSP_COO,            ///< A row and a column for each entry.
  CUSP_BSR,            ///< CSR of square blocks, each stored by rows.
  CUSP_BSR_BY_COLUMNS  ///< The same with each block stored by columns, as Fortran has it.
} cusp_format;

/// Describes a matrix in the caller's arrays. Entries may be in any order, and duplicates are
/// summed. Members that are left zero mean CSR, `double`, `int32_t` and counting from 0.
typedef struct cusp_arrays {
  int64_t rows;                ///< The rows, which for BSR are not counted in blocks.
  int64_t columns;             ///< The columns, likewise.
  int64_t entries;             ///< The length of `column_indices`, which for BSR counts blocks.
  const void* row_indices;     ///< For COO each entry's row, and otherwise the row offsets.
  const void* column_indices;  ///< Each entry's or block's column.
  const void* values;          ///< The entries or blocks.
  cusp_format format;          ///< The layout.
  cusp_value_type value_type;  ///< The type of `values`.
  cusp_index_type index_type;  ///< The type of the indices and offsets.
  int index_base;              ///< The number of the first row, column and entry: 0 or 1.
  int block_size;              ///< For BSR, the rows of a block.
} cusp_arrays;

/// A checked matrix on a device.
typedef struct cusp_matrix cusp_matrix;

/// Checks the arrays and makes a matrix. It refers to CSR arrays that are on its device, count from
/// 0 and have sorted rows with no duplicates, and copies any others. So the arrays must outlive it,
/// and their indices must not change.
cusp_error cusp_matrix_create(cusp_matrix** matrix, const cusp_arrays* arrays);

/// Reads a real Matrix Market file, as doubles with 32-bit indices.
cusp_error cusp_matrix_read(cusp_matrix** matrix, const char* path);

/// Frees a matrix, or does nothing with null. What was made from it stays valid.
void cusp_matrix_destroy(cusp_matrix* matrix);

/// Describes the matrix as sorted CSR in its device's memory, valid while it lives. `device`, which
/// may be null, gets CUSP_CPU or the GPU's number.
cusp_error cusp_matrix_describe(const cusp_matrix* matrix, cusp_arrays* arrays, int* device);

/// Copies those CSR arrays into the caller's, in host or GPU memory.
cusp_error cusp_matrix_copy_out(const cusp_matrix* matrix, void* row_offsets, void* column_indices,
                                void* values);

/// Computes y = A x for `count` columns. If both are in GPU memory, it does not wait for the
/// stream.
cusp_error cusp_multiply(const cusp_matrix* A, int64_t count, const void* x, void* y);

/// Makes the product of two matrices that have the same types and device.
cusp_error cusp_multiply_matrices(cusp_matrix** product, const cusp_matrix* A,
                                  const cusp_matrix* B);

/// The part of a matrix that a triangular solve uses; see cusp::triangle.
typedef enum cusp_triangle {
  CUSP_LOWER,       ///< The diagonal and what is below it.
  CUSP_UPPER,       ///< The diagonal and what is above it.
  CUSP_UNIT_LOWER,  ///< What is below the diagonal, and ones on it.
  CUSP_UNIT_UPPER   ///< What is above the diagonal, and ones on it.
} cusp_triangle;

/// Solves T x = b for `count` columns, where T is a triangle of A. It fails with
/// CUSP_INVALID_INPUT if T's diagonal has a zero.
cusp_error cusp_triangular_solve(const cusp_matrix* A, cusp_triangle part, int64_t count,
                                 const void* b, void* x);

/// A dense array. It is absent if it has no columns.
typedef struct cusp_dense {
  int64_t rows;        ///< The length of a column.
  int64_t columns;     ///< The number of columns.
  const void* values;  ///< One column after another.
} cusp_dense;

/// What the matrix does not show; see cusp::solver_hints. They are copied.
typedef struct cusp_hints {
  cusp_dense coordinates;      ///< A row for each node, in `float` for a matrix of those.
  cusp_dense near_null_space;  ///< Columns that the matrix nearly takes to zero.
  cusp_dense null_space;       ///< Columns that the matrix takes to zero.
  /// For Maxwell's equations, the edges by the vertices, with 32-bit indices and the matrix's type
  /// of values. It is absent if it has no columns.
  cusp_arrays gradient;
} cusp_hints;

/// How a solve ended; see cusp::solver_status.
typedef enum cusp_status {
  CUSP_RUNNING,          ///< No solve has ended.
  CUSP_CONVERGED,        ///< The true residual and the error meet their tolerances.
  CUSP_ITERATION_LIMIT,  ///< The iterations ran out first.
  CUSP_BREAKDOWN,        ///< The method met a zero divisor, or could not be set up.
  CUSP_NOT_FINITE,       ///< A NaN or an infinity appeared.
  CUSP_PRECISION_LIMIT,  ///< Rounding keeps the residual or the error above its tolerance.
  CUSP_LEAST_SQUARES,    ///< There is no solution, and x has the least residual.
  CUSP_STAGNATION,       ///< The residual fell too slowly.
  CUSP_STOPPED           ///< The callback ended it.
} cusp_status;

/// What a solve did; see cusp::solver_report. Its pointers are valid until the thread's next solve.
/// After an error it says that nothing converged.
typedef struct cusp_report {
  int converged;                 ///< Whether the true residual and the error meet their tolerances.
  cusp_status status;            ///< How it ended.
  int iterations;                ///< The iterations.
  int attempts;                  ///< The methods that were tried; see cusp_last_attempt.
  int rebuilt;                   ///< Whether a stale set-up or a new pattern made it set up anew.
  int device;                    ///< CUSP_CPU, or the number of the GPU.
  int64_t null_space_dimension;  ///< The vectors that were projected out of x.
  double relative_residual;      ///< The norm of b - A x, computed afresh, over that of b.
  double scaled_residual;        ///< The same with the rows scaled, or NaN if that was not needed.
  double tolerance;              ///< The relative tolerance that was asked for.
  double removed_from_b;         ///< The share of b's norm that lies outside the matrix's range.
  double setup_seconds;          ///< The time of the set-ups since the last report.
  double solve_seconds;          ///< The rest of the time.
  const char* method;            ///< The method, as the options spell it.
  const char* preconditioner;    ///< The preconditioner, likewise.
  const char* reason;            ///< Why they were chosen.
  const char* error;             ///< Why their set-up failed. It is empty if it did not.
  int64_t checks;                ///< The length of `history`, in pairs.
  const double* history;         ///< The iterations and the relative residual at each check.
  double error_estimate;   ///< The norm of the error in x over that of x, or NaN if it is unknown.
  double error_tolerance;  ///< The most that it may be.
  int block_size;  ///< The unknowns of a node for multigrid or block Jacobi, and otherwise 0.
} cusp_report;

/// The thread's last report for people, a line for each fact, valid until its next solve.
const char* cusp_last_report_text(void);

/// The same as one JSON object; see cusp::solver_report::json.
const char* cusp_last_report_json(void);

/// Reports on one of the last solve's attempts, counting from 0.
cusp_error cusp_last_attempt(int number, cusp_report* report);

/// Solves A x = b once, for `count` right-hand sides; see cusp::solve. x holds the guess. The
/// options are a text such as "tolerance=1e-10 method=gmres". They, `hints` and `report` may be
/// null. On the GPU it makes no copy of the matrix.
cusp_error cusp_solve(const cusp_matrix* A, const char* options, const cusp_hints* hints,
                      int64_t count, const void* b, void* x, cusp_report* report);

/// A cusp::solver. It never refers to the caller's arrays.
typedef struct cusp_solver cusp_solver;

/// Chooses a method and sets it up. `options` and `hints` may be null.
cusp_error cusp_solver_create(cusp_solver** solver, const cusp_matrix* A, const char* options,
                              const cusp_hints* hints);

/// Sets y = A x for one vector. y holds zeros. Any result but 0 interrupts the call of the library.
typedef int (*cusp_apply)(void* data, const void* x, void* y);

/// An operator of the caller's. It is absent if `apply` is null.
typedef struct cusp_operator {
  cusp_apply apply;          ///< The product with the operator.
  cusp_apply apply_adjoint;  ///< That with its conjugate transpose, or null.
  void* data;                ///< What both are given.
  /// Whether x and y are in GPU memory, and it works on the thread's stream. Otherwise they are in
  /// host memory, to which a solver on the GPU copies them.
  int is_on_gpu;
} cusp_operator;

/// All that a solver may be made from. Set it to zeros, and then fill in what you have.
/// \snippet solve_matrix_free.c system
typedef struct cusp_system {
  /// The matrix. Beside `matrix_free` it is an approximation to precondition from, and may be null.
  const cusp_matrix* matrix;
  cusp_operator matrix_free;     ///< The system's operator; see cusp::matrix_free_operator.
  int64_t rows;                  ///< Its rows, if there is no matrix.
  int64_t columns;               ///< Its columns, likewise.
  cusp_value_type value_type;    ///< Its type, likewise.
  cusp_operator preconditioner;  ///< Your own approximate inverse.
  cusp_hints hints;              ///< See cusp_hints.
  const int32_t* fields;  ///< A label for each unknown; see cusp::solver_hints. It is copied.
} cusp_system;

/// cusp_solver_create for an operator, a preconditioner of yours or fields. The solver calls the
/// operators from now on, so their `data` must outlive it. With CUSP_AUTOMATIC and no matrix, it
/// works on the GPU only if an operator does.
cusp_error cusp_solver_create_for_system(cusp_solver** solver, const cusp_system* system,
                                         const char* options);

/// cusp_solver_create for a square matrix whose rows are distributed over MPI's ranks; see
/// distributed/solver.h. It and every call with the solver are collective, and an error on one rank
/// is returned on all.
/// \param solver Gets the handle. Its b and x have this rank's rows.
/// \param communicator The ranks, as `MPI_Comm_c2f` gives them. Their rows follow each other.
///        The solver keeps a duplicate, so you may free yours.
/// \param rows This rank's rows, if any, with global column numbers. COO counts them from its own
///        first. They are copied.
/// \param options The same on every rank, or null.
/// \param hints This rank's rows of them, or null.
cusp_error cusp_solver_create_distributed(cusp_solver** solver, int communicator,
                                          const cusp_arrays* rows, const char* options,
                                          const cusp_hints* hints);

/// Solves for `count` right-hand sides. x holds the guess, and `report` may be null.
cusp_error cusp_solver_solve(cusp_solver* solver, int64_t count, const void* b, void* x,
                             cusp_report* report);

/// Sees each iteration, with the iterate in the same kind of memory as the solve's x; see
/// cusp::solver_progress. Any result but 0 ends the solve with CUSP_STOPPED and the current x.
typedef int (*cusp_callback)(void* data, int64_t iteration, double relative_residual,
                             const void* x);

/// cusp_solver_solve with changes for this solve alone, such as "tolerance=1e-3 transpose=adjoint";
/// see cusp::solve_options. `changes` and `callback` may be null.
cusp_error cusp_solver_solve_with(cusp_solver* solver, const char* changes, cusp_callback callback,
                                  void* data, int64_t count, const void* b, void* x,
                                  cusp_report* report);

/// Takes a matrix with new values, and keeps what it can of the set-up if the pattern is the same.
/// Call it too when an operator has changed; `arrays` are then its approximation, or null to keep
/// that.
cusp_error cusp_solver_update_values(cusp_solver* solver, const cusp_arrays* arrays);

/// Frees a solver, or does nothing with null.
void cusp_solver_destroy(cusp_solver* solver);

/// cusp_solver_create for a square CSR matrix of doubles. The first offset, 0 or 1, says how the
/// indices count.
cusp_error cusp_solver_create_csr_d(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const double* values,
                                    const char* options);

/// The same for floats.
cusp_error cusp_solver_create_csr_s(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const float* values,
                                    const char* options);

/// The same for complex doubles.
cusp_error cusp_solver_create_csr_z(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const void* values,
                                    const char* options);

/// cusp_solver_solve for one right-hand side, with a check that the solver's values are doubles.
cusp_error cusp_solver_solve_d(cusp_solver* solver, const double* b, double* x,
                               cusp_report* report);

/// The same for floats.
cusp_error cusp_solver_solve_s(cusp_solver* solver, const float* b, float* x, cusp_report* report);

/// The same for complex doubles.
cusp_error cusp_solver_solve_z(cusp_solver* solver, const void* b, void* x, cusp_report* report);

/// An approximate inverse, for a Krylov method of the caller's. It never refers to the caller's
/// arrays.
typedef struct cusp_preconditioner cusp_preconditioner;

/// Sets up the preconditioner that the options name, by default multigrid.
cusp_error cusp_preconditioner_create(cusp_preconditioner** M, const cusp_matrix* A,
                                      const char* options, const cusp_hints* hints);

/// The same for a matrix over MPI's ranks, with the arguments of cusp_solver_create_distributed.
/// Every call with it is collective. It has no adjoint and no text.
cusp_error cusp_preconditioner_create_distributed(cusp_preconditioner** M, int communicator,
                                                  const cusp_arrays* rows, const char* options,
                                                  const cusp_hints* hints);

/// Computes y = M x for `count` columns. If both are in GPU memory, it need not wait for the
/// stream.
cusp_error cusp_preconditioner_apply(const cusp_preconditioner* M, int64_t count, const void* x,
                                     void* y);

/// Takes a matrix with new values, and keeps what it can of the set-up if the pattern is the same.
cusp_error cusp_preconditioner_update_values(cusp_preconditioner* M, const cusp_arrays* arrays);

/// Multigrid's choices and levels for people, valid until the thread's next call. It is empty for
/// any other preconditioner.
const char* cusp_preconditioner_text(const cusp_preconditioner* M);

/// Makes the conjugate transpose of multigrid, Jacobi, ILUT or the direct solver, as BiCG needs.
cusp_error cusp_preconditioner_create_adjoint(cusp_preconditioner** adjoint,
                                              const cusp_preconditioner* M);

/// Frees a preconditioner, or does nothing with null.
void cusp_preconditioner_destroy(cusp_preconditioner* M);

/// A cusp::batch_solver, for many small systems that share a pattern. It never refers to the
/// caller's arrays.
/// \snippet batch_from_c.c batch
typedef struct cusp_batch cusp_batch;

/// How a system of a batch was solved; see cusp::batch_method.
typedef enum cusp_batch_method {
  CUSP_BATCH_BICGSTAB = 1,  ///< BiCGStab with Jacobi.
  CUSP_BATCH_SPARSE_LU,     ///< LU with pivots that all systems share.
  CUSP_BATCH_BAND_LU,       ///< LU with partial pivoting.
  CUSP_BATCH_GENERAL        ///< As by cusp_solve.
} cusp_batch_method;

/// How one system of a batch has ended; see cusp::batch_outcome.
typedef struct cusp_batch_outcome {
  int32_t iterations;       ///< The iterations, of which a solve with factors is one.
  uint8_t status;           ///< A cusp_status.
  uint8_t method;           ///< A cusp_batch_method.
  uint16_t attempts;        ///< The methods that were tried.
  float relative_residual;  ///< The norm of b - A x, computed afresh, over that of b.
  float error_estimate;     ///< The norm of the error in x over that of x, or NaN if it is unknown.
} cusp_batch_outcome;

/// Takes the pattern and the types of a square CSR or COO matrix, whose `values` may be null. With
/// CUSP_AUTOMATIC, the GPU that holds its indices comes first.
cusp_error cusp_batch_create(cusp_batch** batch, const cusp_arrays* pattern);

/// Solves `count` systems. One that does not converge is no error.
/// \param batch The solver.
/// \param options A text such as "tolerance=1e-10", or null; see cusp::batch_options.
/// \param count The number of systems.
/// \param values One system's entries after another's, each in the pattern's order.
/// \param b One right-hand side after another.
/// \param x The guesses, and then the solutions.
/// \param outcomes Gets one for each system, in host memory.
cusp_error cusp_batch_solve(cusp_batch* batch, const char* options, int64_t count,
                            const void* values, const void* b, void* x,
                            cusp_batch_outcome* outcomes);

/// Frees a batch's solver, or does nothing with null.
void cusp_batch_destroy(cusp_batch* batch);

/// The kinds of eigenproblem.
typedef enum cusp_spectrum_kind {
  CUSP_HERMITIAN,  ///< Real values, rising, and vectors of the matrix's type.
  CUSP_GENERAL,    ///< Complex values, the most wanted first, and vectors of complex doubles.
  CUSP_SINGULAR    ///< Singular values, rising, and two vectors of the matrix's type for each.
} cusp_spectrum_kind;

/// The values and vectors that a search has found. The vectors are in its device's memory.
typedef struct cusp_spectrum cusp_spectrum;

/// Finds pairs of a Hermitian K x = lambda M x; see cusp::eigen::solve. A search that does not
/// converge is no error. A matrix of floats needs a library that has doubles too.
/// \param spectrum Gets the handle.
/// \param K The matrix.
/// \param M One of the same types and device, or null for the identity.
/// \param options A text such as "count=10 shift=2.5", or null; see cusp::eigen::options.
/// \snippet modes_from_c.c modes
cusp_error cusp_eigen_hermitian(cusp_spectrum** spectrum, const cusp_matrix* K,
                                const cusp_matrix* M, const char* options);

/// The same for any square matrices, whose values may be complex.
cusp_error cusp_eigen_general(cusp_spectrum** spectrum, const cusp_matrix* K, const cusp_matrix* M,
                              const char* options);

/// All that an eigenproblem may be made from. Set it to zeros, and then fill in what you have.
typedef struct cusp_eigenproblem {
  cusp_spectrum_kind kind;  ///< What to find.
  cusp_system system;       ///< K, its hints and LOBPCG's preconditioner. `fields` is not used.
  const cusp_matrix* mass;  ///< M, with the types and the device of any matrix in `system`.
  cusp_operator mass_free;  ///< M as an operator, in place of that.
  cusp_operator shifted_inverse;  ///< See cusp::eigen::hints.
  cusp_operator mass_inverse;     ///< Likewise.
  cusp_dense guess;               ///< Likewise.
} cusp_eigenproblem;

/// Solves an eigenproblem that has operators or hints, or finds singular values.
cusp_error cusp_eigen_solve(cusp_spectrum** spectrum, const cusp_eigenproblem* problem,
                            const char* options);

/// What a search has found; see cusp::eigen::report. Its pointers are to host memory, and are valid
/// while the spectrum lives.
typedef struct cusp_eigen_report {
  int converged;         ///< Whether every residual meets the tolerance, and none seems missing.
  cusp_status status;    ///< How it ended.
  int is_count_proved;   ///< Whether inertia has shown that no wanted eigenvalue was missed.
  int device;            ///< CUSP_CPU, or the number of the GPU.
  int64_t count;         ///< The pairs, which is the length of the three arrays.
  const double* values;  ///< The values, or their real parts.
  const double* imaginary_parts;  ///< They are zero unless the kind is CUSP_GENERAL.
  const double* residuals;        ///< Each pair's norm of K x - lambda M x over that of M x.
  const char* text;               ///< The whole report for people, a line for each fact.
  const char* json;               ///< The same as one JSON object.
} cusp_eigen_report;

/// Gives the values and the report.
cusp_error cusp_spectrum_describe(const cusp_spectrum* spectrum, cusp_eigen_report* report);

/// Copies the vectors, and the left singular vectors, into the caller's arrays of `count` columns.
/// Either may be null.
cusp_error cusp_spectrum_copy_vectors(const cusp_spectrum* spectrum, void* vectors,
                                      void* left_vectors);

/// Frees a spectrum, or does nothing with null.
void cusp_spectrum_destroy(cusp_spectrum* spectrum);

/// Finds the outer pairs of a Hermitian K x = lambda M x in one call, into the caller's arrays.
/// \param K The matrix.
/// \param M A semidefinite one of the same types and device, or null for the identity.
/// \param count The number of pairs.
/// \param largest Whether to find the largest eigenvalues, or else the smallest.
/// \param options Of a solver's options it takes the tolerances, `max_iterations`, and the
///        preconditioner with its own.
/// \param hints For multigrid. The vectors stay orthogonal to `null_space`. It may be null.
/// \param values Gets the eigenvalues, rising, in host memory. Any that it cannot find are NaN.
/// \param vectors Holds guesses, which may be zero, and then the eigenvectors.
/// \param report Gets the status, and the largest residual over |lambda|. It may be null.
cusp_error cusp_eigenpairs(const cusp_matrix* K, const cusp_matrix* M, int64_t count, int largest,
                           const char* options, const cusp_hints* hints, double* values,
                           void* vectors, cusp_report* report);

#ifdef __GNUC__
#  pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, performance-enum-size)
