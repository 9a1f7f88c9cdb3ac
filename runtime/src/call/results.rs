//! The buffers that results are computed in, and their way to the caller.

use super::{CallError, Delivery, Failure, Outcome, Parameter, Thread};
use crate::abi::Slot;
use crate::array::{byte_len, past_the_limit};
use crate::{ArrayError, Operand, Shape, Tensor};

/// See [`Host::result`](crate::abi::Host::result).
pub(super) fn buffer(
    thread: &mut Thread,
    index: usize,
    shape: &[usize],
) -> Result<*mut u8, String> {
    let result = &thread.call.executable.results()[index];
    let wanted = Shape(shape, result.element);
    let bytes = byte_len(shape, result.element)
        .ok_or_else(|| past_the_limit(format_args!("a result of {wanted}")))?;
    if let Delivery::Into(destinations) = thread.call.delivery {
        // SAFETY: no element is accessed.
        let destination = result.shaped(unsafe { destinations[index].alias() });
        if destination.shape() != shape {
            thread.holdings().unfit_destination = Some(index);
            return Err(format!("expected {wanted}, found {destination}"));
        }
        let usable = destination.is_row_major() && bytes != 0;
        return if usable { Ok(destination.data) } else { thread.allocate(bytes as u64, 1) };
    }
    thread.call.account.charge_apart(bytes)?;
    let mut tensor = new_tensor(thread.call.delivery, result, shape).map_err(|e| e.to_string())?;
    let data = tensor.operand_mut().data;
    thread.holdings().new_results.push((index, tensor));
    Ok(data)
}

/// Copies each result that is not yet where it belongs. Returns the new arrays, if any.
///
/// # Safety
/// The slots are the results of a call on this thread that has succeeded.
pub(super) unsafe fn deliver(thread: &mut Thread, mut slots: *const Slot) -> Outcome<Vec<Tensor>> {
    let call = thread.call;
    let mut tensors = Vec::new();
    for (index, result) in call.executable.results().iter().enumerate() {
        // SAFETY: the code has filled the slots, and all that they refer to is still alive.
        let (value, _) = unsafe { result.read(slots) };
        slots = slots.wrapping_add(result.slot_count());
        match call.delivery {
            Delivery::Into(destinations) => {
                // SAFETY: the code is done with the destinations.
                let destination = unsafe { destinations[index].alias() };
                store(result, &value, result.shaped(destination))
                    .map_err(|error| CallError::Destination(index, error.0))?;
            }
            _ => {
                let tensor = take_tensor(thread, index, &value);
                tensors.push(tensor.map_err(|error| Failure::of_call(error.0))?);
            }
        }
    }
    Ok(tensors)
}

fn take_tensor(thread: &mut Thread, index: usize, value: &Operand) -> Result<Tensor, ArrayError> {
    let result = &thread.call.executable.results()[index];
    let holds_value =
        |(i, tensor): &(usize, Tensor)| *i == index && is_same(&tensor.operand_ref(), value);
    let mut tensor = match thread.holdings().new_results.iter().position(holds_value) {
        Some(position) => thread.holdings().new_results.swap_remove(position).1,
        None => {
            let bytes = byte_len(value.shape(), result.element).unwrap_or(usize::MAX);
            thread.call.account.charge_apart(bytes).map_err(ArrayError)?;
            new_tensor(thread.call.delivery, result, value.shape())?
        }
    };
    store(result, value, tensor.operand_mut())?;
    Ok(tensor)
}

fn store(result: &Parameter, value: &Operand, mut destination: Operand) -> Result<(), ArrayError> {
    if is_same(&destination, value) {
        destination.repair_bools();
    } else {
        destination.assign(value)?;
    }
    result.extend(&mut destination);
    Ok(())
}

fn is_same(a: &Operand, b: &Operand) -> bool {
    a.data == b.data && a.shape() == b.shape() && a.is_row_major() && b.is_row_major()
}

fn new_tensor(
    delivery: &Delivery,
    result: &Parameter,
    shape: &[usize],
) -> Result<Tensor, ArrayError> {
    match delivery {
        Delivery::Vecs => Tensor::zeros_for_vec(result.element, shape),
        _ => Tensor::zeros(result.element, shape),
    }
}
