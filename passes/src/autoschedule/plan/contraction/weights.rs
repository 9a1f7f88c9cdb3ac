//! Recognises a right factor that is made of constants, such as a model's weights.
//!
//! Each constant is packed in its own type, along the loops that it moves with. So narrow weights
//! stay narrow, a scale is stored once for its group, and a byte once for both of its halves. The
//! factor's ops then *widen* them: in the micro-kernel, or into a buffer for each block.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::{Contraction, RightSource};
use crate::autoschedule::plan::tiling::instructions;
use crate::nest::{Nest, Operand, Section};
use crate::numbers::div_ceil;

/// The inputs of a right factor that move along the columns. The largest comes first.
#[derive(Clone)]
pub struct Weights {
    pub tables: Vec<Table>,
}

/// A constant operand as a linear function from the loops to its stored elements.
#[derive(Clone)]
pub struct Table {
    /// The start of the names of its packed copies. No symbol of the program starts like that.
    pub prefix: Name,
    /// The body's argument for it.
    pub argument: Value,
    pub elements: Dense,
    pub offset: i64,
    /// The steps of each loop, or 1 if the operand stands still in it.
    pub extents: Shape,
    /// How many elements apart those are.
    pub strides: Shape,
    /// Set if the operand is one of several parts, which are all packed.
    pub section: Option<Section>,
}

impl Weights {
    pub fn of(
        module: &Module,
        symbols: &FxHashMap<Name, OpId>,
        nest: &Nest,
        plan: &Contraction,
    ) -> Option<Self> {
        if nest.reduction_loops().any(|dim| nest.extents[dim].in_type() <= 0) {
            return None;
        }
        let moving = plan.right.inputs.iter().filter(|input| input.uses(plan.column));
        let mut tables: Vec<_> =
            moving.map(|input| Table::of(module, symbols, nest, input)).collect::<Option<_>>()?;
        tables.sort_by_key(|table| Reverse(table.extents.iter().product::<i64>()));
        let is_whole = |table: &Table| {
            nest.reduction_loops().all(|dim| table.extents[dim] == nest.extents[dim].in_type())
        };
        let suits_words = is_whole(tables.first()?) && plan.right.ops.is_empty();
        (plan.dots().is_none() || suits_words).then_some(Self { tables })
    }
}

impl Table {
    fn of(
        module: &Module,
        symbols: &FxHashMap<Name, OpId>,
        nest: &Nest,
        operand: &Operand,
    ) -> Option<Self> {
        let (name, elements) = constant_behind(module, symbols, operand.value)?;
        let extent = |dim| if operand.uses(dim) { nest.extents[dim].in_type() } else { 1 };
        let extents: Shape = nest.loops().map(extent).collect();
        if elements.as_splat().is_some() || extents.iter().any(|&extent| extent <= 0) {
            return None;
        }
        let layout = module.ty(operand.value).strided()?;
        let section = operand.section;
        let mut offset = section.map_or(layout.offset, |section| section.offset);
        let mut strides = Shape::from_elem(0, nest.extents.len());
        for (position, index) in operand.indexing.map.results().iter().enumerate() {
            let (index, stride) = (index.linear(strides.len())?, layout.strides[position]);
            let start = static_sum(index.constant, operand.indexing.origin[position].in_type());
            offset = static_sum(offset, static_product(start, stride));
            for (total, step) in strides.iter_mut().zip(index.coefficients) {
                *total = static_sum(*total, static_product(step, stride));
            }
        }
        // A window would multiply its size.
        let packed = extents.iter().copied().fold(1, i64::saturating_mul);
        let is_known = offset != DYNAMIC && !strides.contains(&DYNAMIC);
        if !is_known || packed > elements.ty().element_count()? {
            return None;
        }
        let mut prefix = format!("{name}.packed");
        while symbols.keys().any(|symbol| symbol.starts_with(&prefix)) {
            prefix.push('_');
        }
        let (argument, elements) = (operand.element?, elements.clone());
        Some(Self { prefix: prefix.into(), argument, elements, offset, extents, strides, section })
    }
}

impl Contraction {
    pub fn weights(&self) -> Option<&Weights> {
        match &self.right_source {
            RightSource::Constant(weights) | RightSource::Widened(weights) => Some(weights),
            _ => None,
        }
    }

    /// The batch loops and sweeps that the right factor moves along: a table's first dimensions.
    pub fn outer_table_loops(&self) -> impl Iterator<Item = usize> + '_ {
        self.batch.iter().chain(&self.sweeps).copied().filter(|&dim| self.right.uses(dim))
    }

    /// Widens in the micro-kernel, unless so many tiles would repeat that work that a buffer pays.
    pub(super) fn source_for(
        &self,
        module: &Module,
        nest: &Nest,
        weights: Weights,
        target: &Target,
    ) -> RightSource {
        let cycles = |is_buffered| self.widening_cycles(module, nest, is_buffered, target);
        // One conversion costs little in any tile, and a dynamic count may be a single token.
        let may_be_few = self.rows.iter().all(|&dim| nest.extents[dim].as_value().is_some())
            && instructions(module, &self.right) == 1;
        if cycles(true) < cycles(false) && !may_be_few {
            RightSource::Widened(weights)
        } else {
            RightSource::Constant(weights)
        }
    }

    /// For one element of constant weights, beyond widening it once, as any plan must.
    pub(super) fn widening_cycles(
        &self,
        module: &Module,
        nest: &Nest,
        is_buffered: bool,
        target: &Target,
    ) -> f32 {
        let once = instructions(module, &self.right) as f32 * target.costs.instruction;
        let tiles = div_ceil(self.row_count(nest), self.tile_rows);
        // The buffer is in L2, so each line that is stored comes from there and goes back.
        let register =
            if is_buffered { 2.0 * target.costs.copy } else { once * (tiles - 1) as f32 };
        register / target.lanes(self.scalar) as f32
    }
}

/// The name and the elements of the constant that `view` looks into.
pub(super) fn constant_behind<'a>(
    module: &'a Module,
    symbols: &FxHashMap<Name, OpId>,
    view: Value,
) -> Option<(&'a Name, &'a Dense)> {
    let name = global_behind(module, view)?;
    let global = module.get::<memref::Global>(*symbols.get(name)?).filter(|it| it.constant)?;
    let Some(Attribute::Dense(elements)) = &global.initial else { return None };
    Some((name, elements))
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
