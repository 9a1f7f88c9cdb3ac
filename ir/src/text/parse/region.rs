//! Regions, blocks and their arguments.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::*;

/// A block argument that is named before its region starts.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Where its name is, counted from the start of this text.
    name: std::ops::Range<usize>,
    pub ty: Type,
}

/// The blocks of one region by name. One that is only mentioned so far has the first mention.
pub(super) type Labels<'a> = FxHashMap<&'a str, (Block, Option<Span>)>;

impl<'a> Parser<'a> {
    /// `%name`, as an argument of type `index` until the caller says otherwise.
    pub fn argument(&mut self) -> Result<Argument> {
        if !self.at("%") {
            return Err(self.expected("a name such as `%i`"));
        }
        let start = self.position;
        self.sigil_name()?;
        Ok(Argument { name: start..self.token_end, ty: Type::INDEX })
    }

    /// `%name: type`.
    pub fn typed_argument(&mut self) -> Result<Argument> {
        let name = self.argument()?.name;
        self.expect(":")?;
        Ok(Argument { name, ty: self.ty()? })
    }

    /// `(%argument = %value, ...)`.
    pub fn assignments(&mut self) -> Result<(Vec<Argument>, Values)> {
        let pairs = self.list("(", ")", |p| {
            let argument = p.argument()?;
            p.expect("=")?;
            Ok((argument, p.operand()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// Gives assigned arguments the types that the op states, which their values must have.
    pub fn type_assignments(
        &mut self,
        arguments: &mut [Argument],
        values: &[Value],
        types: &[Type],
    ) -> Result<()> {
        arguments.iter_mut().zip(types).for_each(|(argument, ty)| argument.ty = ty.clone());
        self.claim_types(values, types)
    }

    /// `keyword(%argument = %init, ...) -> (types)`, if that is next. The types are the results'.
    pub fn carried_values(&mut self, keyword: &str, inits: &mut Values) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        if self.eat(keyword) {
            (arguments, *inits) = self.assignments()?;
            let types = self.arrow_types()?;
            self.type_assignments(&mut arguments, inits, &types)?;
            self.op.results.extend(types);
        }
        Ok(arguments)
    }

    /// `{ ... } else { ... }`. The second region is empty if it is left out.
    pub fn alternatives(&mut self, terminator: Op) -> Result<()> {
        self.region(&[])?;
        self.ensure_terminator(terminator.clone());
        if self.eat("else") {
            self.region(&[])?;
            self.ensure_terminator(terminator);
        } else {
            self.op.regions.push(Region::new());
        }
        Ok(())
    }

    /// Reads `{ ... }` as the op's next region. The entry block gets `arguments`, if there are any.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<()> {
        self.expect("{")?;
        let (cursor, labels) = (self.rw.cursor(), std::mem::take(&mut self.labels));
        let region = self.nested(|p| p.scoped(|p| p.blocks(arguments)))?;
        self.rw.set_cursor(cursor);
        let labels = std::mem::replace(&mut self.labels, labels);
        if let Some((span, name)) = labels.iter().filter_map(|(name, at)| Some((at.1?, name))).min()
        {
            return Err(Diagnostic::new(span, format!("the block `{name}` is not defined")));
        }
        self.op.regions.push(region);
        Ok(())
    }

    /// The same for an op whose regions cannot see the values around it.
    pub fn isolated_region(&mut self, arguments: &[Argument]) -> Result<()> {
        self.isolated(|p| p.region(arguments))
    }

    /// Gives the op's last region a block if it has none, and returns its last block.
    pub fn ensure_block(&mut self) -> Block {
        let region = self.op.regions.last_mut().expect("a region has been read");
        if region.is_empty() {
            region.push(self.rw.new_block(&[]));
        }
        region[region.len() - 1]
    }

    /// Ends the op's last region with `terminator`, unless it has one. Returns an op that it made.
    pub fn ensure_terminator(&mut self, terminator: impl Into<Op>) -> Option<OpId> {
        let block = self.ensure_block();
        let last = self.rw.last_op(block);
        if last.is_some_and(|last| self.rw.op(last).definition().is_terminator()) {
            return None;
        }
        self.rw.set_span(self.op.span);
        Some(self.rw.at(Cursor::End(block), |rw| rw.create(terminator, &[])))
    }

    /// `^name`, as a branch mentions it.
    pub fn block_reference(&mut self) -> Result<Block> {
        let (name, span) = self.label()?;
        Ok(self.labels.entry(name).or_insert_with(|| (self.rw.new_block(&[]), Some(span))).0)
    }

    fn label(&mut self) -> Result<(&'a str, Span)> {
        if !self.at("^") {
            return Err(self.expected("a block such as `^bb1`"));
        }
        let start = self.position;
        Ok((self.sigil_name()?, self.span(start, self.token_end)))
    }

    fn blocks(&mut self, arguments: &[Argument]) -> Result<Region> {
        let mut region = Region::new();
        if !arguments.is_empty() || !matches!(self.peek(), b'}' | b'^') {
            let entry = self.rw.new_block(&[]);
            arguments.iter().try_for_each(|argument| self.add_argument(entry, argument))?;
            self.rw.at_end(entry);
            region.push(entry);
        }
        while !self.eat("}") {
            if self.at("^") {
                self.scope.past_entry |= !region.is_empty();
                region.push(self.block_header()?);
            } else {
                self.operation()?;
            }
        }
        Ok(region)
    }

    fn block_header(&mut self) -> Result<Block> {
        let (name, span) = self.label()?;
        let label = self.labels.entry(name).or_insert_with(|| (self.rw.new_block(&[]), Some(span)));
        if label.1.take().is_none() {
            return Err(Diagnostic::new(span, format!("the block `{name}` is defined twice")));
        }
        let block = label.0;
        if self.at("(") {
            self.list("(", ")", |p| {
                let argument = p.typed_argument()?;
                p.location()?;
                p.add_argument(block, &argument)
            })?;
        }
        self.rw.at_end(block);
        self.expect(":").map(|()| block)
    }

    fn add_argument(&mut self, block: Block, Argument { name, ty }: &Argument) -> Result<()> {
        let value = self.rw.add_argument(block, ty.clone());
        self.define((&self.text[name.clone()], 0), value, self.span(name.start, name.end))
    }
}
