! Rank 1 sends rank 0 three messages of 40 bytes, through each of two Fortran bindings.
subroutine with_old_module(rank)
    use mpi
    integer :: rank, error, i, data(10) = 0
    do i = 1, 3
        if (rank == 1) call MPI_Send(data, 10, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
        if (rank == 0) call MPI_Recv(data, 10, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end do
end subroutine

program calls
    use mpi_f08
    integer :: rank, i, data(10) = 0
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call with_old_module(rank)
    do i = 1, 3
        if (rank == 1) call MPI_Send(data, 10, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
        if (rank == 0) call MPI_Recv(data, 10, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end do
    call MPI_Finalize()
end program
