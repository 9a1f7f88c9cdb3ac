//! The innermost loops of typical kernels, for fixed targets, have nothing but their work in them.

use veclift_ir::Target;

use super::{counted_loop, function};
use crate::backend::Compiler;
use crate::lir::{Address, Binary, Builder, Function, Isa, Lane, Type, Value};
use crate::statistics::LoopStatistics;

const UNROLL: usize = 4;

#[derive(Clone, Copy)]
struct Tile {
    rows: usize,
    vectors: usize,
    is_hoisted: bool,
    by_columns: bool,
}

const SIX_BY_TWO: Tile = Tile { rows: 6, vectors: 2, is_hoisted: true, by_columns: false };

/// The address of an element of a matrix whose pointer and row stride are known only at run time.
fn element(b: &mut Builder, [base, stride]: [Value; 2], row: Value, column: Value) -> Value {
    let start = b.mul(row, stride);
    let index = b.add(start, column);
    let offset = b.binary_imm(Binary::Mul, index, 4);
    b.add(base, offset)
}

/// A matmul tile in the order of legalization: first all the loads, then all the arithmetic.
fn matmul(isa: Isa, tile: Tile) -> Function {
    let ty = Type::vector(Lane::F32, isa.vector_bytes);
    function(isa, |b, arguments, depth| {
        let [lhs, rhs, out] = [0, 16, 32]
            .map(|at| [0, 8].map(|i| b.load(Type::I64, Address::new(arguments, at + i))));
        let rows: Vec<_> = (0..tile.rows).map(|i| b.i64(i as i64)).collect();
        let columns: Vec<_> = (0..tile.vectors).map(|j| b.i64((j * ty.lanes()) as i64)).collect();
        let mut cells: Vec<_> =
            (0..tile.rows * tile.vectors).map(|c| (c / tile.vectors, c % tile.vectors)).collect();
        cells.sort_by_key(|&(i, j)| if tile.by_columns { j } else { i });
        let places: Vec<_> =
            cells.iter().map(|&(i, j)| element(b, out, rows[i], columns[j])).collect();
        let read = |b: &mut Builder| places.iter().map(|&at| b.load(ty, at)).collect::<Vec<_>>();
        let write = |b: &mut Builder, sums: &[Value]| {
            places.iter().zip(sums).for_each(|(&at, &sum)| b.store(at, sum))
        };
        let initial = if tile.is_hoisted { read(b) } else { Vec::new() };
        let sums = counted_loop(b, (depth, UNROLL as i64), &initial, |b, k, carried| {
            (0..UNROLL).fold(carried.to_vec(), |carried, step| {
                let k = b.binary_imm(Binary::Add, k, step as i64);
                let mut sums = if tile.is_hoisted { carried } else { read(b) };
                let left: Vec<_> = rows.iter().map(|&i| element(b, lhs, i, k)).collect();
                let right: Vec<_> = columns.iter().map(|&j| element(b, rhs, k, j)).collect();
                let left: Vec<_> = left.into_iter().map(|at| b.load_splat(ty, at)).collect();
                let right: Vec<_> = right.into_iter().map(|at| b.load(ty, at)).collect();
                cells
                    .iter()
                    .zip(&mut sums)
                    .for_each(|(&(i, j), sum)| *sum = b.fma(left[i], right[j], *sum));
                if !tile.is_hoisted {
                    write(b, &std::mem::take(&mut sums));
                }
                sums
            })
        });
        write(b, &sums);
    })
}

fn only_loop(isa: Isa, func: &Function) -> LoopStatistics {
    let loops = Compiler::new(isa).unwrap().count_loops(func).unwrap();
    assert_eq!(loops.len(), 1);
    loops[0]
}

#[test]
fn a_hoisted_tile_has_no_spill_no_move_and_no_access_to_its_result() {
    let isa = Isa::from(&Target::AVX2);
    for (rows, vectors, by_columns) in
        [(6, 2, false), (6, 2, true), (4, 3, false), (4, 3, true), (3, 4, false)]
    {
        let func = matmul(isa, Tile { rows, vectors, by_columns, ..SIX_BY_TWO });
        let (loads, fmas) = (UNROLL * (rows + vectors), UNROLL * 12);
        // Two pointers and the counter step, then a comparison and a branch.
        let expected = LoopStatistics {
            instructions: loads + fmas + 5,
            loads,
            fmas,
            ..LoopStatistics::default()
        };
        assert_eq!(only_loop(isa, &func), expected, "{func}");
    }
}

#[test]
fn an_unhoisted_tile_has_no_spill_and_no_move() {
    let isa = Isa::from(&Target::AVX2);
    let func = matmul(isa, Tile { is_hoisted: false, ..SIX_BY_TWO });
    let counts = only_loop(isa, &func);
    assert_eq!((counts.loads, counts.stores), (UNROLL * 20, UNROLL * 12));
    assert_eq!((counts.spills, counts.moves), (0, 0), "{func}");
}

#[test]
fn a_tile_too_large_for_the_registers_is_updated_in_its_spill_slots() {
    let func = matmul(Isa::from(&Target::AVX2), Tile { rows: 12, ..SIX_BY_TWO });
    let counts = only_loop(Isa::from(&Target::AVX2), &func);
    // About half of the 24 sums are in memory, and each step loads and stores those once.
    assert!(counts.spills <= UNROLL * 2 * 13, "{counts:?}\n{func}");
}

#[test]
fn interleaved_polynomials_keep_their_constants_out_of_the_way() {
    let (isa, ty) = (Isa::from(&Target::AVX2), Type::vector(Lane::F32, 32));
    let func = function(isa, |b, memory, bytes| {
        counted_loop(b, (bytes, 128), &[], |b, offset, _| {
            let start = Address::from(b.add(memory, offset));
            let xs = [0, 32, 64, 96].map(|at| b.load(ty, start.plus(at)));
            let half = b.float(ty, 0.5);
            let ys = (1..20).fold(xs.map(|x| b.fmul(x, half)), |ys, degree| {
                let coefficient = b.float(ty, degree.into());
                [0, 1, 2, 3].map(|i| b.fma(ys[i], xs[i], coefficient))
            });
            (0..).zip(ys).for_each(|(i, y)| b.store(start.plus(32 * i), y));
            Vec::new()
        });
    });
    let fmas = 4 * 19;
    let expected =
        LoopStatistics { instructions: fmas + 15, loads: 4, stores: 4, fmas, ..Default::default() };
    assert_eq!(only_loop(isa, &func), expected, "{func}");
}

#[cfg(target_arch = "aarch64")]
#[test]
fn aarch64_multiplies_by_lane_without_spills() {
    let isa = Isa::from(&Target::NEON);
    let func = matmul(isa, Tile { rows: 8, vectors: 3, ..SIX_BY_TWO });
    let counts = only_loop(isa, &func);
    let listing = crate::cranelift::Compiler::new(isa).unwrap().listing(&func).unwrap();
    assert_eq!((counts.fmas, counts.stores, counts.spills), (UNROLL * 24, 0, 0), "{listing}");
    assert!(!listing.contains("mov v"), "a vector is copied in\n{listing}");
    let by_lane = listing.lines().filter(|line| line.contains("fmla") && line.contains(".s["));
    assert_eq!(by_lane.count(), UNROLL * 24, "{listing}");
}
