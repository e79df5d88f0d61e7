! Solves a system of its own from Fortran, and then that of a Matrix Market file.
! gfortran $(pkg-config --variable=fortran_module libcusp) solve_from_fortran.f90 $(pkg-config --libs libcusp)
program solve_from_fortran
  use, intrinsic :: iso_c_binding
  use cusp
  implicit none
  type(cusp_solver) :: solver
  type(cusp_report) :: report
  type(cusp_matrix) :: a
  type(cusp_arrays) :: arrays
  real(c_double), allocatable :: b(:), x(:)
  character(4096) :: path

  b = [4d0, 7d0]
  x = [0d0, 0d0]
  call check(cusp_solver_create_csr(solver, 2, [1, 3, 5], [1, 2, 1, 2], [2d0, 1d0, 1d0, 3d0]))
  call check(cusp_solver_solve(solver, b, x, report))
  call cusp_solver_destroy(solver)
  if (maxval(abs(x - [1d0, 2d0])) > 1d-7) error stop 'the solution is wrong'

  call get_command_argument(1, path)
  call check(cusp_matrix_read(a, path))
  call check(cusp_matrix_describe(a, arrays))
  b = spread(1d0, 1, arrays%rows)
  x = spread(0d0, 1, arrays%columns)
  call check(cusp_solver_create(solver, a, 'tolerance=1e-10'))
  call check(cusp_solver_solve(solver, b, x, report))
  call cusp_solver_destroy(solver)
  call cusp_matrix_destroy(a)
  print '(a, "device         ", a)', cusp_last_report_text(), merge('CPU', 'GPU', report%device == CUSP_CPU)
  if (report%converged == 0) stop 1

contains

  subroutine check(code)
    integer, intent(in) :: code
    if (code == CUSP_OK) return
    print '(a)', cusp_last_error()
    stop 2
  end subroutine

end program
