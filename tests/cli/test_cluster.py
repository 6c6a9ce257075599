"""A real Dask cluster: two worker processes on this machine's loopback address."""

import hashlib
import os
import signal

import pytest

from gmm_core.cli.terminal import Terminal

distributed = pytest.importorskip("distributed")
QUICK = ["-k", 3, "--covariance", "full"]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def run(gmm, command, folder, out, *options):
    return gmm(command, folder, "--out", out, *options), hashlib.sha256(out.read_bytes()).hexdigest()


def test_the_result_is_the_local_one_and_rows_stay_on_their_workers(gmm, client, folder, tmp_path):
    for command, options in (("segment", QUICK), ("anomalies", ["--top", 9])):
        local = run(gmm, command, folder, tmp_path / "o.csv", *options)
        assert run(gmm, command, folder, tmp_path / "o.csv", *options, "--scheduler", client.scheduler.address) == local
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert not any(client.run(lambda dask_worker: dask_worker.transfer_incoming_log and 1).values())


def test_a_bad_part_is_named_from_a_worker(gmm, client, folder):
    (folder / "bad.parquet").write_bytes(b"PAR1")
    assert "bad.parquet" in gmm("inspect", folder, "--scheduler", client.scheduler.address, status=2)


@pytest.mark.parametrize("moment", ["Assigning the rows", "Scoring"])
def test_a_worker_lost_midway_changes_nothing(gmm, client, folder, tmp_path, monkeypatch, moment):
    local = run(gmm, "segment", folder, tmp_path / "o.csv", *QUICK)
    client.wait_for_workers(2)
    lost = []

    def lose_a_worker(self, done, step):
        if step == moment and not lost:
            lost.append(max(client.run(os.getpid).values()))
            os.kill(lost[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    monkeypatch.setattr(Terminal, "progress", lose_a_worker)
    assert run(gmm, "segment", folder, tmp_path / "o.csv", *QUICK, "--scheduler", client.scheduler.address) == local
    assert lost
