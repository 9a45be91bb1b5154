"""Avro's variable-length integers. The short ones, which are nearly all, come from tables."""

_TWO_BYTES = 1 << 14
_LAST = [bytes([n]) if n < 128 else bytes([n & 127 | 128, n >> 7]) for n in range(_TWO_BYTES)]
_NOT_LAST = [bytes([n & 127 | 128, n >> 7 | 128]) for n in range(_TWO_BYTES)]


def write_long(number: int) -> bytes:
    zigzag = number << 1 ^ number >> 63
    written = b""
    while zigzag >= _TWO_BYTES:
        written += _NOT_LAST[zigzag % _TWO_BYTES]
        zigzag >>= 14
    return written + _LAST[zigzag]


class _Sizes(dict[int, bytes]):
    """The encodings of small numbers. Others are worked out each time."""

    def __missing__(self, size: int) -> bytes:
        return write_long(size)


SIZES = _Sizes({size: write_long(size) for size in range(2048)})
"""`write_long` as a dictionary, which spares a call."""

SHORT_SIZES = [byte >> 1 if byte < 128 and byte % 2 == 0 else None for byte in range(256)]
"""By its first byte, a size that needs no other."""


def read_long(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    zigzag = shift = 0
    for byte in data[at : at + 9]:
        zigzag |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return zigzag >> 1 ^ -(zigzag & 1), at + shift // 7
    raise ValueError("a number is cut off or has over 63 bits")


def read_size(data: bytes, at: int) -> tuple[int, int]:
    size, end = read_long(data, at)
    if size < 0:
        raise ValueError("a size is negative")
    return size, end
