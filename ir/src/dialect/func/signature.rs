//! A function's arguments and results as text.

use super::Func;
use crate::dialect::prelude::*;

impl Func {
    /// Reads `private @name(arguments) -> results attributes {...}` and the body, if there is one.
    pub(crate) fn parse_definition(&mut self, p: &mut Parser) -> Result<()> {
        if let "public" | "private" | "nested" = p.peek_word() {
            self.visibility = Some(p.keyword()?.into());
        }
        self.name = p.symbol()?;
        let arguments = self.parse_arguments(p)?;
        self.parse_results(p)?;
        for attributes in [&mut self.argument_attributes, &mut self.result_attributes] {
            if attributes.iter().all(Attributes::is_empty) {
                attributes.clear();
            }
        }
        p.attr_dict_with_keyword()?;
        if p.at("{") && !p.at("{-#") {
            p.isolated_region(&arguments)?;
            p.ensure_block();
        } else {
            p.op.regions.push(Region::new());
        }
        Ok(())
    }

    fn parse_arguments(&mut self, p: &mut Parser) -> Result<Vec<Argument>> {
        let mut named = Vec::new();
        self.ty.inputs = p.list("(", ")", |p| {
            let argument = if p.at("%") { Some(p.typed_argument()?) } else { None };
            let ty =
                argument.as_ref().map_or_else(|| p.ty(), |argument| Ok(argument.ty.clone()))?;
            named.extend(argument);
            self.argument_attributes.push(optional_dictionary(p)?);
            p.location().map(|_| ty)
        })?;
        Ok(named)
    }

    fn parse_results(&mut self, p: &mut Parser) -> Result<()> {
        if !p.eat("->") {
            return Ok(());
        }
        if !p.at("(") {
            return p.ty().map(|ty| self.ty.results.push(ty));
        }
        self.ty.results = p.list("(", ")", |p| {
            let ty = p.ty()?;
            self.result_attributes.push(optional_dictionary(p)?);
            Ok(ty)
        })?;
        Ok(())
    }

    /// Prints all up to the body.
    pub(crate) fn print_heading(&self, p: &mut Printer) {
        p.text(self.visibility.as_deref().unwrap_or(""));
        p.format(self, " $symbol(name)(");
        let (module, FunctionType { inputs, results }) = (p.module, &self.ty);
        let arguments = module.entry_block(p.op, 0).map_or(&[][..], |body| module.arguments(body));
        p.separated(inputs.iter().enumerate(), |p, (position, ty)| {
            match arguments.get(position) {
                Some(&argument) => p.argument(argument),
                None => write!(p, "{ty}"),
            }
            print_dictionary(p, self.argument_attributes.get(position));
        });
        p.text(")");
        if self.result_attributes.iter().all(Attributes::is_empty) {
            p.arrow_types(results);
        } else {
            p.text(" -> (");
            p.separated(results.iter().enumerate(), |p, (position, ty)| {
                write!(p, "{ty}");
                print_dictionary(p, self.result_attributes.get(position));
            });
            p.text(")");
        }
        p.attr_dict_with_keyword(&Attributes::default());
    }
}

fn optional_dictionary(p: &mut Parser) -> Result<Attributes> {
    if p.at("{") { p.dictionary() } else { Ok(Attributes::default()) }
}

fn print_dictionary(p: &mut Printer, attributes: Option<&Attributes>) {
    if let Some(attributes) = attributes.filter(|attributes| !attributes.is_empty()) {
        write!(p, " {attributes}");
    }
}
