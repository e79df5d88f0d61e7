! Calls what the module offers beyond the example, in a program that traps floating-point exceptions.
module watching
  use, intrinsic :: iso_c_binding
  implicit none
contains
  integer(c_int) function interrupt(data, iterations, relative_residual) bind(c)
    type(c_ptr), value :: data
    integer(c_int64_t), value :: iterations
    real(c_double), value :: relative_residual
    interrupt = merge(1_c_int, 0_c_int, c_associated(data) .and. iterations > 0 .and. relative_residual > 0)
  end function

  ! The transpose of the program's matrix, of the order that `data` points to.
  integer(c_int) function multiply_transposed(data, from, to) bind(c)
    type(c_ptr), value :: data, from, to
    integer, pointer :: n
    real(c_double), pointer :: x(:), y(:)
    call c_f_pointer(data, n)
    call c_f_pointer(from, x, [n])
    call c_f_pointer(to, y, [n])
    y = 3*x - 2*eoshift(x, 1) - 0.5d0*eoshift(x, -1)
    multiply_transposed = 0
  end function

  integer(c_int) function stop_at_two(data, iteration, relative_residual, x) bind(c)
    type(c_ptr), value :: data, x
    integer(c_int64_t), value :: iteration
    real(c_double), value :: relative_residual
    stop_at_two = merge(1_c_int, 0_c_int, iteration == 2 .and. relative_residual > 0 .and. &
                        c_associated(x) .and. .not. c_associated(data))
  end function
end module

program fortran_module
  use, intrinsic :: iso_c_binding
  use cusp
  use watching
  implicit none
  integer, parameter :: n = 50000
  integer(c_int32_t), target :: offsets(n + 1), columns(3*n - 2), square_offsets(n + 1), square_columns(5*n - 6)
  real(c_double), target :: values(3*n - 2), square_values(5*n - 6), b(n), x(n), y(n), expected(n)
  type(cusp_matrix) :: a, square
  type(cusp_solver) :: solver
  type(cusp_preconditioner) :: m, adjoint
  type(cusp_report) :: report, attempt
  type(cusp_system) :: system
  type(cusp_spectrum) :: spectrum
  type(cusp_eigenproblem) :: problem
  type(cusp_eigen_report) :: found
  real(c_double), allocatable :: lambdas(:), imaginary(:)
  integer, target :: order = n
  character(:), allocatable :: name
  integer :: i, j, k, gpus

  k = 0
  offsets(1) = 1
  do i = 1, n
    do j = max(1, i - 1), min(n, i + 1)
      k = k + 1
      columns(k) = int(j, c_int32_t)
      values(k) = merge(3d0, merge(-2d0, -0.5d0, j < i), i == j)
    end do
    offsets(i + 1) = int(k + 1, c_int32_t)
    expected(i) = sin(0.1d0*i)
  end do
  call require(len(cusp_version()) >= 5 .and. cusp_has_types(CUSP_DOUBLE, CUSP_INT32))
  if (cusp_count_gpus(gpus) == CUSP_OK) then
    call require(cusp_gpu_name(gpus - 1, name) == CUSP_OK .or. len(cusp_why_gpu_is_unused()) > 0)
  end if
  call check(cusp_set_device(CUSP_AUTOMATIC))
  call check(cusp_matrix_create(a, cusp_arrays(n, n, k, c_loc(offsets), c_loc(columns), c_loc(values))))
  call check(cusp_triangular_solve(a, CUSP_UNIT_LOWER, 1, c_loc(expected), c_loc(b)))
  call require(abs(b(2) + values(offsets(2))*b(1) - expected(2)) < 1d-14)
  call check(cusp_multiply(a, 1, c_loc(expected), c_loc(b)))

  x = 1d200*expected
  call check(cusp_solve(a, 1, c_loc(b), c_loc(x), report=report))
  call check(cusp_last_attempt(0, attempt))
  call require(report%converged == 1 .and. report%error_estimate <= report%error_tolerance)
  call require(maxval(abs(x - expected)) < 1d-5 .and. attempt%iterations > 0)

  call check(cusp_solver_create_csr(solver, n, int(offsets, c_int64_t), int(columns, c_int64_t), values))
  call cusp_set_progress(interrupt, c_loc(x))
  x = 0
  call require(cusp_solver_solve(solver, b, x) == CUSP_INTERRUPTED)
  call cusp_set_progress()
  call check(cusp_solver_solve(solver, b, x))
  call require(maxval(abs(x - expected)) < 1d-5)
  call cusp_solver_destroy(solver)
  call require(cusp_solver_create_csr(solver, n, int(offsets, c_int64_t), columns + 2_c_int64_t**32, values) &
               == CUSP_INVALID_INPUT)

  system%matrix_free = cusp_operator(c_funloc(multiply_transposed), data=c_loc(order))
  system%rows = n
  system%columns = n
  call check(cusp_solver_create_for_system(solver, system))
  call check(cusp_solver_update_values(solver))
  x = 0
  call check(cusp_solver_solve_with(solver, 1, c_loc(b), c_loc(x), callback=stop_at_two, report=report))
  call require(report%status == CUSP_STOPPED .and. report%iterations == 2)
  call check(cusp_solver_solve(solver, b, x))
  call cusp_solver_destroy(solver)
  call check(cusp_solver_create(solver, a))
  y = 0
  call check(cusp_solver_solve_with(solver, 1, c_loc(b), c_loc(y), 'transpose=transpose'))
  call require(maxval(abs(x - y)) < 1d-5)
  call cusp_solver_destroy(solver)

  call check(cusp_preconditioner_create(m, a))
  call check(cusp_preconditioner_update_values(m, cusp_arrays(n, n, k, c_loc(offsets), c_loc(columns), c_loc(values))))
  call require(index(cusp_preconditioner_text(m), 'Number of Levels') > 0)
  call check(cusp_preconditioner_create_adjoint(adjoint, m))
  call check(cusp_preconditioner_apply(m, 1, c_loc(b), c_loc(x)))
  call check(cusp_preconditioner_apply(adjoint, 1, c_loc(expected), c_loc(y)))
  call require(abs(dot_product(expected, x)/dot_product(y, b) - 1) < 1d-5)
  call cusp_preconditioner_destroy(m)
  call cusp_preconditioner_destroy(adjoint)

  call check(cusp_multiply_matrices(square, a, a))
  call check(cusp_matrix_copy_out(square, c_loc(square_offsets), c_loc(square_columns), c_loc(square_values)))
  call require(square_offsets(n + 1) == 5*n - 6 .and. abs(square_values(1) - 10) < 1d-12)
  call cusp_matrix_destroy(square)
  call cusp_matrix_destroy(a)

  ! The matrix (0 1; -1 0) turns, and (0 1; 1 0) mirrors.
  offsets(:3) = [1_c_int32_t, 2_c_int32_t, 3_c_int32_t]
  columns(:2) = [2_c_int32_t, 1_c_int32_t]
  values(:2) = [1, -1]
  call check(cusp_matrix_create(a, cusp_arrays(2, 2, 2, c_loc(offsets), c_loc(columns), c_loc(values))))
  call check(cusp_eigen_general(spectrum, a, options='count=2'))
  call check(cusp_spectrum_describe(spectrum, found, imaginary_parts=imaginary))
  call require(found%converged == 1 .and. abs(imaginary(1)*imaginary(2) + 1) < 1d-12)
  call cusp_spectrum_destroy(spectrum)
  problem%kind = CUSP_SINGULAR
  problem%system%matrix = a%handle
  call check(cusp_eigen_solve(spectrum, problem, 'count=1'))
  call check(cusp_spectrum_copy_vectors(spectrum, c_loc(x), c_loc(y)))
  call require(abs(y(1) - x(2)) + abs(y(2) + x(1)) < 1d-12 .and. abs(norm2(x(:2)) - 1) < 1d-12)
  call cusp_spectrum_destroy(spectrum)
  call cusp_matrix_destroy(a)
  values(2) = 1
  call check(cusp_matrix_create(a, cusp_arrays(2, 2, 2, c_loc(offsets), c_loc(columns), c_loc(values))))
  call check(cusp_eigen_hermitian(spectrum, a, options='lower=0'))
  call check(cusp_spectrum_describe(spectrum, found, lambdas))
  call require(size(lambdas) == 1 .and. abs(lambdas(1) - 1) < 1d-12 .and. index(cusp_text(found%text), 'proves') > 0)
  call cusp_spectrum_destroy(spectrum)
  call cusp_matrix_destroy(a)
  call solve_batch()

contains

  ! The second system is singular, and its right-hand side is outside the range.
  subroutine solve_batch()
    integer(c_int32_t), target :: starts(3), places(4)
    real(c_double), target :: entries(4, 2), right(2, 2), left(2, 2)
    type(cusp_batch) :: batch
    type(cusp_batch_outcome) :: outcomes(2)
    type(cusp_arrays) :: pattern
    starts = int([1, 3, 5], c_int32_t)
    places = int([2, 1, 1, 2], c_int32_t)
    entries = reshape([1, 4, 2, 3, 1, 1, 1, 1], [4, 2])
    right = reshape([6, 8, 1, 3], [2, 2])
    left = 0
    pattern = cusp_arrays(2, 2, 4, c_loc(starts), c_loc(places))
    call check(cusp_batch_create(batch, pattern))
    call check(cusp_batch_solve(batch, c_loc(entries), c_loc(right), c_loc(left), outcomes, 'tolerance=1e-12'))
    call require(outcomes(1)%status == CUSP_CONVERGED .and. outcomes(1)%method == CUSP_BATCH_SPARSE_LU)
    call require(outcomes(2)%status == CUSP_LEAST_SQUARES .and. norm2(left - reshape([1, 2, 1, 1], [2, 2])) < 1d-10)
    call cusp_batch_destroy(batch)
  end subroutine

  subroutine require(holds)
    logical, intent(in) :: holds
    if (.not. holds) error stop 'a check has failed'
  end subroutine

  subroutine check(code)
    integer, intent(in) :: code
    if (code /= CUSP_OK) print '(a)', cusp_last_error()
    call require(code == CUSP_OK)
  end subroutine

end program
