//! A compiled function, and the ways to call it.

mod derive;
mod errors;
mod globals;
mod interpret;
mod native;
mod plan;
mod profile;
mod results;
pub(crate) mod signature;
mod sizes;
mod variants;
mod weights;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use veclift_ir::OpId;
use veclift_runtime::{CallError, Delivery, Failure, Lent, Operand, Signature, insulated};

pub use plan::Plan;
pub use results::Results;
pub use signature::Parameter;

use crate::contain::contained;
use crate::{Argument, Arguments, Backend, Program, Report, Result, Tensor, View};
use derive::Derived;
use interpret::Interpreted;
use native::Native;
use variants::Variants;
use weights::LeftOut;

/// A compiled function. Any number of threads may call it at once, and clones share the code,
/// which is freed with the last of them.
///
/// ```
/// use ndarray::{Array1, array};
///
/// let kernel = veclift::Jit::new().compile(
///     "func.func @square(%x: tensor<?xf32>) -> tensor<?xf32> {
///        %y = arith.mulf %x, %x : tensor<?xf32>
///        return %y : tensor<?xf32>
///      }",
/// )?.function("square")?;
///
/// let squares: Array1<f32> = kernel.call(&array![1.0f32, 2.0, 3.0])?;
/// assert_eq!(squares, array![1.0, 4.0, 9.0]);
///
/// let mut out = [0.0f32; 2];
/// kernel.call_into(&[4.0f32, 5.0], &mut out)?;
/// assert_eq!(out, [16.0, 25.0]);
///
/// let error = kernel.call_into(&[4.0f64, 5.0], &mut out).unwrap_err();
/// assert_eq!(error.message(), "argument 0 of @square: expected ?xf32, found 2xf64");
/// # Ok::<(), veclift::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel(Arc<Inner>);

struct Inner {
    engine: Engine,
    /// What the kernel was compiled from, but for the constants that are `left_out`.
    program: Program,
    left_out: LeftOut,
    entry: OpId,
    /// The declared types, with the results' sizes as far as the compiler knows them.
    signature: Signature,
    variants: Variants,
    times: Vec<(&'static str, Duration)>,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost every call a load")]
enum Engine {
    Native(Native),
    Interpreted(Box<Interpreted>),
}

impl Kernel {
    pub(crate) fn compile(program: Program, entry: OpId) -> Result<Kernel> {
        contained(|| Kernel::new(program, entry))
    }

    fn new(mut program: Program, entry: OpId) -> Result<Kernel> {
        let declared = signature::of_entry(&program.module, entry, &program.jit);
        let mut signature = declared.map_err(|diagnostic| program.fault(diagnostic))?;
        let mut times = program.times.clone();
        let mut left_out = LeftOut::default();
        let engine = if program.jit.backend == Backend::Interp {
            Engine::Interpreted(Box::new(Interpreted::new(&program, entry)?))
        } else {
            let module = native::optimise(&program, entry, &mut times)?;
            let native = Native::new(&program, &module, entry, &mut signature, &mut times)?;
            left_out = LeftOut::take(&mut program, native.compiled.constants());
            Engine::Native(native)
        };
        Ok(Kernel(Arc::new(Inner {
            engine,
            program,
            left_out,
            entry,
            signature,
            variants: Variants::on_demand(),
            times,
        })))
    }

    /// Calls the kernel, and returns its results in new arrays.
    ///
    /// Arrays may have any strides. Row-major ones are used where they are. So are large transposed
    /// tensors, for which the first such call compiles a variant. The rest are copied.
    pub fn call<R: Results>(&self, arguments: impl Arguments) -> Result<R> {
        R::check(&self.0.signature.results)
            .map_err(|why| self.misuse(format!("@{}: {why}", self.name())))?;
        let delivery = if R::AS_VECS { Delivery::Vecs } else { Delivery::Tensors };
        let tensors =
            Operand::with_all(arguments, |arguments| self.dispatch(arguments, delivery, None))?;
        Ok(R::convert(tensors)?)
    }

    /// Calls the kernel, and writes its results into `destinations`, which must have their shapes.
    ///
    /// With row-major arrays this costs nanoseconds, and allocates nothing once a first call
    /// has sized the kernel's scratch memory. After a failed call, the destinations and the written
    /// arguments hold unspecified values.
    #[inline]
    pub fn call_into(&self, arguments: impl Arguments, destinations: impl Arguments) -> Result<()> {
        self.call_with(arguments, destinations, None)
    }

    #[inline(always)]
    fn call_with(
        &self,
        arguments: impl Arguments,
        destinations: impl Arguments,
        mut lent: Option<&mut Lent>,
    ) -> Result<()> {
        Operand::with_all(
            arguments,
            #[inline(always)]
            |arguments| {
                Operand::with_all(
                    destinations,
                    #[inline(always)]
                    |destinations| {
                        if let Engine::Native(native) = &self.0.engine
                            && let Some(outcome) = native.executable.call_fixed(
                                arguments,
                                destinations,
                                lent.as_deref_mut(),
                            )
                        {
                            return outcome.map_err(|error| self.explain(*error, arguments));
                        }
                        self.dispatch(arguments, Delivery::Into(destinations), lent).map(drop)
                    },
                )
            },
        )
    }

    #[inline(never)]
    fn dispatch(
        &self,
        arguments: &mut [Operand],
        delivery: Delivery,
        lent: Option<&mut Lent>,
    ) -> Result<Vec<Tensor>> {
        let stack = match &self.0.engine {
            Engine::Native(native) => native.executable.stack(),
            Engine::Interpreted(_) => interpret::STACK,
        };
        insulated(stack, || self.call_engine(arguments, delivery, lent)).unwrap_or_else(|why| {
            Err(self.explain(CallError::Failed(Failure::of_call(why.to_string())), &mut []))
        })
    }

    #[inline]
    fn call_engine(
        &self,
        arguments: &mut [Operand],
        mut delivery: Delivery,
        mut lent: Option<&mut Lent>,
    ) -> Result<Vec<Tensor>> {
        let executable = match &self.0.engine {
            Engine::Interpreted(engine) => return engine.call(self, arguments, delivery),
            Engine::Native(native) => &native.executable,
        };
        let outcome = match executable.call_direct(arguments, &mut delivery, lent.as_deref_mut()) {
            Some(outcome) => outcome,
            // A planned call must not compile.
            None => match lent.is_none().then(|| self.variant_for(arguments)).flatten() {
                Some(variant) => return variant.call(self, arguments, delivery),
                None => executable.call(arguments, delivery, lent),
            },
        };
        outcome.map_err(|error| self.explain(*error, arguments))
    }

    /// Compiles the same function for arguments of exactly these shapes. A scalar's is `&[]`.
    ///
    /// ```
    /// # let text = "func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
    /// #   %y = math.exp %x : tensor<?x?xf32>
    /// #   return %y : tensor<?x?xf32> }";
    /// # let dynamic = veclift::Jit::new().compile(text)?.function("f")?;
    /// let fixed = dynamic.specialize(&[&[8, 8]])?;
    /// assert_eq!(fixed.arguments()[0].to_string(), "tensor<8x8xf32>");
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn specialize(&self, shapes: &[&[usize]]) -> Result<Kernel> {
        self.check_shapes(shapes)?;
        let parameters = self.0.signature.arguments.iter().zip(shapes).enumerate();
        let changed: Vec<_> =
            parameters.filter(|(_, (parameter, _))| !parameter.is_static()).collect();
        if changed.is_empty() {
            return Ok(self.clone());
        }
        self.derive(|derived| {
            changed.iter().for_each(|&(index, (_, shape))| derived.fix_shape(index, shape));
            Ok(())
        })
    }

    /// Compiles the same function with one argument as a constant, such as a layer's weights. The
    /// value is copied and packed now, and the later arguments move up by one.
    ///
    /// ```
    /// # let text = "func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
    /// #   %z = arith.addf %x, %y : tensor<?xf32>
    /// #   return %z : tensor<?xf32> }";
    /// # let add = veclift::Jit::new().compile(text)?.function("f")?;
    /// let add_bias = add.bind(1, &[10.0f32, 20.0])?;
    /// assert_eq!(add_bias.call::<Vec<f32>>(&[1.0f32, 2.0])?, [11.0, 22.0]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn bind(&self, index: usize, mut value: impl Argument) -> Result<Kernel> {
        self.bind_operands(vec![(index, Operand::of(&mut value))])
    }

    /// Like [`bind`](Self::bind), for several arguments in one compilation.
    ///
    /// ```
    /// # use veclift::{Function, Jit, View};
    /// let mut f = Function::new("line");
    /// let inputs = [(); 3].map(|()| f.input::<i32>(["n"]));
    /// let y = f.elementwise(inputs, |[slope, x, offset]| slope * x + offset)?;
    /// let constants = [(0, View::new(&[2, 3], &[2])?), (2, View::new(&[1, 0], &[2])?)];
    /// let line = Jit::new().build(f.returning([y]))?.bind_all(constants)?;
    /// assert_eq!(line.call::<Vec<i32>>(&[10, 10])?, [21, 30]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn bind_all<'a>(
        &self,
        values: impl IntoIterator<Item = (usize, View<'a>)>,
    ) -> Result<Kernel> {
        let mut values: Vec<_> = values.into_iter().collect();
        self.bind_operands(
            values.iter_mut().map(|(index, view)| (*index, Operand::of(view))).collect(),
        )
    }

    fn bind_operands(&self, mut values: Vec<(usize, Operand)>) -> Result<Kernel> {
        // Removing the last first keeps the other indices right.
        values.sort_by_key(|&(index, _)| std::cmp::Reverse(index));
        if let Some(pair) = values.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(self.bad_argument(pair[0].0, "it is bound twice"));
        }
        self.derive(|derived| {
            for (index, value) in values {
                derived.bind(index, &self.constant_for(index, value)?);
            }
            Ok(())
        })
    }

    fn derive(&self, change: impl FnOnce(&mut Derived) -> Result<()>) -> Result<Kernel> {
        contained(|| {
            let mut derived = Derived::new(&self.whole_program(), self.0.entry);
            change(&mut derived)?;
            let (program, entry) = derived.finish();
            Kernel::new(program, entry)
        })
    }

    /// The function's name, without the `@`.
    pub fn name(&self) -> &str {
        &self.declaration().name
    }

    /// The types of the arguments.
    pub fn arguments(&self) -> Vec<Parameter> {
        Parameter::list(&self.declaration().ty.inputs, &self.0.signature.arguments)
    }

    /// The types of the results. Their shapes include the sizes that the compiler has worked out.
    pub fn results(&self) -> Vec<Parameter> {
        Parameter::list(&self.declaration().ty.results, &self.0.signature.results)
    }

    /// How long each stage of compilation took, in order.
    pub fn compile_times(&self) -> &[(&'static str, Duration)] {
        &self.0.times
    }

    /// The name and the machine code of each generated function. The interpreter has none.
    pub fn machine_code(&self) -> Vec<(&str, &[u8])> {
        let Engine::Native(Native { compiled, .. }) = &self.0.engine else { return Vec::new() };
        compiled
            .functions
            .iter()
            .map(|function| (&*function.name, compiled.code(function)))
            .collect()
    }

    /// What the compiler did to this function and why. It compiles the function again to find out.
    pub fn report(&self) -> Result<Report> {
        contained(|| Report::new(&self.whole_program(), self.0.entry))
    }

    /// What the kernel was compiled from, to compile it again.
    fn whole_program(&self) -> Program {
        self.0.left_out.put_back(&self.0.program)
    }

    fn declaration(&self) -> &veclift_ir::dialect::func::Func {
        signature::function(&self.0.program.module, self.0.entry)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |all: Vec<Parameter>| {
            all.iter().map(Parameter::to_string).collect::<Vec<_>>().join(", ")
        };
        write!(
            f,
            "Kernel(@{}({}) -> ({}))",
            self.name(),
            list(self.arguments()),
            list(self.results())
        )
    }
}
