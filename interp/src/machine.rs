//! The state of one call, and the walk through blocks.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::{
    AffineMap, Block, DYNAMIC, Mixed, Module, Name, Number, Op, OpId, Shape, Type, Value,
};

use crate::fault::{Fault, Outcome, ensure, fail};
use crate::host::Host;
use crate::liveness::Liveness;
use crate::memory::Memory;
use crate::view::View;

/// What a value holds. Vectors and tensors are copied when they are updated while shared.
#[derive(Clone)]
pub(crate) enum Datum {
    Number(Number),
    Array(Rc<View>),
}

pub(crate) type Datums = SmallVec<[Datum; 2]>;

impl From<Number> for Datum {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<i64> for Datum {
    fn from(index: i64) -> Self {
        Self::Number(Number::index(index))
    }
}

impl From<View> for Datum {
    fn from(view: View) -> Self {
        Self::Array(Rc::new(view))
    }
}

impl Datum {
    pub fn number(&self) -> Outcome<Number> {
        if let Self::Number(number) = self { Ok(*number) } else { fail!("expected a scalar") }
    }

    pub fn array(&self) -> Outcome<&Rc<View>> {
        if let Self::Array(view) = self { Ok(view) } else { fail!("expected an array") }
    }

    /// A lane of an array. A scalar is the same in every lane.
    pub fn lane(&self, index: &[i64]) -> Number {
        match self {
            Self::Number(number) => *number,
            Self::Array(view) => view.at(index),
        }
    }
}

pub(crate) struct Machine<'m> {
    pub module: &'m Module,
    pub memory: Memory,
    pub strict_fp: bool,
    pub host: RefCell<&'m mut dyn Host>,
    pub symbols: FxHashMap<Name, OpId>,
    pub globals: FxHashMap<Name, View>,
    /// The functions that are running.
    pub callers: Vec<OpId>,
    /// The point of the innermost structured op.
    pub point: Shape,
    /// The mask of the `vector.mask` that is running.
    pub mask: Option<Rc<View>>,
    /// By the number of the value.
    pub values: Vec<Option<Datum>>,
    liveness: Liveness,
    stack_start: usize,
    stack_limit: usize,
}

/// Running.
impl<'m> Machine<'m> {
    pub fn new(
        module: &'m Module,
        memory_limit: usize,
        stack_limit: usize,
        host: &'m mut dyn Host,
    ) -> Self {
        Self {
            module,
            memory: Memory::new(memory_limit),
            strict_fp: false,
            host: RefCell::new(host),
            symbols: module.symbols(),
            globals: FxHashMap::default(),
            callers: Vec::new(),
            point: Shape::new(),
            mask: None,
            values: vec![None; module.value_count()],
            liveness: Liveness::new(module),
            stack_start: stack_address(),
            stack_limit,
        }
    }

    /// Runs a region of `op`, and gives the operands of the terminator that leaves it.
    pub fn run_region(&mut self, op: OpId, region: usize, arguments: Datums) -> Outcome<Datums> {
        let Some(mut block) = self.module.entry_block(op, region) else { return Ok(Datums::new()) };
        let mut arguments = arguments;
        loop {
            self.define(self.module.arguments(block), arguments);
            let terminator = self.run_block(block)?;
            let Some(successor) = self.successor(terminator)? else {
                return self.take_all(terminator, self.module.operands(terminator));
            };
            (block, arguments) =
                (successor.block, self.take_all(terminator, &successor.arguments)?);
        }
    }

    /// Runs every op of a block but the terminator, and returns that.
    pub fn run_block(&mut self, block: Block) -> Outcome<OpId> {
        self.run_watched_block(block, |_, _| Ok(()))
    }

    /// The same, with a call of `watch` before each op.
    pub fn run_watched_block(
        &mut self,
        block: Block,
        mut watch: impl FnMut(&Self, OpId) -> Outcome,
    ) -> Outcome<OpId> {
        let Some(mut op) = self.module.first_op(block) else { fail!("a block is empty") };
        while let Some(next) = self.module.next(op) {
            if let Err(fault) = watch(self, op).and_then(|()| self.run_op(op)) {
                return Err(fault.at(self.module.span(op)));
            }
            for value in self.liveness.dying(op) {
                self.values[value.as_u32() as usize] = None;
            }
            op = next;
        }
        Ok(op)
    }

    fn run_op(&mut self, op: OpId) -> Outcome {
        let (fields, results) = (self.module.op(op), self.module.results(op));
        if let (Op::Arith(arith), &[result]) = (fields, results)
            && let Type::Scalar(ty) = self.module.ty(result)
        {
            // Most ops that run are these, so they skip the lists.
            let number = self.scalar_arith(arith, *ty)?;
            self.set(result, Datum::Number(number));
            return Ok(());
        }
        let datums = self.evaluate(op)?;
        self.define(results, datums);
        Ok(())
    }

    pub fn ensure_stack(&self) -> Outcome {
        let (used, depth) = (self.stack_start.abs_diff(stack_address()), self.callers.len());
        ensure!(used < self.stack_limit, "calls nest {depth} deep, past the limit of the stack");
        Ok(())
    }
}

fn stack_address() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// Values.
impl<'m> Machine<'m> {
    pub fn set(&mut self, value: Value, datum: Datum) {
        self.values[value.as_u32() as usize] = Some(datum);
    }

    pub fn define(&mut self, values: &[Value], datums: Datums) {
        for (&value, datum) in values.iter().zip(datums) {
            if self.module.is_used(value) {
                self.set(value, datum);
            }
        }
    }

    pub fn get(&self, value: Value) -> Outcome<&Datum> {
        match &self.values[value.as_u32() as usize] {
            Some(datum) => Ok(datum),
            None => fail!("a value is used before it is defined"),
        }
    }

    /// An operand of `op`, which is forgotten if this is its last use.
    pub fn take(&mut self, op: OpId, value: Value) -> Outcome<Datum> {
        let datum = self.get(value)?.clone();
        if matches!(datum, Datum::Array(_)) && self.liveness.consumes(op, value) {
            self.values[value.as_u32() as usize] = None;
        }
        Ok(datum)
    }

    pub fn take_all(&mut self, op: OpId, values: &[Value]) -> Outcome<Datums> {
        values.iter().map(|&value| self.take(op, value)).collect()
    }

    /// The array that `op` writes: a memref itself, or an unshared tensor or vector.
    pub fn destination(&mut self, op: OpId, value: Value) -> Outcome<View> {
        let view = self.take(op, value)?.array()?.clone();
        if !self.module.ty(value).is_memref() {
            return self.memory.unshared(view);
        }
        if !view.is_empty() {
            view.ensure_writable()?;
        }
        Ok(Rc::unwrap_or_clone(view))
    }

    pub fn array(&self, value: Value) -> Outcome<Rc<View>> {
        self.get(value)?.array().cloned()
    }

    pub fn optional_array(&self, value: Option<Value>) -> Outcome<Option<Rc<View>>> {
        value.map(|value| self.array(value)).transpose()
    }

    pub fn number(&self, value: Value) -> Outcome<Number> {
        self.get(value)?.number()
    }

    pub fn is_true(&self, value: Value) -> Outcome<bool> {
        Ok(self.number(value)?.bits() != 0)
    }

    pub fn index(&self, index: impl Into<Mixed>) -> Outcome<i64> {
        match index.into() {
            Mixed::Static(number) => Ok(number),
            Mixed::Dynamic(value) => Ok(self.number(value)?.signed()),
        }
    }

    pub fn indices(&self, indices: &[impl Into<Mixed> + Copy]) -> Outcome<Shape> {
        indices.iter().map(|&index| self.index(index)).collect()
    }

    pub fn apply_map(&self, map: &AffineMap, operands: &[Value]) -> Outcome<Shape> {
        map.evaluate(&self.indices(operands)?).ok_or_else(bad_divisor)
    }

    pub fn result_type(&self, op: OpId) -> &'m Type {
        self.module.ty(self.module.result(op))
    }

    /// The shape of `op`'s result, given its dynamic sizes.
    pub fn result_shape(&self, op: OpId, dynamic: &[Value]) -> Outcome<Shape> {
        Ok(fill_dynamic(self.result_type(op).shape(), &mut self.indices(dynamic)?.into_iter()))
    }
}

pub(crate) fn bad_divisor() -> Fault {
    Fault::new("a divisor in an affine expression must be positive")
}

/// Replaces each dynamic entry with the next of `values`.
pub(crate) fn fill_dynamic(entries: &[i64], values: &mut impl Iterator<Item = i64>) -> Shape {
    let fill = |&entry| if entry == DYNAMIC { values.next() } else { Some(entry) };
    entries.iter().map(fill).map(|entry| entry.unwrap_or(DYNAMIC)).collect()
}
