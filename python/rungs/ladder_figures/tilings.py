"""How rungs 3 to 11 divide a block's tiles among its threads, for row-major A and B at 4096."""

from collections.abc import Sequence
from typing import NamedTuple

from rungs.ladder_figures.sources import Source

WARP = 32


class Part(NamedTuple):
    """The elements of a tile that lie in one of these rows and in one of these columns."""

    rows: Sequence[int]
    cols: Sequence[int]

    def __str__(self) -> str:
        return f"{len(self.rows)} x {len(self.cols)}"

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.cols)

    @property
    def bytes_for_each_fma(self) -> float:
        """At each k, a part of C needs a float for each of its rows and each of its columns."""
        return 4 * (len(self.rows) + len(self.cols)) / self.size


class Copy(NamedTuple):
    """The threads lie over a tile in rows of `lanes`, and each moves `vector` floats at a time."""

    lanes: int
    vector: int


class Tiling(NamedTuple):
    m: int
    n: int
    k: int
    copying_threads: int
    copy_a: Copy
    copy_b: Copy
    warp: Part  # of C, for the first warp, or in rung 11 the first warpgroup
    unit: Part  # for its first thread, or on tensor cores its first MMA
    mma_k: int = 0
    is_packed: bool = False  # B then lies in memory as its transpose


def groups(size: int, width: int, stride: int) -> list[int]:
    return [index for index in range(size) if index % stride < width]


def corner(rows: int, cols: int) -> Part:
    return Part(range(rows), range(cols))


def copied_by_first(count: int, threads: int, copy: Copy, rows: int, cols: int) -> Part:
    """What the first `count` of the threads copy, of a tile as it lies in global memory."""
    return Part(
        groups(rows, max(count // copy.lanes, 1), threads // copy.lanes),
        groups(cols, min(count, copy.lanes) * copy.vector, copy.lanes * copy.vector),
    )


def tiled() -> Tiling:
    tile = Source("ladder/03_tiled.cu").constant("TILE")
    copy = Copy(tile, 1)
    return Tiling(tile, tile, tile, tile**2, copy, copy, corner(WARP // tile, tile), corner(1, 1))


def interleaved(name: str, vector: int) -> Tiling:
    source = Source(name)
    tile, k = source.constant("TILE"), source.constant("BLOCK_K")
    across = tile // source.constant("THREAD_TILE")
    own = groups(tile, vector, across * vector)
    warp = Part(groups(tile, WARP // across * vector, across * vector), range(tile))
    copies = Copy(k // vector, vector), Copy(tile // vector, vector)
    return Tiling(tile, tile, k, across**2, *copies, warp, Part(own, own))


def register_blocked() -> Tiling:
    return interleaved("ladder/04_register_blocked.cu", 1)


def vectorized() -> Tiling:
    return interleaved("ladder/05_vectorized.cu", 4)


def async_copies(threads: int, k: int) -> tuple[Copy, Copy]:
    """As in device/sm80/shared_tile.cuh."""
    return Copy(8, 1), Copy(max(threads // k, 8), 4)


def warp_tiled(thread_tile: list[int], down: int, across: int, k: int, threads: int) -> Tiling:
    """As in device/warp_tile.cuh, whose lanes lie 4 down by 8 across."""
    rows, cols = 4 * thread_tile[0], 8 * thread_tile[1]
    thread = Part(groups(rows, 4, 16), groups(cols, 4, 32))
    copies = async_copies(threads, k)
    return Tiling(down * rows, across * cols, k, threads, *copies, corner(rows, cols), thread)


def all_warps_copy(name: str) -> Tiling:
    source = Source(name)
    down, across, k = map(source.constant, ("WARPS_DOWN", "WARPS_ACROSS", "BLOCK_K"))
    return warp_tiled(source.arguments("WarpTile"), down, across, k, WARP * down * across)


def pipelined() -> Tiling:
    return all_warps_copy("ladder/06_pipelined.cu")


def software_pipelined() -> Tiling:
    tiling = all_warps_copy("ladder/07_software_pipelined.cu")
    return tiling._replace(copy_a=Copy(tiling.k // 4, 4))  # as in device/register_stage.cuh


def warp_specialized() -> Tiling:
    source = Source("ladder/08_warp_specialized.cu")
    *thread_tile, across, _ = source.arguments("Block")
    warps, k, threads = map(source.constant, ("CONSUMER_WARPS", "BLOCK_K", "PRODUCERS"))
    return warp_tiled(thread_tile, warps // across, across, k, threads)


def fp64_mma() -> Tiling:
    source = Source("ladder/09_fp64_mma.cu")
    m, n = source.arguments("Block")
    warps, k, threads = map(source.constant, ("CONSUMER_WARPS", "BLOCK_K", "PRODUCERS"))
    cols = Source("device/sm90/fp64_tile.cuh").constant("WARP_N")
    warp = corner(m * n // (warps * cols), cols)
    mma = Part(range(16), groups(cols, 1, 4))  # that header permutes an MMA's columns
    return Tiling(m, n, k, threads, *async_copies(threads, k), warp, mma, 8)


def split_mma() -> Tiling:
    sizes = Source("split/estimate.h")
    tile, k = sizes.constant("RUNGS_SPLIT_TILE"), sizes.constant("RUNGS_SPLIT_BLOCK_K")
    threads = WARP * Source("ladder/10_split_mma.cu").constant("WARPS")
    copy, warp = Copy(k // 4, 4), corner(tile // 2, tile // 2)
    return Tiling(tile, tile, k, threads, copy, copy, warp, corner(16, 8), 16, is_packed=True)


def split_fp16() -> Tiling:
    tiling = split_mma()
    warpgroups = Source("ladder/11_split_fp16.cu").constant("CONSUMER_WARPS") // 4
    part, whole = corner(tiling.m // warpgroups, tiling.n), Copy(1, tiling.k)
    return tiling._replace(copying_threads=1, copy_a=whole, copy_b=whole, warp=part, unit=part)
