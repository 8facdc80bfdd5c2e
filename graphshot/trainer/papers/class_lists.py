"""Other people's splits of classes: a folder with a training, a validation and a test list."""

import re
from collections.abc import Sequence
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.kg.names import spelling
from graphshot.pipeline.lists import read_lines

ROLES = ("train", "val", "test")


def read_class_lists(folder: Path, classes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The classes of ``train*.txt``, ``val*.txt`` and ``test*.txt``. Only the last must exist.

    A line is a class, or the path of a file in its class's folder. Without a training list, all
    the other classes train.
    """
    known = {spelling(name): name for name in classes} | {name: name for name in classes}
    lists: dict[str, tuple[str, ...]] = {}
    for role in ROLES:
        files = sorted(path for path in folder.glob("*.txt") if path.name.lower().startswith(role))
        if len(files) > 1 or (role == "test" and not files):
            raise GraphshotError(
                f"{folder} has {len(files)} lists named {role}*.txt. Pass a folder with one split."
            )
        listed = {re.split(r"[/\\]", line)[-2:][0] for path in files for line in read_lines(path)}
        found = {name: known.get(name) or known.get(spelling(name), "") for name in listed}
        if unknown := sorted(name for name in found if not found[name]):
            raise GraphshotError(
                f"{files[0]} lists {len(unknown)} class(es) with no features, such as "
                f"{unknown[0]!r}. Extract the whole data set, or take them out of the list."
            )
        if twice := sorted(set(found.values()) & {name for own in lists.values() for name in own}):
            raise GraphshotError(f"{folder} has {twice[0]!r} in two lists. Keep it in one.")
        lists[role] = tuple(sorted(set(found.values())))
    rest = set(classes) - {*lists["val"], *lists["test"]}
    return lists | {"train": lists["train"] or tuple(sorted(rest))}
