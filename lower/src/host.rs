//! Describes the machine that this process runs on.

use once_cell::race::OnceBox;
use veclift_ir::dialect::DotKind;
use veclift_ir::{Arch, Backend, Feature, Target};

use crate::lir::Isa;

/// This machine, for one thread. Without `wide`, or where the wide emitter cannot run, the target
/// has Cranelift's 128-bit vectors.
pub fn host_target(wide: bool) -> Target {
    static HOST: OnceBox<Target> = OnceBox::new();
    let host = HOST.get_or_init(|| Box::new(detect()));
    if wide { host.clone() } else { host.for_cranelift() }
}

impl From<&Target> for Isa {
    fn from(target: &Target) -> Isa {
        Isa {
            backend: target.backend,
            aarch64: target.arch == Arch::AArch64,
            vector_bytes: target.vector_bytes(),
            vector_registers: target.vector_registers(),
            vbmi: target.has(Feature::Avx512Vbmi),
            sse4: target.has(Feature::Sse4),
            fma: target.has(Feature::Fma),
            table_entries: [1, 2, 4, 8].map(|bytes| target.table_entries(bytes) as u16),
            f16: target.backend == Backend::Wide,
            dot_pairs: target.has_dot(DotKind::Pairs),
            dot_signed_quads: target.has_dot(DotKind::SignedQuads),
            dot_mixed_quads: target.has_dot(DotKind::MixedQuads),
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn detect() -> Target {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    // The level of the x86-64 psABI to stay within, to test or to reproduce an older machine.
    // No level includes VNNI, unless it says so.
    let limit = std::env::var("VECLIFT_X86_LEVEL").unwrap_or_default();
    let level = limit.trim_end_matches("+vnni").parse().ok();
    let allows_vnni = level.is_none() || limit.ends_with("+vnni");
    let allows = |needed: u8| level.is_none_or(|level: u8| level >= needed);
    let has_sse4 = allows(2) && has!("ssse3" "sse4.1" "sse4.2" "popcnt");
    let has_avx2 = has_sse4 && allows(3) && has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "f16c");
    let has_avx512 = has_avx2 && allows(4) && has!("avx512f" "avx512bw" "avx512dq" "avx512vl");
    let mut target = if has_avx512 { Target::AVX512 } else { Target::AVX2 };
    if has_avx512 && level.is_none() && has!("avx512vbmi") {
        target.features = target.features.with(Feature::Avx512Vbmi);
    }
    if !has_avx2 {
        let baseline = veclift_ir::Features::NONE;
        target.features = if has_sse4 { baseline.with(Feature::Sse4) } else { baseline };
    }
    if allows_vnni && has_avx512 && has!("avx512vnni") {
        target = target.with(Feature::Avx512Vnni);
    }
    if allows_vnni && has_avx2 && has!("avxvnni") {
        target = target.with(Feature::AvxVnni);
    }
    // The wide emitter knows only the System V calling convention.
    if !has_avx2 || cfg!(windows) {
        target = target.for_cranelift();
    }
    if !has_sse4 {
        // So old a processor may answer a leaf that it lacks with the contents of another.
        return target;
    }
    let sizes = [&mut target.l1_bytes, &mut target.l2_bytes];
    sizes.into_iter().zip(cache_sizes()).filter(|(_, found)| *found > 0).for_each(|(a, b)| *a = b);
    target
}

/// The sizes of the first two data caches, or 0 where unknown. In a virtual machine every `cpuid`
/// is a trap, so this asks only what it needs.
#[cfg(target_arch = "x86_64")]
fn cache_sizes() -> [usize; 2] {
    use std::arch::x86_64::__cpuid_count as cpuid;
    const INSTRUCTIONS: u32 = 2;
    // Intel and AMD describe caches alike, but in different leaves.
    let leaf = if cpuid(4, 0).eax != 0 { 4 } else { 0x8000_001D };
    let mut sizes = [0; 2];
    let caches = (0..4).map(|index| cpuid(leaf, index)).take_while(|cache| cache.eax & 31 != 0);
    for cache in caches.filter(|cache| cache.eax & 31 != INSTRUCTIONS) {
        let ways_partitions_line_sets =
            [cache.ebx >> 22, cache.ebx >> 12 & 0x3FF, cache.ebx & 0xFFF, cache.ecx];
        if let Some(size) = sizes.get_mut((cache.eax as usize >> 5 & 7).wrapping_sub(1)) {
            *size = ways_partitions_line_sets.iter().map(|&count| count as usize + 1).product();
        }
    }
    sizes
}

/// User code cannot ask an AArch64 processor about its caches, so their sizes are typical ones.
#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Target {
    let mut target = Target::NEON;
    if std::arch::is_aarch64_feature_detected!("dotprod") {
        target = target.with(Feature::DotProd);
    }
    if std::arch::is_aarch64_feature_detected!("i8mm") {
        target = target.with(Feature::I8mm);
    }
    target
}
