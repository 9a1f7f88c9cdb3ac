//! Formats: one string from which an op's custom form is both read and printed.
//!
//! A format looks like the text that follows the op's name:
//!
//! ```text
//! $source[$indices], $padding{, $mask} $attrs(map, in_bounds) : $type(source), $result
//! ```
//!
//! | part | stands for |
//! |---|---|
//! | `$field` | A field of the struct. A list has commas but no brackets. |
//! | `$symbol(field)` | A name, as `@name`. |
//! | `$type(field)` | The types of a field's values. |
//! | `$result`, `$results` | The type of the next result, or of all the remaining ones. |
//! | `$arrow` | `-> type` or `-> (types)`, if there are results. |
//! | `$signature` | `(operand types) -> result types`. |
//! | `$region` | The next region, with its arguments and terminator. |
//! | `$attrs`, `$attrs(fields)` | The attribute dictionary, which also holds these fields. |
//! | `$attributes`, `$attributes(fields)` | The same after the keyword `attributes`. |
//! | `{...}` | Printed if its first field or result is present, read if its first token is. |
//! | `=> ...` | Unwritten results: `index`, `i1`, `$type(field)`, `$element(field)`, or `$tensor(field)` for the type of a field that is a tensor. |
//!
//! All else is literal. Spaces are printed as written.

use super::{Fields, Parser, Printer, Show, Symbol, TextField};
use crate::{Attribute, Attributes, Result, Type};

#[derive(Clone, Copy)]
enum Part<'f> {
    Space,
    Literal(&'f str),
    /// `$name` or `$name(argument)`.
    Directive(&'f str, &'f str),
    Optional(&'f str),
    Inferred(&'f str),
}

fn parts(mut format: &str) -> impl Iterator<Item = Part<'_>> {
    let word_end = |text: &str| {
        text.bytes().position(|b| !b.is_ascii_alphanumeric() && b != b'_').unwrap_or(text.len())
    };
    let find = |text: &str, byte| text.bytes().position(|b| b == byte).expect("a closing bracket");
    std::iter::from_fn(move || {
        let (part, length) = match format.as_bytes() {
            [] => return None,
            [b' ', ..] => (Part::Space, 1),
            [b'=', b'>', ..] => (Part::Inferred(&format[2..]), format.len()),
            [b'-', b'>', ..] => (Part::Literal("->"), 2),
            [b'{', ..] => {
                let end = find(format, b'}');
                (Part::Optional(&format[1..end]), end + 1)
            }
            [b'$', ..] => {
                let (name, rest) = format[1..].split_at(word_end(&format[1..]));
                if matches!(rest.as_bytes(), [b'(', b'a'..=b'z', ..]) {
                    let end = find(rest, b')');
                    (Part::Directive(name, &rest[1..end]), name.len() + end + 2)
                } else {
                    (Part::Directive(name, ""), name.len() + 1)
                }
            }
            _ => {
                let length = word_end(format).max(1);
                (Part::Literal(&format[..length]), length)
            }
        };
        format = &format[length..];
        Some(part)
    })
}

fn field_names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}

impl Parser<'_> {
    /// Reads the text that `format` describes into `op`.
    pub fn format(&mut self, op: &mut dyn Fields, format: &str) -> Result<()> {
        for part in parts(format) {
            match part {
                Part::Space => {}
                Part::Literal(token) => self.expect(token)?,
                Part::Directive(name, argument) => self.directive(op, name, argument)?,
                Part::Optional(group) if self.at_group(group) => self.format(op, group)?,
                Part::Optional(_) => {}
                Part::Inferred(types) => parts(types).for_each(|ty| self.infer_part(op, ty)),
            }
        }
        Ok(())
    }

    fn at_group(&self, group: &str) -> bool {
        match parts(group).find(|part| !matches!(part, Part::Space)) {
            Some(Part::Literal(token)) => self.at(token),
            Some(Part::Directive("symbol", _)) => self.at("@"),
            Some(Part::Directive("region", _)) => self.at("{"),
            _ => self.at("%"),
        }
    }

    fn directive(&mut self, op: &mut dyn Fields, name: &str, argument: &str) -> Result<()> {
        match (name, argument) {
            ("type", field) => self.operand_types(op.field(field).1.values())?,
            ("result", "") => self.ty().map(|ty| self.op.results.push(ty))?,
            ("results", "") => self.types().map(|types| self.op.results.extend(types))?,
            ("arrow", "") => self.arrow_types().map(|types| self.op.results.extend(types))?,
            ("signature", "") => self.signature(&op.operand_list())?,
            ("region", "") => self.region(&[])?,
            ("attrs" | "attributes", fields) => {
                if name == "attrs" {
                    self.attr_dict()?
                } else {
                    self.attr_dict_with_keyword()?
                };
                for field in field_names(fields) {
                    let (key, field) = op.field_mut(field);
                    field.take_attribute(self, key)?;
                }
            }
            ("symbol", field) if !field.is_empty() => {
                let symbol = Attribute::Symbol(self.symbol()?);
                op.field_mut(field).1.set_attribute(&symbol);
            }
            (field, _) => op.field_mut(field).1.parse(self, field)?,
        }
        Ok(())
    }

    fn infer_part(&mut self, op: &dyn Fields, part: Part) {
        match part {
            Part::Literal("index") => self.infer(Type::INDEX),
            Part::Literal("i1") => self.infer(Type::I1),
            Part::Directive(how, field) => {
                for &value in op.field(field).1.values() {
                    match (how, self.rw.ty(value)) {
                        ("element", ty) => self.infer(ty.element()),
                        ("tensor", ty) if !ty.is_tensor() => {}
                        (_, ty) => self.infer(ty.clone()),
                    }
                }
            }
            _ => {}
        }
    }
}

impl Printer<'_> {
    /// Prints `op` as `format` describes.
    pub fn format(&mut self, op: &dyn Fields, format: &str) {
        for part in parts(format) {
            match part {
                Part::Space => self.space(),
                Part::Literal(token) => self.text(token),
                Part::Directive(name, argument) => self.directive(op, name, argument),
                Part::Optional(group) if self.has_group(op, group) => self.format(op, group),
                Part::Optional(_) | Part::Inferred(_) => {}
            }
        }
    }

    fn has_group(&self, op: &dyn Fields, group: &str) -> bool {
        parts(group).find_map(|part| match part {
            Part::Directive("result" | "results", "") => Some(!self.unprinted_results().is_empty()),
            Part::Directive("region", "") => {
                Some(self.module.entry_block(self.op, self.printed_regions).is_some())
            }
            Part::Directive(field, "") | Part::Directive(_, field) => {
                Some(op.field(field).1.is_present())
            }
            _ => None,
        }) == Some(true)
    }

    fn directive(&mut self, op: &dyn Fields, name: &str, argument: &str) {
        let module = self.module;
        match (name, argument) {
            ("type", field) => self.types_of(op.field(field).1.values()),
            ("result" | "results", "") => {
                let results = self.unprinted_results();
                let count = results.len().min(if name == "result" { 1 } else { usize::MAX });
                self.types_of(&results[..count]);
                self.printed_results += count;
            }
            ("arrow", "") => self.arrow_types(&module.types(module.results(self.op))),
            ("signature", "") => self.signature(),
            ("region", "") => self.region(self.printed_regions, Show::All),
            ("attrs" | "attributes", fields) => {
                let mut own = Attributes::default();
                for (key, field) in field_names(fields).map(|field| op.field(field)) {
                    field.attribute().into_iter().for_each(|value| own.set(key, value));
                }
                if name == "attrs" {
                    self.attr_dict(&own)
                } else {
                    self.attr_dict_with_keyword(&own)
                }
            }
            ("symbol", field) if !field.is_empty() => self.symbol_field(op.field(field).1),
            (field, _) => op.field(field).1.print(self, field),
        }
    }

    fn symbol_field(&mut self, field: &dyn TextField) {
        if let Some(Attribute::String(name) | Attribute::Symbol(name)) = field.attribute() {
            write!(self, "{}", Symbol(&name));
        }
    }
}
