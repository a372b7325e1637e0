! stpipe for Fortran 2018: the types and functions of stpipe.h, whose comments describe them. Compile this file with
! your program. Give texts through c_string, and take them through from_c_string.
module stpipe
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: STPIPE_OK = 0, STPIPE_MACHINE_FAILED = 1, STPIPE_BAD_INPUT = 2, STPIPE_DIVERGED = 3, &
                               STPIPE_INTERRUPTED = 4
  integer(c_int), parameter :: STPIPE_WARNING = 0, STPIPE_DETAIL = 1, STPIPE_PROGRESS = 2
  integer(c_int), parameter :: STPIPE_HOST_MEMORY = 0, STPIPE_DEVICE_MEMORY = 1
  integer(c_int), parameter :: STPIPE_STATE = 0, STPIPE_NEXT = 1, STPIPE_RATE = 2
  integer(c_int), parameter :: STPIPE_WHOLE_ARRAY = -1

  type, bind(C) :: stpipe_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: shape(3) = 0, strides(3) = 0, first(3) = 0
    integer(c_int) :: single = 0, memory = STPIPE_HOST_MEMORY
    type(c_funptr) :: release = c_null_funptr
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: stpipe_variable
    type(c_ptr) :: name, declared, units, description, indices(4), axes(3)
    integer(c_int64_t) :: shape(3)
    integer(c_int) :: coordinate_axes(3), periodic, descending
    integer(c_int) :: is_task, has_rate, single, component, components, part
    integer(c_int) :: rank, subscripts(4)
    integer(c_int64_t) :: reserved(4)
  end type

  type, bind(C) :: stpipe_receivers
    integer(c_int64_t) :: points, frames
    integer(c_int) :: variables, dimensions
    type(c_ptr) :: positions
    integer(c_int64_t) :: reserved(4)
  end type

  type, bind(C) :: stpipe_access
    integer(c_int) :: stage, array, writes
    integer(c_int64_t) :: reach
  end type

  type, bind(C) :: stpipe_piece
    integer(c_int) :: group, stage
    integer(c_int64_t) :: tile, first, end
  end type

  ! Describes a contiguous array u(x, y, z) that is a target.
  interface stpipe_array_of
    module procedure array_of_doubles, array_of_floats
  end interface
  private :: array_of_doubles, array_of_floats

  interface
    type(c_ptr) function stpipe_version() bind(C)
      import
    end function
    type(c_ptr) function stpipe_create() bind(C)
      import
    end function
    subroutine stpipe_destroy(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end subroutine
    type(c_ptr) function stpipe_message(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    subroutine stpipe_listen(solver, listener, context) bind(C)
      import
      type(c_ptr), value :: solver, context
      type(c_funptr), value :: listener
    end subroutine
    integer(c_int) function stpipe_set_option(solver, name, value) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function stpipe_use_communicator(solver, communicator) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: communicator
    end function
    integer(c_int) function stpipe_override(solver, assignment) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: assignment(*)
    end function
    integer(c_int) function stpipe_set_grid(solver, dimensions, points, lower, upper, periodic) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: dimensions, periodic
      integer(c_int64_t), intent(in) :: points(*)
      real(c_double), intent(in), optional :: lower(*), upper(*)
    end function
    integer(c_int) function stpipe_add_field(solver, name, initial, rate, boundary) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      character(kind=c_char), intent(in), optional :: initial(*), rate(*), boundary(*)
    end function
    integer(c_int) function stpipe_add_task(solver, name, value) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function stpipe_set_tableau(solver, stages, a, b, b_embedded) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: stages
      real(c_double), intent(in) :: a(*), b(*)
      real(c_double), intent(in), optional :: b_embedded(*)
    end function
    integer(c_int) function stpipe_set_system(solver, size, distance, rates, context) bind(C)
      import
      type(c_ptr), value :: solver, context
      integer(c_int64_t), value :: size, distance
      type(c_funptr), value :: rates
    end function
    integer(c_int) function stpipe_set_parameter(solver, name, value) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
    integer(c_int) function stpipe_load_file(solver, path) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function stpipe_load_string(solver, text) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function stpipe_settings_json(solver, text) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function stpipe_plan_text(solver, text) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function stpipe_parameter_count(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    type(c_ptr) function stpipe_parameter_name(solver, index) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: index
    end function
    real(c_double) function stpipe_parameter_value(solver, index) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: index
    end function
    integer(c_int) function stpipe_start(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_step(solver, count) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: count
    end function
    integer(c_int) function stpipe_advance_to(solver, time) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: time
    end function
    integer(c_int) function stpipe_advance(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_finished(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    subroutine stpipe_interrupt(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end subroutine
    integer(c_int) function stpipe_reset(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_set_time(solver, time) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: time
    end function
    integer(c_int) function stpipe_set_end(solver, end) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: end
    end function
    real(c_double) function stpipe_time(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    real(c_double) function stpipe_share_done(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int64_t) function stpipe_steps(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int64_t) function stpipe_rejected_steps(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    real(c_double) function stpipe_seconds(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int64_t) function stpipe_cells(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    type(c_ptr) function stpipe_backend(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_device(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_monitor_count(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    type(c_ptr) function stpipe_monitor_name(solver, index) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: index
    end function
    real(c_double) function stpipe_monitor_value(solver, index) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: index
    end function
    integer(c_int) function stpipe_read_monitor(solver, name, value) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(out) :: value
    end function
    integer(c_int) function stpipe_save(solver, folder) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: folder(*)
    end function
    integer(c_int) function stpipe_describe_field(solver, field, array) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(stpipe_array), intent(inout) :: array
    end function
    integer(c_int) function stpipe_read_field(solver, field, to) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(stpipe_array), intent(in) :: to
    end function
    integer(c_int) function stpipe_write_field(solver, field, from) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(stpipe_array), intent(in) :: from
    end function
    integer(c_int) function stpipe_set_initial(solver, field, from) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(stpipe_array), intent(in) :: from
    end function
    integer(c_int) function stpipe_view_field(solver, field, view) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(stpipe_array), intent(out) :: view
    end function
    integer(c_int) function stpipe_release_view(solver, data) bind(C)
      import
      type(c_ptr), value :: solver, data
    end function
    integer(c_int) function stpipe_variable_count(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_describe_variable(solver, index, variable) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: index
      type(stpipe_variable), intent(out) :: variable
    end function
    integer(c_int) function stpipe_read_coordinates(solver, variable, axis, positions) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: variable(*)
      integer(c_int), value :: axis
      real(c_double), intent(out) :: positions(*)
    end function
    integer(c_int) function stpipe_receivers_count(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_describe_receivers(solver, set, receivers) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: set
      type(stpipe_receivers), intent(out) :: receivers
    end function
    integer(c_int) function stpipe_read_receivers(solver, set, index, variable, times, values) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: set, index
      type(stpipe_variable), intent(out), optional :: variable
      real(c_double), intent(out), optional :: times(*), values(*)
    end function
    integer(c_int) function stpipe_compute_rates(solver, t, y, dydt) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: t
      real(c_double), intent(in) :: y(*)
      real(c_double), intent(out) :: dydt(*)
    end function
    integer(c_int) function stpipe_rate_reach(solver, field, axis, reach) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: axis
      integer(c_int64_t), intent(out) :: reach(*)
    end function
    integer(c_int) function stpipe_bind(solver, field, role, array) bind(C)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: role
      type(stpipe_array), intent(in) :: array
    end function
    integer(c_int) function stpipe_evaluate_rates(solver, t) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: t
    end function
    integer(c_int) function stpipe_try_step(solver, t, dt, error) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: t, dt
      real(c_double), intent(out), optional :: error
    end function
    integer(c_int) function stpipe_accept_step(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_queue_step(solver, t, dt) bind(C)
      import
      type(c_ptr), value :: solver
      real(c_double), value :: t, dt
    end function
    integer(c_int) function stpipe_wait(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int64_t) function stpipe_copied_bytes(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function stpipe_plan_stages(solver, size, index_bytes, accesses, access_count, pieces, &
        piece_count) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: size, index_bytes
      type(stpipe_access), intent(in) :: accesses(*)
      integer(c_int), value :: access_count
      type(c_ptr), intent(out) :: pieces
      integer(c_int64_t), intent(out) :: piece_count
    end function
  end interface

contains

  pure function c_string(text)
    character(*), intent(in) :: text
    character(kind=c_char, len=len_trim(text) + 1) :: c_string
    c_string = trim(text) // c_null_char
  end function

  function from_c_string(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [huge(0)])
    do while (letters(len(text) + 1) /= c_null_char)
      text = text // letters(len(text) + 1)
    end do
  end function

  ! Any other array gets no address, which the library refuses.
  type(stpipe_array) function array_of_doubles(values) result(array)
    real(c_double), target :: values(..)
    if (rank(values) > 3 .or. .not. is_contiguous(values)) return
    array%data = c_loc(values)
    array%shape(:rank(values)) = shape(values, c_int64_t)
  end function

  type(stpipe_array) function array_of_floats(values) result(array)
    real(c_float), target :: values(..)
    if (rank(values) > 3 .or. .not. is_contiguous(values)) return
    array%data = c_loc(values)
    array%shape(:rank(values)) = shape(values, c_int64_t)
    array%single = 1
  end function
end module
