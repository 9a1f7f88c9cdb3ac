//! Views of memrefs: arithmetic on descriptors.

use veclift_ir::dialect::memref;
use veclift_ir::{self as ir, DYNAMIC, Op, OpId};

use crate::legalize::function::Lowering;
use crate::legalize::value::Descriptor;
use crate::lir::{Binary, IntCond, Value, Values};

impl Lowering<'_, '_> {
    /// The result of an op that gives a ranked view of a memref.
    pub(super) fn view_op(&mut self, id: OpId) -> Option<Descriptor> {
        let &[result] = self.module.results(id) else { return None };
        Some(match self.module.op(id) {
            Op::SubView(op) => self.subview(result, op),
            Op::MemRefCollapseShape(op) => self.collapse_shape(op),
            Op::MemRefExpandShape(op) => self.expand_shape(op),
            Op::MemRefTranspose(op) => {
                let source = self.descriptor(op.source);
                let order = op.permutation.plain_dims();
                let (sizes, strides) =
                    order.map(|dim| (source.sizes[dim], source.strides[dim])).unzip();
                Descriptor { sizes, strides, ..*source }
            }
            Op::ReinterpretCast(op) => Descriptor {
                offset: self.mixed(op.slice.offsets[0]),
                sizes: self.all_mixed(&op.slice.sizes),
                strides: self.all_mixed(&op.slice.strides),
                ..self.root_of(op.source)
            },
            Op::View(op) => self.retyped_view(result, op.source, Some(op.byte_shift), &op.sizes),
            Op::TypeCast(op) => self.type_cast(result, op.source),
            _ => return None,
        })
    }

    fn subview(&mut self, result: ir::Value, op: &memref::SubView) -> Descriptor {
        let source = self.descriptor(op.source);
        let mut view = Descriptor { sizes: Values::new(), strides: Values::new(), ..*source };
        let shape = self.module.ty(result).shape();
        for (dim, &stride) in source.strides.iter().enumerate() {
            let index = self.mixed(op.slice.offsets[dim]);
            view.offset = self.e.step(view.offset, index, stride);
            // Which of several dimensions of size 1 is dropped changes no address.
            let can_drop = source.strides.len() - dim > shape.len() - view.sizes.len();
            if can_drop
                && op.slice.sizes[dim].in_type() == 1
                && shape.get(view.sizes.len()) != Some(&1)
            {
                continue;
            }
            let step = self.mixed(op.slice.strides[dim]);
            view.sizes.push(self.mixed(op.slice.sizes[dim]));
            view.strides.push(self.e.mul(stride, step));
        }
        view
    }

    /// A group's stride is that of its last dimension whose size is not 1.
    fn collapse_shape(&mut self, op: &memref::CollapseShape) -> Descriptor {
        let source = self.descriptor(op.source);
        let mut view = Descriptor { sizes: Values::new(), strides: Values::new(), ..*source };
        for group in &op.groups {
            let (mut size, mut stride) = (source.sizes[group[0]], source.strides[group[0]]);
            for &dim in &group[1..] {
                let is_unit = self.e.icmp_imm(IntCond::Eq, source.sizes[dim], 1);
                stride = self.e.select(is_unit, stride, source.strides[dim]);
                size = self.e.mul(size, source.sizes[dim]);
            }
            view.sizes.push(size);
            view.strides.push(stride);
        }
        view
    }

    fn expand_shape(&mut self, op: &memref::ExpandShape) -> Descriptor {
        let source = self.descriptor(op.source);
        let sizes = self.all_mixed(&op.shape);
        let mut strides = Values::from_elem(self.e.i64(1), sizes.len());
        for (group, &innermost) in op.groups.iter().zip(&source.strides) {
            let mut stride = innermost;
            for &dim in group.iter().rev() {
                strides[dim] = stride;
                stride = self.e.mul(stride, sizes[dim]);
            }
        }
        Descriptor { sizes, strides, ..*source }
    }

    /// Offsets count elements, so a view with another element type has its own root.
    fn retyped_view(
        &mut self,
        result: ir::Value,
        source: ir::Value,
        shift: Option<ir::Value>,
        sizes: &[ir::Value],
    ) -> Descriptor {
        let (old, start) = (self.root_of(source), self.address(source, &[]));
        let start = self.e.pointer(start);
        let root =
            shift.map(|shift| self.scalar(shift)).map_or(start, |shift| self.e.add(start, shift));
        let skipped = self.e.sub(root, old.root);
        let sizes = self.sizes_of(result, sizes);
        Descriptor { strides: self.dense_strides(&sizes), sizes, ..self.moved_root(old, skipped) }
    }

    /// Nothing ever writes the padding of a vector, so a view of its lanes must not reach that.
    fn type_cast(&mut self, result: ir::Value, source: ir::Value) -> Descriptor {
        let mut view = self.retyped_view(result, source, None, &[]);
        let rows = self.module.ty(source).element_rows();
        if let Some(rows) = rows.filter(|rows| rows.padding() > 0)
            && self.module.ty(result).element_rows().is_none()
        {
            let lanes = self.e.i64(rows.bytes() as i64);
            view.extent = self.e.binary(Binary::Umin, view.extent, lanes);
        }
        view
    }

    /// All sizes of the memref `value`, given the dynamic ones.
    pub(super) fn sizes_of(&mut self, value: ir::Value, dynamic: &[ir::Value]) -> Values {
        let (shape, mut dynamic) = (self.module.ty(value).shape(), dynamic.iter());
        let size = |&size: &i64| match size {
            DYNAMIC => self.scalar(*dynamic.next().expect("a value for each dynamic size")),
            _ => self.e.i64(size),
        };
        shape.iter().map(size).collect()
    }

    pub fn dense_strides(&mut self, sizes: &[Value]) -> Values {
        let mut strides = Values::from_elem(self.e.i64(1), sizes.len());
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = self.e.mul(strides[dim], sizes[dim]);
        }
        strides
    }

    /// `view` with its root `skipped` bytes further, and no offset.
    pub(super) fn moved_root(&mut self, view: Descriptor, skipped: Value) -> Descriptor {
        let (rest, offset) = (self.e.sub(view.extent, skipped), self.e.i64(0));
        let is_inside = self.e.icmp(IntCond::Ule, skipped, view.extent);
        let extent = self.e.select(is_inside, rest, offset);
        Descriptor { root: self.e.add(view.root, skipped), extent, offset, ..view }
    }
}
