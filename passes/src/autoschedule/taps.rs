//! Unrolls the short loops in a body that walk a window around its position, so that each tap is a
//! look-up of its own, whose [edges](crate::nest::edges) can be found.
//!
//! ```text
//! generic (j) -> for k in 0..3: sum += x[clamp(j + k - 1)]
//!   =>
//! generic (j) -> x[clamp(j + 0 - 1)] + x[clamp(j + 1 - 1)] + x[clamp(j + 2 - 1)]
//! ```

use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::{memref, scf};
use veclift_ir::{Module, Number, OpId, Rewriter, ValueMap, Values};

use crate::nest::Divergence;

/// The most ops that unrolling may add to one body: a window of 7x7, with its clamps.
const MOST_OPS: usize = 1000;

/// Keeps the search linear.
const MOST_LOOPS: usize = 8;

pub fn unroll(rw: &mut Rewriter, op: OpId) {
    let loops = rw.nested_of::<scf::For>(op);
    if !(1..=MOST_LOOPS).contains(&loops.len())
        || rw.any_nested(op, &mut |inner| rw.is::<Structured>(inner))
    {
        return;
    }
    let mut room = MOST_OPS;
    for window in loops.into_iter().rev() {
        let Some(counters) = counters(rw, window, room / rw.nested(window).len()) else { continue };
        if !walks_window(rw, op, window) {
            continue;
        }
        room -= counters.len() * rw.nested(window).len();
        let body = rw.body(window);
        let arguments = Values::from_slice(rw.arguments(body));
        let mut carried = rw.get::<scf::For>(window).expect("a loop").inits.clone();
        for counter in counters {
            let mut values = ValueMap::default();
            let number = Number::int(rw.scalar(arguments[0]), counter);
            values.insert(arguments[0], rw.before(window).number(number));
            values.insert_all(&arguments[1..], &carried);
            carried = rw.clone_body(body, &mut values);
        }
        rw.replace(window, &carried);
    }
}

/// The values of a loop's counter, if they are a few small numbers.
fn counters(module: &Module, op: OpId, most: usize) -> Option<Vec<i64>> {
    let fields = module.get::<scf::For>(op).filter(|fields| !fields.unsigned)?;
    let number = |value| i16::try_from(module.constant_int(value)?).ok().map(i64::from);
    let step = usize::try_from(number(fields.step)?).ok().filter(|&step| step > 0)?;
    let counters = (number(fields.lower)?..number(fields.upper)?).step_by(step);
    (1..=most).contains(&counters.clone().count()).then(|| counters.collect())
}

/// Whether some index follows both the position and the loop's counter, and nothing that it carries.
fn walks_window(module: &Module, op: OpId, window: OpId) -> bool {
    let positions = module.nested_of::<Index>(op).into_iter().map(|index| module.result(index));
    let arguments = module.arguments(module.body(window));
    let positions = Divergence::of(module, positions);
    let counter = Divergence::of(module, [arguments[0]]);
    let carried = Divergence::of(module, arguments[1..].iter().copied());
    module.any_nested(window, &mut |inner| {
        let indices = module.get::<memref::Load>(inner).map_or(&[][..], |load| &load.indices);
        indices.iter().any(|&i| positions.varies(i) && counter.varies(i) && !carried.varies(i))
    })
}
