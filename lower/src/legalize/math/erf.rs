//! The error function and its complement.

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// u / x - 1 in x^2 for |x| <= 4, where erf(x) = u / sqrt(1 + u^2), weighted by the effect on erf.
const ERF: [f64; 9] = [
    0.1283792,
    0.3422204,
    0.080475844,
    0.012599483,
    0.001450989,
    9.7658565e-5,
    2.4088367e-5,
    -1.4724711e-6,
    2.1347067e-7,
];
/// u / x - 1 for 0 <= x <= 6, where erf(x) = 1 - e^-u, weighted likewise.
const ERF_DOUBLE: [f64; 24] = [
    0.12837916709551256,
    0.6366197723675898,
    0.10277260330135796,
    -0.01912844699382912,
    -0.00020919484668509639,
    0.0016962076243658526,
    -0.0005901322343762087,
    2.5903894925330726e-5,
    6.442186012334929e-5,
    -2.9578093273561553e-5,
    3.172958101129813e-6,
    3.12946453066656e-6,
    -2.034236906017915e-6,
    5.686460334101572e-7,
    -1.0639209948903475e-8,
    -6.61932405626008e-8,
    3.4742129215149935e-8,
    -1.0815793972386871e-8,
    2.3694201232051106e-9,
    -3.7749141074218065e-10,
    4.318397099819308e-11,
    -3.377767295066678e-12,
    1.6215511956109004e-13,
    -3.607627031983862e-15,
];
/// (e^(-x^2) / erfc(x) - sqrt(pi) x - 1) / q in q - 1/2, where q = x / (x + 3), for x from 0 until
/// erfc(x) underflows. The fits make up for the rounding of sqrt(pi).
const ERFC: [f64; 9] = [
    -1.4616108, 1.1108212, -0.1712117, -0.7863371, 0.8508461, 0.21874627, -1.214301, 0.33209017,
    1.1618377,
];
const ERFC_DOUBLE: [f64; 25] = [
    -1.4616106041994612,
    1.1108184654410047,
    -0.17115639760154694,
    -0.785832315053786,
    0.8481614217960244,
    0.19935937951004123,
    -1.177569537762654,
    0.611315497835054,
    1.075114455766317,
    -1.4779488075367309,
    -0.46888863805436676,
    2.1441917168141877,
    -0.5941177780831245,
    -2.3284004740501487,
    1.9050144363456385,
    1.814429066838441,
    -3.1109536697432447,
    -0.5698717394948145,
    3.8320155735061734,
    -1.07292301198961,
    -3.8777887181387114,
    2.1797374068067437,
    3.273837414027176,
    -1.587920279872384,
    -1.8388649470400273,
];

const SQRT_PI: f64 = 1.772453850905516;

impl Formula<'_> {
    /// The larger `u` is, the less its error matters, so one polynomial serves for every `x`.
    pub fn erf(&mut self, x: Group) -> Group {
        if !self.is_single() {
            return self.erf_of_double(x);
        }
        let x = self.clamp(x, -4.5, 4.5);
        let square = self.mul(x, x);
        let excess = self.polynomial(square, &ERF);
        let u = self.mul_add(excess, x, x);
        let sum = self.mul_add(u, u, 1.0);
        let root = self.unary(Unary::Sqrt, sum);
        self.div(u, root)
    }

    /// `e^(-x^2)` over a denominator that is nearly linear, so that the rounding of `q` hardly counts.
    pub fn erfc(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let size = self.min(self.by_type(10.25, 27.3), size);
        let sum = self.add(size, 3.0);
        let q = self.div(size, sum);
        let centred = self.sub(q, 0.5);
        let quotient = self.polynomial(centred, self.by_type(&ERFC, &ERFC_DOUBLE));
        let bend = self.mul_add(quotient, q, 1.0);
        let denominator = self.mul_add(size, SQRT_PI, bend);

        let (numerator, rounded) = self.gaussian(size);
        let tail = self.div(numerator, denominator);
        let tail = self.scale(tail, rounded);
        let mirrored = self.sub(2.0, tail);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        self.select(is_negative, mirrored, tail)
    }

    fn erf_of_double(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let size = self.min(6.0, size);
        let excess = self.polynomial(size, &ERF_DOUBLE);
        let negated = self.unary(Unary::Fneg, size);
        let minus_u = self.mul_sub(excess, negated, size);
        let (rounded, r) = self.reduce_by_ln_2(minus_u, self.bias());
        let scale = self.power_of_two(rounded);
        let fraction = self.expm1_of_reduced(r);
        let rest = self.sub(scale, 1.0);
        let minus_erf = self.mul_add(scale, fraction, rest);
        self.copysign(minus_erf, x)
    }
}
