//! The names of values.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::*;

/// `%name#index`.
type Key<'a> = (&'a str, u32);

/// The names inside one op that is isolated from above.
#[derive(Default)]
pub(super) struct Scope<'a> {
    values: FxHashMap<Key<'a>, Value>,
    /// The keys of `values` in order of definition, so that a region can take its own away.
    defined: Vec<Key<'a>>,
    /// Stand-ins for names that are used before their definition, with the first use.
    awaited: FxHashMap<Key<'a>, (Value, Span)>,
    /// Only a block after an entry block may use a name that the text defines later.
    pub past_entry: bool,
}

impl<'a> Parser<'a> {
    pub fn operand(&mut self) -> Result<Value> {
        if !self.at("%") {
            return Err(self.expected("a value such as `%0`"));
        }
        let start = self.position;
        let name = self.sigil_name()?;
        let mut index = 0;
        if matches!(self.rest(), [b'#', b'0'..=b'9', ..]) {
            self.advance(1);
            index = u32::try_from(self.magnitude()?).unwrap_or(u32::MAX);
        }
        if let Some(&value) = self.scope.values.get(&(name, index)) {
            return Ok(value);
        }
        let span = self.span(start, self.token_end);
        if !self.scope.past_entry {
            return Err(undefined((name, index), span));
        }
        let stand_in = self.scope.awaited.entry((name, index)).or_insert_with(|| {
            let limbo = self.rw.new_block(&[unknown_type()]);
            (self.rw.arguments(limbo)[0], span)
        });
        Ok(stand_in.0)
    }

    /// Any number of values with commas.
    pub fn operands(&mut self) -> Result<Values> {
        let mut values = Values::new();
        let mut more = self.at("%");
        while more {
            values.push(self.operand()?);
            more = self.eat_comma_before(|p| p.at("%"));
        }
        Ok(values)
    }

    /// Values between two delimiters.
    pub fn delimited_operands(&mut self, open: &str, close: &str) -> Result<Values> {
        self.expect(open)?;
        let values = self.operands()?;
        self.expect(close).map(|()| values)
    }

    /// `%a, %b : A, B`, or nothing.
    pub fn typed_operands(&mut self) -> Result<Values> {
        let values = self.operands()?;
        if !values.is_empty() {
            self.expect(":")?;
            self.operand_types(&values)?;
        }
        Ok(values)
    }

    /// Reads the type of each value, with commas.
    pub fn operand_types(&mut self, values: &[Value]) -> Result<()> {
        for (position, &value) in values.iter().enumerate() {
            if position > 0 && !self.eat(",") {
                return Err(
                    self.expected(format_args!("{} types, one for each value", values.len()))
                );
            }
            let start = self.position;
            let ty = self.ty()?;
            self.settle_type(value, &ty).map_err(|message| self.error_from(start, message))?;
        }
        Ok(())
    }

    /// Checks that the values have the types that the op states for them.
    pub fn claim_types(&mut self, values: &[Value], types: &[Type]) -> Result<()> {
        if values.len() != types.len() {
            let (expected, found) = (values.len(), types.len());
            return Err(self.op_error(format!("expected {expected} operand types, found {found}")));
        }
        values.iter().zip(types).try_for_each(|(&value, ty)| self.claim_type(value, ty))
    }

    pub fn claim_type(&mut self, value: Value, ty: &Type) -> Result<()> {
        self.settle_type(value, ty).map_err(|message| self.op_error(message))
    }

    fn settle_type(&mut self, value: Value, stated: &Type) -> Result<(), String> {
        match self.rw.ty(value) {
            actual if actual == stated => {}
            actual if is_unknown(actual) => self.rw.set_type(value, stated.clone()),
            actual => {
                let name = self.scope.values.iter().find(|(_, named)| **named == value);
                let name = name.map_or("the value".into(), |(&key, _)| spelling(key));
                return Err(format!("expected `{stated}` as stated, but {name} is `{actual}`"));
            }
        }
        Ok(())
    }

    pub(super) fn define(&mut self, key: Key<'a>, value: Value, span: Span) -> Result<()> {
        let Entry::Vacant(entry) = self.scope.values.entry(key) else {
            return Err(Diagnostic::new(span, format!("`{}` is defined twice", key.0)));
        };
        entry.insert(value);
        self.scope.defined.push(key);
        if !self.scope.awaited.is_empty()
            && let Some((stand_in, used)) = self.scope.awaited.remove(&key)
        {
            let (stated, actual) = (self.rw.ty(stand_in), self.rw.ty(value));
            if stated != actual && !is_unknown(stated) {
                let message = format!("expected `{stated}`, but {} is `{actual}`", spelling(key));
                return Err(Diagnostic::new(used, message).note(span, "it is defined here"));
            }
            self.rw.replace_value(stand_in, value);
        }
        Ok(())
    }

    /// Runs `read`, and then forgets the names that it defined.
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (known, past_entry) = (self.scope.defined.len(), self.scope.past_entry);
        let parsed = read(self)?;
        for key in self.scope.defined.drain(known..) {
            self.scope.values.remove(&key);
        }
        self.scope.past_entry = past_entry;
        let missing = (!past_entry).then(|| self.scope.awaited.iter().min_by_key(|(_, at)| at.1));
        match missing.flatten() {
            Some((&key, &(_, span))) => Err(undefined(key, span)),
            None => Ok(parsed),
        }
    }

    /// Runs `read` without the names that are defined so far.
    pub(super) fn isolated<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::take(&mut self.scope);
        let parsed = read(self);
        self.scope = outer;
        parsed
    }
}

/// The type of a stand-in until a use states one.
fn unknown_type() -> Type {
    Type::Opaque("".into())
}

fn is_unknown(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(text) if text.is_empty())
}

fn spelling((name, index): Key) -> String {
    if index == 0 { format!("`{name}`") } else { format!("`{name}#{index}`") }
}

fn undefined(key: Key, span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("the value {} is not defined", spelling(key)))
}
