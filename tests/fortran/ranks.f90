! Each rank has a run of one series, but for the second, which has none of it.
program ranks
    use fg_cut_arrays
    use mpi_f08
    implicit none
    integer, parameter :: d = c_double, each = 1000
    real(d), allocatable :: series(:, :)
    real(d) :: got, whole
    type(c_ptr) :: policy
    type(MPI_Comm) :: alone
    integer :: rank, count, first, last, k, status

    if (fg_policy_create(policy, fg_policy_options(FG_HOST, threads=1)) /= FG_OK) error stop
    call refused(cut_total_allreduce(policy, 0, [1.0_d], got), "MPI is not running")
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, count)
    series = reshape([(real(k, d), 1.0_d / k, k = 1, each * max(count - 1, 1))], &
                     [2, each * max(count - 1, 1)])
    first = each * max(rank - 1, 0) + 1
    last = merge(first - 1, first + each - 1, rank == 1)

    associate (world => MPI_COMM_WORLD%MPI_VAL)
        if (cut_total_allreduce(policy, world, series(1, first:last), got) /= FG_OK) error stop 1
        if (got /= sum(series(1, :))) error stop 2
        if (cut_total_allreduce(policy, world, series(2, first:last), got) /= FG_OK) error stop 3
        if (cut_total(policy, series(2, :), whole) /= FG_OK .or. got /= whole) error stop 4

        do k = 0, count - 1
            got = -1
            status = cut_dot_allreduce(policy, world, series(:, 1), &
                                       series(:, 2:merge(3, 2, rank == k)), got)
            if (rank == k) then
                call refused(status, "y has 4 items, where x has 2")
            else
                call refused(status, "rank " // achar(iachar("0") + k) // " failed")
            end if
            if (got /= -1) error stop 5
        end do
    end associate

    call MPI_Comm_split(MPI_COMM_WORLD, rank, 0, alone)
    if (cut_total_allreduce(policy, alone%MPI_VAL, [rank + 0.5_d], got) /= FG_OK) error stop 6
    if (got /= rank + 0.5_d) error stop 7
    call refused(cut_total_allreduce(policy, MPI_COMM_NULL%MPI_VAL, [1.0_d], got), &
                 "it needs an intracommunicator")
    call MPI_Finalize()
    call refused(cut_total_allreduce(policy, 0, [1.0_d], got), "MPI is not running")
    call fg_policy_destroy(policy)
    print "(a, i0, a)", "rank ", rank, " passed"

contains

    subroutine refused(outcome, why)
        integer(c_int), intent(in) :: outcome
        character(*), intent(in) :: why
        if (outcome /= FG_ERROR_ARGUMENT) error stop "not refused: " // why
        if (index(fg_policy_message(policy), "_allreduce: " // why) == 0) &
            error stop fg_policy_message(policy)
    end subroutine
end program
