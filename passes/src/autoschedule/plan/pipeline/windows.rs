//! Bounds inference: from a block of the last kernel, back to the steps that each kernel must take
//! and the rows that each temporary must hold.

use veclift_ir::{Effect, Mixed, Module, Value};

use super::Buffers;
use crate::analysis::{Indices, Linear, Range};
use crate::autoschedule::kernels::Kernel;
use crate::autoschedule::plan::rows::leading_loops;
use crate::nest::edges::Reach;
use crate::nest::{Motion, Nest, Operand, Stage};

/// What follows from cutting one loop of the last kernel.
pub struct Level {
    pub place: Place,
    pub dim: usize,
    /// One for each kernel.
    pub windows: Vec<Window>,
    /// For each temporary, the dimension that is cut and what a step of the loop needs of it.
    pub rows: Vec<(usize, Reach)>,
    /// About how many steps' worth of rows two neighbouring blocks both compute.
    pub overlap: i64,
}

/// The steps of a kernel's loop that one step of the last kernel needs: its `reach`, less `shift`.
#[derive(Clone, Copy)]
pub struct Window {
    /// None if the kernel writes just one row, at the `shift`.
    pub dim: Option<usize>,
    pub reach: Reach,
    pub shift: Mixed,
    /// Whether they may begin before the loop's first step, and whether they may pass its last.
    pub sticks_out: [bool; 2],
}

impl Level {
    /// Whether it cuts the channels of the kernel at `index` just as it does those of the last one.
    pub fn has_sections(&self, index: usize) -> bool {
        let window = &self.windows[index];
        self.place == Place::Last && window.reach == Reach::OWN && window.sticks_out == [false; 2]
    }
}

/// Which dimension of each result is cut, among those that are longer than 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Leading(usize),
    Last,
}

impl Place {
    /// The loop that runs over that dimension, if one does.
    fn loop_of(self, module: &Module, operand: &Operand) -> Option<usize> {
        let long = module.ty(operand.value).shape().iter().filter(|&&size| size != 1);
        let depth = match self {
            Self::Leading(depth) => depth,
            Self::Last => long.count().checked_sub(1)?,
        };
        leading_loops(module, operand).nth(depth)
    }
}

struct Inference<'a> {
    module: &'a Module,
    buffers: &'a Buffers,
    indices: &'a mut Indices,
    place: Place,
    /// Of the loop that is cut.
    extent: Linear,
    rows: Vec<Option<(usize, Reach)>>,
}

/// As many of the last kernel's leading loops as can be cut.
pub fn levels(module: &Module, kernels: &[Kernel], buffers: &Buffers) -> Vec<Level> {
    let mut indices = Indices::default();
    let places = (0..).map(Place::Leading);
    places.map_while(|place| level(module, &mut indices, kernels, buffers, place)).collect()
}

pub fn level(
    module: &Module,
    indices: &mut Indices,
    kernels: &[Kernel],
    buffers: &Buffers,
    place: Place,
) -> Option<Level> {
    let last = buffers.nests.last()?;
    let result = outputs(last).find(|output| !buffers.temporaries.contains(&output.value))?;
    let dim = place.loop_of(module, result)?;
    let extent = indices.of(module, last.extents[dim]);
    let rows = vec![None; buffers.temporaries.len()];
    let mut inference = Inference { module, buffers, indices, place, extent, rows };
    let mut windows = Vec::new();
    for (kernel, nest) in kernels.iter().zip(&buffers.nests).rev() {
        let window = inference.window(nest)?;
        inference.add_reads(kernel, nest, &window)?;
        windows.push(window);
    }
    windows.reverse();

    let rows: Vec<_> = inference.rows.into_iter().collect::<Option<_>>()?;
    // A few columns of a temporary would leave the lanes of its producer empty.
    let cuts_lanes = |(&buffer, &(position, _)): (&Value, &(usize, Reach))| {
        let shape = module.ty(buffer).shape();
        shape[position + 1..].iter().all(|&size| size == 1)
            && shape[..position].iter().any(|&size| size != 1)
    };
    let is_innermost = leading_loops(module, result).last() == Some(dim);
    if !is_innermost && buffers.temporaries.iter().zip(&rows).any(cuts_lanes) {
        return None;
    }
    let overlap = |(_, reach): &(usize, Reach)| (reach.overlap() + reach.step - 1) / reach.step;
    let overlap = rows.iter().map(overlap).fold(0, i64::max);
    Some(Level { place, dim, windows, rows, overlap })
}

fn outputs(nest: &Nest) -> impl Iterator<Item = &Operand> {
    nest.stages().flat_map(|stage| &stage.outputs)
}

impl Inference<'_> {
    fn temporary(&self, buffer: Value) -> Option<usize> {
        self.buffers.temporaries.iter().position(|&temporary| temporary == buffer)
    }

    /// The steps that write the block's rows of the results, or else the rows that are needed.
    fn window(&mut self, nest: &Nest) -> Option<Window> {
        let result = outputs(nest).find(|output| self.temporary(output.value).is_none());
        let mut window = match result {
            Some(result) => Some(self.own_rows(nest, result)?),
            None => None,
        };
        for output in outputs(nest) {
            let needed = self.temporary(output.value).and_then(|index| self.rows[index]);
            let Some((position, reach)) = needed else { continue };
            let own = self.writing(nest, output, position, reach)?;
            let window = window.get_or_insert(own);
            window.reach = window.reach.hull(own.reach)?;
            // Each row of a result is written once.
            let is_exact = result.is_none() || window.reach == Reach::OWN;
            if (window.dim, window.shift) != (own.dim, own.shift) || !is_exact {
                return None;
            }
        }
        let mut window = window?;
        if !window.dim.is_none_or(|dim| nest.can_start_anywhere(dim)) {
            return None;
        }
        let mut results = nest.operands().filter(|a| self.buffers.results.contains(&a.value));
        let is_in_step =
            |operand| result.is_some() && self.place.loop_of(self.module, operand) == window.dim;
        if !results.all(is_in_step) {
            return None;
        }

        let extent = self.extent_of(nest, window.dim);
        let Reach { step, first, last } = window.reach;
        let end = (&self.extent - 1) * step + (last + 1);
        let is_shifted = window.shift != 0.into();
        let passes_end = !self.indices.always(&(&extent - &end));
        window.sticks_out = [is_shifted || first < 0, is_shifted || passes_end];

        // A check must fail even in a row that nothing reads.
        let runs_all = !is_shifted && step == 1 && first <= 0 && last >= 0 && extent == self.extent;
        let checks = |stage: &Stage| {
            stage.ops.iter().any(|&op| self.module.has_effect(op, |e| e == Effect::Check))
        };
        (runs_all || !nest.stages().any(checks)).then_some(window)
    }

    fn extent_of(&mut self, nest: &Nest, dim: Option<usize>) -> Linear {
        dim.map_or(1.into(), |dim| self.indices.of(self.module, nest.extents[dim]))
    }

    fn own_rows(&mut self, nest: &Nest, result: &Operand) -> Option<Window> {
        let dim = self.place.loop_of(self.module, result);
        let is_alike = dim.is_some() && self.extent_of(nest, dim) == self.extent;
        let window = Window { dim, reach: Reach::OWN, shift: 0.into(), sticks_out: [false; 2] };
        is_alike.then_some(window)
    }

    /// The steps that write what is `needed` along one dimension of an output.
    fn writing(
        &self,
        nest: &Nest,
        output: &Operand,
        position: usize,
        needed: Reach,
    ) -> Option<Window> {
        let index = &output.indexing.map.results()[position];
        if index.as_dim().is_none() && index.as_constant() != Some(0) {
            return None;
        }
        let mut window = Window {
            dim: index.as_dim(),
            reach: needed,
            shift: output.indexing.origin[position],
            sticks_out: [true; 2],
        };
        if let (Mixed::Static(shift), Some(_)) = (window.shift, window.dim)
            && let Some(back) =
                Reach::new(1, Range::new(shift.saturating_neg(), shift.saturating_neg()))
        {
            window.reach = back.after(needed)?;
            window.shift = 0.into();
            return Some(window);
        }
        // What such a kernel needs in turn has no bound ahead of time.
        let tables = nest.stages().flat_map(|stage| stage.tables(self.module));
        let buffers = nest.operands().map(|operand| operand.value).chain(tables);
        (buffers.filter(|&buffer| self.temporary(buffer).is_some()).count() == 1).then_some(window)
    }

    /// Widens the temporaries by what a kernel touches in its window.
    fn add_reads(&mut self, kernel: &Kernel, nest: &Nest, window: &Window) -> Option<()> {
        let Some(dim) = window.dim.filter(|_| window.shift == 0.into()) else { return Some(()) };
        for operand in nest.operands() {
            let Some(index) = self.temporary(operand.value) else { continue };
            let (position, reach) = reach_of(self.module, nest, operand, dim)?;
            self.widen(index, position, reach.after(window.reach)?)?;
        }
        for stage in nest.stages() {
            for table in stage.tables(self.module) {
                let Some(index) = self.temporary(table) else { continue };
                let edges = kernel.edges.as_ref().filter(|_| std::ptr::eq(stage, &nest.main))?;
                let (position, reach) = edges.reach(table, dim)?;
                self.widen(index, position, reach.after(window.reach)?)?;
            }
        }
        Some(())
    }

    fn widen(&mut self, temporary: usize, position: usize, reach: Reach) -> Option<()> {
        let rows = self.rows[temporary].get_or_insert((position, reach));
        rows.1 = rows.1.hull(reach)?;
        (rows.0 == position).then_some(())
    }
}

/// The dimension of an operand that a loop moves along, and how far the window around it goes.
pub fn reach_of(
    module: &Module,
    nest: &Nest,
    operand: &Operand,
    dim: usize,
) -> Option<(usize, Reach)> {
    let Motion::Along { position, step } = operand.indexing.motion(dim) else {
        return None;
    };
    let index = operand.indexing.map.results()[position].linear(nest.extents.len())?;
    let start =
        i128::from(module.known(operand.indexing.origin[position])?) + i128::from(index.constant);
    let mut offsets = Range::new(start, start);
    for other in nest.loops().filter(|&other| other != dim && index.coefficients[other] != 0) {
        let extent = module.known(nest.extents[other]).filter(|_| nest.is_reduction(other))?;
        let distance = i128::from(index.coefficients[other]) * i128::from((extent - 1).max(0));
        offsets = Range::new(offsets.min + distance.min(0), offsets.max + distance.max(0));
    }
    Some((position, Reach::new(step, offsets)?))
}
