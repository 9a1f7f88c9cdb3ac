//! What calls and compilations take from the process. These tests watch the allocator and the
//! resident memory, so they have a binary to themselves and run one at a time.

#[cfg(target_os = "linux")]
mod forks;
mod limit;
#[cfg(target_os = "linux")]
mod resident;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::Array2;
use veclift::{Backend, Executor, Function, Jit, Reduction, Result};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn allocations_in(work: impl FnOnce() -> Result<()>) -> Result<usize> {
    let before = ALLOCATIONS.get();
    work()?;
    Ok(ALLOCATIONS.get() - before)
}

/// Two layers and a normalisation: it packs, and has intermediate arrays.
fn network() -> Result<Function> {
    let mut f = Function::new("network");
    let (x, w) = (f.input::<f32>(["batch", "n"]), f.input::<f32>(["n", "n"]));
    let hidden = f.einsum("bi,ij->bj", [x, w])?;
    let y = f.einsum("bi,ji->bj", [hidden, w])?;
    let largest = f.reduce("bj->b", y, Reduction::Max)?;
    let y = f.map("bj,b->bj", [y, largest], |[y, largest]| y / largest)?;
    Ok(f.returning([y]))
}

/// Takes the part of each worker on the calling thread, the last first, where the count sees it.
struct Backwards;

impl Executor for Backwards {
    fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..workers).rev().for_each(task);
    }
}

#[test]
fn a_planned_call_makes_no_allocation() -> Result<()> {
    let _alone = alone();
    let (x, w) = (Array2::<f32>::ones((150, 300)), Array2::<f32>::ones((300, 300)));
    for backend in [Backend::Auto, Backend::Cranelift] {
        let kernel = Jit::new().backend(backend).threads(4).build(network()?)?;
        let plan = kernel.plan(&[x.shape(), w.shape()])?;
        assert_eq!(plan.result_shapes(), [[150, 300]]);
        let (mut scratch, mut y) = (vec![0xAB; plan.scratch_layout().size()], x.clone() * 0.0);
        assert_eq!(allocations_in(|| plan.run((&x, &w), &mut y, &mut scratch, &Backwards))?, 0);
        assert_eq!(y, x);
        assert!(plan.run((&x, &w), &mut y, &mut scratch[1..], &()).is_err());
    }
    Ok(())
}

#[test]
fn a_small_matmul_makes_no_allocation() -> Result<()> {
    let _alone = alone();
    let mut f = Function::new("matmul");
    let inputs = [f.input::<f32>([8, 8]), f.input::<f32>([8, 8])];
    let product = f.einsum("mk,kn->mn", inputs)?;
    let kernel = Jit::new().build(f.returning([product]))?;
    let (a, mut c) = ([2.0f32; 64], [0.0f32; 64]);
    assert_eq!(allocations_in(|| kernel.call_into((&a, &a), &mut c))?, 0);
    assert_eq!(c, [32.0; 64]);
    Ok(())
}

#[test]
fn a_second_call_reuses_the_scratch_of_the_first() -> Result<()> {
    let _alone = alone();
    let kernel = Jit::new().threads(1).build(network()?)?;
    let (x, w) = (Array2::<f32>::ones((50, 200)), Array2::<f32>::ones((200, 200)));
    let mut y = x.clone();
    assert!(allocations_in(|| kernel.call_into((&x, &w), &mut y))? > 0);
    assert_eq!(allocations_in(|| kernel.call_into((&x, &w), &mut y))?, 0);
    Ok(())
}
