//! `printMemrefF32`, `verifyMemRefF32` and their relatives.

use ndarray::Dimension;

use super::output::format_number;
use super::{HostCall, HostError, Output};
use crate::abi::Number;
use crate::array::Dims;
use crate::{ElementType, Operand, Passing};

/// Prints the first argument's description and, if asked, its elements.
pub(super) fn print(call: &HostCall, with_data: bool, unsigned: bool) {
    let (array, offset) = &call.arguments[0];
    let unranked = *call.signature.arguments[0].passing() == Passing::Unranked;
    let root = array.data.wrapping_offset(offset.wrapping_mul(-(array.element.size() as isize)));
    let (shape, strides) = (array.shape(), array.strides());
    let header = format!(
        "{}Memref base@ = {root:p} rank = {} offset = {offset} sizes = {shape:?} strides = {strides:?}",
        if unranked { "Unranked " } else { "" },
        shape.len(),
    );
    call.output.text(header.as_bytes());
    if with_data {
        call.output.text(b" data = \n");
        let mut printer = Printer { array, unsigned, output: call.output, index: Dims::new() };
        if shape.is_empty() {
            call.output.text(b"[");
            printer.element();
            call.output.text(b"]");
        } else {
            printer.rows();
        }
    }
    call.output.text(b"\n");
}

struct Printer<'a> {
    array: &'a Operand<'a>,
    unsigned: bool,
    output: &'a Output,
    index: Dims<usize>,
}

impl Printer<'_> {
    /// Prints the part of the array whose index begins with `self.index`.
    fn rows(&mut self) {
        let (depth, shape) = (self.index.len(), self.array.shape());
        let Some(&size) = shape.get(depth) else { return self.element() };
        let line_break = if depth + 1 < shape.len() { "\n" } else { "" };
        let separator = format!(", {line_break}{}", " ".repeat(depth + 1));
        self.output.text(b"[");
        for position in 0..size {
            if position > 0 {
                self.output.text(separator.as_bytes());
            }
            self.index.push(position);
            self.rows();
            self.index.pop();
        }
        self.output.text(b"]");
    }

    fn element(&self) {
        let (bits, element) = (self.array.bits(&self.index).unwrap_or(0), self.array.element);
        let unused = 64 - 8 * element.size();
        let (kind, bits) = match element {
            // C++ streams print bytes as characters.
            ElementType::I8 | ElementType::U8 => return self.output.text(&[bits as u8]),
            ElementType::Bool => (Number::Unsigned, bits & 1),
            ElementType::F16 => (Number::F16, bits),
            ElementType::Bf16 => (Number::Bf16, bits),
            ElementType::F32 => (Number::F32, bits),
            ElementType::F64 => (Number::F64, bits),
            _ if self.unsigned => (Number::Unsigned, bits),
            _ => (Number::Signed, ((bits << unused) as i64 >> unused) as u64),
        };
        self.output.text(format_number(kind, bits).as_bytes());
    }
}

/// Counts the elements in which two arrays differ, or gives -1 if their shapes do.
pub(super) fn verify(call: &HostCall) -> Result<(), HostError> {
    let (actual, expected) = (&call.arguments[0].0, &call.arguments[1].0);
    if actual.shape() != expected.shape() || actual.element != expected.element {
        return Ok(call.set_result(0, -1i64)?);
    }
    let close =
        |a: f64, b: f64, tolerance: f64| b.is_finite() && (a - b).abs() <= tolerance * b.abs();
    let single = |bits: u64| f64::from(f32::from_bits(bits as u32));
    let unused = 64 - call.signature.arguments[0].odd_width.unwrap_or(64);
    let agree = |a: u64, b: u64| match actual.element {
        ElementType::F32 => close(single(a), single(b), 1e-6),
        ElementType::F64 => close(f64::from_bits(a), f64::from_bits(b), 1e-12),
        ElementType::Bool => a & 1 == b & 1,
        _ => a << unused == b << unused,
    };
    // A copy of a broadcast view could be of any size, so the arrays are read in place.
    let differences = ndarray::indices(actual.shape()).into_iter().filter(|index| {
        let [a, b] = [actual, expected].map(|array| array.bits(index.slice()).unwrap_or(0));
        !agree(a, b)
    });
    Ok(call.set_result(0, differences.count() as i64)?)
}
