"""Moves over windows and samples of images."""

from typing import Any

import numpy as np

from draft import Draft


def window(d: Draft, rank: int) -> dict[str, Any]:
    taps = d.several(rank, 1, 4)
    fields: dict[str, Any] = {"kernel_shape": taps, "strides": d.several(rank, 1, 3)}
    if d.chance(0.2):
        return fields | {"auto_pad": "VALID"}
    pads = [d.between(0, size - 1) for size in taps * 2]
    return fields | {"pads": pads, "dilations": d.several(rank, 1, d.one_of(1, 2))}


def convolution(d: Draft) -> None:
    x = d.floats(3, 4, 4, 5)
    fields, groups = window(d, x.sample.ndim - 2), d.one_of(1, 1, x.shape[1])
    outputs = groups * d.one_of(1, 2, 5 if groups > 1 else 24)
    weight = d.weight(outputs, x.shape[1] // groups, *fields["kernel_shape"])
    op = "Conv"
    if d.chance(0.3):
        op, fields = "com.microsoft.FusedConv", fields | {"activation": d.one_of("Relu", "Tanh")}
    d.keep(d.node(op, x, weight, d.weight(outputs), group=groups, **fields))


def transposed_convolution(d: Draft) -> None:
    x = d.floats(3, 4, 4, 5)
    fields, groups = window(d, x.sample.ndim - 2), d.one_of(1, 1, x.shape[1])
    outputs = d.one_of(1, 2, 3 if groups > 1 else 16)
    if d.chance():
        fields["output_padding"] = [d.between(0, stride - 1) for stride in fields["strides"]]
    operands = [d.weight(x.shape[1], outputs, *fields["kernel_shape"]), d.weight(groups * outputs)]
    d.keep(d.node("ConvTranspose", x, *operands[: d.between(1, 2)], group=groups, **fields))


def pool_with_indices(d: Draft) -> None:
    x = d.floats(3, 4, 5, exact=True)
    taps = [d.between(1, min(3, size)) for size in x.shape[2:]]
    fields = {"kernel_shape": taps, "strides": d.several(len(taps), 1, 3)}
    pads = [d.between(0, size - 1) for size in taps * 2]
    results = d.nodes("MaxPool", [x], 2, pads=pads, storage_order=d.between(0, 1), **fields)
    d.keep(*results, exact=True)


def resize(d: Draft) -> None:
    x, mode = d.floats(4), d.one_of("nearest", "linear", "cubic")
    mapping = d.one_of("half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners")
    fields: dict[str, Any] = {"mode": mode, "coordinate_transformation_mode": mapping}
    if mode == "nearest":
        fields["nearest_mode"] = d.one_of(
            "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"
        )
    if mode == "cubic":
        fields |= {"cubic_coeff_a": d.one_of(-0.5, -0.75), "exclude_outside": d.between(0, 1)}
    if d.chance():
        sizes = d.constant(d.several(2, 2, 20))
        leading = d.node("Shape", x, end=2)
        d.keep(d.node("Resize", x, "", "", d.node("Concat", leading, sizes, axis=0), **fields))
    else:
        choices = (2, 3, 4) if mapping == "align_corners" else (1.5, 2, 2, 2.25, 3, 4)
        scales = d.constant([1, 1, d.one_of(*choices), d.one_of(*choices)], np.float32)
        d.keep(d.node("Resize", x, "", scales, **fields))


def grid_sample(d: Draft) -> None:
    x = d.floats(4, 4, 5)
    rank = x.sample.ndim - 2
    grid = d.input([x.shape[0], *d.several(rank, 1, 6), rank], between=(-1.5, 1.5))
    mode = d.one_of("linear", "nearest", "cubic" if rank == 2 else "linear")
    padding = d.one_of("zeros", "border", "reflection")
    d.keep(
        d.node(
            "GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=d.between(0, 1)
        )
    )


def regions(d: Draft) -> None:
    x, count = d.floats(4), d.between(1, 5)
    corners = d.input([count, 2], between=(0, 4))
    ends = d.node("Add", corners, d.input([count, 2], between=(0.5, 6)))
    d.keep(
        d.node(
            "RoiAlign",
            x,
            d.node("Concat", corners, ends, axis=1),
            d.input([count], np.int64, (0, x.shape[0] - 1)),
            output_height=d.one_of(1, 2, 4),
            output_width=d.one_of(1, 2),
            sampling_ratio=d.between(0, 2),
            spatial_scale=d.one_of(0.5, 1.0),
            coordinate_transformation_mode=d.one_of("half_pixel", "output_half_pixel"),
        )
    )


def pixel_shuffle(d: Draft) -> None:
    x = d.floats(4)
    y = d.node("DepthToSpace", x, blocksize=d.between(2, 3), mode=d.one_of("DCR", "CRD"))
    d.keep(y, exact=x.is_exact)


MOVES = (
    convolution,
    transposed_convolution,
    pool_with_indices,
    resize,
    grid_sample,
    regions,
    pixel_shuffle,
)
