import threading

import pytest

from workbench.errors import WorkbenchError
from workbench.store import run_locks
from workbench.store.database import Store


def test_one_who_waited_for_a_claim_holds_it_against_a_newcomer(database, monkeypatch):
    waiting, holding, finished = threading.Event(), threading.Event(), threading.Event()
    connect = run_locks.sqlite3.connect

    def patient(*arguments, **options):
        connection = connect(*arguments, **options | {"timeout": 30})
        waiting.set()
        return connection

    def wait_then_hold():
        with run_locks.lock_run(store, 1):
            holding.set()
            finished.wait(30)

    with Store(database) as store:
        with run_locks.lock_run(store, 1), monkeypatch.context() as patch:
            patch.setattr(run_locks.sqlite3, "connect", patient)
            threading.Thread(target=wait_then_hold).start()
            assert waiting.wait(30)
        assert holding.wait(30)
        with pytest.raises(WorkbenchError, match="still running elsewhere"), run_locks.lock_run(store, 1):
            pass
        finished.set()
