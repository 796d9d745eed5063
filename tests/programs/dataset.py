"""Each rank writes 80,000 bytes of one HDF5 dataset."""

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
with h5py.File("rows.h5", "w", driver="mpio", comm=world) as file:
    rows = file.create_dataset("rows", (world.size, 10000), dtype="f8")
    with rows.collective:
        rows[world.rank] = numpy.full(10000, float(world.rank))
