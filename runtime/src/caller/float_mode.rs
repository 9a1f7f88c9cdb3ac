//! The floating-point mode: MXCSR on x86-64, and FPCR on AArch64.
//!
//! A host may flush subnormals, round another way or unmask exceptions. Generated code and Rust's
//! own both assume that it does not. Reading the mode is cheap and writing it is not, so it is
//! written only where it differs.

use std::hint::black_box;

/// Runs `work` in the default mode, and then restores the caller's.
#[inline]
pub fn in_default_float_mode<T>(work: impl FnOnce() -> T) -> T {
    let callers = register::read();
    let _restore = (!register::is_default(callers)).then(|| {
        register::write(register::DEFAULT);
        Restore(callers)
    });
    // The compiler would feel free to move arithmetic across the changes of mode.
    black_box(black_box(work)())
}

#[inline(always)]
pub(crate) fn is_default() -> bool {
    register::is_default(register::read())
}

/// Undoes whatever the embedder's code has done to the mode in the middle of a call.
pub(crate) fn reset() {
    if !is_default() {
        register::write(register::DEFAULT);
    }
}

struct Restore(register::Bits);

impl Drop for Restore {
    fn drop(&mut self) {
        register::write(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;
    use std::mem::MaybeUninit;

    pub type Bits = u32;

    pub const DEFAULT: Bits = 0x1F80;

    /// These record which exceptions have happened, and control nothing.
    const FLAGS: Bits = 0x3F;

    #[inline(always)]
    pub fn is_default(bits: Bits) -> bool {
        bits & !FLAGS == DEFAULT
    }

    #[inline(always)]
    pub fn read() -> Bits {
        let mut bits = MaybeUninit::uninit();
        // SAFETY: the instruction fills these four bytes, and does nothing else.
        unsafe {
            asm!("stmxcsr [{}]", in(reg) bits.as_mut_ptr(), options(nostack, preserves_flags));
            bits.assume_init()
        }
    }

    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the caller came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &bits, options(nostack)) }
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;

    pub const DEFAULT: Bits = 0;

    #[inline(always)]
    pub fn is_default(bits: Bits) -> bool {
        bits == DEFAULT
    }

    #[inline(always)]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: reading the register changes nothing.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nomem, nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the caller came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) }
    }
}
