//! Random ops that move elements, between lanes and through memory.

use super::program::Numbers::{Any, Between};
use super::program::{INTEGERS, Program, Type, list};

fn any_vector(p: &mut Program) -> (String, Type) {
    let (element, rank) = (p.element(), p.pick(&[1, 2, 2, 3]));
    let ty = Type::vector(&p.shape(rank), element);
    (p.input(&ty, Any), ty)
}

pub fn transpose_and_reshape(p: &mut Program) {
    let (source, ty) = any_vector(p);
    let mut order: Vec<usize> = (0..ty.dims().len()).collect();
    p.dice.shuffle(&mut order);
    let to = Type::vector(&order.iter().map(|&dim| ty.dims()[dim]).collect::<Vec<_>>(), ty.element);
    p.show(&to, format!("vector.transpose {source}, [{}] : {ty} to {to}", list(order)));
    p.show(&to, format!("vector.shape_cast {source} : {ty} to {to}"));
}

pub fn broadcast(p: &mut Program) {
    let (element, rank) = (p.element(), p.dice.between(1, 3));
    let to = Type::vector(&p.shape(rank), element);
    let kept = &to.dims()[p.dice.between(0, rank)..];
    let from =
        Type::shaped(&kept.iter().map(|&size| p.pick(&[1, size])).collect::<Vec<_>>(), element);
    let source = p.input(&from, Any);
    p.show(&to, format!("vector.broadcast {source} : {from} to {to}"));
}

pub fn extract_and_insert(p: &mut Program) {
    let (whole, ty) = any_vector(p);
    let (outer, inner) = ty.dims().split_at(p.dice.between(1, ty.dims().len()));
    let position = list(outer.iter().map(|&size| {
        let index = p.dice.below(size) as i64;
        p.index(index)
    }));
    let part = Type::shaped(inner, ty.element);
    p.show(&part, format!("vector.extract {whole}[{position}] : {part} from {ty}"));
    let new = p.input(&part, Any);
    p.show(&ty, format!("vector.insert {new}, {whole}[{position}] : {part} into {ty}"));
}

pub fn strided_slices(p: &mut Program) {
    let (whole, ty) = any_vector(p);
    let sizes: Vec<usize> = ty.dims().iter().map(|&size| p.dice.between(1, size)).collect();
    let offsets =
        list(ty.dims().iter().zip(&sizes).map(|(all, size)| p.dice.between(0, all - size)));
    let (part, ones) = (Type::vector(&sizes, ty.element), list(sizes.iter().map(|_| 1)));
    let window = format!("offsets = [{offsets}], strides = [{ones}]");
    p.show(
        &part,
        format!(
            "vector.extract_strided_slice {whole} {{{window}, sizes = [{}]}} : {ty} to {part}",
            list(sizes)
        ),
    );
    let new = p.input(&part, Any);
    p.show(
        &ty,
        format!("vector.insert_strided_slice {new}, {whole} {{{window}}} : {part} into {ty}"),
    );
}

fn with_size(ty: &Type, dim: usize, size: usize) -> Type {
    let mut shape = ty.dims().to_vec();
    shape[dim] = size;
    Type::vector(&shape, ty.element)
}

pub fn shuffle(p: &mut Program) {
    let (first, ty) = any_vector(p);
    let [other, to] = [(); 2].map(|_| with_size(&ty, 0, p.dice.between(1, ty.dims()[0] + 2)));
    let second = p.input(&other, Any);
    let picks = list((0..to.dims()[0]).map(|_| p.dice.below(ty.dims()[0] + other.dims()[0])));
    p.show(&to, format!("vector.shuffle {first}, {second} [{picks}] : {ty}, {other}"));
}

pub fn interleave(p: &mut Program) {
    let (even, ty) = any_vector(p);
    let last = ty.dims().len() - 1;
    let (odd, double) = (p.input(&ty, Any), with_size(&ty, last, 2 * ty.dims()[last]));
    p.show(&double, format!("vector.interleave {even}, {odd} : {ty} -> {double}"));
    let both = p.input(&double, Any);
    for half in p.define_many(2, format!("vector.deinterleave {both} : {double} -> {ty}")) {
        p.print(&half, &ty);
    }
}

pub fn bitcast(p: &mut Program) {
    let [from, to] = [(); 2].map(|_| Type::shaped(&[], p.pick(&INTEGERS)));
    let common = (1..=64).rfind(|n| from.bits() % n == 0 && to.bits() % n == 0).unwrap();
    let (rows, times) = (p.dice.between(1, 2), p.pick(&[1, 1, 2, 3, 5]));
    let [from, to] = [(&from, &to), (&to, &from)].map(|(own, other)| {
        Type::vector(&[rows, times * (other.bits() / common) as usize], own.element)
    });
    let source = p.input(&from, Any);
    p.show(&to, format!("vector.bitcast {source} : {from} to {to}"));
}

/// A read and a write with any permutation, strides, bounds and mask.
pub fn transfers(p: &mut Program) {
    let (element, rank) = (p.element(), p.dice.between(1, 3));
    let whole = Type::vector(&p.shape(rank), element);
    let buffer = p.buffer(&whole, Any);
    let (view, memref, sizes) = strided_view(p, &buffer, &whole);
    let starts: Vec<usize> =
        sizes.iter().map(|&size| p.dice.below(size) * p.dice.below(2)).collect();
    let indices = list(starts.iter().map(|&start| p.index(start as i64)));
    for is_read in [true, false] {
        let mut dims: Vec<Option<usize>> = (0..rank).map(Some).collect();
        p.dice.shuffle(&mut dims);
        dims.truncate(p.dice.between(1, rank));
        if is_read && p.dice.one_in(3) {
            dims.insert(p.dice.between(0, dims.len()), None);
        }
        let mut shape = p.shape(dims.len());
        let mut in_bounds = Vec::new();
        for (size, dim) in shape.iter_mut().zip(&dims) {
            let room = dim.map_or(*size, |dim| sizes[dim] - starts[dim]);
            *size = p.pick(&[*size, room.min(*size), room.min(*size)]);
            in_bounds.push(*size <= room && (dim.is_none() || p.dice.below(4) != 0));
        }
        let mask_shape: Vec<usize> = (0..rank)
            .filter_map(|dim| dims.iter().position(|&d| d == Some(dim)))
            .map(|place| shape[place])
            .collect();
        let mask = match p.dice.below(3) {
            0 => format!(", {}", p.input(&Type::vector(&mask_shape, "i1"), Any)),
            _ => String::new(),
        };
        let results = list(dims.iter().map(|dim| dim.map_or("0".into(), |dim| format!("d{dim}"))));
        let map = format!(
            "affine_map<({}) -> ({results})>",
            list((0..rank).map(|dim| format!("d{dim}")))
        );
        let attributes = format!("{{in_bounds = [{}], permutation_map = {map}}}", list(in_bounds));
        let ty = Type::vector(&shape, element);
        if is_read {
            let numbers = p.pick(&[Any, Between(0, 0)]);
            let padding = p.input(&Type::shaped(&[], element), numbers);
            p.show(&ty, format!("vector.transfer_read {view}[{indices}], {padding}{mask} {attributes} : {memref}, {ty}"));
        } else {
            let value = p.input(&ty, Any);
            p.line(format!("vector.transfer_write {value}, {view}[{indices}]{mask} {attributes} : {ty}, {memref}"));
        }
    }
    let after = p.load_all(&buffer, &whole);
    p.print(&after, &whole);
}

/// Every first, second or third element, under a type that may hide the sizes and strides.
fn strided_view(p: &mut Program, buffer: &str, whole: &Type) -> (String, String, Vec<usize>) {
    let (dims, element) = (whole.dims(), whole.element);
    let steps: Vec<usize> = dims.iter().map(|_| p.pick(&[1, 1, 1, 1, 2, 3])).collect();
    let sizes: Vec<usize> =
        dims.iter().zip(&steps).map(|(size, &step)| size.div_ceil(step)).collect();
    let strides =
        list((0..dims.len()).map(|dim| steps[dim] * dims[dim + 1..].iter().product::<usize>()));
    let exact = format!("memref<{}, strided<[{strides}]>>", Type::vector(&sizes, element).inner());
    let window = format!("[{}] [{}] [{}]", list(dims.iter().map(|_| 0)), list(&sizes), list(steps));
    let view =
        p.define(format!("memref.subview {buffer}{window} : memref<{}> to {exact}", whole.inner()));
    if p.dice.below(3) != 0 {
        return (view, exact, sizes);
    }
    let (unknown, strides) = ("?x".repeat(dims.len()), list(dims.iter().map(|_| '?')));
    let vague = format!("memref<{unknown}{element}, strided<[{strides}], offset: ?>>");
    let cast = p.define(format!("memref.cast {view} : {exact} to {vague}"));
    // Two arms that differ keep the descriptor a run-time value.
    let other = p.define(format!("memref.cast {buffer} : memref<{}> to {vague}", whole.inner()));
    let cell = p.buffer(&Type::shaped(&[], "i1"), Between(1, 1));
    let flag = p.define(format!("memref.load {cell}[] : memref<i1>"));
    (p.define(format!("arith.select {flag}, {cast}, {other} : {vague}")), vague, sizes)
}

pub fn masked_accesses(p: &mut Program) {
    let (element, shape) = (p.element(), p.shape(1));
    let (ty, whole) = (Type::vector(&shape, element), Type::vector(&[shape[0] + 3], element));
    let (flags, offsets) = (ty.with("i1"), ty.with(p.pick(&["i8", "i32", "i32", "i64", "index"])));
    let (buffer, memref) = (p.buffer(&whole, Any), format!("memref<{}>", whole.inner()));
    let mut at = format!("{buffer}[{}]", p.index(3));
    let mut types = format!("{memref}, {flags}, {ty}");
    let (load, store) = p.pick(&[
        ("maskedload", "maskedstore"),
        ("expandload", "compressstore"),
        ("gather", "scatter"),
    ]);
    if load == "gather" {
        at = format!("{at}[{}]", p.input(&offsets, Between(-3, shape[0] as i64 - 1)));
        types = format!("{memref}, {offsets}, {flags}, {ty}");
    }
    let (mask, value) = (p.input(&flags, Any), p.input(&ty, Any));
    p.show(&ty, format!("vector.{load} {at}, {mask}, {value} : {types} into {ty}"));
    p.line(format!("vector.{store} {at}, {mask}, {value} : {types}"));
    let after = p.load_all(&buffer, &whole);
    p.print(&after, &whole);
}
