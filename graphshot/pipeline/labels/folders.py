"""Whether folders are classes, judged by the labels that people gave to files inside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from graphshot.errors import GraphshotError

SOURCE_NAME = re.compile(
    r"(cam(era)?|day|night|week|site|station|batch|session|card|dis[ck]|folder|trip)"
    r"([ _-]*\d+|[ _-]+[a-z])|\d{4}[ _.-]?[01]\d[ _.-]?[0-3]\d.*|\d{3}(canon|media|gopro|apple)",
    re.IGNORECASE,
)
FEW_ROWS, CORRECTED_SHARE, CUTTING_SHARE, RELABELLED_SHARE = 3, 0.1, 0.15, 0.5


def folders_that_are_no_classes(
    sizes: Mapping[str, int],
    given: Sequence[tuple[str, Collection[str]]],
    listed: Collection[str],
) -> set[str]:
    """``sizes`` counts each folder's files, and ``given`` has each labelled file's folder and
    labels. ``listed`` are the classes that the user has named.
    """
    uses = Counter(name for _, names in given for name in names)
    disputes: dict[str, list[Collection[str]]] = defaultdict(list)
    for folder, names in given:
        if folder and folder not in names:
            disputes[folder].append(names)
    # A folder is a class if its name serves as a label, and not only in a stray row.
    vouched = {f for f in sizes if f in listed or 2 * uses[f] > len(disputes.get(f, ()))}
    doubted = sizes.keys() - vouched
    inside = {
        f: Counter(n for names in disputes[f] for n in names) for f in doubted & disputes.keys()
    }

    sources = {folder for folder in doubted if SOURCE_NAME.fullmatch(folder)}
    dropped = sources if sources & inside.keys() else set()
    doubted -= dropped
    inside = {folder: counts for folder, counts in inside.items() if folder in doubted}
    share = {folder: len(disputes[folder]) / sizes[folder] for folder in inside}
    rows = sum(len(disputes[folder]) for folder in inside)
    spread = Counter(name for counts in inside.values() for name in counts)
    if not inside:
        return dropped
    coverage = rows / sum(sizes[folder] for folder in doubted)
    # Labels cut across folders if folders hold several labels, and labels lie in several folders.
    cuts_across = sum(count > 1 for count in spread.values()) > 1
    divides = any(sum(n > 1 for n in counts.values()) > 1 for counts in inside.values())

    if len(vouched) > len(doubted) + 1 or spread.keys() <= sizes.keys():
        return dropped | {f for f in inside if share[f] >= RELABELLED_SHARE and len(inside[f]) > 1}
    if len(spread) < 2 or (rows <= FEW_ROWS and coverage < RELABELLED_SHARE):
        return dropped
    if cuts_across and coverage >= CUTTING_SHARE:
        return dropped | doubted
    if inside.keys() == doubted and coverage >= RELABELLED_SHARE:
        return dropped | doubted
    if not cuts_across and not divides and coverage <= CORRECTED_SHARE:
        return dropped
    if all(share[folder] == 1 for folder in doubted & inside.keys()) and vouched:
        return dropped
    if listed and spread.keys() <= set(listed):
        return dropped if any(folder in listed for folder in sizes) else dropped | doubted
    if any(folder in listed for folder in sizes):
        return dropped
    folders, labels = (", ".join(sorted(names)[:5]) for names in (doubted, spread))
    raise GraphshotError(
        f"It is unclear whether the folders ({folders}) are classes: {rows:,} of their files have "
        f"other labels ({labels}). Write every class that you want in a file, one a line, and pass "
        "it with --classes. The folders count as classes if you list them."
    )
