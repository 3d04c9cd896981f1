"""What the engine needs of mpi4py. By way of that, one wheel serves any MPI."""

import ctypes
from typing import Any

from mpi4py import MPI


def require_running(operation: str) -> None:
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise ValueError(f"{operation}: MPI is not running; call this between MPI.Init and MPI.Finalize")


class Communicator:
    """A duplicate of the caller's. python/native/exchange.cpp sends the messages."""

    mpi = MPI

    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
            raise TypeError(f"Plan: comm must be an mpi4py communicator within one group, not {comm!r}")
        require_running("plan")
        # It was `memory` before mpi4py 4.
        self.from_address = getattr(MPI, "buffer" if hasattr(MPI, "buffer") else "memory").fromaddress
        self.library = ctypes.CDLL(MPI.__file__)._handle
        self.comm = comm.Dup()

    def close(self) -> None:
        if getattr(self, "comm", None) and not self.mpi.Is_finalized():
            self.comm.Free()

    __del__ = close
