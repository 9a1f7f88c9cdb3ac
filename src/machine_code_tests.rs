//! The machine code that the whole pipeline makes of a matmul, for fixed targets.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use veclift_ir::{Feature, Rewriter, Target};
use veclift_lower::LoopStatistics;
use veclift_passes::{Options, pipeline};

const FLOATS: &[[&str; 2]] = &[["f32", "f32"], ["f64", "f64"]];
const BYTES: &[[&str; 2]] = &[["i8", "i32"]];

/// For matmuls of several shapes with these `types` of factors and of sums, the innermost loops that
/// multiply, the busiest first.
fn tile_loops(target: &Target, types: &[[&str; 2]]) -> impl Iterator<Item = Vec<LoopStatistics>> {
    let shapes = [["128", "128", "128"], ["1024", "1024", "1024"], ["97", "211", "53"], ["?"; 3]];
    let cases = shapes.into_iter().flat_map(|shape| types.iter().map(move |&types| (shape, types)));
    cases.map(|([m, n, k], [factor, sum])| {
        let operands = [(m, k, factor), (k, n, factor), (m, n, sum)];
        let [a, b, c] = operands.map(|(i, j, scalar)| format!("memref<{i}x{j}x{scalar}>"));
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
        loops.sort_by_key(|counts| Reverse(counts.fmas));
        // Reading C would take one load for each multiply-add, besides those of A and B.
        let full_tile = loops.first().expect("a loop multiplies");
        assert!(full_tile.fmas >= 10 && full_tile.loads < full_tile.fmas, "{full_tile:?}\n{text}");
        loops
    })
}

/// A tile of C that stayed in memory would be stored in the loop.
#[test]
fn the_wide_matmul_loop_has_no_spill_no_move_and_no_access_to_c() {
    let matmuls = tile_loops(&Target::AVX2, FLOATS).chain(tile_loops(&Target::AVX512, FLOATS));
    for counts in matmuls.flatten() {
        assert_eq!((counts.spills, counts.moves, counts.stores), (0, 0, 0), "{counts:?}");
    }
}

#[cfg(target_arch = "aarch64")]
#[test]
fn the_aarch64_matmul_loop_uses_its_registers_without_a_spill() {
    for counts in tile_loops(&Target::NEON, FLOATS).flatten() {
        assert_eq!((counts.spills, counts.stores), (0, 0), "{counts:?}");
    }
}

/// Only an instruction that multiplies and adds counts among the FMAs, so this also notices if
/// Cranelift stops selecting one.
#[test]
fn bytes_are_multiplied_and_added_at_once_without_a_spill() {
    let mut targets =
        vec![Target::AVX2.with(Feature::AvxVnni), Target::AVX512.with(Feature::Avx512Vnni)];
    if cfg!(target_arch = "aarch64") {
        targets.extend([Feature::DotProd, Feature::I8mm].map(|feature| Target::NEON.with(feature)));
    }
    for target in targets {
        for loops in tile_loops(&target, BYTES) {
            assert_eq!((loops[0].spills, loops[0].stores), (0, 0), "{loops:?} on {target:?}");
        }
    }
}
