"""On a service's PYTHONPATH, this lets a job's seed make its computing process misbehave.

The seeds are those of `tests.deployments`. Any other seed runs the engine as it is.
"""

import sys

if "clinrank_workers.compute" in sys.orig_argv:
    import ctypes
    import os
    import signal
    import warnings

    from clinrank import jobs
    from clinrank.core import progress

    run, evaluate = jobs.run, jobs.KINDS["evaluate"]

    def unruly(kind, source, spec, **rest):
        trick, amount = divmod(spec.get("seed", 0), 1_000_000)
        if trick == 1:  # like a kernel: it holds the GIL, so no signal handler or thread runs
            with progress.stage("stuck", 0.5, 1):
                ctypes.PyDLL(None).usleep(amount * 1000)
        elif trick == 2:
            hoard = b"x" * (amount * 2**20)
            ctypes.PyDLL(None).sleep(30 if hoard else 0)
        elif trick == 3:
            cells = source.read_text()
            print(cells, flush=True)
            warnings.warn(cells, stacklevel=1)
            raise ValueError(cells)
        elif trick == 4:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(kind, source, spec, **rest)

    jobs.run = unruly

    def slow_fold(plan, index):
        trick, amount = divmod(plan.spec.seed, 1_000_000)
        if trick == 1:
            ctypes.PyDLL(None).usleep(amount * 1000)
        return evaluate.split.run_fold(plan, index)

    jobs.KINDS["evaluate"] = evaluate._replace(split=evaluate.split._replace(run_fold=slow_fold))
