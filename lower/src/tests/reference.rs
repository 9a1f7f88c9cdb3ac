//! What each opcode gives for one lane, in plain Rust. `None` is an unspecified result.

use veclift_ir::dialect::DotKind;

use crate::lir::{Binary, Convert, FloatCond, IntCond, Lane, Unary};

pub fn to_float(lane: Lane, bits: u64) -> f64 {
    if lane == Lane::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// A double has so many digits that rounding twice does not change `+ - * /` or `sqrt` on singles.
pub fn from_float(lane: Lane, value: f64) -> u64 {
    if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn unary(op: Unary, lane: Lane, a: u64) -> u64 {
    let float = |compute: fn(f64) -> f64| from_float(lane, compute(to_float(lane, a)));
    match op {
        Unary::Abs => lane.signed(a).unsigned_abs(),
        Unary::Popcount => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - (64 - lane.bits())).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(lane.bits()).into(),
        Unary::Fneg => float(|x| -x),
        Unary::Fabs => float(f64::abs),
        Unary::Sqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::Trunc => float(f64::trunc),
        Unary::Nearest => float(f64::round_ties_even),
        Unary::Exponent => float(|x| match x.abs() {
            size if size == 0.0 || !size.is_finite() => size.log2(),
            size => libm::ilogb(size).into(),
        }),
        Unary::Mantissa => float(mantissa),
    }
}

fn mantissa(x: f64) -> f64 {
    if x < 0.0 {
        return f64::NAN;
    }
    if x == 0.0 || x.is_infinite() {
        return 1.0;
    }
    let (fraction, _) = libm::frexp(x);
    if fraction < 0.75 { 2.0 * fraction } else { fraction }
}

pub fn binary(op: Binary, lane: Lane, a: u64, b: u64) -> Option<u64> {
    use Binary::*;
    let (x, y) = (i128::from(lane.signed(a)), i128::from(lane.signed(b)));
    Some(match op {
        Sdiv | Udiv | Srem | Urem if b == 0 => return None,
        Sdiv if a == lane.sign_bit() && y == -1 => return None,
        Shl | Ushr | Sshr if b >= lane.bits().into() => return None,
        Add => (x + y) as u64,
        Sub => (x - y) as u64,
        Mul => (x * y) as u64,
        SmulHigh => ((x * y) >> lane.bits()) as u64,
        UmulHigh => ((u128::from(a) * u128::from(b)) >> lane.bits()) as u64,
        SmulLowHalves => (i64::from(a as i32) * i64::from(b as i32)) as u64,
        UmulLowHalves => u64::from(a as u32) * u64::from(b as u32),
        MulQ15 => ((x * y + (1 << 14)) >> 15) as u64,
        SaddSat => saturate(true, lane, x + y),
        SsubSat => saturate(true, lane, x - y),
        UaddSat => saturate(false, lane, i128::from(a) + i128::from(b)),
        UsubSat => a.saturating_sub(b),
        Uaverage => (a + b).div_ceil(2),
        SumDistances => (0..8).map(|i| (a >> (8 * i) & 255).abs_diff(b >> (8 * i) & 255)).sum(),
        Sdiv => (x / y) as u64,
        Udiv => a / b,
        Srem => (x % y) as u64,
        Urem => a % b,
        Smin => x.min(y) as u64,
        Smax => x.max(y) as u64,
        Umin => a.min(b),
        Umax => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        AndNot => a & !b,
        Shl => a << b,
        Ushr => a >> b,
        Sshr => (x >> b) as u64,
        _ => from_float(lane, float_binary(op, to_float(lane, a), to_float(lane, b))?),
    })
}

pub fn saturate(signed: bool, lane: Lane, number: i128) -> u64 {
    let least = if signed { -i128::from(lane.sign_bit()) } else { 0 };
    number.clamp(least, least + i128::from(lane.ones())) as u64
}

fn float_binary(op: Binary, a: f64, b: f64) -> Option<f64> {
    use Binary::*;
    Some(match op {
        Fadd => a + b,
        Fsub => a - b,
        Fmul | FmulFusing => a * b,
        Fdiv => a / b,
        Scale if !(b.is_finite() || a.is_nan() && b.is_nan()) => return None,
        Scale => libm::scalbn(a, b.floor() as i32),
        FastMin if a < b => a,
        FastMax if a > b => a,
        FastMin | FastMax => b,
        Minimum | Maximum if a.is_nan() || b.is_nan() => f64::NAN,
        Minimum => std::cmp::min_by(a, b, f64::total_cmp),
        Maximum => std::cmp::max_by(a, b, f64::total_cmp),
        _ if a == 0.0 && b == 0.0 => return None,
        _ if a.is_nan() => b,
        _ if b.is_nan() => a,
        MinNum => a.min(b),
        _ => a.max(b),
    })
}

pub fn icmp(cond: IntCond, lane: Lane, a: u64, b: u64) -> bool {
    let (x, y) = (lane.signed(a), lane.signed(b));
    [a == b, a != b, x < y, x <= y, x > y, x >= y, a < b, a <= b, a > b, a >= b][cond as usize]
}

pub fn fcmp(cond: FloatCond, lane: Lane, a: u64, b: u64) -> bool {
    let (a, b) = (to_float(lane, a), to_float(lane, b));
    if a.is_nan() || b.is_nan() {
        return cond as usize >= FloatCond::Ueq as usize;
    }
    [a == b, a != b, a < b, a <= b, a > b, a >= b, cond == FloatCond::Ord][cond as usize % 7]
}

pub fn convert(kind: Convert, from: Lane, to: Lane, a: u64) -> Option<u64> {
    let is_signed = matches!(kind, Convert::Sext | Convert::SintToFloat | Convert::FloatToSint);
    let int = if is_signed { i128::from(from.signed(a)) } else { i128::from(a) };
    Some(match kind {
        Convert::Sext | Convert::Zext | Convert::Truncate => int as u64,
        Convert::SintToFloat | Convert::UintToFloat if to == Lane::F32 => {
            (int as f32).to_bits().into()
        }
        Convert::SintToFloat | Convert::UintToFloat => (int as f64).to_bits(),
        Convert::FloatToSint | Convert::FloatToUint => {
            let (float, half) = (to_float(from, a), i128::from(to.sign_bit()));
            let range = if is_signed { -half..half } else { 0..2 * half };
            (range.contains(&(float as i128)) && !float.is_nan()).then_some(float as i128 as u64)?
        }
        Convert::FloatToFloat => from_float(to, to_float(from, a)),
        Convert::HalfToFloat => from_float(to, half::f16::from_bits(a as u16).into()),
        Convert::FloatToHalf if to_float(from, a).is_nan() => return None,
        Convert::FloatToHalf => half::f16::from_f32(f32::from_bits(a as u32)).to_bits().into(),
    })
}

pub fn dot(kind: DotKind, a: u64, b: u64, sum: u64) -> u64 {
    let lane = if kind == DotKind::Pairs { Lane::I16 } else { Lane::I8 };
    let products = (0..32).step_by(lane.bits() as usize).map(|start| {
        let (a, b) = (a >> start & lane.ones(), lane.signed(b >> start));
        b * if kind == DotKind::MixedQuads { a as i64 } else { lane.signed(a) }
    });
    sum.wrapping_add_signed(products.sum())
}
