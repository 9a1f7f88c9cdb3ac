//! The machine to compile for, as plain data.

use crate::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    X86_64,
    AArch64,
}

/// What the schedule and legalization know of the machine and of the back end that serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub arch: Arch,
    /// The width of a vector register: 32 or 64 for the wide emitter, 16 for Cranelift.
    pub vector_bytes: usize,
    pub vector_registers: usize,
    /// On x86-64 this stands for all of x86-64-v3: AVX2, FMA, F16C and BMI2.
    pub has_fma: bool,
    /// On x86-64, whether there is x86-64-v2 or only SSE2.
    pub has_sse4: bool,
    /// The sizes of one core's data caches.
    pub l1_bytes: usize,
    pub l2_bytes: usize,
    /// How many threads a call may use. Results never depend on it.
    pub threads: usize,
    /// The least work, in cycles, that is worth handing to another thread.
    pub task_cycles: usize,
}

impl Target {
    /// A fixed x86-64 machine with AVX2 and FMA.
    pub const AVX2: Self = Self {
        arch: Arch::X86_64,
        vector_bytes: 32,
        vector_registers: 16,
        has_fma: true,
        has_sse4: true,
        l1_bytes: 32 << 10,
        l2_bytes: 512 << 10,
        threads: 1,
        task_cycles: 30_000,
    };

    /// A fixed x86-64 machine with AVX-512.
    pub const AVX512: Self =
        Self { vector_bytes: 64, vector_registers: 32, l2_bytes: 1 << 20, ..Self::AVX2 };

    /// A fixed AArch64 machine.
    pub const NEON: Self =
        Self { arch: Arch::AArch64, vector_bytes: 16, vector_registers: 32, ..Self::AVX2 };

    /// The same machine as Cranelift sees it.
    pub fn for_cranelift(&self) -> Self {
        let vector_registers = if self.arch == Arch::X86_64 { 16 } else { self.vector_registers };
        Self { vector_bytes: 16, vector_registers, ..self.clone() }
    }

    /// How many values of `scalar` fill a vector register.
    pub fn lanes(&self, scalar: Scalar) -> i64 {
        (self.vector_bytes / scalar.bytes()) as i64
    }
}
