//! Products that are not rounded: one instruction with FMA, and Dekker's method without.

use super::{Formula, Group};

impl Formula<'_> {
    /// `a * b + c` with one rounding, given that `c` cancels the leading bits of the product.
    pub fn residual(&mut self, a: Group, b: Group, c: Group) -> Group {
        if self.e.isa().fma {
            return self.mul_add(a, b, c);
        }
        let product = self.mul(a, b);
        let (a_high, a_low) = self.halves(a);
        let (b_high, b_low) = self.halves(b);
        let mut error = self.mul_sub(a_high, b_high, product);
        for (a_half, b_half) in [(a_high, b_low), (a_low, b_high), (a_low, b_low)] {
            error = self.mul_add(a_half, b_half, error);
        }
        let sum = self.add(product, c);
        self.add(sum, error)
    }

    /// Two floats of half the precision whose sum is `x`.
    fn halves(&mut self, x: Group) -> (Group, Group) {
        let dropped = self.fraction_bits() / 2 + 1;
        let bits = self.bits(x);
        let high = self.and(bits, -1 << dropped);
        let high = self.float(high);
        (high, self.sub(x, high))
    }
}
