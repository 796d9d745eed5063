! The same calls through each of Fortran's three bindings, on 2 ranks.
program bindings
#if BINDING == 2008
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: copy
#elif BINDING == 90
  use mpi
  implicit none
  integer :: requests(2), copy
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2), copy
#endif
  double precision :: outgoing(10) = 1, incoming(10)
  integer :: rank, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  ! => 0,1 comm 1 0,1
  ! => 0,1 barrier
  call MPI_Irecv(incoming, 10, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, requests(1), error)
  ! => 0 irecv 1 4 80 comm=1 req=0
  ! => 1 irecv 0 3 80 comm=1 req=0
  call MPI_Isend(outgoing, 6, MPI_DOUBLE_PRECISION, 1 - rank, 3 + rank, copy, requests(2), error)
  ! => 0 isend 1 3 48 comm=1 req=1
  ! => 1 isend 0 4 48 comm=1 req=1
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! => 0,1 waitall req=0,1
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, incoming, 2, MPI_DOUBLE_PRECISION, copy, error)
  ! => 0,1 allgather 16 16 inplace comm=1
  call MPI_Comm_free(copy, error)
  call MPI_Finalize(error)
end program
