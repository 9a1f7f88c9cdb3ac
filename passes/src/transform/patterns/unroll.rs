//! Unrolling of vector ops to a given shape.
//!
//! An op's iteration space is cut into tiles. Each tile becomes one op on windows of the operands,
//! and its result goes into a window of the whole. Where two unrolled ops meet, the windows fold
//! away. The last tile along a dimension may be smaller.

use veclift_ir::dialect::vector::*;
use veclift_ir::dialect::{Group, require};
use veclift_ir::*;

use super::place::{Transfer, replace_transfer};
use super::{replace, result_type, shape_of};
use crate::numbers::div_ceil;
use crate::simplify::apply_rules;

/// Unrolls the vector ops in `root` until none is larger than `tile`. That gives the sizes of the
/// last dimensions of each op's iteration space, and the others get size 1.
pub fn unroll(rw: &mut Rewriter, root: OpId, tile: &[i64]) -> bool {
    apply_rules(rw, root, &|rw, op| unroll_op(rw, op, tile))
}

fn unroll_op(rw: &mut Rewriter, op: OpId, tile: &[i64]) -> Option<()> {
    if let Some(transfer) = Transfer::of(rw, op) {
        return unroll_transfer(rw, op, transfer, tile);
    }
    let space = Space::of(rw, op)?;
    let (tiles, ty) = (tiles(rw, &space.extents, tile)?, result_type(rw, op));
    let mut whole =
        space.acc.map(|acc| rw.operands(op)[acc]).unwrap_or_else(|| build::poison(rw, &ty));
    for (offsets, sizes) in tiles {
        let window = |dims: &Group| {
            [&offsets, &sizes].map(|list| dims.iter().map(|&dim| list[dim]).collect::<Shape>())
        };
        let (mut fields, mut position) = (rw.op(op).clone(), 0);
        fields.for_each_operand(&mut |operand| {
            let source = if space.acc == Some(position) { whole } else { *operand };
            let [offsets, sizes] = window(&space.operands[position]);
            *operand = if offsets.is_empty() {
                source
            } else {
                build::extract_window(rw, source, &offsets, &sizes)
            };
            position += 1;
        });
        let [offsets, sizes] = window(&space.result);
        let part =
            rw.value(fields, if ty.is_scalar() { ty.clone() } else { ty.with_shape(&sizes) });
        whole = build::insert_window(rw, part, whole, &offsets);
    }
    replace(rw, op, whole)
}

fn unroll_transfer(
    rw: &mut Rewriter,
    op: OpId,
    mut transfer: Transfer,
    tile: &[i64],
) -> Option<()> {
    let tiles = tiles(rw, &transfer.shape, tile)?;
    let mut whole =
        if transfer.is_read() { build::poison(rw, &result_type(rw, op)) } else { transfer.base };
    for (offsets, sizes) in tiles {
        let part = transfer.window(rw, &offsets, &sizes).build(rw);
        if transfer.is_read() {
            whole = build::insert_window(rw, part, whole, &offsets);
        } else {
            (whole, transfer.base) = (part, part);
        }
    }
    replace_transfer(rw, op, whole)
}

/// The offsets and sizes of the tiles, if there are several and the program can take them.
fn tiles(module: &Module, extents: &[i64], tile: &[i64]) -> Option<Vec<(Shape, Shape)>> {
    let wanted =
        |dim: usize| (dim + tile.len()).checked_sub(extents.len()).map_or(1, |at| tile[at]);
    let steps: Shape = (0..extents.len()).map(|dim| wanted(dim).clamp(1, extents[dim])).collect();
    let counts: Shape =
        extents.iter().zip(&steps).map(|(&extent, &step)| div_ceil(extent, step)).collect();
    let count = counts.iter().copied().fold(1, i64::saturating_mul) as usize;
    require(
        count > 1
            && count.saturating_mul(8) < limits::MAX_UNROLLED_OPS.saturating_sub(module.op_count()),
    )?;
    let span = |position: &Shape, dim: usize| {
        let offset = position[dim] * steps[dim];
        (offset, steps[dim].min(extents[dim] - offset))
    };
    Some(
        lane_positions(&counts).map(|at| (0..at.len()).map(|dim| span(&at, dim)).unzip()).collect(),
    )
}

/// An op's iteration space, and which of its dimensions each operand and the result have.
struct Space {
    extents: Shape,
    operands: Vec<Group>,
    result: Group,
    /// The operand that carries the result from one tile of a reduction to the next.
    acc: Option<usize>,
}

impl Space {
    fn of(rw: &Rewriter, op: OpId) -> Option<Self> {
        let &[result] = rw.results(op) else { return None };
        let all = |value| (0..rw.ty(value).rank()).collect::<Group>();
        let parallel = |operands| Self {
            extents: shape_of(rw, result),
            operands,
            result: all(result),
            acc: None,
        };
        let reducing = |source, kept: Group| Self {
            extents: shape_of(rw, source),
            operands: vec![all(source), kept.clone()],
            result: kept,
            acc: Some(1),
        };
        Some(match rw.op(op) {
            Op::Arith(arith) if rw.ty(result).is_vector() => {
                parallel(arith.args.iter().map(|&arg| all(arg)).collect())
            }
            Op::VectorGather(_) => {
                let dims = |&operand: &Value| {
                    if rw.ty(operand).is_vector() { all(operand) } else { Group::new() }
                };
                parallel(rw.operands(op).iter().map(dims).collect())
            }
            Op::VectorTranspose(transpose) => {
                let mut dims = all(result);
                transpose
                    .permutation
                    .iter()
                    .enumerate()
                    .for_each(|(to, &from)| dims[from as usize] = to);
                parallel(vec![dims])
            }
            Op::OuterProduct(product) => {
                let dims = all(result);
                let operands = [dims[..1].into(), dims[1..].into()]
                    .into_iter()
                    .chain(product.acc.map(|_| dims.clone()));
                parallel(operands.collect())
            }
            Op::Contract(contract) => {
                let operands: Vec<Group> =
                    contract.maps.iter().map(|map| map.plain_dims().collect()).collect();
                Self {
                    extents: contract.extents(rw),
                    result: operands[2].clone(),
                    operands,
                    acc: Some(2),
                }
            }
            Op::MultiReduction(reduction) => {
                let kept = all(reduction.source)
                    .into_iter()
                    .filter(|&dim| !reduction.dims.contains(&(dim as i64)));
                reducing(reduction.source, kept.collect())
            }
            Op::Reduction(reduction) if reduction.acc.is_some() => {
                reducing(reduction.vector, Group::new())
            }
            _ => return None,
        })
    }
}
