"""What Pillow does not tell of an image's header, or stumbles over."""

import re

from graphshot.pipeline.tones import HLG, PQ

JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG"
COLOUR_TAG = re.compile(rb"colrprof|colrnclx\0\x09\0(.)|cICP\x09(.)", re.DOTALL)
PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
JPEG_NOTES = {*range(0xE0, 0xF0), 0xFE} - {0xE1, 0xEE}  # All but the rotation and colour space.


def hdr_transfer(head: bytes) -> int | None:
    """PQ or HLG, if the start of a PNG, HEIF or AVIF file says so. Pillow does not tell."""
    tag = COLOUR_TAG.search(head)
    transfer = ord(tag[1] or tag[2] or b"\0") if tag else None
    # Beside a gain map ("tmap") the picture itself is an ordinary one.
    return transfer if transfer in (PQ, HLG) and b"tmap" not in head else None


def is_deep_colour_png(head: bytes) -> bool:
    """Pillow keeps only the upper 8 of these 16 bits."""
    return head.startswith(PNG) and head[24:26] in (b"\x10\2", b"\x10\4", b"\x10\6")


def strip_metadata(data: bytes) -> bytes:
    """A PNG or JPEG without the parts that a viewer would skip if they were damaged."""
    position = 8 if data.startswith(PNG) else 2
    kept = [data[:position]]
    while header := data[position : position + 8]:
        if data.startswith(PNG):
            length, needed = 12 + int.from_bytes(header[:4]), header[4:] in PNG_PICTURE_CHUNKS
        elif data.startswith(JPEG) and header[1:2] not in b"\xda":  # Before the first scan.
            length, needed = 2 + int.from_bytes(header[2:4]), header[1] not in JPEG_NOTES
        else:
            length, needed = len(data), True
        if needed:
            kept.append(data[position : position + length])
        position += length
    return b"".join(kept)
