//! The printer. Its output is MLIR 22 text that `mlir-opt` reads as the same program.

mod affine;
mod attribute;
mod names;
mod types;

use std::fmt::{self, Write};

use super::Fields;
use crate::dialect::builtin::Opaque;
use crate::*;
pub use attribute::{List, Quoted, Symbol};
use names::Names;

/// The whole module as text.
pub fn print(module: &Module) -> String {
    print_op(module, module.root())
}

/// One op as text, with all that it holds.
pub fn print_op(module: &Module, op: OpId) -> String {
    let mut printer = Printer {
        module,
        op,
        printed_results: 0,
        printed_regions: 0,
        out: String::new(),
        indent: 0,
        names: Names::around(module, op),
    };
    printer.operation(op);
    printer.out + "\n"
}

pub struct Printer<'m> {
    pub module: &'m Module,
    /// The op that is being printed.
    pub op: OpId,
    pub(super) printed_results: usize,
    pub(super) printed_regions: usize,
    out: String,
    indent: usize,
    names: Names,
}

/// How much of a region the op's own syntax leaves to be printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Show {
    All,
    /// All but the entry block's arguments.
    Body,
    /// Nor a terminator that holds nothing.
    Implicit,
}

impl<'m> Printer<'m> {
    /// Makes `write!` work, without a result to handle.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        self.out.write_fmt(arguments).expect("writing to a string");
    }

    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// A space, unless there is one already.
    pub fn space(&mut self) {
        if !self.out.ends_with(' ') {
            self.out.push(' ');
        }
    }

    /// The same, unless a bracket has just been opened.
    pub fn space_unless_opened(&mut self) {
        if !self.out.ends_with(['(', '[', '{']) {
            self.space();
        }
    }

    /// Starts a line at the op's indentation.
    pub fn newline(&mut self) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.indent));
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            self.text(if position > 0 { ", " } else { "" });
            print(self, item);
        }
    }

    pub fn value(&mut self, value: Value) {
        self.names.write_value(&mut self.out, value).expect("writing to a string");
    }

    pub fn values(&mut self, values: &[Value]) {
        self.separated(values, |p, &value| p.value(value));
    }

    pub fn types_of(&mut self, values: &[Value]) {
        let module = self.module;
        self.separated(values, |p, &value| write!(p, "{}", module.ty(value)));
    }

    /// `%a, %b : A, B`, or nothing.
    pub fn typed_values(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.values(values);
            self.text(" : ");
            self.types_of(values);
        }
    }

    /// `%a: A`.
    pub fn argument(&mut self, value: Value) {
        self.value(value);
        self.text(": ");
        self.types_of(&[value]);
    }

    /// `(%argument = %value, ...)`.
    pub fn assignments(&mut self, arguments: &[Value], values: &[Value]) {
        self.text("(");
        self.separated(arguments.iter().zip(values), |p, (&argument, &value)| {
            p.value(argument);
            p.text(" = ");
            p.value(value);
        });
        self.text(")");
    }

    /// ` keyword(%argument = %init, ...) -> (types)`, if there are any.
    pub fn carried_values(&mut self, keyword: &str, arguments: &[Value], inits: &[Value]) {
        if !inits.is_empty() {
            self.space();
            self.text(keyword);
            self.assignments(arguments, inits);
            self.text(" -> (");
            self.types_of(inits);
            self.text(")");
        }
    }

    /// The op's first region, and its second after `else` unless that is empty.
    pub fn alternatives(&mut self) {
        self.region(0, Show::Implicit);
        if self.module.entry_block(self.op, 1).is_some() {
            self.text(" else");
            self.region(1, Show::Implicit);
        }
    }

    pub fn label(&mut self, block: Block) {
        let number = self.names.block(block);
        write!(self, "^bb{number}");
    }

    /// ` -> type`, ` -> (types)` or nothing.
    pub fn arrow_types(&mut self, types: &[Type]) {
        if !types.is_empty() {
            self.space();
            write!(self, "-> {}", types::Results(types));
        }
    }

    /// `(operand types) -> result types`.
    pub fn signature(&mut self) {
        let (module, op) = (self.module, self.op);
        let [inputs, results] = [module.operands(op), module.results(op)].map(|v| module.types(v));
        write!(self, "{}", FunctionType { inputs, results });
    }

    /// ` {...}` with `own` and the op's discardable attributes, if there are any.
    pub fn attr_dict(&mut self, own: &Attributes) {
        self.dictionary("", own);
    }

    pub fn attr_dict_with_keyword(&mut self, own: &Attributes) {
        self.dictionary("attributes ", own);
    }

    fn dictionary(&mut self, keyword: &str, own: &Attributes) {
        let mut all = self.module.attributes(self.op).clone();
        own.iter().for_each(|(name, value)| all.set(name.clone(), value.clone()));
        if !all.is_empty() {
            self.space();
            write!(self, "{keyword}{all}");
        }
    }

    /// One of the op's regions, in braces.
    pub fn region(&mut self, index: usize, show: Show) {
        let module = self.module;
        let blocks = module.regions(self.op).get(index).map_or(&[][..], |region| region);
        self.space_unless_opened();
        self.text("{");
        for (position, &block) in blocks.iter().enumerate() {
            let needs_label =
                !module.arguments(block).is_empty() || module.first_op(block).is_none();
            if position > 0 || (show == Show::All && needs_label) {
                self.block_header(block);
            }
            self.indent += 1;
            for op in module.ops(block) {
                if !(show == Show::Implicit && blocks.len() == 1 && self.is_bare_terminator(op)) {
                    self.newline();
                    self.operation(op);
                }
            }
            self.indent -= 1;
        }
        self.newline();
        self.text("}");
        self.printed_regions = index + 1;
    }

    /// The op's generic form, with `own` for its fields.
    fn generic(&mut self, properties: &Attributes, own: &Attributes, successors: &[Successor]) {
        let (module, op) = (self.module, self.op);
        write!(self, "{}(", Quoted(module.op(op).name()));
        self.values(module.operands(op));
        self.text(")");
        if !successors.is_empty() {
            self.text("[");
            self.separated(successors, |p, successor| p.label(successor.block));
            self.text("]");
        }
        if !properties.is_empty() {
            write!(self, " <{properties}>");
        }
        if !module.regions(op).is_empty() {
            self.text(" (");
            self.separated(0..module.regions(op).len(), |p, index| p.region(index, Show::All));
            self.text(")");
        }
        self.attr_dict(own);
        self.text(" : ");
        self.signature();
    }

    /// Puts another name in place of the op's, before anything else is printed.
    pub fn rename(&mut self, name: &str) {
        self.take_name_back();
        write!(self, "{name} ");
    }

    fn take_name_back(&mut self) {
        self.out.truncate(self.out.trim_end().len() - self.module.op(self.op).name().len());
    }

    /// The op's format, or the generic form if it has none.
    pub(crate) fn default_form(&mut self, op: &dyn Fields) {
        if let Some(format) = op.format() {
            if format.starts_with('(') {
                self.out.pop();
            }
            return self.format(op, format);
        }
        self.take_name_back();
        let mut own = Attributes::default();
        for (key, field) in op.field_names().iter().map(|name| op.field(name)) {
            field.attribute().into_iter().for_each(|value| own.set(key, value));
        }
        self.generic(&Attributes::default(), &own, &[]);
    }

    /// Prints an op that a custom form holds inline, without its result names.
    pub fn inline_op(&mut self, op: OpId) {
        let outer = (self.op, self.printed_results, self.printed_regions);
        (self.op, self.printed_results, self.printed_regions) = (op, 0, 0);
        if let Some(opaque) = self.module.get::<Opaque>(op) {
            self.generic(&opaque.properties, &Attributes::default(), &opaque.successors);
        } else {
            let op = self.module.op(op);
            write!(self, "{} ", op.name());
            op.print(self);
        }
        self.out.truncate(self.out.trim_end_matches(' ').len());
        (self.op, self.printed_results, self.printed_regions) = outer;
    }

    fn operation(&mut self, op: OpId) {
        if let results @ [first, ..] = self.module.results(op) {
            self.names.write_group(&mut self.out, *first).expect("writing to a string");
            if results.len() > 1 {
                write!(self, ":{}", results.len());
            }
            self.text(" = ");
        }
        self.inline_op(op);
    }

    fn block_header(&mut self, block: Block) {
        self.newline();
        self.label(block);
        if let arguments @ [_, ..] = self.module.arguments(block) {
            self.text("(");
            self.separated(arguments, |p, &argument| p.argument(argument));
            self.text(")");
        }
        self.text(":");
    }

    fn is_bare_terminator(&self, op: OpId) -> bool {
        self.module.op(op).definition().is_terminator()
            && self.module.operands(op).is_empty()
            && self.module.attributes(op).is_empty()
            && self.module.children(op).next().is_none()
    }

    pub(super) fn unprinted_results(&self) -> &'m [Value] {
        &self.module.results(self.op)[self.printed_results..]
    }
}
