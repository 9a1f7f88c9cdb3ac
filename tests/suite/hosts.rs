//! What a host may do around a call: change the floating-point mode, or be short of stack.

use std::thread;

use corosensei::stack::DefaultStack;
use veclift::half::f16;
use veclift::{Backend, ErrorKind, Executor, Jit, Kernel, Result};

use crate::support::BACKENDS;

const NATIVE: [Backend; 2] = [Backend::Auto, Backend::Cranelift];

fn compile(jit: Jit, text: &str) -> Kernel {
    jit.compile(text).unwrap().function("f").unwrap()
}

#[cfg(target_arch = "x86_64")]
mod mode {
    use std::arch::asm;

    /// Flushing subnormals, rounding towards zero, and trapping on every exception.
    pub const ODD: [u64; 3] = [0x9FC0, 0x7F80, 0];

    pub fn get() -> u64 {
        let mut bits = 0u32;
        // SAFETY: this stores four bytes.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut bits) };
        u64::from(bits & !0x3F)
    }

    pub fn set(bits: u64) {
        // SAFETY: the tests do no arithmetic of their own in an odd mode.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(bits as u32)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod mode {
    use std::arch::asm;

    /// Flushing subnormals, and rounding towards zero. Few processors can trap.
    pub const ODD: [u64; 2] = [1 << 24, 3 << 22];

    pub fn get() -> u64 {
        let bits;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits) };
        bits
    }

    pub fn set(bits: u64) {
        // SAFETY: the tests do no arithmetic of their own in an odd mode.
        unsafe { asm!("msr fpcr, {}", in(reg) bits) };
    }
}

/// Runs `work` in a mode, which it must leave as it is.
fn in_mode<T>(odd: u64, work: impl FnOnce() -> T) -> T {
    let usual = mode::get();
    mode::set(odd);
    let outcome = work();
    let left = mode::get();
    mode::set(usual);
    assert_eq!(left, odd, "the caller's mode is restored");
    outcome
}

fn on_coroutine<T>(kilobytes: usize, work: impl FnOnce() -> T) -> T {
    corosensei::on_stack(DefaultStack::new(kilobytes << 10).unwrap(), work)
}

fn on_thread<T: Send>(kilobytes: usize, work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(kilobytes << 10);
    thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Leaves all the work to another thread, which has an odd mode and is on a small coroutine.
struct Hostile(u64);

impl Executor for Hostile {
    fn run(&self, _workers: usize, task: &(dyn Fn(usize) + Sync)) {
        on_thread(256, || in_mode(self.0, || on_coroutine(16, || task(1))));
    }
}

fn quotient(size: &str) -> String {
    format!(
        "!t = tensor<{size}xf32>
         func.func @f(%x: !t, %y: !t) -> !t {{
           %z = arith.divf %x, %y : !t
           return %z : !t
         }}"
    )
}

/// Their quotients are inexact, subnormal, infinite, and of a subnormal.
const DIVIDENDS: [f32; 4] = [1.0, 1e-30, 1.0, 1e-40];
const DIVISORS: [f32; 4] = [3.0, 1e10, 0.0, 0.5];
const QUOTIENTS: [f32; 4] = [1.0 / 3.0, 1e-30 / 1e10, f32::INFINITY, 1e-40 / 0.5];

#[test]
fn a_call_runs_in_the_default_mode() -> Result<()> {
    for backend in BACKENDS {
        let kernel = compile(Jit::new().backend(backend), &quotient("4"));
        for odd in mode::ODD {
            let new: Vec<f32> = in_mode(odd, || kernel.call((&DIVIDENDS, &DIVISORS)))?;
            let mut given = [0.0f32; 4];
            in_mode(odd, || kernel.call_into((&DIVIDENDS, &DIVISORS), &mut given))?;
            assert_eq!((&new[..], given), (&QUOTIENTS[..], QUOTIENTS), "{backend:?} in {odd:x}");
            assert!(in_mode(odd, || kernel.call_into(&DIVIDENDS, &mut given)).is_err());
        }
    }
    Ok(())
}

#[test]
fn every_thread_of_a_call_runs_in_the_default_mode() -> Result<()> {
    let [x, y, wanted] = [DIVIDENDS, DIVISORS, QUOTIENTS].map(|four| four.repeat(1 << 17));
    let kernel = compile(Jit::new().threads(3), &quotient("?"));
    let plan = kernel.plan(&[&[x.len()], &[y.len()]])?;
    for odd in mode::ODD {
        assert!(in_mode(odd, || kernel.call::<Vec<f32>>((&x, &y)))? == wanted);
        let (mut z, mut scratch) = (x.clone(), vec![0; plan.scratch_layout().size()]);
        plan.run((&x, &y), &mut z, &mut scratch, &Hostile(odd))?;
        assert!(z == wanted);
    }
    Ok(())
}

#[test]
fn constants_are_read_and_folded_in_the_default_mode() -> Result<()> {
    let text = "func.func @f(%x: f16) -> (f32, f32, f32) {
          %small = arith.constant 1.0e-20 : f32
          %square = arith.mulf %small, %small : f32
          %tenth = arith.constant 0.1 : f32
          %wide = arith.extf %x : f16 to f32
          return %square, %tenth, %wide : f32, f32, f32
        }";
    let x = f16::from_f32(5e-5);
    for backend in BACKENDS {
        for odd in mode::ODD {
            let kernel = in_mode(odd, || compile(Jit::new().backend(backend), text));
            let wanted = (1e-20f32 * 1e-20, 0.1f32, x.to_f32());
            assert_eq!(in_mode(odd, || kernel.call::<(f32, f32, f32)>(x))?, wanted);
            assert_eq!(in_mode(odd, || kernel.bind(0, x))?.call::<(f32, f32, f32)>(())?, wanted);
        }
    }
    Ok(())
}

#[test]
fn a_host_function_cannot_change_the_mode_of_its_call() -> Result<()> {
    let text = "func.func private @flush() -> f32
        func.func @f() -> f32 {
          %small = call @flush() : () -> f32
          %square = arith.mulf %small, %small : f32
          return %square : f32
        }";
    let jit = Jit::new().host_function("flush", |call| {
        mode::set(mode::ODD[0]);
        Ok(call.set_result(0, 1e-20f32)?)
    });
    for backend in BACKENDS {
        let kernel = compile(jit.clone().backend(backend), text);
        assert_eq!(in_mode(mode::get(), || kernel.call::<f32>(()))?, 1e-20 * 1e-20);
    }
    Ok(())
}

pub const TRIANGLE: &str = "func.func @triangle(%n: i64) -> i64 {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %done = arith.cmpi eq, %n, %zero : i64
      %r = scf.if %done -> i64 {
        scf.yield %zero : i64
      } else {
        %less = arith.subi %n, %one : i64
        %below = func.call @triangle(%less) : (i64) -> i64
        %sum = arith.addi %below, %n : i64
        scf.yield %sum : i64
      }
      return %r : i64
    }";

#[test]
fn recursion_has_room_on_any_stack() -> Result<()> {
    for backend in BACKENDS {
        let compile = || Jit::new().backend(backend).compile(TRIANGLE)?.function("triangle");
        let kernel = on_coroutine(32, compile)?;
        let call = || kernel.call::<i64>(1000i64).unwrap();
        for kilobytes in [16, 32, 128, 8192] {
            assert_eq!([on_coroutine(kilobytes, call), on_thread(kilobytes, call)], [500_500; 2]);
        }
        let error = on_coroutine(32, || kernel.call::<i64>(-1i64)).unwrap_err();
        assert!(error.kind() == ErrorKind::Runtime && error.message().contains("stack"), "{error}");
    }
    Ok(())
}

#[test]
fn recursion_has_room_on_an_executors_threads() -> Result<()> {
    let text = format!(
        "{TRIANGLE}
         func.func @f(%sums: memref<8xi64>, %n: i64) {{
           scf.forall (%i) in (8) {{
             %sum = func.call @triangle(%n) : (i64) -> i64
             memref.store %sum, %sums[%i] : memref<8xi64>
           }}
           return
         }}"
    );
    let plan = compile(Jit::new().threads(2), &text).plan(&[&[8], &[]])?;
    let mut sums = [0i64; 8];
    plan.run((&mut sums, 10_000i64), (), &mut [], &Hostile(mode::get()))?;
    assert_eq!(sums, [50_005_000; 8]);
    Ok(())
}

#[test]
fn a_frame_may_be_larger_than_the_callers_stack() -> Result<()> {
    let text = "func.func @f(%x: memref<8000xf32>, %i: index) -> f32 {
          %copy = memref.alloca() : memref<8000xf32>
          memref.copy %x, %copy : memref<8000xf32> to memref<8000xf32>
          %value = memref.load %copy[%i] : memref<8000xf32>
          return %value : f32
        }";
    let x = vec![1.5f32; 8000];
    for backend in NATIVE {
        let kernel = compile(Jit::new().backend(backend), text);
        let call = || kernel.call::<f32>((&x, 3usize));
        assert_eq!([on_coroutine(16, call)?, on_thread(16, call)?], [1.5; 2]);
    }
    Ok(())
}

#[test]
fn a_host_function_that_calls_its_kernel_for_ever_is_an_error() {
    thread_local!(static KERNEL: std::cell::OnceCell<Kernel> = const { std::cell::OnceCell::new() });
    let text = "func.func private @again()
        func.func @f() {
          call @again() : () -> ()
          return
        }";
    let call = || KERNEL.with(|kernel| kernel.get().unwrap().call::<()>(()));
    // Each level has a large frame, so that the stacks are soon used up.
    let jit = Jit::new().host_function("again", move |_| {
        let frame =
            std::hint::black_box(&mut [std::mem::MaybeUninit::<u8>::uninit(); 24 << 10]).len();
        call().map_err(|_| format!("failed below {frame} bytes").into())
    });
    KERNEL.with(|kernel| kernel.set(compile(jit, text))).unwrap();
    assert_eq!(call().unwrap_err().kind(), ErrorKind::Runtime);
}

#[test]
fn a_host_function_may_read_a_broadcast() -> Result<()> {
    let text = "!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
        !twice = memref<2x3xf32, strided<[0, 1]>>
        func.func private @total(!any) -> f32
        func.func @f(%x: memref<3xf32>) -> f32 {
          %twice = memref.reinterpret_cast %x to offset: [0], sizes: [2, 3], strides: [0, 1]
            : memref<3xf32> to !twice
          %any = memref.cast %twice : !twice to !any
          %sum = call @total(%any) : (!any) -> f32
          return %sum : f32
        }";
    let jit = Jit::new()
        .host_function("total", |call| Ok(call.set_result(0, call.array::<f32>(0)?.sum())?));
    for backend in BACKENDS {
        let kernel = compile(jit.clone().backend(backend), text);
        assert_eq!(kernel.call::<f32>(&mut [1.0f32, 2.0, 3.0])?, 12.0);
    }
    Ok(())
}
