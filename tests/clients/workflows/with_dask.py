"""Two workers share a sum and survive a task's failure. Scaling down and closing cancel their jobs."""

import os

from dask_jobqueue import SLURMCluster
from distributed import Client
from loopback import check_listeners

LOOPBACK = "127.0.0.1"

with SLURMCluster(cores=1, processes=1, memory="1GB", walltime="00:10:00", queue="batch", account="lab",
                  log_directory="logs", local_directory=".", nanny=False,
                  worker_extra_args=["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"],
                  scheduler_options={"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
                  ) as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    check_listeners()
    jobs = set(client.run(lambda: os.environ["SLURM_JOB_ID"]).values())
    assert jobs == {worker.job_id for worker in cluster.workers.values()}, jobs

    assert client.submit(sum, client.map(lambda number: number ** 2, range(100))).result() == 328350
    assert isinstance(client.submit(divmod, 1, 0).exception(), ZeroDivisionError)
    cluster.scale(jobs=1)
    assert client.submit(pow, 2, 10).result() == 1024
