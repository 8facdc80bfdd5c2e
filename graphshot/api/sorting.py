"""Copying files into a folder for each answer.

A link would share its bytes with the original, so that editing one changed both.
"""

import filecmp
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from graphshot.api.answers import Prediction
from graphshot.errors import BadFileError
from graphshot.pipeline.items import Failure, content_hash
from graphshot.trainer.timeline import UNSURE

UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
LONGEST_STEM_BYTES = 200


def sort_files(
    predictions: Sequence[Prediction], classes: Sequence[str], root: Path
) -> list[Failure]:
    """Nothing is moved or overwritten, and a second run adds nothing. Returns what failed."""
    folders = _folder_names(classes)
    numbers: dict[Path, Iterator[int]] = defaultdict(lambda: count(1))
    failed = []
    for prediction in predictions:
        source = Path(prediction.path)
        for name in [UNSURE] if prediction.unsure else map(folders.__getitem__, prediction.present):
            folder = root / name
            try:
                folder.mkdir(parents=True, exist_ok=True)
                if not folder.samefile(source.parent):
                    _copy(source, folder, numbers[folder / source.name])
            except OSError as error:
                reason = f"cannot be copied into {folder} ({error.strerror})"
                failed.append(Failure(prediction.path, reason))
    return failed


def cut_segments(
    predictions: Sequence[Prediction], classes: Sequence[str], root: Path
) -> list[Failure]:
    """Cut each labelled segment into its class's folder. A picture is copied whole."""
    from graphshot.pipeline.video.cutting import cut_clips

    folders = _folder_names(classes)
    pictures = [one for one in predictions if one.segments and not one.segments[-1].end]
    failed = sort_files(pictures, classes, root)
    for prediction in predictions:
        source = Path(prediction.path)
        try:
            # The hash keeps apart two cameras' files of one name, and lets a rerun skip its work.
            stem = f"{_shortened(source.stem)} {content_hash(source)[:6]}"
            stretches = {
                root / folders[s.label] / f"{stem} {s.start:.2f}-{s.end:.2f}.mp4": (s.start, s.end)
                for s in prediction.segments
                if s.label in folders and s.end
            }
            if new := {path: seconds for path, seconds in stretches.items() if not path.exists()}:
                cut_clips(source, new)
        except (OSError, BadFileError) as error:
            failed.append(Failure(prediction.path, f"cannot be cut into {root} ({error})"))
    return failed


def _folder_names(classes: Sequence[str]) -> dict[str, str]:
    """Names that any system accepts, and that differ even where case and accents are folded."""
    taken, folders = {UNSURE}, {}
    for name in sorted(classes, key=lambda name: (bool(UNSAFE.search(name)), name)):
        safe = UNSAFE.sub("_", _shortened(name))
        safe = f"_{safe}" if WINDOWS_DEVICE.fullmatch(safe) or not safe else safe
        for number in count(1):
            folders[name] = safe if number == 1 else f"{safe} ({number})"
            if (folded := unicodedata.normalize("NFC", folders[name].casefold())) not in taken:
                taken.add(folded)
                break
    return folders


def _copy(source: Path, folder: Path, numbers: Iterator[int]) -> None:
    for number in numbers:
        numbered = f"{_shortened(source.stem)} ({number}){source.suffix}"
        target = folder / (source.name if number == 1 else numbered)
        try:
            target.touch(exist_ok=False)  # Claims the name, or fails if anything has it.
        except FileExistsError:
            if target.is_file() and filecmp.cmp(source, target, shallow=False):
                return
            continue
        try:
            shutil.copy2(source, target)
        except BaseException:
            target.unlink()
            raise
        return


def _shortened(name: str) -> str:
    return name.encode(errors="replace")[:LONGEST_STEM_BYTES].decode(errors="ignore")
