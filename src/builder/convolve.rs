//! Convolutions in any layout.

use veclift_ir::dialect::{IntPredicate, cf};
use veclift_ir::{Mixed, Number};

use super::size::{Extent, Size};
use super::spec::{self, Index};
use super::{Function, Value, scalar_type};
use crate::Result;

const MAX_STEP: usize = 1 << 15;

/// How a filter slides along one dimension in [`Function::convolve`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    letter: char,
    stride: usize,
    dilation: usize,
    padding: (usize, usize),
}

impl Window {
    /// Along this letter, one element at a time, and only where the whole filter fits.
    pub fn along(letter: char) -> Window {
        Window { letter, stride: 1, dilation: 1, padding: (0, 0) }
    }

    /// Sets how far the filter moves from one output to the next.
    pub fn stride(self, stride: usize) -> Window {
        Window { stride, ..self }
    }

    /// Sets how far apart the filter's elements are.
    pub fn dilation(self, dilation: usize) -> Window {
        Window { dilation, ..self }
    }

    /// Sets how many zeros come before and after the input.
    pub fn padding(self, before: usize, after: usize) -> Window {
        Window { padding: (before, after), ..self }
    }
}

impl Function {
    /// Slides a filter over an input, without flipping it, as neural networks do.
    ///
    /// It is an [`einsum`](Self::einsum) in which each window's letter appears in the input, the
    /// filter and the output, with another size in each. The spec so gives the layout and the kind:
    /// `"nhwc,hwcf->nhwf"`, `"nchw,fchw->nfhw"`, or depthwise `"nhwc,hwc->nhwc"`.
    ///
    /// ```
    /// # use veclift::{Function, Jit, Window};
    /// let mut f = Function::new("smooth");
    /// let (x, filter) = (f.input::<i32>(["n"]), f.constant(&[1, 2, 1])?);
    /// let y = f.convolve("t,t->t", [x, filter], &[Window::along('t').padding(1, 1)])?;
    /// assert_eq!(Jit::new().build(f.returning([y]))?.call::<Vec<i32>>(&[0, 4, 0, 1])?, [4, 8, 5, 2]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    #[track_caller]
    pub fn convolve(
        &mut self,
        spec: &str,
        [input, filter]: [Value; 2],
        windows: &[Window],
    ) -> Result<Value> {
        self.enter();
        let (mut operands, parsed) = self.operands(spec, [input, filter])?;
        let output = parsed.plain_output().map_err(|why| self.bad_spec(spec, &why))?;
        self.require_plain(spec, &operands)?;
        self.require_one_type(spec, &operands)?;

        // In the filter, each window gets a letter of its own.
        let loops = parsed.loops();
        let mut spare = ('α'..).filter(|letter| letter.is_alphabetic() && !loops.contains(letter));
        let (mut widths, mut places) = (vec![(0, 0); operands[0].1.len()], Vec::new());
        for window @ &Window { letter, stride, dilation, padding } in windows {
            let place = |subscripts: &[Index]| {
                let dim = subscripts.iter().position(|index| index.as_letter() == Some(letter));
                dim.filter(|_| {
                    spec::letters(subscripts).filter(|&other| other == letter).count() == 1
                })
            };
            let (Some(dim), Some(filter_dim), true) =
                (place(&operands[0].1), place(&operands[1].1), output.contains(&letter))
            else {
                return Err(self.bad_spec(
                    spec,
                    &format!(
                        "expected one window `{letter}` in the input, the filter and the output"
                    ),
                ));
            };
            if ![stride, dilation].iter().all(|step| (1..=MAX_STEP).contains(step)) {
                return Err(self.bad_spec(
                    spec,
                    &format!(
                        "expected the stride and dilation of `{letter}` to be 1 to {MAX_STEP}"
                    ),
                ));
            }
            let tap = spare.next().expect("there are more letters than loops");
            operands[0].1[dim] =
                Index { terms: vec![(stride as i64, letter), (dilation as i64, tap)], constant: 0 };
            operands[1].1[filter_dim] = tap.into();
            widths[dim] = padding;
            places.push((window, dim, tap));
        }
        let mut extents = self.extents(&operands).map_err(|why| self.bad_spec(spec, &why))?;
        let zero = Number::zero(scalar_type(operands[0].0.element));
        operands[0].0 = self.padded(operands[0].0.clone(), &widths, zero)?;
        for (window, dim, tap) in places {
            let length = Extent::of(&mut self.rewriter(), &operands[0].0, dim);
            let positions = self
                .positions(window, &length, &extents[&tap])
                .map_err(|why| self.bad_spec(spec, &why))?;
            extents.insert(window.letter, positions);
        }

        let (mut result, _) = self.contract(&operands, &output, &extents)?;
        for (dim, letter) in output
            .iter()
            .enumerate()
            .filter(|(_, letter)| windows.iter().any(|window| window.letter == **letter))
        {
            result.sizes[dim] = Size::of(&self.module, result.value, dim, &extents[letter].size);
        }
        Ok(self.publish(result))
    }

    /// At how many places a filter fits into the padded input.
    fn positions(
        &mut self,
        window: &Window,
        length: &Extent,
        taps: &Extent,
    ) -> Result<Extent, String> {
        let too_short = format!(
            "along `{}`, a filter of size {} does not fit into size {}",
            window.letter, taps.size, length.size
        );
        let mut rw = self.rewriter();
        let gaps = rw.sub(taps.value, 1);
        let reach = rw.mul(gaps, window.dilation as i64);
        let last = rw.sub(length.value, 1);
        let room = rw.sub(last, reach);
        match rw.min(room, gaps) {
            Mixed::Static(..0) => return Err(too_short),
            Mixed::Static(_) => {}
            least => {
                let condition = rw.compare_indices(IntPredicate::Sge, least, 0);
                rw.create(cf::Assert { condition, message: too_short.into() }, &[]);
            }
        }
        let moves = rw.div(room, window.stride as i64);
        let value = rw.add(moves, 1);
        let size = match value {
            Mixed::Static(count) => Size::Fixed(count as usize),
            Mixed::Dynamic(_) => Size::Named(format!("windows of {}", length.size).into()),
        };
        Ok(Extent { size, value })
    }
}
