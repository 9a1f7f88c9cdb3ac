//! Which buffers only the kernels of a pipeline see, and where their views lie in them.

use veclift_ir::dialect::{Group, memref};
use veclift_ir::{AffineExpr, AffineMap, Layout, Mixed, Module, Op, Slice, Value, Values};

use crate::analysis::{Aliases, root_of};
use crate::autoschedule::kernels::Kernel;
use crate::nest::{Indexing, Nest, Operand};
use crate::query::only_long_dim;

pub struct Buffers {
    /// Those of the kernels, with each temporary itself in the place of its views.
    pub nests: Vec<Nest>,
    /// The written buffers that nothing else touches.
    pub temporaries: Values,
    /// The other written buffers. No kernel reaches one of them through another view.
    pub results: Values,
}

impl Buffers {
    pub fn of(module: &Module, aliases: &mut Aliases, kernels: &[Kernel]) -> Option<Self> {
        let mut temporaries = Values::new();
        let mut results = Values::new();
        for written in kernels.iter().flat_map(written_by) {
            let root = root_of(module, written);
            if temporaries.contains(&root) || results.contains(&written) {
                continue;
            }
            match last_user(module, root, kernels) {
                Some(_) => temporaries.push(root),
                None => results.push(written),
            }
        }

        let mut nests: Vec<_> = kernels.iter().map(|kernel| kernel.nest.clone()).collect();
        let mut is_alias = |buffer: Value| {
            let mut others = results.iter().filter(|&&result| result != buffer);
            others.any(|&result| aliases.may_alias(module, result, buffer))
        };
        for nest in &mut nests {
            for operand in nest.operands_mut().filter(|a| module.ty(a.value).is_memref()) {
                if temporaries.contains(&root_of(module, operand.value)) {
                    while module.view_source(operand.value).is_some() {
                        leave_view(module, operand)?;
                    }
                } else if is_alias(operand.value) {
                    return None;
                }
            }
            for table in nest.stages().flat_map(|stage| stage.tables(module)) {
                let root = root_of(module, table);
                let is_view = root != table && temporaries.contains(&root);
                if is_view || results.contains(&table) || is_alias(table) {
                    return None;
                }
            }
        }
        Some(Self { nests, temporaries, results })
    }
}

/// The numbers of leading kernels after which all that is read of their temporaries has been read.
/// The first kernel writes one.
pub fn closed_lengths(module: &Module, kernels: &[Kernel]) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut needed = 0;
    for (position, kernel) in kernels.iter().enumerate() {
        if position > 0 && position == needed {
            lengths.push(position + 1);
        }
        for written in written_by(kernel) {
            needed = needed.max(last_user(module, root_of(module, written), kernels).unwrap_or(0));
        }
        if needed <= position {
            break;
        }
    }
    lengths
}

/// Whether an operand may be a part of its buffer that is shifted against the loops.
pub fn is_window(module: &Module, operand: &Operand) -> bool {
    let mut views = std::iter::successors(Some(operand.value), |&view| module.view_source(view));
    !operand.is_whole || views.any(|view| module.defined_by::<memref::SubView>(view).is_some())
}

fn written_by(kernel: &Kernel) -> impl Iterator<Item = Value> {
    kernel.nest.stages().flat_map(|stage| &stage.outputs).map(|output| output.value)
}

/// Whether a buffer is row-major, and allocated in the block of the kernel.
pub fn is_fresh(module: &Module, buffer: Value, kernel: &Kernel) -> bool {
    let is_plain = module.ty(buffer).as_memref().is_some_and(|ty| ty.layout == Layout::Identity);
    is_plain
        && module.defined_by::<memref::Alloc>(buffer).is_some()
        && module.defining_block(buffer) == module.block_of(kernel.last_op())
}

/// The position of the last kernel that touches a fresh buffer, if nothing but the kernels does.
fn last_user(module: &Module, buffer: Value, kernels: &[Kernel]) -> Option<usize> {
    let block = module.block_of(kernels[0].last_op())?;
    if !is_fresh(module, buffer, &kernels[0]) {
        return None;
    }
    let mut last = 0;
    let mut views = Values::from_slice(&[buffer]);
    while let Some(view) = views.pop() {
        for user in module.users(view).filter(|&user| !module.is::<memref::Dim>(user)) {
            let outer = module.ancestor_in(block, user)?;
            match module.results(user) {
                &[inner] if outer == user && module.view_source(inner) == Some(view) => {
                    views.push(inner);
                }
                _ => last = last.max(kernels.iter().position(|k| k.ops.contains(&outer))?),
            }
        }
    }
    Some(last)
}

/// One index of an operand: how it follows the loops, and where it starts.
type Index = (AffineExpr, Mixed);

const FIRST: Index = (AffineExpr::Constant(0), Mixed::Static(0));

/// Lets an operand address the source of its view, if that takes no arithmetic at run time.
fn leave_view(module: &Module, operand: &mut Operand) -> Option<()> {
    let Indexing { map, origin } = &operand.indexing;
    let own: Vec<Index> = map.results().iter().cloned().zip(origin.iter().copied()).collect();
    let source = module.view_source(operand.value)?;
    let shape = module.ty(operand.value).shape();
    let indices = match module.op(module.defining_op(operand.value)?) {
        Op::SubView(view) => in_slice(module, &view.slice, shape, own)?,
        Op::MemRefCast(_) if module.ty(source).is_ranked() => own,
        Op::MemRefCollapseShape(view) => {
            let shape = module.ty(source).shape();
            let mut indices = vec![FIRST; shape.len()];
            for (group, index) in view.groups.iter().zip(own) {
                indices[only_long_dim(group, shape)?] = index;
            }
            indices
        }
        Op::MemRefExpandShape(view) => {
            let index = |group: &Group| Some(own[only_long_dim(group, shape)?].clone());
            view.groups.iter().map(index).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let (results, origin): (Vec<_>, Vec<_>) = indices.into_iter().unzip();
    operand.indexing = Indexing { map: AffineMap::new(map.dims(), 0, results), origin };
    operand.value = source;
    operand.is_whole = false;
    Some(())
}

fn in_slice(module: &Module, slice: &Slice, shape: &[i64], own: Vec<Index>) -> Option<Vec<Index>> {
    let start = |&offset| (AffineExpr::Constant(0), module.folded(offset));
    let mut indices: Vec<Index> = slice.offsets.iter().map(start).collect();
    for (dim, (index, origin)) in slice.kept_dims(shape)?.into_iter().zip(own) {
        let stride = module.known(slice.strides[dim]).filter(|&stride| stride > 0)?;
        let origin = match (indices[dim].1, origin) {
            (offset, Mixed::Static(0)) => offset,
            (Mixed::Static(0), origin) if stride == 1 => origin,
            (Mixed::Static(offset), Mixed::Static(origin)) => {
                offset.checked_add(origin.checked_mul(stride)?)?.into()
            }
            _ => return None,
        };
        indices[dim] = (index * stride, origin);
    }
    Some(indices)
}
