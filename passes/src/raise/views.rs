//! Makes an operand of an affine place: a view with one dimension for each loop that it moves along.
//!
//! Offsets, steps, diagonals and linearized indices all end up in the view's strides, so every map
//! is a plain projection.

use std::cmp::Reverse;

use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::affine::Affine;
use super::scan::{Buffer, Place};
use super::space::Level;
use super::triangles::Part;
use crate::analysis::{Indices, Linear};

/// An integer at the first point of an op, and how it changes along each of the op's loops.
pub struct Motion {
    pub start: Mixed,
    pub steps: Vec<Mixed>,
}

/// A place without the names of its raised loops. Ops fuse only if they share a view.
#[derive(PartialEq)]
struct Window {
    buffer: Buffer,
    /// At the first iteration of each raised loop.
    corner: Vec<Affine>,
    /// For each dimension, its last index, whether it runs backwards, and each subscript's slope.
    dims: Vec<(Linear, bool, Vec<Linear>)>,
}

#[derive(Clone, Copy)]
struct Course {
    origin: Mixed,
    count: Mixed,
    is_backwards: bool,
    is_partial: bool,
}

pub struct Views<'a> {
    indices: &'a mut Indices,
    levels: &'a [Level],
    /// For each level, its number of iterations.
    pub counts: Vec<Mixed>,
    pub cells: Vec<Value>,
    /// For each level, the iterations that the present op takes.
    courses: Vec<Course>,
    /// The views that were made in each scope around the cursor.
    made: Vec<Vec<(Window, Value)>>,
}

impl<'a> Views<'a> {
    pub fn new(rw: &mut Rewriter, indices: &'a mut Indices, levels: &'a [Level]) -> Self {
        let unset =
            Course { origin: 0.into(), count: 0.into(), is_backwards: false, is_partial: true };
        Self {
            counts: levels.iter().map(|level| indices.build(rw, &(&level.last + 1))).collect(),
            indices,
            levels,
            cells: Vec::new(),
            courses: vec![unset; levels.len()],
            made: vec![Vec::new()],
        }
    }

    /// The views that are made from here on are forgotten when the scope closes.
    pub fn open_scope(&mut self) {
        self.made.push(Vec::new());
    }

    pub fn close_scope(&mut self) {
        self.made.pop();
    }

    /// Lets the next op take all of a loop, from either end.
    pub fn take_all(&mut self, rw: &mut Rewriter, level: usize, is_backwards: bool) {
        let count = self.counts[level];
        let origin = if is_backwards { rw.sub(count, 1) } else { 0.into() };
        self.courses[level] = Course { origin, count, is_backwards, is_partial: false };
    }

    pub fn take_part(&mut self, level: usize, [origin, count]: Part) {
        self.courses[level] = Course { origin, count, is_backwards: false, is_partial: true };
    }

    pub fn invariant(&self, rw: &mut Rewriter, form: &Linear) -> Mixed {
        self.indices.build(rw, form)
    }

    pub fn memref(&self, buffer: Buffer) -> Value {
        match buffer {
            Buffer::Memref(memref) => memref,
            Buffer::Cell(cell) => self.cells[cell],
        }
    }

    pub fn motion(&self, rw: &mut Rewriter, form: &Affine, loops: &[usize]) -> Motion {
        let mut start = self.indices.build(rw, &form.start);
        let mut steps = vec![Mixed::Static(0); loops.len()];
        for (&level, slope) in &form.slopes {
            let slope = self.indices.build(rw, slope);
            let distance = rw.mul(slope, self.courses[level].origin);
            start = rw.add(start, distance);
            if let Some(dim) = loops.iter().position(|&other| other == level) {
                steps[dim] =
                    if self.courses[level].is_backwards { rw.sub(0, slope) } else { slope };
            }
        }
        Motion { start, steps }
    }

    /// The view of a place and its map, in an op over the `raised` loops.
    pub fn operand(
        &mut self,
        rw: &mut Rewriter,
        place: &Place,
        raised: &[usize],
    ) -> (Value, AffineMap) {
        let subscripts = place.subscripts.as_ref().expect("a lookup is no operand");
        let mut dims: Vec<_> =
            (0..raised.len()).filter(|&d| place.moves_along(raised[d])).collect();
        // The longest strides first, as heuristics expect of those that are dynamic.
        dims.sort_by_key(|&dim| {
            let outermost = subscripts.iter().position(|index| index.moves_along(raised[dim]));
            let slope = subscripts[outermost.unwrap_or(0)].slope(raised[dim]);
            (outermost, Reverse((self.indices.weight(&slope), slope.constant().abs())))
        });
        let loops: Vec<_> = dims.iter().map(|&dim| raised[dim]).collect();
        let map = AffineMap::projection(raised.len(), dims);

        if loops.iter().any(|&level| self.courses[level].is_partial) {
            return (self.view(rw, place.buffer, subscripts, &loops), map);
        }
        let window = self.window(place.buffer, subscripts, &loops);
        if let Some((_, view)) = self.made.iter().flatten().find(|(made, _)| *made == window) {
            return (*view, map);
        }
        let view = if self.is_whole(rw, place.buffer, subscripts, &loops) {
            self.memref(place.buffer)
        } else {
            self.view(rw, place.buffer, subscripts, &loops)
        };
        self.made.last_mut().expect("the outermost list").push((window, view));
        (view, map)
    }

    fn window(&self, buffer: Buffer, subscripts: &[Affine], loops: &[usize]) -> Window {
        let mut corner = subscripts.to_vec();
        for index in &mut corner {
            index.slopes.retain(|level, _| !loops.contains(level));
        }
        let dim = |&level: &usize| {
            let slopes = subscripts.iter().map(|index| index.slope(level)).collect();
            (self.levels[level].last.clone(), self.courses[level].is_backwards, slopes)
        };
        Window { buffer, corner, dims: loops.iter().map(dim).collect() }
    }

    fn view(
        &self,
        rw: &mut Rewriter,
        buffer: Buffer,
        indices: &[Affine],
        loops: &[usize],
    ) -> Value {
        let source = self.memref(buffer);
        let mut offset = offset_of(rw, source);
        let mut strides = vec![Mixed::Static(0); loops.len()];
        for (index, stride) in indices.iter().zip(rw.strides(source)) {
            let Motion { start, steps } = self.motion(rw, index, loops);
            let distance = rw.mul(start, stride);
            offset = rw.add(offset, distance);
            for (sum, step) in strides.iter_mut().zip(steps) {
                let distance = rw.mul(step, stride);
                *sum = rw.add(*sum, distance);
            }
        }
        let sizes = loops.iter().map(|&level| self.courses[level].count).collect();
        reinterpret(rw, source, Slice { offsets: vec![offset], sizes, strides })
    }

    fn is_whole(
        &mut self,
        module: &Module,
        buffer: Buffer,
        indices: &[Affine],
        loops: &[usize],
    ) -> bool {
        let source = self.memref(buffer);
        let covers = |(dim, &level): (usize, &usize)| {
            let count = &self.levels[level].last + 1;
            let has_its_size = matches!(buffer, Buffer::Cell(_))
                || self.indices.size(module, source, dim) == count;
            has_its_size
                && !self.courses[level].is_backwards
                && indices[dim] == Affine::along(level, 1.into())
        };
        indices.len() == loops.len() && loops.iter().enumerate().all(covers)
    }

    /// An input that is never read, and only gives the extents of loops that no other has.
    pub fn extents(&self, rw: &mut Rewriter, source: Value, loops: &[usize]) -> Value {
        let sizes = loops.iter().map(|&level| self.courses[level].count).collect();
        let (offsets, strides) = (vec![offset_of(rw, source)], vec![0.into(); loops.len()]);
        reinterpret(rw, source, Slice { offsets, sizes, strides })
    }
}

fn offset_of(rw: &mut Rewriter, source: Value) -> Mixed {
    let ty = rw.ty(source).clone();
    let offset = ty.strided().expect("a strided memref").offset;
    if offset != DYNAMIC {
        return offset.into();
    }
    let mut types = vec![Type::INDEX; 2 + 2 * ty.rank()];
    types[0] = ty.with_shape(&[]);
    let metadata = rw.create(memref::ExtractStridedMetadata { source }, &types);
    rw.results(metadata)[1].into()
}

fn reinterpret(rw: &mut Rewriter, source: Value, mut slice: Slice) -> Value {
    let whole = rw.ty(source).as_memref().expect("a ranked memref").clone();
    let shape: Shape = slice.sizes.iter().map(|size| size.in_type()).collect();
    // Code behind a check that fails may have numbers that no type can spell.
    let is_too_large = rw.ty(source).with_shape(&shape).check_limits().is_err();
    let sizes = slice.sizes.iter_mut().filter(|_| is_too_large);
    let others = slice.offsets.iter_mut().chain(&mut slice.strides);
    for part in sizes.chain(others.filter(|part| **part == Mixed::Static(DYNAMIC))) {
        *part = Mixed::Dynamic(rw.index(*part));
    }
    let in_type = |parts: &[Mixed]| parts.iter().map(|part| part.in_type()).collect();
    let strided = Strided { offset: slice.offsets[0].in_type(), strides: in_type(&slice.strides) };
    let ty = MemRefType { shape: in_type(&slice.sizes), layout: Layout::Strided(strided), ..whole };
    rw.value(memref::ReinterpretCast { source, slice }, Type::MemRef(ty.into()))
}
