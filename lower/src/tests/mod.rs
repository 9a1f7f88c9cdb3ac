//! Tests of everything below LIR. Each runs on every instruction set that this machine has.

mod code_quality;
mod conformance;
pub mod control_flow;
pub mod flow_graphs;
#[cfg(unix)]
mod memory;
mod reference;

use veclift_ir::{Backend, Feature, Target};

use crate::backend::Compiler;
use crate::code::Code;
use crate::host_target;
use crate::image::Image;
use crate::lir::{self, Builder, Function, Isa, Lane, Module, Type, Value};

/// Both back ends, also with the features of older processors.
pub fn isas() -> Vec<Isa> {
    let (host, portable) = (host_target(true), Isa::from(&host_target(false)));
    let mut isas = vec![Isa::from(&host), portable];
    if host.backend == Backend::Wide && host.has(Feature::AvxVnni) && isas[0].is_avx512() {
        isas.push(Isa::from(&Target::AVX2.with(Feature::AvxVnni)));
    }
    if host.backend == Backend::Wide && isas[0] != Isa::from(&Target::AVX2) {
        isas.push(Isa::from(&Target::AVX2));
    }
    if !portable.aarch64 {
        let sse4 = Isa { fma: false, dot_mixed_quads: false, ..portable };
        isas.extend([sse4, Isa { sse4: false, ..sse4 }]);
    }
    if isas[0].vbmi {
        isas.push(Isa::from(&Target::AVX512));
    }
    isas.dedup();
    isas
}

const LANES: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];

fn vector_types(isa: Isa) -> Vec<Type> {
    let sizes = [16, 32, 64].into_iter().filter(|&bytes| bytes <= isa.vector_bytes);
    sizes.flat_map(|bytes| LANES.map(|lane| Type::vector(lane, bytes))).collect()
}

fn all_types(isa: Isa) -> Vec<Type> {
    [vec![Type::I32, Type::I64, Type::F32, Type::F64], vector_types(isa)].concat()
}

/// A function of two words, the first a pointer, that returns 0.
pub fn function(isa: Isa, body: impl FnOnce(&mut Builder, Value, Value)) -> Function {
    let mut builder = Builder::new(isa, "test", &[Type::I64, Type::I64], Some(Type::I32));
    let params = builder.params(builder.entry()).to_vec();
    body(&mut builder, params[0], params[1]);
    let status = builder.int(Type::I32, 0);
    builder.ret(Some(status));
    let mut func = builder.finish();
    lir::clean_up(&mut func, isa);
    func
}

fn compile(isa: Isa, functions: Vec<Function>) -> Image {
    let module = Module { functions: functions.into_iter().collect() };
    let image = Compiler::new(isa).and_then(|mut compiler| compiler.image(&module));
    image.unwrap_or_else(|error| panic!("{error} on {isa:?} in\n{module}"))
}

/// Installed functions, of which the first is called.
struct Kernel(Code);

impl Kernel {
    fn new(isa: Isa, body: impl FnOnce(&mut Builder, Value, Value)) -> Kernel {
        Kernel::of(isa, vec![function(isa, body)])
    }

    fn of(isa: Isa, functions: Vec<Function>) -> Kernel {
        Kernel(Code::install(&compile(isa, functions)).unwrap())
    }

    #[allow(unsafe_code)]
    fn call<T>(&self, memory: &mut [T], word: i64) {
        // SAFETY: The code is for this machine, and each test keeps it within the memory it gives.
        let status = unsafe { self.0.function(0)(memory.as_mut_ptr().cast(), word as *mut _) };
        assert_eq!(status, 0);
    }
}

/// Builds `for i in (0..count).step_by(step)` for a positive `count`, with carried values.
pub fn counted_loop(
    b: &mut Builder,
    (count, step): (Value, i64),
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let initial = [&[b.i64(0)], initial].concat();
    let types: Vec<_> = initial.iter().map(|&value| b.ty(value)).collect();
    let (header, exit) = (b.block(&types), b.block(&[]));
    b.jump(header, &initial);
    b.enter(header);
    let params = b.params(header).to_vec();
    let results = body(b, params[0], &params[1..]);
    let next = b.binary_imm(lir::Binary::Add, params[0], step);
    let again = b.icmp(lir::IntCond::Slt, next, count);
    b.branch(again, header, &[&[next], &results[..]].concat(), exit, &[]);
    b.enter(exit);
    results
}
