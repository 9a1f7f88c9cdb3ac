//! What each handle stands for, and which handles stand for each op and value.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use veclift_ir::{Attribute, Diagnostic, Module, OpId, Span, Value};

/// A value of the schedule.
pub type Handle = Value;

/// One entry of a handle's payload.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Op(OpId),
    Value(Value),
    Parameter(Attribute),
}

pub type Payload = Vec<Item>;

/// Why a handle can no longer be used. That is an error only once it is.
#[derive(Debug)]
pub enum Loss {
    Consumed {
        by: Span,
        op: Span,
        is_nested: bool,
    },
    /// The whole report on an op that was replaced by something of another kind.
    Replaced(Diagnostic),
}

#[derive(Default)]
pub struct Handles {
    entries: FxHashMap<Handle, Entry>,
    /// For each op or value, its places in payloads.
    holders: FxHashMap<Item, SmallVec<[(Handle, usize); 2]>>,
}

#[derive(Default)]
struct Entry {
    /// What was erased leaves a gap, so that the places of the others stay.
    slots: Vec<Option<Item>>,
    loss: Option<Rc<Loss>>,
}

impl Handles {
    pub fn bind(&mut self, handle: Handle, payload: Payload) {
        self.release(handle);
        for (slot, item) in payload.iter().enumerate() {
            if !matches!(item, Item::Parameter(_)) {
                self.holders.entry(item.clone()).or_default().push((handle, slot));
            }
        }
        self.entries
            .insert(handle, Entry { slots: payload.into_iter().map(Some).collect(), loss: None });
    }

    pub fn release(&mut self, handle: Handle) {
        let slots = self.entries.remove(&handle).unwrap_or_default().slots;
        for item in FxHashSet::from_iter(slots.into_iter().flatten()) {
            if let Some(places) = self.holders.get_mut(&item) {
                places.retain(|place| place.0 != handle);
            }
        }
    }

    /// The payload of a handle that is used at `span`.
    pub fn payload(&self, handle: Handle, span: Span) -> Result<Payload, Diagnostic> {
        let entry = self.entries.get(&handle);
        let entry = entry
            .ok_or_else(|| Diagnostic::new(span, "this handle is from outside the schedule"))?;
        match entry.loss.as_deref() {
            None => Ok(entry.slots.iter().flatten().cloned().collect()),
            Some(Loss::Replaced(report)) => {
                Err(report.clone().note(span, "the handle is still needed here"))
            }
            Some(&Loss::Consumed { by, op, is_nested }) => {
                let payload =
                    if is_nested { "it pointed into this op" } else { "it pointed to this op" };
                Err(Diagnostic::new(span, "this uses a handle whose payload has been consumed")
                    .note(by, "consumed by this transform")
                    .note(op, payload))
            }
        }
    }

    pub fn is_held(&self, item: &Item) -> bool {
        self.holders.get(item).is_some_and(|places| !places.is_empty())
    }

    /// Lets every handle to `old` stand for `new` in its place, or for nothing.
    pub fn replace(&mut self, old: &Item, new: Option<Item>) {
        let Some(places) = self.holders.remove(old) else { return };
        for &(handle, slot) in &places {
            self.entries.entry(handle).and_modify(|entry| entry.slots[slot] = new.clone());
        }
        if let Some(new) = new {
            self.holders.entry(new).or_default().extend(places);
        }
    }

    /// Invalidates every handle to `item`.
    pub fn lose(&mut self, item: &Item, loss: &Rc<Loss>) {
        for (handle, _) in self.holders.remove(item).unwrap_or_default() {
            self.entries
                .entry(handle)
                .and_modify(|entry| _ = entry.loss.get_or_insert_with(|| loss.clone()));
        }
    }

    /// Invalidates the handles to `op`, to all that it holds, and to the values that they define.
    pub fn consume(&mut self, module: &Module, op: OpId, by: Span) {
        let [own, nested] = [false, true]
            .map(|is_nested| Rc::new(Loss::Consumed { by, op: module.span(op), is_nested }));
        let mut lose = |op, loss| {
            self.lose(&Item::Op(op), loss);
            defined_values(module, op).for_each(|value| self.lose(&Item::Value(value), loss));
        };
        lose(op, &own);
        module.walk(op, &mut |inner| lose(inner, &nested));
    }
}

/// An op's results and the arguments of its blocks.
pub fn defined_values(module: &Module, op: OpId) -> impl Iterator<Item = Value> {
    module
        .results(op)
        .iter()
        .chain(module.blocks(op).flat_map(|block| module.arguments(block)))
        .copied()
}
