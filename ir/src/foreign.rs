//! An op of a front end's dialect, as the text gave it: what to ask of it before it is translated.

use crate::dialect::Group;
use crate::dialect::builtin::Opaque;
pub use crate::verify::ensure;
use crate::*;

/// A copy of an [`Opaque`] op's parts, which lasts while the module changes.
pub struct ForeignOp {
    pub name: Name,
    pub span: Span,
    pub operands: Values,
    pub results: Values,
    /// The types of the operands.
    pub inputs: Vec<Type>,
    /// The types of the results.
    pub outputs: Vec<Type>,
    /// The only block of each.
    pub regions: Vec<Block>,
    /// With the properties among them.
    pub attributes: Attributes,
}

/// What a front end's custom form is read into.
pub fn opaque(name: &str, operands: &[Value]) -> Op {
    let (successors, properties) = Default::default();
    Opaque { name: name.into(), operands: operands.into(), successors, properties }.into()
}

impl ForeignOp {
    /// Each region must be one block that ends in the op named `terminator`.
    pub fn read(module: &Module, op: OpId, terminator: &str) -> Result<Self> {
        let opaque = module.get::<Opaque>(op).expect("an op of a front end");
        let mut this = Self {
            name: opaque.name.clone(),
            span: module.span(op),
            operands: opaque.operands.clone(),
            results: module.results(op).into(),
            inputs: module.types(&opaque.operands),
            outputs: module.types(module.results(op)),
            regions: module.blocks(op).collect(),
            attributes: opaque.properties.clone(),
        };
        for (key, value) in module.attributes(op).iter() {
            this.attributes.set(key.clone(), value.clone());
        }
        let is_plain = module.regions(op).iter().all(|region| region.len() == 1);
        ensure!(
            this,
            is_plain && opaque.successors.is_empty(),
            "expected one block in each region"
        );
        for &block in &this.regions {
            let end = module.last_op(block).map(|last| module.op(last).name());
            ensure!(this, end == Some(terminator), "expected `{terminator}` in a region");
        }
        Ok(this)
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(self.span, format!("`{}`: {message}", self.name))
    }

    /// The shape of an operand.
    pub fn shape(&self, operand: usize) -> &[i64] {
        self.inputs[operand].shape()
    }

    pub fn expect_count(&self, what: &str, found: usize, expected: usize) -> Result<()> {
        ensure!(self, found == expected, "expected {expected} {what}, found {found}");
        Ok(())
    }

    pub fn expect_type(&self, found: &Type, expected: &Type) -> Result<()> {
        ensure!(self, found == expected, "expected `{expected}`, found `{found}`");
        Ok(())
    }

    pub fn expect_types(&self, what: &str, found: &[Type], expected: &[Type]) -> Result<()> {
        self.expect_count(what, found.len(), expected.len())?;
        found.iter().zip(expected).try_for_each(|(found, ty)| self.expect_type(found, ty))
    }

    /// Checks an inferred shape before anything of that shape is built.
    pub fn expect_result_shape(&self, result: usize, shape: &[i64]) -> Result<()> {
        let stated = &self.outputs[result];
        ensure!(self, stated.shape() == shape, "expected the shape {shape:?}, found `{stated}`");
        Ok(())
    }

    /// Checks what a region takes and gives.
    pub fn expect_region(
        &self,
        module: &Module,
        region: usize,
        inputs: &[Type],
        outputs: &[Type],
    ) -> Result<()> {
        let block = self.regions[region];
        self.expect_types("region arguments", &module.types(module.arguments(block)), inputs)?;
        self.expect_types("returned values", &module.types(module.yielded(block)), outputs)
    }

    /// A list of integers, flattened. One that is left out is empty. No entry is larger than a
    /// tensor can be, so a few may be added without overflow.
    pub fn ints(&self, key: &str) -> Result<Shape> {
        let mut all = Shape::new();
        if let Some(attribute) = self.attributes.get(key) {
            let read = integers(attribute, &mut all);
            ensure!(self, read.is_some(), "expected a short list of integers as `{key}`");
        }
        let limit = limits::MAX_BUFFER_BYTES;
        let fits = all.iter().all(|number| (-limit..=limit).contains(number));
        ensure!(self, fits, "`{key}` is past the limit of {limit}");
        Ok(all)
    }

    /// A list of exactly `count` integers.
    pub fn ints_of(&self, key: &str, count: usize) -> Result<Shape> {
        let all = self.ints(key)?;
        ensure!(
            self,
            all.len() == count,
            "expected {count} entries in `{key}`, found {}",
            all.len()
        );
        Ok(all)
    }

    /// The same, with `default` everywhere if it is left out.
    pub fn ints_or(&self, key: &str, count: usize, default: i64) -> Result<Shape> {
        match self.attributes.get(key) {
            Some(_) => self.ints_of(key, count),
            None => Ok(Shape::from_elem(default, count)),
        }
    }

    pub fn int(&self, key: &str) -> Result<i64> {
        ensure!(self, self.attributes.get(key).is_some(), "expected the attribute `{key}`");
        self.int_or(key, 0)
    }

    pub fn int_or(&self, key: &str, default: i64) -> Result<i64> {
        Ok(self.ints_or(key, 1, default)?[0])
    }

    /// A boolean, which is false if it is left out.
    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.int_or(key, 0)? != 0)
    }

    /// Distinct dimensions below `rank`.
    pub fn dims(&self, key: &str, rank: usize) -> Result<Group> {
        let mut dims = Group::new();
        for dim in self.ints(key)? {
            let is_valid = (0..rank as i64).contains(&dim);
            ensure!(self, is_valid, "expected dimensions below {rank} in `{key}`, found {dim}");
            ensure!(self, !dims.contains(&(dim as usize)), "`{key}` has dimension {dim} twice");
            dims.push(dim as usize);
        }
        Ok(dims)
    }

    /// One dimension below `rank`.
    pub fn dim(&self, key: &str, rank: usize) -> Result<usize> {
        self.int(key)?;
        Ok(self.dims(key, rank)?[0])
    }

    /// A string, or an enumerator such as `LT`.
    pub fn keyword(&self, key: &str) -> Result<&str> {
        let keyword = self.attributes.get(key).and_then(Attribute::as_keyword);
        keyword.ok_or_else(|| self.error(format!("expected the attribute `{key}`")))
    }
}

/// The integers or booleans of a list in any spelling, row by row. None is longer than a few ranks.
fn integers(attribute: &Attribute, all: &mut Shape) -> Option<()> {
    let mut add = |number: Number| {
        (number.ty().is_integer() && all.len() < 4 * limits::MAX_RANK).then(|| {
            all.push(if number.ty() == Scalar::I1 { number.bits() as i64 } else { number.signed() })
        })
    };
    match attribute {
        Attribute::Number(number) => add(*number),
        Attribute::DenseArray(_, numbers) => numbers.iter().copied().try_for_each(add),
        Attribute::Dense(dense) if dense.ty().element().is_scalar() => {
            dense.iter().try_for_each(add)
        }
        Attribute::Array(items) => items.iter().try_for_each(|item| integers(item, all)),
        _ => None,
    }
}
