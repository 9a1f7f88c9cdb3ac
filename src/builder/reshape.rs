//! Steps that only move elements: slices, reshapes, padding and gathers.

use veclift_ir::dialect::{IntPredicate, cf, tensor};
use veclift_ir::{self as ir, Mixed, Type};

use super::generic::Extents;
use super::size::{self, Extent, INFERRED, Size};
use super::{Array, Dim, Function, IntoExpr, Value, scalar_type, spec, tensor_type};
use crate::{ElementType, Result};

/// Offsets, steps and padding beyond any array's size, which could only overflow.
const MAX_DISTANCE: usize = ir::limits::MAX_BUFFER_BYTES as usize;

impl Function {
    /// Takes part of one dimension, as `ndarray` does: a negative bound counts from the end, and a
    /// negative step goes backwards. A bound beyond the array is an error.
    ///
    /// ```
    /// # use veclift::{Function, Jit};
    /// let mut f = Function::new("differences");
    /// let x = f.input::<i32>(["n"]);
    /// let (later, earlier) = (f.slice(x, 0, 1..)?, f.slice(x, 0, ..-1)?);
    /// let d = f.elementwise([later, earlier], |[a, b]| a - b)?;
    /// let d = f.slice(d, 0, ndarray::Slice::from(..).step_by(-1))?;
    /// assert_eq!(Jit::new().build(f.returning([d]))?.call::<Vec<i32>>(&[1, 4, 9, 16])?, [7, 5, 3]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn slice(
        &mut self,
        array: Value,
        axis: usize,
        slice: impl Into<ndarray::Slice>,
    ) -> Result<Value> {
        self.enter();
        let (array, ndarray::Slice { start, end, step }) = (self.array(array)?, slice.into());
        self.check_axis(&array, axis)?;
        let range = format!("{start}..{}", end.map_or(String::new(), |end| end.to_string()));
        let limit = array.sizes[axis].fixed().unwrap_or(MAX_DISTANCE);
        let outside = format!(
            "the slice {range} is outside dimension {axis} of {}",
            size::list(&array.sizes)
        );
        if start.unsigned_abs().max(end.unwrap_or(0).unsigned_abs()) > limit {
            return Err(self.mistake(outside));
        }
        if !(1..=MAX_DISTANCE).contains(&step.unsigned_abs()) {
            return Err(self.mistake(format!("a slice cannot have a step of {step}")));
        }

        let mut rw = self.rewriter();
        let mut sizes = rw.sizes(array.value);
        let (whole, stride) = (sizes[axis], step.abs() as i64);
        let reach = start.abs().max(end.unwrap_or(0).abs()) as i64;
        if whole.as_value().is_some() && reach > 0 {
            let condition = rw.compare_indices(IntPredicate::Sge, whole, reach);
            rw.create(cf::Assert { condition, message: outside.into() }, &[]);
        }
        let mut bound = |bound: isize| {
            if bound < 0 { rw.add(whole, bound as i64) } else { Mixed::Static(bound as i64) }
        };
        let (first, last) = (bound(start), end.map_or(whole, bound));
        let span = rw.sub(last, first);
        let span = rw.max(span, 0);
        sizes[axis] = rw.div_ceil(span, stride);
        let mut window = ir::Slice {
            offsets: vec![0.into(); sizes.len()],
            strides: vec![1.into(); sizes.len()],
            sizes,
        };
        (window.offsets[axis], window.strides[axis]) = (first, stride.into());
        if step < 0 && stride > 1 {
            // The last element is the one that is sure to be taken.
            let rest = rw.sub(span, 1);
            let rest = rw.max(rest, 0);
            let skipped = rw.rem(rest, stride);
            window.offsets[axis] = rw.add(first, skipped);
        }
        // An empty slice has no first element, and its offset must still lie inside.
        let any = rw.min(span, 1);
        window.offsets[axis] = rw.mul(window.offsets[axis], any);
        let value = rw.window(array.value, window);
        drop(rw);

        let mut result = Array { value, ..array };
        if (start, end, stride) != (0, None, 1) {
            result.sizes[axis] = Size::of(
                &self.module,
                value,
                axis,
                format_args!("{}[{range};{step}]", result.sizes[axis]),
            );
        }
        let result = if step < 0 { self.reversed(&result, axis)? } else { result };
        Ok(self.publish(result))
    }

    fn reversed(&mut self, array: &Array, axis: usize) -> Result<Array> {
        let letters: Vec<char> = spec::ellipsis(array.sizes.len()).collect();
        let (extents, caller) = (self.extents_of(array, &letters), self.caller.0);
        let last = self.rewriter().sub(extents[axis].value, 1);
        self.tabulate(&[], &letters, &extents, |_, loops| {
            let indices = |rw: &mut ir::Rewriter| {
                let mut indices = loops.positions(rw, &letters);
                let mirrored = rw.sub(last, indices[axis]);
                indices[axis] = rw.index(mirrored);
                indices
            };
            loops.read(array, indices, caller)
        })
    }

    /// The same elements in row-major order, under other dimensions. One of them may be `"_"`, for
    /// whatever the others leave. A named one must be some input's.
    ///
    /// ```
    /// # use {ndarray::{Array2, array}, veclift::{Function, Jit}};
    /// let mut f = Function::new("pairs");
    /// let x = f.input::<u8>(["n"]);
    /// let pairs = f.reshape(x, ["_", "2"])?;
    /// let kernel = Jit::new().build(f.returning([pairs]))?;
    /// assert_eq!(kernel.call::<Array2<u8>>(&[1u8, 2, 3, 4])?, array![[1, 2], [3, 4]]);
    /// assert!(kernel.call::<Array2<u8>>(&[1u8, 2, 3]).is_err());
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn reshape(
        &mut self,
        array: Value,
        dims: impl IntoIterator<Item: Into<Dim>>,
    ) -> Result<Value> {
        self.enter();
        let array = self.array(array)?;
        let mut sizes: Vec<Size> = dims.into_iter().map(|dim| dim.into().0).collect();
        self.check_size(&sizes, array.element)?;
        let cannot =
            format!("cannot reshape {} to {}", size::list(&array.sizes), size::list(&sizes));
        let inferred = sizes.iter().position(|size| size.name() == Some(INFERRED));
        if inferred != sizes.iter().rposition(|size| size.name() == Some(INFERRED)) {
            return Err(self.mistake(format!("{cannot}: only one dimension can be `{INFERRED}`")));
        }
        let given = sizes
            .iter()
            .map(|size| if size.name() == Some(INFERRED) { Size::Fixed(1) } else { size.clone() });
        let mut values =
            given.map(|size| Ok(self.resolve(size)?.value)).collect::<Result<Vec<Mixed>>>()?;

        let mut rw = self.rewriter();
        let old = rw.sizes(array.value);
        let [count, others] = [&old, &values].map(|all| rw.product(all.iter().copied()));
        if let (Mixed::Static(count), Mixed::Static(others)) = (count, others)
            && count != if inferred.is_some() { count / others.max(1) * others } else { others }
        {
            drop(rw);
            return Err(self.mistake(cannot));
        }
        if let Some(dim) = inferred {
            let divisor = rw.max(others, 1);
            values[dim] = rw.div(count, divisor);
        }
        let ty = Type::tensor(
            &values.iter().map(|size| size.in_type()).collect::<ir::Shape>(),
            scalar_type(array.element),
        );
        let elements = rw.indices(&values);
        let shape = rw.value(
            tensor::FromElements { elements },
            Type::tensor(&[values.len() as i64], Type::INDEX),
        );
        let value = rw.value(tensor::Reshape { source: array.value, shape }, ty);
        drop(rw);
        if let Some(dim) = inferred {
            sizes[dim] = Size::of(&self.module, value, dim, INFERRED);
        }
        Ok(self.define(value, array.element, sizes))
    }

    /// Surrounds the array with a number: `widths` says how many before and after each dimension.
    ///
    /// ```
    /// # use veclift::{Function, Jit};
    /// let mut f = Function::new("pad");
    /// let x = f.input::<i32>(["n"]);
    /// let y = f.pad(x, &[(1, 2)], -1)?;
    /// assert_eq!(Jit::new().build(f.returning([y]))?.call::<Vec<i32>>(&[7])?, [-1, 7, -1, -1]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn pad(
        &mut self,
        array: Value,
        widths: &[(usize, usize)],
        number: impl IntoExpr<'static>,
    ) -> Result<Value> {
        self.enter();
        let array = self.array(array)?;
        let number = number.term().number(array.element).map_err(|why| self.mistake(why))?;
        let padded = self.padded(array, widths, number)?;
        Ok(self.publish(padded))
    }

    pub(super) fn padded(
        &mut self,
        array: Array,
        widths: &[(usize, usize)],
        number: ir::Number,
    ) -> Result<Array> {
        if widths.len() != array.sizes.len()
            || widths.iter().any(|&(low, high)| low.max(high) > MAX_DISTANCE)
        {
            return Err(
                self.mistake(format!("cannot pad {} by {widths:?}", size::list(&array.sizes)))
            );
        }
        if widths.iter().all(|&widths| widths == (0, 0)) {
            return Ok(array);
        }
        let grow = |(size, (low, high)): (&Size, &(usize, usize))| {
            size.fixed().map_or(size.clone(), |size| Size::Fixed(size + low + high))
        };
        let mut sizes: Vec<Size> = array.sizes.iter().zip(widths).map(grow).collect();
        self.check_size(&sizes, array.element)?;

        let (low, high) = widths
            .iter()
            .map(|&(low, high)| (Mixed::Static(low as i64), Mixed::Static(high as i64)))
            .unzip();
        let mut rw = self.rewriter();
        let padding = rw.number(number);
        let op = rw.create(
            tensor::Pad { source: array.value, low, high, nofold: false },
            &[tensor_type(&sizes, array.element)],
        );
        let block = rw.add_region(op, &vec![Type::INDEX; sizes.len()]);
        rw.at_end(block).create(tensor::Yield { value: padding }, &[]);
        let value = rw.result(op);
        drop(rw);
        for (dim, (low, high)) in widths.iter().enumerate().filter(|&(_, &widths)| widths != (0, 0))
        {
            sizes[dim] = Size::of(
                &self.module,
                value,
                dim,
                format_args!("{} + {}", array.sizes[dim], low + high),
            );
        }
        Ok(Array::new(value, array.element, sizes))
    }

    /// Picks along one dimension by an array of integers, whose dimensions take its place, as
    /// NumPy's `take` does. An index that is negative or too large fails the call.
    ///
    /// ```
    /// # use {ndarray::{Array2, array}, veclift::{Function, Jit}};
    /// let mut f = Function::new("embed");
    /// let (table, tokens) = (f.input::<f32>(["words", "width"]), f.input::<u32>(["n"]));
    /// let rows = f.gather(table, 0, tokens)?;
    /// let kernel = Jit::new().build(f.returning([rows]))?;
    /// let table = array![[0.0f32, 0.5], [1.0, 1.5]];
    /// assert_eq!(kernel.call::<Array2<f32>>((&table, &[1u32, 1]))?, array![[1.0, 1.5], [1.0, 1.5]]);
    /// assert!(kernel.call::<Array2<f32>>((&table, &[2u32])).is_err());
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn gather(&mut self, table: Value, axis: usize, indices: Value) -> Result<Value> {
        self.enter();
        let (table, indices, caller) = (self.array(table)?, self.array(indices)?, self.caller.0);
        self.check_axis(&table, axis)?;
        if indices.element.is_float() || indices.element == ElementType::Bool {
            return Err(
                self.mistake(format!("expected integer indices, found {}", indices.element))
            );
        }
        let all: Vec<char> = spec::ellipsis(table.sizes.len() + indices.sizes.len()).collect();
        let (own, picked) = all.split_at(table.sizes.len());
        let mut extents = self.extents_of(&table, own);
        extents.extend(self.extents_of(&indices, picked));
        let output = [&own[..axis], picked, &own[axis + 1..]].concat();
        let result = self.tabulate(
            &[(indices, spec::subscripts(picked))],
            &output,
            &extents,
            |index, loops| {
                let position = |rw: &mut ir::Rewriter| {
                    // The letter of `axis` is no loop, so it has no position.
                    let mut position = loops.positions(rw, own);
                    position.insert(axis, index[0].to_index(rw));
                    position
                };
                loops.read(&table, position, caller)
            },
        )?;
        Ok(self.publish(result))
    }

    fn extents_of(&mut self, array: &Array, letters: &[char]) -> Extents {
        letters
            .iter()
            .enumerate()
            .map(|(dim, &letter)| (letter, Extent::of(&mut self.rewriter(), array, dim)))
            .collect()
    }

    pub(super) fn check_axis(&self, array: &Array, axis: usize) -> Result<()> {
        if axis < array.sizes.len() {
            Ok(())
        } else {
            Err(self.mistake(format!("{} has no dimension {axis}", size::list(&array.sizes))))
        }
    }
}
