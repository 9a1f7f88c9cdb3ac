//! The fast way into the code, for scalars and row-major arrays with destinations.
//!
//! The checks are inlined into the caller, where ranks and element types are constants, so the
//! loops here unroll into a few comparisons and stores for each array.

use std::mem::MaybeUninit;

use super::{Call, DYNAMIC, Delivery, Executable, Layout, Lent, Outcome, Parameter, Passing};
use super::{Signature, Thread, results};
use crate::abi::{Slot, descriptor};
use crate::{ElementType, Operand};

const MAX_SLOTS: usize = 192;
const MAX_RESULTS: usize = 4;

/// Whether every value is passed as it is, with nothing to repair afterwards.
pub(super) fn suits(signature: &Signature) -> bool {
    let plain = |parameter: &Parameter, written: bool| {
        let repaired = parameter.element == ElementType::Bool || parameter.odd_width.is_some();
        matches!(parameter.passing, Passing::Scalar | Passing::Ranked(Layout::RowMajor))
            && !(written && repaired)
    };
    signature.argument_slots() + signature.result_slots() <= MAX_SLOTS
        && signature.results.len() <= MAX_RESULTS
        && signature.arguments.iter().all(|argument| plain(argument, argument.written))
        && signature.results.iter().all(|result| plain(result, true))
}

impl Executable {
    /// Calls the code if the operands can be passed as they are, and else does nothing.
    #[inline(always)]
    pub fn call_direct(
        &self,
        arguments: &mut [Operand],
        destinations: &mut [Operand],
        lent: Option<&mut Lent>,
    ) -> Option<Outcome<()>> {
        let Signature { arguments: parameters, results } = &self.signature;
        if !self.direct
            || arguments.len() != parameters.len()
            || destinations.len() != results.len()
        {
            return None;
        }
        let mut slots = MaybeUninit::<[Slot; MAX_SLOTS]>::uninit();
        let slots = slots.as_mut_ptr().cast::<Slot>();
        let mut next = slots;
        for (index, argument) in arguments.iter().enumerate() {
            // SAFETY: `suits` made sure that there are slots for every parameter.
            next = unsafe { pass(&parameters[index], argument, next)? };
        }
        let mut presets = [std::ptr::null_mut(); MAX_RESULTS];
        for (index, destination) in destinations.iter().enumerate() {
            let result = &results[index];
            if !destination.writable {
                return None;
            }
            row_major_count(result, destination, |_, _, _| {})?;
            presets[index] = if result.preset { destination.data } else { std::ptr::null_mut() };
        }
        // SAFETY: the slots describe checked arguments, and the presets checked destinations.
        Some(unsafe { self.run_direct(slots, next, &presets, destinations, lent.as_deref()) })
    }

    #[inline]
    unsafe fn run_direct(
        &self,
        slots: *mut Slot,
        result_slots: *const Slot,
        presets: &[*mut u8; MAX_RESULTS],
        destinations: &mut [Operand],
        lent: Option<&Lent>,
    ) -> Outcome<()> {
        let delivery = Delivery::Into(destinations);
        let call = Call::new(self, &delivery, lent);
        let mut thread = Thread::new(&call, 0, self.stack_limit()?);
        thread.context.results = presets.as_ptr();
        // SAFETY: the caller vouches for the arguments, and the code for the results.
        unsafe {
            self.run(&mut thread, slots)?;
            let mut fields = result_slots;
            for (result, &preset) in self.results().iter().zip(presets) {
                if preset.is_null() || *fields.add(descriptor::ROOT) != preset as Slot {
                    return results::deliver(&mut thread, result_slots).map(drop);
                }
                fields = fields.add(descriptor::len(result.sizes.len()));
            }
        }
        Ok(())
    }
}

/// Checks an argument and fills its slots. Returns the next slot.
///
/// # Safety
/// There is room for the parameter's slots.
#[inline(always)]
unsafe fn pass(parameter: &Parameter, argument: &Operand, slots: *mut Slot) -> Option<*mut Slot> {
    if parameter.written && !argument.writable {
        return None;
    }
    let rank = parameter.sizes.len();
    // SAFETY: only the parameter's slots are written, and a checked scalar has one element.
    unsafe {
        let count = row_major_count(parameter, argument, |dim, size, stride| {
            slots.add(descriptor::SIZES + dim).write(size as Slot);
            slots.add(descriptor::strides(rank) + dim).write(stride as Slot);
        })?;
        if rank == 0 && parameter.passing == Passing::Scalar {
            slots.write(argument.bits_at(0));
            return Some(slots.add(1));
        }
        slots.add(descriptor::ROOT).write(argument.data as Slot);
        slots.add(descriptor::EXTENT).write((count * argument.element.size()) as Slot);
        slots.add(descriptor::WRITABLE).write(parameter.written.into());
        slots.add(descriptor::OFFSET).write(0);
        Some(slots.add(descriptor::len(rank)))
    }
}

/// The number of elements, if the operand is a row-major array that the parameter takes, and not
/// an empty one. Reports the index, size and stride of each dimension on the way.
#[inline(always)]
fn row_major_count(
    parameter: &Parameter,
    operand: &Operand,
    mut each_dim: impl FnMut(usize, usize, usize),
) -> Option<usize> {
    let sizes = &parameter.sizes[..];
    let (shape, strides) = match (operand.flat_len(), &parameter.dense) {
        (Some(len), Some((count, strides))) if len == *count => (sizes, &strides[..]),
        _ => (operand.shape(), operand.strides()),
    };
    if !parameter.takes(operand.element) || shape.len() != sizes.len() {
        return None;
    }
    let mut count = 1usize;
    for dim in (0..shape.len()).rev() {
        let size = shape[dim];
        if size != sizes[dim] && sizes[dim] != DYNAMIC
            || strides[dim] != count as isize && size != 1
        {
            return None;
        }
        each_dim(dim, size, count);
        count = count.wrapping_mul(size);
    }
    (count != 0).then_some(count)
}
