! Rank 1 has five times the work of rank 0, which waits for it.
program imbalance
#if BINDING == 2008
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: rank, step, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 5
    call MPI_Pcontrol(1)
    call work(0.001)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! balanced
    call MPI_Pcontrol(2)
    call solve()
  end do
  call MPI_Finalize(error)

contains

  subroutine work(seconds)
    real, intent(in) :: seconds
    real :: start, now
    call cpu_time(start)
    now = start
    do while (now - start < seconds)
      call cpu_time(now)
    end do
  end subroutine

  subroutine solve()
    double precision :: own, residual
    own = rank
    call work(merge(0.01, 0.002, rank == 1))
    call MPI_Allreduce(own, residual, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error) ! waits
  end subroutine
end program
