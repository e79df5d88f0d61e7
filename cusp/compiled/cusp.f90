! The Fortran interface of libcusp. Each name means what it does in cusp/c_api.h, but a text is a
! Fortran string, and an argument that may be null there is optional here.
module cusp
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: cusp_arrays, cusp_dense, cusp_hints, cusp_report, cusp_matrix, cusp_solver
  public :: cusp_last_error, cusp_last_report_text, cusp_last_report_json, cusp_text
  public :: cusp_set_device, cusp_set_stream
  public :: cusp_matrix_create, cusp_matrix_read, cusp_matrix_describe, cusp_matrix_destroy
  public :: cusp_multiply, cusp_eigenpairs
  public :: cusp_solver_create, cusp_solver_create_csr, cusp_solver_create_distributed
  public :: cusp_solver_solve, cusp_solver_update_values, cusp_solver_destroy

  integer(c_int), parameter, public :: CUSP_OK = 0, CUSP_INVALID_INPUT = 1, CUSP_OUT_OF_MEMORY = 2
  integer(c_int), parameter, public :: CUSP_NOT_AVAILABLE = 3, CUSP_INTERRUPTED = 4, CUSP_FAILED = 5
  integer(c_int), parameter, public :: CUSP_DOUBLE = 0, CUSP_FLOAT = 1, CUSP_COMPLEX_DOUBLE = 2
  integer(c_int), parameter, public :: CUSP_INT32 = 0, CUSP_INT64 = 1
  integer(c_int), parameter, public :: CUSP_AUTOMATIC = -2, CUSP_CPU = -1
  integer(c_int), parameter, public :: CUSP_CSR = 0, CUSP_COO = 1, CUSP_BSR = 2, CUSP_BSR_BY_COLUMNS = 3
  integer(c_int), parameter, public :: CUSP_RUNNING = 0, CUSP_CONVERGED = 1, CUSP_ITERATION_LIMIT = 2
  integer(c_int), parameter, public :: CUSP_BREAKDOWN = 3, CUSP_NOT_FINITE = 4, CUSP_PRECISION_LIMIT = 5
  integer(c_int), parameter, public :: CUSP_LEAST_SQUARES = 6, CUSP_STAGNATION = 7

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
  end type

  type :: cusp_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusp_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! A square CSR matrix. The first offset, 0 or 1, says how the indices count.
  interface cusp_solver_create_csr
    module procedure create_csr_d, create_csr_s, create_csr_z
  end interface

  ! One right-hand side, or any number at the addresses that c_loc or CUDA gives.
  interface cusp_solver_solve
    module procedure solve_d, solve_s, solve_z, solve_at
  end interface

  abstract interface
    type(c_ptr) function text_function() bind(c)
      import
    end function

    subroutine handle_subroutine(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function create_csr_function(solver, n, row_offsets, columns, values, options) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int64_t), value :: n
      integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
      type(*), intent(in) :: values(*)
      character(kind=c_char), intent(in) :: options(*)
    end function

    integer(c_int) function solve_function(solver, b, x, report) bind(c)
      import
      type(c_ptr), value :: solver
      type(*), intent(in) :: b(*)
      type(*) :: x(*)
      type(cusp_report), optional :: report
    end function
  end interface

  procedure(text_function), bind(c, name='cusp_last_error') :: c_last_error
  procedure(text_function), bind(c, name='cusp_last_report_text') :: c_last_report_text
  procedure(text_function), bind(c, name='cusp_last_report_json') :: c_last_report_json
  procedure(handle_subroutine), bind(c, name='cusp_set_stream') :: cusp_set_stream
  procedure(handle_subroutine), bind(c, name='cusp_matrix_destroy') :: c_matrix_destroy
  procedure(handle_subroutine), bind(c, name='cusp_solver_destroy') :: c_solver_destroy
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_d') :: c_create_csr_d
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_s') :: c_create_csr_s
  procedure(create_csr_function), bind(c, name='cusp_solver_create_csr_z') :: c_create_csr_z
  procedure(solve_function), bind(c, name='cusp_solver_solve_d') :: c_solve_d
  procedure(solve_function), bind(c, name='cusp_solver_solve_s') :: c_solve_s
  procedure(solve_function), bind(c, name='cusp_solver_solve_z') :: c_solve_z

  interface
    integer(c_int) function cusp_set_device(device) bind(c)
      import
      integer(c_int), value :: device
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
      integer(c_int), intent(out), optional :: device
    end function

    integer(c_int) function c_multiply(a, count, x, y) bind(c, name='cusp_multiply')
      import
      type(c_ptr), value :: a, x, y
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_solver_create(solver, a, options, hints) bind(c, name='cusp_solver_create')
      import
      type(c_ptr), intent(out) :: solver
      type(c_ptr), value :: a
      character(kind=c_char), intent(in) :: options(*)
      type(cusp_hints), intent(in), optional :: hints
    end function

    integer(c_int) function c_create_distributed(solver, communicator, rows, options, hints) &
        bind(c, name='cusp_solver_create_distributed')
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int), value :: communicator
      type(cusp_arrays), intent(in) :: rows
      character(kind=c_char), intent(in) :: options(*)
      type(cusp_hints), intent(in), optional :: hints
    end function

    integer(c_int) function c_solve(solver, count, b, x, report) bind(c, name='cusp_solver_solve')
      import
      type(c_ptr), value :: solver, b, x
      integer(c_int64_t), value :: count
      type(cusp_report), optional :: report
    end function

    integer(c_int) function c_update_values(solver, arrays) bind(c, name='cusp_solver_update_values')
      import
      type(c_ptr), value :: solver
      type(cusp_arrays), intent(in) :: arrays
    end function

    integer(c_int) function c_eigenpairs(k, m, count, largest, options, hints, values, vectors, report) &
        bind(c, name='cusp_eigenpairs')
      import
      type(c_ptr), value :: k, m, vectors
      integer(c_int64_t), value :: count
      integer(c_int), value :: largest
      character(kind=c_char), intent(in) :: options(*)
      type(cusp_hints), intent(in), optional :: hints
      real(c_double), intent(out) :: values(*)
      type(cusp_report), optional :: report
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
    integer(c_int), intent(out), optional :: device
    code = c_matrix_describe(matrix%handle, arrays, device)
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

  ! It finds as many pairs as `values` has elements.
  integer function cusp_eigenpairs(k, largest, values, vectors, m, options, hints, report) result(code)
    type(cusp_matrix), intent(in) :: k
    logical, intent(in) :: largest
    real(c_double), intent(out) :: values(:)
    type(c_ptr), intent(in) :: vectors
    type(cusp_matrix), intent(in), optional :: m
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional :: hints
    type(cusp_report), intent(out), optional :: report
    type(cusp_matrix) :: mass
    mass = cusp_matrix()
    if (present(m)) mass = m
    code = c_eigenpairs(k%handle, mass%handle, size(values, kind=c_int64_t), merge(1, 0, largest), &
                        c_text(options), hints, values, vectors, report)
  end function

  integer function cusp_solver_create(solver, a, options, hints) result(code)
    type(cusp_solver), intent(out) :: solver
    type(cusp_matrix), intent(in) :: a
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional :: hints
    code = c_solver_create(solver%handle, a%handle, c_text(options), hints)
  end function

  integer function cusp_solver_create_distributed(solver, communicator, rows, options, hints) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: communicator
    type(cusp_arrays), intent(in) :: rows
    character(*), intent(in), optional :: options
    type(cusp_hints), intent(in), optional :: hints
    code = c_create_distributed(solver%handle, communicator, rows, c_text(options), hints)
  end function

  integer function create_csr_d(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    real(c_double), intent(in) :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_d(solver%handle, int(n, c_int64_t), row_offsets, columns, values, c_text(options))
  end function

  integer function create_csr_s(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    real(c_float), intent(in) :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_s(solver%handle, int(n, c_int64_t), row_offsets, columns, values, c_text(options))
  end function

  integer function create_csr_z(solver, n, row_offsets, columns, values, options) result(code)
    type(cusp_solver), intent(out) :: solver
    integer, intent(in) :: n
    integer(c_int32_t), intent(in) :: row_offsets(*), columns(*)
    complex(c_double_complex), intent(in) :: values(*)
    character(*), intent(in), optional :: options
    code = c_create_csr_z(solver%handle, int(n, c_int64_t), row_offsets, columns, values, c_text(options))
  end function

  integer function solve_d(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    real(c_double), intent(in) :: b(*)
    real(c_double), intent(inout) :: x(*)
    type(cusp_report), intent(out), optional :: report
    code = c_solve_d(solver%handle, b, x, report)
  end function

  integer function solve_s(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    real(c_float), intent(in) :: b(*)
    real(c_float), intent(inout) :: x(*)
    type(cusp_report), intent(out), optional :: report
    code = c_solve_s(solver%handle, b, x, report)
  end function

  integer function solve_z(solver, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    complex(c_double_complex), intent(in) :: b(*)
    complex(c_double_complex), intent(inout) :: x(*)
    type(cusp_report), intent(out), optional :: report
    code = c_solve_z(solver%handle, b, x, report)
  end function

  integer function solve_at(solver, count, b, x, report) result(code)
    type(cusp_solver), intent(in) :: solver
    integer, intent(in) :: count
    type(c_ptr), intent(in) :: b, x
    type(cusp_report), intent(out), optional :: report
    code = c_solve(solver%handle, int(count, c_int64_t), b, x, report)
  end function

  integer function cusp_solver_update_values(solver, arrays) result(code)
    type(cusp_solver), intent(in) :: solver
    type(cusp_arrays), intent(in) :: arrays
    code = c_update_values(solver%handle, arrays)
  end function

  subroutine cusp_solver_destroy(solver)
    type(cusp_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

end module
