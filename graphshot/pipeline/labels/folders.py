"""Whether folders are classes, judged by the labels that people gave to files inside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from graphshot.errors import GraphshotError

SOURCE_NAME = re.compile(
    r"(cam(era)?|day|night|week|site|station|batch|session|card|dis[ck]|folder|trip)"
    r"([ _-]*\d+|[ _-]+[a-z])|\d{4}[ _.-]?[01]\d[ _.-]?[0-3]\d.*|\d{3}(canon|media|gopro|apple)"
    r"|images|imgs|videos|clips|frames|files|data|dcim|inbox|unsorted",
    re.IGNORECASE,
)
FEW_ROWS, CORRECTED_SHARE, CUTTING_SHARE, RELABELLED_SHARE = 3, 0.1, 0.15, 0.5


class UnclearFoldersError(GraphshotError):
    def __init__(self, message: str, folders: Collection[str] = ()) -> None:
        super().__init__(message)
        self.folders = sorted(folders)


def folders_that_are_no_classes(
    sizes: Mapping[str, int],
    given: Sequence[tuple[str, Collection[str]]],
    listed: Collection[str],
) -> set[str]:
    """``sizes`` counts each folder's files, and ``given`` has each labelled file's folder and
    labels. ``listed`` are the classes that the user has named.
    """
    sources = {folder for folder in sizes if SOURCE_NAME.fullmatch(folder) and folder not in listed}
    agreeing = [not sources.isdisjoint(names) for folder, names in given if folder in sources]
    dropped = sources if 2 * sum(agreeing) < len(agreeing) else set()

    uses = Counter(name for _, names in given for name in names)
    disputes = Counter(folder for folder, names in given if folder not in names)
    # A folder is a class if its name serves as a label, and not only in a stray row.
    vouched = {f for f in sizes.keys() - dropped if f in listed or 2 * uses[f] > disputes[f]}
    doubted = sizes.keys() - dropped - vouched
    inside: dict[str, Counter[str]] = defaultdict(Counter)
    for folder, names in given:
        if folder in doubted and folder not in names:
            inside[folder].update(names)
    rows = sum(disputes[folder] for folder in inside)
    spread = Counter(name for counts in inside.values() for name in counts)
    if rows < 2 or len(spread) < 2:
        return dropped

    coverage = rows / sum(sizes[folder] for folder in doubted)
    cut_across = sum(folders > 1 for folders in spread.values()) > 1
    divide = any(sum(n > 1 for n in counts.values()) > 1 for counts in inside.values())
    if len(sizes) == 1 or (cut_across and coverage >= CUTTING_SHARE):
        return dropped | doubted
    if inside.keys() == doubted and coverage >= RELABELLED_SHARE:
        return dropped | doubted
    if len(vouched) > len(doubted) + 1 or spread.keys() <= sizes.keys():
        sorted_out = {f for f in inside if disputes[f] >= RELABELLED_SHARE * sizes[f]}
        return dropped | {folder for folder in sorted_out if len(inside[folder]) > 1}
    if rows <= FEW_ROWS or (not cut_across and not divide and coverage <= CORRECTED_SHARE):
        return dropped
    if spread.keys() <= set(listed):
        return dropped | doubted
    if vouched and all(disputes[folder] == sizes[folder] for folder in inside):
        return dropped
    folders, labels = (", ".join(sorted(names)[:5]) for names in (doubted, spread))
    raise UnclearFoldersError(
        f"It is unclear whether the folders ({folders}) are classes: {rows:,} of their files have "
        f"other labels ({labels}). Write every class that you want in a file, one a line, and pass "
        "it with --classes. The folders count as classes if you list them.",
        doubted,
    )
