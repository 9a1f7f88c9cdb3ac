//! `vector.print`, as loops over a copy in the frame.

use veclift_ir::dialect::{Punctuation, vector};
use veclift_ir::{Scalar, Signedness};
use veclift_runtime::abi::{Host, Number};

use crate::legalize::function::Lowering;
use crate::legalize::number::Element;
use crate::lir::{Binary, IntCond, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn print(&mut self, op: &vector::Print) {
        if let Some(text) = &op.text {
            let address = self.program.text(text);
            return self.print_text(address, text.len());
        }
        if let Some(source) = op.source {
            let (ty, vector) = (self.module.scalar(source), self.vector(source));
            if self.module.ty(source).is_vector() {
                let shape = self.shape(source);
                let (start, first) = (self.e.spill(&vector, &shape), self.e.i64(0));
                self.print_nested(ty, start, first, if shape.is_empty() { &[1] } else { &shape });
            } else {
                self.print_number(ty, vector.registers[0]);
            }
        }
        self.punctuate(op.punctuation);
    }

    /// Prints the part number `part`, of this shape, of the elements from `start`.
    fn print_nested(&mut self, ty: Scalar, start: Value, part: Value, shape: &[usize]) {
        let Some((&size, inner)) = shape.split_first() else {
            let number = self.e.read_element(start, part, ty.into());
            return self.print_number(ty, number);
        };
        self.punctuate(Punctuation::Open);
        let first = self.e.binary_imm(Binary::Mul, part, size as i64);
        let end = self.e.binary_imm(Binary::Add, first, size as i64);
        let (item, comma, done) =
            (self.e.block(&[Type::I64]), self.e.block(&[]), self.e.block(&[]));
        self.e.jump(item, &[first]);
        self.e.enter(item);
        let index = self.e.params(item)[0];
        self.print_nested(ty, start, index, inner);
        let next = self.e.binary_imm(Binary::Add, index, 1);
        let has_more = self.e.icmp(IntCond::Slt, next, end);
        self.e.branch(has_more, comma, &[], done, &[]);
        self.e.enter(comma);
        self.punctuate(Punctuation::Comma);
        self.e.jump(item, &[next]);
        self.e.enter(done);
        self.punctuate(Punctuation::Close);
    }

    fn print_number(&mut self, ty: Scalar, number: Value) {
        let kind = match ty {
            Scalar::Index | Scalar::Int(1, _) | Scalar::Int(_, Signedness::Unsigned) => {
                Number::Unsigned
            }
            Scalar::Int(..) => Number::Signed,
            Scalar::F16 => Number::F16,
            Scalar::BF16 => Number::Bf16,
            Scalar::F32 => Number::F32,
            Scalar::F64 => Number::F64,
        };
        let bits = self.e.bits_of(number);
        let bits = self.e.widen(bits, Element::from(ty), kind == Number::Signed);
        let kind = self.e.i64(kind as i64);
        self.call_host(Host::PRINT_NUMBER, &[kind, bits], None);
    }

    fn punctuate(&mut self, punctuation: Punctuation) {
        let text = match punctuation {
            Punctuation::None => return,
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        self.print_text(text.as_ptr().expose_provenance(), text.len());
    }

    fn print_text(&mut self, address: usize, length: usize) {
        let args = [address, length].map(|word| self.e.i64(word as i64));
        self.call_host(Host::PRINT_TEXT, &args, None);
    }
}
