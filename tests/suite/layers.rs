//! An expansion, a depthwise convolution and a sum over its pixels, at sizes that real caches cut
//! into blocks. All numbers are small and whole, so that sums are exact in any order.

use ndarray::{Array1, Array3, Axis};
use veclift::{Backend, Jit};
use veclift_dice::Dice;

const TAPS: usize = 3;

#[test]
fn a_small_image_goes_in_blocks_of_channels() {
    assert!(check([7, 6, 192]).contains("blocks of channels"));
}

#[test]
fn a_large_image_gives_the_same_on_any_threads() {
    check([47, 65, 44]);
}

/// Compares the layers with plain loops, and returns the report on them.
fn check(shape @ [rows, columns, channels]: [usize; 3]) -> String {
    let mut dice = Dice::seeded(0);
    let mut numbers =
        |count| -> Vec<_> { (0..count).map(|_| dice.integer(-2..=2) as f32).collect() };
    let [pixels, weights, filter] =
        [rows * columns * 2, 2 * channels, TAPS * channels].map(&mut numbers);
    let wanted = Array3::from_shape_fn(shape, |(row, column, channel)| {
        let mut sum = 0.0;
        for tap in (0..TAPS).filter(|tap| (1..=rows).contains(&(row + tap))) {
            let pixel = &pixels[((row + tap - 1) * columns + column) * 2..];
            let wide = pixel[0] * weights[channel] + pixel[1] * weights[channels + channel];
            sum += wide * filter[tap * channels + channel];
        }
        sum
    });
    let wanted_sums = wanted.sum_axis(Axis(0)).sum_axis(Axis(0));

    let text = program(shape, &weights, &filter);
    let image = Array3::from_shape_vec([rows, columns, 2], pixels).unwrap();
    let mut report = String::new();
    for (backend, threads) in [(Backend::Cranelift, 2), (Backend::Auto, 1), (Backend::Auto, 3)] {
        let jit = Jit::new().backend(backend).threads(threads);
        let kernel = jit.compile(&text).unwrap().function("main").unwrap();
        let (found, sums): (Array3<f32>, Array1<f32>) = kernel.call(&image).unwrap();
        assert!(found == wanted && sums == wanted_sums, "{backend:?} on {threads} threads");
        if threads == 1 {
            report = kernel.report().unwrap().to_string();
        }
    }
    report
}

fn program([rows, columns, channels]: [usize; 3], weights: &[f32], filter: &[f32]) -> String {
    let ty = |rows, channels| format!("tensor<{rows}x{columns}x{channels}xf32>");
    let (image, wide, padded) = (ty(rows, 2), ty(rows, channels), ty(rows + 2, channels));
    let sums = format!("tensor<{channels}xf32>");
    let layer = |source: &str, ty: &str, index: &str, numbers: &[f32]| {
        let lists: Vec<_> = numbers.chunks(channels).collect();
        let constant = format!("tensor<{}x{channels}xf32>", lists.len());
        format!(
            "{source}_w = arith.constant dense<{lists:?}> : {constant}
             {source}_y = linalg.generic {{indexing_maps = [affine_map<(h, w, c, k) -> ({index})>,
                 affine_map<(h, w, c, k) -> (k, c)>, affine_map<(h, w, c, k) -> (h, w, c)>],
                 iterator_types = [\"parallel\", \"parallel\", \"parallel\", \"reduction\"]}}
               ins({source}, {source}_w : {ty}, {constant}) outs(%zeros : {wide}) {{
             ^bb0(%a: f32, %b: f32, %o: f32):
               %t = arith.mulf %a, %b : f32
               %r = arith.addf %o, %t : f32
               linalg.yield %r : f32
             }} -> {wide}"
        )
    };
    format!(
        "func.func @main(%x: {image}) -> ({wide}, {sums}) {{
           %zero = arith.constant 0.0 : f32
           %zeros = arith.constant dense<0.0> : {wide}
           %start = arith.constant dense<0.0> : {sums}
           {}
           %p = tensor.pad %x_y low[1, 0, 0] high[1, 0, 0] {{
           ^bb0(%i: index, %j: index, %k: index):
             tensor.yield %zero : f32
           }} : {wide} to {padded}
           {}
           %s = linalg.reduce {{ arith.addf }} ins(%p_y : {wide}) outs(%start : {sums})
             dimensions = [0, 1]
           return %p_y, %s : {wide}, {sums}
         }}",
        layer("%x", &image, "h, w, k", weights),
        layer("%p", &padded, "h + k, w, c", filter),
    )
}
