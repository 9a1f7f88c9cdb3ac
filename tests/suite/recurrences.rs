//! Products in loops give what they give step by step, however they are joined, batched or walked.

use std::fmt::Write;

use ndarray::{Array1, Array2};
use veclift::{Jit, Kernel, Result};
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

fn says(kernel: &Kernel, text: &str) -> bool {
    kernel.report().unwrap().remarks.iter().any(|remark| remark.message.contains(text))
}

#[test]
fn cells_with_several_gates() {
    for_each_seed(4, |dice| {
        let case = cell(dice);
        dice.show(&case);
        let side = dice.pick(&[Side::End, Side::Start]);
        case.check(&Jit::new(), side).unwrap_or_else(|why| panic!("{why}"));
    });
}

/// Each gate adds a product of the step's input and one of the state, with slices of two matrices.
fn cell(dice: &mut Dice) -> Case {
    let (steps, rows, depth, width) =
        (dice.below(5), dice.between(1, 3), dice.between(1, 5), dice.between(2, 5));
    let (skipped, columns) = (dice.below(2), 3 * width);
    let mut spell = |size: usize| if dice.flip() { "?".into() } else { size.to_string() };
    let (length, batch) = (spell(steps + skipped), spell(rows));
    let count = if batch == "?" { "%rows".into() } else { batch.clone() };
    let (time, counter) = (dice.below(2), dice.pick(&["i32", "i64"]));
    let (shape, sequence, window) = match time {
        0 => (
            [steps + skipped, rows, depth],
            format!("{length}x{batch}"),
            format!("[%t, 0, 0] [1, {count}"),
        ),
        _ => (
            [rows, steps + skipped, depth],
            format!("{batch}x{length}"),
            format!("[0, %t, 0] [{count}, 1"),
        ),
    };
    let sequence = format!("tensor<{sequence}x{depth}xi32>");
    let (row, state) =
        (format!("tensor<{batch}x{depth}xi32>"), format!("tensor<{batch}x{width}xi32>"));
    let position = dice.pick(&["arith.addi %i, %c0", "arith.subi %last, %i"]);
    let dynamic = if batch == "?" { "%rows" } else { "" };

    let mut gates = String::new();
    let mut sum = "%h".to_owned();
    for gate in 0..dice.between(1, 3) {
        for (left, ty, weights, depth) in [("x", &row, "%w", depth), ("h", &state, "%u", width)] {
            let (name, start) = (format!("%{left}{gate}"), width * dice.below(3));
            let part = format!("tensor<{depth}x{width}xi32>");
            let init = dice.pick(&["%zeros", "%zeros", "%zeros", "%first"]);
            let combine = dice.pick(&["add", "sub", "mul"]);
            writeln!(
                gates,
                "{name}w = tensor.extract_slice {weights}[0, {start}] [{depth}, {width}] [1, 1]
                   : tensor<{depth}x{columns}xi32> to {part}
                 {name}p = linalg.matmul ins(%{left}, {name}w : {ty}, {part}) outs({init} : {state}) -> {state}
                 {name} = linalg.{combine} ins({sum}, {name}p : {state}, {state}) outs(%blank : {state}) -> {state}"
            )
            .unwrap();
            sum = name;
        }
    }
    let text = format!(
        "func.func @kernel(%xs: {sequence}, %w: tensor<{depth}x{columns}xi32>,
                           %u: tensor<{width}x{columns}xi32>, %first: {state}) -> {state} {{
         %c0 = arith.constant 0 : index
         %c1 = arith.constant 1 : index
         %time = arith.constant {time} : index
         %zero = arith.constant 0 : i32
         %from = arith.constant {skipped} : {counter}
         %one = arith.constant 1 : {counter}
         %length = tensor.dim %xs, %time : {sequence}
         %last = arith.subi %length, %c1 : index
         %to = arith.index_cast %length : index to {counter}
         %rows = tensor.dim %first, %c0 : {state}
         %r = scf.for %step = %from to %to step %one iter_args(%h = %first) -> {state} : {counter} {{
           %i = arith.index_cast %step : {counter} to index
           %t = {position} : index
           %x = tensor.extract_slice %xs{window}, {depth}] [1, 1, 1] : {sequence} to {row}
           %blank = tensor.empty({dynamic}) : {state}
           %zeros = linalg.fill ins(%zero : i32) outs(%blank : {state}) -> {state}
           {gates}
           scf.yield {sum} : {state}
         }}
         return %r : {state}
        }}"
    );
    let shapes = [&shape[..], &[depth, columns], &[width, columns], &[rows, width]];
    let input = |shape| Input::random(Number::I32, shape, Input::row_major(shape), 99, dice.bits());
    Case { text, inputs: shapes.map(input).into(), schedule: None, tolerance: 0.0, points: 0 }
}

/// `h = 3 * h + xs[t] * w`, for `t` from `steps - 1` down to 0.
const BACKWARDS: &str = "
func.func @main(%xs: tensor<?x2xi32>, %w: tensor<2x4096xi32>, %first: tensor<4096xi32>, %steps: index)
    -> tensor<4096xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : tensor<4096xi32>
  %three = arith.constant dense<3> : tensor<4096xi32>
  %last = arith.subi %steps, %c1 : index
  %r = scf.for %i = %c0 to %steps step %c1 iter_args(%h = %first) -> tensor<4096xi32> {
    %t = arith.subi %last, %i : index
    %x = tensor.extract_slice %xs[%t, 0] [1, 2] [1, 1] : tensor<?x2xi32> to tensor<2xi32>
    %p = linalg.vecmat ins(%x, %w : tensor<2xi32>, tensor<2x4096xi32>) outs(%zeros : tensor<4096xi32>)
        -> tensor<4096xi32>
    %old = arith.muli %h, %three : tensor<4096xi32>
    %new = arith.addi %old, %p : tensor<4096xi32>
    scf.yield %new : tensor<4096xi32>
  }
  return %r : tensor<4096xi32>
}";

#[test]
fn a_long_loop_runs_in_batches_of_bounded_size() -> Result<()> {
    // All steps at once would take 16 MB.
    let kernel = Jit::new().memory_limit(4 << 20).compile(BACKWARDS)?.function("main")?;
    assert!(says(&kernel, "for many steps at once"));
    let xs = Array2::from_shape_fn([1000, 2], |(t, k)| (7 * t + k) as i32);
    let w = Array2::from_shape_fn([2, 4096], |(k, n)| (n + 5 * k) as i32);
    let first = Array1::<i32>::ones(4096);
    for steps in [-1, 0, 1, 129, 1000i64] {
        let h: Array1<i32> = kernel.call((&xs, &w, &first, steps))?;
        for n in [0, 77, 4095] {
            let product = |t: i64| xs.row(t as usize).dot(&w.column(n));
            let next = |h: i32, t| h.wrapping_mul(3).wrapping_add(product(t));
            assert_eq!(h[n], (0..steps).rev().fold(1, next), "{steps} steps");
        }
    }
    let error = kernel.call::<Array1<i32>>((&xs, &w, &first, 1001i64)).unwrap_err();
    assert!(error.message().contains("out of bounds"), "{error}");
    Ok(())
}

/// `h = h * w`, 17 times.
const POWERS: &str = "
func.func @main(%first: tensor<3x128xf32>, %w: tensor<128x128xf32>) -> tensor<3x128xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c17 = arith.constant 17 : index
  %zeros = arith.constant dense<0.0> : tensor<3x128xf32>
  %r = scf.for %i = %c0 to %c17 step %c1 iter_args(%h = %first) -> tensor<3x128xf32> {
    %p = linalg.matmul ins(%h, %w : tensor<3x128xf32>, tensor<128x128xf32>)
        outs(%zeros : tensor<3x128xf32>) -> tensor<3x128xf32>
    scf.yield %p : tensor<3x128xf32>
  }
  return %r : tensor<3x128xf32>
}";

#[test]
fn weights_that_are_arguments_are_packed_once() -> Result<()> {
    let kernel = Jit::new().compile(POWERS)?.function("main")?;
    assert!(says(&kernel, "packed before the loop"));
    let rotation = Array2::from_shape_fn([128, 128], |(k, n)| f32::from(k == (n + 5) % 128));
    let first = Array2::from_shape_fn([3, 128], |(m, n)| (128 * m + n) as f32);
    let last: Array2<f32> = kernel.call((&first, &rotation))?;
    assert_eq!(last, Array2::from_shape_fn([3, 128], |(m, n)| first[[m, (n + 5 * 17) % 128]]));
    Ok(())
}

/// Each step keeps the end of `w * h`. The weights are larger than half of any L2.
const LARGE_WEIGHTS: &str = "
func.func @main(%w: tensor<16384x256xf32>, %first: tensor<256xf32>) -> (tensor<256xf32>, tensor<16384xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zeros = arith.constant dense<0.0> : tensor<16384xf32>
  %r:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%h = %first, %all = %zeros)
      -> (tensor<256xf32>, tensor<16384xf32>) {
    %p = linalg.matvec ins(%w, %h : tensor<16384x256xf32>, tensor<256xf32>) outs(%all : tensor<16384xf32>)
        -> tensor<16384xf32>
    %next = tensor.extract_slice %p[16128] [256] [1] : tensor<16384xf32> to tensor<256xf32>
    scf.yield %next, %p : tensor<256xf32>, tensor<16384xf32>
  }
  return %r#0, %r#1 : tensor<256xf32>, tensor<16384xf32>
}";

#[test]
fn large_weights_are_walked_back_and_forth() -> Result<()> {
    let mut w = Array2::<f32>::zeros([16384, 256]);
    let (column, weight) = (|n: usize| n * 7 % 256, |n: usize| (n % 13) as f32);
    for n in 0..16384 {
        w[[n, column(n)]] = weight(n);
    }
    let first = Array1::from_shape_fn(256, |k| k as f32);
    let once = |n| weight(n) * first[column(n)];
    let twice = Array1::from_shape_fn(16384, |n| once(n) + weight(n) * once(16128 + column(n)));
    for threads in [1, 2] {
        let kernel = Jit::new().threads(threads).compile(LARGE_WEIGHTS)?.function("main")?;
        assert!(threads > 1 || says(&kernel, "back and forth"));
        let (_, all): (Array1<f32>, Array1<f32>) = kernel.call((&w, &first))?;
        assert!(all == twice);
    }
    Ok(())
}
