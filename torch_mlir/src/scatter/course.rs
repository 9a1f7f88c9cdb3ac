//! How the integers of a tensor change along one of its dimensions.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::linalg::Structured;

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    /// They do not change.
    Constant,
    /// Each is its own position.
    Counting,
    Unknown,
}

pub struct Courses<'m> {
    pub module: &'m Module,
    known: FxHashMap<(Value, usize), Course>,
    depth: usize,
}

impl<'m> Courses<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, known: FxHashMap::default(), depth: 0 }
    }

    pub fn along(&mut self, tensor: Value, dim: usize) -> Course {
        if let Some(&course) = self.known.get(&(tensor, dim)) {
            return course;
        }
        if self.depth == REACH {
            return Course::Unknown;
        }
        self.depth += 1;
        let course = self.derive(tensor, dim).unwrap_or(Course::Unknown);
        self.depth -= 1;
        self.known.insert((tensor, dim), course);
        course
    }

    fn derive(&mut self, tensor: Value, dim: usize) -> Option<Course> {
        let module = self.module;
        if module.constant_splat(tensor).is_some() {
            return Some(Course::Constant);
        }
        let Def::Result(op, result) = module.def(tensor) else { return None };
        // The only dimension of a group that is longer than 1.
        let only_long = |whole: Value, group: &[usize]| {
            let mut long = group.iter().filter(|&&dim| module.ty(whole).shape()[dim] != 1);
            long.next().copied().filter(|_| long.next().is_none())
        };
        match module.op(op) {
            Op::TensorCollapseShape(reshape) => {
                Some(self.along(reshape.source, only_long(reshape.source, &reshape.groups[dim])?))
            }
            Op::TensorExpandShape(reshape) => {
                let is_own = |group: &[usize]| only_long(tensor, group) == Some(dim);
                let merged = reshape.groups.iter().position(|group| is_own(group))?;
                Some(self.along(reshape.source, merged))
            }
            Op::ExtractSlice(tensor::ExtractSlice { source, slice }) => {
                let is_corner = *slice == Slice::corner(slice.sizes.clone());
                let keeps_rank = slice.sizes.len() == module.ty(tensor).rank();
                (is_corner && keeps_rank).then(|| self.along(*source, dim))
            }
            Op::Structured(fields) if fields.is_all_parallel() => {
                let is_plain = fields.output_maps()[result].is_identity();
                is_plain.then(|| self.yielded(op, fields, result, dim))
            }
            _ => None,
        }
    }

    /// The course of what an elementwise op's body yields, along one of its loops.
    fn yielded(&mut self, op: OpId, fields: &Structured, result: usize, dim: usize) -> Course {
        let module = self.module;
        let body = module.body(op);
        let mut inner = FxHashMap::default();
        let elements = fields.inputs.iter().zip(&fields.maps).zip(module.arguments(body));
        for ((&input, map), &element) in elements {
            let course = |index: &AffineExpr| match index.as_dim() {
                Some(other) if other == dim => Course::Counting,
                Some(_) => Course::Constant,
                None if map.is_compound_in(dim) => Course::Unknown,
                None => Course::Constant,
            };
            inner.insert(element, self.read(input, map.results().iter().map(course)));
        }
        let of = |inner: &FxHashMap<Value, Course>, value: Value| match inner.get(&value) {
            Some(&course) => course,
            None if module.is_defined_inside(value, op) => Course::Unknown,
            None => Course::Constant,
        };
        for step in module.ops(body) {
            let &[value] = module.results(step) else { continue };
            let is_constant = |&operand: &Value| of(&inner, operand) == Course::Constant;
            let course = match module.op(step) {
                Op::LinalgIndex(index) if index.dim == dim => Course::Counting,
                Op::Arith(cast)
                    if cast.op == ArithOp::IndexCast && module.scalar(value).bits() == 64 =>
                {
                    of(&inner, cast.args[0])
                }
                Op::TensorExtract(read) if is_constant(&read.source) => {
                    self.read(read.source, read.indices.iter().map(|&index| of(&inner, index)))
                }
                Op::LinalgIndex(_) | Op::Constant(_) | Op::Arith(_) | Op::TensorDim(_)
                    if module.operands(step).iter().all(is_constant) =>
                {
                    Course::Constant
                }
                _ => Course::Unknown,
            };
            inner.insert(value, course);
        }
        of(&inner, module.yielded(body)[result])
    }

    /// The course of the elements of `source` at indices that have these courses.
    fn read(&mut self, source: Value, indices: impl Iterator<Item = Course>) -> Course {
        let mut varying = indices.enumerate().filter(|&(_, course)| course != Course::Constant);
        match (varying.next(), varying.next()) {
            (None, _) => Course::Constant,
            (Some((dim, Course::Counting)), None) => self.along(source, dim),
            _ => Course::Unknown,
        }
    }
}
