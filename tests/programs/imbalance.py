"""Rank 1 has five times the work of rank 0, which waits for it."""

import time

from mpi4py import MPI


def work(seconds):
    start = time.thread_time()
    while time.thread_time() - start < seconds:
        pass


def solve(rank):
    work(0.05 if rank == 1 else 0.01)
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, bytearray(8), MPI.BOR)  # waits


for _ in range(5):
    MPI.Pcontrol(1)
    work(0.001)
    MPI.COMM_WORLD.Barrier()  # balanced
    MPI.Pcontrol(2)
    solve(MPI.COMM_WORLD.rank)
