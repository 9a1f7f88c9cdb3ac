//! The back ends' interface, which refuses every program.
#![allow(dead_code)]

use veclift_ir::{Diagnostic, Module, OpId, Result, Span, Target};
use veclift_lower::legalize::{External, Site};

pub struct Compiled {
    pub sites: Vec<Site>,
    pub externals: Vec<External>,
    pub has_mutable_globals: bool,
    pub stack_bytes: usize,
    pub times: Vec<(&'static str, std::time::Duration)>,
    pub functions: Vec<FunctionInfo>,
    entry: veclift_runtime::abi::Entry,
}

pub struct FunctionInfo {
    pub name: String,
}

pub struct LoopStatistics {
    pub location: Span,
    pub instructions: usize,
    pub loads: usize,
    pub stores: usize,
    pub fmas: usize,
    pub spills: usize,
    pub moves: usize,
}

impl Compiled {
    pub fn entry(&self) -> veclift_runtime::abi::Entry {
        self.entry
    }

    pub fn code(&self, _: &FunctionInfo) -> &[u8] {
        &[]
    }
}

pub fn host_target(_wide: bool) -> Target {
    Target::AVX2
}

macro_rules! refuse {
    ($($name:ident -> $result:ty),*) => {$(
        pub fn $name(module: &Module, entry: OpId, _: &Target) -> Result<$result> {
            Err(Diagnostic::new(module.span(entry), "only the interpreter can run programs"))
        }
    )*};
}

refuse!(compile -> Compiled, lir_text -> String, clif_text -> String, loop_statistics -> Vec<LoopStatistics>);
