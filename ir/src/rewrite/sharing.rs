//! Reuse of constants and index arithmetic while a pass generates much code.
//!
//! Half of a fresh loop nest would otherwise be duplicates, which every later stage has to visit.

use rustc_hash::FxHashMap;

use super::{Cursor, Rewriter};
use crate::dialect::arith::{Arith, ArithOp};
use crate::{Block, Number, OpId, Value};

/// How many of a value's latest users are searched for a twin.
const RECENT_USERS: usize = 6;

pub(super) struct Sharing {
    /// The function's entry block, at whose start the constants stand.
    entry: Block,
    constants: FxHashMap<Number, Value>,
}

impl Rewriter<'_> {
    /// Runs `build`, which creates ops only in `function` and not at its very start. The scalar
    /// constants and the index arithmetic that it asks for may be ops that exist already.
    pub fn sharing(&mut self, function: OpId, build: impl FnOnce(&mut Self)) {
        let sharing = Sharing { entry: self.body(function), constants: FxHashMap::default() };
        let outer = self.sharing.replace(sharing);
        build(self);
        self.sharing = outer;
    }

    /// The function's one constant for `number`, while sharing.
    pub(super) fn shared_number(&mut self, number: Number) -> Option<Value> {
        let mut sharing = self.sharing.take()?;
        let known = sharing.constants.get(&number).copied();
        let value = known.filter(|&value| self.defining_block(value).is_some());
        let value = value.unwrap_or_else(|| {
            let value = self.at(self.cursor, |rw| rw.at_start(sharing.entry).number(number));
            sharing.constants.insert(number, value);
            value
        });
        self.sharing = Some(sharing);
        Some(value)
    }

    /// The result of an equal op earlier in the cursor's block, while sharing.
    pub(super) fn shared_arith(&self, op: ArithOp, args: &[Value]) -> Option<Value> {
        self.sharing.as_ref()?;
        let (block, wanted) = (self.block_at(self.cursor), Arith::new(op, args));
        let is_earlier = |user| match self.cursor {
            Cursor::Before(next) => self.is_before(user, next),
            Cursor::End(_) => true,
        };
        let uses = args.iter().map(|&arg| self.uses(arg)).min_by_key(|uses| uses.len())?;
        let mut recent = uses.iter().rev().take(RECENT_USERS).map(|used| used.op);
        let twin = recent.find(|&user| {
            self.block_of(user) == Some(block)
                && self.get(user) == Some(&wanted)
                && is_earlier(user)
        });
        twin.map(|twin| self.result(twin))
    }
}
