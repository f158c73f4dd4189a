"""A Dask scheduler and workers of the tests' own, on the loopback address."""

import sys
from contextlib import contextmanager

from distributed import LocalCluster

LOOPBACK = "127.0.0.1"


@contextmanager
def scheduler():
    """Gives its address."""
    with LocalCluster(n_workers=0, host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0", protocol="tcp") as cluster:
        yield cluster.scheduler_address


def worker(address):
    """The command for one, which keeps its files in the working folder."""
    places = ["--host", LOOPBACK, "--dashboard-address", f"{LOOPBACK}:0", "--no-dashboard", "--local-directory", "."]
    return [sys.executable, "-m", "dask", "worker", address, "--nthreads=1", "--no-nanny", *places]
