! Calls on sections of the policy's memory, against Fortran's own sums of a copy on the host.
! All values are small whole numbers, so that any order of additions is exact.
program values
    use fg_cut_arrays
    use cut, only: direct_sides => cut_sides
    implicit none
    integer, parameter :: d = c_double, z = c_size_t
    type, bind(c) :: own
        integer(c_int) :: id
        real(d) :: mass
    end type
    type, bind(c) :: arrays
        real(d) :: u(7, 6, 5), t(3, 4), v(24), w(2, 12), y(9, 5), results(3, 2), three(3)
        type(own) :: owned(5)
        integer(c_int) :: begins(3), ends(3), picks(4)
        integer(c_int8_t) :: wet(1)
    end type
    type(arrays), target :: h, back
    type(arrays), pointer :: p
    type(cut_total_state) :: left, right
    type(c_ptr) :: policy, memory
    real(d) :: got
    integer :: k, last, passed = 0
    character(8) :: system

    call get_command_argument(1, system)
    call must(fg_policy_create(policy, &
                               fg_policy_options(merge(FG_DEVICE, FG_HOST, system == "device"))))
    h%u = reshape([(mod(k * k, 101), k = 1, 210)], shape(h%u))
    h%t = reshape([(k * k, k = 1, 12)], shape(h%t))
    h%v = [(mod(k**3, 53), k = 1, 24)]
    h%w = reshape([(30 - k, k = 1, 24)], shape(h%w))
    h%y = -1
    h%results = -1
    h%three = -1
    h%owned = [(own(-k, k * k), k = 1, 5)]
    h%begins = [0, 2, 5]
    h%ends = [2, 2, 12]
    h%picks = [23, 0, 7, 7]
    h%wet = int(b'0110100', c_int8_t)
    call must(fg_malloc(policy, memory, c_sizeof(h)))
    call c_f_pointer(memory, p)
    call copy(memory, c_loc(h))

    call box(p%u(2:6, 2:5, 2:4), h%u(2:6, 2:5, 2:4))
    call box(p%u(7:1:-2, :, 5:2:-1), h%u(7:1:-2, :, 5:2:-1))
    call box(p%u(3:3, 2:2, :), h%u(3:3, 2:2, :))
    call box(p%u, h%u)
    do last = 1, 4
        call must(cut_box(policy, p%u(:, :, 5:last), got))
        call expect([got], [0.0_d])
        call must(cut_total(policy, p%v(5:last), got))
        call expect([got], [0.0_d])
    end do

    call must(cut_sides(policy, p%u(6:2:-2, 2:5, 1:5:4), p%results))
    call fetch()
    call expect([back%results], [sum(h%u(6:2:-2, 2:5, 1:5:4), dim=2)])
    call must(direct_sides(policy, 2_z, 6_z, 3_z, p%u, 42_z, 7_z, 1_z, p%results))
    call fetch()
    call expect([back%results], [sum(h%u(:3, :, :2), dim=2)])
    call must(cut_sides(policy, p%u(:3, 4:3, :2), p%results))
    call fetch()
    call expect([back%results], [(0.0_d, k = 1, 6)])

    call must(cut_blend(policy, p%t, p%v(20:5:-5), p%v(2), p%y(8:2:-2, 2:4)))
    call fetch()
    h%y(8:2:-2, 2:4) = h%v(2) * transpose(h%t) + spread(h%v(20:5:-5), 2, 3)
    call expect([back%y], [h%y])
    call must(cut_repeated(policy, 3_z, p%v(3:9), got))
    call expect([got], [3 * sum(h%v(3:9))])

    call must(cut_dot(policy, p%v, p%w, got))
    call expect([got], [sum(h%v * [h%w])])
    call must(cut_dot(policy, p%u(:, 2:3, 4:4), p%u(:, 5:6, 1:1), got))
    call expect([got], [sum(h%u(:, 2:3, 4) * h%u(:, 5:6, 1))])
    call must(cut_dot(policy, p%v(9:8), p%w(:, 1:0), got))
    call expect([got], [0.0_d])
    call must(cut_total(policy, p%u(2, 6:1:-1, 3), got))
    call expect([got], [sum(h%u(2, :, 3))])
    call must(cut_total(policy, p%owned(2:)%mass, got))
    call expect([got], [sum(h%owned(2:)%mass)])

    call must(cut_total_segments(policy, p%begins, p%ends, p%w(2, :), p%three))
    call fetch()
    call expect(back%three, [sum(h%w(2, :2)), 0.0_d, sum(h%w(2, 6:))])
    call along_the_middle(p%w)
    call must(cut_total_piece(policy, 0_z, p%w(1, :5), left))
    call must(cut_total_piece(policy, 5_z, p%w(1, 6:), right))
    call must(cut_total_merge(left, right))
    call must(cut_total_result(left, got))
    call expect([got], [sum(h%w(1, :))])

    call must(cut_moment(policy, p%v(11:1:-2), p%w(:, 12:2:-2), got))
    call expect([got], [sum(h%v(11:1:-2) * h%w(2, 12:2:-2))])
    call must(cut_weight(policy, p%owned(5:1:-2), got))
    call expect([got], [sum(h%owned(5:1:-2)%mass)])
    call must(cut_picked(policy, p%v(3), p%t, p%v, p%picks, p%wet, 2_z, p%w, got))
    call expect([got], [sum(h%v(3) * h%v(h%picks + 1) + h%t(2, 1) * 2 * [h%w(:, :2)], &
                            mask=[.true., .false., .true., .true.])])

    call must(fg_free(policy, memory))
    call fg_policy_destroy(policy)
    print "(i0, a)", passed, " passed"

contains

    subroutine box(there, here)
        real(d), intent(in) :: there(:, :, :), here(0:, 0:, 0:)
        integer :: i, j, l
        call must(cut_box(policy, there, got))
        call expect([got], [sum([(((here(i, j, l) * (1 + i + 10 * j + 100 * l), &
                                    i = 0, ubound(here, 1)), j = 0, ubound(here, 2)), &
                                  l = 0, ubound(here, 3))])])
    end subroutine

    subroutine along_the_middle(w)
        real(d), intent(in) :: w(2, 3, 2, 2)
        call must(cut_total_axis(policy, w(2, :, :, :), p%results))
        call fetch()
        call expect([back%results], [sum(reshape(h%w(2, :), [3, 2, 2]), dim=2)])
    end subroutine

    subroutine copy(to, from)
        type(c_ptr), intent(in) :: to, from
        integer(c_int8_t), pointer, contiguous :: target_bytes(:), source_bytes(:)
        call c_f_pointer(to, target_bytes, [c_sizeof(h)])
        call c_f_pointer(from, source_bytes, [c_sizeof(h)])
        call must(fg_copy(policy, target_bytes, source_bytes, c_sizeof(h)))
    end subroutine

    subroutine fetch()
        call copy(c_loc(back), memory)
    end subroutine

    subroutine expect(found, wanted)
        real(d), intent(in) :: found(:), wanted(:)
        if (any(found /= wanted)) then
            print *, "after", passed, "found", found, "and wanted", wanted
            error stop
        end if
        passed = passed + 1
    end subroutine

    subroutine must(status)
        integer(c_int), intent(in) :: status
        if (status /= FG_OK) error stop fg_policy_message(policy)
    end subroutine
end program
