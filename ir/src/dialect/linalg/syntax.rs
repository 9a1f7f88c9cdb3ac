//! The text of structured ops.

use super::named::Kind;
use super::{Structured, Yield};
use crate::dialect::prelude::*;

/// The attributes that stand as `name = value` before the dictionary.
const LEADING: [&str; 2] = ["kind", "indexing_maps"];

impl Structured {
    fn kind(&self) -> Option<Kind> {
        Kind::of(self.named.as_ref()?.name)
    }

    pub(super) fn parse_custom(&mut self, p: &mut Parser) -> Result<()> {
        match self.kind() {
            None => self.parse_generic_op(p),
            Some(kind @ (Kind::Map | Kind::Reduce | Kind::Transpose | Kind::Broadcast)) => {
                self.parse_with_implied_results(p, kind)
            }
            Some(kind) => self.parse_named(p, kind),
        }
    }

    fn parse_generic_op(&mut self, p: &mut Parser) -> Result<()> {
        p.dictionary_or_alias()?;
        self.parse_operands(p)?;
        if p.eat("attrs") {
            p.expect("=")?;
            p.attr_dict()?;
        }
        p.format(self, "$region $arrow")
    }

    fn parse_named(&mut self, p: &mut Parser, kind: Kind) -> Result<()> {
        for name in LEADING.into_iter().filter(|name| kind.attribute_names().contains(name)) {
            if p.eat(name) {
                p.expect("=")?;
                let value = p.attribute()?;
                p.op.attributes.set(name, value);
            }
        }
        self.parse_operands(p)?;
        p.format(self, "$attrs $arrow")
    }

    fn parse_with_implied_results(&mut self, p: &mut Parser, kind: Kind) -> Result<()> {
        let has_body = matches!(kind, Kind::Map | Kind::Reduce);
        let payload = if has_body && p.at("{") { Some(Payload::parse(p)?) } else { None };
        self.parse_operands(p)?;
        if let Some(&name) = kind.attribute_names().first() {
            p.expect(name).and_then(|()| p.expect("="))?;
            let dims = p.list("[", "]", |p| Ok(Number::int(Scalar::I64, p.integer()?)))?;
            p.op.attributes.set(name, Attribute::DenseArray(Scalar::I64, dims.into()));
        }
        p.format(self, "$attrs => $tensor(outputs)")?;
        match payload {
            Some(payload) => payload.build(p, self, kind),
            None if has_body => {
                let arguments = p.list("(", ")", |p| {
                    let argument = p.typed_argument()?;
                    p.location().map(|_| argument)
                })?;
                p.region(&arguments)
            }
            None => Ok(()),
        }
    }

    fn parse_operands(&mut self, p: &mut Parser) -> Result<()> {
        if p.eat("<") {
            p.attr_dict().and_then(|()| p.expect(">"))?;
        }
        p.attr_dict()?;
        for (keyword, list) in [("ins", &mut self.inputs), ("outs", &mut self.outputs)] {
            if p.eat(keyword) {
                p.expect("(")?;
                *list = p.typed_operands()?;
                p.eat(":");
                p.expect(")")?;
            }
        }
        Ok(())
    }

    pub(super) fn read_operands(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        self.inputs = generic.many(p)?;
        let implied_outputs = match self.kind() {
            Some(Kind::Reduce) => self.inputs.len() / 2,
            Some(Kind::Map | Kind::Transpose | Kind::Broadcast) => self.inputs.len().min(1),
            _ => return generic.many(p).map(|outputs| self.outputs = outputs),
        };
        self.outputs = self.inputs.drain(self.inputs.len() - implied_outputs..).collect();
        Ok(())
    }

    /// Takes the maps and iterators from the attributes, and builds a body that is implied.
    pub(super) fn complete(&mut self, p: &mut Parser) -> Result<()> {
        let Some(kind) = self.kind() else {
            self.maps = p.take_required("indexing_maps")?;
            self.iterators = p.take_required("iterator_types")?;
            return Ok(());
        };
        p.op.attributes.remove("linalg.memoized_indexing_maps");
        let mut attributes = Attributes::default();
        for &name in kind.attribute_names() {
            p.op.attributes.remove(name).into_iter().for_each(|value| attributes.set(name, value));
        }
        let mut outcome = kind.add_loops(&p.rw, &attributes, self);
        if outcome.is_ok() && p.op.regions.is_empty() {
            let inputs = self.inputs.len();
            outcome = self.add_body(p, |p, elements| {
                kind.build_payload(&mut p.rw, &attributes, &elements[..inputs], elements[inputs])
            });
        }
        outcome.map_err(|refusal| p.op_error(format!("{}: {refusal}", self.name())))?;
        self.named.iter_mut().for_each(|named| named.attributes = std::mem::take(&mut attributes));
        Ok(())
    }

    /// Gives the op that is being read a body that yields what `build` makes of the elements.
    fn add_body<E>(
        &self,
        p: &mut Parser,
        build: impl FnOnce(&mut Parser, &[Value]) -> Result<Value, E>,
    ) -> Result<(), E> {
        let (block, cursor) = (p.rw.new_block(&self.element_types(&p.rw)), p.rw.cursor());
        p.rw.at_end(block).set_span(p.op.span);
        let element = build(p, &Values::from_slice(p.rw.arguments(block)))?;
        p.rw.create(Yield { values: Values::from_slice(&[element]) }, &[]);
        p.rw.set_cursor(cursor);
        p.op.regions.push(Region::from_slice(&[block]));
        Ok(())
    }

    pub(super) fn print_custom(&self, p: &mut Printer) {
        let mut own = self.named.as_ref().map(|named| named.attributes.clone()).unwrap_or_default();
        let operands = "{ins($inputs : $type(inputs))}{ outs($outputs : $type(outputs))}";
        match self.kind() {
            None => {
                let lists = [self.maps.to_attribute(), self.iterators.to_attribute()];
                for (name, list) in ["indexing_maps", "iterator_types"].into_iter().zip(lists) {
                    own.set(name, list.unwrap_or(Attribute::Array([].into())));
                }
                p.attr_dict(&own);
                p.space();
                p.format(self, operands);
                p.format(self, " $region$arrow");
            }
            Some(kind @ (Kind::Map | Kind::Reduce | Kind::Transpose | Kind::Broadcast)) => {
                p.format(self, operands);
                for (name, dims) in own.iter() {
                    write!(
                        p,
                        " {name} = [{}]",
                        List(Shape::from_attribute(dims).unwrap_or_default())
                    );
                }
                p.format(self, "$attrs");
                if matches!(kind, Kind::Map | Kind::Reduce) {
                    p.text(" (");
                    p.separated(p.module.arguments(p.module.body(p.op)), |p, &value| {
                        p.argument(value)
                    });
                    p.text(")");
                    p.region(0, Show::Body);
                }
            }
            Some(_) => {
                for name in LEADING {
                    own.remove(name).inspect(|value| write!(p, "{name} = {value} "));
                }
                p.attr_dict(&own);
                p.space();
                p.format(self, operands);
                p.format(self, "$arrow");
            }
        }
    }
}

/// The short form of a body, as in `linalg.map { arith.addf }`.
struct Payload {
    op: Op,
    attributes: Attributes,
}

impl Payload {
    fn parse(p: &mut Parser) -> Result<Self> {
        p.expect("{")?;
        let start = p.position();
        let name = p.keyword()?;
        let op = Op::named(name)
            .ok_or_else(|| p.error_from(start, format!("`{name}` is not a known op")))?;
        p.attr_dict()?;
        p.expect("}")?;
        Ok(Self { op, attributes: std::mem::take(&mut p.op.attributes) })
    }

    fn build(mut self, p: &mut Parser, holder: &Structured, kind: Kind) -> Result<()> {
        if holder.outputs.is_empty() {
            return Err(p.op_error("expected an operand in `outs`"));
        }
        holder.add_body(p, |p, elements| {
            let (&output, inputs) = elements.split_last().expect("there is an output");
            let leading = (kind == Kind::Reduce).then_some(output);
            let operands = leading.into_iter().chain(inputs.iter().copied()).collect();
            std::mem::swap(&mut p.op.attributes, &mut self.attributes);
            let mut generic = Generic::new(p, operands, Vec::new())?;
            self.op.read_generic(p, &mut generic)?;
            generic.finish(p)?;
            std::mem::swap(&mut p.op.attributes, &mut self.attributes);
            let op = p.rw.create(self.op, &[p.rw.ty(output).clone()]);
            *p.rw.attributes_mut(op) = self.attributes;
            Ok(p.rw.result(op))
        })
    }
}
