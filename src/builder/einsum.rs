//! Sums of products.

use veclift_ir::Number;

use super::generic::{Extents, Operand};
use super::order::{Letters, next_pair};
use super::{Function, Value, scalar_type, spec};
use crate::{ElementType, Result};

/// The extent that the choice of an order assumes for a dynamic dimension.
const TYPICAL_EXTENT: f64 = 256.0;

/// As many as [`Letters`] has bits.
const MAX_TERMS: usize = Letters::BITS as usize;

impl Function {
    /// Multiplies the operands, and sums over the letters that the output lacks.
    ///
    /// `spec` is NumPy's: `"bik,bkj->bij"`, `"ii->"`, `"ij->ji"`, `"...k,k"`. Up to 128 operands
    /// are multiplied in pairs, in the cheapest order, with a dynamic size counted as 256. They must
    /// have one element type; a [`cast`](Self::cast) in front is fused.
    ///
    /// ```
    /// # use {ndarray::array, veclift::{Function, Jit}};
    /// let mut f = Function::new("quadratic_form");
    /// let (x, a) = (f.input::<f64>(["n"]), f.input::<f64>(["n", "n"]));
    /// let y = f.einsum("i,ij,j->", [x, a, x])?;
    /// let kernel = Jit::new().build(f.returning([y]))?;
    /// assert_eq!(kernel.call::<f64>((&[1.0, 2.0], &array![[1.0, 0.0], [3.0, 1.0]]))?, 11.0);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn einsum(
        &mut self,
        spec: &str,
        operands: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        self.enter();
        let (mut operands, parsed) = self.operands(spec, operands)?;
        let output = parsed.plain_output().map_err(|why| self.bad_spec(spec, &why))?;
        self.require_plain(spec, &operands)?;
        self.require_one_type(spec, &operands)?;
        let extents = self.extents(&operands).map_err(|why| self.bad_spec(spec, &why))?;
        if extents.len().max(operands.len()) > MAX_TERMS {
            return Err(self.bad_spec(
                spec,
                &format!("it is beyond the limit of {MAX_TERMS} letters and operands"),
            ));
        }
        let weights: Vec<f64> = extents
            .values()
            .map(|extent| extent.size.fixed().map_or(TYPICAL_EXTENT, |size| size as f64))
            .collect();
        let bits = |subscripts: &[spec::Index]| {
            spec::letters(subscripts)
                .filter_map(|letter| extents.get_index_of(&letter))
                .fold(0, |bits: Letters, bit| bits | 1 << bit)
        };

        // A letter of one operand alone is summed before anything is multiplied.
        for _ in 0..operands.len() {
            let operand = [operands.remove(0)];
            let needed = still_needed(&operand, &operands, &output);
            let has_own = !operands.is_empty()
                && spec::letters(&operand[0].1).any(|letter| !needed.contains(&letter));
            operands.push(if has_own {
                self.contract(&operand, &needed, &extents)?
            } else {
                operand[0].clone()
            });
        }
        while operands.len() > 2 {
            let sets: Vec<Letters> =
                operands.iter().map(|(_, subscripts)| bits(subscripts)).collect();
            let (first, second) = next_pair(&sets, bits(&spec::subscripts(&output)), &weights);
            let second = operands.remove(second);
            let pair = [operands.remove(first), second];
            let product =
                self.contract(&pair, &still_needed(&pair, &operands, &output), &extents)?;
            operands.insert(first, product);
        }
        let (result, _) = self.contract(&operands, &output, &extents)?;
        Ok(self.publish(result))
    }

    pub(super) fn require_one_type(&self, spec: &str, operands: &[Operand]) -> Result<()> {
        let Some((first, _)) = operands.first() else {
            return Err(self.bad_spec(spec, "expected an operand"));
        };
        match operands.iter().position(|(array, _)| array.element != first.element) {
            Some(number) => {
                let (expected, found) = (first.element, operands[number].0.element);
                Err(self.bad_spec(
                    spec,
                    &format!(
                        "expected operand {number} to be {expected} like operand 0, found {found}"
                    ),
                ))
            }
            None => Ok(()),
        }
    }

    /// The sum of the products of the factors, over all letters but the output's. For `bool`, that
    /// is whether all hold anywhere.
    pub(super) fn contract(
        &mut self,
        factors: &[Operand],
        output: &[char],
        extents: &Extents,
    ) -> Result<Operand> {
        let element = factors[0].0.element;
        let subscripts = spec::subscripts(output);
        let sums = factors
            .iter()
            .flat_map(|(_, indices)| spec::letters(indices))
            .any(|letter| !output.contains(&letter));
        if !sums {
            return Ok((
                self.tabulate(factors, output, extents, |elements, _| product(elements))?,
                subscripts,
            ));
        }
        let sizes: Vec<_> = output.iter().map(|letter| extents[letter].clone()).collect();
        let zeros = self.filled(&sizes, element, Number::zero(scalar_type(element)))?;
        let mut results =
            self.update(factors, &[(zeros, subscripts.clone())], |elements, sums, _| {
                vec![if element == ElementType::Bool {
                    sums[0] | product(elements)
                } else {
                    sums[0] + product(elements)
                }]
            })?;
        Ok((results.remove(0), subscripts))
    }
}

fn product<'b>(factors: &[super::Expr<'b>]) -> super::Expr<'b> {
    let multiply =
        |a: super::Expr<'b>, &b| if a.element == ElementType::Bool { a & b } else { a * b };
    factors[1..].iter().fold(factors[0], multiply)
}

/// The letters of `factors` that the other operands or the output have, in order of appearance.
fn still_needed(factors: &[Operand], others: &[Operand], output: &[char]) -> Vec<char> {
    let letters = |operands: &[Operand]| {
        operands
            .iter()
            .flat_map(|(_, subscripts)| spec::letters(subscripts))
            .collect::<indexmap::IndexSet<_>>()
    };
    let elsewhere = letters(others);
    letters(factors)
        .into_iter()
        .filter(|letter| elsewhere.contains(letter) || output.contains(letter))
        .collect()
}
