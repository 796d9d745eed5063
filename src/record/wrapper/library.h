/* Everything that the MPI library declares. Open MPI keeps its extensions in a second header. */

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
