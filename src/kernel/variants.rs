//! Code for transposed arguments, compiled when they first arrive.
//!
//! A variant takes such an argument as the row-major array that it is in memory, and transposes it
//! in the IR. Fusion folds that into the indexing maps of its users, so nothing is copied.

use once_cell::race::OnceBox;
use smallvec::SmallVec;
use veclift_ir::Type;
use veclift_runtime::{Delivery, Operand};

use super::Kernel;
use crate::{Result, Tensor};

/// Smaller arrays are copied about as fast as a variant is found.
const MIN_ELEMENTS: usize = 256;

/// In a larger program one copy is not worth compiling everything again.
const MAX_OPS: usize = 400;

const MAX_VARIANTS: usize = 16;

/// Filled from the front, and read without a lock.
pub(super) struct Variants(Box<[OnceBox<Variant>]>);

pub(super) struct Variant {
    /// For each argument, the order of its dimensions in memory if it is transposed.
    orders: Vec<Option<Vec<usize>>>,
    /// `None` if it did not compile, as when a schedule expects other ops.
    kernel: Option<Kernel>,
}

impl Variants {
    pub fn on_demand() -> Variants {
        Variants((0..MAX_VARIANTS).map(|_| OnceBox::new()).collect())
    }

    pub fn none() -> Variants {
        Variants(Box::default())
    }
}

impl Kernel {
    pub(super) fn variant_for(&self, arguments: &mut [Operand]) -> Option<&Variant> {
        let slots = &self.0.variants.0;
        let mut compiled = slots.iter().map_while(OnceBox::get);
        let variant = compiled.find(|variant| variant.takes(arguments)).or_else(|| {
            let orders = self.transpositions(arguments)?;
            let compile =
                || Box::new(Variant { orders: orders.clone(), kernel: self.transposed(&orders) });
            slots
                .iter()
                .map(|slot| slot.get_or_init(compile))
                .find(|variant| variant.orders == orders)
        })?;
        variant.kernel.is_some().then_some(variant)
    }

    /// The order in memory of each transposed argument, if a variant for them is worth having.
    fn transpositions(&self, arguments: &mut [Operand]) -> Option<Vec<Option<Vec<usize>>>> {
        let order = |(ty, argument): (&Type, &Operand)| {
            let large = || argument.shape().iter().product::<usize>() >= MIN_ELEMENTS;
            let wanted = matches!(ty, Type::Tensor(_)) && !argument.is_row_major() && large();
            Some(wanted.then(|| argument.dense_order())??.to_vec())
        };
        let each = self.declaration().ty.inputs.iter().zip(&*arguments).map(order);
        if self.0.program.module.op_count() > MAX_OPS || each.clone().all(|order| order.is_none()) {
            return None;
        }
        let orders = each.collect();
        self.0.signature.check(arguments, &Delivery::Tensors).ok().map(|()| orders)
    }

    fn transposed(&self, orders: &[Option<Vec<usize>>]) -> Option<Kernel> {
        let mut orders =
            orders.iter().enumerate().filter_map(|(index, order)| Some((index, order.as_ref()?)));
        self.derive(|derived| {
            orders.by_ref().for_each(|(index, order)| derived.transpose(index, order));
            Ok(())
        })
        .ok()
    }
}

impl Variant {
    /// Whether every argument lies in memory as this variant reads it.
    fn takes(&self, arguments: &[Operand]) -> bool {
        let lies_so = |(order, argument): (&Option<Vec<usize>>, &Operand)| match order {
            Some(order) => {
                order.len() == argument.shape().len() && argument.is_dense_in(order.iter().copied())
            }
            None => argument.is_row_major(),
        };
        self.orders.len() == arguments.len() && self.orders.iter().zip(arguments).all(lies_so)
    }

    pub fn call(
        &self,
        original: &Kernel,
        arguments: &mut [Operand],
        delivery: Delivery,
    ) -> Result<Vec<Tensor>> {
        let kernel = self.kernel.as_ref().expect("only compiled variants are handed out");
        let mut layouts = SmallVec::<[_; 4]>::new();
        layouts.resize_with(arguments.len(), Default::default);
        let mut permuted = SmallVec::<[Operand; 4]>::new();
        for ((argument, order), layout) in arguments.iter_mut().zip(&self.orders).zip(&mut layouts)
        {
            permuted.push(match order {
                Some(order) => {
                    argument.permuted(order, layout).expect("the order has the argument's rank")
                }
                None => argument.reborrow(),
            });
        }
        let outcome = kernel.dispatch(&mut permuted, delivery, None);
        drop(permuted);
        // The caller knows the arguments by their own shapes.
        outcome.map_err(|error| match original.0.signature.check(arguments, &Delivery::Tensors) {
            Err(fault) => original.explain(*fault, arguments),
            Ok(()) => original.blame_arguments(arguments).unwrap_or(error),
        })
    }
}
