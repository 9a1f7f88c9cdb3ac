//! The portable back end: LIR with 128-bit vectors to Cranelift IR, for x86-64 and AArch64.
//!
//! Cranelift's optimiser stays off. The clean-up has done its work, and it would undo the order
//! that keeps a tile in registers.

mod libcalls;
mod memory;
mod ops;
mod statistics;
mod translate;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use target_lexicon::{Aarch64Architecture, Architecture, Triple};

use crate::image::{Object, Relocation, RelocationKind, Symbol};
use crate::lir::{FuncId, Function, Isa};
use crate::statistics::LoopStatistics;

pub struct Compiler {
    isa: Isa,
    target: OwnedTargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
}

impl Compiler {
    pub fn new(isa: Isa) -> Result<Compiler, String> {
        Ok(Compiler {
            isa,
            target: target(isa).map_err(|e| e.to_string())?,
            context: Context::new(),
            builder_context: FunctionBuilderContext::new(),
        })
    }

    pub fn compile(&mut self, func: &Function) -> Result<Object, String> {
        let compiled = self.run(func, false)?;
        let relocations = compiled.buffer.relocs().iter().map(|reloc| self.relocation(reloc));
        let frame_bytes = compiled.buffer.frame_layout().map_or(0, |it| it.frame_to_fp_offset);
        Ok(Object {
            bytes: compiled.code_buffer().to_vec(),
            code_bytes: instruction_bytes(&compiled),
            relocations: relocations.collect::<Result<_, _>>()?,
            // The return address and the frame pointer come on top.
            frame_bytes: frame_bytes as usize + 16,
        })
    }

    pub fn clif(&mut self, func: &Function) -> String {
        self.translate(func);
        format!("; {}\n{}", func.name.escape_debug(), self.context.func.display())
    }

    /// What each innermost loop executes in one iteration.
    pub fn count_loops(&mut self, func: &Function) -> Result<Vec<LoopStatistics>, String> {
        Ok(statistics::count(func, &self.run(func, true)?))
    }

    /// The machine code as Cranelift prints it.
    #[cfg(all(test, target_arch = "aarch64"))]
    pub fn listing(&mut self, func: &Function) -> Result<String, String> {
        Ok(self.run(func, true)?.vcode.unwrap_or_default())
    }

    fn translate(&mut self, func: &Function) {
        self.context.clear();
        let builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        translate::translate(func, self.isa, self.target.frontend_config(), builder);
    }

    fn run(&mut self, func: &Function, with_listing: bool) -> Result<CompiledCode, String> {
        self.translate(func);
        self.context.set_disasm(with_listing);
        let outcome = self.context.compile(&*self.target, &mut ControlPlane::default());
        outcome.map_err(|error| format!("{:?}", error.inner))?;
        self.context.take_compiled_code().ok_or_else(|| "Cranelift gave no code".to_owned())
    }

    fn relocation(&self, reloc: &FinalizedMachReloc) -> Result<Relocation, String> {
        let kind = match reloc.kind {
            Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => Some(RelocationKind::Relative32),
            Reloc::Arm64Call => Some(RelocationKind::Branch26),
            Reloc::Abs8 => Some(RelocationKind::Absolute64),
            _ => None,
        };
        let target = match reloc.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let index = self.context.func.params.user_named_funcs()[name].index;
                Some(Symbol::Function(FuncId::from_u32(index)))
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
                libcalls::address(call).map(Symbol::Address)
            }
            _ => None,
        };
        let (kind, target) = kind.zip(target).ok_or_else(|| format!("unexpected {reloc:?}"))?;
        Ok(Relocation { at: reloc.offset as usize, kind, target, addend: reloc.addend })
    }
}

/// Every instruction has a source location and the constants have none, so they follow the last.
fn instruction_bytes(compiled: &CompiledCode) -> usize {
    let ends = compiled.buffer.get_srclocs_sorted().iter().map(|range| range.end as usize);
    ends.max().unwrap_or(compiled.code_buffer().len())
}

fn target(isa: Isa) -> Result<OwnedTargetIsa, Box<dyn std::error::Error>> {
    let mut shared = settings::builder();
    shared.set("opt_level", "none")?;
    shared.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    shared.set("enable_probestack", "true")?;
    shared.set("probestack_strategy", "inline")?;
    shared.set("unwind_info", "false")?;
    let architecture = match isa.aarch64 {
        true => Architecture::Aarch64(Aarch64Architecture::Aarch64),
        false => Architecture::X86_64,
    };
    let mut builder = isa::lookup(Triple { architecture, ..Triple::host() })?;
    let extensions: &[(bool, &[&str])] = if isa.aarch64 {
        &[(isa.dot_signed_quads, &["has_dotprod"]), (isa.dot_mixed_quads, &["has_i8mm"])]
    } else {
        &[
            (isa.sse4, &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"]),
            (isa.fma, &["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt"]),
            (isa.dot_mixed_quads, &["has_avx_vnni"]),
        ]
    };
    for (_, features) in extensions.iter().filter(|(is_on, _)| *is_on) {
        features.iter().try_for_each(|feature| builder.enable(feature))?;
    }
    Ok(builder.finish(settings::Flags::new(shared))?)
}
