//! The inverses of the trigonometric functions.

use std::f64::consts::{FRAC_PI_2, PI};

use super::{Formula, Group};
use crate::lir::{FloatCond, IntCond, Unary};

/// (asin(s) - s) / s^3 in s^2, for |s| <= 1/2.
const ASIN: [f64; 5] = [0.16666752, 0.074953094, 0.04546915, 0.024184778, 0.042158306];
const ASIN_DOUBLE: [f64; 12] = [
    0.16666666666665408,
    0.07500000000337098,
    0.0446428568282755,
    0.030381959138710765,
    0.022371758015970158,
    0.0173597051999491,
    0.013885231799208352,
    0.01216923228738522,
    0.006527898065803541,
    0.019528449392291137,
    -0.016224506739253443,
    0.0319124238309965,
];
/// (atan(t) - t) / t^3 in t^2, for |t| <= 1.
const ATAN: [f64; 8] = [
    -0.33333153,
    0.19993769,
    -0.14211024,
    0.10665892,
    -0.07551989,
    0.04320933,
    -0.01636643,
    0.0029203282,
];
const ATAN_DOUBLE: [f64; 20] = [
    -0.3333333333333307,
    0.19999999999951754,
    -0.14285714282588352,
    0.11111111007349099,
    -0.09090907007905485,
    0.0769227988994329,
    -0.06666404430192654,
    0.0588052984138953,
    -0.05253526904604338,
    0.04722348722843914,
    -0.04219244427005026,
    0.0366431761837772,
    -0.029905772218582944,
    0.021987107477275263,
    -0.013902604276103374,
    0.0071979018698672195,
    -0.002885616446462782,
    0.0008315614665319609,
    -0.00015221143799528365,
    1.3230020654453834e-5,
];

impl Formula<'_> {
    pub fn asin(&mut self, x: Group) -> Group {
        let (is_large, angle) = self.reduced_arcsine(x);
        let complement = self.mul_add(angle, -2.0, FRAC_PI_2);
        let angle = self.select(is_large, complement, angle);
        self.with_sign_of(angle, x)
    }

    pub fn acos(&mut self, x: Group) -> Group {
        let (is_large, angle) = self.reduced_arcsine(x);
        let angle = self.with_sign_of(angle, x);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        let end = self.select(is_negative, PI, 0.0);
        let from_end = self.mul_add(angle, 2.0, end);
        let from_middle = self.sub(FRAC_PI_2, angle);
        self.select(is_large, from_end, from_middle)
    }

    pub fn atan(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let (less, greater) = (self.min(1.0, size), self.max(1.0, size));
        let slope = self.div(less, greater);
        let is_steep = self.compare(size, FloatCond::Ogt, 1.0);
        let angle = self.first_quadrant(slope, is_steep);
        self.with_sign_of(angle, x)
    }

    pub fn atan2(&mut self, y: Group, x: Group) -> Group {
        let (rise, run) = (self.abs(y), self.abs(x));
        // In these orders, one of the two keeps a NaN in either.
        let (less, greater) = (self.min(run, rise), self.max(rise, run));
        // The slope of two zeros is 0, and that of two infinities is 1.
        let is_zero = self.compare(greater, FloatCond::Oeq, 0.0);
        let greater = self.select(is_zero, 1.0, greater);
        let slope = self.div(less, greater);
        let is_diagonal = self.compare(less, FloatCond::Oeq, greater);
        let slope = self.select(is_diagonal, 1.0, slope);

        let is_steep = self.compare(rise, FloatCond::Ogt, run);
        let angle = self.first_quadrant(slope, is_steep);
        let mirrored = self.sub(PI, angle);
        let bits = self.bits(x);
        let is_left = self.int_compare(bits, IntCond::Slt, 0);
        let angle = self.select(is_left, mirrored, angle);
        self.with_sign_of(angle, y)
    }

    /// Whether `|x| > 1/2`. If so `acos |x| / 2`, which is the arcsine of `sqrt((1 - |x|) / 2)`, and
    /// otherwise `asin |x|`.
    fn reduced_arcsine(&mut self, x: Group) -> (Group, Group) {
        let size = self.abs(x);
        let rest = self.mul_add(size, -0.5, 0.5);
        let root = self.unary(Unary::Sqrt, rest);
        let square = self.mul(x, x);
        let square = self.min(square, rest);
        let is_large = self.compare(size, FloatCond::Ogt, 0.5);
        let sine = self.select(is_large, root, size);
        (is_large, self.odd_polynomial(sine, square, self.by_type(&ASIN, &ASIN_DOUBLE)))
    }

    /// The angle of a `slope` from 0 to 1, or where `is_steep` of its reciprocal.
    fn first_quadrant(&mut self, slope: Group, is_steep: Group) -> Group {
        let square = self.mul(slope, slope);
        let angle = self.odd_polynomial(slope, square, self.by_type(&ATAN, &ATAN_DOUBLE));
        let complement = self.sub(FRAC_PI_2, angle);
        self.select(is_steep, complement, angle)
    }
}
