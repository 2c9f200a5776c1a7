program main
    use calls
    implicit none
    complex(c_double_complex) :: z(3) = [(1, 2), (-3, 1), (2, 0)]
    real(c_double) :: a = 9, table(2) = [100, 200], x(4) = [1, 2, 3, 4], y(4) = 0, total
    integer(c_int8_t) :: on(1) = 11
    type(calls_spin_values) :: found
    type(c_ptr) :: cpu

    if (fg_policy_create(cpu, fg_policy_options(system=FG_HOST)) /= FG_OK) error stop
    if (calls_spin(cpu, 3_c_size_t, z, found) /= FG_OK) error stop
    if (abs(found%turn - product(z)) > 0 .or. abs(found%right - (3, 2)) > 0) error stop
    if (calls_step(cpu, 4_c_size_t, a, table, on, 0_c_size_t, x, y, total) /= FG_OK) error stop
    if (nint(total) /= 563 .or. any(nint(y) /= [109, 218, 0, 236])) error stop
    if (calls_scaled(cpu, 2_c_size_t, a, x, [1, 0], total) /= FG_OK) error stop
    if (nint(total) /= 27) error stop
    call fg_policy_destroy(cpu)
end program
