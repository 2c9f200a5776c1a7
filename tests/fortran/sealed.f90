! Every array is in memory that faults if it is read or written, as a GPU's does on the host.
! Prints why each call is refused.
program sealed
    use fg_cut_arrays
    implicit none
    integer, parameter :: d = c_double, z = c_size_t
    type, bind(c) :: wave
        complex(d) :: height
        real(d) :: time
    end type
    type, bind(c) :: arrays
        real(d) :: u(7, 6, 5), t(3, 4), v(24), w(2, 12), y(9, 5), results(3, 2), got
        type(wave) :: waves(4)
        complex(d) :: phase
        integer(c_int) :: offsets(8)
        integer(c_int8_t) :: wet(1)
    end type
    interface
        type(c_ptr) function seal() bind(c)
            import
        end function
    end interface
    type(arrays), pointer :: p
    type(c_ptr) :: policy

    if (fg_policy_create(policy, fg_policy_options(FG_HOST)) /= FG_OK) error stop
    call c_f_pointer(seal(), p)
    if (command_argument_count() > 0) print *, p%got

    ! These sections are good, and reach the C functions.
    call why(cut_box(c_null_ptr, p%u(2:6, 5:2:-1, 2:4), p%got))
    call why(cut_total(c_null_ptr, p%waves%time, p%got))
    call why(cut_blend(policy, p%t, p%y(2:5, 2), p%got, p%y(2:5, 2:4)))

    call why(cut_blend(policy, p%t, p%v(:5), p%got, p%y(:4, :3)))
    call why(cut_blend(policy, p%t, p%v(:4), p%got, p%y(:4, :2)))
    call why(cut_blend(policy, p%t(:2, :), p%v(:4), p%got, p%y(:4, :2)))
    call why(cut_sides(policy, p%u(:3, :, :3), p%results))
    call why(cut_sides(policy, p%u(:3, :, :2), p%results(3:1:-1, :)))
    call why(cut_dot(policy, p%v(:12), p%w(1, :), p%got))
    call why(cut_dot(policy, p%v(:23), p%w, p%got))
    call why(cut_dot(policy, p%t, p%w(:, :6), p%got))
    call of_assumed_size(p%v)
    call why(cut_total_axis(policy, p%u(:3, :, :2), p%results))
    call why(cut_total_segments(policy, p%offsets(:3), p%offsets(2:5), p%v, p%results(:, 1)))
    call why(cut_moment(policy, p%v(:12:2), p%w(:, :6), p%got))
    call why(cut_moment(policy, p%v(:4), p%t, p%got))
    call why(cut_weight(policy, p%waves, p%got))
    call why(cut_phase(policy, p%waves%height, p%phase))
    call why(cut_picked(policy, p%got, p%t(1, :), p%v, p%offsets, p%wet, 0_z, p%w, p%got))
    call why(cut_picked(policy, p%got, p%t, p%v(::2), p%offsets, p%wet, 0_z, p%w, p%got))
    call why(cut_picked(policy, p%got, p%t, p%v, p%offsets, p%wet, 1_z, p%w, p%got))
    call fg_policy_destroy(policy)

contains

    subroutine of_assumed_size(x)
        real(d), intent(in) :: x(*)
        call why(cut_dot(policy, x, x, p%got))
    end subroutine

    subroutine why(status)
        integer(c_int), intent(in) :: status
        if (status /= FG_ERROR_ARGUMENT) error stop "a call was not refused"
        print "(a)", fg_policy_message(policy)
    end subroutine
end program
