//! The tensors that torch-mlir has flattened into the operands of a scatter.

use std::iter::successors;

use veclift_ir::dialect::Group;
use veclift_ir::dialect::linalg::{Index, Structured};

use crate::prelude::*;

/// A tensor with the elements of one column of `indices`, in any shape.
pub fn column(rw: &mut Rewriter, indices: Value, position: usize) -> Value {
    let sizes = shape_of(rw, indices);
    if sizes[1] == Mixed::Static(1) {
        return indices;
    }
    if let Some(concat) = rw.defined_by::<tensor::Concat>(indices)
        && concat.dim == 1
        && concat.inputs.iter().all(|&input| rw.ty(input).shape()[1] == 1)
        && is_settled(rw, concat.inputs[position])
    {
        return concat.inputs[position];
    }
    let insertion = |tensor| rw.defined_by::<tensor::InsertSlice>(tensor);
    let insertions = successors(insertion(indices), |later| insertion(later.dest));
    for tensor::InsertSlice { source, slice, .. } in insertions.take(limits::MAX_RANK) {
        let [Mixed::Static(0), Mixed::Static(at)] = slice.offsets[..] else { break };
        if slice.sizes != [sizes[0], Mixed::Static(1)] || slice.strides[0] != Mixed::Static(1) {
            break;
        }
        if !is_settled(rw, *source) {
            break;
        }
        if at == position as i64 {
            return *source;
        }
    }

    let source = match rw.defined_by::<tensor::CollapseShape>(indices) {
        Some(collapse) if collapse.groups[1].len() == 1 => collapse.source,
        _ => indices,
    };
    let mut slice = Slice::corner(shape_of(rw, source));
    let last = slice.sizes.len() - 1;
    slice.offsets[last] = Mixed::Static(position as i64);
    slice.sizes[last] = Mixed::Static(1);
    rw.window(source, slice)
}

/// Whether a value may be read later than it was. A view of a buffer would show the writes since.
fn is_settled(module: &Module, mut value: Value) -> bool {
    for _ in 0..REACH {
        value = match module.defining_op(value).map(|op| module.op(op)) {
            Some(Op::ToTensor(_)) => return false,
            Some(Op::ExtractSlice(view)) => view.source,
            Some(Op::TensorCast(view)) => view.source,
            Some(Op::TensorReshape(view)) => view.source,
            Some(Op::TensorCollapseShape(view)) => view.source,
            Some(Op::TensorExpandShape(view)) => view.source,
            _ => return true,
        };
    }
    false
}

/// The same elements in the shape in which they were made, without its dimensions of size 1.
pub fn origin(rw: &mut Rewriter, tensor: Value) -> Value {
    let reshaped_from = |&tensor: &Value| match rw.op(rw.defining_op(tensor)?) {
        Op::TensorCollapseShape(reshape) => Some(reshape.source),
        Op::TensorExpandShape(reshape) => Some(reshape.source),
        _ => None,
    };
    let source = successors(Some(tensor), reshaped_from).take(REACH).last().unwrap_or(tensor);
    let source = unflattened(rw, source).unwrap_or(source);

    let shape = rw.ty(source).shape();
    let mut groups: Vec<Group> = Vec::new();
    let mut next = 0;
    for dim in (0..shape.len()).filter(|&dim| shape[dim] != 1) {
        groups.push((next..=dim).collect());
        next = dim + 1;
    }
    if let Some(last) = groups.last_mut() {
        last.extend(next..shape.len());
    }
    collapse(rw, source, groups)
}

/// The first element along each of a tensor's last `count` dimensions.
pub fn without_last(rw: &mut Rewriter, source: Value, count: usize) -> Value {
    if count == 0 {
        return source;
    }
    let ty = rw.ty(source).clone();
    let kept = ty.rank() - count;
    let mut slice = Slice::corner(shape_of(rw, source));
    slice.sizes[kept..].fill(Mixed::Static(1));
    rw.value(tensor::ExtractSlice { source, slice }, ty.with_shape(&ty.shape()[..kept]))
}

/// A tensor under other sizes of the same product.
pub fn reshaped(rw: &mut Rewriter, tensor: Value, sizes: &[Mixed]) -> Value {
    let own = shape_of(rw, tensor);
    let differences = own.iter().zip(sizes).filter(|(own, size)| own != size);
    let differences: Vec<_> = differences.map(|(a, b)| [a.in_type(), b.in_type()]).collect();
    // One size follows from the others.
    if own.len() == sizes.len() && matches!(differences[..], [] | [[DYNAMIC, DYNAMIC]]) {
        return tensor;
    }
    reshape(rw, tensor, sizes)
}

/// Rebuilds a result of a flat loop that divides its position into digits, with a loop for each.
fn unflattened(rw: &mut Rewriter, tensor: Value) -> Option<Value> {
    let Def::Result(op, result) = rw.def(tensor) else { return None };
    let fields = rw.get::<Structured>(op)?;
    let body = rw.body(op);
    let shape = rw.ty(tensor).shape();
    let is_flat = fields.loop_count() == 1
        && fields.is_all_parallel()
        && fields.output_maps()[result].position_of(0) == Some(0)
        && shape[1..].iter().all(|&size| size == 1);
    if !is_flat || !rw.is_pure(op) || rw.arguments(body).iter().any(|&it| rw.is_used(it)) {
        return None;
    }
    if !rw.captures(op).iter().all(|&value| is_settled(rw, value)) {
        return None;
    }
    let &[counter] = &rw.nested_of::<Index>(op)[..] else { return None };
    let position = rw.result(counter);
    let (digits, sizes) = digits(rw, op, position);
    let length = shape_of(rw, tensor)[0];
    if sizes.len() < 2 || !is_product(rw, length, &sizes) {
        return None;
    }

    let element = rw.yielded(body)[result];
    if let Some((source, corner)) = corner_read(rw, op, element, &digits, &sizes) {
        return Some(rw.window(source, corner));
    }
    let output = rw.empty(&sizes, rw.ty(tensor).element());
    let rebuilt = map_into(rw, &[], output, |rw, _| {
        let indices = loop_indices(rw, sizes.len());
        let mut flat = Mixed::Static(0);
        for (&index, &size) in indices.iter().zip(&sizes) {
            let start = rw.mul(flat, size);
            flat = rw.add(start, index);
        }
        let mut map = ValueMap::default();
        map.insert(position, rw.index(flat));
        map.insert_all(&digits, &indices);
        let ops: Vec<_> = rw.ops(body).filter(|&inner| inner != rw.terminator(body)).collect();
        for inner in ops {
            if rw.results(inner).iter().all(|&value| map.get(value) == value) {
                rw.clone_op(inner, &mut map);
            }
        }
        map.get(element)
    });
    let copies: Vec<_> = rw.children(rw.defining_op(rebuilt)?).collect();
    copies.into_iter().for_each(|copy| rw.erase_if_dead(copy));
    Some(rebuilt)
}

/// The tensor and the corner of it from which `op` reads `element`, if it does so at the digits.
fn corner_read(
    module: &Module,
    op: OpId,
    element: Value,
    digits: &[Value],
    sizes: &[Mixed],
) -> Option<(Value, Slice)> {
    let read = module.defined_by::<tensor::Extract>(element)?;
    let mut loops = digits.iter().zip(sizes).peekable();
    let mut corner = Vec::new();
    for index in &read.indices {
        match loops.next_if(|(digit, _)| *digit == index) {
            Some((_, &size)) => corner.push(size),
            None if module.known(*index) == Some(0) => corner.push(Mixed::Static(1)),
            None => return None,
        }
    }
    // A slice that is seen not to fit would be refused, where the read fails only if it is reached.
    let mut bounds = module.ty(read.source).shape().iter().zip(&corner);
    let fits = bounds.all(|(&bound, size)| bound == DYNAMIC || size.in_type() <= bound);
    let is_whole = loops.next().is_none() && !module.is_defined_inside(read.source, op);
    (fits && is_whole).then(|| (read.source, Slice::corner(corner)))
}

/// The remainders that the body of `op` takes of `position` and its quotients, with their divisors.
/// The most significant comes first.
fn digits(module: &Module, op: OpId, position: Value) -> (Values, Vec<Mixed>) {
    let division = |dividend: Value, kind: ArithOp| {
        module.users(dividend).find_map(|user| {
            let arith = module.get::<Arith>(user).filter(|it| it.op == kind)?;
            let divisor = module.folded(arith.args[1]);
            let is_size = match divisor {
                Mixed::Static(size) => size > 1,
                Mixed::Dynamic(size) => module.defined_by::<tensor::Dim>(size).is_some(),
            };
            let is_outside = !module.is_defined_inside(arith.args[1], op);
            (is_size && is_outside).then(|| (module.result(user), divisor))
        })
    };
    let mut digits = Values::new();
    let mut sizes = Vec::new();
    let mut rest = Some(position);
    while let Some(dividend) = rest.filter(|_| digits.len() < REACH)
        && let Some((digit, size)) = division(dividend, ArithOp::RemSI)
    {
        digits.insert(0, digit);
        sizes.insert(0, size);
        rest = division(dividend, ArithOp::DivSI).filter(|it| it.1 == size).map(|it| it.0);
    }
    (digits, sizes)
}

/// Whether `length` is known to be the product of `sizes`.
fn is_product(module: &Module, length: Mixed, sizes: &[Mixed]) -> bool {
    let mut factors = vec![length];
    for _ in 0..REACH {
        let product = factors.iter().enumerate().find_map(|(at, factor)| {
            let arith = module.defined_by::<Arith>(factor.as_value()?)?;
            (arith.op == ArithOp::MulI).then_some((at, &arith.args))
        });
        let Some((at, operands)) = product else { break };
        factors.splice(at..=at, operands.iter().map(|&operand| module.folded(operand)));
    }
    let [found, expected] = [&factors[..], sizes].map(|factors| {
        let mut values: Values = factors.iter().filter_map(|factor| factor.as_value()).collect();
        values.sort_by_key(|value| value.as_u32());
        let mut numbers = factors.iter().filter_map(|&factor| module.known(factor));
        Some((numbers.try_fold(1, i64::checked_mul)?, values))
    });
    found.is_some() && found == expected
}
