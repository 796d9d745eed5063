/* MPI-IO, on 2 ranks. */
#include <mpi.h>

int main(int argc, char **argv) {
    static int data[1000];
    MPI_File file;
    MPI_Request request;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    // => 0,1 file_write_all 0
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL); // => 0,1 barrier
    MPI_File_write_at_all(file, 100 * rank, data, 100 * (1 + rank), MPI_INT, MPI_STATUS_IGNORE);
    // => 0 file_write_all 400
    // => 1 file_write_all 800
    MPI_File_iwrite_at(file, 10 * rank, data, 10, MPI_INT, &request); // => 0,1 ifile_write 40 req=0
    MPI_Wait(&request, MPI_STATUS_IGNORE);                            // => 0,1 wait req=0
    MPI_File_sync(file);                                              // => 0,1 file_write_all 0
    MPI_Barrier(MPI_COMM_WORLD);                                      // => 0,1 barrier

    /* The file ends after 300 elements. */
    if (rank == 0) MPI_File_read_at(file, 250, data, 1000, MPI_INT, MPI_STATUS_IGNORE);
    // => 0 file_read 200
    MPI_File_read_at_all_begin(file, 0, data, 5, MPI_INT);   // => 0,1 ifile_read_all 20 req=0
    MPI_File_read_at_all_end(file, data, MPI_STATUS_IGNORE); // => 0,1 wait req=0
    MPI_File_close(&file);                                   // => 0,1 file_write_all 0
    return MPI_Finalize();
}
