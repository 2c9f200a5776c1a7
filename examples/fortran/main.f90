! Finds the mass and the smallest time step of a field inside its halo, on a GPU if there is one.
program main
    use fg_field_arrays
    implicit none
    integer, parameter :: d = c_double, cells = 44, lo = 3, hi = 42
    real(d), parameter :: width = 0.5, sound = 1
    real(d), allocatable :: start(:, :, :)
    real(d), pointer, contiguous :: rho(:, :, :), u(:, :, :)
    real(d) :: mass, step, damped
    type(c_ptr) :: policy

    call must(fg_policy_create(policy))

    ! The halo's values would spoil both results.
    allocate (start(cells, cells, cells), source=1e6_d)
    start(lo:hi, lo:hi, lo:hi) = 2
    rho => uploaded(start)
    start(10, 20, 30) = -9
    u => uploaded(start)

    call must(field_mass(policy, width**3, rho(lo:hi, lo:hi, lo:hi), mass))
    call must(field_time_step(policy, width, sound, u(lo:hi, lo:hi, lo:hi), step))
    call must(field_damp(policy, 1 / 3.0_d, u(lo:hi, lo:hi, lo:hi)))
    call must(field_time_step(policy, width, sound, u(lo:hi, lo:hi, lo:hi), damped))
    print "(a, f0.1, 2(a, f5.3))", "mass ", mass, ", time step ", step, ", after damping ", damped

    call must(fg_free(policy, c_loc(rho)))
    call must(fg_free(policy, c_loc(u)))
    call fg_policy_destroy(policy)

contains

    ! A copy in the policy's memory: pass it and its sections on, but do not read them here.
    function uploaded(values) result(array)
        real(d), intent(in), contiguous :: values(:, :, :)
        real(d), pointer, contiguous :: array(:, :, :)
        type(c_ptr) :: memory
        integer(c_size_t) :: bytes
        bytes = size(values, kind=c_size_t) * c_sizeof(0.0_d)
        call must(fg_malloc(policy, memory, bytes))
        call c_f_pointer(memory, array, shape(values))
        call must(fg_copy(policy, array, values, bytes))
    end function

    subroutine must(status)
        integer(c_int), intent(in) :: status
        if (status /= FG_OK) error stop fg_policy_message(policy)
    end subroutine
end program
