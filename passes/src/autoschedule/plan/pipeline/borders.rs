//! The kernels that write the same in every block, such as those that fill the border of each plane.
//! They run once for each buffer.

use veclift_ir::Module;

use super::{Buffers, Level};
use crate::analysis::{Indices, Linear};
use crate::nest::edges::Reach;
use crate::nest::{Nest, Operand};

/// Whether the kernel at `index` fills a part of a temporary that no other one writes, and that is
/// the same part in each block.
pub fn is_constant(module: &Module, buffers: &Buffers, levels: &[Level], index: usize) -> bool {
    let nest = &buffers.nests[index];
    let ([filled], false) = (&nest.main.outputs[..], nest.has_reduction()) else { return false };
    let Some(temporary) = buffers.temporaries.iter().position(|&t| t == filled.value) else {
        return false;
    };
    let spans_block = |level: &Level| {
        let window = &level.windows[index];
        window.dim.is_some()
            && window.reach == Reach::OWN
            && filled.indexing.origin[level.rows[temporary].0] == 0.into()
            && window.sticks_out == [false; 2]
            && level.rows[temporary].1 == Reach::OWN
    };
    is_fill(module, nest) && levels.iter().all(spans_block) && writes_alone(module, buffers, index)
}

/// Whether a nest writes the same at every point.
pub fn is_fill(module: &Module, nest: &Nest) -> bool {
    nest.main.outputs.iter().all(|output| output.element.is_none())
        && nest.main.inputs.iter().all(|input| module.ty(input.value).is_scalar())
        && nest.main.ops.iter().all(|&op| module.operands(op).is_empty() && module.is_pure(op))
        && nest.loops().all(|dim| !nest.main.positions.uses(dim))
}

/// Whether no other kernel writes where the one at `index` writes its first output.
pub fn writes_alone(module: &Module, buffers: &Buffers, index: usize) -> bool {
    let nest = &buffers.nests[index];
    let filled = &nest.main.outputs[0];
    let mut indices = Indices::default();
    let own = written_box(module, &mut indices, nest, filled);
    let mut others = buffers.nests.iter().enumerate().filter(|&(other, _)| other != index);
    others.all(|(_, other)| {
        let outputs = other.stages().flat_map(|stage| &stage.outputs);
        outputs.filter(|output| output.value == filled.value).all(|output| {
            let theirs = written_box(module, &mut indices, other, output);
            own.iter()
                .zip(&theirs)
                .filter_map(|(a, b)| a.as_ref().zip(b.as_ref()))
                .any(|(a, b)| indices.always(&(&b[0] - &a[1])) || indices.always(&(&a[0] - &b[1])))
        })
    })
}

/// Along each dimension of an output, where the writes start and end.
fn written_box(
    module: &Module,
    indices: &mut Indices,
    nest: &Nest,
    output: &Operand,
) -> Vec<Option<[Linear; 2]>> {
    let mut sides = Vec::new();
    for (index, &origin) in output.indexing.map.results().iter().zip(&output.indexing.origin) {
        let start = indices.of(module, origin);
        let length = match index.as_dim() {
            Some(dim) => Some(indices.of(module, nest.extents[dim])),
            None => (index.as_constant() == Some(0)).then(|| 1.into()),
        };
        sides.push(length.map(|length| [start.clone(), start + &length]));
    }
    sides
}
