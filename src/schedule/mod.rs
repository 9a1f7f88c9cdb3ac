//! Schedules written in Rust: choose the tiles, the vectors and the point of hoisting yourself.
//!
//! A [`Schedule`] records steps on typed [`Handle`]s. A step that rewrites its ops takes the handle
//! by value and returns new ones, so the borrow checker rejects what the transform dialect finds
//! only when it runs. The schedule displays as that dialect's text.
//!
//! ```
//! use veclift::schedule::Schedule;
//!
//! let mut s = Schedule::new();
//! let matmul = s.find_structured("linalg.matmul");
//! let (tile, [_rows, _columns, depth]) = s.tile(matmul, [4, 8, 1]);
//! s.vectorize(tile);
//! s.hoist(&depth);
//!
//! let text = "
//!     func.func @f(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
//!       %r = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
//!                          outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
//!       return %r : tensor<8x8xf32>
//!     }";
//! let kernel = veclift::Jit::new().compile(text)?.schedule(&s)?.function("f")?;
//! let ones = ndarray::Array2::<f32>::ones((8, 8));
//! assert_eq!(kernel.call::<ndarray::Array2<f32>>((&ones, &ones))?, ones * 9.0);
//! # Ok::<(), veclift::Error>(())
//! ```
//!
//! A consumed handle is gone:
//!
//! ```compile_fail,E0382
//! let mut s = veclift::schedule::Schedule::new();
//! let matmul = s.find_structured("linalg.matmul");
//! s.tile(matmul, [4, 8, 1]);
//! s.vectorize(matmul);
//! ```
//!
//! Another handle to the same ops, or to ops inside them, becomes invalid too. Using it is an
//! [`Error`](crate::Error) of the compilation, as is a handle of another schedule, or a step that
//! would change the result.

mod loops;
mod structured;

use std::fmt::{self, Write};
use std::marker::PhantomData;
use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering};

use veclift_ir::{Attribute, List};

/// A list of steps. Give it to [`Program::schedule`](crate::Program::schedule).
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    steps: String,
    /// The serial of each handle but the root.
    serials: Vec<u64>,
    depth: usize,
}

/// Any number of ops of one kind. It follows them when other steps replace them.
#[derive(Debug)]
pub struct Handle<K = AnyOp> {
    id: Id,
    kind: PhantomData<K>,
}

#[derive(Clone, Copy, Debug)]
struct Id {
    number: usize,
    /// Of the step that made the handle, and unique in the process.
    serial: u64,
}

/// The kind of any op.
#[derive(Debug)]
pub enum AnyOp {}

/// The kind of `linalg.generic` and of the named linalg ops.
#[derive(Debug)]
pub enum Structured {}

/// The kind of `scf.for`.
#[derive(Debug)]
pub enum For {}

/// The kind of `scf.forall`.
#[derive(Debug)]
pub enum Forall {}

/// The kind of `tensor.pad`.
#[derive(Debug)]
pub enum Pad {}

const ANY_OP: &str = "!transform.any_op";

/// The handle to the whole program.
const ROOT: usize = 0;

impl Schedule {
    /// A schedule without steps, which leaves everything to the default pipeline.
    pub fn new() -> Schedule {
        Schedule::default()
    }

    /// Every op of this name, such as `func.func`. An op comes after those that it holds.
    pub fn find(&mut self, name: &str) -> Handle {
        self.matching(format_args!("ops{{[{}]}}", quoted(name)))
    }

    /// Every structured op of this name, such as `linalg.matmul` or `linalg.generic`.
    pub fn find_structured(&mut self, name: &str) -> Handle<Structured> {
        self.matching(format_args!("ops{{[{}]}} interface{{LinalgOp}}", quoted(name)))
    }

    /// Every structured op.
    pub fn all_structured(&mut self) -> Handle<Structured> {
        self.matching(format_args!("interface{{LinalgOp}}"))
    }

    /// The function of this name.
    pub fn function(&mut self, name: &str) -> Handle {
        self.matching(format_args!(
            "ops{{[\"func.func\"]}} attributes {{sym_name = {}}}",
            quoted(name)
        ))
    }

    /// The op at `position` in a handle, or none if it has fewer.
    pub fn nth<K>(&mut self, ops: &Handle<K>, position: u16) -> Handle<K> {
        let ops = self.name(ops);
        let position = usize::from(position);
        let options =
            format!("{{fail_on_payload_too_small = false, overflow_result = {}}}", position + 1);
        let first = self.step(format_args!("split_handle {ops} {options}"), 1, position + 2);
        Handle::new(first + position)
    }

    /// For each op, the one that computes its operand at `position`.
    pub fn producer<K>(&mut self, ops: &Handle<K>, position: usize) -> Handle {
        let ops = self.name(ops);
        Handle::new(self.step(format_args!("get_producer_of_operand {ops}[{position}]"), 1, 1))
    }

    /// Runs the steps that `steps` adds, and skips each one that does not apply, after which its
    /// handles are empty. The handles that they make cannot be used afterwards.
    pub fn attempt(&mut self, steps: impl FnOnce(&mut Schedule)) {
        self.line(format_args!("transform.sequence %h{ROOT} : {ANY_OP} failures(suppress) {{"));
        let unused = self.new_handles(1);
        self.line(format_args!("^bb0({unused}: {ANY_OP}):"));
        self.depth += 1;
        steps(self);
        self.depth -= 1;
        self.line(format_args!("}}"));
    }

    /// Folds all that the ops hold, and merges duplicates.
    pub fn canonicalize<K>(&mut self, ops: &Handle<K>) {
        self.apply_patterns(ops, &["canonicalization"]);
        let ops = self.name(ops);
        self.in_place(format_args!("apply_cse to {ops}"));
    }

    /// Applies sets of patterns, such as `vector.lower_contraction`, to all that the ops hold. Each
    /// has its default options.
    pub fn apply_patterns<K>(&mut self, ops: &Handle<K>, sets: &[&str]) {
        let ops = self.name(ops);
        // In the generic form, a name is only a name, whatever it holds.
        let op =
            |set| format!("{}() : () -> ()", quoted(&format!("transform.apply_patterns.{set}")));
        let sets: Vec<_> = sets.iter().map(op).collect();
        self.in_place(format_args!("apply_patterns to {ops} {{ {} }}", sets.join(" ")));
    }

    /// Replaces the tensors inside functions with buffers.
    pub fn bufferize(&mut self, functions: Handle) -> Handle {
        let functions = self.name(&functions);
        Handle::new(self.step(format_args!("bufferization.one_shot_bufferize {functions}"), 1, 1))
    }

    fn matching<K>(&mut self, filter: fmt::Arguments) -> Handle<K> {
        Handle::new(self.step(format_args!("structured.match {filter} in %h{ROOT}"), 1, 1))
    }

    fn empty<K>(&mut self) -> Handle<K> {
        Handle::new(self.step(format_args!("select \"\" in %h{ROOT}"), 1, 1))
    }

    /// Adds an op with a signature. Its results have consecutive ids, of which it returns the first.
    fn step(&mut self, op: fmt::Arguments, operands: usize, results: usize) -> Id {
        let first = self.new_handles(results);
        let names = List((0..results).map(|result| first + result));
        let [operands, results] =
            [operands, results].map(|count| List(std::iter::repeat_n(ANY_OP, count)));
        self.line(format_args!("{names} = transform.{op} : ({operands}) -> ({results})"));
        first
    }

    /// Adds an op with one operand and no results.
    fn in_place(&mut self, op: fmt::Arguments) {
        self.line(format_args!("transform.{op} : {ANY_OP}"));
    }

    fn new_handles(&mut self, count: usize) -> Id {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let (before, serial) = (self.serials.len(), SERIALS.fetch_add(1, Ordering::Relaxed));
        self.serials.resize(before + count, serial);
        Id { number: before + 1, serial }
    }

    /// A handle's name in the text. Another schedule's gets one that the parser will refuse.
    fn name<K>(&self, Handle { id, .. }: &Handle<K>) -> String {
        let is_own = self.serials.get(id.number - 1) == Some(&id.serial);
        if is_own { id.to_string() } else { "%handle_of_another_schedule".into() }
    }

    fn line(&mut self, text: fmt::Arguments) {
        let indent = 4 + 2 * self.depth;
        writeln!(self.steps, "{:indent$}{text}", "").expect("writing to a string");
    }
}

/// The schedule in MLIR's transform dialect.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "module attributes {{transform.with_named_sequence}} {{")?;
        writeln!(
            f,
            "  transform.named_sequence @__transform_main(%h{ROOT}: {ANY_OP} {{transform.readonly}}) {{"
        )?;
        writeln!(f, "{}    transform.yield\n  }}\n}}", self.steps)
    }
}

impl<K> Handle<K> {
    fn new(id: Id) -> Self {
        Handle { id, kind: PhantomData }
    }

    /// The same ops as another kind. A step that finds an op of the wrong kind does not apply.
    pub fn cast<L>(self) -> Handle<L> {
        Handle::new(self.id)
    }
}

impl Add<usize> for Id {
    type Output = Id;

    fn add(self, later: usize) -> Id {
        Id { number: self.number + later, ..self }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%h{}", self.number)
    }
}

fn quoted(text: &str) -> Attribute {
    Attribute::String(text.into())
}
