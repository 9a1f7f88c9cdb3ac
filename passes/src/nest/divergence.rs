//! Which values of a body differ from lane to lane.
//!
//! Only the lanes that reach a value count. A loop that lanes leave at different times therefore
//! has varying results, while its counter is the same in all that are still running.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use veclift_ir::{Module, Op, OpId, Use, Value};

/// The operands of an `scf.for` that come before its initial values.
const UPPER: usize = 1;
const BOUNDS: usize = 3;

#[derive(Default)]
pub struct Divergence(FxHashSet<Value>);

impl Divergence {
    /// Follows the uses of `varying`, which are values of a body. Takes linear time.
    pub fn of(module: &Module, varying: impl IntoIterator<Item = Value>) -> Self {
        let mut found = FxHashSet::default();
        let mut pending = Vec::from_iter(varying);
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(module.uses(value).iter().flat_map(|&used| affected(module, used)));
            }
        }
        Self(found)
    }

    pub fn varies(&self, value: Value) -> bool {
        self.0.contains(&value)
    }
}

/// The values that vary if an operand does.
fn affected(module: &Module, Use { op, position }: Use) -> SmallVec<[Value; 4]> {
    let position = position as usize;
    let owner = || module.parent(op).expect("a terminator has an owner");
    match module.op(op) {
        Op::For(_) if position >= BOUNDS => carried(module, op, position - BOUNDS),
        Op::For(_) if position != UPPER => {
            let counter = module.arguments(module.body(op))[0];
            module.results(op).iter().copied().chain([counter]).collect()
        }
        Op::While(_) => carried(module, op, position),
        Op::ScfYield(_) => carried(module, owner(), position),
        Op::Condition(_) if position == 0 => module.results(owner()).into(),
        Op::Condition(_) => {
            let after = module.regions(owner())[1][0];
            smallvec![module.arguments(after)[position - 1], module.results(owner())[position - 1]]
        }
        _ => module.results(op).into(),
    }
}

/// The values that receive what a region of `op` yields at `position`.
fn carried(module: &Module, op: OpId, position: usize) -> SmallVec<[Value; 4]> {
    let arguments = module.arguments(module.body(op));
    match module.op(op) {
        Op::For(_) => smallvec![arguments[position + 1], module.results(op)[position]],
        Op::While(_) => smallvec![arguments[position]],
        _ => smallvec![module.results(op)[position]],
    }
}
