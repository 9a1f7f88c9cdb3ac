//! What a function takes and returns, and the checks of an array against that.

use super::{CallError, Delivery, Outcome};
use crate::abi::{Slot, descriptor};
use crate::array::{byte_len, past_the_limit, row_major_strides};
use crate::{ElementType, MAX_RANK, Operand, Shape};

/// A size that is known only at run time.
pub const DYNAMIC: usize = usize::MAX;

/// A stride or an offset that is known only at run time.
pub const DYNAMIC_STRIDE: isize = isize::MIN;

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub arguments: Vec<Parameter>,
    pub results: Vec<Parameter>,
}

/// How a value fills its [slots](crate::abi).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    Scalar,
    Vector,
    Ranked(Layout),
    Unranked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    RowMajor,
    Strided { offset: isize, strides: Box<[isize]> },
}

/// The type of one argument or result.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub element: ElementType,
    /// Whether an integer of the other sign will do as well.
    pub signless: bool,
    /// The bits of an integer that does not fill its storage, except `i1`.
    pub odd_width: Option<u32>,
    /// Whether the function may write this argument.
    pub written: bool,
    /// Whether the code returns the one buffer that it asks for, and only with these static sizes.
    pub preset: bool,
    pub(super) passing: Passing,
    pub(super) sizes: Box<[usize]>,
    /// If all sizes are static, the number of elements and the row-major strides.
    pub(super) dense: Option<(usize, Box<[isize]>)>,
}

impl Parameter {
    pub fn new(passing: Passing, element: ElementType, sizes: &[usize]) -> Parameter {
        let bytes = byte_len(sizes, element).filter(|_| passing != Passing::Unranked);
        let dense =
            bytes.map(|bytes| (bytes / element.size(), row_major_strides(sizes)[..].into()));
        let (signless, odd_width, written, preset) = (false, None, false, false);
        Parameter {
            element,
            signless,
            odd_width,
            written,
            preset,
            passing,
            sizes: sizes.into(),
            dense,
        }
    }

    pub fn passing(&self) -> &Passing {
        &self.passing
    }

    /// The sizes, some of them [`DYNAMIC`]. A scalar and an unranked array have none.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Whether the rank and all sizes are known.
    pub fn is_static(&self) -> bool {
        self.dense.is_some()
    }

    #[inline]
    pub fn takes(&self, element: ElementType) -> bool {
        element == self.element || self.signless && element.signed() == self.element.signed()
    }

    pub fn takes_shape(&self, shape: &[usize]) -> bool {
        let agree = |(&size, &found): (&usize, &usize)| size == found || size == DYNAMIC;
        self.passing == Passing::Unranked
            || shape.len() == self.sizes.len() && self.sizes.iter().zip(shape).all(agree)
    }

    /// The operand as the function sees it: a plain slice takes a static parameter's shape.
    pub fn shaped<'a>(&'a self, operand: Operand<'a>) -> Operand<'a> {
        match &self.dense {
            // SAFETY: a row-major array with as many elements covers exactly the slice.
            Some((count, strides)) if operand.flat_len() == Some(*count) => unsafe {
                Operand::new(operand.data, operand.element, operand.writable, &self.sizes, strides)
            },
            _ => operand,
        }
    }

    pub fn check(&self, operand: Operand, written: bool) -> Result<(), String> {
        let operand = self.shaped(operand);
        let rank = operand.shape().len();
        if rank > MAX_RANK {
            return Err(format!("its rank {rank} is past the limit of {MAX_RANK} dimensions"));
        }
        if !self.takes(operand.element) || !self.takes_shape(operand.shape()) {
            return Err(match operand.flat_len() {
                Some(len) if self.sizes.len() > 1 => {
                    let hint =
                        if self.dense.is_none() { "; `View::new` gives it a shape" } else { "" };
                    format!("expected {self}, found a slice of {len} {}{hint}", operand.element)
                }
                _ => format!("expected {self}, found {operand}"),
            });
        }
        if byte_len(operand.shape(), operand.element).is_none() {
            return Err(past_the_limit(operand));
        }
        if written && !operand.writable {
            return Err("it is written, so expected a mutable array, found a read-only one".into());
        }
        Ok(())
    }

    /// Extends what the function has written, if this is an integer of odd width.
    pub fn extend(&self, written: &mut Operand) {
        if let Some(width) = self.odd_width {
            written.extend_from(width);
        }
    }

    pub(crate) fn slot_count(&self) -> usize {
        match self.passing {
            Passing::Scalar | Passing::Vector => 1,
            Passing::Ranked(_) => descriptor::len(self.sizes.len()),
            Passing::Unranked => 2,
        }
    }

    /// Reads a value that generated code has put into slots, with its offset from its root.
    ///
    /// # Safety
    /// The slots hold a value of this type, which stays accessible for `'a`.
    pub(crate) unsafe fn read<'a>(&'a self, slots: *const Slot) -> (Operand<'a>, isize) {
        // SAFETY: this follows the calling convention. Scalars lie in the low end of their slot.
        unsafe {
            let (rank, fields) = match self.passing {
                Passing::Ranked(_) => (self.sizes.len(), slots),
                Passing::Unranked => (*slots as usize, *slots.add(1) as *const Slot),
                Passing::Scalar | Passing::Vector => {
                    let in_slot = self.passing == Passing::Scalar;
                    let data = if in_slot { slots.cast_mut().cast() } else { *slots as *mut u8 };
                    let count = self.dense.as_ref().map_or(0, |(count, _)| *count);
                    return (self.shaped(Operand::flat(data, self.element, false, count)), 0);
                }
            };
            let shape = std::slice::from_raw_parts(fields.add(descriptor::SIZES).cast(), rank);
            let strides = fields.add(descriptor::strides(rank)).cast();
            let offset = *fields.add(descriptor::OFFSET) as isize;
            let root = *fields.add(descriptor::ROOT) as *mut u8;
            let data = root.wrapping_offset(offset.wrapping_mul(self.element.size() as isize));
            let writable = self.written && *fields.add(descriptor::WRITABLE) & 1 == 1;
            let strides = std::slice::from_raw_parts(strides, rank);
            (Operand::new(data, self.element, writable, shape, strides), offset)
        }
    }
}

impl std::fmt::Display for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let any_rank = if self.passing == Passing::Unranked { "*x" } else { "" };
        write!(f, "{any_rank}{}", Shape(&self.sizes, self.element))
    }
}

impl Signature {
    /// Checks the number, types, sizes and mutability of the arguments and the destinations.
    pub fn check(&self, arguments: &mut [Operand], delivery: &Delivery) -> Outcome<()> {
        check_count("argument", self.arguments.len(), arguments.len())?;
        for (index, (parameter, argument)) in self.arguments.iter().zip(arguments).enumerate() {
            let checked = parameter.check(argument.reborrow(), parameter.written);
            checked.map_err(|message| CallError::Argument(index, message))?;
        }
        if let Delivery::Into(destinations) = delivery {
            check_count("destination", self.results.len(), destinations.len())?;
            for (index, (result, destination)) in
                self.results.iter().zip(&**destinations).enumerate()
            {
                // SAFETY: no element is accessed.
                let checked = result.check(unsafe { destination.alias() }, true);
                checked.map_err(|message| CallError::Destination(index, message))?;
            }
        }
        Ok(())
    }

    pub(super) fn argument_slots(&self) -> usize {
        self.arguments.iter().map(Parameter::slot_count).sum()
    }

    pub(super) fn result_slots(&self) -> usize {
        self.results.iter().map(Parameter::slot_count).sum()
    }
}

fn check_count(noun: &str, expected: usize, found: usize) -> Outcome<()> {
    if expected == found {
        return Ok(());
    }
    let plural = if expected == 1 { "" } else { "s" };
    Err(CallError::Count(format!("expected {expected} {noun}{plural}, found {found}")).into())
}
