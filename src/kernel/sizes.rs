//! What an optimised module shows of the sizes of its results and of its scratch memory.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::{func, memref, scf, veclift};
use veclift_ir::{Attribute, DYNAMIC, Def, Module, Number, Op, OpId, Shape, Type, Value, eval};
use veclift_runtime::{ScratchSize, Signature};

use super::signature;

/// The most ops that are evaluated for one buffer's shape.
const FUEL: u32 = 200;

/// Takes each result's layout, and any sizes that became known, from the value that is returned.
pub(super) fn refine_results(module: &Module, entry: OpId, signature: &mut Signature) {
    if signature.results.is_empty() {
        return;
    }
    let mut returns = module.children(entry).filter(|&op| module.is::<func::Return>(op));
    let only_return = returns.next().filter(|_| returns.next().is_none());
    let mut buffers = FxHashMap::<usize, Vec<Value>>::default();
    module.walk(module.root(), &mut |op| {
        if let Some(buffer) = module.get::<veclift::ResultBuffer>(op) {
            buffers.entry(buffer.position).or_default().push(module.result(op));
        }
    });
    let types = &signature::function(module, entry).ty.results;
    for (index, (result, declared)) in signature.results.iter_mut().zip(types).enumerate() {
        let returned =
            only_return.and_then(|op| origin(module, module.operands(op)[index], declared));
        let refined = signature::parameter(returned.as_ref().map_or(declared, |(_, ty)| ty));
        let mut refined = refined.expect("a result's buffer can be passed");
        (refined.element, refined.signless) = (result.element, result.signless);

        // The caller's buffer needs no check in the code if its shape is the only one asked for.
        let made = buffers.remove(&index).unwrap_or_default();
        refined.preset = returned.is_some_and(|(value, _)| {
            made == [value] && !known_shape(module, value, &mut { FUEL }).contains(&DYNAMIC)
        });
        *result = refined;
    }
}

/// The memref that a returned one is a cast of, and its type with all the sizes that are known.
/// A cast that is sure to fail tells nothing.
fn origin(module: &Module, returned: Value, declared: &Type) -> Option<(Value, Type)> {
    declared.as_memref()?;
    let mut value = returned;
    while let Some(cast) = module.defined_by::<memref::Cast>(value)
        && module.ty(cast.source).strided().is_some()
        && module.ty(cast.source).rank() == declared.rank()
    {
        value = cast.source;
    }
    let (mut ty, mut fuel) = (module.ty(value).as_memref()?.clone(), FUEL);
    ty.shape = known_shape(module, value, &mut fuel);
    for (size, claimed) in ty.shape.iter_mut().zip(known_shape(module, returned, &mut fuel)) {
        if *size != DYNAMIC && claimed != DYNAMIC && *size != claimed {
            return None;
        }
        *size = claimed.max(*size);
    }
    Some((value, Type::MemRef(ty.into())))
}

/// Adds up the allocations of known size. Memory planning has merged those that can share space.
pub(super) fn scratch(module: &Module, entry: OpId) -> ScratchSize {
    let (mut size, symbols) = (ScratchSize::default(), module.symbols());
    let (mut pending, mut seen) = (vec![(entry, false)], FxHashSet::default());
    while let Some((holder, in_parallel)) = pending.pop() {
        for op in module.children(holder) {
            if let Some(call) = module.get::<func::Call>(op) {
                let callee = symbols.get(&call.callee).map(|&callee| (callee, in_parallel));
                pending.extend(callee.filter(|&callee| seen.insert(callee)));
            } else if module.is::<memref::Alloc>(op) || module.is::<memref::Alloca>(op) {
                let alignment = match module.attributes(op).get("alignment") {
                    Some(Attribute::Number(alignment)) => alignment.bits() as usize,
                    _ => 1,
                };
                if let Some(bytes) = known_bytes(module, module.result(op)) {
                    size.add(bytes, alignment, in_parallel);
                }
            } else if !module.regions(op).is_empty() {
                pending.push((op, in_parallel || module.is::<scf::Forall>(op)));
            }
        }
    }
    size
}

fn known_bytes(module: &Module, buffer: Value) -> Option<usize> {
    let ty = module.ty(buffer);
    let mut sizes = known_shape(module, buffer, &mut { FUEL }).into_iter().map(usize::try_from);
    sizes.try_fold(ty.element_bytes(), |bytes, size| bytes.checked_mul(size.ok()?))
}

/// A memref's shape, with the dynamic sizes that are computed from constants filled in.
fn known_shape(module: &Module, memref: Value, fuel: &mut u32) -> Shape {
    let mut shape = Shape::from_slice(module.ty(memref).shape());
    let Some(op) = module.defining_op(memref).filter(|_| shape.contains(&DYNAMIC) && *fuel > 0)
    else {
        return shape;
    };
    *fuel -= 1;
    match module.op(op) {
        Op::MemRefCast(memref::Cast { source }) => {
            let before = known_shape(module, *source, fuel);
            shape
                .iter_mut()
                .zip(before)
                .filter(|(size, _)| **size == DYNAMIC)
                .for_each(|(size, before)| *size = before);
        }
        Op::Alloc(memref::Alloc { sizes, .. })
        | Op::Alloca(memref::Alloca { sizes, .. })
        | Op::ResultBuffer(veclift::ResultBuffer { sizes, .. }) => {
            fill_in(module, &mut shape, sizes.iter().copied(), fuel);
        }
        Op::SubView(memref::SubView { slice, .. }) => {
            fill_in(
                module,
                &mut shape,
                slice.sizes.iter().filter_map(|size| size.as_value()),
                fuel,
            );
        }
        Op::If(_) => {
            let Def::Result(_, position) = module.def(memref) else { return shape };
            let arms = module.blocks(op).map(|arm| module.yielded(arm)[position]);
            let agreed = |a: Shape, b: Shape| {
                a.into_iter().zip(b).map(|(a, b)| if a == b { a } else { DYNAMIC }).collect()
            };
            return arms.map(|arm| known_shape(module, arm, fuel)).reduce(agreed).unwrap_or(shape);
        }
        _ => {}
    }
    shape
}

/// Gives each dynamic size the next of the values, if that is known.
fn fill_in(module: &Module, shape: &mut Shape, sizes: impl Iterator<Item = Value>, fuel: &mut u32) {
    for (size, value) in shape.iter_mut().filter(|size| **size == DYNAMIC).zip(sizes) {
        let number = known(module, value, fuel).map(Number::signed);
        *size = number.filter(|&size| size >= 0).unwrap_or(DYNAMIC);
    }
}

fn known(module: &Module, value: Value, fuel: &mut u32) -> Option<Number> {
    *fuel = fuel.checked_sub(1)?;
    let op = module.defining_op(value).filter(|&op| module.results(op).len() == 1)?;
    match module.op(op) {
        Op::Arith(arith) => {
            let operands = arith.args.iter().map(|&operand| known(module, operand, fuel));
            eval::apply(arith.op, &operands.collect::<Option<Vec<_>>>()?, module.scalar(value))
        }
        Op::MemRefDim(memref::Dim { source, index }) => {
            let dim = usize::try_from(module.constant_int(*index)?).ok()?;
            known_shape(module, *source, fuel)
                .get(dim)
                .filter(|&&size| size != DYNAMIC)
                .map(|&size| Number::index(size))
        }
        _ => module.constant(value),
    }
}
