"""Rank 0 hands twelve tasks to the other ranks, over an intercommunicator."""

from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print(sum(pool.map(pow, range(12), [2] * 12)))
