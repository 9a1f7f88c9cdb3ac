//! `linalg.generic`, which every computing step of the builder becomes.

use std::cell::RefCell;
use std::panic::Location as Caller;

use indexmap::IndexMap;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::linalg::{self, Structured};
use veclift_ir::dialect::{IteratorKind, tensor};
use veclift_ir::limits::MAX_RANK;
use veclift_ir::{self as ir, Number, Scalar, Type};

use super::expr::{Body, Build};
use super::size::{Extent, Size};
use super::spec::{self, Spec, Subscripts};
use super::{Array, Dim, Expr, Function, Value, scalar_type};
use crate::{Element, ElementType, Result};

/// The loops around the closure of [`Function::generic`].
#[derive(Clone, Copy)]
pub struct Loops<'b> {
    body: &'b dyn Build,
    letters: &'b [char],
}

impl<'b> Loops<'b> {
    /// The position along a letter's loop, as an `i64`.
    #[track_caller]
    pub fn index(self, letter: char) -> Expr<'b> {
        let dim = self.letters.iter().position(|&other| other == letter);
        if dim.is_none() {
            self.body.refuse(Caller::caller(), format!("there is no loop `{letter}`"));
        }
        let value = self.body.build(Caller::caller(), &mut |rw| {
            let position = rw.value(linalg::Index { dim: dim.unwrap_or(0) }, Type::INDEX);
            rw.cast(ArithOp::IndexCast, position, Scalar::I64)
        });
        Expr::new(self.body, value, ElementType::I64)
    }

    /// The position along each of these loops, as an `index`.
    pub(super) fn positions(self, rw: &mut ir::Rewriter, letters: &[char]) -> ir::Values {
        let dims = letters
            .iter()
            .filter_map(|letter| self.letters.iter().position(|other| other == letter));
        dims.map(|dim| rw.value(linalg::Index { dim }, Type::INDEX)).collect()
    }

    /// An element of an array that is not an operand.
    pub(super) fn read(
        self,
        array: &Array,
        mut indices: impl FnMut(&mut ir::Rewriter) -> ir::Values,
        caller: &'static Caller,
    ) -> Expr<'b> {
        let value = self.body.build(caller, &mut |rw| {
            let indices = indices(rw);
            rw.value(
                tensor::Extract { source: array.value, indices },
                scalar_type(array.element).into(),
            )
        });
        Expr::new(self.body, value, array.element)
    }
}

/// An array, and how the loops index it.
pub(super) type Operand = (Array, Subscripts);

/// The extent of each letter.
pub(super) type Extents = IndexMap<char, Extent>;

impl Function {
    /// Computes each element of a new array from one element of each operand.
    ///
    /// `spec` is as for [`einsum`](Self::einsum), but the output has every letter: an operand that
    /// lacks one is broadcast along it.
    ///
    /// ```
    /// # use {ndarray::{Array2, array}, veclift::{Function, Jit}};
    /// let mut f = Function::new("distances");
    /// let (a, b) = (f.input::<i32>(["m"]), f.input::<i32>(["n"]));
    /// let d = f.map("m,n->mn", [a, b], |[a, b]| (a - b).abs())?;
    /// let d: Array2<i32> = Jit::new().build(f.returning([d]))?.call((&[1, 5], &[0, 2, 9]))?;
    /// assert_eq!(d, array![[1, 1, 8], [5, 3, 4]]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn map<const N: usize>(
        &mut self,
        spec: &str,
        operands: [Value; N],
        element: impl for<'b> FnOnce([Expr<'b>; N]) -> Expr<'b>,
    ) -> Result<Value> {
        self.enter();
        let (inputs, parsed) = self.operands(spec, operands)?;
        let output = parsed.plain_output().map_err(|why| self.bad_spec(spec, &why))?;
        if let Some(lost) = parsed.loops().into_iter().find(|letter| !output.contains(letter)) {
            return Err(self.bad_spec(
                spec,
                &format!("the output lacks {}; `reduce` removes dimensions", spec::show(lost)),
            ));
        }
        self.require_plain(spec, &inputs)?;
        let extents = self.extents(&inputs).map_err(|why| self.bad_spec(spec, &why))?;
        let result = self.tabulate(&inputs, &output, &extents, |elements, _| {
            element(std::array::from_fn(|i| elements[i]))
        })?;
        Ok(self.publish(result))
    }

    /// A [`map`](Self::map) whose operands are aligned at their last dimensions. One of lower rank
    /// is broadcast; a dimension of size 1 is not.
    #[track_caller]
    pub fn elementwise<const N: usize>(
        &mut self,
        operands: [Value; N],
        element: impl for<'b> FnOnce([Expr<'b>; N]) -> Expr<'b>,
    ) -> Result<Value> {
        self.map(&(["..."; N].join(",") + "->..."), operands, element)
    }

    /// Converts each element, as [`Expr::cast`] does.
    #[track_caller]
    pub fn cast<T: Element>(&mut self, array: Value) -> Result<Value> {
        self.elementwise([array], |[element]| element.cast::<T>())
    }

    /// An array with one value everywhere. A named dimension must be some input's.
    #[track_caller]
    pub fn full<T: Element>(
        &mut self,
        dims: impl IntoIterator<Item: Into<Dim>>,
        value: T,
    ) -> Result<Value> {
        self.enter();
        let extents =
            dims.into_iter().map(|dim| self.resolve(dim.into().0)).collect::<Result<Vec<_>>>()?;
        let bits = veclift_runtime::Operand::of(&mut { value }).bits(&[]).unwrap_or_default();
        let array =
            self.filled(&extents, T::TYPE, Number::from_bits(scalar_type(T::TYPE), bits))?;
        Ok(self.publish(array))
    }

    /// Any loop nest: the fully general `linalg.generic`.
    ///
    /// `spec` indexes the inputs and, after `->`, the outputs. An index is a letter, or a sum in
    /// parentheses such as `(2h+p)`; every letter must appear alone somewhere, which gives its
    /// extent. The outputs start as `initial`. At each point `body` gets an element of every input
    /// and of every output, and returns the outputs' new elements. A letter that an output lacks is a
    /// reduction. Its order may change where the body is a sum, a product, a minimum or a maximum.
    ///
    /// ```
    /// # use veclift::{Function, Jit};
    /// // The maximum of each window of 3, with a stride of 2.
    /// let mut f = Function::new("pool");
    /// let (x, window, lowest) = (f.input::<i32>([7]), f.full([3], 0)?, f.full([3], i32::MIN)?);
    /// let pooled = f.generic("(2i+w),w->i", &[x, window], &[lowest], |inputs, outputs, _loops| {
    ///     vec![outputs[0].max(inputs[0])]
    /// })?;
    /// let kernel = Jit::new().build(f.returning(pooled))?;
    /// assert_eq!(kernel.call::<Vec<i32>>(&[1, 5, 2, 0, 3, 9, 4])?, [5, 3, 9]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn generic(
        &mut self,
        spec: &str,
        inputs: &[Value],
        initial: &[Value],
        body: impl for<'b> FnOnce(&[Expr<'b>], &[Expr<'b>], Loops<'b>) -> Vec<Expr<'b>>,
    ) -> Result<Vec<Value>> {
        self.enter();
        let (inputs, parsed) = self.operands(spec, inputs.iter().copied())?;
        let initial = self.arrays(initial.iter().copied())?;
        let (named, given) = (
            Vec::from_iter(parsed.outputs.iter().map(Vec::len)),
            Vec::from_iter(initial.iter().map(|a| a.sizes.len())),
        );
        if named != given {
            return Err(self.bad_spec(
                spec,
                &format!(
                    "it names outputs of ranks {named:?}, but the initial values have {given:?}"
                ),
            ));
        }
        let outputs: Vec<Operand> =
            initial.into_iter().zip(parsed.outputs.iter().cloned()).collect();
        let extents = self
            .extents(&[&inputs[..], &outputs].concat())
            .map_err(|why| self.bad_spec(spec, &why))?;
        if let Some(unbounded) =
            parsed.loops().into_iter().find(|letter| !extents.contains_key(letter))
        {
            return Err(self.bad_spec(
                spec,
                &format!("`{unbounded}` never appears alone, so it has no extent"),
            ));
        }
        let results = self.update(&inputs, &outputs, body)?;
        Ok(results.into_iter().map(|array| self.publish(array)).collect())
    }

    pub(super) fn bad_spec(&self, spec: &str, why: &str) -> crate::Error {
        self.mistake(format!("in \"{spec}\": {why}"))
    }

    /// Pairs the arrays with their subscripts.
    pub(super) fn operands(
        &self,
        spec: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<(Vec<Operand>, Spec)> {
        let arrays = self.arrays(values)?;
        let ranks: Vec<usize> = arrays.iter().map(|array| array.sizes.len()).collect();
        let parsed = Spec::parse(spec, &ranks).map_err(|why| self.bad_spec(spec, &why))?;
        Ok((arrays.into_iter().zip(parsed.inputs.iter().cloned()).collect(), parsed))
    }

    pub(super) fn require_plain(&self, spec: &str, operands: &[Operand]) -> Result<()> {
        operands
            .iter()
            .try_for_each(|(_, subscripts)| spec::plain(subscripts).map(drop))
            .map_err(|why| self.bad_spec(spec, &why))
    }

    /// Finds the extent of each letter that appears alone, and checks that the operands agree.
    pub(super) fn extents(&mut self, operands: &[Operand]) -> Result<Extents, String> {
        let mut uses: IndexMap<char, Vec<(usize, usize)>> = IndexMap::new();
        for (number, (_, subscripts)) in operands.iter().enumerate() {
            for (dim, letter) in subscripts
                .iter()
                .enumerate()
                .filter_map(|(dim, index)| Some((dim, index.as_letter()?)))
            {
                uses.entry(letter).or_default().push((number, dim));
            }
        }
        let size = |(number, dim): (usize, usize)| &operands[number].0.sizes[dim];
        let mut extents = Extents::new();
        for (letter, places) in uses {
            let mut pairs = places.iter().flat_map(|&a| places.iter().map(move |&b| (a, b)));
            if let Some((a, b)) = pairs.find(|&(a, b)| size(a).conflicts_with(size(b))) {
                let place = |at: (usize, usize)| {
                    format!(
                        "size {} in operand {} {}",
                        size(at),
                        at.0,
                        super::size::list(&operands[at.0].0.sizes)
                    )
                };
                return Err(format!("{} has {}, but {}", spec::show(letter), place(a), place(b)));
            }
            let (number, dim) = places
                .iter()
                .copied()
                .rev()
                .max_by_key(|&at| size(at).certainty())
                .unwrap_or(places[0]);
            extents.insert(letter, Extent::of(&mut self.rewriter(), &operands[number].0, dim));
        }
        Ok(extents)
    }

    /// The value of a size that the user gave.
    pub(super) fn resolve(&mut self, size: Size) -> Result<Extent> {
        let value = match (&size, self.first_with(&size)) {
            (Size::Fixed(_), _) => ir::Mixed::Static(size.in_type()),
            (_, Some((value, dim))) => self.rewriter().size(value, dim),
            (_, None) => return Err(self.mistake(format!("no input has a dimension `{size}`"))),
        };
        Ok(Extent { size, value })
    }

    /// The first array that has a dimension of this size, and that dimension.
    pub(super) fn first_with(&self, size: &Size) -> Option<(ir::Value, usize)> {
        self.arrays.iter().find_map(|array| {
            Some((array.value, array.sizes.iter().position(|other| other == size)?))
        })
    }

    pub(super) fn empty(&mut self, extents: &[Extent], element: ElementType) -> Result<Array> {
        let (sizes, values): (Vec<_>, Vec<_>) =
            extents.iter().map(|extent| (extent.size.clone(), extent.value)).unzip();
        self.check_size(&sizes, element)?;
        Ok(Array::new(self.rewriter().empty(&values, scalar_type(element).into()), element, sizes))
    }

    pub(super) fn filled(
        &mut self,
        extents: &[Extent],
        element: ElementType,
        number: Number,
    ) -> Result<Array> {
        let empty = self.empty(extents, element)?;
        let mut rw = self.rewriter();
        let number = rw.number(number);
        let fill = rw.fill(number, empty.value);
        Ok(Array { value: rw.result(fill), ..empty })
    }

    /// Makes a new array over all the loops. Its element type is whatever `element` returns.
    pub(super) fn tabulate(
        &mut self,
        inputs: &[Operand],
        letters: &[char],
        extents: &Extents,
        element: impl for<'b> FnOnce(&[Expr<'b>], Loops<'b>) -> Expr<'b>,
    ) -> Result<Array> {
        let (block, results) =
            self.record(inputs, letters, |elements, loops| vec![element(elements, loops)])?;
        let extents: Vec<Extent> = letters.iter().map(|letter| extents[letter].clone()).collect();
        let output =
            self.empty(&extents, results[0]).inspect_err(|_| self.rewriter().clear_block(block))?;
        self.rewriter().add_argument(block, scalar_type(output.element).into());
        Ok(self
            .structured(inputs, &[(output, spec::subscripts(letters))], letters, block)
            .remove(0))
    }

    /// Runs `body` over all the letters, on outputs that have their initial values.
    pub(super) fn update(
        &mut self,
        inputs: &[Operand],
        outputs: &[Operand],
        body: impl for<'b> FnOnce(&[Expr<'b>], &[Expr<'b>], Loops<'b>) -> Vec<Expr<'b>>,
    ) -> Result<Vec<Array>> {
        let subscripts = |operands: &[Operand]| {
            operands.iter().map(|(_, subscripts)| subscripts.clone()).collect()
        };
        let letters = Spec { inputs: subscripts(inputs), outputs: subscripts(outputs) }.loops();
        let (block, found) =
            self.record(&[inputs, outputs].concat(), &letters, |elements, loops| {
                body(&elements[..inputs.len()], &elements[inputs.len()..], loops)
            })?;
        let expected: Vec<ElementType> = outputs.iter().map(|(array, _)| array.element).collect();
        if found != expected {
            self.rewriter().clear_block(block);
            let list = |types: Vec<ElementType>| {
                types.iter().map(ElementType::to_string).collect::<Vec<_>>().join(", ")
            };
            return Err(self.mistake(format!(
                "expected the body to return [{}], found [{}]",
                list(expected),
                list(found)
            )));
        }
        Ok(self.structured(inputs, outputs, &letters, block))
    }

    /// Runs a closure on a new block. Returns the block, and the types that it yields.
    fn record(
        &mut self,
        operands: &[Operand],
        letters: &[char],
        closure: impl for<'b> FnOnce(&[Expr<'b>], Loops<'b>) -> Vec<Expr<'b>>,
    ) -> Result<(ir::Block, Vec<ElementType>)> {
        if letters.len() > MAX_RANK {
            return Err(
                self.mistake(format!("{} loops are beyond the limit of {MAX_RANK}", letters.len()))
            );
        }
        let types: Vec<Type> =
            operands.iter().map(|(array, _)| scalar_type(array.element).into()).collect();
        let block = self.rewriter().new_block(&types);
        let arguments = self.module.arguments(block).to_vec();
        let body = Body {
            program: RefCell::new((&mut self.module, &mut self.source)),
            block,
            mistake: RefCell::default(),
        };
        let elements: Vec<Expr> = arguments
            .iter()
            .zip(operands)
            .map(|(&value, (array, _))| Expr::new(&body, value, array.element))
            .collect();
        let results = closure(&elements, Loops { body: &body, letters });
        let (values, types) = results.iter().map(|result| (result.value, result.element)).unzip();
        let mistake = body.mistake.take();

        let mut rw = self.rewriter();
        if let Some(mistake) = mistake {
            rw.clear_block(block);
            return Err(mistake);
        }
        rw.at_end(block).create(linalg::Yield { values }, &[]);
        Ok((block, types))
    }

    fn structured(
        &mut self,
        inputs: &[Operand],
        outputs: &[Operand],
        letters: &[char],
        block: ir::Block,
    ) -> Vec<Array> {
        let values = |operands: &[Operand]| operands.iter().map(|(array, _)| array.value).collect();
        let kind = |&letter: &char| {
            let kept = outputs.iter().all(|(_, subscripts)| subscripts.contains(&letter.into()));
            if kept { IteratorKind::Parallel } else { IteratorKind::Reduction }
        };
        let fields = Structured {
            inputs: values(inputs),
            outputs: values(outputs),
            maps: inputs
                .iter()
                .chain(outputs)
                .map(|(_, subscripts)| spec::affine_map(subscripts, letters))
                .collect(),
            iterators: letters.iter().map(kind).collect(),
            named: None,
        };
        let mut rw = self.rewriter();
        let types = rw.types(&fields.outputs);
        let op = rw.create(fields, &types);
        rw.attach_region(op, &[block]);
        outputs
            .iter()
            .zip(rw.results(op))
            .map(|((array, _), &value)| Array { value, ..array.clone() })
            .collect()
    }
}

impl std::fmt::Debug for Loops<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Loops").field(&self.letters).finish()
    }
}
