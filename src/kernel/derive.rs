//! New programs from a kernel's own: with static shapes, constant arguments or transposed ones.
//!
//! Each changes the entry's signature and puts ops in front that give the body its old arguments.
//! The optimisations do the rest.

use std::sync::Arc;

use veclift_ir::dialect::func::{Call, Func};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{IteratorKind, memref, tensor};
use veclift_ir::{AffineMap, Attribute, Bytes, Dense, Module, OpId, Rewriter, Scalar};
use veclift_ir::{Shape, Type, Value, ValueMap, Values};
use veclift_passes::analysis::calls_by_callee;
use veclift_runtime::Operand;

use super::signature::{DIMENSIONS, function};
use crate::{Program, View};

/// A copy of a program, whose entry's arguments are being changed.
pub(super) struct Derived {
    program: Program,
    module: Module,
    entry: OpId,
}

impl Derived {
    pub fn new(program: &Program, entry: OpId) -> Derived {
        let mut module = Module::clone(&program.module);
        if let Some(calls) = calls_by_callee(&module).remove(&function(&module, entry).name) {
            // Callers keep the old signature, in a private copy.
            let name = unused_name(&module, &function(&module, entry).name);
            let mut rw = Rewriter::new(&mut module);
            for call in calls {
                rw.update(call, |call: &mut Call| call.callee = name.clone());
            }
            let copy = rw.after(entry).clone_op(entry, &mut ValueMap::default());
            rw.update(copy, |copy: &mut Func| {
                (copy.name, copy.visibility) = (name, Some("private".into()))
            });
        }
        Derived { program: program.clone(), module, entry }
    }

    pub fn finish(mut self) -> (Program, OpId) {
        let inputs = self.module.types(self.module.arguments(self.module.body(self.entry)));
        Rewriter::new(&mut self.module)
            .update(self.entry, |entry: &mut Func| entry.ty.inputs = inputs);
        (Program { module: Arc::new(self.module), times: Vec::new(), ..self.program }, self.entry)
    }

    /// Gives an array argument static sizes.
    pub fn fix_shape(&mut self, index: usize, shape: &[usize]) {
        self.replace(index, |old| with_sizes(old, shape), cast);
    }

    /// Takes a tensor argument with its dimensions in another order: new `i` is old `order[i]`.
    pub fn transpose(&mut self, index: usize, order: &[usize]) {
        let permuted = |old: &Type| {
            old.with_shape(&order.iter().map(|&dim| old.shape()[dim]).collect::<Shape>())
        };
        self.replace(index, permuted, |rw, argument, old| {
            let rank = order.len();
            let place = |dim| order.iter().position(|&other| other == dim).unwrap_or(dim);
            let sizes: Vec<_> = (0..rank).map(|dim| rw.size(argument, place(dim))).collect();
            let output = rw.empty(&sizes, old.element());
            let fields = Structured {
                inputs: Values::from_slice(&[argument]),
                outputs: Values::from_slice(&[output]),
                maps: vec![
                    AffineMap::projection(rank, order.iter().copied()),
                    AffineMap::identity(rank),
                ],
                iterators: vec![IteratorKind::Parallel; rank],
                named: None,
            };
            let op = rw.structured(fields, |_, elements| Values::from_slice(&elements[..1]));
            let transposed = rw.result(op);
            cast(rw, transposed, old)
        });
        Rewriter::new(&mut self.module).update(self.entry, |entry: &mut Func| {
            entry
                .argument_attributes
                .get_mut(index)
                .and_then(|attributes| attributes.remove(DIMENSIONS));
        });
    }

    /// Replaces an argument by a constant, and removes it.
    pub fn bind(&mut self, index: usize, value: &Operand) {
        let global = unused_name(&self.module, "bound");
        let (entry, body) = (self.entry, self.module.body(self.entry));
        let mut rw = Rewriter::new(&mut self.module);
        rw.before(entry).at_start(body);
        let argument = rw.arguments(body)[index];
        let (old, scalar) = (rw.ty(argument).clone(), rw.scalar(argument));
        let shape: Shape = value.shape().iter().map(|&size| size as i64).collect();
        let ty = if old.is_vector() { old.clone() } else { Type::tensor(&shape, old.element()) };
        let dense = Dense::new(ty, scalar, constant_bytes(value, scalar));
        let constant = if old.is_scalar() {
            rw.number(dense.get(0))
        } else if old.is_complex() {
            rw.complex_number([dense.get(0), dense.get(1)])
        } else if old.is_memref() {
            let ty = Type::memref(&shape, old.element());
            let buffer = rw.value(memref::GetGlobal { name: global.clone() }, ty.clone());
            let (visibility, initial) = (Some("private".into()), Some(Attribute::Dense(dense)));
            let definition =
                memref::Global { name: global, ty, visibility, constant: true, initial };
            let cursor = rw.cursor();
            rw.before(entry).create(definition, &[]);
            rw.set_cursor(cursor);
            buffer
        } else {
            rw.dense(dense)
        };
        let replacement = cast(&mut rw, constant, &old);
        rw.replace_value(argument, replacement);
        rw.remove_argument(body, index);
        rw.update(entry, |entry: &mut Func| {
            if index < entry.argument_attributes.len() {
                entry.argument_attributes.remove(index);
            }
        });
    }

    /// Gives an argument a new type. `restore` makes a value of the old type from it.
    fn replace(
        &mut self,
        index: usize,
        new_type: impl FnOnce(&Type) -> Type,
        restore: impl FnOnce(&mut Rewriter, Value, &Type) -> Value,
    ) {
        let body = self.module.body(self.entry);
        let mut rw = Rewriter::new(&mut self.module);
        rw.before(self.entry).at_start(body);
        let old = rw.arguments(body)[index];
        let old_type = rw.ty(old).clone();
        let new = rw.insert_argument(body, index, new_type(&old_type));
        let restored = restore(&mut rw, new, &old_type);
        rw.replace_value(old, restored);
        rw.remove_argument(body, index + 1);
    }
}

fn with_sizes(ty: &Type, sizes: &[usize]) -> Type {
    let shape: Shape = sizes.iter().map(|&size| size as i64).collect();
    match ty {
        Type::Scalar(_) | Type::Complex(_) | Type::Vector(_) => ty.clone(),
        Type::MemRef(old) => {
            Type::MemRef(Arc::new(veclift_ir::MemRefType { shape, ..(**old).clone() }))
        }
        _ => ty.with_shape(&shape),
    }
}

fn cast(rw: &mut Rewriter, source: Value, ty: &Type) -> Value {
    if rw.ty(source) == ty {
        source
    } else if ty.is_memref() {
        rw.value(memref::Cast { source }, ty.clone())
    } else {
        rw.value(tensor::Cast { source }, ty.clone())
    }
}

/// The size of a row-major copy.
pub(super) fn dense_bytes(value: &Operand) -> usize {
    value.shape().iter().copied().fold(value.element_type().size(), usize::saturating_mul)
}

/// A constant's integers have no bits beyond their width.
fn constant_bytes(value: &Operand, scalar: Scalar) -> Bytes {
    let (element, size) = (value.element_type(), scalar.bytes());
    Bytes::build(dense_bytes(value), |bytes| {
        View::from_bytes_mut(bytes, element, value.shape())
            .and_then(|mut copy| Operand::of(&mut copy).assign(value))
            .expect("the bytes have the value's size");
        if scalar.bits() as usize != 8 * size {
            let mask = (u64::MAX >> (64 - scalar.bits())).to_le_bytes();
            bytes
                .iter_mut()
                .zip(mask[..size].iter().cycle())
                .for_each(|(byte, mask)| *byte &= mask);
        }
    })
}

pub(super) fn unused_name(module: &Module, stem: &str) -> Arc<str> {
    let taken = module.symbols();
    let mut names = (0..).map(|number| Arc::from(format!("{stem}_{number}")));
    names.find(|name| !taken.contains_key(name)).expect("there are more numbers than symbols")
}
