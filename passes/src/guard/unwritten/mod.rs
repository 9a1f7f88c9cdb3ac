//! Zeros for every new buffer that may be read before it is written.
//!
//! This runs once no tensor is left, so `tensor.empty`, results and the arrays that a schedule or a
//! pass has added are all buffers. Each one's accesses are followed in the order of the text
//! ([`walk`]), with a list of the [regions](region) that are surely written by then. A loop's
//! regions are [swept](sweep) over its iterations. If some read does not provably lie in them, the
//! buffer is filled where it is made.
//!
//! ```mlir
//! %a = memref.alloc(%n)                 //  written:
//! scf.for %i = %c1 to %n step %c1 {
//!   memref.store %x, %a[%i]             //  [%i, %i + 1)
//! }                                     //  [1, %n)
//! memref.copy %a, %out                  //  [0, 1) is read too, so %a is filled
//! ```

mod access;
mod analysis;
mod region;
mod sweep;
mod walk;

use veclift_ir::dialect::memref;
use veclift_ir::*;

use crate::build::map_into;
use analysis::Analysis;

/// Fills the buffers in `root` that could otherwise show what their memory held before.
pub fn zero_unwritten(rw: &mut Rewriter, root: OpId) {
    let mut analysis = Analysis::new(rw);
    let mut exposed = Vec::new();
    rw.walk(root, &mut |op| {
        if matches!(rw.op(op), Op::Alloc(_) | Op::Alloca(_) | Op::ResultBuffer(_))
            && let Some(read) = analysis.unwritten_read(op)
        {
            exposed.push((op, read));
        }
    });
    for (allocation, read) in exposed {
        rw.remark(|| {
            let message = "filled with zeros, as it may be read before it is written";
            let remark = Remark::applied("zero", rw.span(allocation), message);
            remark.note(rw.span(read), "the read")
        });
        let buffer = rw.result(allocation);
        rw.after(allocation);
        rw.set_span(rw.span(allocation));
        fill(rw, buffer);
    }
}

fn fill(rw: &mut Rewriter, buffer: Value) {
    let memory = match layout_with_gaps(rw.ty(buffer)) {
        Some(layout) => with_gaps(rw, buffer, &layout),
        None => buffer,
    };
    let element = rw.ty(buffer).element();
    let zero = rw.splat(&element, Number::zero(rw.scalar(buffer)));
    if element.is_scalar() {
        rw.fill(zero, memory);
    } else {
        map_into(rw, &[], memory, |_, _| zero);
    }
}

/// The layout of a new buffer, if its memory may hold more than its elements.
fn layout_with_gaps(ty: &Type) -> Option<Strided> {
    let has_layout = ty.as_memref()?.layout != Layout::Identity;
    ty.strided().filter(|layout| has_layout && *layout != Strided::row_major(ty.shape()))
}

/// A flat view of all the memory of a new buffer, whose layout the guard has seen to be static.
fn with_gaps(rw: &mut Rewriter, buffer: Value, layout: &Strided) -> Value {
    let mut length = rw.add(layout.offset, 1);
    let mut has_elements = Mixed::Static(1);
    for (size, &stride) in rw.sizes(buffer).into_iter().zip(&layout.strides) {
        let last = rw.sub(size, 1);
        let reach = rw.mul(last, stride);
        length = rw.add(length, reach);
        has_elements = rw.min(has_elements, size);
    }
    let length = rw.mul(length, has_elements);
    let slice = Slice::corner(vec![rw.index(length).into()]);
    let ty = rw.ty(buffer).as_memref().expect("a new buffer is ranked").clone();
    let flat = MemRefType { shape: Shape::from_slice(&[DYNAMIC]), layout: Layout::Identity, ..ty };
    rw.value(memref::ReinterpretCast { source: buffer, slice }, Type::MemRef(flat.into()))
}
