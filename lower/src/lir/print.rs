//! LIR as text, for people. Constants are printed where they are used.

use std::fmt::{self, Display, Formatter};

use super::{Edge, Exit, Function, Lane, Module, Op, Type, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.functions.iter().try_for_each(|(id, function)| writeln!(f, "{id} = {function}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "function {:?} -> {} {{", self.name, self.result.unwrap_or(Type::VOID))?;
        for (slot, data) in &self.slots {
            writeln!(f, "  {slot}: {} bytes, aligned to {}", data.bytes, data.align)?;
        }
        for &block in &self.layout {
            let data = &self.blocks[block];
            let params: Vec<_> =
                data.params.iter().map(|&param| format!("{param}: {}", self.ty(param))).collect();
            writeln!(f, "{block}({}):{}", params.join(", "), if data.cold { " cold" } else { "" })?;
            for &value in &data.insts {
                writeln!(f, "  {}", self.inst_text(value))?;
            }
            writeln!(f, "  {}", self.exit_text(&data.exit))?;
        }
        writeln!(f, "}}")
    }
}

impl Function {
    fn inst_text(&self, value: Value) -> String {
        let inst = &self.insts[value];
        let mut args = &inst.args[..];
        let op = match inst.op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Convert(op) => format!("{op:?}"),
            Op::Fma { negate_product, negate_addend } => {
                let product = if negate_product { "Fnm" } else { "Fm" };
                format!("{product}{}", if negate_addend { "sub" } else { "add" })
            }
            Op::Shuffle(pattern) => format!("Shuffle{:?}", self.pool[pattern]),
            Op::Memory { access, scale, offset } => {
                let index = match self.constant(args[1]) {
                    Some(0) => String::new(),
                    _ => format!(" + {} * {scale}", self.operand_text(args[1])),
                };
                let base = self.operand_text(args[0]);
                args = &args[2..];
                format!("{access:?} [{base}{index} + {offset}]")
            }
            op => format!("{op:?}"),
        };
        let text = format!("{} {}", op.to_lowercase(), self.list_text(args));
        match inst.ty {
            Type::VOID => text.trim_end().to_owned(),
            ty => format!("{value}: {ty} = {}", text.trim_end()),
        }
    }

    fn exit_text(&self, exit: &Exit) -> String {
        let edge = |edge: &Edge| format!("{}({})", edge.to, self.list_text(&edge.args));
        match exit {
            Exit::Open => "open".to_owned(),
            Exit::Jump(to) => format!("jump {}", edge(to)),
            Exit::Branch(condition, [yes, no]) => {
                format!("branch {}, {}, {}", self.operand_text(*condition), edge(yes), edge(no))
            }
            Exit::Return(value) => format!("return {}", self.list_text(value.as_slice())),
        }
    }

    fn list_text(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand_text(value)).collect::<Vec<_>>().join(", ")
    }

    fn operand_text(&self, value: Value) -> String {
        match (self.insts[value].op, self.ty(value).lane()) {
            (Op::Const(bits), Lane::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Lane::F64) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(bits), lane) => lane.signed(bits).to_string(),
            (Op::ConstVector(id), _) => format!("{:02x?}", self.pool[id]),
            _ => value.to_string(),
        }
    }
}
