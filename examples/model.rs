//! A network exported from PyTorch, called from Rust: `cargo run --release --example model`.
//!
//! `spiral.mlir` is torch-mlir's unedited output for three dense layers with GELU and a softmax,
//! trained to tell the three arms of a spiral apart. `docs/models.md` has the commands.

use ndarray::{Array2, ArrayView1};
use veclift::Jit;

const ROWS: usize = 24;
const COLUMNS: usize = 56;

fn main() -> veclift::Result<()> {
    let program = Jit::new().compile_named("spiral.mlir", include_str!("spiral.mlir"))?;
    let classify = program.function("main_graph")?;

    // The batch size is dynamic, so one call takes a point for each character of the picture.
    let points = Array2::from_shape_fn((ROWS * COLUMNS, 2), |(point, axis)| match axis {
        0 => (point % COLUMNS) as f32 / COLUMNS as f32 * 2.0 - 1.0,
        _ => 1.0 - (point / COLUMNS) as f32 / ROWS as f32 * 2.0,
    });
    let probabilities: Array2<f32> = classify.call(&points)?;

    let picture: Vec<char> = probabilities.rows().into_iter().map(symbol).collect();
    for line in picture.chunks(COLUMNS) {
        println!("{}", String::from_iter(line));
    }
    Ok(())
}

/// The arm that the network is sure of, or a blank.
fn symbol(probabilities: ArrayView1<f32>) -> char {
    probabilities
        .iter()
        .position(|&probability| probability > 0.9)
        .map_or(' ', |arm| ['#', '.', 'o'][arm])
}
