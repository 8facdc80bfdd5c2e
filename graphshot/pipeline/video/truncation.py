"""Telling a file that was cut off from one whose header merely miscounts its frames.

Decoders treat an early end as a normal one. Most containers, though, state their size in bytes.
"""

import os
import re
from pathlib import Path
from typing import BinaryIO

MATROSKA = b"\x1a\x45\xdf\xa3"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
MPEG_PACK = b"\0\0\1\xba"
MPEG_PACKET = re.compile(b"\0\0\1[\xbb-\xef](..)", re.DOTALL)
ISO_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")


def is_cut_off(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4 * 188)
        size = file.seek(0, os.SEEK_END)
        if head.startswith(b"GIF8"):
            file.seek(max(0, size - 256))
            return b"\0;" not in file.read().rstrip(b"\0\r\n")[-2:]
        if head.startswith(MATROSKA):
            return _segment_end(head) > size
        if head.startswith(MPEG_PACK):
            file.seek(max(0, size - 2**17))
            return _overruns(file.read().rpartition(MPEG_PACK)[2])
        for packet, sync in ((188, 0), (192, 4)):  # Transport streams come in whole packets.
            if head[sync::packet] == b"GGGG":
                return size % packet != 0
        position = 0
        while position < size and (length := _chunk_length(file, position)):
            position += length
        return position > size


def _chunk_length(file: BinaryIO, position: int) -> int:
    """The length of the top-level AVI chunk or MP4 box here; 0 if it is not stated."""
    file.seek(position)
    header = file.read(16)
    if header.startswith(b"RIFF"):
        length = int.from_bytes(header[4:8], "little")
        return 0 if length in (0, 0xFFFFFFFF) else length + 8
    if header[4:8] in ISO_BOXES:
        length = int.from_bytes(header[:4])
        return int.from_bytes(header[8:]) if length == 1 else length
    return 0


def _segment_end(head: bytes) -> int:
    before, _, after = head.partition(MATROSKA_SEGMENT)
    if not after:
        return 0
    width = max(1, 9 - after[0].bit_length())
    unknown = (1 << 7 * width) - 1  # Live recordings set every bit.
    length = int.from_bytes(after[:width]) & unknown
    return 0 if length == unknown else len(before) + len(MATROSKA_SEGMENT) + width + length


def _overruns(pack: bytes) -> bool:
    """Whether the last packet of an MPEG program stream's last pack is incomplete."""
    end = 0
    while packet := MPEG_PACKET.search(pack, end):
        end = packet.end() + int.from_bytes(packet[1])
    return end > len(pack)
