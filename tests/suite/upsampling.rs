//! Resizings and transposed convolutions, as exporters write them, give the bits of the plain form.

use std::fmt::Write;

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

fn check(dice: &mut Dice, text: String, shape: &[usize]) {
    let input = Input::random(Number::F32, shape, Input::row_major(shape), 99, dice.bits());
    let case = Case { text, inputs: vec![input], schedule: None, tolerance: 0.0, points: 0 };
    dice.show(&case);
    let side = dice.pick(&[Side::End, Side::Start]);
    case.check(&Jit::new(), side).unwrap_or_else(|why| panic!("{why}"));
}

/// A constant of small whole numbers.
fn constant(dice: &mut Dice, count: usize) -> String {
    let bytes = (0..count).flat_map(|_| (dice.integer(-9..=9) as f32).to_le_bytes());
    let digits: String = bytes.map(|byte| format!("{byte:02X}")).collect();
    format!("arith.constant dense<\"0x{digits}\">")
}

#[test]
fn transposed_convolutions() {
    for_each_seed(3, |dice| {
        let [channels, filters] = [(); 2].map(|()| dice.between(1, 3));
        let [sizes, taps, strides, dilations] =
            [4, 4, 3, 2].map(|most| [(); 2].map(|()| dice.between(1, most)));
        let offsets = [(); 2].map(|()| dice.below(4));
        let reach = [0, 1].map(|dim| (taps[dim] - 1) * dilations[dim]);
        let ends = [0, 1].map(|dim| offsets[dim] + (sizes[dim] - 1) * strides[dim] + 1);
        let whole = [0, 1].map(|dim| ends[dim].max(reach[dim] + 1) + dice.below(3));
        let outputs = [0, 1].map(|dim| whole[dim] - reach[dim]);

        // Only the height may be dynamic. The other sizes then follow from it.
        let is_dynamic = dice.one_in(3);
        let ty = |channels, [height, width]: [usize; 2]| match is_dynamic {
            true => format!("tensor<1x{channels}x?x{width}xf32>"),
            false => format!("tensor<1x{channels}x{height}x{width}xf32>"),
        };
        let (image, stuffed, result) =
            (ty(channels, sizes), ty(channels, whole), ty(filters, outputs));
        let (height, [all_rows, result_rows]) = match is_dynamic {
            true => ("%height".into(), ["%all_rows", "%result_rows"]),
            false => (sizes[0].to_string(), ["", ""]),
        };
        let filter = format!("tensor<{filters}x{channels}x{}x{}xf32>", taps[0], taps[1]);
        let weights = constant(dice, filters * channels * taps[0] * taps[1]);
        let bias = constant(dice, filters);
        let init = dice.pick(&["%biased", "%filled"]);
        let text = format!(
            "func.func @kernel(%x: {image}) -> {result} {{
             %zero = arith.constant 0.0 : f32
             %w = {weights} : {filter}
             %b = {bias} : tensor<{filters}xf32>
             %c2 = arith.constant 2 : index
             %height = tensor.dim %x, %c2 : {image}
             %all_rows = affine.apply affine_map<(d0) -> (d0 + {} - {})>(%height)
             %result_rows = affine.apply affine_map<(d0) -> (d0 - {})>(%all_rows)
             %e = tensor.empty({all_rows}) : {stuffed}
             %zeros = linalg.fill ins(%zero : f32) outs(%e : {stuffed}) -> {stuffed}
             %s = tensor.insert_slice %x into %zeros[0, 0, {}, {}] [1, {channels}, {height}, {}]
               [1, 1, {}, {}] : {image} into {stuffed}
             %o = tensor.empty({result_rows}) : {result}
             %filled = linalg.fill ins(%zero : f32) outs(%o : {result}) -> {result}
             %biased = linalg.broadcast ins(%b : tensor<{filters}xf32>) outs(%o : {result})
               dimensions = [0, 2, 3]
             %y = linalg.conv_2d_nchw_fchw {{dilations = dense<{dilations:?}> : vector<2xi64>}}
               ins(%s, %w : {stuffed}, {filter}) outs({init} : {result}) -> {result}
             return %y : {result}
            }}",
            whole[0], sizes[0], reach[0], offsets[0], offsets[1], sizes[1], strides[0], strides[1],
        );
        check(dice, text, &[1, channels, sizes[0], sizes[1]]);
    });
}

#[test]
fn resizings_in_any_order_of_dimensions() {
    for_each_seed(4, |dice| {
        // Channels, rows and columns.
        let from = [dice.between(1, 3), dice.between(1, 4), dice.between(1, 9)];
        let to = [from[0], dice.between(1, 7), dice.between(1, 19)];
        let mut order = [0, 1, 2];
        dice.shuffle(&mut order);
        let is_dynamic = dice.flip();
        let ty = |sizes: [usize; 3]| {
            let spell = |dim: usize| {
                if dim == 0 && is_dynamic { "?".into() } else { sizes[dim].to_string() }
            };
            format!("tensor<{}xf32>", order.map(spell).join("x"))
        };
        let (source, result) = (ty(from), ty(to));
        let place = |dim| order.iter().position(|&own| own == dim).unwrap();

        let mut body = format!("%c = linalg.index {} : index\n", place(0));
        for (name, dim) in [("%y", 1), ("%x", 2)] {
            let (scale, last) = (from[dim] as f32 / to[dim] as f32, from[dim] - 1);
            writeln!(
                body,
                "{name} = linalg.index {} : index
                 {name}i = arith.index_cast {name} : index to i64
                 {name}f = arith.sitofp {name}i : i64 to f32
                 {name}s = arith.constant {scale:?} : f32
                 {name}p = arith.mulf {name}f, {name}s : f32
                 {name}l = math.floor {name}p : f32
                 {name}w = arith.subf {name}p, {name}l : f32
                 {name}n = arith.fptosi {name}l : f32 to i64
                 {name}0 = arith.index_cast {name}n : i64 to index
                 {name}e = arith.constant {last} : index
                 {name}m = arith.addi {name}0, %c1 : index
                 {name}1 = arith.minsi {name}m, {name}e : index",
                place(dim)
            )
            .unwrap();
        }
        // The second row is not always blended as the first is.
        for (y, weight) in [(0, "%xw"), (1, dice.pick(&["%xw", "%xw", "%xw", "%xp", "%yw"]))] {
            for x in 0..2 {
                let indices = ["%c".into(), format!("%y{y}"), format!("%x{x}")];
                let indices = order.map(|dim| &indices[dim][..]).join(", ");
                writeln!(body, "%v{y}{x} = tensor.extract %a[{indices}] : {source}").unwrap();
            }
            writeln!(body, "%t{y} = arith.mulf %v{y}1, {weight} : f32").unwrap();
            writeln!(body, "%r{y} = arith.subf %v{y}0, %t{y} : f32").unwrap();
        }
        let channels = if is_dynamic { "%channels" } else { "" };
        let (place, value) = (place(0), dice.pick(&["%blend", "%blend", "%v00", "%r0"]));
        let text = format!(
            "func.func @kernel(%a: {source}) -> {result} {{
             %c1 = arith.constant 1 : index
             %place = arith.constant {place} : index
             %channels = tensor.dim %a, %place : {source}
             %e = tensor.empty({channels}) : {result}
             %r = linalg.generic {{indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
               iterator_types = [\"parallel\", \"parallel\", \"parallel\"]}} outs(%e : {result}) {{
             ^bb0(%old: f32):
               {body}
               %part = arith.mulf %r1, %yw : f32
               %blend = arith.addf %r0, %part : f32
               linalg.yield {value} : f32
             }} -> {result}
             return %r : {result}
            }}"
        );
        check(dice, text, &order.map(|dim| from[dim]));
    });
}
