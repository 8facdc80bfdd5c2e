"""Telling a file that was cut off from one whose header merely miscounts its frames.

Decoders treat an early end as a normal one. Most containers, though, state their size in bytes.
A download that stopped may also have its full size, with zeros in place of the rest.
"""

import os
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

import av

MATROSKA = b"\x1a\x45\xdf\xa3"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
ASF = b"\x30\x26\xb2\x75"
MXF = b"\x06\x0e\x2b\x34\x02\x05"
FLV_SIZE = re.compile(b"\0\x08filesize\0(.{8})", re.DOTALL)
MPEG_PACK, MPEG_END, MPEG_FILLER = b"\0\0\1\xba", b"\0\0\1\xb9", 0xBE
MPEG_PACKET = re.compile(b"\0\0\1[\xbb-\xef](..)", re.DOTALL)
NULL_PACKET = b"\x1f\xff"
ISO_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
PADDING_BYTES = 1024  # Fewer zeros at the end mean nothing.
OWN_ZEROS = 8  # So many of them may belong to the last packet.
BLOCK_BYTES = 2**17


def is_cut_off(
    file: BinaryIO, demux: Callable[[], av.container.InputContainer], pulse: Callable[[], None]
) -> bool:
    head = file.read(4096)
    size = file.seek(0, os.SEEK_END)
    filled = _before_zeros(file, size, pulse)
    padded = size - filled >= PADDING_BYTES
    end = _stated_end(file, head, filled if padded else size, padded)
    if end > size:
        return True
    if not padded or end <= filled + OWN_ZEROS:
        return False
    if head.startswith((MATROSKA, ASF, MXF, b"RIFF", b"FLV")) or head[4:8] in ISO_BOXES:
        # The zeros may be silence, black frames or spare room.
        with suppress(av.FFmpegError), demux() as container:
            return _lacks_frames(container, filled, pulse)
    return True


def _before_zeros(file: BinaryIO, end: int, pulse: Callable[[], None]) -> int:
    while end:
        start = file.seek(max(0, end - BLOCK_BYTES))
        if (block := file.read(end - start)) != bytes(len(block)):
            return start + len(block.rstrip(b"\0"))
        end = start
        pulse()
    return 0


def _stated_end(file: BinaryIO, head: bytes, size: int, padded: bool) -> float:
    """Where the file should end, by its header or by the last packet before ``size``."""
    start = file.seek(max(0, size - BLOCK_BYTES))
    tail = file.read(size - start)
    if head.startswith(b"GIF8"):
        return 0 if tail.rstrip(b"\0\r\n").endswith(b"\0;") else float("inf")
    if head.startswith(MATROSKA):
        return _segment_end(head)
    if head.startswith(ASF):  # A header object, then the data object. Each states its length.
        data = min(size, int.from_bytes(head[16:24], "little"))
        file.seek(data + 16)
        return data + int.from_bytes(file.read(8), "little")
    if head.startswith(MXF):  # The first partition points to the footer.
        fields = 17 + (head[16] & 0x7F if head[16:17] > b"\x7f" else 0)
        return int.from_bytes(head[fields + 24 : fields + 32])
    if head.startswith(b"FLV"):
        stated = FLV_SIZE.search(head)
        return struct.unpack(">d", stated[1])[0] if stated else 0
    if head.startswith(b"OggS"):  # A page lists the lengths of its segments.
        page = tail.rfind(b"OggS\0")
        count = int.from_bytes(tail[page + 26 : page + 27])
        return start + page + 27 + count + sum(tail[page + 27 : page + 27 + count])
    if head.startswith(MPEG_PACK):
        return start + _program_end(tail, padded)
    for length, sync in ((188, 0), (192, 4)):  # Transport streams come in whole packets.
        if head[sync::length].startswith(b"GGGG"):
            last = tail[sync - 1 - (size - 1) % length :]
            return float("inf") if padded and _is_mid_frame(last) else size + -size % length
    position = 0
    while position < size and (length := _chunk_length(file, position)):
        position += length
    return position


def _program_end(tail: bytes, padded: bool) -> float:
    """The end of an MPEG program stream's last packet. A finished one fills up its last pack."""
    end, finished = max(0, tail.rfind(MPEG_PACK)), False
    while packet := MPEG_PACKET.search(tail, end):
        end, finished = packet.end() + int.from_bytes(packet[1]), packet[0][3] == MPEG_FILLER
    return float("inf") if padded and not (finished or tail.endswith(MPEG_END)) else end


def _is_mid_frame(packet: bytes) -> bool:
    """In a transport stream, a frame's last packet has stuffing and a table's is its first."""
    _, start, _, stuffing = packet.ljust(4, b"\0")[:4]
    return not (stuffing & 0x20 or start & 0x40 or packet[1:3] == NULL_PACKET)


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


def _lacks_frames(
    container: av.container.InputContainer, filled: int, pulse: Callable[[], None]
) -> bool:
    """Whether compressed frames lie in the zeros, or the streams end before they should."""
    end = 0.0
    for packet in container.demux():
        pulse()
        codec = packet.stream.codec_context if packet.stream else None
        compressed = codec and codec.type == "video" and codec.name != "rawvideo"
        if compressed and (packet.pos or 0) + packet.size > filled + PADDING_BYTES // 4:
            return True
        ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
        end = max(end, ticks * float(packet.time_base or 0))
    stated = (container.duration or 0) / av.time_base
    return stated - end > min(0.1 + stated / 50, 1)  # Headers are often a few frames out.
