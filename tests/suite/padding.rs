//! Convolutions that skip their padding give the bits of those that multiply it.

use std::fmt::Write;

use ndarray::Array4;
use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

#[test]
fn padded_convolutions() {
    let skips = for_each_seed(8, |dice| Convolution::any(dice).check(dice));
    assert!(skips.contains(&true) || skips.len() < 8);
}

#[test]
fn long_sums_skip_their_padding_too() {
    for_each_seed(1, |dice| {
        let mut convolution = Convolution::new(dice, [Axis::SAME; 2], 460, 8);
        convolution.bias.fill(0.0);
        assert!(convolution.check(dice));
    });
}

#[test]
fn products_that_underflow_leave_no_negative_zero() {
    let dice = &mut Dice::seeded(0);
    let mut convolution = Convolution::new(dice, [Axis::SAME; 2], 10, 8);
    convolution.image.fill(-1e-30);
    convolution.weights.mapv_inplace(|weight| (weight + 4.0) * 1e-30);
    convolution.bias.fill(0.0);
    assert!(convolution.check(dice));
}

#[test]
fn padding_that_shows_in_the_result_is_multiplied() {
    let changes: [fn(&mut Convolution); 4] = [
        |_| {},
        |it| it.border = 1.0,
        |it| it.weights[[0, 0, 0, 0]] = f32::INFINITY,
        |it| {
            // Only the padding's products are +0.
            it.image.fill(-0.0);
            it.weights.mapv_inplace(f32::abs);
            it.bias[0] = -0.0;
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let dice = &mut Dice::seeded(0);
        let mut convolution = Convolution::new(dice, [Axis::SAME; 2], 10, 8);
        change(&mut convolution);
        assert_eq!(convolution.check(dice), index == 0);
    }
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    taps: usize,
    stride: usize,
    dilation: usize,
    padding: [usize; 2],
}

impl Axis {
    const SAME: Self = Self { size: 9, taps: 3, stride: 1, dilation: 1, padding: [1, 1] };

    fn any(dice: &mut Dice) -> Self {
        let [stride, dilation] = [(); 2].map(|()| dice.pick(&[1, 1, 1, 2]));
        let padding = [(); 2].map(|()| dice.pick(&[0, 1, 1, 1, 2, 4]));
        Self { size: dice.between(7, 12), taps: dice.between(1, 4), stride, dilation, padding }
    }

    fn padded(self) -> usize {
        self.padding[0] + self.size + self.padding[1]
    }

    fn steps(self) -> usize {
        (self.padded() - 1 - self.dilation * (self.taps - 1)) / self.stride + 1
    }

    /// Wraps around in the padding before the image.
    fn index(self, step: usize, tap: usize) -> usize {
        (self.stride * step + self.dilation * tap).wrapping_sub(self.padding[0])
    }
}

/// Channels are last, and all numbers are small and whole, so that sums are exact in any order.
struct Convolution {
    axes: [Axis; 2],
    image: Array4<f32>,
    weights: Array4<f32>,
    bias: Vec<f32>,
    border: f32,
    has_dynamic_batch: bool,
}

impl Convolution {
    fn new(dice: &mut Dice, axes: [Axis; 2], channels: usize, filters: usize) -> Self {
        let [y, x] = axes;
        let mut number = || dice.integer(-3..=3) as f32;
        Self {
            axes,
            image: Array4::from_shape_simple_fn([1, y.size, x.size, channels], &mut number),
            weights: Array4::from_shape_simple_fn([y.taps, x.taps, channels, filters], &mut number),
            bias: (0..filters).map(|_| number()).collect(),
            border: 0.0,
            has_dynamic_batch: false,
        }
    }

    fn any(dice: &mut Dice) -> Self {
        let [y, x] = [(); 2].map(|()| Axis::any(dice));
        let [channels, filters] = dice.pick(&[[3, 20], [10, 16], [13, 5], [11, 35], [130, 8]]);
        let plain = Self::new(dice, [y, x], channels, filters);
        let shape = [dice.between(1, 3), y.size, x.size, channels];
        let image = Array4::from_shape_simple_fn(shape, || dice.integer(-3..=3) as f32);
        Self { image, has_dynamic_batch: dice.flip(), ..plain }
    }

    fn expected(&self) -> Array4<f32> {
        let ([y, x], (batch, .., channels)) = (self.axes, self.image.dim());
        let filters = self.bias.len();
        let border = vec![self.border; channels];
        let [image, weights] = [&self.image, &self.weights].map(|it| it.as_slice().unwrap());
        Array4::from_shape_fn([batch, y.steps(), x.steps(), filters], |(n, h, w, filter)| {
            let mut sum = self.bias[filter];
            for tap in 0..y.taps * x.taps {
                let (row, column) = (y.index(h, tap / x.taps), x.index(w, tap % x.taps));
                let mut pixel = &border[..];
                if row < y.size && column < x.size {
                    pixel = &image[((n * y.size + row) * x.size + column) * channels..];
                }
                for channel in 0..channels {
                    sum += pixel[channel] * weights[(tap * channels + channel) * filters + filter];
                }
            }
            sum
        })
    }

    fn text(&self) -> String {
        let ([y, x], (batch, .., channels)) = (self.axes, self.image.dim());
        let filters = self.bias.len();
        let (batch, size) =
            if self.has_dynamic_batch { ("?".into(), "%n") } else { (batch.to_string(), "") };
        let ty = |size: fn(Axis) -> usize, last| {
            format!("tensor<{batch}x{}x{}x{last}xf32>", size(y), size(x))
        };
        let (image, padded) = (ty(|axis| axis.size, channels), ty(Axis::padded, channels));
        let result = ty(Axis::steps, filters);
        let weights = format!("tensor<{}x{}x{channels}x{filters}xf32>", y.taps, x.taps);
        let [low, high] = [0, 1].map(|side| [0, y.padding[side], x.padding[side], 0]);
        let (strides, dilations) = ([y.stride, x.stride], [y.dilation, x.dilation]);
        format!(
            "func.func @main(%x: {image}) -> {result} {{
               %w = arith.constant dense<\"0x{}\"> : {weights}
               %b = arith.constant dense<\"0x{}\"> : tensor<{filters}xf32>
               %border = arith.constant {:?} : f32
               %p = tensor.pad %x low{low:?} high{high:?} {{
               ^bb0(%i: index, %j: index, %k: index, %l: index):
                 tensor.yield %border : f32
               }} : {image} to {padded}
               %zero = arith.constant 0 : index
               %n = tensor.dim %x, %zero : {image}
               %e = tensor.empty({size}) : {result}
               %s = linalg.broadcast ins(%b : tensor<{filters}xf32>) outs(%e : {result})
                 dimensions = [0, 1, 2]
               %y = linalg.conv_2d_nhwc_hwcf {{strides = dense<{strides:?}> : vector<2xi64>,
                   dilations = dense<{dilations:?}> : vector<2xi64>}}
                 ins(%p, %w : {padded}, {weights}) outs(%s : {result}) -> {result}
               return %y : {result}
             }}",
            hex(self.weights.as_slice().unwrap()),
            hex(&self.bias),
            self.border,
        )
    }

    /// Says whether any padding was skipped.
    fn check(&self, dice: &mut Dice) -> bool {
        let text = self.text();
        dice.show(&text);
        let backend = dice.pick(&[Backend::Auto, Backend::Auto, Backend::Cranelift]);
        let jit = Jit::new().backend(backend).threads(dice.between(1, 2));
        let kernel = jit.compile(&text).unwrap().function("main").unwrap();
        let result: Array4<f32> = kernel.call(&self.image).unwrap();
        let bits = |number: &f32| if number.is_nan() { u32::MAX } else { number.to_bits() };
        assert!(result.map(bits) == self.expected().map(bits));
        kernel.report().unwrap().to_string().contains("skip the padding")
    }
}

fn hex(numbers: &[f32]) -> String {
    let mut text = String::new();
    numbers.iter().for_each(|it| write!(text, "{:08X}", it.to_bits().swap_bytes()).unwrap());
    text
}
