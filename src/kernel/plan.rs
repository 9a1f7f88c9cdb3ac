//! Calls in the caller's memory, on the caller's threads.

use std::alloc::Layout;
use std::fmt;

use rustc_hash::FxHashSet;
use veclift_ir::dialect::{func, memref, scf};
use veclift_ir::{Attribute, Module, OpId, Type};
use veclift_runtime::abi::BUFFER_ALIGNMENT;
use veclift_runtime::{Lent, ScratchSize};

use super::{Engine, Kernel};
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
    /// size of its scratch memory. It is an error if a result's shape depends on data.
    pub fn plan(&self, shapes: &[&[usize]]) -> Result<Plan> {
        let kernel = self.specialize(shapes)?;
        let shape = |(index, result): (usize, &crate::Parameter)| {
            let why = || {
                format!(
                    "the shape of result {index} of @{} does not follow from the arguments' shapes",
                    self.name()
                )
            };
            result.static_shape().ok_or_else(|| self.misuse(why()))
        };
        let result_shapes =
            kernel.results().iter().enumerate().map(shape).collect::<Result<_>>()?;
        let scratch = match &kernel.0.engine {
            Engine::Native(native) => native.scratch,
            Engine::Interpreted(_) => ScratchSize::default(),
        };
        let threads = kernel.0.program.jit.thread_count();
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

/// Adds up the allocations of static size. Memory planning has merged those that can share space.
pub(super) fn scratch_size(module: &Module, entry: OpId) -> ScratchSize {
    let (mut size, symbols) = (ScratchSize::default(), module.symbols());
    let (mut pending, mut seen) = (vec![(entry, false)], FxHashSet::default());
    while let Some((holder, in_parallel)) = pending.pop() {
        for op in module.children(holder) {
            if let Some(call) = module.get::<func::Call>(op) {
                let callee = symbols.get(&call.callee).map(|&callee| (callee, in_parallel));
                pending.extend(callee.filter(|&callee| seen.insert(callee)));
            } else if module.is::<memref::Alloc>(op) || module.is::<memref::Alloca>(op) {
                let alignment = match module.attributes(op).get("alignment") {
                    Some(Attribute::Number(alignment)) => alignment.bits() as usize,
                    _ => 1,
                };
                if let Some(bytes) = static_bytes(module.ty(module.result(op))) {
                    size.add(bytes, alignment, in_parallel);
                }
            } else if !module.regions(op).is_empty() {
                pending.push((
                    op,
                    in_parallel || module.is::<scf::Forall>(op) || module.is::<scf::Parallel>(op),
                ));
            }
        }
    }
    size
}

fn static_bytes(ty: &Type) -> Option<usize> {
    let count = ty.element_count()?.checked_mul(ty.element().element_count()?)?;
    usize::try_from(count).ok()?.checked_mul(ty.scalar()?.bytes())
}
