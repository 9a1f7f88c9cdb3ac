//! Random elementwise ops, reductions and products.

use super::program::Numbers::{self, Any, Between, Units};
use super::program::{FLOATS, INTEGERS, Program, Type, list};

pub fn integer(p: &mut Program) {
    let element = p.pick(&INTEGERS);
    let ty = p.any_type(element);
    let positive = Between(1, (i64::MAX >> (64 - ty.bits())).clamp(1, 100));
    let (ops, second): (&[&str], Numbers) = match p.dice.below(8) {
        0 => (&["arith.divui", "arith.remui", "arith.ceildivui", "arith.remsi"], Units),
        1 if ty.bits() > 2 => {
            let divisor = p.pick(&[positive, Between(-4, -2)]);
            (&["arith.divsi", "arith.ceildivsi", "arith.floordivsi"], divisor)
        }
        2 => (&["arith.shli", "arith.shrsi", "arith.shrui"], Between(0, i64::from(ty.bits()) - 1)),
        3 => (&["arith.minsi", "arith.minui", "arith.maxsi", "arith.maxui", "math.ipowi"], Any),
        4 => (&["math.absi", "math.ctlz", "math.cttz", "math.ctpop"], Any),
        5 => (&["arith.mulsi_extended", "arith.mului_extended", "arith.addui_extended"], Any),
        _ => (
            &["arith.addi", "arith.subi", "arith.muli", "arith.andi", "arith.ori", "arith.xori"],
            Any,
        ),
    };
    let (op, a, b) = (p.pick(ops), p.input(&ty, Any), p.input(&ty, second));
    if op.ends_with("extended") {
        let high = if op.contains("add") { ty.with("i1") } else { ty.clone() };
        let types = if op.contains("add") { format!("{ty}, {high}") } else { ty.to_string() };
        let results = p.define_many(2, format!("{op} {a}, {b} : {types}"));
        p.print(&results[0], &ty);
        return p.print(&results[1], &high);
    }
    let operands = if op.starts_with("math") && op != "math.ipowi" { a } else { list([a, b]) };
    p.show(&ty, format!("{op} {operands} : {ty}"));
}

pub fn float(p: &mut Program) {
    let element = p.pick(&FLOATS);
    let ty = p.any_type(element);
    let (arity, ops): (usize, &[&str]) = match p.dice.below(6) {
        0 => (1, &["arith.negf", "math.absf", "math.sqrt", "math.floor", "math.ceil"]),
        1 => (1, &["math.trunc", "math.round", "math.roundeven"]),
        2 => (1, &["math.isnan", "math.isinf", "math.isfinite", "math.isnormal"]),
        3 => (2, &["arith.minimumf", "arith.maximumf", "arith.minnumf", "arith.maxnumf"]),
        4 => (
            2,
            &[
                "arith.addf",
                "arith.subf",
                "arith.mulf",
                "arith.divf",
                "arith.remf",
                "math.copysign",
            ],
        ),
        _ => (3, &["math.fma"]),
    };
    let (op, operands) = (p.pick(ops), list((0..arity).map(|_| p.input(&ty, Any))));
    let result = p.define(format!("{op} {operands} : {ty}"));
    match op {
        "arith.minnumf" | "arith.maxnumf" => p.print_unsigned_zeros(&result, &ty),
        _ if op.starts_with("math.is") => p.print(&result, &ty.with("i1")),
        _ => p.print(&result, &ty),
    }
}

pub fn compare_and_select(p: &mut Program) {
    let (compared, chosen) = (p.element(), p.element());
    let ty = p.any_type(compared);
    let predicates = match ty.is_float() {
        true => "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
        false => "eq ne slt sle sgt sge ult ule ugt uge",
    };
    let predicate = p.pick(&predicates.split(' ').collect::<Vec<_>>());
    let (op, a, b) =
        (if ty.is_float() { "cmpf" } else { "cmpi" }, p.input(&ty, Any), p.input(&ty, Any));
    let mask = p.define(format!("arith.{op} {predicate}, {a}, {b} : {ty}"));
    let (flags, chosen) = (ty.with("i1"), ty.with(chosen));
    let (yes, no) = (p.input(&chosen, Any), p.input(&chosen, Any));
    p.show(&chosen, format!("arith.select {mask}, {yes}, {no} : {flags}, {chosen}"));
}

pub fn cast(p: &mut Program) {
    let (from, to) = (p.element(), p.element());
    let from = p.any_type(from);
    let to = from.with(to);
    let (signed, widens) = (p.dice.flip(), to.bits() > from.bits());
    let largest = (i64::MAX >> (64 - to.bits())).min(256);
    let (op, numbers) = match (from.is_float(), to.is_float()) {
        _ if from.bits() == to.bits() && (from.is_float() == to.is_float() || p.dice.flip()) => {
            ("bitcast", Any)
        }
        (true, true) => (if widens { "extf" } else { "truncf" }, Any),
        (true, false) if signed => ("fptosi", Between(-largest, largest)),
        (true, false) => ("fptoui", Between(0, largest)),
        (false, true) => (if signed { "sitofp" } else { "uitofp" }, Any),
        (false, false) if widens => (if signed { "extsi" } else { "extui" }, Any),
        (false, false) => ("trunci", Any),
    };
    let value = p.input(&from, numbers);
    p.show(&to, format!("arith.{op} {value} : {from} to {to}"));
}

/// A kind of reduction, and numbers for which its result is the same in any order.
fn kind(p: &mut Program, element: &'static str) -> (&'static str, Numbers) {
    match (Type::shaped(&[], element).is_float(), p.dice.flip()) {
        (_, true) => (p.pick(&["add", "add", "mul"]), Units),
        (true, _) => (
            p.pick(&["minnumf", "maxnumf", "minimumf", "maximumf"]),
            p.pick(&[Any, Between(-99, 99)]),
        ),
        (false, _) => (p.pick(&["minsi", "minui", "maxsi", "maxui", "and", "or", "xor"]), Any),
    }
}

fn print_combined(p: &mut Program, kind: &str, value: &str, ty: &Type) {
    if kind.ends_with("numf") { p.print_unsigned_zeros(value, ty) } else { p.print(value, ty) }
}

pub fn reduction(p: &mut Program) {
    let element = p.element();
    let ((kind, mut numbers), shape) = (kind(p, element), p.shape(1));
    let (ty, scalar) = (Type::vector(&shape, element), Type::shaped(&[], element));
    let reorders = ty.is_float() && p.dice.flip();
    if !reorders {
        numbers = Any;
    }
    let mut operands = p.input(&ty, numbers);
    if p.dice.flip() {
        operands = list([operands, p.input(&scalar, numbers)]);
    }
    let flags = if reorders { "fastmath<reassoc>" } else { "" };
    let result =
        p.define(format!("vector.reduction <{kind}>, {operands} {flags} : {ty} into {scalar}"));
    print_combined(p, kind, &result, &scalar);
}

pub fn multi_reduction(p: &mut Program) {
    let (element, rank) = (p.element(), p.dice.between(1, 3));
    let ((kind, numbers), shape, certain) = (kind(p, element), p.shape(rank), p.dice.below(rank));
    let (dims, kept): (Vec<usize>, Vec<usize>) =
        (0..rank).partition(|&dim| dim == certain || p.dice.one_in(3));
    let kept: Vec<usize> = kept.iter().map(|&dim| shape[dim]).collect();
    let (ty, to) = (Type::vector(&shape, element), Type::shaped(&kept, element));
    let (source, acc, dims) = (p.input(&ty, numbers), p.input(&to, numbers), list(dims));
    let result = p.define(format!(
        "vector.multi_reduction <{kind}>, {source}, {acc} [{dims}] : {ty} to {to}"
    ));
    print_combined(p, kind, &result, &to);
}

pub fn scan(p: &mut Program) {
    let (element, rank) = (p.element(), p.dice.between(1, 3));
    let ((kind, numbers), mut shape, dim) = (kind(p, element), p.shape(rank), p.dice.below(rank));
    let ty = Type::vector(&shape, element);
    shape.remove(dim);
    let slice = Type::vector(&shape, element);
    let (source, start) = (p.input(&ty, numbers), p.input(&slice, numbers));
    let attributes = format!("{{inclusive = {}, reduction_dim = {dim} : i64}}", p.dice.flip());
    let results = p.define_many(
        2,
        format!("vector.scan <{kind}>, {source}, {start} {attributes} : {ty}, {slice}"),
    );
    print_combined(p, kind, &results[0], &ty);
    print_combined(p, kind, &results[1], &slice);
}

pub fn outer_product(p: &mut Program) {
    let (element, rank) = (p.element(), p.dice.between(1, 2));
    let ((kind, numbers), shape) = (kind(p, element), p.shape(rank));
    let [left, right, ty] =
        [&shape[..1], &shape[1..], &shape].map(|shape| Type::shaped(shape, element));
    let count = p.dice.between(2, 3);
    let operands = list([&left, &right, &ty][..count].iter().map(|ty| p.input(ty, numbers)));
    let result = p.define(format!(
        "vector.outerproduct {operands} {{kind = #vector.kind<{kind}>}} : {left}, {right}"
    ));
    print_combined(p, kind, &result, &ty);
}

pub fn contraction(p: &mut Program) {
    let pairs = [
        ("f32", "f32"),
        ("f32", "f32"),
        ("f64", "f64"),
        ("f16", "f32"),
        ("bf16", "bf16"),
        ("i8", "i32"),
        ("i16", "i16"),
    ];
    let ((narrow, wide), rank) = (p.pick(&pairs), p.dice.between(1, 4));
    let sizes = p.shape(rank);
    // Which of the two factors and the result has each loop.
    let role =
        |dim| if dim == 0 { 0b011 } else { p.pick(&[0b011, 0b111, 0b101, 0b101, 0b110, 0b110]) };
    let roles: Vec<u8> = (0..rank).map(role).collect();
    let (mut maps, mut types, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    for (operand, element) in [narrow, narrow, wide].into_iter().enumerate() {
        let mut dims: Vec<usize> =
            (0..rank).filter(|&dim| roles[dim] >> operand & 1 == 1).collect();
        p.dice.shuffle(&mut dims);
        let ty = Type::shaped(&dims.iter().map(|&dim| sizes[dim]).collect::<Vec<_>>(), element);
        let [all, own] =
            [(0..rank).collect(), dims].map(|dims| list(dims.iter().map(|dim| format!("d{dim}"))));
        maps.push(format!("affine_map<({all}) -> ({own})>"));
        operands.push(p.input(&ty, Units));
        types.push(ty);
    }
    let iterators = list(
        roles.iter().map(|&role| if role == 0b011 { "\"reduction\"" } else { "\"parallel\"" }),
    );
    let attributes =
        format!("{{indexing_maps = [{}], iterator_types = [{iterators}]}}", list(maps));
    let signature = format!("{}, {} into {}", types[0], types[1], types[2]);
    p.show(&types[2], format!("vector.contract {attributes} {} : {signature}", list(operands)));
}
