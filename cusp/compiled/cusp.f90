! The Fortran interface of libcusp. Each name means what it does in cusp/c_api.h, but a text is a
! Fortran string, and an argument that may be null there is optional here. It is Fortran 2008, and
! its integers are of the default kind, whether that has 4 bytes or 8.
module cusp
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: cusp_arrays, cusp_dense, cusp_hints, cusp_report, cusp_progress
  public :: cusp_operator, cusp_system, cusp_apply, cusp_callback
  public :: cusp_solver_create_for_system, cusp_solver_solve_with
  public :: cusp_preconditioner_update_values, cusp_preconditioner_text
  public :: cusp_matrix, cusp_solver, cusp_preconditioner
  public :: cusp_spectrum, cusp_eigenproblem, cusp_eigen_report
  public :: cusp_eigen_hermitian, cusp_eigen_general, cusp_eigen_solve
  public :: cusp_spectrum_describe, cusp_spectrum_copy_vectors, cusp_spectrum_destroy
  public :: cusp_version, cusp_has_types, cusp_text
  public :: cusp_last_error, cusp_last_report_text, cusp_last_report_json, cusp_last_attempt
  public :: cusp_set_device, cusp_count_gpus, cusp_gpu_name, cusp_why_gpu_is_unused
  public :: cusp_set_stream, cusp_set_progress
  public :: cusp_matrix_create, cusp_matrix_read, cusp_matrix_describe, cusp_matrix_copy_out
  public :: cusp_matrix_destroy, cusp_multiply, cusp_multiply_matrices, cusp_eigenpairs
  public :: cusp_solve, cusp_solver_create, cusp_solver_create_csr, cusp_solver_create_distributed
  public :: cusp_solver_solve, cusp_solver_update_values, cusp_solver_destroy
  public :: cusp_preconditioner_create, cusp_preconditioner_create_adjoint
  public :: cusp_preconditioner_apply, cusp_preconditioner_destroy
  public :: cusp_preconditioner_create_distributed, cusp_triangular_solve
  public :: cusp_batch, cusp_batch_outcome, cusp_batch_create, cusp_batch_solve, cusp_batch_destroy

  integer, parameter, public :: CUSP_OK = 0, CUSP_INVALID_INPUT = 1, CUSP_OUT_OF_MEMORY = 2
  integer, parameter, public :: CUSP_NOT_AVAILABLE = 3, CUSP_INTERRUPTED = 4, CUSP_FAILED = 5
  integer, parameter, public :: CUSP_DOUBLE = 0, CUSP_FLOAT = 1, CUSP_COMPLEX_DOUBLE = 2
  integer, parameter, public :: CUSP_INT32 = 0, CUSP_INT64 = 1
  integer, parameter, public :: CUSP_LOWER = 0, CUSP_UPPER = 1, CUSP_UNIT_LOWER = 2, CUSP_UNIT_UPPER = 3
  integer, parameter, public :: CUSP_GPU = -3, CUSP_AUTOMATIC = -2, CUSP_CPU = -1
  integer, parameter, public :: CUSP_CSR = 0, CUSP_COO = 1, CUSP_BSR = 2, CUSP_BSR_BY_COLUMNS = 3
  integer, parameter, public :: CUSP_RUNNING = 0, CUSP_CONVERGED = 1, CUSP_ITERATION_LIMIT = 2
  integer, parameter, public :: CUSP_BREAKDOWN = 3, CUSP_NOT_FINITE = 4, CUSP_PRECISION_LIMIT = 5
  integer, parameter, public :: CUSP_LEAST_SQUARES = 6, CUSP_STAGNATION = 7, CUSP_STOPPED = 8
  integer, parameter, public :: CUSP_HERMITIAN = 0, CUSP_GENERAL = 1, CUSP_SINGULAR = 2
  integer, parameter, public :: CUSP_BATCH_BICGSTAB = 1, CUSP_BATCH_SPARSE_LU = 2
  integer, parameter, public :: CUSP_BATCH_BAND_LU = 3, CUSP_BATCH_GENERAL = 4

  ! The arrays are given by c_loc. Unlike in C, they count from 1 unless index_base is set.
  type, bind(c) :: cusp_arrays
    integer(c_int64_t) :: rows = 0, columns = 0, entries = 0
    type(c_ptr) :: row_indices = c_null_ptr, column_indices = c_null_ptr, values = c_null_ptr
    integer(c_int) :: format = CUSP_CSR, value_type = CUSP_DOUBLE, index_type = CUSP_INT32
    integer(c_int) :: index_base = 1, block_size = 0
  end type

  type, bind(c) :: cusp_dense
    integer(c_int64_t) :: rows = 0, columns = 0
    type(c_ptr) :: values = c_null_ptr
  end type

  type, bind(c) :: cusp_hints
    type(cusp_dense) :: coordinates, near_null_space, null_space
    type(cusp_arrays) :: gradient
  end type

  ! cusp_text reads its texts.
  type, bind(c) :: cusp_report
    integer(c_int) :: converged = 0, status = CUSP_RUNNING, iterations = 0, attempts = 0, rebuilt = 0
    integer(c_int) :: device = CUSP_CPU
    integer(c_int64_t) :: null_space_dimension = 0
    real(c_double) :: relative_residual = 0, scaled_residual = 0, tolerance = 0, removed_from_b = 0
    real(c_double) :: setup_seconds = 0, solve_seconds = 0
    type(c_ptr) :: method = c_null_ptr, preconditioner = c_null_ptr, reason = c_null_ptr, error = c_null_ptr
    integer(c_int64_t) :: checks = 0
    type(c_ptr) :: history = c_null_ptr
    real(c_double) :: error_estimate = 0, error_tolerance = 0
    integer(c_int) :: block_size = 0
  end type

  ! The functions are given by c_funloc, and have the interface cusp_apply.
  type, bind(c) :: cusp_operator
    type(c_funptr) :: apply = c_null_funptr, apply_adjoint = c_null_funptr
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: is_on_gpu = 0
  end type

  ! `matrix` is the handle of a cusp_matrix, and `fields` is c_loc of 4-byte integers.
  type, bind(c) :: cusp_system
    type(c_ptr) :: matrix = c_null_ptr
    type(cusp_operator) :: matrix_free
    integer(c_int64_t) :: rows = 0, columns = 0
    integer(c_int) :: value_type = CUSP_DOUBLE
    type(cusp_operator) :: preconditioner
    type(cusp_hints) :: hints
    type(c_ptr) :: fields = c_null_ptr
  end type

  ! `mass` is the handle of a cusp_matrix.
  type, bind(c) :: cusp_eigenproblem
    integer(c_int) :: kind = CUSP_HERMITIAN
    type(cusp_system) :: system
    type(c_ptr) :: mass = c_null_ptr
    type(cusp_operator) :: mass_free, shifted_inverse, mass_inverse
    type(cusp_dense) :: guess
  end type

  ! cusp_text reads its texts, and cusp_spectrum_describe copies its arrays.
  type, bind(c) :: cusp_eigen_report
    integer(c_int) :: converged = 0, status = CUSP_RUNNING, is_count_proved = 0, device = CUSP_CPU
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: values = c_null_ptr, imaginary_parts = c_null_ptr, residuals = c_null_ptr
    type(c_ptr) :: text = c_null_ptr, json = c_null_ptr
  end type

  type, bind(c) :: cusp_batch_outcome
    integer(c_int32_t) :: iterations = 0
    integer(c_int8_t) :: status = 0_c_int8_t, method = 0_c_int8_t
    integer(c_int16_t) :: attempts = 0_c_int16_t
    real(c_float) :: relative_residual = 0, error_estimate = 0
  end type

  type :: cusp_batch
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusp_spectrum
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusp_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusp_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusp_preconditioner
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! A square CSR matrix, with indices of 4 or 8 bytes. The first offset, 0 or 1, says how they count.
  interface cusp_solver_create_csr
    module procedure create_csr_d, create_csr_s, create_csr_z
    module procedure create_wide_csr_d, create_wide_csr_s, create_wide_csr_z
  end interface

  ! One right-hand side, or any number at the addresses that c_loc or CUDA gives.
  interface cusp_solver_solve
    module procedure solve_d, solve_s, solve_z, solve_at
  end interface

  abstract interface
    integer(c_int) function cusp_progress(data, iterations, relative_residual) bind(c)
      import
      type(c_ptr), value :: data
      integer(c_int64_t), value :: iterations
      real(c_double), value :: relative_residual
    end function

    integer(c_int) function cusp_apply(data, x, y) bind(c)
      import
      type(c_ptr), value :: data, x, y
    end function

    integer(c_int) function cusp_callback(data, iteration, relative_residual, x) bind(c)
      import
      type(c_ptr), value :: data, x
      integer(c_int64_t), value :: iteration
      real(c_double), value :: relative_residual
    end function

    type(c_ptr) function text_function() bind(c)
      import
    end function

    subroutine handle_subroutine(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function create_function(handle, a, options, hints) bind(c)
      import
      type(c_ptr), intent(out) :: handle
      type(c_ptr), value :: a, hints
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function pencil_function(spectrum, k, m, options) bind(c)
      import
      type(c_ptr), intent(out) :: spectrum
      type(c_ptr), value :: k, m
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function create_csr_function(solver, n, row_offsets, columns, values, options) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int64_t), value :: n
      integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
      type(c_ptr), value :: values
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function four_pointer_function(first, second, third, fourth) bind(c)
      import
      type(c_ptr), value :: first, second, third, fourth
    end function

    integer(c_int) function update_function(handle, arrays) bind(c)
      import
      type(c_ptr), value :: handle, arrays
    end function

    integer(c_int) function apply_function(handle, count, x, y) bind(c)
      import
      type(c_ptr), value :: handle, x, y
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function distribute_function(handle, communicator, rows, options, hints) bind(c)
      import
      type(c_ptr), intent(out) :: handle
      integer(c_int), value :: communicator
      type(cusp_arrays), intent(in) :: rows
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), value :: hints
    end function
  end interface

  procedure(text_function), bind(c, name='cusp_version') :: c_version
  procedure(text_function), bind(c, name='cusp_last_error') :: c_last_error
  procedure(text_function), bind(c, name='cusp_last_report_text') :: c_last_report_text
  procedure(text_function), bind(c, name='cusp_last_report_json') :: c_last_report_json
  procedure(text_function), bind(c, name='cusp_why_gpu_is_unused') :: c_why_gpu_is_unused
  procedure(handle_subroutine), bind(c, name='cusp_set_stream') :: cusp_set_stream
  procedure(handle_subroutine), bind(c, name='cusp_spectrum_destroy') :: c_spectrum_destroy
  procedure(handle_subroutine), bind(c, name='cusp_batch_destroy') :: c_batch_destroy
  procedure(pencil_function), bind(c, name='cusp_eigen_hermitian') :: c_eigen_hermitian
  procedure(pencil_function), bind(c, name='cusp_eigen_general') :: c_eigen_general
  procedure(handle_subroutine), bind(c, name='cusp_matrix_destroy') :: c_matrix_destroy
  procedure(handle_subroutine), bind(c, name='cusp_solver_destroy') :: c_solver_destroy
  procedure(handle_subroutine), bind(c, name='cusp_preconditioner_destroy') :: c_preconditioner_destroy
  procedure(create_function), bind(c, name='cusp_solver_create') :: c_solver_create
  procedure(create_function), bind(c, name='cusp_preconditioner_create') :: c_preconditioner_create
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_d') :: c_create_csr_d
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_s') :: c_create_csr_s
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_z') :: c_create_csr_z
  procedure(four_pointer_function), bind(c, name='cusp_solver_solve_d') :: c_solve_d
  procedure(four_pointer_function), bind(c, name='cusp_solver_solve_s') :: c_solve_s
  procedure(four_pointer_function), bind(c, name='cusp_solver_solve_z') :: c_solve_z
  procedure(four_pointer_function), bind(c, name='cusp_matrix_copy_out') :: c_matrix_copy_out
  procedure(update_function), bind(c, name='cusp_solver_update_values') :: c_update_values
  procedure(update_function), bind(c, name='cusp_preconditioner_update_values') :: c_preconditioner_update
  procedure(distribute_function), bind(c, name='cusp_solver_create_distributed') :: c_create_distributed
  procedure(distribute_function), bind(c, name='cusp_preconditioner_create_distributed') :: &
    c_distribute_preconditioner
  procedure(apply_function), bind(c, name='cusp_multiply') :: c_multiply
  procedure(apply_function), bind(c, name='cusp_preconditioner_apply') :: c_preconditioner_apply

  interface
    integer(c_int) function c_has_types(value_type, index_type) bind(c, name='cusp_has_types')
      import
      integer(c_int), value :: value_type, index_type
    end function

    integer(c_int) function c_set_device(device) bind(c, name='cusp_set_device')
      import
      integer(c_int), value :: device
    end function

    integer(c_int) function c_count_gpus(count) bind(c, name='cusp_count_gpus')
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function c_gpu_name(gpu, name) bind(c, name='cusp_gpu_name')
      import
      integer(c_int), value :: gpu
      type(c_ptr), intent(out) :: name
    end function

    subroutine c_set_progress(progress, data) bind(c, name='cusp_set_progress')
      import
      type(c_funptr), value :: progress
      type(c_ptr), value :: data
    end subroutine

    integer(c_int) function c_last_attempt(number, report) bind(c, name='cusp_last_attempt')
      import
      integer(c_int), value :: number
      type(cusp_report), intent(out) :: report
    end function

    integer(c_int) function c_matrix_create(matrix, arrays) bind(c, name='cusp_matrix_create')
      import
      type(c_ptr), intent(out) :: matrix
      type(cusp_arrays), intent(in) :: arrays
    end function

    integer(c_int) function c_matrix_read(matrix, path) bind(c, name='cusp_matrix_read')
      import
      type(c_ptr), intent(out) :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_matrix_describe(matrix, arrays, device) bind(c, name='cusp_matrix_describe')
      import
      type(c_ptr), value :: matrix
      type(cusp_arrays), intent(out) :: arrays
      integer(c_int), intent(inout) :: device
    end function

    integer(c_int) function c_multiply_matrices(product, a, b) bind(c, name='cusp_multiply_matrices')
      import
      type(c_ptr), intent(out) :: product
      type(c_ptr), value :: a, b
    end function

    integer(c_int) function c_solve(a, options, hints, count, b, x, report) bind(c, name='cusp_solve')
      import
      type(c_ptr), value :: a, hints, b, x, report
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_triangular_solve(a, part, count, b, x) bind(c, name='cusp_triangular_solve')
      import
      type(c_ptr), value :: a, b, x
      integer(c_int), value :: part
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_solver_solve(solver, count, b, x, report) bind(c, name='cusp_solver_solve')
      import
      type(c_ptr), value :: solver, b, x, report
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_create_for_system(solver, system, options) &
        bind(c, name='cusp_solver_create_for_system')
      import
      type(c_ptr), intent(out) :: solver
      type(cusp_system), intent(in) :: system
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function c_solve_with(solver, changes, callback, data, count, b, x, report) &
        bind(c, name='cusp_solver_solve_with')
      import
      type(c_ptr), value :: solver, data, b, x, report
      character(kind=c_char), intent(in) :: changes(*)
      type(c_funptr), value :: callback
      integer(c_int64_t), value :: count
    end function

    type(c_ptr) function c_preconditioner_text(m) bind(c, name='cusp_preconditioner_text')
      import
      type(c_ptr), value :: m
    end function

    integer(c_int) function c_create_adjoint(adjoint, m) bind(c, name='cusp_preconditioner_create_adjoint')
      import
      type(c_ptr), intent(out) :: adjoint
      type(c_ptr), value :: m
    end function

    integer(c_int) function c_batch_create(batch, pattern) bind(c, name='cusp_batch_create')
      import
      type(c_ptr), intent(out) :: batch
      type(cusp_arrays), intent(in) :: pattern
    end function

    integer(c_int) function c_batch_solve(batch, options, count, values, b, x, outcomes) &
        bind(c, name='cusp_batch_solve')
      import
      type(c_ptr), value :: batch, values, b, x
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int64_t), value :: count
      type(cusp_batch_outcome), intent(inout) :: outcomes(*)
    end function

    integer(c_int) function c_eigenpairs(k, m, count, largest, options, hints, values, vectors, report) &
        bind(c, name='cusp_eigenpairs')
      import
      type(c_ptr), value :: k, m, hints, vectors, report
      integer(c_int64_t), value :: count
      integer(c_int), value :: largest
      character(kind=c_char), intent(in) :: options(*)
      real(c_double), intent(out) :: values(*)
    end function

    integer(c_int) function c_eigen_solve(spectrum, problem, options) bind(c, name='cusp_eigen_solve')
      import
      type(c_ptr), intent(out) :: spectrum
      type(cusp_eigenproblem), intent(in) :: problem
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function c_spectrum_describe(spectrum, report) bind(c, name='cusp_spectrum_describe')
      import
      type(c_ptr), value :: spectrum
      type(cusp_eigen_report), intent(out) :: report
    end function

    integer(c_int) function c_copy_vectors(spectrum, vectors, left) bind(c, name='cusp_spectrum_copy_vectors')
      import
      type(c_ptr), value :: spectrum, vectors, left
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function cusp_text(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

  function c_text(text)
    character(*), intent(in), optional :: text
    character(:, kind=c_char), allocatable :: c_text
    c_text = c_null_char
    if (present(text)) c_text = text//c_null_char
  end function

  type(c_ptr) function hints_address(hints) result(address)
    type(cusp_hints), intent(in), optional, target :: hints
    address = c_null_ptr
    if (present(hints)) address = c_loc(hints)
  end function

  type(c_ptr) function handle_of(matrix) result(handle)
    type(cusp_matrix), intent(in), optional :: matrix
    handle = c_null_ptr
    if (present(matrix)) handle = matrix%handle
  end function

  function doubles_at(address, count) result(copy)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: count
    real(c_double) :: copy(count)
    real(c_double), pointer :: doubles(:)
    if (count == 0) return
    call c_f_pointer(address, doubles, [count])
    copy = doubles
  end function

  type(c_ptr) function report_address(report) result(address)
    type(cusp_report), optional, target :: report
    address = c_null_ptr
    if (present(report)) address = c_loc(report)
  end function

  function cusp_version() result(text)
    character(:), allocatable :: text
    text = cusp_text(c_version())
  end function

  function cusp_last_error() result(text)
    character(:), allocatable :: text
    text = cusp_text(c_last_error())
  end function

  function cusp_last_report_text() result(text)
    character(:), allocatable :: text
    text = cusp_text(c_last_report_text())
  end function

  function cusp_last_report_json() result(text)
    character(:), allocatable :: text
    text = cusp_text(c_last_report_json())
  end function

  function cusp_why_gpu_is_unused() result(text)
    character(:), allocatable :: text
    text = cusp_text(c_why_gpu_is_unused())
  end function

  logical function cusp_has_types(value_type, index_type)
    integer, intent(in) :: value_type, index_type
    cusp_has_types = c_has_types(int(value_type, c_int), int(index_type, c_int)) /= 0
  end function

  integer function cusp_set_device(device) result(code)
    integer, intent(in) :: device
    code = c_set_device(int(device, c_int))
  end function

  integer function cusp_count_gpus(count) result(code)
    integer, intent(out) :: count
    integer(c_int) :: found
    code = c_count_gpus(found)
    count = found
  end function

  integer function cusp_gpu_name(gpu, name) result(code)
    integer, intent(in) :: gpu
    character(:), allocatable, intent(out) :: name
    type(c_ptr) :: address
    code = c_gpu_name(int(gpu, c_int), address)
    name = cusp_text(address)
  end function

  subroutine cusp_set_progress(progress, data)
    procedure(cusp_progress), optional :: progress
    type(c_ptr), intent(in), optional :: data
    type(c_funptr) :: called
    type(c_ptr) :: passed
    called = c_null_funptr
    passed = c_null_ptr
    if (present(progress)) called = c_funloc(progress)
    if (present(data)) passed = data
    call c_set_progress(called, passed)
  end subroutine

  ! As in C, the attempts count from 0.
  integer function cusp_last_attempt(number, report) result(code)
    integer, intent(in) :: number
    type(cusp_report), intent(out) :: report
    code = c_last_attempt(int(number, c_int), report)
  end function

  integer function cusp_matrix_create(matrix, arrays) result(code)
    type(cusp_matrix), intent(out) :: matrix
    type(cusp_arrays), intent(in) :: arrays
    code = c_matrix_create(matrix%handle, arrays)
  end function

  integer function cusp_matrix_read(matrix, path) result(code)
    type(cusp_matrix), intent(out) :: matrix
    character(*), intent(in) :: path
    code = c_matrix_read(matrix%handle, c_text(trim(path)))
  end function

  integer function cusp_matrix_describe(matrix, arrays, device) result(code)
    type(cusp_matrix), intent(in) :: matrix
    type(cusp_arrays), intent(out) :: arrays
    integer, intent(out), optional :: device
    integer(c_int) :: found
    found = CUSP_CPU
    code = c_matrix_describe(matrix%handle, arrays, found)
    if (present(device)) device = found
  end function

  ! As in C, the indices count from 0.
  integer function cusp_matrix_copy_out(matrix, row_offsets, column_indices, values) result(code)
    type(cusp_matrix), intent(in) :: matrix
    type(c_ptr), intent(in) :: row_offsets, column_indices, values
    code = c_matrix_copy_out(matrix%handle, row_offsets, column_indices, values)
  end function

  subroutine cusp_matrix_destroy(matrix)
    type(cusp_matrix), intent(inout) :: matrix
    call c_matrix_destroy(matrix%handle)
    matrix%handle = c_null_ptr
  end subroutine

  integer function cusp_multiply(a, count, x, y) result(code)
    type(cusp_matrix), intent(in) :: a
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: x, y
    code = c_multiply(a%handle, int(count, c_int64_t), x, y)
  end function

  integer function cusp_triangular_solve(a, part, count, b, x) result(code)
    type(cusp_matrix), intent(in) :: a
    integer, intent(in) :: part, count
    type(c_ptr), intent(in) :: b, x
    code = c_triangular_solve(a%handle, int(part, c_int), int(count, c_int64_t), b, x)
  end function

  integer function cusp_multiply_matrices(product, a, b) result(code)
    type(cusp_matrix), intent(out) :: product
    type(cusp_matrix), intent(in) :: a, b
    code = c_multiply_matrices(product%handle, a%handle, b%handle)
  end function

  integer function cusp_batch_create(batch, pattern) result(code)
    type(cusp_batch), intent(out) :: batch
    type(cusp_arrays), intent(in) :: pattern
    code = c_batch_create(batch%handle, pattern)
  end function

  ! It solves as many systems as `outcomes` has elements. Each has a column of the three arrays.
  integer function cusp_batch_solve(batch, values, b, x, outcomes, options) result(code)
    type(cusp_batch), intent(in) :: batch
    type(c_ptr), intent(in) :: values, b, x
    type(cusp_batch_outcome), intent(out) :: outcomes(:)
    character(*), intent(in), optional :: options
    code = c_batch_solve(batch%handle, c_text(options), size(outcomes, kind=c_int64_t), values, b, x, outcomes)
  end function

  subroutine cusp_batch_destroy(batch)
    type(cusp_batch), intent(inout) :: batch
    call c_batch_destroy(batch%handle)
    batch%handle = c_null_ptr
  end subroutine

  ! It finds as many pairs as `values` has elements.
  integer function cusp_eigenpairs(k, largest, values, vectors, m, options, hints, report) result(code)
    type(cusp_matrix), intent(in) :: k
    logical, intent(in) :: largest
    real(c_double), intent(out) :: values(:)
    type(c_ptr), intent(in) :: vectors
    type(cusp_matrix), intent(in), optional :: m
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    type(cusp_report), intent(out), optional, target :: report
    code = c_eigenpairs(k%handle, handle_of(m), size(values, kind=c_int64_t), merge(1_c_int, 0_c_int, largest), &
                        c_text(options), hints_address(hints), values, vectors, report_address(report))
  end function

  integer function cusp_eigen_hermitian(spectrum, k, m, options) result(code)
    type(cusp_spectrum), intent(out) :: spectrum
    type(cusp_matrix), intent(in) :: k
    type(cusp_matrix), intent(in), optional :: m
    character(*), intent(in), optional :: options
    code = c_eigen_hermitian(spectrum%handle, k%handle, handle_of(m), c_text(options))
  end function

  integer function cusp_eigen_general(spectrum, k, m, options) result(code)
    type(cusp_spectrum), intent(out) :: spectrum
    type(cusp_matrix), intent(in) :: k
    type(cusp_matrix), intent(in), optional :: m
    character(*), intent(in), optional :: options
    code = c_eigen_general(spectrum%handle, k%handle, handle_of(m), c_text(options))
  end function

  integer function cusp_eigen_solve(spectrum, problem, options) result(code)
    type(cusp_spectrum), intent(out) :: spectrum
    type(cusp_eigenproblem), intent(in) :: problem
    character(*), intent(in), optional :: options
    code = c_eigen_solve(spectrum%handle, problem, c_text(options))
  end function

  ! It allocates the arrays that are present, with an element for each pair.
  integer function cusp_spectrum_describe(spectrum, report, values, imaginary_parts, residuals) result(code)
    type(cusp_spectrum), intent(in) :: spectrum
    type(cusp_eigen_report), intent(out) :: report
    real(c_double), allocatable, intent(out), optional :: values(:), imaginary_parts(:), residuals(:)
    code = c_spectrum_describe(spectrum%handle, report)
    if (present(values)) values = doubles_at(report%values, report%count)
    if (present(imaginary_parts)) imaginary_parts = doubles_at(report%imaginary_parts, report%count)
    if (present(residuals)) residuals = doubles_at(report%residuals, report%count)
  end function

  integer function cusp_spectrum_copy_vectors(spectrum, vectors, left_vectors) result(code)
    type(cusp_spectrum), intent(in) :: spectrum
    type(c_ptr), intent(in) :: vectors
    type(c_ptr), intent(in), optional :: left_vectors
    type(c_ptr) :: left
    left = c_null_ptr
    if (present(left_vectors)) left = left_vectors
    code = c_copy_vectors(spectrum%handle, vectors, left)
  end function

  subroutine cusp_spectrum_destroy(spectrum)
    type(cusp_spectrum), intent(inout) :: spectrum
    call c_spectrum_destroy(spectrum%handle)
    spectrum%handle = c_null_ptr
  end subroutine

  integer function cusp_solve(a, count, b, x, options, hints, report) result(code)
    type(cusp_matrix), intent(in) :: a
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: b, x
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    type(cusp_report), intent(out), optional, target :: report
    code = c_solve(a%handle, c_text(options), hints_address(hints), int(count, c_int64_t), b, x, &
                   report_address(report))
  end function

  integer function cusp_solver_create(solver, a, options, hints) result(code)
    type(cusp_solver), intent(out) :: solver
    type(cusp_matrix), intent(in) :: a
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    code = c_solver_create(solver%handle, a%handle, c_text(options), hints_address(hints))
  end function

  integer function cusp_solver_create_distributed(solver, communicator, rows, options, hints) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: communicator
    type(cusp_arrays), intent(in) :: rows
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    code = c_create_distributed(solver%handle, int(communicator, c_int), rows, c_text(options), &
                                hints_address(hints))
  end function

  integer function create_csr_d(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    real(c_double), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_d(solver%handle, int(n, c_int64_t), row_offsets, columns, c_loc(values), c_text(options))
  end function

  integer function create_csr_s(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    real(c_float), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_s(solver%handle, int(n, c_int64_t), row_offsets, columns, c_loc(values), c_text(options))
  end function

  integer function create_csr_z(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    complex(c_double_complex), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_z(solver%handle, int(n, c_int64_t), row_offsets, columns, c_loc(values), c_text(options))
  end function

  integer function create_wide_csr_d(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int64_t), intent(in) :: row_offsets(*), columns(*)
    real(c_double), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = create_wide_csr(solver, n, row_offsets, columns, c_loc(values), CUSP_DOUBLE, options)
  end function

  integer function create_wide_csr_s(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int64_t), intent(in) :: row_offsets(*), columns(*)
    real(c_float), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = create_wide_csr(solver, n, row_offsets, columns, c_loc(values), CUSP_FLOAT, options)
  end function

  integer function create_wide_csr_z(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int64_t), intent(in) :: row_offsets(*), columns(*)
    complex(c_double_complex), intent(in), target :: values(*)
    character(*), intent(in), optional :: options
    code = create_wide_csr(solver, n, row_offsets, columns, c_loc(values), CUSP_COMPLEX_DOUBLE, options)
  end function

  ! The indices are in host memory. Narrow ones are faster, so it takes those where they suffice.
  integer function create_wide_csr(solver, n, row_offsets, columns, values, value_type, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n, value_type
    integer(c_int64_t), intent(in), target :: row_offsets(*), columns(*)
    type(c_ptr), intent(in) :: values
    character(*), intent(in), optional :: options
    integer(c_int32_t), allocatable, target :: narrow(:)
    integer(c_int64_t), parameter :: most = huge(0_c_int32_t)
    type(cusp_arrays) :: arrays
    type(cusp_matrix) :: a
    arrays = cusp_arrays(n, n, 0, c_loc(row_offsets), c_loc(columns), values, CUSP_CSR, &
                         int(value_type, c_int), CUSP_INT64)
    if (n >= 0) then
      arrays%index_base = int(max(-most, min(most, row_offsets(1))), c_int)
      arrays%entries = row_offsets(n + 1) - row_offsets(1)
    end if
    if (n >= 0 .and. max(arrays%rows, arrays%entries) < most .and. cusp_has_types(value_type, CUSP_INT32)) then
      ! A bad index must not wrap around to a good one.
      allocate (narrow(n + 2 + max(0_c_int64_t, arrays%entries)))
      narrow(:) = int(max(-most, min(most, [row_offsets(:n + 1), columns(:arrays%entries), most])), c_int32_t)
      arrays%row_indices = c_loc(narrow(1))
      arrays%column_indices = c_loc(narrow(n + 2))
      arrays%index_type = CUSP_INT32
    end if
    code = cusp_matrix_create(a, arrays)
    if (code == CUSP_OK) code = cusp_solver_create(solver, a, options)
    call cusp_matrix_destroy(a)
  end function

  integer function solve_d(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    real(c_double), intent(in), target :: b(*)
    real(c_double), intent(inout), target :: x(*)
    type(cusp_report), intent(out), optional, target :: report
    code = c_solve_d(solver%handle, c_loc(b), c_loc(x), report_address(report))
  end function

  integer function solve_s(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    real(c_float), intent(in), target :: b(*)
    real(c_float), intent(inout), target :: x(*)
    type(cusp_report), intent(out), optional, target :: report
    code = c_solve_s(solver%handle, c_loc(b), c_loc(x), report_address(report))
  end function

  integer function solve_z(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    complex(c_double_complex), intent(in), target :: b(*)
    complex(c_double_complex), intent(inout), target :: x(*)
    type(cusp_report), intent(out), optional, target :: report
    code = c_solve_z(solver%handle, c_loc(b), c_loc(x), report_address(report))
  end function

  integer function solve_at(solver, count, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: b, x
    type(cusp_report), intent(out), optional, target :: report
    code = c_solver_solve(solver%handle, int(count, c_int64_t), b, x, report_address(report))
  end function

  integer function cusp_solver_create_for_system(solver, system, options) result(code)
    type(cusp_solver), intent(out) :: solver
    type(cusp_system), intent(in) :: system
    character(*), intent(in), optional :: options
    code = c_create_for_system(solver%handle, system, c_text(options))
  end function

  integer function cusp_solver_solve_with(solver, count, b, x, changes, callback, data, report) result(code)
    type(cusp_solver), intent(in) :: solver
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: b, x
    character(*), intent(in), optional :: changes
    procedure(cusp_callback), optional :: callback
    type(c_ptr), intent(in), optional :: data
    type(cusp_report), intent(out), optional, target :: report
    type(c_funptr) :: called
    type(c_ptr) :: passed
    called = c_null_funptr
    passed = c_null_ptr
    if (present(callback)) called = c_funloc(callback)
    if (present(data)) passed = data
    code = c_solve_with(solver%handle, c_text(changes), called, passed, int(count, c_int64_t), b, x, &
                        report_address(report))
  end function

  integer function cusp_solver_update_values(solver, arrays) result(code)
    type(cusp_solver), intent(in) :: solver
    type(cusp_arrays), intent(in), optional, target :: arrays
    type(c_ptr) :: address
    address = c_null_ptr
    if (present(arrays)) address = c_loc(arrays)
    code = c_update_values(solver%handle, address)
  end function

  subroutine cusp_solver_destroy(solver)
    type(cusp_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  integer function cusp_preconditioner_create(m, a, options, hints) result(code)
    type(cusp_preconditioner), intent(out) :: m
    type(cusp_matrix), intent(in) :: a
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    code = c_preconditioner_create(m%handle, a%handle, c_text(options), hints_address(hints))
  end function

  integer function cusp_preconditioner_create_distributed(m, communicator, rows, options, hints) result(code)
    type(cusp_preconditioner), intent(out) :: m
    integer, intent(in) :: communicator
    type(cusp_arrays), intent(in) :: rows
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional, target :: hints
    code = c_distribute_preconditioner(m%handle, int(communicator, c_int), rows, c_text(options), &
                                       hints_address(hints))
  end function

  integer function cusp_preconditioner_create_adjoint(adjoint, m) result(code)
    type(cusp_preconditioner), intent(out) :: adjoint
    type(cusp_preconditioner), intent(in) :: m
    code = c_create_adjoint(adjoint%handle, m%handle)
  end function

  integer function cusp_preconditioner_apply(m, count, x, y) result(code)
    type(cusp_preconditioner), intent(in) :: m
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: x, y
    code = c_preconditioner_apply(m%handle, int(count, c_int64_t), x, y)
  end function

  integer function cusp_preconditioner_update_values(m, arrays) result(code)
    type(cusp_preconditioner), intent(in) :: m
    type(cusp_arrays), intent(in), target :: arrays
    code = c_preconditioner_update(m%handle, c_loc(arrays))
  end function

  function cusp_preconditioner_text(m) result(text)
    type(cusp_preconditioner), intent(in) :: m
    character(:), allocatable :: text
    text = cusp_text(c_preconditioner_text(m%handle))
  end function

  subroutine cusp_preconditioner_destroy(m)
    type(cusp_preconditioner), intent(inout) :: m
    call c_preconditioner_destroy(m%handle)
    m%handle = c_null_ptr
  end subroutine

end module
