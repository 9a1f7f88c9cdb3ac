//! From bufferized IR to LIR: the one translation that both back ends share.
//!
//! One walk over each function that the entry can reach. A vector becomes a list of machine
//! registers, a memref the values of its descriptor, and structured control flow becomes blocks.
//! The cost is linear in the number of registers that the ops touch.
//!
//! `ops` knows the IR's ops. It stands on `vector` (layout, shuffles, memory, reductions), `number`
//! (arithmetic on every element type) and `math`.

mod emitter;
mod families;
mod function;
mod math;
mod number;
mod ops;
mod program;
mod value;
mod vector;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use veclift_ir::{self as ir, Bytes, FunctionType, Name, OpId, Result, Span};
use veclift_runtime::{Buffer, Globals};

use crate::lir::{self, FuncId, Isa};

/// Translates the function `entry` and all that it calls. With `strict_fp`, nothing is fused or
/// reordered unless an op demands it. Mutable globals live in `globals`.
pub fn legalize(
    module: &ir::Module,
    entry: OpId,
    isa: Isa,
    strict_fp: bool,
    globals: &Globals,
) -> Result<Legalized> {
    program::Program::new(module, isa, strict_fp, globals).translate(entry)
}

/// A program in LIR. Every function follows [`veclift_runtime::abi`].
pub struct Legalized {
    pub module: lir::Module,
    pub entry: FuncId,
    /// The function or the parallel loop that each LIR function came from.
    pub origins: SecondaryMap<FuncId, Span>,
    /// By status, less one.
    pub sites: Vec<Site>,
    /// By the index that the code passes to the host.
    pub externals: Vec<External>,
    pub data: Data,
}

/// A place where the code may fail.
#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    /// `{0}` stands for the first value in the context, and so on.
    pub message: Name,
    /// How many values there are.
    pub values: usize,
}

/// A function that the program calls but only declares.
#[derive(Clone, Debug)]
pub struct External {
    pub name: Name,
    pub ty: FunctionType,
    pub span: Span,
}

/// The memory whose addresses are in the code, and which must therefore outlive it.
#[derive(Default)]
pub struct Data {
    pub constants: Vec<Bytes>,
    texts: Vec<Name>,
    buffers: Vec<Arc<Buffer>>,
    /// Whether calls must take turns.
    pub has_mutable_globals: bool,
}
