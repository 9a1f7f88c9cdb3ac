//! The run-time test that two views share no memory.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{IntPredicate, memref};
use veclift_ir::{DYNAMIC, Mixed, Rewriter, Type, Value, Values};

/// Builds an `i1` that holds only if two ranked, strided memrefs do not interleave in memory.
pub fn build_disjointness_test(rw: &mut Rewriter, a: Value, b: Value) -> Value {
    let ([a_start, a_end], [b_start, b_end]) = (addresses(rw, a), addresses(rw, b));
    let a_is_first = rw.compare_indices(IntPredicate::Ule, a_end, b_start);
    let b_is_first = rw.compare_indices(IntPredicate::Ule, b_end, a_start);
    rw.arith(ArithOp::OrI, &[a_is_first, b_is_first])
}

/// The address of a view's lowest byte, and the one after its highest.
fn addresses(rw: &mut Rewriter, source: Value) -> [Mixed; 2] {
    let ty = rw.ty(source).clone();
    let strided = ty.strided().expect("a strided memref");
    let in_type = [&[strided.offset][..], ty.shape(), &strided.strides].concat();
    let mut metadata = Values::new();
    if in_type.contains(&DYNAMIC) {
        let mut types = vec![Type::INDEX; in_type.len() + 1];
        types[0] = ty.with_shape(&[]);
        let op = rw.create(memref::ExtractStridedMetadata { source }, &types);
        metadata.extend_from_slice(&rw.results(op)[1..]);
    }
    let part = |at: usize| match in_type[at] {
        DYNAMIC => Mixed::Dynamic(metadata[at]),
        number => Mixed::Static(number),
    };
    let (mut lowest, mut highest) = (part(0), part(0));
    for dim in 0..ty.rank() {
        let (last, stride) = (rw.sub(part(1 + dim), 1), part(1 + ty.rank() + dim));
        let reach = rw.mul(last, stride);
        let (down, up) = match stride {
            Mixed::Static(0..) => (Mixed::Static(0), reach),
            _ => (rw.min(reach, 0), rw.max(reach, 0)),
        };
        (lowest, highest) = (rw.add(lowest, down), rw.add(highest, up));
    }
    let bytes = ty.element_bytes() as i64;
    let base = rw.value(memref::ExtractAlignedPointer { source }, Type::INDEX);
    [lowest, rw.add(highest, 1)].map(|element| {
        let distance = rw.mul(element, bytes);
        rw.add(base, distance)
    })
}
