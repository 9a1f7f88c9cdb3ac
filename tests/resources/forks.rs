//! A child of `fork` can call and compile, whatever the parent's other threads were doing.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier};
use std::thread;

use veclift::{Backend, Cache, Jit, Kernel, Result};

use crate::alone;

/// Whether `check` holds in a child. One that hangs is ended by an alarm.
fn holds_in_child(check: impl FnOnce() -> Result<bool>) -> bool {
    // SAFETY: the child runs only the check, and never returns into the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let outcome = catch_unwind(AssertUnwindSafe(check));
            libc::_exit(if matches!(outcome, Ok(Ok(true))) { 0 } else { 1 });
        }
        let mut status = 0;
        libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

/// Stops a thread in the middle of something, for as long as another forks.
#[derive(Clone)]
struct Pause {
    barrier: Arc<Barrier>,
    process: u32,
}

impl Pause {
    fn new() -> Pause {
        Pause { barrier: Arc::new(Barrier::new(2)), process: std::process::id() }
    }

    fn here(&self) {
        if std::process::id() == self.process {
            self.barrier.wait();
            self.barrier.wait();
        }
    }

    /// Whether `check` also holds in a child that is forked while it pauses on another thread.
    fn holds_meanwhile(&self, check: impl Fn() -> Result<bool> + Sync) -> bool {
        thread::scope(|scope| {
            let paused = scope.spawn(&check);
            self.barrier.wait();
            let holds = holds_in_child(&check);
            self.barrier.wait();
            holds && paused.join().unwrap().unwrap()
        })
    }
}

impl Write for Pause {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.here();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_child_takes_the_turn_and_the_output_of_a_thread_that_is_gone() -> Result<()> {
    let _alone = alone();
    let text = "memref.global \"private\" @g : memref<i32> = dense<7>
        func.func @f() -> i32 {
          vector.print str \"text\"
          %g = memref.get_global @g : memref<i32>
          %x = memref.load %g[] : memref<i32>
          return %x : i32
        }";
    for backend in [Backend::Auto, Backend::Interp] {
        let pause = Pause::new();
        let program = Jit::new().backend(backend).print_to(pause.clone()).compile(text)?;
        assert!(pause.holds_meanwhile(|| Ok(program.function("f")?.call::<i32>(())? == 7)));
    }
    Ok(())
}

const NEGATE: &str = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = arith.negf %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }";

#[test]
fn a_child_keeps_a_cache_that_nobody_was_using() -> Result<()> {
    let _alone = alone();
    let cache = Cache::new(4);
    cache.get_or_compile(1, || Jit::new().compile(NEGATE)?.function("f"))?;
    assert!(holds_in_child(|| Ok(cache.len() == 1)));
    Ok(())
}

#[test]
fn a_child_has_threads_of_its_own() -> Result<()> {
    let _alone = alone();
    let kernel: Kernel = Jit::new().threads(3).compile(NEGATE)?.function("f")?;
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let x = vec![1.0f32; 1 << 21];
    kernel.call::<Vec<f32>>(&x)?;
    assert!(holds_in_child(|| {
        let before = threads();
        let y: Vec<f32> = kernel.call(&x)?;
        Ok(y.iter().all(|&y| y == -1.0) && threads() == before + 2)
    }));
    Ok(())
}
