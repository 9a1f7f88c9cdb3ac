//! Random vectors of `i32`, whose arithmetic is exact in any order.

use super::program::{Program, list};

const KINDS: &[&str] = &["add", "add", "add", "mul", "maxsi", "minui", "xor"];

pub fn shaped(container: &str, shape: &[usize], element: &str) -> String {
    format!(
        "{container}<{}{element}>",
        shape.iter().map(|size| format!("{size}x")).collect::<Vec<_>>().concat()
    )
}

pub fn vector(shape: &[usize]) -> String {
    shaped("vector", shape, "i32")
}

fn part(shape: &[usize]) -> String {
    if shape.is_empty() { "i32".into() } else { vector(shape) }
}

pub fn picked(shape: &[usize], dims: &[usize]) -> Vec<usize> {
    dims.iter().map(|&dim| shape[dim]).collect()
}

pub fn map(rank: usize, dims: &[usize]) -> String {
    let names = |dims: &[usize]| {
        list(dims.iter().map(|dim| if *dim < rank { format!("d{dim}") } else { "0".into() }))
    };
    format!("affine_map<({}) -> ({})>", names(&Vec::from_iter(0..rank)), names(dims))
}

impl Program<'_> {
    pub fn shape(&mut self, ranks: std::ops::Range<usize>) -> Vec<usize> {
        (0..self.dice.between(ranks.start, ranks.end - 1))
            .map(|_| self.pick(&[1, 1, 2, 2, 3, 4]))
            .collect()
    }

    pub fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..rank);
        self.dice.shuffle(&mut order);
        order
    }

    /// Offsets at which a window of `sizes` lies inside `shape`.
    pub fn offsets(&mut self, shape: &[usize], sizes: &[usize]) -> Vec<usize> {
        shape.iter().zip(sizes).map(|(limit, size)| self.dice.between(0, limit - size)).collect()
    }

    pub fn dense(&mut self, shape: &[usize]) -> String {
        fn nested(p: &mut Program, shape: &[usize]) -> String {
            match shape {
                [] => p.dice.integer(-9..=9).to_string(),
                [size, rest @ ..] => format!("[{}]", list((0..*size).map(|_| nested(p, rest)))),
            }
        }
        let shape = if self.dice.one_in(6) { &[] } else { shape };
        format!("dense<{}>", nested(self, shape))
    }

    /// A vector, or a scalar if there are no dimensions.
    pub fn part(&mut self, shape: &[usize]) -> String {
        match shape {
            [] if self.dice.flip() => self.extract(shape),
            [] => self.scalar("i32"),
            _ => self.vector(shape),
        }
    }

    pub fn vector(&mut self, shape: &[usize]) -> String {
        let ty = vector(shape);
        let make = |p: &mut Self| match p.dice.below(20) {
            _ if shape.len() > 4 || shape.iter().product::<usize>() > 100 => None,
            0 | 1 => Some(p.broadcast(shape)),
            2 | 3 => Some(p.shape_cast(shape)),
            4..7 => Some(p.read(shape)),
            _ if shape.is_empty() => None,
            7 | 8 => Some(p.extract(shape)),
            9 | 10 => Some(p.insert(shape)),
            11 | 12 => Some(p.transpose(shape)),
            13 | 14 => Some(p.window(shape)),
            15 => Some(p.shuffle(shape)),
            16 => Some(p.lanewise(shape)),
            17 => Some(p.contract(shape)),
            _ => Some(p.reduction(shape)),
        };
        self.value(&ty, make, |p| {
            let dense = p.dense(shape);
            p.leaf(&ty, dense)
        })
    }

    pub fn mask(&mut self, shape: &[usize]) -> String {
        let ty = shaped("vector", shape, "i1");
        let make = |p: &mut Self| {
            let (from, op) = match p.dice.below(6) {
                0 => {
                    let (a, b) = (p.vector(shape), p.vector(shape));
                    return Some(
                        p.op(format_args!("arith.cmpi slt, {a}, {b} : {}", vector(shape))),
                    );
                }
                1 => ([&[2], shape].concat(), "extract"),
                2 => ([shape, &[1]].concat(), "shape_cast"),
                3 => (shape.iter().rev().copied().collect(), "transpose"),
                _ => return None,
            };
            let (source, from) = (p.mask(&from), shaped("vector", &from, "i1"));
            Some(match op {
                "extract" => p.op(format_args!("vector.extract {source}[1] : {ty} from {from}")),
                "shape_cast" => p.op(format_args!("vector.shape_cast {source} : {from} to {ty}")),
                _ => p.op(format_args!(
                    "vector.transpose {source}, [{}] : {from} to {ty}",
                    list((0..shape.len()).rev())
                )),
            })
        };
        self.value(&ty, make, |p| {
            let bounds = list(shape.iter().map(|&size| {
                let bound = size as i64 - p.pick(&[-1, 0, 0, 0, 1, 2]);
                p.index(bound)
            }));
            p.op(format_args!("vector.create_mask {bounds} : {ty}"))
        })
    }

    fn broadcast(&mut self, shape: &[usize]) -> String {
        let own = &shape[self.dice.between(0, shape.len())..];
        let from: Vec<_> = own.iter().map(|&size| self.pick(&[size, size, 1])).collect();
        let (source, ty) = if self.dice.flip() {
            (self.part(&from), part(&from))
        } else {
            (self.vector(&from), vector(&from))
        };
        self.op(format_args!("vector.broadcast {source} : {ty} to {}", vector(shape)))
    }

    /// Another shape with as many elements.
    pub fn reshaped(&mut self, shape: &[usize]) -> Vec<usize> {
        let mut other = shape.to_vec();
        match (self.dice.below(4), self.dice.between(0, shape.len())) {
            (0, at) => other.insert(at, 1),
            (1, _) => other.retain(|&size| size != 1),
            (2, at) => other = [&[shape[..at].iter().product()], &shape[at..]].concat(),
            _ => self.dice.shuffle(&mut other),
        }
        other
    }

    fn shape_cast(&mut self, shape: &[usize]) -> String {
        let from = self.reshaped(shape);
        let source = self.vector(&from);
        self.op(format_args!("vector.shape_cast {source} : {} to {}", vector(&from), vector(shape)))
    }

    fn position(&mut self, shape: &[usize]) -> String {
        let position = self.offsets(shape, &vec![1; shape.len()]);
        if self.dice.one_in(4) { self.mixed(&position) } else { list(position) }
    }

    fn extract(&mut self, shape: &[usize]) -> String {
        let outer = self.shape(1..3);
        let from = [&outer, shape].concat();
        let (source, position) = (self.vector(&from), self.position(&outer));
        self.op(format_args!(
            "vector.extract {source}[{position}] : {} from {}",
            part(shape),
            vector(&from)
        ))
    }

    fn insert(&mut self, shape: &[usize]) -> String {
        let (outer, inner) = shape.split_at(self.dice.between(1, shape.len()));
        let (dest, value, position) = (self.vector(shape), self.part(inner), self.position(outer));
        self.op(format_args!(
            "vector.insert {value}, {dest}[{position}] : {} into {}",
            part(inner),
            vector(shape)
        ))
    }

    fn transpose(&mut self, shape: &[usize]) -> String {
        let (order, mut from) = (self.order(shape.len()), shape.to_vec());
        order.iter().zip(shape).for_each(|(&dim, &size)| from[dim] = size);
        let source = self.vector(&from);
        self.op(format_args!(
            "vector.transpose {source}, {order:?} : {} to {}",
            vector(&from),
            vector(shape)
        ))
    }

    fn window(&mut self, shape: &[usize]) -> String {
        if self.dice.flip() {
            let (count, mut from) = (self.dice.between(1, shape.len()), shape.to_vec());
            from[..count].iter_mut().for_each(|size| *size += self.dice.below(3));
            let (source, offsets) = (self.vector(&from), self.offsets(&from, &shape[..count]));
            let attributes = format!(
                "offsets = {offsets:?}, sizes = {:?}, strides = {:?}",
                &shape[..count],
                vec![1; count]
            );
            return self.op(format_args!(
                "vector.extract_strided_slice {source} {{{attributes}}} : {} to {}",
                vector(&from),
                vector(shape)
            ));
        }
        let dropped = self.dice.below(shape.len());
        let sizes: Vec<_> = (0..shape.len())
            .map(|dim| if dim < dropped { 1 } else { self.dice.between(1, shape[dim]) })
            .collect();
        let (dest, value, offsets) =
            (self.vector(shape), self.vector(&sizes[dropped..]), self.offsets(shape, &sizes));
        let attributes =
            format!("offsets = {offsets:?}, strides = {:?}", vec![1; shape.len() - dropped]);
        self.op(format_args!(
            "vector.insert_strided_slice {value}, {dest} {{{attributes}}} : {} into {}",
            vector(&sizes[dropped..]),
            vector(shape)
        ))
    }

    fn shuffle(&mut self, shape: &[usize]) -> String {
        let (ty, count) = (vector(shape), shape.iter().product::<usize>());
        match (self.dice.below(3), shape) {
            (0, [rows @ .., last]) if last % 2 == 0 => {
                let half = [rows, &[last / 2]].concat();
                let (even, odd) = (self.vector(&half), self.vector(&half));
                self.op(format_args!("vector.interleave {even}, {odd} : {} -> {ty}", vector(&half)))
            }
            (1, _) => {
                let (source, all) = (self.vector(&[count]), self.name());
                self.line(format_args!(
                    "{all}:{count} = vector.to_elements {source} : {}",
                    vector(&[count])
                ));
                let lanes = if self.dice.flip() { self.order(count) } else { (0..count).collect() };
                self.op(format_args!(
                    "vector.from_elements {} : {ty}",
                    list(lanes.iter().map(|lane| format!("{all}#{lane}")))
                ))
            }
            _ => {
                let (first, second) = (self.vector(shape), self.vector(shape));
                let picks = &self.order(2 * shape[0])[..shape[0]];
                self.op(format_args!("vector.shuffle {first}, {second} {picks:?} : {ty}, {ty}"))
            }
        }
    }

    fn lanewise(&mut self, shape: &[usize]) -> String {
        let (ty, a, b) = (vector(shape), self.vector(shape), self.vector(shape));
        if self.dice.flip() {
            let mask = self.mask(shape);
            return self.op(format_args!(
                "arith.select {mask}, {a}, {b} : {}, {ty}",
                shaped("vector", shape, "i1")
            ));
        }
        let name = self.pick(&["addi", "muli", "subi"]);
        self.op(format_args!("arith.{name} {a}, {b} : {ty}"))
    }

    /// `op`, sometimes under a mask. Where lanes of the result may be off, the mask is `full`.
    fn maybe_masked(&mut self, op: String, space: &[usize], kept: &[usize], ty: &str) -> String {
        if self.dice.below(4) > 0 {
            return self.op(op);
        }
        let bounds: Vec<_> = (0..space.len())
            .map(|dim| space[dim] - usize::from(!kept.contains(&dim) && self.dice.flip()))
            .collect();
        let (bounds, mask_type) = (self.indices(&bounds), shaped("vector", space, "i1"));
        let mask = self.op(format_args!("vector.create_mask {bounds} : {mask_type}"));
        self.op(format_args!("vector.mask {mask} {{ {op} }} : {mask_type} -> {ty}"))
    }

    /// An iteration space with the dimensions of `shape` and more, and which of them those are.
    fn space(&mut self, shape: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let sizes = [shape, &self.shape(1..3)].concat();
        let (mut order, mut space) = (self.order(sizes.len()), sizes.clone());
        order.iter().zip(&sizes).for_each(|(&dim, &size)| space[dim] = size);
        order.truncate(shape.len());
        (space, order)
    }

    pub fn contract(&mut self, shape: &[usize]) -> String {
        let (space, kept) = self.space(shape);
        let sides: Vec<_> = (0..space.len())
            .map(|dim| if kept.contains(&dim) { self.dice.below(3) } else { 2 })
            .collect();
        let [lhs, rhs] = [0, 1].map(|side| {
            Vec::from_iter(self.order(space.len()).into_iter().filter(|&dim| sides[dim] != side))
        });
        let shapes = [&lhs, &rhs].map(|dims| picked(&space, dims));
        let (a, b, acc, kind) =
            (self.vector(&shapes[0]), self.vector(&shapes[1]), self.part(shape), self.pick(KINDS));
        let iterators = list(
            (0..space.len())
                .map(|dim| if kept.contains(&dim) { "\"parallel\"" } else { "\"reduction\"" }),
        );
        let maps = list([&lhs, &rhs, &kept].map(|dims| map(space.len(), dims)));
        let op = format!(
            "vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}} {a}, {b}, {acc} : {}, {} into {}",
            vector(&shapes[0]),
            vector(&shapes[1]),
            part(shape)
        );
        self.maybe_masked(op, &space, &kept, &part(shape))
    }

    pub fn reduction(&mut self, shape: &[usize]) -> String {
        let kind = self.pick(KINDS);
        if !shape.is_empty() && self.dice.one_in(4) {
            let (dim, inclusive, mut rest) =
                (self.dice.below(shape.len()), self.dice.flip(), shape.to_vec());
            rest.remove(dim);
            let (source, initial, both) = (self.vector(shape), self.vector(&rest), self.name());
            let attributes = format!("inclusive = {inclusive}, reduction_dim = {dim}");
            self.line(format_args!(
                "{both}:2 = vector.scan <{kind}>, {source}, {initial} {{{attributes}}} : {}, {}",
                vector(shape),
                vector(&rest)
            ));
            self.line(format_args!("vector.print {both}#1 : {}", vector(&rest)));
            return format!("{both}#0");
        }
        let (mut space, mut kept) = self.space(shape);
        kept.sort();
        kept.iter().zip(shape).for_each(|(&dim, &size)| space[dim] = size);
        let dims = Vec::from_iter((0..space.len()).filter(|dim| !kept.contains(dim)));
        let (mut source, acc) = (self.vector(&space), self.part(shape));
        if self.dice.flip() {
            let factor = self.vector(&space);
            source = self.op(format_args!("arith.muli {source}, {factor} : {}", vector(&space)));
        }
        let op = format!(
            "vector.multi_reduction <{kind}>, {source}, {acc} {dims:?} : {} to {}",
            vector(&space),
            part(shape)
        );
        self.maybe_masked(op, &space, &kept, &part(shape))
    }
}
