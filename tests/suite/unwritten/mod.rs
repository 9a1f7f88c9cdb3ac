//! What is read before it is written is zero, and what is provably written first is not filled.

mod buffers;
pub mod reductions;
mod tensors;
pub mod tilings;

use veclift::{Backend, Jit, Kernel, Tensor};

use crate::support::{BACKENDS, numbers};

fn compile(text: &str, backend: Backend) -> Kernel {
    let kernel = Jit::new().backend(backend).compile(text).and_then(|it| it.function("main"));
    kernel.unwrap_or_else(|error| panic!("{backend:?}: {error}\n{text}"))
}

/// Whether the compiler fills any buffer of `@main` with zeros.
fn is_filled(text: &str) -> bool {
    let report = compile(text, Backend::Auto).report().unwrap();
    report.remarks.iter().any(|remark| remark.pass == "zero")
}

/// The results for the indices `%a` and `%b`, on which all back ends agree.
#[track_caller]
fn results(text: &str, [a, b]: [i64; 2]) -> Vec<f64> {
    let [expected, compiled @ ..] = BACKENDS.map(|backend| {
        let results = compile(text, backend).call::<Vec<Tensor>>((a, b));
        let results = results.unwrap_or_else(|error| panic!("{backend:?}: {error}\n{text}"));
        results.iter().flat_map(numbers).collect::<Vec<_>>()
    });
    for found in compiled {
        assert_eq!(found, expected, "with {a} and {b}:\n{text}");
    }
    expected
}

const CONSTANTS: &str = "
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %seven = arith.constant 7 : i32
    %junk = arith.constant -1 : i32";

#[test]
fn lanes_that_nothing_defines() {
    let text = "
        func.func @main(%a: index, %b: index) -> (i32, i32, vector<4xi32>, vector<4xi32>, vector<2xf32>) {
          %x = arith.index_cast %b : index to i32
          %same = vector.broadcast %x : i32 to vector<4xi32>
          %steps = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
          %v = arith.addi %same, %steps : vector<4xi32>
          %lane = vector.extract %v[%a] : i32 from vector<4xi32>
          %folded = vector.extract %same[%a] : i32 from vector<4xi32>
          %inserted = vector.insert %x, %v[%a] : i32 into vector<4xi32>
          %picked = vector.shuffle %v, %v [3, -1, 4, -1] : vector<4xi32>, vector<4xi32>
          %poison = ub.poison : vector<2xf32>
          return %lane, %folded, %inserted, %picked, %poison : i32, i32, vector<4xi32>, vector<4xi32>, vector<2xf32>
        }";
    let inside = [14, 10, 11, 12, 13, 10, 14, 0, 11, 0, 0, 0];
    assert_eq!(results(text, [3, 10]), inside.map(f64::from));
    for position in [4, -1, i64::MIN] {
        let outside = [0, 0, 11, 12, 13, 14, 14, 0, 11, 0, 0, 0];
        assert_eq!(results(text, [position, 10]), outside.map(f64::from));
    }
}

#[test]
fn lanes_that_are_masked_off() {
    let text = "
        func.func @main(%a: index, %b: index) -> (vector<4xi32>, vector<4xi32>) {
          %t = arith.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi32>
          %poison = ub.poison : i32
          %mask = vector.create_mask %a : vector<4xi1>
          %masked = vector.mask %mask {
            vector.transfer_read %t[%b], %poison : tensor<5xi32>, vector<4xi32>
          } : vector<4xi1> -> vector<4xi32>
          %clipped = vector.transfer_read %t[%b], %poison : tensor<5xi32>, vector<4xi32>
          return %masked, %clipped : vector<4xi32>, vector<4xi32>
        }";
    assert_eq!(results(text, [1, 2]), [3, 0, 0, 0, 3, 4, 5, 0].map(f64::from));
}
