//! What enters and leaves the interpreter.

use veclift_ir::{Number, Shape, Strided, Type};

/// An argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Number(Number),
    /// A vector, a tensor or a memref.
    Array(Array),
}

/// Element `[i, j]` is number `offset + i * strides[0] + j * strides[1]` in `bytes`.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// A scalar or, in a tensor or a memref, a vector.
    pub element: Type,
    /// The whole root buffer, laid out as compiled code has it.
    pub bytes: Vec<u8>,
    pub offset: i64,
    pub shape: Shape,
    pub strides: Shape,
    pub writable: bool,
    /// Whether `bytes` holds more than the elements, which no view may then reinterpret.
    pub has_gaps: bool,
}

impl Array {
    /// A writable array without gaps.
    pub fn row_major(element: Type, shape: &[i64], bytes: Vec<u8>) -> Self {
        let Strided { offset, strides } = Strided::row_major(shape);
        Self {
            element,
            bytes,
            offset,
            shape: shape.into(),
            strides,
            writable: true,
            has_gaps: false,
        }
    }
}

/// The world outside the program. It is called on the thread that called the interpreter.
pub trait Host {
    /// Prints a number without a newline. An `index` or a `ui` type is unsigned, and an `i1` too.
    fn print_number(&mut self, number: Number);

    fn print_text(&mut self, text: &str);

    /// Calls a function that the program only declares. It may change writable arrays.
    fn external(&mut self, name: &str, arguments: &mut [Data]) -> Result<Vec<Data>, String>;
}
