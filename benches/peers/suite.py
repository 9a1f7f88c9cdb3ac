"""The kernels: each as linalg text with no schedule, and as the same maths for the peers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from linalg import Shape, func, generic, named, tensor, zeros
from results import Array

DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8}
UNIT_STEPS = "{dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}"


@dataclass(frozen=True)
class Kernel:
    name: str
    mlir: str
    shapes: list[Shape]
    math: Callable[..., Any]  # Takes `numpy` or `jax.numpy`, and then the inputs.
    elem: str = "f32"

    def file_name(self) -> str:
        return "-".join(re.findall("[a-z0-9]+", self.name.lower())) + ".mlir"

    def inputs(self) -> list[Array]:
        rng = np.random.default_rng(7)
        dtype = DTYPES[self.elem]
        if self.elem == "i8":
            return [rng.integers(-128, 128, shape).astype(dtype) for shape in self.shapes]
        return [rng.uniform(-1, 1, shape).astype(dtype) for shape in self.shapes]


def matmul(n: int, elem: str = "f32") -> Kernel:
    acc = "i32" if elem == "i8" else elem
    types = elem if elem == acc else f"{elem} to {acc}"
    square = tensor((n, n), elem)
    text = named("linalg.matmul", square, square, tensor((n, n), acc), acc)

    def math(xp: Any, a: Any, b: Any) -> Any:
        return a.astype("int32") @ b.astype("int32") if elem == "i8" else a @ b

    return Kernel(f"matmul {types} {n}³", text, [(n, n)] * 2, math, elem)


def matmul_dynamic(m: int, n: int, k: int) -> Kernel:
    ty = "tensor<?x?xf32>"
    text = func(
        {"a": ty, "b": ty},
        ty,
        "%c0 = arith.constant 0 : index",
        "%c1 = arith.constant 1 : index",
        f"%m = tensor.dim %a, %c0 : {ty}",
        f"%n = tensor.dim %b, %c1 : {ty}",
        zeros("init", ty, sizes="%m, %n"),
        f"%r = linalg.matmul ins(%a, %b : {ty}, {ty}) outs(%init : {ty}) -> {ty}",
    )
    return Kernel(f"matmul, dynamic {m}x{n}x{k}", text, [(m, k), (k, n)], lambda xp, a, b: a @ b)


def attention_scores(heads: int, seq: int, depth: int) -> Kernel:
    qk = tensor((seq, heads, depth))
    out = tensor((heads, seq, seq))
    text = func(
        {"q": qk, "k": qk},
        out,
        zeros("init", out),
        generic(
            "r",
            "h, i, j, d",
            [("q", qk, "i, h, d"), ("k", qk, "j, h, d")],
            ("init", out, "h, i, j"),
            "%p = arith.mulf %x0, %x1 : f32",
            "%y = arith.addf %acc, %p : f32",
        ),
    )
    return Kernel(
        f"attention scores {heads}x{seq}x{depth}",
        text,
        [(seq, heads, depth)] * 2,
        lambda xp, q, k: q.transpose(1, 0, 2) @ k.transpose(1, 2, 0),
    )


def dense_relu(m: int, n: int, k: int) -> Kernel:
    x = tensor((m, k))
    w = tensor((k, n))
    b = tensor((n,))
    out = tensor((m, n))
    text = func(
        {"x": x, "w": w, "b": b},
        out,
        zeros("init", out),
        f"%xw = linalg.matmul ins(%x, %w : {x}, {w}) outs(%init : {out}) -> {out}",
        generic(
            "r",
            "i, j",
            [("xw", out, "i, j"), ("b", b, "j")],
            ("init_e", out, "i, j"),
            "%s = arith.addf %x0, %x1 : f32",
            "%y = arith.maximumf %s, %init_v : f32",
        ),
    )
    return Kernel(
        f"dense + ReLU {m}x{n}x{k}",
        text,
        [(m, k), (k, n), (n,)],
        lambda xp, x, w, b: xp.maximum(x @ w + b, 0),
    )


def conv(size: int, channels: int, filters: int) -> Kernel:
    image = (1, size + 2, size + 2, channels)
    weights = (3, 3, channels, filters)
    text = named(
        f"linalg.conv_2d_nhwc_hwcf {UNIT_STEPS}",
        tensor(image),
        tensor(weights),
        tensor((1, size, size, filters)),
        "f32",
    )

    def math(xp: Any, x: Any, w: Any) -> Any:
        if xp is not np:
            from jax import lax

            return lax.conv_general_dilated(
                x, w, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
        patches = [x[:, i : i + size, j : j + size] for i in range(3) for j in range(3)]
        columns = np.concatenate(patches, axis=-1).reshape(size * size, -1)
        return (columns @ w.reshape(-1, filters)).reshape(1, size, size, filters)

    return Kernel(f"3x3 convolution {size}x{size}x{channels}", text, [image, weights], math)


def depthwise(size: int, channels: int) -> Kernel:
    image = (1, size + 2, size + 2, channels)
    weights = (3, 3, channels)
    text = named(
        f"linalg.depthwise_conv_2d_nhwc_hwc {UNIT_STEPS}",
        tensor(image),
        tensor(weights),
        tensor((1, size, size, channels)),
        "f32",
    )
    return Kernel(
        f"3x3 depthwise {size}x{size}x{channels}",
        text,
        [image, weights],
        lambda xp, x, w: sum(
            x[:, i : i + size, j : j + size] * w[i, j] for i in range(3) for j in range(3)
        ),
    )


def matvec(n: int) -> Kernel:
    text = named("linalg.matvec", tensor((n, n)), tensor((n,)), tensor((n,)), "f32")
    return Kernel(f"matrix-vector {n}²", text, [(n, n), (n,)], lambda xp, a, x: a @ x)


def bias_gelu(m: int, n: int) -> Kernel:
    x = tensor((m, n))
    b = tensor((n,))
    text = func(
        {"x": x, "b": b},
        x,
        f"%e = tensor.empty() : {x}",
        "%half = arith.constant 0.5 : f32",
        "%one = arith.constant 1.0 : f32",
        "%k0 = arith.constant 0.7978846 : f32",
        "%k1 = arith.constant 0.044715 : f32",
        generic(
            "s",
            "i, j",
            [("x", x, "i, j"), ("b", b, "j")],
            ("e", x, "i, j"),
            "%y = arith.addf %x0, %x1 : f32",
        ),
        generic(
            "r",
            "i, j",
            [("s", x, "i, j")],
            ("e", x, "i, j"),
            "%sq = arith.mulf %x0, %x0 : f32",
            "%cube = arith.mulf %sq, %x0 : f32",
            "%t0 = arith.mulf %cube, %k1 : f32",
            "%t1 = arith.addf %x0, %t0 : f32",
            "%t2 = arith.mulf %t1, %k0 : f32",
            "%t3 = math.tanh %t2 : f32",
            "%t4 = arith.addf %t3, %one : f32",
            "%t5 = arith.mulf %x0, %half : f32",
            "%y = arith.mulf %t4, %t5 : f32",
        ),
    )

    def math(xp: Any, x: Any, b: Any) -> Any:
        s = x + b
        return 0.5 * s * (1 + xp.tanh(0.7978846 * (s + 0.044715 * (s * s * s))))

    return Kernel(f"bias + GELU {m}x{n}", text, [(m, n), (n,)], math)


def blend_rgb(batch: int, size: int) -> Kernel:
    """The innermost dimension is 3: only a collapsed loop nest fills the vector lanes."""
    shape = (batch, size, size, 3)
    ty = tensor(shape)
    subs = "n, h, w, c"
    text = func(
        {"a": ty, "b": ty},
        ty,
        f"%e = tensor.empty() : {ty}",
        "%w = arith.constant 0.25 : f32",
        generic(
            "r",
            subs,
            [("a", ty, subs), ("b", ty, subs)],
            ("e", ty, subs),
            "%d = arith.subf %x1, %x0 : f32",
            "%s = arith.mulf %d, %w : f32",
            "%y = arith.addf %x0, %s : f32",
        ),
    )
    return Kernel(
        f"blend {batch}x{size}x{size}x3", text, [shape] * 2, lambda xp, a, b: a + (b - a) * 0.25
    )


def axis_sum(n: int, axis: int) -> Kernel:
    x = tensor((n, n))
    out = tensor((n,))
    line = "column" if axis == 0 else "row"
    text = func(
        {"x": x},
        out,
        zeros("init", out),
        f"%r = linalg.reduce {{ arith.addf }} ins(%x : {x}) outs(%init : {out})"
        f" dimensions = [{axis}]",
    )
    return Kernel(f"{line} sums {n}²", text, [(n, n)], lambda xp, x: x.sum(axis))


def softmax(m: int, n: int) -> Kernel:
    x = tensor((m, n))
    text = func(
        {"x": x},
        x,
        f"%e = tensor.empty() : {x}",
        f"%r = linalg.softmax dimension(1) ins(%x : {x}) outs(%e : {x}) -> {x}",
    )

    def math(xp: Any, x: Any) -> Any:
        e = xp.exp(x - x.max(1, keepdims=True))
        return e / e.sum(1, keepdims=True)

    return Kernel(f"softmax {m}x{n}", text, [(m, n)], math)


def layernorm(m: int, n: int) -> Kernel:
    x = tensor((m, n))
    row = tensor((m,))
    col = tensor((n,))
    text = func(
        {"x": x, "g": col, "b": col},
        x,
        zeros("zero", row),
        f"%e = tensor.empty() : {x}",
        f"%inv = arith.constant {1 / n:.9e} : f32",
        "%eps = arith.constant 1.0e-5 : f32",
        generic(
            "sum", "i, j", [("x", x, "i, j")], ("zero", row, "i"), "%y = arith.addf %acc, %x0 : f32"
        ),
        generic(
            "dev",
            "i, j",
            [("x", x, "i, j"), ("sum", row, "i")],
            ("e", x, "i, j"),
            "%mean = arith.mulf %x1, %inv : f32",
            "%y = arith.subf %x0, %mean : f32",
        ),
        generic(
            "ssq",
            "i, j",
            [("dev", x, "i, j")],
            ("zero", row, "i"),
            "%sq = arith.mulf %x0, %x0 : f32",
            "%y = arith.addf %acc, %sq : f32",
        ),
        generic(
            "r",
            "i, j",
            [("dev", x, "i, j"), ("ssq", row, "i"), ("g", col, "j"), ("b", col, "j")],
            ("e", x, "i, j"),
            "%var = arith.mulf %x1, %inv : f32",
            "%t0 = arith.addf %var, %eps : f32",
            "%t1 = math.rsqrt %t0 : f32",
            "%t2 = arith.mulf %x0, %t1 : f32",
            "%t3 = arith.mulf %t2, %x2 : f32",
            "%y = arith.addf %t3, %x3 : f32",
        ),
    )

    def math(xp: Any, x: Any, g: Any, b: Any) -> Any:
        dev = x - x.mean(1, keepdims=True)
        return dev * (1 / xp.sqrt((dev * dev).mean(1, keepdims=True) + 1e-5)) * g + b

    return Kernel(f"layer norm {m}x{n}", text, [(m, n), (n,), (n,)], math)


def transpose(n: int) -> Kernel:
    x = tensor((n, n))
    text = func(
        {"x": x},
        x,
        f"%e = tensor.empty() : {x}",
        f"%r = linalg.transpose ins(%x : {x}) outs(%e : {x}) permutation = [1, 0]",
    )
    return Kernel(f"transpose {n}²", text, [(n, n)], lambda xp, x: x.T.copy())


def stencil(n: int) -> Kernel:
    """One Jacobi sweep, written as slices the way an array front end emits it."""
    x = tensor((n + 2, n + 2))
    out = tensor((n, n))
    taps = [(0, 1), (2, 1), (1, 0), (1, 2)]
    text = func(
        {"x": x},
        out,
        f"%e = tensor.empty() : {out}",
        "%w = arith.constant 0.25 : f32",
        *(
            f"%s{t} = tensor.extract_slice %x[{i}, {j}] [{n}, {n}] [1, 1] : {x} to {out}"
            for t, (i, j) in enumerate(taps)
        ),
        generic(
            "r",
            "i, j",
            [(f"s{t}", out, "i, j") for t in range(4)],
            ("e", out, "i, j"),
            "%t0 = arith.addf %x0, %x1 : f32",
            "%t1 = arith.addf %t0, %x2 : f32",
            "%t2 = arith.addf %t1, %x3 : f32",
            "%y = arith.mulf %t2, %w : f32",
        ),
    )
    return Kernel(
        f"stencil {n}²",
        text,
        [(n + 2, n + 2)],
        lambda xp, x: (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) * 0.25,
    )


SUITE = [
    matmul(128),
    matmul(1024),
    matmul(512, "f64"),
    matmul(256, "i8"),
    matmul_dynamic(257, 511, 129),
    attention_scores(12, 128, 64),
    dense_relu(128, 1536, 384),
    conv(56, 64, 64),
    depthwise(56, 128),
    matvec(1024),
    bias_gelu(128, 1536),
    blend_rgb(4, 128),
    axis_sum(1024, 0),
    axis_sum(1024, 1),
    softmax(1536, 128),
    layernorm(512, 384),
    transpose(1024),
    stencil(510),
]
