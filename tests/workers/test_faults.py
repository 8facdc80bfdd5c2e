"""Every good file is stored once and right, and only bad files fail."""

import resource
import signal
import time

import graphshot
from tests.support import media, wait_until
from tests.support.plugin import pretend_gpus
from tests.support.processes import PASSWORD

SLOW = {"STAND_IN_SECONDS": 0.05}


def check(cluster, coordinator, failed=()):
    result = coordinator.result(exit_code=3 if failed else 0)
    assert [failure["path"] for failure in result["failed"]] == [*failed]
    assert media.stored_levels(graphshot.load_features()) == cluster.expected
    return result


def pool_process(worker):
    return next(child for child in worker.children() if "spawn_main" in " ".join(child.cmdline()))


def test_a_workers_child_is_killed(cluster):
    worker = cluster.worker(**SLOW)
    coordinator = cluster.extract()
    cluster.wait_until_busy(1)
    pool_process(worker).kill()
    check(cluster, coordinator)


def test_a_killed_workers_unit_is_taken_over_within_a_minute(cluster):
    doomed, _ = cluster.worker(STAND_IN_SECONDS=5), cluster.worker(**SLOW)
    coordinator = cluster.extract()
    cluster.wait_until_busy(2)
    doomed.kill()
    killed = time.monotonic()
    check(cluster, coordinator)
    assert time.monotonic() - killed < 60


def test_workers_join_and_leave(cluster):
    coordinator = cluster.extract()
    wait_until(lambda: "Start one with: graphshot worker" in coordinator.stderr)
    first = cluster.worker(**SLOW)
    cluster.wait_until_busy(1)
    first.popen.terminate()
    assert first.popen.wait(30) == 0 and cluster.redis.workers() == []
    cluster.worker()
    assert check(cluster, coordinator)["clips"] == 80
    assert PASSWORD not in coordinator.stderr + first.stderr + first.stdout


def test_the_coordinator_is_stopped_then_killed_then_rerun(cluster):
    cluster.worker(STAND_IN_SECONDS=0.08)
    for stop in (signal.SIGINT, signal.SIGKILL):
        cluster.wait_until_busy(0)
        coordinator = cluster.extract()
        cluster.wait_until_busy(1)
        coordinator.popen.send_signal(stop)
        assert coordinator.popen.wait(10) == (130 if stop == signal.SIGINT else -stop)
    assert check(cluster, cluster.extract())["reused"] > 0


def test_redis_restarts_empty(cluster):
    worker = cluster.worker(**SLOW)
    coordinator = cluster.extract()
    cluster.wait_until_busy(1)
    cluster.redis.__exit__()
    wait_until(lambda: "Lost Redis" in coordinator.stderr)
    cluster.redis.__enter__()
    check(cluster, coordinator)
    assert PASSWORD not in coordinator.stderr + worker.stderr + worker.stdout


def test_files_crash_and_hang_the_decoder(cluster):
    for name in ("crash.mp4", "hang.mp4"):
        media.write_counting(cluster.root / "dark" / name, 3)
    for _ in range(2):
        cluster.worker(GRAPHSHOT_STALL_SECONDS=1.5)
    check(cluster, cluster.extract(), failed=["dark/crash.mp4", "dark/hang.mp4"])


def test_two_coordinators_at_once(cluster):
    cluster.worker(STAND_IN_SECONDS=0.02)
    for coordinator in [cluster.extract(), cluster.extract()]:
        check(cluster, coordinator)
    assert len(graphshot.status().feature_sets) == 1


def test_a_workers_disk_is_full(cluster):
    child = pool_process(cluster.worker())
    child.rlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    assert "free space" in cluster.extract().result(exit_code=1)
    child.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    check(cluster, cluster.extract())


def test_a_sticky_gpu_error_gets_a_new_process(cluster, workdir):
    (workdir / "poison").touch()
    cluster.worker(**pretend_gpus(workdir, 1))
    assert check(cluster, cluster.extract())["device"] == "cuda:0"


def test_a_faulty_worker_does_not_stop_the_others(cluster, tmp_path_factory):
    cluster.worker(root=tmp_path_factory.mktemp("elsewhere"))
    cluster.worker(**SLOW)
    check(cluster, coordinator := cluster.extract())
    assert "The other workers go on" in coordinator.stderr
