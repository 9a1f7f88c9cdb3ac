//! A program with its inputs, and the ways to run it.

use std::fmt;

use veclift::half::{bf16, f16};
use veclift::{Backend, ElementType, Jit, Kernel, Program, Tensor, View};

use super::pages::{Fenced, Side};
use crate::support::numbers;

/// The number types that programs compute with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub name: &'static str,
    pub element: ElementType,
}

impl Number {
    pub const F32: Number = Number { name: "f32", element: ElementType::F32 };
    pub const F64: Number = Number { name: "f64", element: ElementType::F64 };
    pub const F16: Number = Number { name: "f16", element: ElementType::F16 };
    pub const BF16: Number = Number { name: "bf16", element: ElementType::Bf16 };
    pub const I8: Number = Number { name: "i8", element: ElementType::I8 };
    pub const I16: Number = Number { name: "i16", element: ElementType::I16 };
    pub const I32: Number = Number { name: "i32", element: ElementType::I32 };
    pub const I64: Number = Number { name: "i64", element: ElementType::I64 };
    pub const INDEX: Number = Number { name: "index", element: ElementType::I64 };

    pub fn is_float(self) -> bool {
        self.element.is_float()
    }

    fn encode(self, value: i64) -> Vec<u8> {
        match self.element {
            ElementType::F64 => (value as f64).to_le_bytes().into(),
            ElementType::F32 => (value as f32).to_le_bytes().into(),
            ElementType::F16 => f16::from_f64(value as f64).to_le_bytes().into(),
            ElementType::Bf16 => bf16::from_f64(value as f64).to_le_bytes().into(),
            integer => value.to_le_bytes()[..integer.size()].into(),
        }
    }
}

/// An argument. Its buffer begins with its first element and ends with its last.
#[derive(Clone, Debug)]
pub struct Input {
    pub number: Number,
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// The whole buffer, gaps included.
    pub values: Vec<i64>,
}

impl Input {
    /// Holds whole numbers from `-bound` to `bound`.
    pub fn random(
        number: Number,
        shape: &[usize],
        strides: Vec<isize>,
        bound: i64,
        seed: u64,
    ) -> Input {
        let last = shape
            .iter()
            .zip(&strides)
            .map(|(&size, &stride)| size.saturating_sub(1) * stride as usize);
        let count = if shape.contains(&0) { 0 } else { last.sum::<usize>() + 1 };
        let mut rng = fastrand::Rng::with_seed(seed);
        let values = (0..count).map(|_| rng.i64(-bound..=bound)).collect();
        Input { number, shape: shape.into(), strides, values }
    }

    pub fn row_major(shape: &[usize]) -> Vec<isize> {
        (1..=shape.len()).map(|inner| shape[inner..].iter().product::<usize>() as isize).collect()
    }

    fn fenced(&self, side: Side) -> Fenced {
        Fenced::new(
            &self.values.iter().flat_map(|&value| self.number.encode(value)).collect::<Vec<_>>(),
            side,
        )
    }

    fn view<'a>(&self, memory: &'a mut Fenced) -> View<'a> {
        let data = memory.bytes().as_mut_ptr();
        // SAFETY: the memory holds every element, and the strides give each a place of its own.
        unsafe { View::from_raw_parts_mut(data, self.number.element, &self.shape, &self.strides) }
            .unwrap()
    }
}

/// A function `@kernel` with its arguments.
pub struct Case {
    pub text: String,
    pub inputs: Vec<Input>,
    /// A transform schedule, under which the function is tried as well.
    pub schedule: Option<String>,
    /// Relative. It is 0 where every value is a whole number that its type holds exactly.
    pub tolerance: f64,
    /// How many points its loop nests have.
    pub points: usize,
}

/// The results of a call, and then the whole buffer of each argument.
type Outputs = Vec<Tensor>;

/// Each starts from the program as it was written.
const PASSES: &[&[&str]] = &[
    &["canonicalize"],
    &["collapse"],
    &["fuse"],
    &["bufferize"],
    &["guard", "expand"],
    &["vectorize", "hoist"],
];

/// Beyond this, only the reference run is interpreted.
const MAX_POINTS_FOR_PASSES: usize = 4000;

impl Case {
    /// Compares the interpreter with itself after each pass, and with both back ends.
    pub fn check(&self, jit: &Jit, side: Side) -> Result<(), String> {
        let program = self.compile(jit, Backend::Interp)?;
        let expected = self.reference()?;
        for passes in PASSES.iter().filter(|_| self.points <= MAX_POINTS_FOR_PASSES) {
            let mut changed = program.clone();
            for pass in *passes {
                let found = changed.run_passes(&[pass]).and_then(|after| {
                    changed = after;
                    self.call(&changed.function("kernel")?, Side::End)
                });
                self.compare(found, &expected).map_err(|why| format!("after {pass}: {why}"))?;
            }
        }
        self.check_compiled(jit, side, &expected)?;
        self.check_schedule(jit, side, &expected).map_err(|why| format!("with the schedule: {why}"))
    }

    fn check_schedule(&self, jit: &Jit, side: Side, expected: &Outputs) -> Result<(), String> {
        let Some(schedule) = &self.schedule else { return Ok(()) };
        let program = self.compile(jit, Backend::Auto)?.schedule(schedule);
        match program.map_err(|error| error.to_string())?.function("kernel") {
            Ok(kernel) => match self.call(&kernel, side) {
                // Whether operands overlap may be known only in the call.
                Err(error) if error.message().contains("the schedule reorders this op") => Ok(()),
                outputs => self.compare(outputs, expected),
            },
            Err(error)
                if error.to_string().contains("schedule")
                    && !error.message().contains("internal") =>
            {
                Ok(())
            }
            Err(error) => Err(error.to_string()),
        }
    }

    pub fn reference(&self) -> Result<Outputs, String> {
        let kernel = self.compile(&Jit::new(), Backend::Interp)?.function("kernel");
        let outputs = kernel.and_then(|kernel| self.call(&kernel, Side::End));
        outputs.map_err(|error| format!("on the interpreter: {error}"))
    }

    pub fn check_compiled(&self, jit: &Jit, side: Side, expected: &Outputs) -> Result<(), String> {
        for backend in [Backend::Auto, Backend::Cranelift] {
            let kernel = self.compile(jit, backend)?.function("kernel");
            let checked = kernel
                .map_err(|error| error.to_string())
                .and_then(|kernel| self.check_kernel(&kernel, side, expected));
            checked.map_err(|why| format!("on {backend:?}: {why}"))?;
        }
        Ok(())
    }

    /// Calls a kernel with every argument and destination against an inaccessible page.
    pub fn check_kernel(
        &self,
        kernel: &Kernel,
        side: Side,
        expected: &Outputs,
    ) -> Result<(), String> {
        self.compare(self.call(kernel, side), expected)?;
        let found = self
            .call_into(side, expected, |arguments, results| kernel.call_into(arguments, results));
        self.compare(found, expected).map_err(|why| format!("into destinations: {why}"))
    }

    /// Runs a plan for these shapes, with its scratch memory against an inaccessible page too.
    pub fn check_plan(
        &self,
        kernel: &Kernel,
        side: Side,
        expected: &Outputs,
    ) -> Result<(), String> {
        let shapes: Vec<&[usize]> = self.inputs.iter().map(|input| &input.shape[..]).collect();
        let found = kernel.plan(&shapes).and_then(|plan| {
            let mut scratch =
                Fenced::new(&vec![0xa5; plan.scratch_layout().pad_to_align().size()], side);
            self.call_into(side, expected, |arguments, results| {
                plan.run(arguments, results, scratch.bytes(), &())
            })
        });
        self.compare(found, expected).map_err(|why| format!("as a plan: {why}"))
    }

    fn compile(&self, jit: &Jit, backend: Backend) -> Result<Program, String> {
        jit.clone().backend(backend).compile(&self.text).map_err(|error| error.to_string())
    }

    pub fn call(&self, kernel: &Kernel, side: Side) -> veclift::Result<Outputs> {
        self.with_arguments(side, |arguments| kernel.call(arguments))
    }

    fn call_into(
        &self,
        side: Side,
        expected: &Outputs,
        call: impl FnOnce(&mut [View], &mut [View]) -> veclift::Result<()>,
    ) -> veclift::Result<Outputs> {
        let results = &expected[..expected.len() - self.inputs.len()];
        let garbage = |result: &Tensor| Fenced::new(&vec![0x5a; result.as_bytes().len()], side);
        let mut memory: Vec<Fenced> = results.iter().map(garbage).collect();
        let views = memory.iter_mut().zip(results).map(|(memory, like)| {
            View::from_bytes_mut(memory.bytes(), like.element_type(), like.shape())
        });
        let mut views = views.collect::<Result<Vec<_>, _>>()?;
        self.with_arguments(side, |arguments| {
            call(arguments, &mut views)?;
            Ok(views.iter().map(View::to_tensor).collect::<Result<_, _>>()?)
        })
    }

    fn with_arguments(
        &self,
        side: Side,
        call: impl FnOnce(&mut [View]) -> veclift::Result<Outputs>,
    ) -> veclift::Result<Outputs> {
        let mut memory: Vec<Fenced> = self.inputs.iter().map(|input| input.fenced(side)).collect();
        let views = self.inputs.iter().zip(&mut memory).map(|(input, memory)| input.view(memory));
        let mut outputs = call(&mut views.collect::<Vec<_>>())?;
        for (input, memory) in self.inputs.iter().zip(&mut memory) {
            outputs.push(Tensor::from_bytes(
                memory.bytes(),
                input.number.element,
                &[input.values.len()],
            )?);
        }
        Ok(outputs)
    }

    fn compare(&self, found: veclift::Result<Outputs>, expected: &Outputs) -> Result<(), String> {
        let found = found.map_err(|error| error.to_string())?;
        let results = expected.len() - self.inputs.len();
        for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
            let name = match position.checked_sub(results) {
                Some(argument) => format!("the buffer of argument {argument}"),
                None => format!("result {position}"),
            };
            if found.shape() != expected.shape() {
                return Err(format!(
                    "{name} has shape {:?}, not {:?}",
                    found.shape(),
                    expected.shape()
                ));
            }
            let is_float = expected.element_type().is_float();
            let tolerance = if is_float { self.tolerance } else { 0.0 };
            let differs = |(_, (a, b)): &(usize, (f64, f64))| {
                a != b
                    && !((a - b).abs() <= tolerance * b.abs().max(1.0) || a.is_nan() && b.is_nan())
            };
            if let Some((at, (a, b))) =
                numbers(found).into_iter().zip(numbers(expected)).enumerate().find(differs)
            {
                return Err(format!("element {at} of {name} is {a}, not {b}"));
            }
            if !is_float && found.as_bytes() != expected.as_bytes() {
                return Err(format!("{name} differs in its low bits"));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "//")?;
        for Input { number, shape, values, .. } in &self.inputs {
            let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
            match values[..] {
                [value] if shape.is_empty() => write!(f, " --input {}={value}", number.name)?,
                _ => write!(f, " --input {sizes}{}=random", number.name)?,
            }
        }
        for (position, input) in self.inputs.iter().enumerate() {
            if input.strides != Input::row_major(&input.shape) {
                write!(f, "\n// argument {position} has strides {:?}", input.strides)?;
            }
        }
        write!(f, "\n{}{}", self.text, self.schedule.as_deref().unwrap_or_default())
    }
}
