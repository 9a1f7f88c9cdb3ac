//! Calls in the caller's memory, on the caller's threads.

use std::alloc::Layout;
use std::fmt;

use veclift_runtime::abi::BUFFER_ALIGNMENT;
use veclift_runtime::{Lent, ScratchSize};

use super::{Engine, Inner, Kernel, native, sizes};
use crate::contain::contained;
use crate::{Arguments, Executor, Result};

/// A kernel for fixed shapes, which knows beforehand what memory a call needs.
///
/// ```
/// # let text = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
/// #   %y = arith.negf %x : tensor<?xf32>
/// #   return %y : tensor<?xf32> }";
/// # let negate = veclift::Jit::new().compile(text)?.function("f")?;
/// let plan = negate.plan(&[&[3]])?;
/// assert_eq!(plan.result_shapes(), [[3]]);
///
/// let mut scratch = vec![0; plan.scratch_layout().size()];
/// let mut out = [0.0f32; 3];
/// plan.run(&[1.0f32, 2.0, 3.0], &mut out, &mut scratch, &())?;
/// assert_eq!(out, [-1.0, -2.0, -3.0]);
/// # Ok::<(), veclift::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan {
    kernel: Kernel,
    result_shapes: Vec<Vec<usize>>,
    scratch: ScratchSize,
    layout: Layout,
    threads: usize,
}

impl Kernel {
    /// [Specializes](Self::specialize) the kernel, and works out the shapes of its results and the
    /// size of its scratch memory. It is an error if a result is unranked, or if the compiler
    /// cannot tell its shape, as when that depends on data.
    pub fn plan(&self, shapes: &[&[usize]]) -> Result<Plan> {
        let kernel = self.specialize(shapes)?;
        let Inner { engine, program, entry, signature, .. } = &*kernel.0;
        let mut signature = signature.clone();
        let scratch = match engine {
            Engine::Native(native) => native.scratch,
            // The interpreter needs no scratch, but only the pipeline can tell the sizes.
            Engine::Interpreted(_) => {
                let module = contained(|| native::optimise(program, *entry, &mut Vec::new()))?;
                sizes::refine_results(&module, *entry, &mut signature);
                ScratchSize::default()
            }
        };
        if let Some(index) = signature.results.iter().position(|result| !result.is_static()) {
            let result = format!("result {index} of @{}", self.name());
            return Err(self.misuse(format!(
                "the shape of {result} cannot be worked out from the arguments' shapes"
            )));
        }
        let result_shapes = signature.results.iter().map(|result| result.sizes().into()).collect();
        // The system is asked for the default only once, and that is not to be during a run.
        program.jit.memory_limit.bytes();
        let threads = program.jit.thread_count();
        let layout = Layout::from_size_align(scratch.total(threads), BUFFER_ALIGNMENT);
        let layout = layout
            .map_err(|_| self.misuse("the scratch memory would exceed the address space".into()))?;
        Ok(Plan { kernel, result_shapes, scratch, layout, threads })
    }
}

impl Plan {
    /// The shape of each result.
    pub fn result_shapes(&self) -> &[Vec<usize>] {
        &self.result_shapes
    }

    /// The scratch memory that one call needs, on as many threads as [`Jit::threads`] allows. The
    /// alignment is only advice.
    ///
    /// [`Jit::threads`]: crate::Jit::threads
    pub fn scratch_layout(&self) -> Layout {
        self.layout
    }

    /// The specialized kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Like [`Kernel::call_into`], in `scratch` and on the threads of `executor`. Pass `&()` to stay
    /// on the calling thread. The contents of `scratch` do not matter, and are not kept.
    ///
    /// With row-major arrays this takes no lock and allocates nothing. Only what the plan cannot
    /// foresee spills to the heap: copies of other layouts, and buffers whose size or number
    /// depends on data.
    #[inline]
    pub fn run(
        &self,
        arguments: impl Arguments,
        destinations: impl Arguments,
        scratch: &mut [u8],
        executor: &dyn Executor,
    ) -> Result<()> {
        let found = scratch.len();
        match Lent::new(scratch, self.scratch, self.threads, executor) {
            Some(mut lent) => self.kernel.call_with(arguments, destinations, Some(&mut lent)),
            None => {
                let expected = self.layout.size();
                Err(self
                    .kernel
                    .misuse(format!("expected {expected} bytes of scratch memory, found {found}")))
            }
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Plan({:?}, {} bytes of scratch)", self.kernel, self.layout.size())
    }
}
