//! Packs a constant right factor, such as a model's weights, at compile time.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::plan::Plan;
use crate::build::define_constant;
use crate::linalg::nest::{Access, Nest};
use crate::numbers::{advance, div_ceil};
use crate::schedule::Context;

/// A constant operand as a linear function from the loops to its stored elements.
pub struct Weights {
    name: Name,
    elements: Dense,
    offset: i64,
    /// How many elements apart the steps of each loop are.
    strides: Shape,
}

impl Weights {
    pub fn of(
        module: &Module,
        symbols: &FxHashMap<Name, OpId>,
        nest: &Nest,
        operand: &Access,
    ) -> Option<Self> {
        let name = global_behind(module, operand.value)?;
        let global =
            module.get::<memref::Global>(*symbols.get(name)?).filter(|global| global.constant)?;
        let Some(Attribute::Dense(elements)) = &global.initial else { return None };
        let is_static = |dim: usize| {
            nest.extents[dim].in_type() > 0 || !operand.uses(dim) && !nest.is_reduction(dim)
        };
        if elements.as_splat().is_some() || !nest.loops().all(is_static) {
            return None;
        }
        let layout = module.ty(operand.value).strided()?;
        let (mut offset, mut strides) = (layout.offset, Shape::from_elem(0, nest.extents.len()));
        for (position, index) in operand.indexing.map.results().iter().enumerate() {
            let (index, stride) = (index.linear(strides.len())?, layout.strides[position]);
            let start = static_sum(index.constant, operand.indexing.origin[position].in_type());
            offset = static_sum(offset, static_product(start, stride));
            for (total, step) in strides.iter_mut().zip(index.coefficients) {
                *total = static_sum(*total, static_product(step, stride));
            }
        }
        // A window or a loop that the operand stands still in would multiply its size.
        let packed =
            nest.points(nest.loops().filter(|&dim| operand.uses(dim) || nest.is_reduction(dim)));
        let is_known = offset != DYNAMIC && !strides.contains(&DYNAMIC);
        (is_known && packed <= elements.ty().element_count()?).then(|| Self {
            name: name.clone(),
            elements: elements.clone(),
            offset,
            strides,
        })
    }

    /// The batch loops and sweeps that the constant moves along: its first dimensions once packed.
    pub fn batch_loops<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = usize> + 'a {
        plan.batch.iter().chain(&plan.sweeps).copied().filter(|&dim| plan.right.uses(dim))
    }

    /// A constant buffer of shape `[batch.., panel, depth.., tile_columns]`.
    pub fn packed(&self, rw: &mut Rewriter, nest: &Nest, plan: &Plan, context: Context) -> Value {
        let along = |dim: usize| (nest.extents[dim].in_type(), self.strides[dim]);
        let ((columns, column_stride), width) = (along(plan.column), plan.tile_columns);
        let mut outer: Vec<_> = self.batch_loops(plan).map(along).collect();
        let panel_level = outer.len();
        outer.push((div_ceil(columns, width), width.wrapping_mul(column_stride)));
        outer.extend(plan.depth.iter().copied().map(along));
        let shape: Shape = outer.iter().map(|&(extent, _)| extent).chain([width]).collect();

        let size = plan.scalar.bytes();
        let bytes = Bytes::build(shape.iter().product::<i64>() as usize * size, |packed| {
            let mut position = vec![0; outer.len()];
            for row in packed.chunks_exact_mut(width as usize * size) {
                let steps = position
                    .iter()
                    .zip(&outer)
                    .map(|(&step, &(_, stride))| i64::wrapping_mul(step, stride));
                let start = steps.fold(self.offset, i64::wrapping_add);
                let filled = (columns - position[panel_level] * width).min(width) as usize;
                match size {
                    4 => self.copy_row::<4>(&mut row[..filled * 4], start, column_stride),
                    _ => self.copy_row::<8>(&mut row[..filled * 8], start, column_stride),
                }
                advance(&mut position, &shape);
            }
        });
        let mut name: Name = format!("{}.packed{}", self.name, rw.op_count()).into();
        while context.symbols.contains_key(&name) {
            name = format!("{name}_").into();
        }
        let elements = Dense::new(Type::tensor(&shape, plan.scalar), plan.scalar, bytes);
        define_constant(rw, rw.root(), name.clone(), elements);
        rw.value(memref::GetGlobal { name }, Type::memref(&shape, plan.scalar))
    }

    /// An element out of bounds stays zero: the program then fails a check before it gets here.
    fn copy_row<const SIZE: usize>(&self, row: &mut [u8], start: i64, stride: i64) {
        let (stored, _) = self.elements.bytes().as_chunks::<SIZE>();
        for (slot, lane) in row.as_chunks_mut::<SIZE>().0.iter_mut().zip(0..) {
            if let Some(element) =
                stored.get(start.wrapping_add(stride.wrapping_mul(lane)) as usize)
            {
                *slot = *element;
            }
        }
    }
}

/// The global that `view` looks into, if its type's offset counts from that global's start.
fn global_behind(module: &Module, mut view: Value) -> Option<&Name> {
    loop {
        let op = module.defining_op(view)?;
        match module.op(op) {
            Op::GetGlobal(global) => return Some(&global.name),
            Op::SubView(_) | Op::MemRefCollapseShape(_) | Op::MemRefExpandShape(_) => {}
            Op::MemRefCast(_) | Op::MemRefTranspose(_) | Op::ReinterpretCast(_) => {}
            _ => return None,
        }
        view = module.operands(op)[0];
    }
}
