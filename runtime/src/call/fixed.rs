//! The fastest way into the code: static shapes, row-major arrays and a destination per result.
//!
//! Everything about such a call is known beforehand, but for the addresses. The checks are inlined
//! into the caller, where counts, ranks and element types are constants, so each array costs a few
//! comparisons and the copy of a finished descriptor.

use std::mem::MaybeUninit;

use super::{
    Account, Call, Delivery, Executable, Lent, Outcome, Parameter, Passing, Signature, Thread,
};
use crate::abi::{Slot, descriptor};
use crate::caller::float_mode;
use crate::{ElementType, Operand};

const MAX_OPERANDS: usize = 8;
const MAX_RANK: usize = 4;
const MAX_DESCRIPTOR: usize = descriptor::len(MAX_RANK);

/// The arguments and then the destinations of every call.
#[derive(Default)]
pub(super) struct Fixed {
    /// How many arguments and destinations there are, unless the signature does not suit.
    counts: Option<(u8, u8)>,
    operands: [Expected; MAX_OPERANDS],
}

#[derive(Default)]
struct Expected {
    /// The element types that are taken, as bits: of a read-only operand, and of a writable one.
    types: [u16; 2],
    is_scalar: bool,
    rank: usize,
    count: usize,
    first_slot: usize,
    descriptor: [Slot; MAX_DESCRIPTOR],
}

impl Fixed {
    /// The signature must suit a direct call.
    pub fn new(Signature { arguments, results }: &Signature) -> Option<Fixed> {
        if arguments.len() + results.len() > MAX_OPERANDS || !results.iter().all(|each| each.preset)
        {
            return None;
        }
        let mut fixed = Fixed {
            counts: Some((arguments.len() as u8, results.len() as u8)),
            ..Fixed::default()
        };
        let mut first_slot = 0;
        for (index, parameter) in arguments.iter().chain(results).enumerate() {
            let written = parameter.written || index >= arguments.len();
            fixed.operands[index] = Expected::new(parameter, written, first_slot)?;
            first_slot += parameter.slot_count();
        }
        Some(fixed)
    }
}

impl Expected {
    fn new(parameter: &Parameter, written: bool, first_slot: usize) -> Option<Expected> {
        let rank = parameter.sizes.len();
        let (count, strides) = parameter.dense.as_ref().filter(|_| rank <= MAX_RANK)?;
        let mut fields = [0; MAX_DESCRIPTOR];
        fields[descriptor::EXTENT] = (count * parameter.element.size()) as Slot;
        fields[descriptor::WRITABLE] = written.into();
        for dim in 0..rank {
            fields[descriptor::SIZES + dim] = parameter.sizes[dim] as Slot;
            fields[descriptor::strides(rank) + dim] = strides[dim] as Slot;
        }
        let taken = ElementType::ALL.into_iter().filter(|&element| parameter.takes(element));
        let types = taken.fold(0, |bits, element| bits | 1 << element as u16);
        let (types, is_scalar) =
            ([if written { 0 } else { types }, types], parameter.passing == Passing::Scalar);
        Some(Expected { types, is_scalar, rank, count: *count, first_slot, descriptor: fields })
    }

    #[inline(always)]
    fn matches(&self, operand: &Operand) -> bool {
        if self.types[usize::from(operand.writable)] & 1 << operand.element as u16 == 0 {
            return false;
        }
        if let Some(len) = operand.flat_len() {
            return len == self.count;
        }
        let (shape, strides, rank) = (operand.shape(), operand.strides(), operand.shape().len());
        rank <= MAX_RANK
            && rank == self.rank
            && (0..rank).all(|dim| {
                shape[dim] as Slot == self.descriptor[descriptor::SIZES + dim]
                    && strides[dim] as Slot == self.descriptor[descriptor::strides(rank) + dim]
            })
    }

    /// Fills an argument's slots, and perhaps later ones with junk: a copy of constant length is
    /// faster.
    ///
    /// # Safety
    /// The argument matches, and there is room for the longest descriptor at its first slot.
    #[inline(always)]
    unsafe fn pass(&self, argument: &Operand, slots: *mut Slot) {
        let rank = if argument.flat_len().is_some() { MAX_RANK } else { argument.shape().len() };
        // SAFETY: the rank is at most `MAX_RANK`, and a scalar has its one element.
        unsafe {
            let slots = slots.add(self.first_slot);
            slots.copy_from_nonoverlapping(self.descriptor.as_ptr(), descriptor::len(rank));
            let may_be_scalar = rank == 0 || argument.flat_len().is_some();
            slots.write(if may_be_scalar && self.is_scalar {
                argument.bits_at(0)
            } else {
                argument.data as Slot
            });
        }
    }
}

impl Executable {
    /// Calls the code if the operands are exactly what a static signature expects, and the thread
    /// is fit to run it as it is. Else it does nothing.
    #[inline(always)]
    pub fn call_fixed(
        &self,
        arguments: &mut [Operand],
        destinations: &mut [Operand],
        lent: Option<&mut Lent>,
    ) -> Option<Outcome<()>> {
        let counts = (arguments.len(), destinations.len());
        if counts.0 + counts.1 > MAX_OPERANDS
            || self.fixed.counts != Some((counts.0 as u8, counts.1 as u8))
        {
            return None;
        }
        let (inputs, outputs) = self.fixed.operands.split_at(counts.0);
        let mut slots = MaybeUninit::<[Slot; MAX_OPERANDS * MAX_DESCRIPTOR]>::uninit();
        let mut presets = [MaybeUninit::<*mut u8>::uninit(); MAX_OPERANDS];
        for index in 0..counts.0 {
            inputs[index].matches(&arguments[index]).then_some(())?;
            // SAFETY: the slots have room for the longest descriptor of every operand.
            unsafe { inputs[index].pass(&arguments[index], slots.as_mut_ptr().cast()) };
        }
        for index in 0..counts.1 {
            outputs[index].matches(&destinations[index]).then_some(())?;
            presets[index].write(destinations[index].data);
        }
        let stack_limit = self.environment.stack.limit().filter(|_| float_mode::is_default())?;
        let (slots, presets) = (slots.as_mut_ptr().cast(), presets.as_ptr().cast());
        // SAFETY: the slots describe checked arguments, and the presets checked destinations.
        Some(unsafe { self.run_fixed(slots, presets, stack_limit, lent.as_deref()) })
    }

    /// The code computes each result in its preset buffer, so there is nothing to deliver.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and each preset is a checked destination of its result.
    #[inline]
    unsafe fn run_fixed(
        &self,
        slots: *mut Slot,
        presets: *const *mut u8,
        stack_limit: usize,
        lent: Option<&Lent>,
    ) -> Outcome<()> {
        let account = Account::new(self);
        let call = Call::new(&account, &Delivery::Tensors, lent);
        let mut thread = Thread::new(&call, 0, stack_limit);
        thread.context.results = presets;
        // SAFETY: the caller vouches for the slots and the presets.
        unsafe { self.run(&mut thread, slots) }
    }
}
