//! Code for transposed arguments, compiled when they first arrive.
//!
//! A variant takes such an argument as the row-major array that it is in memory, and transposes it
//! in the IR. Fusion folds that into the indexing maps of its users, so nothing is copied.

use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;
use veclift_ir::Type;
use veclift_runtime::{Delivery, Operand};

use super::Kernel;
use crate::{Arguments, Result, Tensor, View};

/// Smaller arrays are copied faster than a variant is found.
const MIN_ELEMENTS: usize = 256;

/// In a larger program one copy is not worth compiling everything again.
const MAX_OPS: usize = 400;

const MAX_VARIANTS: usize = 16;

/// The transposed arguments by index, each with the order of its dimensions in memory.
type Orders = SmallVec<[(usize, SmallVec<[usize; 8]>); 4]>;

pub(super) struct Variants {
    compiled: Mutex<Vec<Arc<Variant>>>,
    capacity: usize,
}

impl Variants {
    pub fn on_demand() -> Variants {
        Variants { compiled: Mutex::default(), capacity: MAX_VARIANTS }
    }

    pub fn none() -> Variants {
        Variants { compiled: Mutex::default(), capacity: 0 }
    }
}

pub(super) struct Variant {
    orders: Orders,
    /// `None` if it did not compile, as when a schedule expects other ops.
    kernel: Option<Kernel>,
}

impl Kernel {
    pub(super) fn variant_for(&self, arguments: &mut [Operand]) -> Option<Arc<Variant>> {
        let transposed = |(index, (ty, argument)): (usize, (&Type, &Operand))| {
            let wanted = matches!(ty, Type::Tensor(_))
                && ty.rank() == argument.shape().len()
                && !argument.is_row_major();
            let order = wanted.then(|| argument.dense_order())??;
            (argument.shape().iter().product::<usize>() >= MIN_ELEMENTS).then_some((index, order))
        };
        let types = &self.declaration().ty.inputs;
        let orders: Orders =
            types.iter().zip(&*arguments).enumerate().filter_map(transposed).collect();
        if orders.is_empty() || self.0.program.module.op_count() > MAX_OPS {
            return None;
        }
        self.0.signature.check(arguments, &Delivery::Tensors).ok()?;

        let mut variants = self.0.variants.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let variant = match variants.iter().position(|variant| variant.orders == orders) {
            Some(position) => &variants[position],
            None if variants.len() == self.0.variants.capacity => return None,
            None => {
                let transpose_all = |derived: &mut super::Derived| {
                    orders.iter().for_each(|(index, order)| derived.transpose(*index, order));
                };
                let kernel = self.derive(transpose_all).ok();
                variants.push_mut(Arc::new(Variant { orders, kernel }))
            }
        };
        variant.kernel.is_some().then(|| variant.clone())
    }
}

impl Variant {
    pub fn call(
        &self,
        original: &Kernel,
        arguments: &mut [Operand],
        delivery: Delivery,
    ) -> Result<Vec<Tensor>> {
        let kernel = self.kernel.as_ref().expect("only compiled variants are handed out");
        let mut views = SmallVec::<[View; 8]>::new();
        for (index, (parameter, argument)) in
            original.0.signature.arguments.iter().zip(&mut *arguments).enumerate()
        {
            let view = View::from(parameter.shaped(argument.reborrow()));
            views.push(match self.orders.iter().find(|(other, _)| *other == index) {
                Some((_, order)) => view.permuted(order)?,
                None => view,
            });
        }
        let outcome = views
            .as_mut_slice()
            .with_operands(|permuted| kernel.dispatch(permuted, delivery, None));
        drop(views);
        outcome.map_err(|error| original.blame_arguments(arguments).unwrap_or(error))
    }
}
