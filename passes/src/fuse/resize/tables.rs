//! Computes at compile time what the look-ups of an op make of each single loop.
//!
//! ```text
//! generic (y, x) {                                   generic (y, x) ins(%columns[x], %weights[x]) {
//!   %at = fptosi(floor(x * 0.3))
//!   check %at < 64                             =>
//!   yield %a[y, %at] * (x * 0.3 - %at)                 yield %a[y, %column] * %weight
//! }                                                  }
//! ```
//!
//! A check that holds in each step goes, and a position that equals its loop's becomes that. Positions
//! that need neither floats nor a table stay as they are, for the schedule to find their edges.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::linalg::Index;
use veclift_ir::*;

use super::look_ups;
use crate::fuse::edit::read_input;
use crate::fuse::{erase_dead_ops, operands, remark};
use crate::query::structured;

/// The longest loop that gets tables, and the most scalar operations spent on one op.
const MOST_STEPS: i64 = 1 << 14;
const BUDGET: usize = 1 << 21;

/// The number that a value has in each step of one loop.
struct Table {
    dim: usize,
    numbers: Vec<Number>,
    /// Whether it comes from a float or from a constant input.
    is_irregular: bool,
}

type Tables = FxHashMap<Value, Table>;

pub fn tabulate(rw: &mut Rewriter, op: OpId) -> bool {
    if !structured(rw, op).is_all_parallel() || !may_be_irregular(rw, op) {
        return false;
    }
    let tables = evaluate(rw, op);
    let is_irregular = |index| tables.get(index).is_some_and(|table: &Table| table.is_irregular);
    if !look_ups(rw, op).flat_map(|extract| &extract.indices).any(is_irregular) {
        return false;
    }
    let (body, loops) = (rw.body(op), structured(rw, op).loop_count());
    // Backwards, so that what only replaced values needed is dead by its turn.
    for inner in rw.ops(body).rev().collect::<Vec<_>>() {
        if always_passes(rw, &tables, inner) || rw.is_dead(inner) {
            rw.erase(inner);
        } else if let &[value] = rw.results(inner)
            && let Some(table) = tables.get(&value).filter(|_| !rw.is::<Index>(inner))
            && let Some(new) = table.read(rw.before(inner), op, loops)
        {
            rw.replace(inner, &[new]);
        }
    }
    erase_dead_ops(rw, body);
    remark(rw, op, true, || "takes its positions and weights from tables".into());
    operands::simplify(rw.before(op), op);
    true
}

/// A quick test, which spares other look-ups the evaluation.
fn may_be_irregular(module: &Module, op: OpId) -> bool {
    let is_rounding = |inner| matches!(module.op(inner), Op::Arith(it) if matches!(it.op, ArithOp::FPToSI | ArithOp::FPToUI));
    let is_constant = |&input: &Value| module.constant_dense(input).is_some();
    look_ups(module, op).next().is_some()
        && (module.children(op).any(is_rounding)
            || structured(module, op).inputs.iter().any(is_constant))
}

fn evaluate(module: &Module, op: OpId) -> Tables {
    let (fields, body) = (structured(module, op), module.body(op));
    let extents = fields.static_extents(module);
    let steps = |dim: usize| (1..=MOST_STEPS).contains(&extents[dim]).then(|| 0..extents[dim]);
    let mut tables = Tables::default();
    let inputs = fields.operands().take(fields.inputs.len());
    for ((input, map), &element) in inputs.zip(module.arguments(body)) {
        if let Some(dense) = module.constant_dense(input)
            && let Some(&[dim]) = map.projected_permutation().as_deref()
            && dense.ty().element().is_scalar()
            && steps(dim).is_some_and(|steps| dense.ty().shape() == [steps.end])
        {
            let numbers = dense.iter().collect();
            tables.insert(element, Table { dim, numbers, is_irregular: true });
        }
    }
    let mut spent = 0;
    for inner in module.ops(body) {
        let table = match *module.op(inner) {
            Op::LinalgIndex(Index { dim }) => steps(dim).map(|steps| Table {
                dim,
                numbers: steps.map(Number::index).collect(),
                is_irregular: false,
            }),
            _ if spent < BUDGET => Table::of_arithmetic(module, &tables, inner),
            _ => None,
        };
        spent += table.as_ref().map_or(0, |table| table.numbers.len());
        tables.extend(table.map(|table| (module.result(inner), table)));
    }
    tables
}

fn always_passes(module: &Module, tables: &Tables, op: OpId) -> bool {
    let holds = |table: &Table| table.numbers.iter().all(|number| number.bits() != 0);
    matches!(module.op(op), Op::Check(_) | Op::Assert(_))
        && tables.get(&module.operands(op)[0]).is_some_and(holds)
}

impl Table {
    /// None unless all operands are constants or tables of one loop, and the op is defined for them.
    fn of_arithmetic(module: &Module, tables: &Tables, op: OpId) -> Option<Self> {
        let (Op::Arith(arith), &[result]) = (module.op(op), module.results(op)) else {
            return None;
        };
        let scalar = module.ty(result).as_scalar()?;
        let first = arith.args.iter().find_map(|arg| tables.get(arg))?;
        let mut is_irregular = scalar.is_float();
        let mut columns = SmallVec::<[_; 3]>::new();
        for arg in &arith.args {
            let table = tables.get(arg).filter(|table| table.dim == first.dim);
            is_irregular |= table.is_some_and(|table| table.is_irregular);
            columns.push(match table {
                Some(table) => Ok(&table.numbers),
                None => Err(module.constant(*arg)?),
            });
        }
        let numbers = (0..first.numbers.len()).map(|step| {
            let args = columns.iter().map(|column| column.map_or_else(|it| it, |all| all[step]));
            eval::apply(arith.op, &args.collect::<SmallVec<[_; 3]>>(), scalar)
        });
        Some(Self { dim: first.dim, numbers: numbers.collect::<Option<_>>()?, is_irregular })
    }

    /// Builds the number of the present step in the body of `op`, unless it is better computed.
    fn read(&self, rw: &mut Rewriter, op: OpId, loops: usize) -> Option<Value> {
        let (dim, scalar) = (self.dim, self.numbers[0].ty());
        let is_index = scalar == Scalar::Index;
        if is_index && self.numbers.iter().zip(0..).all(|(number, step)| number.signed() == step) {
            return Some(rw.value(Index { dim }, Type::INDEX));
        }
        if !self.is_irregular || scalar == Scalar::I1 {
            return None;
        }
        // A gather takes offsets of 32 bits.
        let is_narrow =
            is_index && self.numbers.iter().all(|it| i32::try_from(it.signed()).is_ok());
        let ty = Type::tensor(
            &[self.numbers.len() as i64],
            if is_narrow { Scalar::I32 } else { scalar },
        );
        let dense = Dense::from_bits(ty, self.numbers.len(), |step| self.numbers[step].bits());
        let table = rw.at(Cursor::Before(op), |rw| rw.dense(dense));
        let element = read_input(rw, op, table, AffineMap::projection(loops, [dim]));
        Some(rw.cast(ArithOp::IndexCast, element, scalar))
    }
}
