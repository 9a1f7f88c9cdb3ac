//! Products.

use super::rules;
use crate::dialect::prelude::*;

op_struct! {
    /// Combines products into `acc` over the reduction dimensions.
    pub struct Contract = "vector.contract" {
        pub lhs: Value,
        pub rhs: Value,
        pub acc: Value,
        pub maps: Vec<AffineMap> = "indexing_maps",
        pub iterators: Vec<IteratorKind> = "iterator_types",
        pub kind: CombiningKind,
    }
    syntax "$attrs(maps, iterators, kind) $lhs, $rhs, $acc : $type(lhs), $type(rhs) into $result"
}

impl Contract {
    /// The size of each dimension of the iteration space.
    pub fn extents(&self, module: &Module) -> Shape {
        let size = |dim| {
            let mut factors = [self.lhs, self.rhs].into_iter().zip(&self.maps);
            factors.find_map(|(factor, map)| module.ty(factor).shape().get(map.position_of(dim)?))
        };
        (0..self.iterators.len()).map(|dim| size(dim).copied().unwrap_or(1)).collect()
    }

    fn verify_maps(&self, v: &Verifier) -> Result<()> {
        let loops = self.iterators.len();
        ensure!(v, self.maps.len() == 3, "expected 3 indexing maps, found {}", self.maps.len());
        for (operand, map) in [self.lhs, self.rhs, self.acc].into_iter().zip(&self.maps) {
            let ty = v.ty(operand);
            let picked = map.projected_permutation().filter(|picked| picked.len() == ty.rank());
            ensure!(
                v,
                picked.is_some() && map.dims() == loops && map.symbols() == 0,
                "expected a map that picks {} of {loops} dimensions for `{ty}`, found `{map}`",
                ty.rank()
            );
        }
        for (dim, &kind) in self.iterators.iter().enumerate() {
            let [in_lhs, in_rhs, in_acc] =
                [0, 1, 2].map(|operand| self.maps[operand].uses_dim(dim));
            ensure!(v, in_lhs || in_rhs, "dimension {dim} is in neither factor");
            ensure!(
                v,
                in_acc == (kind == IteratorKind::Parallel),
                "the accumulator must have exactly the parallel dimensions, but d{dim} is a {} one",
                kind.keyword()
            );
        }
        Ok(())
    }
}

impl Definition for Contract {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.dictionary_or_alias()?;
        p.format(
            self,
            "$lhs, $rhs, $acc $attrs(maps, iterators, kind) : $type(lhs), $type(rhs) into $result",
        )
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let factor =
            rules::ranked_vector(v, self.lhs).and(rules::ranked_vector(v, self.rhs))?.element;
        v.same_element(v.ty(self.lhs), v.ty(self.rhs))?;
        let acc = v.ty(self.acc);
        let holds_products = |&sum: &Scalar| {
            sum == factor
                || sum.is_float() == factor.is_float()
                    && sum.bits() > factor.bits()
                    && sum != Scalar::Index
        };
        let Some(sum) =
            acc.scalar().filter(holds_products).filter(|_| acc.is_scalar() || acc.is_vector())
        else {
            return Err(v.error(format!("products of `{factor}` cannot be accumulated in `{acc}`")));
        };
        rules::kind_applies(v, self.kind, sum)?;
        self.verify_maps(v)?;
        let extents = self.extents(v);
        for (operand, map) in [self.rhs, self.acc].into_iter().zip(&self.maps[1..]) {
            let (ty, expected) = (v.ty(operand), map.evaluate(&extents).unwrap_or_default());
            ensure!(
                v,
                ty.shape() == &expected[..],
                "expected the sizes {expected:?}, found `{ty}`"
            );
        }
        v.expect_result(acc)
    }
}

op_struct! {
    /// Every lane of `lhs` times every lane of `rhs`.
    pub struct OuterProduct = "vector.outerproduct" {
        pub lhs: Value,
        /// A vector or a scalar.
        pub rhs: Value,
        pub acc: Option<Value>,
        pub kind: CombiningKind,
    }
    syntax "$lhs, $rhs{, $acc} $attrs(kind) : $type(lhs), $type(rhs)"
}

impl OuterProduct {
    fn result_type(&self, module: &Module) -> Type {
        let lhs = module.ty(self.lhs);
        lhs.with_shape(&[lhs.shape(), module.ty(self.rhs).shape()].concat())
    }
}

impl Definition for OuterProduct {
    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        p.infer(self.result_type(&p.rw));
        Ok(())
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = rules::vector(v, self.lhs)?.element;
        let (lhs, rhs) = (v.ty(self.lhs), v.ty(self.rhs));
        ensure!(
            v,
            lhs.rank() == 1 && (rhs.is_scalar() || rhs.is_vector() && rhs.rank() == 1),
            "expected a 1-D vector and another or a scalar, found `{lhs}` and `{rhs}`"
        );
        v.same_element(lhs, rhs)?;
        rules::kind_applies(v, self.kind, element)?;
        let ty = self.result_type(v);
        if let Some(acc) = self.acc {
            v.same("the accumulator", v.ty(acc), &ty)?;
        }
        v.expect_result(&ty)
    }
}

impl Parser<'_> {
    /// Reads the dictionary with an op's maps and iterators, which is often an alias.
    pub(crate) fn dictionary_or_alias(&mut self) -> Result<()> {
        let start = self.position();
        let Attribute::Dictionary(all) = self.attribute()? else {
            return Err(self.error_from(start, "expected a dictionary with `indexing_maps`"));
        };
        all.iter().for_each(|(name, value)| self.op.attributes.set(name.clone(), value.clone()));
        Ok(())
    }
}
