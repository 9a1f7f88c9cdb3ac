//! The bytes of vectors in memory, against their definition bit by bit.

use super::output;
use crate::support::BACKENDS;

const BYTES: usize = 160;

/// Loads the second vector of a view, and stores its complement as the first.
const SWAP: &str = "
memref.global @bytes : memref<160xi8> = dense<CONTENTS>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = memref.get_global @bytes : memref<160xi8>
  %view = memref.view %bytes[%c1][] : memref<160xi8> to !view
  %lanes = vector.load %view[%c1] : !view, !lanes
  %ones = arith.constant dense<-1> : !lanes
  %complement = arith.xori %lanes, %ones : !lanes
  vector.store %complement, %view[%c0] : !view, !lanes
  %wide = arith.extui %lanes : !lanes to !wide
  %flat = vector.shape_cast %wide : !wide to !flat
  vector.print %flat : !flat
  %all = vector.load %bytes[%c0] : memref<160xi8>, vector<160xi8>
  vector.print %all : vector<160xi8>
  return
}";

#[test]
fn rows_are_packed_and_padded() {
    let shapes = [(1, 3), (1, 8), (1, 1), (2, 5), (3, 2)];
    for (turn, width) in [1, 2, 3, 4, 7, 8, 12, 16, 24, 32, 33].into_iter().enumerate() {
        for (rows, lanes) in [shapes[turn % 3], shapes[3 + turn % 2]] {
            let stride = usize::div_ceil(lanes * width, 8).next_power_of_two();
            let vector = format!("vector<{rows}x{lanes}xi{width}>");
            let shape = format!("{rows}x{lanes}");
            check(&format!("memref<2x{vector}>"), &shape, [rows, lanes, width], rows * stride);
        }
    }
}

#[test]
fn vectors_of_narrow_scalars_are_packed() {
    for (lanes, width) in [(8, 1), (11, 1), (4, 2), (5, 3), (32, 4), (3, 4), (3, 12), (5, 24)] {
        let distance = usize::div_ceil(width, 8).next_power_of_two();
        check(&format!("memref<33xi{width}>"), &lanes.to_string(), [1, lanes, width], distance);
    }
}

/// `distance` is the number of bytes between two elements of the view.
fn check(view: &str, shape: &str, [rows, lanes, width]: [usize; 3], distance: usize) {
    let mut rng = fastrand::Rng::with_seed(width as u64);
    let before: Vec<i8> = (0..BYTES).map(|_| rng.i8(..)).collect();
    let (mut after, mut loaded) = (before.clone(), Vec::new());
    let used = (lanes * width).div_ceil(8);
    for row in 0..rows {
        let start = 1 + row * used.next_power_of_two();
        after[start..start + used].fill(0);
        for lane in 0..lanes {
            let mut value = 0_i64;
            for place in 0..width {
                let bit = lane * width + place;
                let found = before[start + distance + bit / 8] >> (bit % 8) & 1;
                value |= i64::from(found) << place;
                after[start + bit / 8] |= (1 - found) << (bit % 8);
            }
            loaded.push(value);
        }
    }
    let text = format!(
        "!view = {view}\n!lanes = vector<{shape}xi{width}>\n!wide = vector<{shape}xi64>\n\
         !flat = vector<{}xi64>\n{}",
        rows * lanes,
        SWAP.replace("CONTENTS", &format!("{before:?}"))
    );
    let expected = format!("{loaded:?}\n{after:?}\n").replace('[', "( ").replace(']', " )");
    for backend in BACKENDS {
        assert_eq!(output(&text, backend), expected, "on {backend:?}:\n{text}");
    }
}

#[test]
fn packed_lanes_out_of_sight_are_refused() {
    let text = "
        func.func @first(%nibbles: memref<4xi4>) {
          %c0 = arith.constant 0 : index
          %lanes = vector.load %nibbles[%c0] : memref<4xi4>, vector<4xi4>
          vector.print %lanes : vector<4xi4>
          return
        }
        func.func @main() {
          %c0 = arith.constant 0 : index
          %bytes = memref.alloca() : memref<4xi8>
          %nibbles = memref.view %bytes[%c0][] : memref<4xi8> to memref<4xi4>
          func.call @first(%nibbles) : (memref<4xi4>) -> ()
          return
        }";
    let kernel = veclift::Jit::new().compile(text).unwrap().function("main").unwrap();
    let error = kernel.call::<()>(()).unwrap_err().to_string();
    assert!(error.contains("cannot pass through a call"), "{error}");
}
