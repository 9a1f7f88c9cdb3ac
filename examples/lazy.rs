//! A lazy array type: operations are recorded, and `eval` compiles them into one fused kernel,
//! which is cached by the expression's structure. `cargo run --release --example lazy`.

use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;
use std::sync::LazyLock;

use ndarray::{Array2, ArrayD, Axis};
use veclift::{Cache, Function, Jit, Kernel, Reduction, Result, Value, View};

static KERNELS: LazyLock<Cache<Vec<Step>>> = LazyLock::new(|| Cache::new(64));

/// An array of `f32` that may not have been computed yet.
#[derive(Clone)]
struct Lazy(Rc<Node>);

enum Node {
    Data(ArrayD<f32>),
    Result(Op, Vec<Lazy>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Tanh,
    Matmul,
    ColumnMean,
}

/// One node of an expression, without its data. Operands are the numbers of earlier steps.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Input(Vec<usize>),
    Apply(Op, Vec<usize>),
}

impl Lazy {
    fn new<D: ndarray::Dimension>(data: ndarray::Array<f32, D>) -> Lazy {
        Lazy(Rc::new(Node::Data(data.into_dyn())))
    }

    fn apply(op: Op, operands: &[&Lazy]) -> Lazy {
        Lazy(Rc::new(Node::Result(op, operands.iter().copied().cloned().collect())))
    }

    fn sqrt(&self) -> Lazy {
        Lazy::apply(Op::Sqrt, &[self])
    }

    fn tanh(&self) -> Lazy {
        Lazy::apply(Op::Tanh, &[self])
    }

    fn matmul(&self, other: &Lazy) -> Lazy {
        Lazy::apply(Op::Matmul, &[self, other])
    }

    fn column_mean(&self) -> Lazy {
        Lazy::apply(Op::ColumnMean, &[self])
    }

    fn eval(&self) -> Result<ArrayD<f32>> {
        let mut trace = Trace::default();
        trace.record(self);
        KERNELS.get_or_compile(trace.steps.clone(), || compile(&trace.steps))?.call(trace.inputs)
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl $op for &Lazy {
            type Output = Lazy;

            fn $method(self, other: &Lazy) -> Lazy {
                Lazy::apply(Op::$op, &[self, other])
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

/// An expression as a list of steps, and the data that it reads.
#[derive(Default)]
struct Trace<'a> {
    steps: Vec<Step>,
    inputs: Vec<View<'a>>,
    numbers: HashMap<*const Node, usize>,
}

impl<'a> Trace<'a> {
    /// Returns the number of the array's step. A node that is used twice is recorded once.
    fn record(&mut self, array: &'a Lazy) -> usize {
        if let Some(&number) = self.numbers.get(&Rc::as_ptr(&array.0)) {
            return number;
        }
        let step = match &*array.0 {
            Node::Data(data) => {
                self.inputs.push(data.view().into());
                Step::Input(data.shape().to_vec())
            }
            Node::Result(op, operands) => {
                Step::Apply(*op, operands.iter().map(|each| self.record(each)).collect())
            }
        };
        self.steps.push(step);
        self.numbers.insert(Rc::as_ptr(&array.0), self.steps.len() - 1);
        self.steps.len() - 1
    }
}

fn compile(steps: &[Step]) -> Result<Kernel> {
    let (mut f, mut values) = (Function::new("lazy"), Vec::<Value>::new());
    for step in steps {
        values.push(match step {
            Step::Input(shape) => f.input::<f32>(shape),
            Step::Apply(op, operands) => {
                let (a, b) = (values[operands[0]], values[operands[operands.len() - 1]]);
                match op {
                    Op::Add => f.elementwise([a, b], |[a, b]| a + b),
                    Op::Sub => f.elementwise([a, b], |[a, b]| a - b),
                    Op::Mul => f.elementwise([a, b], |[a, b]| a * b),
                    Op::Div => f.elementwise([a, b], |[a, b]| a / b),
                    Op::Sqrt => f.elementwise([a], |[a]| a.sqrt()),
                    Op::Tanh => f.elementwise([a], |[a]| a.tanh()),
                    Op::Matmul => f.einsum("mk,kn->mn", [a, b]),
                    Op::ColumnMean => f.reduce("rc->c", a, Reduction::Mean),
                }?
            }
        });
    }
    Jit::new().build(f.returning(values.pop()))
}

fn main() -> Result<()> {
    let weights = Lazy::new(Array2::from_shape_fn((64, 32), |(i, j)| ((i * j) as f32).sin() / 8.0));
    let epsilon = Lazy::new(ndarray::arr0(1e-6));
    for round in 1..=3 {
        let start = std::time::Instant::now();
        let x = Lazy::new(Array2::from_shape_fn((500, 64), |(i, j)| {
            ((round * i + j * j) as f32).cos()
        }));
        let hidden = x.matmul(&weights).tanh();
        let centred = &hidden - &hidden.column_mean();
        let deviation = (&(&centred * &centred).column_mean() + &epsilon).sqrt();
        let normalised = (&centred / &deviation).eval()?;

        let (elapsed, kernels) = (start.elapsed(), KERNELS.len());
        println!("round {round}: {elapsed:.2?}, with {kernels} kernel in the cache");
        assert!(normalised.sum_axis(Axis(0)).iter().all(|total| total.abs() < 0.05));
    }
    Ok(())
}
