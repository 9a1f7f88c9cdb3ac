//! The parts of buffers that tensors lie in.
//!
//! The places of one buffer form a tree. The root is all of it, and a child is a window of its
//! parent or a reshape of it. Equal windows of one parent are the same place.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use veclift_ir::dialect::Group;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::*;

use super::views::kept_dims;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u32);
entity_impl!(Place);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer(u32);
entity_impl!(Buffer);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Window {
    slice: Slice,
    /// The dimensions that a tensor in this window has.
    kept: Group,
}

struct Node {
    buffer: Buffer,
    parent: Option<Place>,
    depth: u32,
    window: Option<Window>,
    is_whole: bool,
}

#[derive(Default)]
pub struct Places {
    nodes: PrimaryMap<Place, Node>,
    windows: FxHashMap<(Place, Window), Place>,
}

impl Window {
    /// The window that `op` reads or writes in its operand at `position`, unless that is all of it.
    pub fn accessed(module: &Module, op: OpId, position: usize) -> Option<Self> {
        let shape = |value| module.ty(value).shape();
        let (slice, part) = match (module.op(op), position) {
            (Op::ExtractSlice(extract), 0) => (&extract.slice, module.result(op)),
            (Op::InsertSlice(insert), 1) => (&insert.slice, insert.source),
            (Op::ParallelInsertSlice(insert), 1) => (&insert.slice, insert.source),
            (Op::TensorExtract(extract), 0) => {
                return Some(Self::tile(module, &extract.indices, &[]));
            }
            (Op::TensorInsert(insert), 1) => return Some(Self::tile(module, &insert.indices, &[])),
            (Op::TransferRead(read), 0) => {
                let vector = shape(module.result(op));
                return is_plain(module, read.source, &read.map)
                    .then(|| Self::tile(module, &read.indices, vector));
            }
            (Op::TransferWrite(write), 1) => {
                return is_plain(module, write.dest, &write.map)
                    .then(|| Self::tile(module, &write.indices, shape(write.vector)));
            }
            _ => return None,
        };
        let [offsets, sizes, strides] = [&slice.offsets, &slice.sizes, &slice.strides]
            .map(|list| list.iter().map(|&index| module.folded(index)).collect());
        Some(Self { slice: Slice { offsets, sizes, strides }, kept: kept_dims(slice, shape(part)) })
    }

    /// The window at `indices` whose last dimensions have the sizes `shape`.
    fn tile(module: &Module, indices: &[Value], shape: &[i64]) -> Self {
        let offsets = indices.iter().map(|&index| module.folded(index)).collect();
        let leading = std::iter::repeat_n(1, indices.len() - shape.len());
        let sizes = leading.chain(shape.iter().copied()).map(Mixed::Static).collect();
        Self { slice: Slice::new(offsets, sizes), kept: Group::new() }
    }

    fn is_apart_from(&self, other: &Self, module: &Module) -> bool {
        let (a, b) = (&self.slice, &other.slice);
        (0..a.offsets.len())
            .any(|dim| ends_before(module, a, b, dim) || ends_before(module, b, a, dim))
    }
}

fn is_plain(module: &Module, source: Value, map: &AffineMap) -> bool {
    map.is_minor_identity() && module.ty(source).element().is_scalar()
}

/// Whether `first` ends along `dim` before `second` starts.
fn ends_before(module: &Module, first: &Slice, second: &Slice, dim: usize) -> bool {
    let is_forward = |slice: &Slice| matches!(slice.strides[dim], Mixed::Static(1..));
    if !is_forward(first) || !is_forward(second) {
        return false;
    }
    let (start_base, start) = split_constant(module, first.offsets[dim]);
    let (limit_base, limit) = split_constant(module, second.offsets[dim]);
    let (size_base, size) = split_constant(module, first.sizes[dim]);
    let stride = i128::from(first.strides[dim].in_type());
    let same_base = match size_base {
        None => start_base == limit_base,
        Some(_) => start_base.is_none() && stride == 1 && size_base == limit_base,
    };
    same_base && start + (size - 1) * stride < limit
}

/// An index as a value, if it needs one, plus a number.
fn split_constant(module: &Module, index: Mixed) -> (Option<Value>, i128) {
    let value = match module.folded(index) {
        Mixed::Static(number) => return (None, number.into()),
        Mixed::Dynamic(value) => value,
    };
    let sum = match module.defining_op(value).map(|op| module.op(op)) {
        Some(Op::Arith(add)) if add.op == ArithOp::AddI => [(0, 1), (1, 0)]
            .into_iter()
            .find_map(|(base, term)| Some((add.args[base], module.constant_int(add.args[term])?))),
        Some(Op::AffineApply(apply)) if apply.operands.len() == 1 => {
            let only = [AffineExpr::dim(0)];
            let form = apply.map.results()[0].substitute(&only, &only).linear(1);
            form.filter(|form| form.coefficients[0] == 1).map(|f| (apply.operands[0], f.constant))
        }
        _ => None,
    };
    // A small term cannot wrap an index that is valid.
    let (base, term) = sum.filter(|(_, term)| i32::try_from(*term).is_ok()).unwrap_or((value, 0));
    (Some(base), term.into())
}

impl Places {
    pub fn root(&mut self, buffer: Buffer) -> Place {
        self.nodes.push(Node { buffer, parent: None, depth: 0, window: None, is_whole: true })
    }

    /// A place that covers `source` in other coordinates.
    pub fn reshape(&mut self, source: Place) -> Place {
        let node = &self.nodes[source];
        let parent = node.parent.filter(|_| node.window.is_none()).unwrap_or(source);
        self.child(parent, None)
    }

    pub fn window(&mut self, parent: Place, window: Window) -> Place {
        let key = (parent, window);
        if let Some(&known) = self.windows.get(&key) {
            return known;
        }
        let place = self.child(parent, Some(key.1.clone()));
        self.windows.insert(key, place);
        place
    }

    fn child(&mut self, parent: Place, window: Option<Window>) -> Place {
        let Node { buffer, depth, is_whole, .. } = self.nodes[parent];
        let is_whole = is_whole && window.is_none();
        self.nodes.push(Node { buffer, parent: Some(parent), depth: depth + 1, window, is_whole })
    }

    pub fn buffer(&self, place: Place) -> Buffer {
        self.nodes[place].buffer
    }

    /// Whether the place is all of its buffer, under whatever shape.
    pub fn is_whole(&self, place: Place) -> bool {
        self.nodes[place].is_whole
    }

    /// Whether `inner` lies in the given window of `parent`.
    pub fn lies_in(&self, inner: Place, parent: Place, window: &Window) -> bool {
        let node = &self.nodes[self.lifted(inner, self.nodes[parent].depth + 1)];
        node.parent == Some(parent) && node.window.as_ref().is_some_and(|w| w.slice == window.slice)
    }

    /// Whether `inner` lies in a window of `outer`, which is in the same buffer.
    pub fn is_part_of(&self, inner: Place, outer: Place) -> bool {
        if self.is_whole(outer) {
            return !self.is_whole(inner);
        }
        inner != outer && self.lifted(inner, self.nodes[outer].depth) == outer
    }

    /// Whether two places of one buffer may share an element.
    pub fn overlap(&self, a: Place, b: Place, module: &Module) -> bool {
        let depth = self.nodes[a].depth.min(self.nodes[b].depth);
        let [mut a, mut b] = [a, b].map(|place| &self.nodes[self.lifted(place, depth)]);
        while let (Some(above_a), Some(above_b)) = (a.parent, b.parent)
            && above_a != above_b
        {
            (a, b) = (&self.nodes[above_a], &self.nodes[above_b]);
        }
        match (&a.window, &b.window) {
            (Some(first), Some(second)) => {
                std::ptr::eq(a, b) || !first.is_apart_from(second, module)
            }
            _ => true,
        }
    }

    fn lifted(&self, mut place: Place, depth: u32) -> Place {
        while let Some(parent) =
            self.nodes[place].parent.filter(|_| self.nodes[place].depth > depth)
        {
            place = parent;
        }
        place
    }
}
