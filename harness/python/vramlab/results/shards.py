"""A sweep or a check that is divided among machines."""

from typing import TypedDict


class _ShardOptional(TypedDict, total=False):
    merged: list[int]  # the shards that are present, if some are missing


class Shard(_ShardOptional):
    index: int
    count: int


def shard_row(shard: tuple[int, int] | None) -> Shard | None:
    return {"index": shard[0], "count": shard[1]} if shard else None


def is_one_shard(shard: Shard | None) -> bool:
    return shard is not None and "merged" not in shard


def missing_shards(shard: Shard | None) -> list[int]:
    """Of shards that have been merged; at most the first 9,999 are looked for."""
    if not shard or "merged" not in shard:
        return []
    return sorted(set(range(1, min(shard["count"], 9999) + 1)) - set(shard["merged"]))


def describe_missing_shards(shard: Shard) -> str:
    names = (f"{index}/{shard['count']}" for index in missing_shards(shard)[:20])
    return f"these shards are missing: {', '.join(names)}"


def own_obstacles(obstacles: list[str], shard: Shard | None) -> list[str]:
    """Without the one that merging adds for missing shards."""
    added = describe_missing_shards(shard) if shard else None
    return [text for text in obstacles if text != added]
