! Damps a field and finds its energy, on a GPU if there is one.
program main
    use field
    implicit none
    integer(c_size_t), parameter :: rows = 2, columns = 3, one = 1
    real(c_double) :: start(rows, columns), energy, by_column(columns)
    real(c_double), pointer, contiguous :: u(:, :), results(:)
    type(c_ptr) :: policy, memory(2)

    start = reshape([2, 2, 4, 4, 6, 6], shape(start))
    call must(fg_policy_create(policy))

    ! These two arrays are in the policy's memory: pass them on, but do not read them here.
    call must(fg_malloc(policy, memory(1), c_sizeof(start)))
    call must(fg_malloc(policy, memory(2), c_sizeof(by_column)))
    call c_f_pointer(memory(1), u, shape(start))
    call c_f_pointer(memory(2), results, shape(by_column))

    call must(fg_copy(policy, u, start, c_sizeof(start)))
    call must(field_damp(policy, rows * columns, 0.5_c_double, u))
    call must(field_energy(policy, rows * columns, u, energy))
    call must(field_energy_axis(policy, columns, rows, one, u, results))
    call must(fg_copy(policy, by_column, results, c_sizeof(by_column)))
    print "(a, f5.1, a, 3f4.1)", "energy", energy, ", by column", by_column

    call must(fg_free(policy, memory(1)))
    call must(fg_free(policy, memory(2)))
    call fg_policy_destroy(policy)

contains

    subroutine must(status)
        integer(c_int), intent(in) :: status
        if (status /= FG_OK) error stop fg_policy_message(policy)
    end subroutine
end program
