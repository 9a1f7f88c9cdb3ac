//! Index arithmetic.

use crate::dialect::prelude::*;

/// The text that the three ops share: `#map(dims)[symbols]`.
macro_rules! application_syntax {
    () => {
        fn parse(&mut self, p: &mut Parser) -> Result<()> {
            (self.map, self.operands) = p.map_with_operands()?;
            p.format(self, "$attrs => index")
        }

        fn print(&self, p: &mut Printer) {
            p.map_with_operands(&self.map, &self.operands);
            p.format(self, "$attrs");
        }
    };
}

op_struct! {
    /// The one result of a map.
    pub struct Apply = "affine.apply" {
        pub map: AffineMap,
        /// Dimensions and then symbols.
        pub operands: Values,
    }
}

impl Definition for Apply {
    application_syntax!();

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.count("result of the map", self.map.results().len(), 1)?;
        v.map_operands(&self.map, &self.operands)?;
        v.expect_result(&Type::INDEX)
    }

    simplify!(folds: [composed]);
}

op_struct! {
    /// The least result of a map.
    pub struct Min = "affine.min" {
        pub map: AffineMap,
        pub operands: Values,
    }
}

impl Definition for Min {
    application_syntax!();

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.bound(&self.map, &self.operands)?;
        v.expect_result(&Type::INDEX)
    }

    simplify!(folds: [composed]);
}

op_struct! {
    /// The greatest result of a map.
    pub struct Max = "affine.max" {
        pub map: AffineMap,
        pub operands: Values,
    }
}

impl Definition for Max {
    application_syntax!();

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.bound(&self.map, &self.operands)?;
        v.expect_result(&Type::INDEX)
    }

    simplify!(folds: [composed]);
}
