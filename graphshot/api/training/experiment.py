"""Opening the store, and the KG service, for runs on class graphs."""

import logging
from dataclasses import fields, replace
from functools import cache
from typing import Self

from graphshot.api.stores import load_current
from graphshot.api.training.labels import gather_labels
from graphshot.api.training.options import TrainOptions
from graphshot.kg.build import GraphRequest, build_graph
from graphshot.kg.graph import Graph
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Journal
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.trainer.papers.transfer import experiment
from graphshot.trainer.papers.transfer.graph_source import GraphSource
from graphshot.trainer.papers.transfer.options import TransferOptions

log = logging.getLogger(__name__)
SETTINGS = {field.name for field in fields(TransferOptions)}


class Experiment(experiment.Experiment):
    @classmethod
    def open(cls, options: TrainOptions) -> Self:
        options.check_shots()
        own = TransferOptions(**{name: getattr(options, name) for name in SETTINGS})
        store, broker = Store.open(options.store), options.broker
        name = store.choose(options.features, options.dataset).name
        features = load_current(name, store=options.store, device=options.device, broker=broker)
        with store.files.explaining_errors():
            fetch_weights(store.files, features.settings)
        described: dict[str, str] = {}
        if options.labels or own.classes or Journal.open(store, name).version:
            found = gather_labels(
                features, store=options.store, table=options.labels, classes=own.classes
            )
            features = replace(found.collection, labels=found.labels.names(features))
            described = found.classes
        load = cache(lambda other: features if other == name else store.load(other))

        def build(request: GraphRequest) -> Graph:
            if broker:
                from graphshot.workers.service import build_on_workers

                build_on_workers(broker, store, request)
            return build_graph(store, request, load)

        kinetics = _kinetics(store, features) if own.supports else None
        return cls(
            GraphSource(features, own, build, described, load(kinetics) if kinetics else None)
        )


def _kinetics(store: Store, own: Collection) -> str | None:
    """The store's largest Kinetics feature set from the same networks."""
    fitting = [
        other
        for other in store.feature_sets()
        if other.dataset == "kinetics400" != own.dataset
        and len(other.settings) == len(own.settings)
        and all(
            a.backbone == b.backbone and len({a.weights, b.weights} - {""}) < 2
            for a, b in zip(own.settings, other.settings, strict=True)
        )
    ]
    if not fitting:
        return None
    name = max(fitting, key=lambda other: other.items).name
    log.info("V-KG takes any Kinetics nodes from %s, for the classes that it has", name)
    return name
