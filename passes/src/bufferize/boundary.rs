//! Where buffers enter and leave a function: arguments, results, calls and constants.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::bufferization::{ToBuffer, ToTensor};
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::memref;
use veclift_ir::dialect::veclift::ResultBuffer;
use veclift_ir::*;

use super::Edge;
use super::convert::retype;
use super::copies::{self, Reason};
use super::views::{self, buffer_type};
use crate::build::{
    cast_to, collapsed_sizes, define_constant, make_available, reshape, sizes_of, spelt_as,
};
use crate::query::may_check_between;

/// The globals that hold a module's tensor constants. They share the constants' bytes.
pub struct Constants {
    holder: OpId,
    names: FxHashMap<Dense, Name>,
    taken: FxHashSet<Name>,
}

impl Constants {
    pub fn new(module: &Module, holder: OpId) -> Self {
        let taken = module.children(holder).filter_map(|op| module.symbol_name(op).cloned());
        Self { holder, names: FxHashMap::default(), taken: taken.collect() }
    }

    pub fn buffer_for(&mut self, rw: &mut Rewriter, constant: OpId) -> Value {
        let dense = rw.constant_dense(rw.result(constant)).expect("dense elements").clone();
        let (ty, count) = (buffer_type(dense.ty()), self.names.len());
        let name = self.names.entry(dense).or_insert_with_key(|dense| {
            let mut candidates = (count..).map(|number| Name::from(format!("constant_{number}")));
            let name =
                candidates.find(|name| self.taken.insert(name.clone())).expect("a free name");
            define_constant(rw, self.holder, name.clone(), dense.clone());
            name
        });
        rw.value(memref::GetGlobal { name: name.clone() }, ty)
    }
}

pub fn arguments(rw: &mut Rewriter, function: OpId, edge: Edge) {
    let body = rw.entry_block(function, 0);
    let arguments = body.map_or(Values::new(), |body| rw.arguments(body).into());
    if edge == Edge::Tensors {
        if let Some(body) = body {
            rw.before(function).at_start(body);
            arguments.into_iter().for_each(|argument| read_through_buffer(rw, argument));
        }
        return;
    }
    retype(rw, &arguments);
    rw.update(function, |Func { ty, .. }: &mut Func| {
        ty.inputs.iter_mut().chain(&mut ty.results).for_each(|ty| *ty = buffer_type(ty));
    });
}

/// Lets the users of a value that stays a tensor use a buffer that holds it.
fn read_through_buffer(rw: &mut Rewriter, tensor: Value) {
    if rw.ty(tensor).is_tensor() {
        let ty = buffer_type(rw.ty(tensor));
        let op = rw.create(ToBuffer { tensor, read_only: true }, &[ty]);
        rw.replace_uses_if(tensor, rw.result(op), |_, user| user != op);
    }
}

/// Converts a return, whose operands at the positions `tensors` were tensors.
pub fn results(rw: &mut Rewriter, op: OpId, tensors: &[usize], edge: Edge) {
    match edge {
        Edge::Tensors => keep_tensors(rw, op, tensors),
        Edge::Buffers => {}
        Edge::Entry => tensors.iter().for_each(|&position| entry_result(rw, op, position)),
    }
}

/// Lets the entry compute in its caller's buffers the memrefs that it allocates and returns.
pub fn return_in_place(rw: &mut Rewriter, entry: OpId) {
    let &[body] = &rw.regions(entry)[0][..] else { return };
    let end = rw.terminator(body);
    for position in 0..rw.operands(end).len() {
        let returned = rw.operands(end)[position];
        if rw.defined_by::<memref::Alloc>(returned).is_some() && is_only_accessed(rw, returned, end)
        {
            replace_allocation(rw, end, position);
        }
    }
}

/// Whether nothing frees a new buffer, asks for its alignment or passes it on, but one use in `end`.
fn is_only_accessed(module: &Module, buffer: Value, end: OpId) -> bool {
    let mut views = vec![buffer];
    let mut returns = 0;
    while let Some(view) = views.pop() {
        for user in module.users(view) {
            match module.op(user) {
                _ if user == end => returns += 1,
                Op::SubView(_) | Op::MemRefCast(_) => views.push(module.result(user)),
                Op::MemRefLoad(_) | Op::MemRefStore(_) | Op::MemRefDim(_) | Op::Structured(_) => {}
                Op::TransferRead(_) | Op::TransferWrite(_) => {}
                _ => return false,
            }
        }
    }
    returns == 1
}

fn entry_result(rw: &mut Rewriter, op: OpId, position: usize) {
    let returned = rw.operands(op)[position];
    if !rw.ty(returned).is_ranked() {
        return;
    }
    let result = replace_allocation(rw, op, position).unwrap_or_else(|| {
        let sizes = rw.before(op).sizes(returned);
        let result = result_buffer(rw, returned, &sizes, position);
        copies::copy(rw, returned, result, Reason::Borrowed);
        result
    });
    rw.set_operand(op, position, result);
}

fn result_buffer(rw: &mut Rewriter, model: Value, sizes: &[Mixed], position: usize) -> Value {
    let ty = Type::memref(rw.ty(model).shape(), rw.ty(model).element());
    let sizes = spelt_as(rw, ty.shape(), sizes).iter().filter_map(|size| size.as_value()).collect();
    rw.value(ResultBuffer { sizes, position }, ty)
}

/// Puts the result's buffer in place of the allocation that the returned value is all of.
fn replace_allocation(rw: &mut Rewriter, op: OpId, position: usize) -> Option<Value> {
    let returned = rw.operands(op)[position];
    let (alloc, reshapes) = allocation_under(rw, returned)?;
    let (buffer, block) = (rw.result(alloc), rw.block_of(op)?);
    let is_plain = *rw.ty(buffer) == Type::memref(rw.ty(buffer).shape(), rw.ty(buffer).element());
    let is_alone = rw.regions(rw.owner(block)?)[0].len() == 1;
    if !is_plain || !is_alone || rw.block_of(alloc) != Some(block) {
        return None;
    }
    // A reshape's claim about its sizes may hold only after a check.
    let is_static = [buffer, returned].iter().all(|&value| rw.ty(value).element_count().is_some());
    if !is_static && reshapes.last().is_some_and(|&last| may_check_between(rw, alloc, last)) {
        return None;
    }
    let claims: Values = reshapes.iter().flat_map(|&op| &rw.operands(op)[1..]).copied().collect();
    if !make_available(rw, &claims, alloc, Module::is_speculatable) {
        return None;
    }
    let allocated = sizes_of(rw, buffer);
    rw.before(alloc);
    let sizes = reshapes.iter().fold(allocated.clone(), |sizes, &op| reshaped_sizes(rw, op, sizes));
    let result = result_buffer(rw, returned, &sizes, position);
    let view = if reshapes.is_empty() { result } else { reshape(rw, result, &allocated) };
    let (ty, last) = (rw.ty(buffer).clone(), rw.defining_op(returned)?);
    let view = cast_to(rw, view, &ty);
    rw.replace(alloc, &[view]);
    rw.set_operand(op, position, result);
    if !reshapes.is_empty() {
        rw.erase_if_dead(last);
    }
    Some(result)
}

/// The allocation that `value` is all of, and the reshapes and casts that lead from it.
fn allocation_under(module: &Module, mut value: Value) -> Option<(OpId, Vec<OpId>)> {
    let mut reshapes = Vec::new();
    loop {
        let op = module.defining_op(value).filter(|_| module.ty(value).is_ranked())?;
        match module.op(op) {
            Op::Alloc(_) => return Some((op, reshapes.into_iter().rev().collect())),
            Op::MemRefCollapseShape(_) | Op::MemRefExpandShape(_) | Op::MemRefCast(_) => {
                reshapes.push(op);
                value = module.operands(op)[0];
            }
            _ => return None,
        }
    }
}

fn reshaped_sizes(rw: &mut Rewriter, op: OpId, sizes: Vec<Mixed>) -> Vec<Mixed> {
    match rw.stated_sizes(rw.result(op)) {
        Some(Sizes::Listed(listed)) => listed.to_vec(),
        Some(Sizes::Merged(_, groups)) => {
            let groups = groups.to_vec();
            collapsed_sizes(rw, &sizes, &groups)
        }
        _ => sizes,
    }
}

pub fn call(rw: &mut Rewriter, op: OpId, tensors: &[usize]) {
    for &position in tensors {
        let argument = views::row_major(rw, rw.operands(op)[position]);
        rw.set_operand(op, position, argument);
    }
    retype(rw, &Values::from_slice(rw.results(op)));
}

/// Converts around an op that goes on taking and giving tensors.
pub fn keep_tensors(rw: &mut Rewriter, op: OpId, tensors: &[usize]) {
    for &position in tensors {
        let buffer = rw.operands(op)[position];
        let ty = match rw.ty(buffer) {
            Type::UnrankedMemRef(element) => Type::UnrankedTensor(element.clone()),
            ranked => Type::tensor(ranked.shape(), ranked.element()),
        };
        let tensor = rw.value(ToTensor { buffer, restrict: true, writable: false }, ty);
        rw.set_operand(op, position, tensor);
    }
    for result in Values::from_slice(rw.results(op)) {
        read_through_buffer(rw.after(op), result);
    }
}

/// The elements of `source` in a memref of type `ty`: the same buffer if its layout allows.
pub fn with_layout(rw: &mut Rewriter, source: Value, ty: &Type) -> Result<Value> {
    let plain = Type::memref(rw.ty(source).shape(), ty.element());
    let fitting = if views::always_fits(rw.ty(source), ty) {
        source
    } else if views::always_fits(&plain, ty) {
        copies::copied(rw, source, Reason::Layout)
    } else {
        let has_symbols = match ty.as_memref().map(|memref| &memref.layout) {
            Some(Layout::Strided(s)) => s.offset == DYNAMIC || s.strides.contains(&DYNAMIC),
            Some(Layout::Map(map)) => map.symbols() > 0,
            _ => false,
        };
        if has_symbols || !rw.ty(source).is_ranked() {
            let message = "expected a layout that is static or that a row-major buffer has";
            return Err(Diagnostic::new(rw.current_span(), message));
        }
        let sizes = rw.sizes(source).iter().filter_map(|size| size.as_value()).collect();
        let buffer = rw.value(memref::Alloc { sizes, symbols: Values::new() }, ty.clone());
        copies::copy(rw, source, buffer, Reason::Layout);
        buffer
    };
    let (Some(have), Some(want)) = (rw.ty(fitting).as_memref(), ty.as_memref()) else {
        return Ok(cast_to(rw, fitting, ty));
    };
    let laid_out = Type::MemRef(MemRefType { space: have.space.clone(), ..want.clone() }.into());
    let source = cast_to(rw, fitting, &laid_out);
    Ok(if laid_out == *ty {
        source
    } else {
        rw.value(memref::MemorySpaceCast { source }, ty.clone())
    })
}
