//! The rare lanes that the `libm` crate computes: those whose reduction takes hundreds of bits.

use veclift_ir::dialect::arith::ArithOp;

use super::formula::MAX_CHAINS;
use super::{Formula, Group};
use crate::lir::Address;

/// The room for one group of the widest registers.
const ROW_BYTES: usize = 64 * MAX_CHAINS;

/// In the caller's frame: the margins, both operands and the results.
type Rows<T, const LANES: usize> = [[T; LANES]; 4];

macro_rules! host {
    ($float:ty, $function:expr) => {{
        const LANES: usize = ROW_BYTES / size_of::<$float>();
        extern "C" fn host([margins, xs, ys, results]: &mut Rows<$float, LANES>, count: usize) {
            for lane in (0..count).filter(|&lane| margins[lane] < 0.0) {
                results[lane] = $function(xs[lane], ys[lane]);
            }
        }
        host as *const () as usize
    }};
}

fn address(function: ArithOp, is_single: bool) -> usize {
    match (function, is_single) {
        (ArithOp::Sin, true) => host!(f32, |x, _| libm::sinf(x)),
        (ArithOp::Sin, false) => host!(f64, |x, _| libm::sin(x)),
        (ArithOp::Cos, true) => host!(f32, |x, _| libm::cosf(x)),
        (ArithOp::Cos, false) => host!(f64, |x, _| libm::cos(x)),
        (ArithOp::Tan, true) => host!(f32, |x, _| libm::tanf(x)),
        (ArithOp::Tan, false) => host!(f64, |x, _| libm::tan(x)),
        (ArithOp::RemF, true) => host!(f32, libm::fmodf),
        (ArithOp::RemF, false) => host!(f64, libm::fmod),
        _ => unreachable!("{function:?} is inline for all arguments"),
    }
}

impl Formula<'_> {
    /// `result`, but the library's `function` in the lanes where the float `margin` is below zero.
    pub fn library_where_negative(
        &mut self,
        margin: Group,
        function: ArithOp,
        [x, y]: [Group; 2],
        result: Group,
    ) -> Group {
        let signs = self.bits(margin);
        self.unless_any_negative(signs, result, |f| {
            let rows = f.e.scratch(4 * ROW_BYTES);
            let mut bytes = 0;
            let mut offsets = [0; MAX_CHAINS];
            for chain in 0..f.chains() {
                offsets[chain] = bytes;
                bytes += f.e.ty(x[chain]).bytes();
            }
            let at = |row: usize, chain: usize| {
                Address::new(rows, (row * ROW_BYTES + offsets[chain]) as i64)
            };
            for (row, group) in [margin, x, y, result].iter().enumerate() {
                (0..f.chains()).for_each(|chain| f.e.store(at(row, chain), group[chain]));
            }
            let callee = address(function, f.is_single()) as i64;
            let count = 8 * bytes as i64 / f.width();
            let (callee, count) = (f.e.i64(callee), f.e.i64(count));
            f.e.call_indirect(callee, &[rows, count], None);
            f.each(|e, ty, chain| e.load(ty, at(3, chain)))
        })
    }
}
