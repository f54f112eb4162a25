import os
import subprocess
import sys
import threading

from pestvision.store.queue import jobs
from pestvision.store.workers import queue_status
from pestvision.worker import children, supervisor
from tests.worker.helpers import eventually, queue


def test_a_dead_worker_is_noticed_and_replaced(store, monkeypatch):
    started, popen = [], subprocess.Popen

    def start(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(supervisor, "COMMAND", [sys.executable, "-m", "tests.worker.stand_in"])
    monkeypatch.setattr(supervisor, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(subprocess, "Popen", start)
    stop = threading.Event()
    watcher = threading.Thread(target=supervisor.keep_worker, args=[store, stop])
    watcher.start()
    try:
        eventually(lambda: queue_status(store).workers)
        started[0].kill()
        queue(store, "a.jpg")
        eventually(lambda: jobs.is_empty(store))
        assert (len(started), queue_status(store).workers) == (2, 1)
        assert sys.platform == "win32" or os.getpgid(started[-1].pid) != os.getpgrp()  # Beyond the reach of Ctrl-C.
    finally:
        stop.set()
        started[-1].kill()
        watcher.join()


def test_a_supervised_worker_is_ours_in_any_folder_and_leaves_when_the_dashboard_does(store, tmp_path):
    (tmp_path / "pestvision.py").write_text("raise SystemExit(3)")
    dashboard = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    command = [*supervisor.COMMAND, str(dashboard.pid)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=tmp_path, env=children.environment()) as worker:
        eventually(lambda: queue_status(store).workers or worker.poll() is not None)
        stayed = worker.poll() is None
        dashboard.kill()
        assert stayed
        assert worker.wait(60) == 0
    dashboard.wait()
    assert queue_status(store).workers == 0
