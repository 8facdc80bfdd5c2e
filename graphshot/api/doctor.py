"""What this machine can do, and what stands in the way. The findings hold no secret."""

import os
import platform
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.cache import cache_folder
from graphshot.pipeline.devices import count_cores, cuda_driver, find_gpus, first_line
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.files import LocalFiles, open_files
from graphshot.version import __version__

PACKAGES = ("torch", "openvino", "av", "transformers", "numpy", "zarr", "celery", "redis")
CODECS = ("h264", "hevc", "vp9", "av1", "mpeg4", "mpeg2video", "mjpeg")
LEAST_FREE_GB = 2
OLDEST_REDIS = 6
SECRET_NAMES = re.compile("KEY|SECRET|TOKEN|PASS|AUTH|CREDENTIAL")
URL_SECRETS = re.compile(r"(?<=://)\S*@|(?<=\w\?)\w[^\s=]*=\S+")


@dataclass(frozen=True)
class Finding:
    subject: str
    found: str
    fix: str = ""
    """Empty if nothing is wrong."""


Findings = Iterator[tuple[str, str]]
"""What was found, and its fix."""


def doctor(
    root: str | Path | None = None,
    *,
    backbone: str | None = None,
    store: str | Path | None = None,
    broker: str | None = None,
    device: str = "auto",
    report: Callable[[Finding], None] = lambda _: None,
) -> list[Finding]:
    """Check this machine, then time a few files of ``root``, or a made-up 720p video.

    ``report`` gets each finding as it is made, so that a crash does not lose the earlier ones.
    """
    checks: dict[str, Callable[[], Findings]] = {
        "Software": _software,
        "Devices": _devices,
        "Decoders": _decoders,
        "Cache": lambda: _folder(cache_folder("weights").parent, "set GRAPHSHOT_CACHE"),
        "Store": partial(_store, store),
        **({"Redis": partial(_redis, broker)} if broker else {}),
        "Timed run": partial(_timed_run, root, backbone, device),
    }
    findings = []
    for subject, check in checks.items():
        for texts in _outcomes(check):
            findings.append(Finding(subject, *(_redact(text, broker) for text in texts)))
            report(findings[-1])
    return findings


def _outcomes(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except GraphshotError as error:
        yield "failed", str(error)
    except OSError as error:
        yield "failed", f"{error}. Check the path, permissions and space."
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        yield "failed", f"{cause}. Reinstall graphshot; if that does not help, report this."


def _redact(text: str, broker: str | None) -> str:
    """Other programs' messages may quote an address or a key."""
    known = [value for name, value in os.environ.items() if SECRET_NAMES.search(name)]
    known += re.findall(r"://[^:]*:(.*)@", broker or "")
    for secret in sorted({*known, *map(unquote, known)}, key=len, reverse=True):
        text = text.replace(secret, "…") if len(secret) >= 8 else text  # Not a flag such as 1.
    text = re.sub(
        URL_SECRETS, lambda m: m[0] if m[0] in (":PASSWORD@", "[:PASSWORD@") else "…", text
    )
    return text.replace(f"{Path.home()}/", "~/")


def _software() -> Findings:
    yield f"graphshot {__version__}, Python {platform.python_version()}, {platform.platform()}", ""
    yield ", ".join(f"{name} {version(name)}" for name in PACKAGES), ""
    try:
        import libarchive  # noqa: F401
    except (OSError, AttributeError, TypeError):  # How ctypes fails without the library.
        yield "no libarchive", "Install it (Debian's libarchive13) for `extract --download`."


def _devices() -> Findings:
    from graphshot.pipeline.runtime import cpu

    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    bfloat16 = "with" if cpu.has_bfloat16() else "without"
    yield f"{count_cores()} cores of {cpu.processor()} {bfloat16} bfloat16, {gigabytes:.0f} GB", ""
    if driver := cuda_driver():
        yield f"NVIDIA driver for CUDA {driver}", ""
    if not (gpus := find_gpus()):
        hidden = "Check CUDA_VISIBLE_DEVICES and `nvidia-smi`, and give a container --gpus all."
        yield "no GPU", hidden if driver else ""
    for name, problem in gpus.items():
        if problem or name == "mps":
            yield f"{name} cannot be used" if problem else name, problem
        else:
            import torch

            card = torch.cuda.get_device_properties(name)
            yield f"{name}: {card.name}, {card.total_memory / 1e9:.0f} GB", ""


def _decoders() -> Findings:
    import ctypes

    import av

    missing = [name for name in CODECS if name not in av.codecs_available]
    fix = f"It lacks {', '.join(missing)}. Install the av wheel from PyPI." if missing else ""
    yield (
        f"FFmpeg {av.ffmpeg_version_info}: {', '.join(c for c in CODECS if c not in missing)}",
        fix,
    )
    if cuda_driver():
        try:
            ctypes.CDLL("libnvcuvid.so.1")
            yield "NVDEC's library", ""
        except OSError:
            fix = "Install libnvcuvid; in a container, add video to NVIDIA_DRIVER_CAPABILITIES."
            yield "no NVDEC, so the CPU decodes every video", fix


def _folder(folder: Path, remedy: str) -> Findings:
    existing = next(one for one in (folder, *folder.parents) if one.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        yield f"{folder} cannot be written ({error.strerror})", f"Change that, or {remedy}."
    else:
        free = shutil.disk_usage(existing).free / 1e9
        fix = f"Free some space, or {remedy}." if free < LEAST_FREE_GB else ""
        yield f"{folder} can be written, {free:.0f} GB free", fix


def _store(url: str | Path | None) -> Findings:
    files, found = open_files(store_url(url)), Store.find(store_url(url))
    with files.explaining_errors():
        yield f"{len(found.feature_sets())} feature sets" if found else "not made yet", ""
        if isinstance(files, LocalFiles):
            yield from _folder(Path(files.url), "pass another --store")
            if not found:
                return
        files.names("sets")
        probe = f"units/.doctor-{secrets.token_hex(8)}"
        try:
            guarded = files.swap(probe, None, b"1") and not files.swap(probe, None, b"2")
        finally:
            files.delete(probe)
    fix = "Publishing needs them. Upgrade the server, or use another --store."
    yield (
        (f"{files.url} takes conditional writes", "") if guarded else ("no conditional writes", fix)
    )


def _redis(url: str) -> Findings:
    import redis

    from graphshot.workers.broker import PREFIX, Broker

    broker, key = Broker(url), f"{PREFIX}doctor:{secrets.token_hex(8)}"
    # What the coordinator, the workers and Celery send.
    commands = ["INFO", "TIME", "EVAL return 0", "PUBLISH ? 1", "SET ? 1 EX 9", "HSET ? 1 1"]
    commands += ["RPUSH ? 1", "BRPOP ? 0.01", "SADD ? 1", "ZADD ? 1 1", "EXPIRE ? 9"]
    with broker.explaining_errors():
        refused = {}
        for command in commands:
            try:
                broker.client.execute_command(*command.replace("?", key).split())
                broker.client.delete(key)
            except redis.ResponseError as error:
                refused[command.split()[0]] = first_line(error)
        about = {} if refused.pop("INFO", "") else broker.client.info()
        number = str(about.get("redis_version", "of unknown version"))
        old = about and int(number.partition(".")[0]) < OLDEST_REDIS
        yield f"{broker.address}, Redis {number}", f"Use {OLDEST_REDIS} or later." if old else ""
        if refused:
            fix = f"Give it free memory, and this user the keys and channels {PREFIX}*."
            yield f"it refuses {', '.join(refused)} ({next(iter(refused.values()))})", fix
        if about.get("maxmemory") and (policy := about["maxmemory_policy"]) != "noeviction":
            yield f"it may drop jobs ({policy})", "Set maxmemory-policy noeviction."
        versions = [worker.version for worker in broker.workers()]
    others = ", ".join(sorted({*versions} - {__version__}))
    yield f"{len(versions)} workers", f"Some run {others}. Install one version." if others else ""


def _timed_run(root: str | Path | None, backbone: str | None, device: str) -> Findings:
    from graphshot.api.stages import time_stages

    yield from ((line, "") for line in time_stages(root, backbone, device).describe())
