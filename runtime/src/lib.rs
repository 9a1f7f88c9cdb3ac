//! Internal to veclift: what compiled code runs against.
//!
//! This crate knows nothing of the IR. It holds the [calling convention](abi), the checked call
//! ([`Executable`]), the array types that cross it, and what the code may ask of its host: memory,
//! threads, printing and external functions. Nearly all of veclift's `unsafe` is here.

pub mod abi;
mod array;
mod call;
mod caller;
mod fork;
mod host;
mod memory;
mod perf_map;
mod threads;

pub use array::{
    Argument, Arguments, ArrayError, Element, ElementType, MAX_ARRAY_BYTES, MAX_RANK, Operand,
    Shape, Tensor, View, with_sign_of,
};
pub use call::{
    CallError, DYNAMIC, DYNAMIC_STRIDE, Delivery, Environment, Executable, Failure, Globals,
    Layout, Lent, Parameter, Passing, Placement, Signature,
};
pub use caller::{NoStack, StackNeed, in_default_float_mode, insulated};
pub use fork::Lock;
pub use host::{External, HostCall, HostError, HostFunction, Output, builtin};
pub use memory::{Buffer, MemoryLimit, ScratchSize, discard_pages};
pub use perf_map::add_to_perf_map;
pub use threads::Executor;
