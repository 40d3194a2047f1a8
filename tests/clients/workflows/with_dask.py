"""Two workers share a sum, and survive the failure of a task and of one of their jobs. Closing cancels what is left."""

import os
import threading
import time

from dask_jobqueue import SLURMCluster
from distributed import Client
from loopback import check_listeners

LOOPBACK = "127.0.0.1"


def new_cluster(name: str, *directives: str) -> SLURMCluster:
    return SLURMCluster(
        job_name=name, job_extra_directives=list(directives), cores=1, processes=1, memory="1GB", walltime="00:10:00",
        queue="batch", account="lab", log_directory="logs", local_directory=".", nanny=False,
        worker_extra_args=["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"],
        scheduler_options={"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"})


with new_cluster("pair") as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    check_listeners()
    jobs = client.run(lambda: os.environ["SLURM_JOB_ID"])
    assert set(jobs.values()) == {worker.job_id for worker in cluster.workers.values()}, jobs

    squares = client.map(lambda number: number ** 2, range(100))
    assert client.submit(sum, squares).result() == 328350
    assert isinstance(client.submit(divmod, 1, 0).exception(), ZeroDivisionError)

    client.run(lambda: threading.Timer(1, os._exit, [3]).start(), workers=list(jobs)[:1])
    while len(client.nthreads()) > 1:
        time.sleep(0.1)
    assert client.submit(max, squares).result() == 9801

with new_cluster("held", "--hold") as cluster:
    cluster.scale(jobs=1)
    while not any(worker.job_id for worker in cluster.workers.values()):
        time.sleep(0.1)
