"""Where the live blocks lie, and the gaps between them, in a bounded number of pieces.

The address space is nearly all empty, so its regions are laid end to end. A region is a cache's
segment or, with no cache, a run of blocks that lie near each other.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from vramlab.analysis.memory.history import Block
from vramlab.results.memory import AddressMap

_NEAR = 64 << 20
_PADDING = 512  # a smaller gap is only alignment


class _Region:
    def __init__(self, address: int, end: int, can_grow: bool = False) -> None:
        self.address, self.end, self.can_grow = address, end, can_grow
        self.blocks: list[Block] = []

    def gaps(self) -> Iterator[int]:
        reached = self.address
        for block in self.blocks:
            yield block.address - reached
            reached = block.address + block.bytes
        yield self.end - reached


def _segment_regions(segments: list[Block]) -> list[_Region]:
    regions: list[_Region] = []
    for segment in sorted(segments):
        last = regions[-1] if regions else None
        if last and last.can_grow and segment.is_mapping and last.end == segment.address:
            last.end += segment.bytes
        else:
            end = segment.address + segment.bytes
            regions.append(_Region(segment.address, end, segment.is_mapping))
    return regions


def _regions(blocks: list[Block], segments: list[Block]) -> list[_Region]:
    inside = _segment_regions(segments)
    outside: list[_Region] = []
    near = 0 if segments else max(_NEAR, 2 * max((block.bytes for block in blocks), default=0))
    index = reached = 0
    for block in sorted(blocks):
        end = block.address + block.bytes
        while index < len(inside) and inside[index].end <= block.address:
            index += 1
        overlaps = block.address < reached  # an array's handle is not an address
        home = inside[index] if index < len(inside) else None
        if overlaps or not home or block.address < home.address or end > home.end:
            if not outside or not 0 <= block.address - outside[-1].end <= near:
                outside.append(_Region(block.address, end))
            home = outside[-1]
            home.end = end
        home.blocks.append(block)
        reached = end
    return sorted(inside + outside, key=lambda region: region.address)


def _piece(group: list[tuple[int, Block]], holder_of: Mapping[int, int]) -> tuple[int, ...]:
    shares = Counter[int]()
    for _, block in group:
        shares[holder_of.get(block.origin, -1)] += block.bytes
    (start, first), (offset, last) = group[0], group[-1]
    holder = shares.most_common(1)[0][0]
    return start, offset + last.bytes - start, shares.total(), len(group), holder, first.address


def address_map(
    blocks: list[Block], segments: list[Block], holder_of: Mapping[int, int], detail: int
) -> AddressMap:
    """`holder_of` numbers the origins. Neighbours within 1/`detail` of the whole are one piece."""
    regions = _regions(blocks, segments)
    whole = sum(region.end - region.address for region in regions)
    least, offset = whole // detail, 0
    groups: list[list[tuple[int, Block]]] = []
    starts: list[int] = []
    for region in regions:
        if not starts or offset - starts[-1] >= least:
            starts.append(offset)
        for block in region.blocks:
            at = offset + block.address - region.address
            if not groups or at + block.bytes - groups[-1][0][0] > least:
                groups.append([])
            groups[-1].append((at, block))
        offset += region.end - region.address
    gaps = [gap for region in regions for gap in region.gaps() if gap >= _PADDING]
    pieces = [_piece(group, holder_of) for group in groups]
    columns = [[piece[index] for piece in pieces] for index in range(6)]
    return {
        "of_segments": bool(segments),
        "span_bytes": whole,
        "regions": len(regions),
        "region_starts": starts,
        "gaps": len(gaps),
        "gap_bytes": sum(gaps),
        "largest_gap_bytes": max(gaps, default=0),
        "pieces": {
            "offset": columns[0],
            "span": columns[1],
            "bytes": columns[2],
            "count": columns[3],
            "holder": columns[4],
            "address": columns[5],
        },
    }
