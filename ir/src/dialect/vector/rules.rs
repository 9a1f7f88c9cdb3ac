//! The verifier's rules that several vector ops share.

use crate::dialect::prelude::*;

/// The type of the only result, which must be a vector.
pub(super) fn vector_result<'a>(v: &'a Verifier) -> Result<&'a Type> {
    v.kind(v.result()?, Type::is_vector, "a vector as the result")
}

pub(super) fn vector<'a>(v: &'a Verifier, value: Value) -> Result<&'a VectorType> {
    Ok(v.vector(value)?.as_vector().expect("a vector"))
}

/// The type of a vector with at least one dimension.
pub(super) fn ranked_vector<'a>(v: &'a Verifier, value: Value) -> Result<&'a VectorType> {
    v.kind(v.vector(value)?, |ty| ty.rank() > 0, "a vector with at least one dimension")?;
    vector(v, value)
}

pub(super) fn mask_of_shape(v: &Verifier, mask: Value, shape: &[i64]) -> Result<()> {
    v.same("the mask", v.ty(mask), &Type::vector(shape, Scalar::I1))
}

pub(super) fn kind_applies(v: &Verifier, kind: CombiningKind, scalar: Scalar) -> Result<()> {
    use CombiningKind::*;
    let on_floats = matches!(kind, MinNumF | MaxNumF | MinimumF | MaximumF);
    let applies = matches!(kind, Add | Mul) || on_floats == scalar.is_float();
    ensure!(v, applies, "the kind `{}` does not apply to `{scalar}`", kind.keyword());
    Ok(())
}

/// A write to a tensor gives the new tensor, and one to a memref gives nothing.
pub(super) fn updates(v: &Verifier, dest: Value) -> Result<()> {
    let ty = v.ty(dest);
    v.expect_results(if ty.is_tensor() { std::slice::from_ref(ty) } else { &[] })
}

/// The type of a ranked tensor or memref, with one index for each dimension.
pub(super) fn indexed<'a>(v: &'a Verifier, base: Value, indices: &[Value]) -> Result<&'a Type> {
    let ty = v.ranked(base)?;
    v.indices(base, indices)?;
    Ok(ty)
}

/// Leading indices into `vector`, where -1 stands for poison.
pub(super) fn position_in(v: &Verifier, position: &[Mixed], vector: &Type) -> Result<()> {
    let count = position.len();
    ensure!(v, count <= vector.rank(), "{count} indices are too many for `{vector}`");
    for (entry, &size) in position.iter().zip(vector.shape()) {
        match *entry {
            Mixed::Dynamic(index) => v.index(&[index])?,
            Mixed::Static(index) => {
                ensure!(v, (-1..size).contains(&index), "index {index} is outside `{vector}`");
            }
        }
    }
    Ok(())
}

/// A window without gaps inside the dimensions `shape`.
pub(super) fn window_in(
    v: &Verifier,
    [offsets, sizes, strides]: [&[i64]; 3],
    shape: &[i64],
) -> Result<()> {
    ensure!(
        v,
        strides.iter().all(|&stride| stride == 1),
        "expected strides of 1, found {strides:?}"
    );
    for (dim, ((&offset, &size), &limit)) in offsets.iter().zip(sizes).zip(shape).enumerate() {
        ensure!(
            v,
            offset >= 0 && size > 0 && size <= limit - offset,
            "{size} lanes from offset {offset} do not fit the {limit} of dimension {dim}"
        );
    }
    Ok(())
}
