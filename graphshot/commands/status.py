import click

from graphshot.commands.shared import broker_option, columns, common_options, show


@click.command()
@broker_option
@common_options
def status(store: str, broker: str | None, as_json: bool) -> None:
    """List the store's feature sets and graphs, and the workers."""
    import graphshot

    result = graphshot.status(store=store, broker=broker)
    sets = [
        (s.name, s.dataset, s.backbone, s.items, s.clips, s.classes, s.failed, s.root or "imported")
        for s in result.feature_sets
    ]
    header = ("Feature set", "Dataset", "Backbone", "Items", "Clips", "Classes", "Failed", "Root")
    parts = [columns([header, *sets]) if sets else f"{store} holds no features. Run `extract`."]
    if result.unmerged_units:
        parts.append("An extraction is under way or was stopped. The same command resumes it.")
    if result.graphs:
        parts.append("\n".join(["Graphs", *result.graphs]))
    if broker:
        workers = [
            (
                w["name"],
                w["device"],
                ",".join(w["queues"]),
                w["version"],
                "busy" if w["job"] else "idle",
            )
            for w in result.workers
        ]
        titles = ("Worker", "Device", "Queues", "Version", "State")
        parts.append(
            columns([titles, *workers]) if workers else "No workers. Run `worker` on a node."
        )
        parts.append("Waiting jobs: " + ", ".join(f"{n} {q}" for q, n in result.queues.items()))
    show(result, as_json, "\n\n".join(parts))
