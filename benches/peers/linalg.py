"""Pieces of linalg text."""

Shape = tuple[int, ...]
Operand = tuple[str, str, str]  # Its value, its type and its subscripts.


def tensor(shape: Shape, elem: str = "f32") -> str:
    return "tensor<" + "".join(f"{n}x" for n in shape) + elem + ">"


def func(args: dict[str, str], result: str, *lines: str) -> str:
    """The function `kernel`, which returns %r."""
    signature = ", ".join(f"%{name}: {ty}" for name, ty in args.items())
    body = "\n".join("  " + line for text in lines for line in text.splitlines())
    return f"func.func @kernel({signature}) -> {result} {{\n{body}\n  return %r : {result}\n}}\n"


def zeros(name: str, ty: str, elem: str = "f32", sizes: str = "") -> str:
    """Defines %name, with the empty tensor %name_e and the scalar %name_v that fills it."""
    zero = "0" if elem.startswith("i") else "0.0"
    return (
        f"%{name}_v = arith.constant {zero} : {elem}\n"
        f"%{name}_e = tensor.empty({sizes}) : {ty}\n"
        f"%{name} = linalg.fill ins(%{name}_v : {elem}) outs(%{name}_e : {ty}) -> {ty}"
    )


def generic(name: str, dims: str, ins: list[Operand], out: Operand, *body: str) -> str:
    """An f32 `linalg.generic`, whose body sees %x0, %x1, ... and %acc, and sets %y."""
    loops = dims.split(", ")
    kept = out[2].split(", ")
    maps = ", ".join(f"affine_map<({dims}) -> ({subs})>" for _, _, subs in [*ins, out])
    kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in loops)
    params = "".join(f"%x{i}: f32, " for i in range(len(ins)))
    return "\n".join(
        [
            f"%{name} = linalg.generic {{",
            f"    indexing_maps = [{maps}],",
            f"    iterator_types = [{kinds}]}}",
            f"    ins({', '.join('%' + v for v, _, _ in ins)} : {', '.join(t for _, t, _ in ins)})"
            f" outs(%{out[0]} : {out[1]}) {{",
            f"^bb0({params}%acc: f32):",
            *("  " + line for line in body),
            "  linalg.yield %y : f32",
            f"}} -> {out[1]}",
        ]
    )


def named(op: str, a: str, b: str, out: str, elem: str) -> str:
    """A function that applies one named op to two inputs and a zeroed result."""
    return func(
        {"a": a, "b": b},
        out,
        zeros("init", out, elem),
        f"%r = {op} ins(%a, %b : {a}, {b}) outs(%init : {out}) -> {out}",
    )
