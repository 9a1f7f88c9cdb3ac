//! The machine code that the whole pipeline makes of a matmul, for fixed targets.

use std::ops::ControlFlow;

use veclift_ir::{Rewriter, Target};
use veclift_lower::LoopStatistics;
use veclift_passes::{Options, pipeline};

/// The innermost loops that multiply, of matmuls of several shapes and element types.
fn tile_loops(target: &Target) -> impl Iterator<Item = LoopStatistics> {
    let shapes = [["128", "128", "128"], ["1024", "1024", "1024"], ["97", "211", "53"], ["?"; 3]];
    let cases = shapes.into_iter().flat_map(|shape| ["f32", "f64"].map(|scalar| (shape, scalar)));
    cases.flat_map(|([m, n, k], scalar)| {
        let [a, b, c] = [(m, k), (k, n), (m, n)].map(|(i, j)| format!("memref<{i}x{j}x{scalar}>"));
        let text = format!(
            "func.func @main(%a: {a}, %b: {b}, %c: {c}) {{
               linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
               return
             }}"
        );
        let mut module = veclift_ir::parse(&text).unwrap();
        let entry = module.symbol("main").unwrap();
        let (mut rw, options) = (Rewriter::new(&mut module), Options::default());
        pipeline::compile(&mut rw, entry, &options, target, &mut |_, _| ControlFlow::Continue(()))
            .unwrap();
        drop(rw);
        let mut loops = veclift_lower::loop_statistics(&module, entry, target, false).unwrap();
        loops.retain(|counts| counts.fmas > 0);
        // Reading C would take one load for each multiply-add, besides those of A and B.
        let full_tile = loops.iter().max_by_key(|counts| counts.fmas).expect("a loop multiplies");
        assert!(full_tile.fmas >= 10 && full_tile.loads < full_tile.fmas, "{full_tile:?}\n{text}");
        loops
    })
}

/// A tile of C that stayed in memory would be stored in the loop.
#[test]
fn the_wide_matmul_loop_has_no_spill_no_move_and_no_access_to_c() {
    for counts in tile_loops(&Target::AVX2).chain(tile_loops(&Target::AVX512)) {
        assert_eq!((counts.spills, counts.moves, counts.stores), (0, 0, 0), "{counts:?}");
    }
}

#[cfg(target_arch = "aarch64")]
#[test]
fn the_aarch64_matmul_loop_uses_its_registers_without_a_spill() {
    for counts in tile_loops(&Target::NEON) {
        assert_eq!((counts.spills, counts.stores), (0, 0), "{counts:?}");
    }
}
