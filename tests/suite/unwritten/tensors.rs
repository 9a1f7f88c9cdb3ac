//! Tensors, and the results that they become.

use veclift::ndarray::Array1;

use super::*;

fn program(body: &str) -> String {
    format!(
        "func.func @main(%a: index, %b: index) -> tensor<8xi32> {{
           {CONSTANTS}
           %e = tensor.empty() : tensor<8xi32>
           %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
           {body}
           return %r : tensor<8xi32>
         }}"
    )
}

/// Computes `%r` into a destination that holds other numbers. Says whether anything is filled.
#[track_caller]
fn gives(body: &str, expected: [i32; 8]) -> bool {
    let text = program(body);
    for backend in BACKENDS {
        let mut result = Array1::from_elem(8, -1);
        compile(&text, backend).call_into((2i64, 0i64), &mut result).unwrap();
        assert_eq!(result.to_vec(), expected, "{backend:?}");
    }
    is_filled(&text)
}

#[test]
fn results_that_are_partly_written() {
    gives("%r = bufferization.alloc_tensor() : tensor<8xi32>", [0; 8]);
    gives("%r = ub.poison : tensor<8xi32>", [0; 8]);
    gives("%r = tensor.insert %seven into %e[%a] : tensor<8xi32>", [0, 0, 7, 0, 0, 0, 0, 0]);
    gives(
        "%r = tensor.insert_slice %t into %e[1] [4] [2] : tensor<4xi32> into tensor<8xi32>",
        [0, 1, 0, 2, 0, 3, 0, 4],
    );
    gives(
        "%r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i + 3)>],
                              iterator_types = [\"parallel\"]}
           ins(%t : tensor<4xi32>) outs(%e : tensor<8xi32>) {
           ^bb0(%in: i32, %old: i32): linalg.yield %in : i32
         } -> tensor<8xi32>",
        [0, 0, 0, 1, 2, 3, 4, 0],
    );
}

#[test]
fn a_sum_without_a_fill_starts_from_zero() {
    let is_filled = gives(
        "%r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                              iterator_types = [\"parallel\", \"reduction\"]}
           ins(%t : tensor<4xi32>) outs(%e : tensor<8xi32>) {
           ^bb0(%in: i32, %old: i32):
             %scale = arith.index_cast %a : index to i32
             %term = arith.muli %in, %scale : i32
             %sum = arith.addi %old, %term : i32
             linalg.yield %sum : i32
         } -> tensor<8xi32>",
        [20; 8],
    );
    assert!(is_filled);
}

#[test]
fn parts_that_add_up_are_not_filled() {
    let insert = |first: &str, second: &str| {
        format!(
            "%half = tensor.insert_slice %t into %e{first} : tensor<4xi32> into tensor<8xi32>
             %r = tensor.insert_slice %t into %half{second} : tensor<4xi32> into tensor<8xi32>"
        )
    };
    assert!(!gives(&insert("[4] [4] [1]", "[0] [4] [1]"), [1, 2, 3, 4, 1, 2, 3, 4]));
    assert!(!gives(&insert("[0] [4] [2]", "[1] [4] [2]"), [1, 1, 2, 2, 3, 3, 4, 4]));
    assert!(gives(&insert("[0] [4] [1]", "[3] [4] [1]"), [1, 2, 3, 1, 2, 3, 4, 0]));
    let packed = "
        %n = arith.addi %a, %c1 : index
        %bounded = arith.minui %n, %c4 : index
        %part = tensor.extract_slice %t[0] [%bounded] [1] : tensor<4xi32> to tensor<?xi32>
        %tiles = tensor.empty() : tensor<1x8xi32>
        %packed = linalg.pack %part padding_value(%seven : i32) inner_dims_pos = [0] inner_tiles = [8]
          into %tiles : tensor<?xi32> -> tensor<1x8xi32>
        %r = tensor.collapse_shape %packed [[0, 1]] : tensor<1x8xi32> into tensor<8xi32>";
    assert!(!gives(packed, [1, 2, 3, 7, 7, 7, 7, 7]));
    let tiled = "
        %r = scf.forall (%i) in (2) shared_outs(%all = %e) -> tensor<8xi32> {
          %at = arith.muli %i, %c4 : index
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %t into %all[%at] [4] [1] : tensor<4xi32> into tensor<8xi32>
          }
        }";
    assert!(!gives(tiled, [1, 2, 3, 4, 1, 2, 3, 4]));
}

#[test]
fn a_call_does_not_see_the_one_before() {
    let text = "
        func.func @main(%x: tensor<?xi8>, %n: index) -> tensor<?xi8> {
          %e = tensor.empty(%n) : tensor<?xi8>
          %c0 = arith.constant 0 : index
          %m = tensor.dim %x, %c0 : tensor<?xi8>
          %t = tensor.insert_slice %x into %e[0] [%m] [1] : tensor<?xi8> into tensor<?xi8>
          %r = tensor.concat dim(0) %t, %t : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
          return %r : tensor<?xi8>
        }";
    for backend in BACKENDS {
        let kernel = compile(text, backend);
        assert_eq!(kernel.call::<Vec<u8>>((b"old", 3usize)).unwrap(), b"oldold");
        assert_eq!(kernel.call::<Vec<u8>>((b"B", 3usize)).unwrap(), b"B\0\0B\0\0");
    }
}

#[test]
fn sizes_that_only_checks_relate_need_no_fill() {
    for op in [
        "tensor.concat dim(1) %x, %y : (!t, !t) -> !t",
        "tensor.pad %x low[%a, 1] high[2, %a] {
           ^bb0(%i: index, %j: index): tensor.yield %value : f32
         } : !t to !t",
    ] {
        let text = format!(
            "!t = tensor<?x?xf32>
             func.func @main(%x: !t, %y: !t, %a: index, %value: f32) -> !t {{
               %r = {op}
               return %r : !t
             }}"
        );
        assert!(!is_filled(&text), "{op}");
    }
}

#[test]
fn a_failed_call_leaves_only_its_own_values() {
    let text = program(
        "%head = tensor.insert_slice %t into %e[0] [4] [1] : tensor<4xi32> into tensor<8xi32>
         %x = tensor.extract %head[%a] : tensor<8xi32>
         %at = arith.index_cast %x : i32 to index
         %far = arith.addi %at, %b : index
         %r = tensor.insert %seven into %head[%far] : tensor<8xi32>",
    );
    for backend in BACKENDS {
        let mut result = Array1::from_elem(8, -1);
        compile(&text, backend).call_into((6i64, 8i64), &mut result).unwrap_err();
        assert!(result.iter().all(|element| (-1..=4).contains(element)), "{backend:?}: {result}");
    }
}
