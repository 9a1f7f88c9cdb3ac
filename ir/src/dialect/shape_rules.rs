//! The rules for windows, reshapes and casts, which tensors and memrefs share.

use super::prelude::*;

/// Whether two sizes, strides or offsets may turn out to be equal.
pub(crate) fn may_agree(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

impl Verifier<'_> {
    pub(crate) fn same_element(&self, a: &Type, b: &Type) -> Result<()> {
        self.same("the elements", &a.element(), &b.element())
    }

    /// Checks that two types, ranked or not, may describe the same elements.
    pub(crate) fn compatible(&self, a: &Type, b: &Type) -> Result<()> {
        let agree = !a.is_ranked() || !b.is_ranked() || may_be_equal(a.shape(), b.shape());
        ensure!(self, agree, "the shapes of `{a}` and `{b}` disagree");
        self.same_element(a, b)
    }

    /// Checks an op that gives the size of one dimension of a value of type `source`.
    pub(crate) fn dimension(&self, source: &Type, index: Value) -> Result<()> {
        ensure!(self, !source.is_ranked() || source.rank() > 0, "`{source}` has no dimensions");
        self.index(&[index])?;
        self.expect_result(&Type::INDEX)
    }

    /// Checks that `part` is the type of a window of `whole`. Gives the dimensions that it keeps.
    pub(crate) fn window(&self, whole: &Type, slice: &Slice, part: &Type) -> Result<Group> {
        let lists =
            [("offsets", &slice.offsets), ("sizes", &slice.sizes), ("strides", &slice.strides)];
        for (what, list) in lists {
            self.count(what, list.len(), whole.rank())?;
            self.mixed(list)?;
        }
        self.same_element(part, whole)?;
        slice.kept_dims(part.shape()).ok_or_else(|| {
            let sizes = slice.sizes.iter().map(|size| match size {
                Mixed::Static(size) => size.to_string(),
                Mixed::Dynamic(_) => "?".into(),
            });
            self.error(format!("expected a window of sizes [{}], found `{part}`", List(sizes)))
        })
    }

    /// Checks that merging each group of `expanded`'s dimensions gives `collapsed`.
    pub(crate) fn reshape(
        &self,
        expanded: &Type,
        groups: &[Group],
        collapsed: &Type,
    ) -> Result<()> {
        self.same_element(expanded, collapsed)?;
        self.count("groups", groups.len(), collapsed.rank())?;
        if groups.is_empty() {
            let is_unit = expanded.shape().iter().all(|&size| size == 1);
            ensure!(self, is_unit, "expected only sizes of 1 beside rank 0, found `{expanded}`");
            return Ok(());
        }
        let in_order = groups.iter().flatten().copied().eq(0..expanded.rank());
        let is_partition = in_order && groups.iter().all(|group| !group.is_empty());
        ensure!(self, is_partition, "expected groups of the dimensions of `{expanded}`, in order");
        for (group, &size) in groups.iter().zip(collapsed.shape()) {
            let product = group.iter().map(|&dim| expanded.shape()[dim]).fold(1, static_product);
            ensure!(self, product == size, "the sizes of `{expanded}` and `{collapsed}` disagree");
        }
        Ok(())
    }

    /// Checks the sizes that an op lists for its result.
    pub(crate) fn listed_shape(&self, sizes: &[Mixed], result: &Type) -> Result<()> {
        self.count("sizes", sizes.len(), result.rank())?;
        let agree = |(&size, &stated): (&Mixed, &i64)| match size {
            Mixed::Static(size) => size >= 0 && (stated == size || stated == DYNAMIC),
            Mixed::Dynamic(_) => stated == DYNAMIC || self.known(size) == Some(stated),
        };
        let agree = sizes.iter().zip(result.shape()).all(agree);
        ensure!(self, agree, "the listed sizes disagree with `{result}`");
        self.mixed(sizes)
    }

    /// Checks a reshape whose sizes are the elements of a value of type `shape`.
    pub(crate) fn computed_reshape(
        &self,
        source: &Type,
        shape: &Type,
        result: &Type,
    ) -> Result<()> {
        let holds_sizes =
            shape.rank() == 1 && shape.element().as_scalar().is_some_and(Scalar::is_integer);
        ensure!(
            self,
            holds_sizes,
            "expected one dimension of integers as the shape, found `{shape}`"
        );
        let fits = !result.is_ranked() || shape.shape()[0] == result.rank() as i64;
        ensure!(self, fits, "expected one size in `{shape}` for each dimension of `{result}`");
        let counts = source.element_count().zip(result.element_count());
        let agree = counts.is_none_or(|(before, after)| before == after);
        ensure!(self, agree, "`{source}` and `{result}` differ in their number of elements");
        self.same_element(result, source)
    }
}
