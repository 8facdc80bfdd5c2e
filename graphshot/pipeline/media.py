"""Which files are videos and which are images."""

from collections.abc import Sequence

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".asf", ".flv", ".ogv", ".3gp", ".gif", ".mxf", ".vob", ".dv", ".y4m", ".h264"),
)
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif", ".heic"),
    *(".heif", ".ppm", ".pgm", ".jp2"),
)
# Listed so that they fail with a reason: someone who brings them expects an answer.
AUDIO_SUFFIXES = (".mp3", ".wav", ".m4a", ".flac", ".aac")


def is_image(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES)


def is_media(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES + IMAGE_SUFFIXES + AUDIO_SUFFIXES)


def mostly_videos(paths: Sequence[str]) -> bool:
    return 2 * sum(map(is_image, paths)) <= len(paths)
