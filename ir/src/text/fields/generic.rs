//! Dealing the operands of the generic form out to an op's fields.

use super::{AttributeField, Fields};
use crate::text::Parser;
use crate::*;

/// The operands and successors of an op in generic form that no field has taken yet.
pub struct Generic {
    operands: smallvec::IntoIter<[Value; 4]>,
    successors: std::vec::IntoIter<Block>,
    segments: Option<smallvec::IntoIter<[i64; 4]>>,
    /// How many operands a list must leave for the single operands after it.
    reserved: usize,
}

impl Generic {
    pub(crate) fn new(p: &mut Parser, operands: Values, blocks: Vec<Block>) -> Result<Self> {
        let segments = p.take_optional::<Shape>("operandSegmentSizes")?;
        let segments = segments.or(p.take_optional("operand_segment_sizes")?);
        Ok(Self {
            operands: operands.into_iter(),
            successors: blocks.into_iter(),
            segments: segments.map(Shape::into_iter),
            reserved: 0,
        })
    }

    /// Fills every field in order.
    pub fn read_fields(&mut self, p: &mut Parser, op: &mut dyn Fields) -> Result<()> {
        let names = op.field_names();
        self.reserved = names.iter().filter(|name| op.field(name).1.is_single_operand()).count();
        names.iter().try_for_each(|name| {
            let (key, field) = op.field_mut(name);
            field.read_generic(p, self, key)
        })
    }

    pub fn one(&mut self, p: &Parser) -> Result<Value> {
        self.reserved = self.reserved.saturating_sub(1);
        Ok(self.exactly(p, 1)?[0])
    }

    /// The next segment, or else all the operands that are not needed later.
    pub fn many(&mut self, p: &Parser) -> Result<Values> {
        let count = match &self.segments {
            Some(segments) => segments.as_slice().first().map_or(0, |&size| size as usize),
            None => self.operands.len().saturating_sub(self.reserved),
        };
        self.exactly(p, count)
    }

    /// The next segment, whose size is known.
    pub fn exactly(&mut self, p: &Parser, count: usize) -> Result<Values> {
        let segment = self.segments.as_mut().map(Iterator::next);
        if segment.is_some_and(|size| size != Some(count as i64)) {
            return Err(p.op_error("`operandSegmentSizes` does not match this op's operands"));
        }
        if self.operands.len() < count {
            return Err(p.op_error("this op needs more operands"));
        }
        Ok(self.operands.by_ref().take(count).collect())
    }

    /// All remaining operands, whatever their segments.
    pub fn rest(&mut self) -> Values {
        self.operands.by_ref().collect()
    }

    pub fn successor(&mut self, p: &Parser) -> Result<Block> {
        self.successors.next().ok_or_else(|| p.op_error("this op needs more successors"))
    }

    pub(crate) fn finish(self, p: &Parser) -> Result<()> {
        match (self.operands.len(), self.successors.len()) {
            (0, 0) => Ok(()),
            (0, extra) => Err(p.op_error(format!("this op has {extra} successors too many"))),
            (extra, _) => Err(p.op_error(format!("this op has {extra} operands too many"))),
        }
    }
}

impl Parser<'_> {
    /// Takes an attribute that the op must have out of those that were read.
    pub fn take_required<T: AttributeField>(&mut self, key: &str) -> Result<T> {
        let missing = |p: &Self| p.op_error(format!("this op needs the attribute `{key}`"));
        self.take_optional(key)?.ok_or_else(|| missing(self))
    }

    pub fn take_optional<T: AttributeField>(&mut self, key: &str) -> Result<Option<T>> {
        let Some(attribute) = self.op.attributes.remove(key) else { return Ok(None) };
        let message = || format!("expected {} for `{key}`, found `{attribute}`", T::EXPECTED);
        T::from_attribute(&attribute).map(Some).ok_or_else(|| self.op_error(message()))
    }
}
