//! The machine to compile for, as plain data.

use crate::Scalar;
use crate::cost::Costs;
use crate::dialect::DotKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    X86_64,
    AArch64,
}

/// What generates the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Our own emitter for x86-64, which needs [`Feature::Avx2`].
    Wide,
    Cranelift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// A fused multiply-add.
    Fma,
    /// All of x86-64-v2.
    Sse4,
    /// All of x86-64-v3, with F16C and BMI2.
    Avx2,
    /// Byte permutes across a register, on top of [`Feature::Avx512`].
    Avx512Vbmi,
    /// AVX-512 F, BW, DQ and VL.
    Avx512,
    /// `vpdpbusd` and `vpdpwssd` in the EVEX encoding.
    Avx512Vnni,
    /// The same in the VEX encoding, on up to 32 bytes.
    AvxVnni,
    /// AArch64's `sdot`.
    DotProd,
    /// AArch64's `usdot`.
    I8mm,
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    pub const NONE: Self = Self(0);

    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    pub const fn contains(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }
}

/// What the schedule and legalization know of the machine and of the back end that serves it.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub arch: Arch,
    pub features: Features,
    pub backend: Backend,
    /// The sizes of one core's data caches.
    pub l1_bytes: usize,
    pub l2_bytes: usize,
    /// How many threads a call may use. Results never depend on it.
    pub threads: usize,
    pub costs: Costs,
}

impl Target {
    /// A fixed x86-64 machine with AVX2 and FMA.
    pub const AVX2: Self = Self {
        arch: Arch::X86_64,
        features: Features::NONE.with(Feature::Sse4).with(Feature::Avx2).with(Feature::Fma),
        backend: Backend::Wide,
        l1_bytes: 32 << 10,
        l2_bytes: 512 << 10,
        threads: 1,
        costs: Costs::WIDE_X86,
    };

    /// A fixed x86-64 machine with AVX-512.
    pub const AVX512: Self = Self {
        features: Self::AVX2.features.with(Feature::Avx512),
        l2_bytes: 1 << 20,
        ..Self::AVX2
    };

    /// A fixed AArch64 machine.
    pub const NEON: Self = Self {
        arch: Arch::AArch64,
        features: Features::NONE.with(Feature::Fma),
        backend: Backend::Cranelift,
        costs: Costs::AARCH64,
        ..Self::AVX2
    };

    /// The same machine, with Cranelift as its back end.
    pub fn for_cranelift(&self) -> Self {
        let costs = if self.arch == Arch::X86_64 { Costs::CRANELIFT_X86 } else { self.costs };
        Self { backend: Backend::Cranelift, costs, ..self.clone() }
    }

    /// The same machine with one more feature.
    pub const fn with(self, feature: Feature) -> Self {
        Self { features: self.features.with(feature), ..self }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Whether the back end has one instruction for such a `veclift.dot`.
    pub fn has_dot(&self, kind: DotKind) -> bool {
        let has_vnni = self.has(if self.vector_bytes() == 64 {
            Feature::Avx512Vnni
        } else {
            Feature::AvxVnni
        });
        match kind {
            DotKind::Pairs => has_vnni && self.backend == Backend::Wide,
            DotKind::SignedQuads => self.has(Feature::DotProd),
            DotKind::MixedQuads => has_vnni || self.has(Feature::I8mm),
        }
    }

    /// Whether a factor is best taken from a lane of a register, and not broadcast from memory.
    pub fn multiplies_by_lane(&self) -> bool {
        self.arch == Arch::AArch64
    }

    /// The width of the vector registers that the back end uses.
    pub fn vector_bytes(&self) -> usize {
        match self.backend {
            Backend::Cranelift => 16,
            Backend::Wide if self.has(Feature::Avx512) => 64,
            Backend::Wide => 32,
        }
    }

    /// How many of them there are.
    pub fn vector_registers(&self) -> usize {
        if self.arch == Arch::AArch64 || self.vector_bytes() == 64 { 32 } else { 16 }
    }

    /// The most entries, of so many bytes each, of a table that is faster to read by permutations
    /// of registers than by a gather. Tuned: about one permutation for two lanes.
    pub fn table_entries(&self, bytes: usize) -> usize {
        let shuffles_bytes = self.arch == Arch::AArch64 || self.has(Feature::Sse4);
        match (self.vector_bytes(), bytes) {
            (16, 1) if shuffles_bytes => 128,
            (32 | 64, 1) => 256,
            (32, 4) => 32,
            (64, _) => 1024 / bytes,
            _ => 0,
        }
    }

    /// How many values of `scalar` fill a vector register.
    pub fn lanes(&self, scalar: Scalar) -> i64 {
        (self.vector_bytes() / scalar.bytes()) as i64
    }
}
