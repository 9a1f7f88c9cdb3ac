//! The cost model: what each op costs, and the figures of each target.
//!
//! Fusion, the default schedule and the decision to use threads all ask here. A figure has one of
//! three origins, which its comment names:
//!
//! - *Hardware*: a property of AMD's cores since Zen 2 and of Intel's since Skylake.
//! - *Count*: the instructions that veclift emits for that work, at about two to a cycle.
//! - *Tuned*: not measured alone, but set so that the benchmarks get their best plans on x86-64.
//!
//! Nothing has been timed on AArch64, which borrows the figures of the wide emitter.

use crate::dialect::arith::ArithOp;
use crate::{Module, Op, OpId, Value};

/// A division or a square root, by the time for which it keeps its unit busy.
pub const DIVISION: i64 = 4;

/// An integer division by a power of two, which may have to round toward zero.
const SHIFTS: i64 = 3;

/// A math function or an integer division, as inline code.
const FUNCTION: i64 = 18;

/// The most instructions of a branch whose sides both run, rather than test for lanes that take
/// them. Count: two tests, and the odd misprediction.
pub const CHEAP_BRANCH: i64 = 12;

/// The trips assumed of a loop whose bounds are not known.
pub const ASSUMED_TRIPS: i64 = 32;

/// Beyond this, an estimate of work only says that there is much.
const MAX_WORK: i64 = 1 << 24;

/// How much longer a loop runs for its slowest lane than for an average one. Tuned.
pub const DIVERGENCE: f32 = 2.0;

/// Roughly how many instructions `op` takes for one register, without those of its regions.
pub fn instructions(module: &Module, op: OpId) -> i64 {
    use ArithOp::*;
    match module.op(op) {
        Op::Arith(arith) => match arith.op {
            DivF | Sqrt | Rsqrt => DIVISION,
            AbsF | AbsI | Fma | Floor | Ceil | Trunc | RoundEven | CopySign => 1,
            IsNan | IsInf | IsFinite | IsNormal => 1,
            RemF => FUNCTION,
            op if op.is_integer_division() && is_power_of_two(module, arith.args[1]) => SHIFTS,
            op if op.is_integer_division() || op.name().starts_with("math.") => FUNCTION,
            _ => 1,
        },
        Op::LinalgYield(_) | Op::ScfYield(_) => 0,
        _ => i64::from(!module.operands(op).is_empty() || !module.regions(op).is_empty()),
    }
}

fn is_power_of_two(module: &Module, value: Value) -> bool {
    module.constant_splat(value).is_some_and(|number| number.bits().is_power_of_two())
}

/// Extending integers that are in a register. Count: one shuffle to reach a part, and one to
/// extend it. A load does both.
pub const EXTENSION: u32 = 2;

/// Like [`instructions`] for an op on integer lanes of `bits`, whose last operand may be a
/// constant. Count, on x86-64. Conversions between integers are left out.
pub fn integer_instructions(op: ArithOp, bits: u32, has_constant: bool) -> u32 {
    use ArithOp::*;
    match (op, bits) {
        (TruncI | IndexCast | IndexCastUI, _) => 0,
        (MulI, 8) => 6,
        (MulI, 32) => 2,
        (MulI, 64) => 3,
        (ShLI | ShRUI | ShRSI, 8) if has_constant => 2,
        (ShLI | ShRUI | ShRSI, 8) => 9,
        (SIToFP | UIToFP, 64) => 8,
        (_, 8) if op.is_integer_division() && has_constant => 7,
        (_, 16) if op.is_integer_division() && has_constant => 2,
        (_, 32) if op.is_integer_division() && has_constant => 6,
        // Narrow lanes are divided as `f32`, and those of 64 bits one by one.
        (_, 64) if op.is_integer_division() => 4 * FUNCTION as u32,
        _ if op.is_integer_division() => FUNCTION as u32 * 32 / bits.clamp(8, 32),
        _ => 1,
    }
}

/// Whether `lanes` elements that lie `stride` apart are best accessed with their gaps, and shuffled.
pub fn has_short_gaps(stride: i64, lanes: i64) -> bool {
    /// Count: past this, or past half the lanes, there are as many instructions as lane by lane.
    const LONGEST_STRIDE: i64 = 8;
    stride.saturating_abs() <= LONGEST_STRIDE.min(lanes / 2)
}

/// [`instructions`] with those of every branch in `op`, and of every trip of its loops.
pub fn total_instructions(module: &Module, op: OpId) -> i64 {
    let once: i64 = module.children(op).map(|child| total_instructions(module, child)).sum();
    (instructions(module, op) + once.min(MAX_WORK) * trips(module, op)).min(MAX_WORK)
}

/// Roughly how often `op` runs its regions.
pub fn trips(module: &Module, op: OpId) -> i64 {
    let bounds = match module.op(op) {
        Op::For(fields) => [fields.lower, fields.upper, fields.step],
        Op::While(_) => return ASSUMED_TRIPS,
        _ => return 1,
    };
    match bounds.map(|bound| module.constant_int(bound)) {
        [Some(lower), Some(upper), Some(step @ 1..)] => {
            (upper.saturating_sub(lower) / step).clamp(1, MAX_WORK)
        }
        _ => ASSUMED_TRIPS,
    }
}

/// In cycles and for one register, unless stated otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// One of the [`instructions`]. Hardware: two or three vector units.
    pub instruction: f32,
    /// A load or a store of neighbours, or of one element. Hardware: two to a cycle.
    pub access: f32,
    /// The same for every other element. Count: two accesses and their shuffles.
    pub interleaved_access: f32,
    /// The same in a tile that is transposed in registers. Count: an access and four shuffles.
    pub transposed_access: f32,
    /// A shuffle of two registers. Count: one instruction with AVX-512, and up to three without.
    pub shuffle: f32,
    /// One lane that is accessed by itself. Count: an access and an insertion.
    pub gathered_lane: f32,
    /// One lane of a computed read from a table in registers. Count: about one instruction.
    pub permuted_lane: f32,
    /// The same by a gather of 4 bytes. Tuned against scalar loops, which are about as fast.
    pub word_gather: f32,
    /// The same for any other size. Tuned likewise, to lose unless there is arithmetic to gain on.
    pub other_gather: f32,
    /// Combining the lanes of a register. Count: four shuffles and four additions, and a little.
    pub horizontal: f32,
    /// Testing whether any lane changes the result of a search. Tuned.
    pub search: f32,
    /// Finding the lane with the best key, and taking its step. Tuned: three horizontal
    /// combinations, two of which wait for each other.
    pub extremum: f32,
    /// One step of a scalar loop, beside its body. Count: an addition, and a branch.
    pub scalar_loop: f32,
    /// The same where each step waits for the one before. Tuned, between the latencies of an
    /// integer and of a float addition.
    pub scalar_reduction: f32,

    /// Hardware.
    pub fmas_per_cycle: f32,
    /// Hardware.
    pub loads_per_cycle: f32,
    /// From one multiply-add to the next on the same sum. Hardware: 4, tuned up by a tenth so that
    /// a tile with just enough sums loses to a larger one.
    pub fma_chain: f32,
    /// What a step of a micro-kernel loses to each element of its left factor. Tuned.
    pub broadcast_load: f32,
    /// What a step of dot products loses to each beyond that. Count: where Cranelift has no form by
    /// element, a `dup` on a unit that could multiply.
    pub dot_broadcast: f32,
    /// What a step loses to each register of its right factor, which comes from L2. Tuned.
    pub l2_load: f32,
    /// The most registers of sums in a micro-kernel. Count, where the back end needs spare ones.
    pub most_accumulators: i64,
    /// Finishing a row of a tile by itself, where the rows are not evenly spaced. Count: a division
    /// for its address, and a way through memory.
    pub scattered_row: f32,
    /// Packing or storing a register of neighbours, or one element that has none. Tuned.
    pub copy: f32,
    /// The same for an element whose cache line holds nothing else that is moved with it. Tuned.
    pub stray_copy: f32,
    /// Packing a register of a right factor that lies along the depth. Tuned.
    pub transposing_copy: f32,
    /// Packing a register of the left factor. Tuned.
    pub left_copy: f32,

    /// The most that one core streams from beyond L1, however wide its vectors are. Hardware.
    pub bytes_per_cycle: f32,
    /// The least work that is worth handing to another thread. Tuned.
    pub task: f32,
}

impl Costs {
    pub const WIDE_X86: Self = Self {
        instruction: 0.4,
        access: 0.5,
        interleaved_access: 2.0,
        transposed_access: 2.5,
        shuffle: 1.0,
        gathered_lane: 1.0,
        permuted_lane: 0.4,
        word_gather: 2.0,
        other_gather: 3.0,
        horizontal: 5.0,
        search: 4.0,
        extremum: 32.0,
        scalar_loop: 0.5,
        scalar_reduction: 2.0,
        fmas_per_cycle: 2.0,
        loads_per_cycle: 2.0,
        fma_chain: 4.4,
        broadcast_load: 0.05,
        dot_broadcast: 0.0,
        l2_load: 0.17,
        most_accumulators: 32,
        scattered_row: 8.0,
        copy: 1.5,
        stray_copy: 4.0,
        transposing_copy: 4.5,
        left_copy: 3.0,
        bytes_per_cycle: 32.0,
        task: 30_000.0,
    };

    /// Cranelift's multiply-add overwrites a factor here, so each broadcast is copied for each use.
    pub const CRANELIFT_X86: Self =
        Self { broadcast_load: 0.2, l2_load: 0.05, most_accumulators: 8, ..Self::WIDE_X86 };

    pub const AARCH64: Self = Self { dot_broadcast: 0.5, ..Self::WIDE_X86 };
}
