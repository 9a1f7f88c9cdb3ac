//! Turns the `x < 0 ? 0 : x` of a C front end into a minimum or a maximum, whose range is known.

use veclift_ir::dialect::IntPredicate::*;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Module, Number, OpId, Rewriter, Value, eval};

/// Says whether it found any.
pub fn raise(rw: &mut Rewriter, structured: OpId) -> bool {
    let mut found = false;
    for op in rw.nested_of::<Arith>(structured) {
        if let Some((extreme, args)) = as_extreme(rw, op) {
            let clamped = rw.before(op).arith(extreme, &args);
            rw.replace(op, &[clamped]);
            found = true;
        }
    }
    found
}

fn as_extreme(module: &Module, op: OpId) -> Option<(ArithOp, [Value; 2])> {
    use ArithOp::*;
    let select = module.get::<Arith>(op).filter(|arith| arith.op == Select)?;
    let comparison = module.defined_by::<Arith>(select.args[0])?;
    let (if_limit, if_other) = match comparison.op {
        CmpI(Slt | Sle) => (MaxSI, MinSI),
        CmpI(Sgt | Sge) => (MinSI, MaxSI),
        CmpI(Ult | Ule) => (MaxUI, MinUI),
        CmpI(Ugt | Uge) => (MinUI, MaxUI),
        _ => return None,
    };
    let (tested, limit) = (comparison.args[0], module.constant(comparison.args[1])?);
    let (yes, no) = (select.args[1], select.args[2]);
    let (extreme, opposite, args) = if module.constant(yes) == Some(limit) {
        (if_limit, if_other, [no, yes])
    } else if module.constant(no) == Some(limit) {
        (if_other, if_limit, [yes, no])
    } else {
        return None;
    };
    let is_clamp = args[0] == tested || clamps_other_side(module, args[0], opposite, tested, limit);
    is_clamp.then_some((extreme, args))
}

/// Whether `value` is `extreme(tested, constant)`, which leaves `limit` as it is.
fn clamps_other_side(
    module: &Module,
    value: Value,
    extreme: ArithOp,
    tested: Value,
    limit: Number,
) -> bool {
    let inner = module.defined_by::<Arith>(value);
    let inner = inner.filter(|inner| inner.op == extreme && inner.args[0] == tested);
    let other = inner.and_then(|inner| module.constant(inner.args[1]));
    other.is_some_and(|other| eval::apply(extreme, &[limit, other], limit.ty()) == Some(limit))
}
