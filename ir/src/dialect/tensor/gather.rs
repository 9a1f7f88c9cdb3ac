//! Windows at listed positions.

use crate::dialect::prelude::*;

op_struct! {
    /// Collects the windows at `indices`.
    pub struct Gather = "tensor.gather" {
        pub source: Value,
        pub indices: Value,
        pub dims: Shape = "gather_dims",
        pub unique: bool,
    }
    syntax "$source[$indices] gather_dims([$dims]) $unique $attrs : $signature"
}

impl Definition for Gather {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.tensor(self.source)?, v.tensor(v.result_value()?)?);
        verify_windows(v, source, v.tensor(self.indices)?, &self.dims, result)
    }
}

op_struct! {
    /// `dest` with the windows at `indices` replaced.
    pub struct Scatter = "tensor.scatter" {
        pub source: Value,
        pub dest: Value,
        pub indices: Value,
        pub dims: Shape = "scatter_dims",
        pub unique: bool,
    }
    syntax "$source into $dest[$indices] scatter_dims([$dims]) $unique $attrs : $signature"
}

impl Definition for Scatter {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (dest, source) = (v.tensor(self.dest)?, v.tensor(self.source)?);
        verify_windows(v, dest, v.tensor(self.indices)?, &self.dims, source)?;
        v.expect_result(dest)
    }
}

/// `windows` has the leading dimensions of `indices`, then those of `whole`. The indexed ones
/// are all of size 1 or all left out.
fn verify_windows(
    v: &Verifier,
    whole: &Type,
    indices: &Type,
    dims: &[i64],
    windows: &Type,
) -> Result<()> {
    let in_range = dims.iter().all(|dim| (0..whole.rank() as i64).contains(dim));
    let is_valid = !dims.is_empty() && in_range && dims.is_sorted_by(|a, b| a < b);
    ensure!(v, is_valid, "expected rising dimensions of `{whole}`, found {dims:?}");
    let holds_integers = indices.element().as_scalar().is_some_and(Scalar::is_integer);
    let Some(batch) = indices.shape().strip_suffix(&[dims.len() as i64]).filter(|_| holds_integers)
    else {
        return Err(v.error(format!("expected rows of {} integers, found `{indices}`", dims.len())));
    };
    let indexed = (windows.rank() == batch.len() + whole.rank()).then_some(1);
    let size = |(dim, &size)| if dims.contains(&dim) { indexed } else { Some(size) };
    let shape: Shape =
        batch.iter().copied().chain((0..).zip(whole.shape()).filter_map(size)).collect();
    v.same("the windows", windows, &whole.with_shape(&shape))
}
