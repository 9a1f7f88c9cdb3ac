//! Memrefs.

use super::*;

/// A program in which `body` defines `%m`, of type `ty`, and which returns its first 8 elements.
/// The body runs twice and its buffer is then littered, so the second run gets used memory.
fn program(ty: &str, body: &str) -> String {
    format!(
        "memref.global \"private\" @blank : memref<8xi32> = uninitialized
         func.func private @all(%m: memref<?xi32>, %x: i32) attributes {{no_inline}} {{
           linalg.fill ins(%x : i32) outs(%m : memref<?xi32>)
           return
         }}
         func.func private @first(%m: memref<?xi32>, %x: i32) attributes {{no_inline}} {{
           affine.store %x, %m[0] : memref<?xi32>
           return
         }}
         func.func private @peek(%m: !any, %i: index) -> i32 attributes {{no_inline}} {{
           %x = memref.load %m[%i] : !any
           return %x : i32
         }}
         func.func @main(%a: index, %b: index) -> memref<8xi32> {{
           {CONSTANTS}
           %out = memref.alloc() : memref<8xi32>
           affine.for %i = 0 to 8 {{ affine.store %junk, %out[%i] : memref<8xi32> }}
           scf.for %round = %c0 to %c2 step %c1 {{
             {body}
             %view = memref.cast %m : {ty} to !any
             affine.for %i = 0 to 8 {{
               %x = affine.load %m[%i] : {ty}
               affine.store %x, %out[%i] : memref<8xi32>
             }}
             linalg.fill ins(%junk : i32) outs(%m : {ty})
             %seen = func.call @peek(%view, %c0) : (!any, index) -> i32
           }}
           return %out : memref<8xi32>
         }}"
    )
    .replace("!any", "memref<?xi32, strided<[?], offset: ?>>")
}

#[track_caller]
fn gives(ty: &str, body: &str, arguments: [i64; 2], expected: [i32; 8]) {
    assert_eq!(results(&program(ty, body), arguments), expected.map(f64::from));
}

/// `body` writes to a new `%m` of `%a` elements.
#[track_caller]
fn leaves(body: &str, b: i64, expected: [i32; 8]) {
    let body = format!("%m = memref.alloc(%a) : memref<?xi32>\n{body}");
    gives("memref<?xi32>", &body, [8, b], expected);
}

/// Likewise, and provably all of them.
#[track_caller]
fn covers(body: &str, expected: [i32; 8]) {
    leaves(body, 3, expected);
    let body = format!("%m = memref.alloc(%a) : memref<?xi32>\n{body}");
    assert!(!is_filled(&program("memref<?xi32>", &body)), "{body}");
}

#[test]
fn new_memory_is_zero() {
    for new in ["alloc", "alloca"] {
        gives("memref<8xi32>", &format!("%m = memref.{new}() : memref<8xi32>"), [0, 0], [0; 8]);
        gives(
            "memref<?xi32>",
            &format!("%m = memref.{new}(%a) : memref<?xi32>"),
            [9000, 0],
            [0; 8],
        );
    }
    let global = "%blank = memref.get_global @blank : memref<8xi32>
                  %m = memref.alloc() : memref<8xi32>
                  memref.copy %blank, %m : memref<8xi32> to memref<8xi32>";
    gives("memref<8xi32>", global, [0, 0], [0; 8]);
    let grown = "%old = memref.alloc(%b) : memref<?xi32>
                 linalg.fill ins(%seven : i32) outs(%old : memref<?xi32>)
                 %m = memref.realloc %old(%a) : memref<?xi32> to memref<?xi32>";
    gives("memref<?xi32>", grown, [8, 3], [7, 7, 7, 0, 0, 0, 0, 0]);
}

#[test]
fn other_views_of_new_memory_are_zero() {
    let gaps = "
        %spread = memref.alloc(%b) : memref<?xi32, strided<[2], offset: 1>>
        linalg.fill ins(%seven : i32) outs(%spread : memref<?xi32, strided<[2], offset: 1>>)
        %m = memref.reinterpret_cast %spread to offset: [0], sizes: [8], strides: [1]
          : memref<?xi32, strided<[2], offset: 1>> to memref<8xi32>";
    gives("memref<8xi32>", gaps, [0, 4], [0, 7, 0, 7, 0, 7, 0, 7]);
    let beyond_a_subview = "
        %whole = memref.alloc() : memref<8xi32>
        %half = memref.subview %whole[0] [4] [1] : memref<8xi32> to memref<4xi32>
        linalg.fill ins(%seven : i32) outs(%half : memref<4xi32>)
        %m = memref.reinterpret_cast %half to offset: [0], sizes: [8], strides: [1]
          : memref<4xi32> to memref<8xi32>";
    gives("memref<8xi32>", beyond_a_subview, [0, 0], [7, 7, 7, 7, 0, 0, 0, 0]);
    let bytes = "
        %bytes = memref.alloca() : memref<32xi8>
        %few = memref.view %bytes[%c4][] : memref<32xi8> to memref<2xi32>
        linalg.fill ins(%seven : i32) outs(%few : memref<2xi32>)
        %m = memref.view %bytes[%c0][] : memref<32xi8> to memref<8xi32>";
    gives("memref<8xi32>", bytes, [0, 0], [0, 7, 7, 0, 0, 0, 0, 0]);
    let vectors = "
        %rows = memref.alloc(%a) : memref<?xvector<8xi32>>
        %row = memref.load %rows[%b] : memref<?xvector<8xi32>>
        %m = memref.alloc() : memref<8xi32>
        vector.store %row, %m[%c0] : memref<8xi32>, vector<8xi32>";
    gives("memref<8xi32>", vectors, [2, 0], [0; 8]);
    let unstrided = "
        %tiled = memref.alloc() : memref<8xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
        %kept = memref.load %tiled[%b] : memref<8xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
        %m = memref.alloc() : memref<8xi32>
        linalg.fill ins(%kept : i32) outs(%m : memref<8xi32>)";
    gives("memref<8xi32>", unstrided, [0, 5], [0; 8]);
}

#[test]
fn writes_that_may_not_happen_count_for_nothing() {
    leaves(
        "scf.for %k = %c0 to %b step %c1 { linalg.fill ins(%seven : i32) outs(%m : memref<?xi32>) }",
        0,
        [0; 8],
    );
    leaves(
        "%wanted = arith.cmpi ne, %b, %c0 : index
         scf.if %wanted { linalg.fill ins(%seven : i32) outs(%m : memref<?xi32>) }",
        0,
        [0; 8],
    );
    leaves(
        "%terms = memref.alloc(%b) : memref<?xi32>
         linalg.generic {indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                         iterator_types = [\"parallel\", \"reduction\"]}
           ins(%terms : memref<?xi32>) outs(%m : memref<?xi32>) {
           ^bb0(%in: i32, %old: i32): linalg.yield %seven : i32
         }",
        0,
        [0; 8],
    );
    leaves(
        "%sevens = vector.broadcast %seven : i32 to vector<8xi32>
         %mask = arith.constant dense<[true, false, true, true, true, true, true, true]> : vector<8xi1>
         vector.maskedstore %m[%c0], %mask, %sevens : memref<?xi32>, vector<8xi1>, vector<8xi32>",
        0,
        [7, 0, 7, 7, 7, 7, 7, 7],
    );
    leaves(
        "func.call @first(%m, %seven) : (memref<?xi32>, i32) -> ()",
        0,
        [7, 0, 0, 0, 0, 0, 0, 0],
    );
    leaves(
        "scf.execute_region {
           %wanted = arith.cmpi ne, %b, %c0 : index
           cf.cond_br %wanted, ^write, ^end
         ^write:
           linalg.fill ins(%seven : i32) outs(%m : memref<?xi32>)
           cf.br ^end
         ^end:
           scf.yield
         }",
        0,
        [0; 8],
    );
}

const SCAN: &str = "
    memref.store %seven, %m[%c0] : memref<?xi32>
    scf.for %i = %c1 to %a step %c1 {
      %at = arith.subi %i, BACK : index
      %last = memref.load %m[%at] : memref<?xi32>
      %next = arith.addi %last, %seven : i32
      memref.store %next, %m[%i] : memref<?xi32>
    }";

#[test]
fn an_iteration_may_read_what_earlier_ones_wrote() {
    covers(&SCAN.replace("BACK", "%c1"), [7, 14, 21, 28, 35, 42, 49, 56]);
    leaves(&SCAN.replace("BACK", "%c0"), 0, [7; 8]);
    covers(
        "scf.for %i = %c0 to %a step %c1 {
           %is_first = arith.cmpi eq, %i, %c0 : index
           scf.if %is_first {
             memref.store %seven, %m[%i] : memref<?xi32>
           } else {
             %at = arith.subi %i, %c1 : index
             %last = memref.load %m[%at] : memref<?xi32>
             memref.store %last, %m[%i] : memref<?xi32>
           }
         }",
        [7; 8],
    );
}

#[test]
fn what_is_written_first_is_not_filled() {
    covers("func.call @all(%m, %seven) : (memref<?xi32>, i32) -> ()", [7; 8]);
    covers(
        "%wanted = arith.cmpi ne, %b, %c0 : index
         scf.if %wanted {
           linalg.fill ins(%seven : i32) outs(%m : memref<?xi32>)
         } else {
           affine.for %i = 0 to %a { affine.store %junk, %m[%i] : memref<?xi32> }
         }",
        [7; 8],
    );
    covers(
        "%sevens = vector.broadcast %seven : i32 to vector<3xi32>
         %n = memref.dim %m, %c0 : memref<?xi32>
         %whole = affine.apply affine_map<(n) -> (n - n mod 3)>(%n)
         scf.for %i = %c0 to %whole step %c3 {
           vector.store %sevens, %m[%i] : memref<?xi32>, vector<3xi32>
         }
         scf.for %i = %whole to %n step %c1 { memref.store %junk, %m[%i] : memref<?xi32> }",
        [7, 7, 7, 7, 7, 7, -1, -1],
    );
}

#[test]
fn a_condition_may_skip_only_what_lies_outside() {
    let guarded = "
        %n = memref.dim %m, %c0 : memref<?xi32>
        %end = arith.subi %n, SHORT : index
        scf.for %tile = %c0 to %n step %c3 {
          scf.for %lane = %c0 to %c3 step %c1 {
            %i = arith.addi %tile, %lane : index
            %inside = arith.cmpi slt, %i, %end : index
            scf.if %inside { memref.store %seven, %m[%i] : memref<?xi32> }
          }
        }";
    covers(&guarded.replace("SHORT", "%c0"), [7; 8]);
    leaves(&guarded.replace("SHORT", "%c1"), 0, [7, 7, 7, 7, 7, 7, 7, 0]);
}

#[test]
fn unrolled_tiles_may_each_be_cut_short() {
    let unrolled = "
        %sevens = vector.broadcast %seven : i32 to vector<3xi32>
        %n = memref.dim %m, %c0 : memref<?xi32>
        affine.for %i = 0 to %n step 6 {
          %next = arith.addi %i, GAP : index
          vector.transfer_write %sevens, %m[%i] : vector<3xi32>, memref<?xi32>
          vector.transfer_write %sevens, %m[%next] : vector<3xi32>, memref<?xi32>
        }";
    covers(&unrolled.replace("GAP", "%c3"), [7; 8]);
    leaves(&unrolled.replace("GAP", "%c4"), 0, [7, 7, 7, 0, 7, 7, 7, 7]);
    leaves(&unrolled.replace("GAP", "%c2"), 0, [7, 7, 7, 7, 7, 0, 7, 7]);
}

#[test]
fn released_memory_holds_nothing_of_an_earlier_call() {
    let text = "
        func.func @main(%x: i32, %written: index, %out: memref<?xi32>) {
          %c0 = arith.constant 0 : index
          %n = memref.dim %out, %c0 : memref<?xi32>
          %m = memref.alloc(%n) : memref<?xi32>
          affine.for %i = 0 to %written { affine.store %x, %m[%i] : memref<?xi32> }
          memref.dealloc %m : memref<?xi32>
          memref.copy %m, %out : memref<?xi32> to memref<?xi32>
          return
        }";
    for backend in BACKENDS {
        let (kernel, mut out) = (compile(text, backend), vec![0; 100]);
        kernel.call::<()>((-1, 100usize, &mut out[..])).unwrap();
        kernel.call::<()>((7, 10usize, &mut out[..])).unwrap();
        assert!(out.iter().all(|&element| element == 0 || element == 7), "{backend:?}: {out:?}");
    }
}

#[test]
fn the_padding_of_a_vector_is_out_of_reach() {
    let text = "
        func.func @main(%n: index) -> i32 {
          %m = memref.alloc() : memref<vector<3xi32>>
          %lanes = vector.type_cast %m : memref<vector<3xi32>> to memref<3xi32>
          %all = memref.reinterpret_cast %lanes to offset: [0], sizes: [%n], strides: [1]
            : memref<3xi32> to memref<?xi32>
          %last = affine.load %all[%n - 1] : memref<?xi32>
          return %last : i32
        }";
    for backend in [Backend::Cranelift, Backend::Auto] {
        let kernel = compile(text, backend);
        assert_eq!(kernel.call::<i32>(3usize).unwrap(), 0);
        let error = kernel.call::<i32>(4usize).unwrap_err();
        assert!(error.message().contains("may use only 3"), "{error}");
    }
}
