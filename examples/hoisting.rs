//! What hoisting is worth: one matmul, compiled with and without it.
//! `cargo run --release --example hoisting`.

use std::time::Duration;

use ndarray::Array2;
use veclift::lab::{Comparison, Feature};
use veclift::{Jit, Tensor};

const ROWS: usize = 96;
const COLUMNS: usize = 64;
const DEPTH: usize = 128;

/// `C += A * B` in tiles of 6x16. As written, every step of `k` reads and writes its tile of `C`.
const MATMUL: &str = "\
func.func @matmul(%a: memref<96x?xf32>, %b: memref<?x64xf32>, %c: memref<96x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %depth = memref.dim %a, %c1 : memref<96x?xf32>
  affine.for %i = 0 to 96 step 6 {
    affine.for %j = 0 to 64 step 16 {
      scf.for %k = %c0 to %depth step %c1 {
        %column = vector.transfer_read %a[%i, %k], %pad
          {in_bounds = [true], permutation_map = affine_map<(i, k) -> (i)>}
          : memref<96x?xf32>, vector<6xf32>
        %row = vector.transfer_read %b[%k, %j], %pad {in_bounds = [true]}
          : memref<?x64xf32>, vector<16xf32>
        %tile = vector.transfer_read %c[%i, %j], %pad {in_bounds = [true, true]}
          : memref<96x64xf32>, vector<6x16xf32>
        %sum = vector.outerproduct %column, %row, %tile : vector<6xf32>, vector<16xf32>
        vector.transfer_write %sum, %c[%i, %j] {in_bounds = [true, true]}
          : vector<6x16xf32>, memref<96x64xf32>
      }
    }
  }
  return
}";

fn main() -> veclift::Result<()> {
    let program = Jit::new().threads(1).compile_named("matmul.mlir", MATMUL)?;
    let report = program.function("matmul")?.report()?;
    for remark in report.remarks.iter().filter(|remark| remark.pass == "hoist") {
        println!("line {}: {}", remark.location.as_ref().map_or(0, |at| at.line()), remark.message);
    }

    let matrix =
        |shape| Tensor::copy_of(&Array2::from_shape_fn(shape, |(i, j)| ((i + 3 * j) as f32).sin()));
    let inputs = [matrix((ROWS, DEPTH))?, matrix((DEPTH, COLUMNS))?, matrix((ROWS, COLUMNS))?];
    let comparison =
        Comparison::run(&program, "matmul", Feature::Hoist, &inputs, Duration::from_secs(1))?;
    println!("\n{comparison}\n");
    for variant in [&comparison.without, &comparison.with] {
        let gigaflops = (2 * ROWS * COLUMNS * DEPTH) as f64 / variant.timing.min() / 1e9;
        println!("{:<15} {gigaflops:.1} GFLOP/s", variant.label);
    }
    Ok(())
}
