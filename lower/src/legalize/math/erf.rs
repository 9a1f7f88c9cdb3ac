//! The error function and its complement.

use std::f32::consts::FRAC_2_SQRT_PI;

use super::{Formula, Group};
use crate::lir::{FloatCond, Lane, Type, Unary};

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
/// erf(i / 4 + r) for |r| <= 1/8: a row for each power of r, and a column for each i.
#[rustfmt::skip]
const ERF_PIECES: [[f32; 16]; 6] = [
    [
        0.0, 0.2763264, 0.5204999, 0.71115565, 0.8427008, 0.92290014,
        0.96610516, 0.9866717, 0.9953223, 0.9985373, 0.999593, 0.9998994,
        0.9999779, 0.9999957, 0.9999993, 0.9999999,
    ],
    [
        FRAC_2_SQRT_PI, 1.0600142, 0.8787827, 0.6429311, 0.4151075, 0.23652112,
        0.11893029, 0.052774996, 0.020666985, 0.007142319, 0.0021782843, 0.0005862775,
        0.00013925321, 2.9189097e-5, 5.3994518e-6, 8.542755e-7,
    ],
    [
        -6.097518e-6, -0.26499876, -0.43938783, -0.48220038, -0.41510454, -0.29565674,
        -0.17840174, -0.092361026, -0.041339666, -0.016074667, -0.005438124, -0.0016144586,
        -0.00041184213, -9.771181e-5, -2.6010242e-5, 4.063288e-6,
    ],
    [
        -0.37595746, -0.30919865, -0.14649189, 0.026776515, 0.13836978, 0.16753475,
        0.13875282, 0.090158075, 0.04822346, 0.021724654, 0.008350004, 0.0027602506,
        0.00078901765, 0.00019577304, 4.228286e-5, 1.7637556e-5,
    ],
    [
        -0.0016841308, 0.12607561, 0.18208374, 0.15035285, 0.06910808, -0.0055381437,
        -0.043959823, -0.04771027, -0.034145758, -0.018903274, -0.009056317, -0.003173018,
        -0.0013592028, -0.00014527138, 0.00029478277, -0.00040982498,
    ],
    [
        0.11799183, 0.08119722, 0.008833346, -0.05228032, -0.06896754, -0.047067143,
        -0.014983415, 0.0064835623, 0.013008422, 0.010641617, 0.0061305375, 0.002773482,
        0.0010272022, 0.0003184709, 8.372272e-5, -0.0006271875,
    ],
];
/// The last piece is exactly 1 here.
const END_OF_PIECES: f64 = 3.87;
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
        if self.e.isa().is_avx512() {
            return self.erf_in_pieces(x);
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

    /// A root and a division would take longer than all the rest of a GELU.
    fn erf_in_pieces(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let size = self.min(END_OF_PIECES, size);
        let rounder = self.rounder() / 4.0;
        let rounded = self.add(size, rounder);
        let centre = self.sub(rounded, rounder);
        let r = self.sub(size, centre);
        let piece = self.bits(rounded);
        let [rest @ .., last] = &ERF_PIECES;
        let mut sum = self.look_up(last, piece);
        for coefficients in rest.iter().rev() {
            let coefficient = self.look_up(coefficients, piece);
            sum = self.mul_add(sum, r, coefficient);
        }
        self.with_sign_of(sum, x)
    }

    /// The entries that the low bits of `indices` choose from a table that fills a register.
    fn look_up(&mut self, entries: &[f32; 16], indices: Group) -> Group {
        let whole = Type::vector(Lane::F32, size_of_val(entries));
        self.each(|e, ty, chain| {
            let table = e.constant_lanes(whole, |lane| entries[lane].to_bits().into());
            if !ty.is_vector() {
                let index = e.splat(whole.as_int(), indices[chain]);
                let found = e.permute_by(&[table], index);
                return e.extract(found, 0);
            }
            let indices = e.resize(indices[chain], whole.bytes());
            let found = e.permute_by(&[table], indices);
            e.resize(found, ty.bytes())
        })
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
