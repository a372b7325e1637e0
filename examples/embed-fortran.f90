! A sine wave from a Fortran array diffuses, and comes back into that array.
program diffuse
  use stpipe
  implicit none
  integer, parameter :: nx = 64, ny = 8
  real(c_double), parameter :: pi = 4*atan(1d0), kappa = 0.01d0, duration = 0.5d0
  real(c_double), target :: u(nx, ny)
  real(c_double) :: x(nx), error
  type(c_ptr) :: solver

  solver = stpipe_create()
  call check(stpipe_set_grid(solver, 2, int([nx, ny], c_int64_t), upper=[1d0, 1d0], periodic=3))
  call check(stpipe_set_parameter(solver, c_string("kappa"), kappa))
  call check(stpipe_add_field(solver, c_string("u"), rate=c_string("kappa*laplace(u)")))
  call check(stpipe_load_string(solver, c_string('time = { dt = "0.2*dx^2/kappa"; };')))

  call check(stpipe_read_coordinates(solver, c_string("u"), 0, x))
  u = spread(sin(2*pi*x), 2, ny)
  call check(stpipe_set_initial(solver, c_string("u"), stpipe_array_of(u)))
  call check(stpipe_start(solver))
  call check(stpipe_advance_to(solver, duration))
  call check(stpipe_read_field(solver, c_string("u"), stpipe_array_of(u)))

  error = maxval(abs(u - spread(sin(2*pi*x), 2, ny)*exp(-4*pi**2*kappa*duration)))
  print '(a, i0, 3a, es8.2)', "after ", stpipe_steps(solver), " steps on ", from_c_string(stpipe_backend(solver)), &
    " the error is ", error
  call stpipe_destroy(solver)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == STPIPE_OK) return
    print '(a)', from_c_string(stpipe_message(solver))
    error stop
  end subroutine
end program
