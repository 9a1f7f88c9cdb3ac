//! Puts checked arguments of any layout into slots, copying those that the code cannot use.

use smallvec::SmallVec;

use super::{CallError, DYNAMIC_STRIDE, Failure, Layout, Outcome, Parameter, Passing};
use super::{Signature, Thread};
use crate::Operand;
use crate::abi::{Slot, descriptor};
use crate::array::{Dims, is_disjoint, reach, row_major_strides};

pub(super) type Slots = SmallVec<[Slot; 512]>;

/// An argument's stand-in, in the call's scratch memory.
pub(super) struct Copied {
    index: usize,
    data: *mut u8,
    strides: Dims<isize>,
}

/// Fills the argument slots, and makes room for the results. Returns the copies to write back.
pub(super) fn arguments(
    signature: &Signature,
    arguments: &mut [Operand],
    slots: &mut Slots,
    thread: &mut Thread,
) -> Outcome<SmallVec<[Copied; 2]>> {
    // The descriptors of unranked arguments follow the results.
    let mut next_spare = signature.argument_slots() + signature.result_slots();
    let unranked = signature.arguments.iter().zip(&*arguments);
    let unranked = unranked.filter(|(parameter, _)| parameter.passing == Passing::Unranked);
    let spare: usize = unranked.map(|(_, each)| descriptor::len(each.shape().len())).sum();
    slots.resize(next_spare + spare, 0);

    let (mut next, mut copies) = (0, SmallVec::new());
    for (index, (parameter, argument)) in signature.arguments.iter().zip(arguments).enumerate() {
        let argument = parameter.shaped(argument.reborrow());
        let placement =
            parameter.placement(&argument).map_err(|why| CallError::Argument(index, why))?;
        let (data, strides) = place(&argument, placement, thread).map_err(Failure::of_call)?;
        let shape = argument.shape();
        match parameter.passing {
            Passing::Scalar => slots[next] = argument.bits(&[]).unwrap_or_default(),
            Passing::Vector => slots[next] = data as Slot,
            Passing::Ranked(_) => describe(parameter, data, shape, &strides, &mut slots[next..]),
            Passing::Unranked => {
                describe(parameter, data, shape, &strides, &mut slots[next_spare..]);
                slots[next] = shape.len() as Slot;
                slots[next + 1] = slots.as_ptr().wrapping_add(next_spare) as Slot;
                next_spare += descriptor::len(shape.len());
            }
        }
        if parameter.written && data != argument.data {
            copies.push(Copied { index, data, strides });
        }
        next += parameter.slot_count();
    }

    for result in &signature.results {
        if let (Passing::Vector, Some((count, _))) = (&result.passing, &result.dense) {
            let buffer = thread.allocate((count * result.element.size()) as u64, 1);
            slots[next] = buffer.map_err(Failure::of_call)? as Slot;
        }
        next += result.slot_count();
    }
    Ok(copies)
}

/// Brings what the code wrote into the caller's arrays, as valid values.
///
/// # Safety
/// The copies are those of these arguments, and their thread is still alive.
pub(super) unsafe fn write_back(
    signature: &Signature,
    arguments: &mut [Operand],
    copies: &[Copied],
) {
    for (index, (parameter, argument)) in signature.arguments.iter().zip(arguments).enumerate() {
        if !parameter.written {
            continue;
        }
        let mut argument = parameter.shaped(argument.reborrow());
        if let Some(copy) = copies.iter().find(|copy| copy.index == index) {
            let shape: Dims<usize> = argument.shape().into();
            // SAFETY: `place` made the copy with this shape and these strides.
            let copy =
                unsafe { Operand::new(copy.data, argument.element, false, &shape, &copy.strides) };
            argument.assign(&copy).expect("a copy has its original's type");
        }
        argument.repair_bools();
        parameter.extend(&mut argument);
    }
}

/// The first element and the strides of the argument as the code will see it.
fn place(
    argument: &Operand,
    Placement { strides, in_place, low, high }: Placement,
    thread: &mut Thread,
) -> Result<(*mut u8, Dims<isize>), String> {
    if in_place {
        return Ok((argument.data, strides));
    }
    let (shape, size) = (argument.shape(), argument.element.size());
    let bytes = (high.abs_diff(low) as u64).saturating_add(1).saturating_mul(size as u64);
    let data = thread.allocate(bytes, 1)?.wrapping_add(low.unsigned_abs() * size);
    // SAFETY: the allocation spans these strides, under which no two elements coincide.
    let mut copy = unsafe { Operand::new(data, argument.element, true, shape, &strides) };
    copy.assign(argument).map_err(|error| error.to_string())?;
    Ok((data, strides))
}

/// How the code sees an argument.
pub struct Placement {
    pub strides: Dims<isize>,
    /// Whether the argument has these strides already. If not, they keep its elements apart.
    pub in_place: bool,
    /// The lowest and the highest offset from the first element.
    pub low: isize,
    pub high: isize,
}

impl Parameter {
    /// Keeps the argument's strides if this parameter allows them, and else chooses others.
    pub fn placement(&self, argument: &Operand) -> Result<Placement, String> {
        let (shape, given) = (argument.shape(), argument.strides());
        let natural = row_major_strides(shape);
        let demanded: Dims<isize> = match &self.passing {
            Passing::Ranked(Layout::Strided { strides, .. }) => strides[..].into(),
            _ => natural.clone(),
        };
        // A stride that leads to no other element is free to be whatever the code likes best.
        let is_free = |dim: usize| shape[dim] == 1 || shape.contains(&0);
        let stride = |dim: usize| match demanded[dim] {
            DYNAMIC_STRIDE if is_free(dim) => natural[dim],
            DYNAMIC_STRIDE => given[dim],
            stride => stride,
        };
        let unfit =
            || format!("an array with strides {given:?} cannot be given the parameter's layout");
        let in_place = (0..shape.len()).all(|dim| is_free(dim) || stride(dim) == given[dim]);
        let strides = if in_place {
            (0..shape.len()).map(stride).collect()
        } else {
            complete(shape, demanded)
                .filter(|strides| is_disjoint(shape, strides))
                .ok_or_else(unfit)?
        };
        let ends = if shape.contains(&0) { Some((0, -1)) } else { reach(shape, &strides) };
        let (low, high) = ends.ok_or_else(unfit)?;
        Ok(Placement { strides, in_place, low, high })
    }
}

/// Chooses the dynamic strides, each stepping over all the static and all the later dimensions.
fn complete(shape: &[usize], mut strides: Dims<isize>) -> Option<Dims<isize>> {
    for dim in (0..shape.len()).rev() {
        if strides[dim] == DYNAMIC_STRIDE {
            let chosen =
                strides.iter().map(|&stride| if stride == DYNAMIC_STRIDE { 0 } else { stride });
            let (low, high) = reach(shape, &chosen.collect::<Dims<_>>())?;
            strides[dim] = high.checked_sub(low)?.checked_add(1)?;
        }
    }
    Some(strides)
}

fn describe(
    parameter: &Parameter,
    data: *mut u8,
    shape: &[usize],
    strides: &[isize],
    slots: &mut [Slot],
) {
    let (count, size) = (shape.iter().product::<usize>(), parameter.element.size());
    let (low, high) = reach(shape, strides).unwrap_or((0, 0));
    let offset = match parameter.passing {
        Passing::Ranked(Layout::Strided { offset: DYNAMIC_STRIDE, .. }) => -low,
        Passing::Ranked(Layout::Strided { offset, .. }) => offset,
        _ => 0,
    };
    let fills_root =
        offset == -low && high.abs_diff(low) + 1 == count && is_disjoint(shape, strides);
    slots[descriptor::ROOT] = data.wrapping_offset(offset.wrapping_mul(-(size as isize))) as Slot;
    slots[descriptor::EXTENT] = if fills_root { (count * size) as Slot } else { 0 };
    slots[descriptor::WRITABLE] = parameter.written.into();
    slots[descriptor::OFFSET] = offset as Slot;
    for (dim, (&size, &stride)) in shape.iter().zip(strides).enumerate() {
        slots[descriptor::SIZES + dim] = size as Slot;
        slots[descriptor::strides(shape.len()) + dim] = stride as Slot;
    }
}
