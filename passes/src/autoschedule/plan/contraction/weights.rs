//! Recognises a right factor that is constant, such as a model's weights.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::Contraction;
use crate::nest::{Nest, Operand};

/// A constant operand as a linear function from the loops to its stored elements.
#[derive(Clone)]
pub struct Weights {
    /// A name for the packed copy, which no symbol has.
    pub packed_name: Name,
    pub elements: Dense,
    pub offset: i64,
    /// How many elements apart the steps of each loop are.
    pub strides: Shape,
}

impl Weights {
    /// After the packed copy's name, this makes one for its sums, which no symbol has either.
    pub const SUMS: &str = ".sums";

    pub fn of(
        module: &Module,
        symbols: &FxHashMap<Name, OpId>,
        nest: &Nest,
        operand: &Operand,
    ) -> Option<Self> {
        let name = global_behind(module, operand.value)?;
        let global =
            module.get::<memref::Global>(*symbols.get(name)?).filter(|global| global.constant)?;
        let Some(Attribute::Dense(elements)) = &global.initial else { return None };
        let is_static = |dim: usize| {
            nest.extents[dim].in_type() > 0 || !operand.uses(dim) && !nest.is_reduction(dim)
        };
        let has_whole_bytes = module.scalar(operand.value).bits().is_multiple_of(8);
        if elements.as_splat().is_some() || !has_whole_bytes || !nest.loops().all(is_static) {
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
        if !is_known || packed > elements.ty().element_count()? {
            return None;
        }
        let mut packed_name: Name = format!("{name}.packed{}", module.op_count()).into();
        while symbols.contains_key(&packed_name)
            || symbols.contains_key(&*format!("{packed_name}{}", Self::SUMS))
        {
            packed_name = format!("{packed_name}_").into();
        }
        Some(Self { packed_name, elements: elements.clone(), offset, strides })
    }

    /// The batch loops and sweeps that the constant moves along: its first dimensions once packed.
    pub fn batch_loops<'a>(&'a self, plan: &'a Contraction) -> impl Iterator<Item = usize> + 'a {
        plan.batch.iter().chain(&plan.sweeps).copied().filter(|&dim| plan.right.uses(dim))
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
