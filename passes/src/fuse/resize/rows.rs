//! Computes what an op makes of single rows of its source in an op of its own, once for each row.
//!
//! ```text
//! generic (y, x) ->                                   %t = generic (r, x) -> blend(%a[r, x0], %a[r, x1])
//!   blend(blend(%a[y0, x0], %a[y0, x1]),        =>    generic (y, x) -> blend(%t[y0, x], %t[y1, x])
//!         blend(%a[y1, x0], %a[y1, x1]))
//! ```
//!
//! Each number comes from the same operations as before. The second op needs no gather.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::linalg::Index;
use veclift_ir::dialect::require;
use veclift_ir::*;

use super::look_ups;
use crate::build::{loop_indices, map_into};
use crate::fuse::classify::{is_elementwise, loops_of_values};
use crate::fuse::edit::substitute_indices;
use crate::fuse::{erase_dead_ops, operands, remark};
use crate::nest::slices::extents;
use crate::query::*;

/// How many times the rows of the source must be blended in all, for each of them.
const LEAST_REUSE: i64 = 2;

pub fn separate(rw: &mut Rewriter, op: OpId) -> bool {
    let Some(plan) = Plan::of(rw, op) else { return false };
    let rows = plan.compute_rows(rw, op);
    for &(value, row) in &plan.blends {
        let producer = rw.defining_op(value).expect("an op of the body");
        let mut point = loop_indices(rw.before(producer), plan.loops.len());
        point[plan.dim] = row;
        let blend = rw.load(rows, plan.loops.iter().map(|&dim| point[dim]).collect());
        rw.replace_value(value, blend);
    }
    erase_dead_ops(rw, rw.body(op));
    remark(rw, op, true, || "blends along each row of its source once, in an op of its own".into());
    operands::simplify(rw.before(op), op);
    true
}

struct Plan {
    /// The loop that picks rows, and how many the source has.
    dim: usize,
    rows: i64,
    /// The values that are one formula of a row, each with the position of its row.
    blends: Vec<(Value, Value)>,
    /// All loops, in the order of the result.
    loops: Vec<usize>,
}

/// What a value does with a row, in terms that are equal for equal formulas.
#[derive(PartialEq, Eq, Hash)]
enum Formula {
    /// The same for all rows.
    Shared(Value),
    /// With the other indices.
    LookUp(Values),
    /// With the numbers of its operands' formulas.
    Arith(ArithOp, Flags, Type, Vec<usize>),
}

impl Plan {
    fn of(module: &Module, op: OpId) -> Option<Self> {
        let first = look_ups(module, op).next()?;
        require(is_elementwise(module, op) && module.is_pure(op))?;
        let fields = structured(module, op);
        require(fields.maps.iter().all(|map| map.projected_permutation().is_some()))?;
        require(module.children(op).all(|inner| module.regions(inner).is_empty()))?;
        let known = loops_of_values(module, op)?;
        let loops_of = |value| known.get(&value).copied().unwrap_or(0);
        let is_looked_up = |&position: &usize| is_from_table(module, op, first.indices[position]);
        let mut positions = (0..first.indices.len()).filter(is_looked_up);
        let (position, _) = (positions.next()?, positions.next()?);
        let own = loops_of(first.indices[position]);
        require(own.is_power_of_two())?;
        let (dim, rows) =
            (own.trailing_zeros() as usize, module.ty(first.source).shape()[position]);

        let mut formulas = FxHashMap::<Formula, usize>::default();
        let mut number = |formula| {
            let next = formulas.len();
            *formulas.entry(formula).or_insert(next)
        };
        // The row of each value that depends on the loop through one row alone, and its formula.
        let mut of_row = FxHashMap::<Value, (Value, usize)>::default();
        for inner in module.children(op).filter(|&inner| module.results(inner).len() == 1) {
            let (result, is_shared) =
                (module.result(inner), |&value: &Value| loops_of(value) & own == 0);
            let found = match module.op(inner) {
                Op::TensorExtract(extract) if extract.source == first.source => {
                    let mut others = extract.indices.clone();
                    let row = others.remove(position);
                    let is_fit = loops_of(row) == own && others.iter().all(is_shared);
                    is_fit.then(|| (row, number(Formula::LookUp(others))))
                }
                Op::Arith(arith) if module.is_speculatable(inner) => {
                    let row = arith.args.iter().find_map(|arg| Some(of_row.get(arg)?.0));
                    let operands = arith.args.iter().map(|arg| match of_row.get(arg) {
                        Some(&(other, formula)) => (Some(other) == row).then_some(formula),
                        None => is_shared(arg).then(|| number(Formula::Shared(*arg))),
                    });
                    let ty = module.ty(result).clone();
                    row.zip(operands.collect::<Option<_>>()).map(|(row, operands)| {
                        (row, number(Formula::Arith(arith.op, arith.flags, ty, operands)))
                    })
                }
                _ => None,
            };
            of_row.extend(found.map(|found| (result, found)));
        }

        let is_blend = |value: &Value| {
            let stays = |user| module.results(user).iter().any(|it| of_row.contains_key(it));
            of_row.contains_key(value) && !module.users(*value).all(stays)
        };
        let values = module.children(op).flat_map(|inner| module.results(inner)).copied();
        let values: Vec<_> = values.filter(is_blend).collect();
        let &blend = values.first()?;
        require(values.iter().all(|value| of_row[value].1 == of_row[&blend].1))?;
        let blended = fields.static_extents(module)[dim].saturating_mul(values.len() as i64);
        require(rows > 0 && rows <= blended / LEAST_REUSE && module.ty(blend).is_scalar())?;
        let loops =
            fields.output_maps()[0].plain_dims().filter(|dim| loops_of(blend) >> dim & 1 == 1);
        let loops: Vec<_> = loops.collect();
        // If a loop that the rows lack were empty, nothing would be known about the look-ups.
        require(loops.len() == fields.loop_count())?;
        let blends = values.into_iter().map(|value| (value, of_row[&value].0)).collect();
        Some(Self { dim, rows, blends, loops })
    }

    fn compute_rows(&self, rw: &mut Rewriter, op: OpId) -> Value {
        let (fields, body) = (structured(rw, op).clone(), rw.body(op));
        let (blend, row) = self.blends[0];
        let mut needed = FxHashSet::from_iter([blend]);
        let mut steps = Vec::new();
        for inner in rw.ops(body).rev() {
            if rw.results(inner).iter().any(|result| needed.contains(result)) {
                needed.extend(rw.operands(inner).iter().filter(|&&operand| operand != row));
                steps.push(inner);
            }
        }
        let renaming = fields.output_maps()[0].inverse().expect("a permutation");
        let (elements, inputs): (Vec<_>, Vec<_>) =
            (rw.arguments(body).iter().zip(fields.operands()))
                .filter(|(element, _)| needed.contains(element))
                .map(|(&element, (input, map))| (element, (input, map.after(&renaming))))
                .unzip();
        let mut whole = extents(rw, &fields);
        whole[self.dim] = self.rows.into();
        let sizes: Vec<_> = self.loops.iter().map(|&dim| whole[dim]).collect();
        let empty = rw.empty(&sizes, rw.ty(blend).clone());
        let rows = map_into(rw, &inputs, empty, |rw, new_elements| {
            let mut map = ValueMap::default();
            map.insert_all(&elements, new_elements);
            map.insert(row, rw.value(Index { dim: self.dim }, Type::INDEX));
            steps.into_iter().rev().for_each(|step| _ = rw.clone_op(step, &mut map));
            map.get(blend)
        });
        let indices = index_ops(rw, rw.defining_op(rows).expect("a new op"));
        substitute_indices(rw, &indices, &renaming);
        rows
    }
}

/// Whether an index is the element of an input.
fn is_from_table(module: &Module, op: OpId, index: Value) -> bool {
    let cast = module.defining_op(index).filter(|&cast| module.operands(cast).len() == 1);
    let element = cast.map_or(index, |cast| module.operands(cast)[0]);
    module.arguments(module.body(op)).contains(&element)
}
