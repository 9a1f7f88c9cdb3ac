//! Reductions.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{Number, Scalar};

use super::generic::{Extents, Operand};
use super::size::Extent;
use super::{Array, Function, Value, scalar_type, spec};
use crate::{ElementType, Result};

/// How [`Function::reduce`] combines elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum.
    Sum,
    /// The product.
    Product,
    /// The sum over the count, for floats.
    Mean,
    /// The largest, or NaN if any is; for `bool`, whether any holds. Of none, the type's lowest.
    Max,
    /// The smallest, or NaN if any is; for `bool`, whether all hold. Of none, the type's highest.
    Min,
    /// The `i64` position of the first largest, along one dimension. NaNs are passed over. Of
    /// none, 0.
    ArgMax,
    /// The `i64` position of the first smallest, along one dimension. NaNs are passed over. Of
    /// none, 0.
    ArgMin,
}

impl Function {
    /// Combines the elements along the letters that the output lacks.
    ///
    /// ```
    /// # use {ndarray::array, veclift::{Function, Jit, Reduction}};
    /// let mut f = Function::new("statistics");
    /// let x = f.input::<f32>(["rows", "columns"]);
    /// let means = f.reduce("rc->c", x, Reduction::Mean)?;
    /// let winners = f.reduce("rc->r", x, Reduction::ArgMax)?;
    /// let kernel = Jit::new().build(f.returning([means, winners]))?;
    /// let (means, winners): (Vec<f32>, Vec<i64>) = kernel.call(&array![[1.0f32, 4.0], [3.0, 2.0]])?;
    /// assert_eq!((means, winners), (vec![2.0, 3.0], vec![1, 0]));
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce(&mut self, spec: &str, array: Value, reduction: Reduction) -> Result<Value> {
        self.enter();
        let (input, parsed) = self.operands(spec, [array])?;
        let output = parsed.plain_output().map_err(|why| self.bad_spec(spec, &why))?;
        self.require_plain(spec, &input)?;
        let extents = self.extents(&input).map_err(|why| self.bad_spec(spec, &why))?;
        let reduced: Vec<char> =
            extents.keys().copied().filter(|letter| !output.contains(letter)).collect();
        let element = input[0].0.element;
        let result = match (reduction, &reduced[..]) {
            (Reduction::Sum | Reduction::Product, _) if element == ElementType::Bool => {
                return Err(self.bad_spec(spec, "expected numbers, found bool; `cast` converts"));
            }
            (Reduction::Mean, _) if !element.is_float() => {
                return Err(
                    self.bad_spec(spec, &format!("expected floats for a mean, found {element}"))
                );
            }
            (Reduction::Sum, _) => self.contract(&input, &output, &extents)?.0,
            (Reduction::Mean, _) => self.mean(&input, &output, &reduced, &extents)?,
            (Reduction::ArgMax | Reduction::ArgMin, &[along]) => {
                self.position(&input, &output, along, &extents, reduction == Reduction::ArgMax)?
            }
            (Reduction::ArgMax | Reduction::ArgMin, _) => {
                return Err(self.bad_spec(
                    spec,
                    &format!("expected one dimension to search along, found {}", reduced.len()),
                ));
            }
            (Reduction::Product | Reduction::Max | Reduction::Min, _) => {
                let start = self.start(&output, &extents, element, neutral(reduction, element))?;
                let mut results = self.update(&input, &[start], |elements, totals, _| {
                    vec![match reduction {
                        Reduction::Max => totals[0].max(elements[0]),
                        Reduction::Min => totals[0].min(elements[0]),
                        _ => totals[0] * elements[0],
                    }]
                })?;
                results.remove(0)
            }
        };
        Ok(self.publish(result))
    }

    /// The size of one dimension, as an `i64` of rank 0.
    #[track_caller]
    pub fn size(&mut self, array: Value, axis: usize) -> Result<Value> {
        self.enter();
        let array = self.array(array)?;
        self.check_axis(&array, axis)?;
        let extent = Extent::of(&mut self.rewriter(), &array, axis);
        let count = self.count(&[extent]);
        Ok(self.publish(count))
    }

    fn count(&mut self, extents: &[Extent]) -> Array {
        let mut rw = self.rewriter();
        let count = rw.product(extents.iter().map(|extent| extent.value));
        let (count, scalar) = (rw.index(count), scalar_type(ElementType::I64));
        let elements = [rw.cast(ArithOp::IndexCast, count, scalar)][..].into();
        let value = rw.value(
            veclift_ir::dialect::tensor::FromElements { elements },
            veclift_ir::Type::tensor(&[], scalar),
        );
        Array::new(value, ElementType::I64, Vec::new())
    }

    /// Half floats are summed as `f32`, since a sum or a count soon outgrows them.
    fn mean(
        &mut self,
        input: &[Operand],
        output: &[char],
        reduced: &[char],
        extents: &Extents,
    ) -> Result<Array> {
        let element = input[0].0.element;
        let wide = if element == ElementType::F64 { element } else { ElementType::F32 };
        let sizes: Vec<Extent> = output.iter().map(|letter| extents[letter].clone()).collect();
        let zeros =
            (self.filled(&sizes, wide, Number::zero(scalar_type(wide)))?, spec::subscripts(output));
        let sums = self
            .update(input, &[zeros], |elements, sums, _| vec![sums[0] + elements[0].cast_to(wide)])?
            .remove(0);
        let count =
            self.count(&reduced.iter().map(|letter| extents[letter].clone()).collect::<Vec<_>>());
        let operands = [(sums, spec::subscripts(output)), (count, Vec::new())];
        self.tabulate(&operands, output, extents, |elements, _| {
            (elements[0] / elements[1].cast_to(wide)).cast_to(element)
        })
    }

    fn position(
        &mut self,
        input: &[Operand],
        output: &[char],
        along: char,
        extents: &Extents,
        largest: bool,
    ) -> Result<Array> {
        let element = input[0].0.element;
        // Even an infinity beats the NaN that floats start from.
        let worst = match element.is_float() {
            true => Number::float(scalar_type(element), f64::NAN),
            false => neutral(if largest { Reduction::Max } else { Reduction::Min }, element),
        };
        let best = self.start(output, extents, element, worst)?;
        let position = self.start(output, extents, ElementType::I64, Number::zero(Scalar::I64))?;
        let mut results = self.update(input, &[best, position], |elements, so_far, loops| {
            let (next, best) = (elements[0], so_far[0]);
            let no_better = if largest { next.le(best) } else { next.ge(best) };
            let stays = if element.is_float() { no_better | next.is_nan() } else { no_better };
            vec![stays.select(best, next), stays.select(so_far[1], loops.index(along))]
        })?;
        Ok(results.remove(1))
    }

    /// An output filled with one number.
    fn start(
        &mut self,
        output: &[char],
        extents: &Extents,
        element: ElementType,
        number: Number,
    ) -> Result<Operand> {
        let sizes: Vec<Extent> = output.iter().map(|letter| extents[letter].clone()).collect();
        Ok((self.filled(&sizes, element, number)?, spec::subscripts(output)))
    }
}

/// The value that changes nothing.
fn neutral(reduction: Reduction, element: ElementType) -> Number {
    use CombiningKind::*;
    let [float, signed, unsigned] = match reduction {
        Reduction::Max => [MaximumF, MaxSI, MaxUI],
        Reduction::Min => [MinimumF, MinSI, MinUI],
        _ => [Mul; 3],
    };
    let kind = match element {
        _ if element.is_float() => float,
        _ if element.is_signed() => signed,
        _ => unsigned,
    };
    kind.neutral(scalar_type(element))
}
