//! Each check at the edge of what it allows: the last valid arguments run, and the first invalid
//! ones are refused, on every back end and at the same line.

use veclift::ndarray::ArrayView2;
use veclift::{ErrorKind, Jit, Tensor};

use crate::support::{BACKENDS, Printed};

/// Runs `body` with `%a` and `%b` as indices. Only its line that ends in `//!` may fail.
#[track_caller]
fn edge(body: &str, valid: &[[i64; 2]], invalid: &[[i64; 2]]) {
    let text = format!(
        "memref.global constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>
         func.func @main(%a: index, %b: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c4 = arith.constant 4 : index
           %z = arith.constant 0 : i32
           %v = arith.constant dense<7> : vector<4xi32>
           %row = memref.alloc() : memref<10xi32>
           %grid = memref.alloc() : memref<3x5xi32>
           %t = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]> : tensor<10xi32>
           {body}
           return
         }}"
    );
    let marked = text.lines().position(|line| line.ends_with("//!")).map(|line| line + 1);
    for backend in BACKENDS {
        let jit = Jit::new().backend(backend).print_to(Printed::default());
        let kernel = jit.compile(&text).and_then(|program| program.function("main"));
        let kernel = kernel.unwrap_or_else(|error| panic!("{backend:?}: {error}"));
        for &[a, b] in valid {
            let outcome = kernel.call::<Vec<Tensor>>((a, b));
            outcome.unwrap_or_else(|error| panic!("{backend:?} with {a}, {b}: {error}"));
        }
        for &[a, b] in invalid {
            let Err(error) = kernel.call::<Vec<Tensor>>((a, b)) else {
                panic!("{backend:?} accepts {a}, {b}");
            };
            let found = (error.kind(), error.location().map(|at| at.line()));
            assert_eq!(found, (ErrorKind::Runtime, marked), "{backend:?} with {a}, {b}: {error}");
        }
    }
}

const MIN: i64 = i64::MIN;
const MAX: i64 = i64::MAX;

#[test]
fn elements() {
    let outside = [[3, 0], [0, 5], [-1, 5], [MIN, 0], [0, MAX]];
    edge("memref.store %z, %grid[%a, %b] : memref<3x5xi32> //!", &[[0, 0], [2, 4]], &outside);
    edge("%x = tensor.insert %z into %t[%a] : tensor<10xi32> //!", &[[9, 0]], &[[10, 0], [-1, 0]]);
    edge(
        "%x = affine.load %row[%a floordiv 2 + %b] : memref<10xi32> //!",
        &[[19, 0]],
        &[[19, 1], [-1, 0]],
    );
    edge("%x = memref.dim %grid, %a : memref<3x5xi32> //!", &[[1, 0]], &[[2, 0], [-1, 0]]);
}

#[test]
fn loops_are_checked_at_their_ends_and_only_if_they_run() {
    edge(
        "scf.for %i = %a to %b step %c4 {
           vector.transfer_write %v, %row[%i] {in_bounds = [true]} : vector<4xi32>, memref<10xi32> //!
         }",
        &[[0, 8], [2, 10], [6, 7], [100, 100], [-5, -9]],
        &[[0, 9], [3, 8], [-1, 0], [0, 1 << 62]],
    );
    edge(
        "scf.for %i = %c0 to %c4 step %c1 {
           %scaled = arith.muli %i, %a : index
           %at = arith.addi %scaled, %b : index
           memref.store %z, %row[%at] : memref<10xi32> //!
         }",
        &[[3, 0], [-3, 9], [0, 9]],
        // The last two wrap around to a valid index in the last iteration.
        &[[3, 1], [-3, 8], [MIN, 0], [0x5555_5555_5555_5556, 0], [-0x5555_5555_5555_5555, 0]],
    );
    edge(
        "scf.for %i = %c0 to %a step %c1 {
           scf.for %j = %i to %b step %c1 {
             memref.store %z, %grid[%i, %j] : memref<3x5xi32> //!
           }
         }",
        &[[3, 5], [50, 3], [0, 50]],
        &[[4, 4], [1, 6]],
    );
    edge(
        "scf.for %i = %c0 to %a step %c1 {
           %wanted = arith.cmpi slt, %i, %b : index
           scf.if %wanted {
             memref.store %z, %row[%i] : memref<10xi32> //!
           }
         }",
        &[[50, 10], [10, 50]],
        &[[11, 11]],
    );
}

#[test]
fn steps() {
    edge("scf.for %i = %c0 to %a step %b { //!\n}", &[[9, 2], [MAX, MAX]], &[[9, 0], [0, -1]]);
    edge("scf.forall (%i) = (0) to (%a) step (%b) { //!\n}", &[[9, 2]], &[[9, 0]]);
}

#[test]
fn the_iterations_of_a_parallel_loop_do_not_wrap_to_none() {
    let body = "scf.forall (%i, %j) in (%a, %b) { cf.assert %no, \"reached\" } //!";
    edge(
        &format!("%no = arith.constant false\n{body}"),
        &[[0, 1 << 40], [-5, -5]],
        &[[1 << 32, 1 << 32]],
    );
}

#[test]
fn transfers() {
    edge(
        "%x = vector.transfer_read %grid[%a, %b], %z : memref<3x5xi32>, vector<4xi32> //!",
        &[[2, 4], [0, 1000]],
        &[[3, 0], [0, -1], [3, 1000]],
    );
    edge(
        "%m = vector.create_mask %b : vector<4xi1>
         vector.transfer_write %v, %row[%a], %m {in_bounds = [true]} : vector<4xi32>, memref<10xi32> //!",
        &[[6, 100], [9, 1], [1000, 0], [-7, MIN]],
        &[[7, 4], [9, 2], [-1, 1]],
    );
    edge(
        "%m = arith.constant dense<[false, true, true, false]> : vector<4xi1>
         %x = vector.mask %m { vector.transfer_read %t[%a], %z {in_bounds = [true]} : tensor<10xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32> //!
         vector.print %x : vector<4xi32>",
        &[[-1, 0], [7, 0]],
        &[[-2, 0], [8, 0]],
    );
}

#[test]
fn loads_may_run_into_the_next_row_but_not_out_of_the_buffer() {
    edge(
        "vector.store %v, %grid[%a, %b] : memref<3x5xi32>, vector<4xi32> //!",
        &[[0, 4], [2, 1]],
        &[[2, 2], [0, -1]],
    );
    edge(
        "%x = vector.load %grid[%a, %b] : memref<3x5xi32>, vector<2x4xi32> //!",
        &[[1, 1]],
        &[[0, 2], [2, 0]],
    );
    edge(
        "%m = arith.constant dense<[true, false, true, false]> : vector<4xi1>
         vector.compressstore %row[%a], %m, %v : memref<10xi32>, vector<4xi1>, vector<4xi32> //!",
        &[[8, 0]],
        &[[9, 0], [-1, 0]],
    );
    edge(
        "%m = vector.create_mask %b : vector<4xi1>
         %at = arith.constant dense<[0, -1, 5, 900]> : vector<4xi32>
         %x = vector.gather %row[%a][%at], %m, %v : memref<10xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32> //!",
        &[[1, 3], [4, 3], [0, 1], [50, 0]],
        &[[0, 2], [5, 3], [1, 4]],
    );
}

#[test]
fn slices() {
    edge(
        "%x = tensor.extract_slice %t[%a] [%b] [1] : tensor<10xi32> to tensor<?xi32> //!",
        &[[0, 10], [9, 1], [10, 0]],
        &[[1, 10], [-1, 1], [0, -1], [MAX, 2], [1, MAX]],
    );
    edge(
        "%x = memref.subview %row[%a] [3] [%b] : memref<10xi32> to memref<3xi32, strided<[?], offset: ?>> //!",
        &[[1, 4], [8, -4]],
        &[[2, 4], [7, -4], [0, MIN]],
    );
    edge(
        "%e = tensor.empty(%a) : tensor<?xi32>
         %x = tensor.insert_slice %e into %t[0] [%b] [1] : tensor<?xi32> into tensor<10xi32> //!",
        &[[3, 3]],
        &[[3, 4], [4, 3]],
    );
}

#[test]
fn sizes() {
    edge(
        "%x = memref.alloc(%a, %b) : memref<?x?xi32> //!",
        &[[0, 0], [3, 4]],
        &[[-1, 0], [0, MAX], [1 << 32, 1 << 32], [1 << 62, 1]],
    );
    edge(
        "%u = tensor.cast %t : tensor<10xi32> to tensor<?xi32>
         %x = tensor.expand_shape %u [[0, 1]] output_shape [%a, %b] : tensor<?xi32> into tensor<?x?xi32> //!",
        &[[2, 5]],
        &[[2, 4], [-2, -5], [2, MIN + 5]],
    );
    edge(
        "%x = tensor.pad %t low[%a] high[%b] { //!
         ^bb0(%i: index):
           tensor.yield %z : i32
         } : tensor<10xi32> to tensor<13xi32>",
        &[[0, 3], [2, 1]],
        &[[2, 2], [-1, 4], [MIN, MIN + 3]],
    );
}

#[test]
fn operands_of_structured_ops() {
    edge(
        "%in = memref.alloc(%a) : memref<?xi32>
         %out = memref.alloc(%b) : memref<?xi32>
         linalg.conv_1d ins(%in, %row : memref<?xi32>, memref<10xi32>) outs(%out : memref<?xi32>) //!",
        &[[12, 3], [13, 3], [0, 0]],
        &[[11, 3], [0, 1]],
    );
    edge(
        "%in = memref.alloc(%a) : memref<?xi32>
         %out = memref.alloc(%b) : memref<?xi32>
         linalg.generic {indexing_maps = [affine_map<(i) -> (i - (i floordiv 4) * 4)>, affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]} ins(%in : memref<?xi32>) outs(%out : memref<?xi32>) { //!
         ^bb0(%x: i32, %y: i32):
           linalg.yield %x : i32
         }",
        &[[4, 9], [2, 2]],
        &[[3, 5]],
    );
    edge(
        "%out = tensor.empty(%a) : tensor<?x4xi32>
         %x = linalg.pack %t padding_value(%z : i32) inner_dims_pos = [0] inner_tiles = [4] into %out : tensor<10xi32> -> tensor<?x4xi32> //!",
        &[[3, 0]],
        &[[2, 0], [4, 0]],
    );
}

#[test]
fn views() {
    edge(
        "%x = memref.reinterpret_cast %row to offset: [%a], sizes: [2, 2], strides: [%b, 1] : memref<10xi32> to memref<2x2xi32, strided<[?, 1], offset: ?>> //!",
        &[[0, 8], [8, -8]],
        &[[1, 8], [7, -8], [0, MIN], [MAX, 2]],
    );
    edge(
        "%s = memref.subview %row[%a] [2] [%b] : memref<10xi32> to memref<2xi32, strided<[?], offset: ?>>
         %x = memref.cast %s : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32> //!",
        &[[0, 1]],
        &[[1, 1], [0, 2]],
    );
    edge(
        "%s = memref.subview %grid[0, 0] [%a, %b] [1, 1] : memref<3x5xi32> to memref<?x?xi32, strided<[5, 1]>>
         %x = memref.collapse_shape %s [[0, 1]] : memref<?x?xi32, strided<[5, 1]>> into memref<?xi32, strided<[?]>> //!",
        &[[3, 5], [1, 3], [2, 0]],
        &[[2, 4]],
    );
    edge(
        "%bytes = memref.alloc() : memref<64xi8>
         %x = memref.view %bytes[%a][%b] : memref<64xi8> to memref<?xi32> //!",
        &[[0, 16], [60, 1]],
        &[[4, 16], [-4, 1], [0, 1 << 62]],
    );
}

#[test]
fn constants_are_never_written() {
    edge(
        "%table = memref.get_global @table : memref<4xi32>
         %own = memref.alloc() : memref<4xi32>
         %which = arith.cmpi eq, %a, %c0 : index
         %m = arith.select %which, %own, %table : memref<4xi32>
         scf.for %i = %c0 to %b step %c1 {
           memref.store %z, %m[%c0] : memref<4xi32> //!
         }",
        &[[0, 2], [1, 0]],
        &[[1, 1]],
    );
}

#[test]
fn divisions() {
    edge("%x = arith.divsi %a, %b : index //!", &[[MIN, 1], [MAX, -1]], &[[1, 0], [MIN, -1]]);
    edge("%x = arith.remsi %a, %b : index //!", &[[MIN, -1]], &[[1, 0]]);
    edge(
        "%n = arith.index_cast %a : index to i32
         %s = tensor.splat %n : tensor<10xi32>
         %d = arith.addi %t, %s : tensor<10xi32>
         %x = arith.divui %t, %d : tensor<10xi32> //!",
        &[[1, 0], [-10, 0]],
        &[[0, 0], [-9, 0]],
    );
}

#[test]
fn a_choice_between_arrays_has_the_size_of_the_one_chosen() {
    let choice = "%first = arith.cmpi eq, %a, %c0 : index";
    edge(
        &format!(
            "{choice}
             %short = memref.alloc(%c1) : memref<?xi32>
             %long = memref.alloc(%c4) : memref<?xi32>
             %m = arith.select %first, %short, %long : memref<?xi32>
             memref.store %z, %m[%b] : memref<?xi32> //!"
        ),
        &[[0, 0], [1, 3]],
        &[[0, 1], [1, 4]],
    );
    edge(
        &format!(
            "{choice}
             %short = tensor.splat %z[%c1] : tensor<?xi32>
             %long = tensor.splat %z[%c4] : tensor<?xi32>
             %u = arith.select %first, %short, %long : tensor<?xi32>
             %x = tensor.extract %u[%b] : tensor<?xi32> //!"
        ),
        &[[0, 0], [1, 3]],
        &[[0, 1], [1, 4]],
    );
}

#[test]
fn a_view_that_claims_to_be_row_major_is() {
    edge(
        "%r = memref.reinterpret_cast %row to offset: [0], sizes: [%c4, %a], strides: [1, %b] : memref<10xi32> to memref<?x?xi32, strided<[1, ?]>>
         %x = memref.transpose %r (i, j) -> (j, i) : memref<?x?xi32, strided<[1, ?]>> to memref<?x?xi32> //!",
        &[[2, 4], [1, 77]],
        &[[2, 5], [1000, 0]],
    );
    edge(
        "%r = memref.reinterpret_cast %row to offset: [0], sizes: [%a, %c4], strides: [%b, 1] : memref<10xi32> to memref<?x?xi32, strided<[?, 1]>>
         %x = memref.expand_shape %r [[0], [1, 2]] output_shape [%a, 1, %c4] : memref<?x?xi32, strided<[?, 1]>> into memref<?x1x?xi32> //!",
        &[[2, 4], [1, 77]],
        &[[2, 5], [1000, 0]],
    );
    edge(
        "%s = memref.subview %row[%a] [1] [1] : memref<10xi32> to memref<1xi32, strided<[1], offset: ?>>
         %u = memref.cast %s : memref<1xi32, strided<[1], offset: ?>> to memref<*xi32>
         %shape = memref.alloca() : memref<1xindex>
         memref.store %c1, %shape[%c0] : memref<1xindex>
         %x = memref.reshape %u(%shape) : (memref<*xi32>, memref<1xindex>) -> memref<1xi32> //!",
        &[[0, 0]],
        &[[9, 0]],
    );
}

#[test]
fn an_empty_array_has_valid_sizes_too() {
    edge(
        "%e = memref.alloc(%c0, %c0) : memref<?x?xi8>
         %x = memref.expand_shape %e [[0, 1], [2, 3]] output_shape [%c0, %a, %b, %c0] : memref<?x?xi8> into memref<?x?x?x?xi8> //!",
        &[[1 << 20, 1 << 20]],
        &[[1 << 32, 1 << 32]],
    );
    let text = "func.func @main(%e: memref<?x?xi8>) {\nreturn\n}";
    for backend in BACKENDS {
        let kernel = Jit::new().backend(backend).compile(text).unwrap().function("main").unwrap();
        let call = |size| kernel.call::<()>(ArrayView2::<i8>::from_shape((0, size), &[]).unwrap());
        call(1 << 47).unwrap();
        assert!(call((1 << 47) + 1).unwrap_err().message().contains("limit"));
    }
}

#[test]
fn only_its_own_empty_loops_excuse_an_operand() {
    edge(
        "%in = memref.alloc(%a, %b) : memref<?x?xi32>
         linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i + 8)>], iterator_types = [\"parallel\", \"reduction\"]} ins(%in : memref<?x?xi32>) outs(%row : memref<10xi32>) { //!
         ^bb0(%x: i32, %sum: i32):
           %next = arith.addi %x, %sum : i32
           linalg.yield %next : i32
         }",
        &[[2, 0], [2, 3], [0, 3]],
        &[[3, 1], [3, 0], [1 << 30, 0]],
    );
}

#[test]
fn the_elements_of_a_slice_of_a_tensor_differ() {
    edge(
        "%x = tensor.extract_slice %t[1] [%a] [%b] : tensor<10xi32> to tensor<?xi32> //!",
        &[[2, 1], [2, -1], [1, 0]],
        &[[2, 0]],
    );
    edge(
        "%e = tensor.empty(%a) : tensor<?xi32>
         %x = tensor.insert_slice %e into %t[1] [%a] [%b] : tensor<?xi32> into tensor<10xi32> //!",
        &[[2, 1], [1, 0]],
        &[[2, 0]],
    );
}

#[test]
fn a_read_only_argument_stays_as_it_is() {
    let hidden_by_casts = "func.func @main(%m: memref<1xi32>) {
          %c0 = arith.constant 0 : index
          %nine = arith.constant 9 : i32
          %there = builtin.unrealized_conversion_cast %m : memref<1xi32> to i64
          %back = builtin.unrealized_conversion_cast %there : i64 to memref<1xi32>
          memref.store %nine, %back[%c0] : memref<1xi32>
          return
        }";
    let updated_in_place = "func.func private @update(%m: memref<1xi32>) attributes {no_inline} {
          %c0 = arith.constant 0 : index
          %nine = arith.constant 9 : i32
          %old = bufferization.to_tensor %m restrict writable : memref<1xi32> to tensor<1xi32>
          %new = tensor.insert %nine into %old[%c0] : tensor<1xi32>
          bufferization.materialize_in_destination %new in writable %m : (tensor<1xi32>, memref<1xi32>) -> ()
          return
        }
        func.func @main(%t: tensor<1xi32>) {
          %m = bufferization.to_buffer %t read_only : tensor<1xi32> to memref<1xi32>
          func.call @update(%m) : (memref<1xi32>) -> ()
          return
        }";
    for (text, backend) in
        [hidden_by_casts, updated_in_place].map(|t| BACKENDS.map(|b| (t, b))).concat()
    {
        let kernel = Jit::new().backend(backend).compile(text).unwrap().function("main").unwrap();
        let argument = vec![1];
        kernel.call::<()>(&argument).unwrap_err();
        assert_eq!(*std::hint::black_box(&argument), [1], "{backend:?}");
    }
}

/// These read unspecified values, so they may fail. They must not go astray.
#[test]
fn an_index_that_differs_between_two_reads_is_harmless() {
    let gather_at_fresh_memory = "
          %t = arith.constant dense<[5, 5, 5, 5]> : tensor<4xi32>
          %indices = tensor.empty(%c1) : tensor<?x1xindex>
          %all = tensor.gather %t[%indices] gather_dims([0]) : (tensor<4xi32>, tensor<?x1xindex>) -> tensor<?xi32>
          %litter = memref.alloc(%c1) : memref<?xindex>
          linalg.fill ins(%far : index) outs(%litter : memref<?xindex>)
          %seen = memref.load %litter[%c0] : memref<?xindex>
          vector.print %seen : index
          %x = tensor.extract %all[%c0] : tensor<?xi32>";
    let shape_changed_through_released_memory = "
          %five = arith.constant 5 : i32
          %m = memref.alloc() : memref<1xi32>
          memref.store %five, %m[%c0] : memref<1xi32>
          %old = memref.alloc(%c1) : memref<?xindex>
          memref.store %c1, %old[%c0] : memref<?xindex>
          memref.dealloc %old : memref<?xindex>
          %new = memref.alloc(%c1) : memref<?xindex>
          %shape = memref.cast %new : memref<?xindex> to memref<1xindex>
          memref.store %c1, %shape[%c0] : memref<1xindex>
          memref.store %far, %old[%c0] : memref<?xindex>
          %r = memref.reshape %m(%shape) : (memref<1xi32>, memref<1xindex>) -> memref<?xi32>
          %last = arith.subi %far, %c1 : index
          %x = memref.load %r[%last] : memref<?xi32>
          %seen = memref.load %old[%c0] : memref<?xindex>
          vector.print %seen : index";
    for body in [gather_at_fresh_memory, shape_changed_through_released_memory] {
        let text = format!(
            "func.func @main(%c0: index, %c1: index, %far: index) -> i32 {{{body}\nreturn %x : i32\n}}"
        );
        for backend in BACKENDS {
            let jit = Jit::new().backend(backend).print_to(Printed::default());
            let kernel = jit.compile(&text).unwrap().function("main").unwrap();
            match kernel.call::<i32>((0_i64, 1_i64, 1_i64 << 37)) {
                Ok(element) => assert_eq!(element, 5),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Runtime, "{error}"),
            }
        }
    }
}
