"""The KG service, as its callers see it."""

from contextlib import closing

from graphshot.errors import GraphshotError
from graphshot.kg.build import GraphRequest
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import share_weights
from graphshot.workers.broker import Broker
from graphshot.workers.cluster import CeleryExecutor
from graphshot.workers.executor import make_job
from graphshot.workers.faults import Faults

MAX_ATTEMPTS = 10


def build_on_workers(broker: str, store: Store, request: GraphRequest) -> None:
    """Have a worker on the ``kg`` queue build the graph into the store, and wait for it."""
    for feature_set in store.feature_sets():
        share_weights(store.files, feature_set.settings)
    faults, reason = Faults(remote=True), "Its workers kept dying. Check their logs."
    with closing(CeleryExecutor(Broker(broker), "kg")) as executor:
        for _ in range(MAX_ATTEMPTS):
            job = make_job("kg", store, request)
            executor.submit(job)
            ending = None
            while ending is None:
                events = executor.poll()
                ending = next((e for e in events if e["job"] == job["id"] and "ended" in e), None)
            if ending["ended"] == "done":
                return
            if ending["ended"] == "fault":
                reason = ending["reason"]
                faults.blame(ending["worker"], reason)
            faults.check(executor.workers())
    raise GraphshotError(f"The KG service could not build the graph. {reason}")
