"""Which files are videos and which are images."""

import re
from collections.abc import Sequence
from pathlib import Path

MOTION_JPEG_SUFFIXES = (".mjpeg", ".mjpg")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".asf", ".flv", ".ogv", ".3gp", ".gif", ".mxf", ".vob", ".dv", ".y4m", ".h264"),
    *(".h265", ".hevc", ".264", ".265", ".m1v", ".m2v", ".m2t", ".mpe", ".tod", ".3g2", ".f4v"),
    *(".qt", ".divx", ".rm", ".rmvb", ".ivf", ".nut", ".wtv", ".dav", *MOTION_JPEG_SUFFIXES),
)
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic"),
    *(".heif", ".ppm", ".pgm", ".jp2", ".jpe", ".mpo", ".apng", ".hif", ".pbm", ".pnm", ".pfm"),
    *(".j2k", ".jpx", ".tga", ".pcx", ".psd", ".qoi", ".sgi", ".dds"),
)
# Listed so that they fail with a reason: someone who brings them expects an answer.
AUDIO_SUFFIXES = (".mp3", ".wav", ".m4a", ".flac", ".aac")
CAMERA_RAW = "camera raw is not supported; export it as JPEG or TIFF"
UNSUPPORTED = {
    CAMERA_RAW: (
        *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
        *(".rw2", ".rwl", ".pef", ".srw", ".x3f", ".3fr", ".iiq", ".erf", ".kdc", ".mrw", ".gpr"),
        ".raw",
    ),
    "this image format is not supported; export it as PNG or TIFF": (
        *(".jxl", ".jxr", ".exr", ".hdr", ".dpx", ".svg", ".eps", ".xcf", ".dcm", ".dicom", ".nii"),
        *(".nii.gz", ".fits", ".czi", ".nd2", ".lif", ".svs", ".ndpi", ".ico"),
    ),
    "this video format is not supported; convert it to H.264": (
        *(".braw", ".r3d", ".crm", ".ari", ".cine", ".seq", ".swf"),
    ),
}

IMAGE_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|P[1-6f]\s+[#\d]|8BPS|qoif"
    rb"|\0\0\0\x0cjP  |\xff\x4f\xff\x51|....ftyp(avi[fs]|hei[cxms]|hev[cx]|m[is]f1)",
    re.DOTALL,
)
VIDEO_SIGNATURE = re.compile(
    rb"....(ftyp(?!M4[ABP])|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |GIF8[79]a|FLV\x01|\x30\x26\xb2"
    rb"|\0\0\x01[\xb3\xba]|\0\0\0\x01(\x67|\x40\x01)|(....)?(?=G.\0|G@)(G.{187}(....)?){4}"
    rb"|OggS.{24,25}theora|YUV4MPEG2|DKIF|DHAV",
    re.DOTALL,
)
SIGNATURE_BYTES = 1024


def is_image(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES)


def is_media(path: str) -> bool:
    """Whether the ending is one that is read."""
    return path.lower().endswith(VIDEO_SUFFIXES + IMAGE_SUFFIXES + AUDIO_SUFFIXES)


def why_unsupported(path: str) -> str | None:
    """The reason to give for a picture or video whose ending is not read."""
    return next((why for why, ends in UNSUPPORTED.items() if path.lower().endswith(ends)), None)


def holds_media(path: Path) -> bool:
    """Whether a file with an unknown ending, or none, starts as an image or a video does."""
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return False
        with path.open("rb") as file:
            head = file.read(SIGNATURE_BYTES)
    except OSError:
        return False
    return bool(IMAGE_SIGNATURE.match(head) or VIDEO_SIGNATURE.match(head))


def mostly_videos(paths: Sequence[str]) -> bool:
    return sum(path.lower().endswith(VIDEO_SUFFIXES) for path in paths) >= sum(map(is_image, paths))
