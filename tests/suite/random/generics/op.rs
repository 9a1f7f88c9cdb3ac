//! The text of one generic, with its body.

use super::{Array, Builder, Kind, Nest, Number, Operand, list, plain, typed_list};
use crate::random::body::Scalar;

impl Builder<'_> {
    pub(super) fn generic(&mut self, first: Option<Array>, is_last: bool) -> Vec<Array> {
        let mut nest = self.nest(first);
        self.add_inputs(&mut nest);
        if is_last && self.code.dice.one_in(3) {
            self.case.schedule = Some(super::schedule::for_last_generic(self.code.dice, &nest));
        }
        self.case.points += nest.extents.iter().product::<usize>();
        let mut numbers = vec![self.some_number()];
        if nest.kind == Kind::Contraction
            && matches!(numbers[0], Number::I8 | Number::I16)
            && self.code.dice.one_in(2)
        {
            numbers[0] = Number::I32;
        }
        if nest.kind == Kind::ArgMax {
            numbers.push(self.code.dice.pick(&[Number::I32, Number::I64]));
        } else if self.code.dice.one_in(6) {
            numbers.push(self.some_number());
        }
        let outputs: Vec<_> =
            numbers.into_iter().map(|number| self.output(&nest, number, is_last)).collect();
        let operands: Vec<&Operand> =
            nest.inputs.iter().chain(outputs.iter().map(|output| &output.0)).collect();
        let element = |(array, _): &&Operand| Scalar {
            name: self.code.fresh(),
            number: array.number,
            bound: array.bound,
        };
        let elements: Vec<Scalar> = operands.iter().map(element).collect();
        let mut results: Vec<Array> = outputs.iter().map(|((array, _), _)| array.clone()).collect();
        self.open(&nest, &operands, &elements, &mut results);
        let (read, old) = elements.split_at(nest.inputs.len());
        let old: Vec<_> = old.iter().cloned().zip(outputs.iter().map(|output| output.1)).collect();
        let yielded = self.body(&nest, read, &old, is_last);
        self.code.line(&format!(
            "linalg.yield {} : {}",
            list(&yielded, |x| x.name.clone()),
            list(&yielded, |x| x.number.name.into())
        ));
        let types = format!(" -> ({})", list(&results, |array| array.ty.clone()));
        self.code.line(&format!("}}{}", if self.on_memrefs { "" } else { &types }));
        results
            .iter_mut()
            .zip(yielded)
            .for_each(|(result, value)| result.bound = result.bound.max(value.bound));
        results
    }

    /// Writes a generic up to the start of its body, and names its results.
    fn open(
        &mut self,
        nest: &Nest,
        operands: &[&Operand],
        elements: &[Scalar],
        results: &mut [Array],
    ) {
        let all: Vec<usize> = (0..nest.extents.len()).collect();
        let maps = list(operands, |(_, map)| {
            format!("affine_map<({}) -> ({})>", plain(&all).join(", "), map.join(", "))
        });
        let iterators = list(&all, |along| {
            if nest.reduced.contains(along) { "\"reduction\"" } else { "\"parallel\"" }.into()
        });
        let arrays: Vec<&Array> = operands.iter().map(|operand| &operand.0).collect();
        let (inputs, outputs) = arrays.split_at(nest.inputs.len());
        let inputs =
            if inputs.is_empty() { String::new() } else { format!("ins({}) ", typed_list(inputs)) };
        let mark = if self.case.schedule.is_some() { ", last" } else { "" };
        let mut names = String::new();
        if !self.on_memrefs {
            results.iter_mut().for_each(|result| result.name = self.code.fresh());
            names = list(results, |result| result.name.clone()) + " = ";
        }
        self.code.line(&format!(
            "{names}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]{mark}}}"
        ));
        self.code.line(&format!("    {inputs}outs({}) {{", typed_list(outputs)));
        self.code.line(&format!(
            "^bb0({}):",
            list(elements, |x| format!("{}: {}", x.name, x.number.name))
        ));
    }

    /// `outputs` holds each old element, and whether it may be read.
    fn body(
        &mut self,
        nest: &Nest,
        inputs: &[Scalar],
        outputs: &[(Scalar, bool)],
        is_last: bool,
    ) -> Vec<Scalar> {
        let count = nest.sizes(&nest.reduced).iter().product();
        let is_product =
            matches!(nest.kind, Kind::Contraction | Kind::Convolution) && !self.code.dice.one_in(8);
        let leaves =
            if is_product { inputs.into() } else { [inputs, &self.extra_leaves(nest)].concat() };
        if nest.kind == Kind::ArgMax {
            return self.arg_max(nest, &leaves, &outputs[0].0, &outputs[1].0);
        }
        let new_element = |(old, may_read): &(Scalar, bool)| {
            if is_product {
                let factors: Vec<Scalar> =
                    leaves.iter().map(|leaf| self.code.convert(leaf.clone(), old.number)).collect();
                let product = factors.into_iter().reduce(|a, b| self.code.multiply(a, b)).unwrap();
                return self.code.reduce(old, product, count, true);
            }
            let reads = *may_read && nest.kind == Kind::Elementwise && self.code.dice.one_in(2);
            let value = self.code.expression(
                &[&leaves[..], &Vec::from_iter(reads.then(|| old.clone()))].concat(),
                old.number,
            );
            if nest.kind != Kind::Elementwise {
                return self.code.reduce(old, value, count, false);
            }
            if is_last && old.number == Number::F32 && self.code.dice.one_in(4) {
                self.case.tolerance = 1e-6;
                return self.code.inexact(value);
            }
            value
        };
        outputs.iter().map(new_element).collect()
    }

    fn index(&mut self, along: usize) -> Scalar {
        Scalar {
            name: self.code.define(&format!("linalg.index {along} : index")),
            number: Number::INDEX,
            bound: 0.0,
        }
    }

    /// Values that the body does not get from operands: a captured scalar, an index, a lookup.
    fn extra_leaves(&mut self, nest: &Nest) -> Vec<Scalar> {
        let mut leaves = Vec::new();
        if self.code.dice.one_in(6) {
            leaves.push(Scalar {
                name: self.scalar_argument(self.number, 3),
                number: self.number,
                bound: 3.0,
            });
        }
        while !nest.extents.is_empty() && self.code.dice.one_in(5) {
            let along = self.code.dice.below(nest.extents.len());
            let index = self.index(along);
            let is_lookup = self.code.dice.one_in(2);
            leaves.push(if is_lookup { self.lookup(index, nest.extents[along]) } else { index });
        }
        leaves
    }

    /// An element of a new argument, at `index` itself or at a scrambled one.
    fn lookup(&mut self, mut index: Scalar, mut size: usize) -> Scalar {
        if self.code.dice.one_in(2) {
            size = self.code.dice.between(1, 20);
            let (square, modulus) = (
                self.code.binary("muli", &index, &index, 0.0),
                self.code.constant(Number::INDEX, size as i64),
            );
            index = self.code.binary("remui", &square, &modulus, 0.0);
        }
        let (other, number) = (self.code.constant(Number::INDEX, 1).name, self.some_number());
        let (shape, indices) = match self.code.dice.below(3) {
            0 => (vec![size], index.name),
            1 => (vec![2, size], format!("{other}, {}", index.name)),
            _ => (vec![size, 3], format!("{}, {other}", index.name)),
        };
        let table = self.argument(&shape, number);
        let op = if self.on_memrefs { "memref.load" } else { "tensor.extract" };
        Scalar {
            name: self.code.define(&format!("{op} {}[{indices}] : {}", table.name, table.ty)),
            number,
            bound: table.bound,
        }
    }

    /// The first or the last of the greatest or the least values, and where it is.
    fn arg_max(
        &mut self,
        nest: &Nest,
        leaves: &[Scalar],
        best: &Scalar,
        place: &Scalar,
    ) -> Vec<Scalar> {
        let value = self.code.expression(leaves, best.number);
        let index = self.index(nest.reduced[0]);
        let index = self.code.convert(index, place.number);
        let predicate = self.code.dice.pick(if best.number.is_float() {
            &["ogt", "ogt", "oge", "olt"]
        } else {
            &["sgt", "sgt", "sge", "ult"]
        });
        let is_better = self.code.compare(predicate, &value, best);
        let new_best = match predicate == "ogt" && self.code.dice.one_in(2) {
            true => self.code.binary("maximumf", &value, best, value.bound.max(best.bound)),
            false => self.code.select(&is_better, &value, best),
        };
        vec![new_best, self.code.select(&is_better, &index, place)]
    }
}
