//! The compiler's settings.

use std::fmt;
use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;

use once_cell::race::OnceNonZeroUsize;
use rustc_hash::FxHashMap;
use veclift_passes::Options;
use veclift_runtime::{HostFunction, MemoryLimit, Output};

use crate::report::RemarkHandler;
use crate::{HostCall, HostError, Program, Remark, Result};

/// The compiler, as a set of options. It is cheap to make and to clone.
///
/// ```
/// use veclift::{Backend, Jit};
///
/// let jit = Jit::new().threads(1).backend(Backend::Cranelift);
/// let program = jit.compile(
///     "func.func @twice(%x: i32) -> i32 {
///        %y = arith.addi %x, %x : i32
///        return %y : i32
///      }",
/// )?;
/// assert_eq!(program.function("twice")?.call::<i32>(21)?, 42);
/// # Ok::<(), veclift::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Jit {
    pub(crate) options: Options,
    pub(crate) backend: Backend,
    threads: Option<usize>,
    pub(crate) memory_limit: MemoryLimit,
    pub(crate) host_functions: FxHashMap<Arc<str>, HostFunction>,
    pub(crate) output: Output,
    pub(crate) on_remark: Option<RemarkHandler>,
    pub(crate) perf_map: bool,
}

/// What runs a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The fastest for this machine: full-width code on x86-64 with AVX2 or AVX-512, else Cranelift.
    #[default]
    Auto,
    /// Cranelift alone, with 128-bit vectors.
    Cranelift,
    /// The reference interpreter, which is slow and optimises nothing.
    Interp,
}

impl Jit {
    /// Every optimisation on, and all cores.
    pub fn new() -> Jit {
        Jit::default()
    }

    /// Parses and verifies MLIR text. [`Program::function`] then gives machine code.
    pub fn compile(&self, text: &str) -> Result<Program> {
        self.compile_named("<text>", text)
    }

    /// Like [`compile`](Self::compile), with a file name for messages.
    pub fn compile_named(&self, name: &str, text: &str) -> Result<Program> {
        Program::parse(self.clone(), name, text)
    }

    /// Chooses what runs the kernels.
    pub fn backend(mut self, backend: Backend) -> Jit {
        self.backend = backend;
        self
    }

    /// Sets the most threads that one call uses; 0 means one for each core. Results never depend
    /// on it.
    pub fn threads(mut self, threads: usize) -> Jit {
        self.threads = (threads > 0).then_some(threads.min(MAX_THREADS));
        self
    }

    /// Whether to move transfers out of loops. Switching it off changes nothing else.
    pub fn hoist(mut self, on: bool) -> Jit {
        self.options.hoist = on;
        self
    }

    /// Whether to merge adjacent loop dimensions.
    pub fn collapse(mut self, on: bool) -> Jit {
        self.options.collapse = on;
        self
    }

    /// Whether to turn linalg ops into vector code, rather than scalar loops.
    pub fn vectorize(mut self, on: bool) -> Jit {
        self.options.vectorize = on;
        self
    }

    /// Whether to fuse ops with their producers.
    pub fn fuse(mut self, on: bool) -> Jit {
        self.options.fuse = on;
        self
    }

    /// Whether sums of floats keep their order and their type, and do not fuse with their products.
    pub fn strict_fp(mut self, on: bool) -> Jit {
        self.options.strict_fp = on;
        self
    }

    /// Sets the most bytes that one call may keep resident: its scratch memory, its new results and
    /// its globals. The default is the machine's memory, or the container's limit if that is less.
    pub fn memory_limit(mut self, bytes: usize) -> Jit {
        self.memory_limit = MemoryLimit::new(bytes);
        self
    }

    /// Implements a function that programs declare without a body.
    ///
    /// It may take scalars, vectors, tensors and memrefs, and return scalars. If it fails or
    /// panics, the kernel's call returns an error. It runs on the calling thread, in the default
    /// floating-point mode. However deep the program recurses, it leaves it 1 MiB of stack.
    ///
    /// ```
    /// let jit = veclift::Jit::new().host_function("total", |call| {
    ///     Ok(call.set_result(0, call.array::<f32>(0)?.sum())?)
    /// });
    /// let program = jit.compile(
    ///     "func.func private @total(tensor<?xf32>) -> f32
    ///      func.func @main(%x: tensor<?xf32>) -> f32 {
    ///        %sum = call @total(%x) : (tensor<?xf32>) -> f32
    ///        return %sum : f32
    ///      }",
    /// )?;
    /// assert_eq!(program.function("main")?.call::<f32>(&[1.0f32, 2.5])?, 3.5);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn host_function(
        mut self,
        name: &str,
        function: impl Fn(&HostCall) -> Result<(), HostError> + Send + Sync + 'static,
    ) -> Jit {
        self.host_functions.insert(name.into(), Arc::new(function));
        self
    }

    /// Sends what programs print to `writer`, rather than to standard output.
    pub fn print_to(mut self, writer: impl Write + Send + 'static) -> Jit {
        self.output = Output::to(writer);
        self
    }

    /// Receives the remarks that a transform schedule emits while it is applied.
    pub fn on_remark(mut self, handler: impl Fn(&Remark) + Send + Sync + 'static) -> Jit {
        self.on_remark = Some(Arc::new(handler));
        self
    }

    /// Whether to list the generated code in `/tmp/perf-PID.map`, where profilers find its names.
    pub fn perf_map(mut self, on: bool) -> Jit {
        self.perf_map = on;
        self
    }

    pub(crate) fn thread_count(&self) -> usize {
        // Asking the system reads several files.
        static CORES: OnceNonZeroUsize = OnceNonZeroUsize::new();
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        self.threads.unwrap_or_else(|| CORES.get_or_init(cores).get())
    }
}

const MAX_THREADS: usize = 1024;

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Jit");
        fields.field("backend", &self.backend).field("threads", &self.threads);
        fields.field("options", &self.options).finish_non_exhaustive()
    }
}
