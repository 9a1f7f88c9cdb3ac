//! How compile time grows with the size of a program: from text to callable code, at 1,000 and at
//! 10,000 ops.
//!
//! A first compile gets all its memory from the system. A repeated one finds the last one's in the
//! allocator, but only if that was small, which favours the small program.

use std::fmt::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use veclift::{Jit, Result};

const REPEATS: usize = 5;

type Times = Vec<(&'static str, Duration)>;

type Generator = fn(usize) -> String;

const PROGRAMS: [(&str, Generator); 2] =
    [("a chain of generics", chain_of_generics), ("one loop full of transfers", loop_of_transfers)];

fn main() -> Result<()> {
    if let [_, flag, name, ops] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--once"
    {
        let (_, program) = PROGRAMS.iter().find(|(own, _)| own == name).expect("a program");
        let times = compile(&program(ops.parse().expect("a number of ops")))?;
        print!("{}", total(&times).as_nanos());
        return Ok(());
    }
    PROGRAMS.into_iter().try_for_each(|(name, program)| report(name, program))
}

fn report(name: &str, program: Generator) -> Result<()> {
    let (small, large) = (fastest(&program(1000))?, fastest(&program(10_000))?);
    println!("\n{name}\n{:<16}{:>12}{:>12}{:>8}", "ms", "1,000 ops", "10,000 ops", "ratio");
    let row = |label: &str, times: [Duration; 2]| {
        let [small, large] = times.map(|time| time.as_secs_f64() * 1e3);
        println!("{label:<16}{small:>12.2}{large:>12.2}{:>8.1}", large / small);
    };
    small.iter().zip(&large).for_each(|(small, large)| row(small.0, [small.1, large.1]));
    row("as first compile", [1000, 10_000].map(|ops| fastest_first(name, ops)));
    Ok(())
}

/// The stages of one compilation, and last its total.
fn compile(text: &str) -> Result<Times> {
    let start = Instant::now();
    let kernel = Jit::new().threads(1).compile(text)?.function("kernel")?;
    Ok([kernel.compile_times(), &[("total", start.elapsed())]].concat())
}

fn total(times: &Times) -> Duration {
    times[times.len() - 1].1
}

fn fastest(text: &str) -> Result<Times> {
    let runs = (0..REPEATS).map(|_| compile(text)).collect::<Result<Vec<Times>>>()?;
    Ok(runs.into_iter().min_by_key(total).unwrap_or_default())
}

/// The least total of some compilations that each have a new process.
fn fastest_first(name: &str, ops: usize) -> Duration {
    let once = |_| {
        let mut child = Command::new(std::env::current_exe().expect("the benchmark's path"));
        let output = child.args(["--once", name, &ops.to_string()]).output().expect("a process");
        Duration::from_nanos(String::from_utf8_lossy(&output.stdout).parse().expect("a time"))
    };
    (0..REPEATS).map(once).min().unwrap_or_default()
}

/// So many generics, each reading the two before it. Every seventh transposes.
fn chain_of_generics(ops: usize) -> String {
    let ty = "tensor<?x?xf32>";
    let (same, swapped) = ("affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (j, i)>");
    let mut text = format!("func.func @kernel(%v0: {ty}, %v1: {ty}) -> {ty} {{\n");
    for n in 0..ops {
        let (op, map) = (["addf", "mulf", "subf"][n % 3], if n % 7 == 6 { swapped } else { same });
        let (last, next) = (n + 1, n + 2);
        _ = writeln!(
            text,
            "%v{next} = linalg.generic {{indexing_maps = [{same}, {map}, {same}], \
                                         iterator_types = [\"parallel\", \"parallel\"]}}
                 ins(%v{n}, %v{last} : {ty}, {ty}) outs(%v0 : {ty}) {{
             ^bb0(%a: f32, %b: f32, %unused: f32):
               %r = arith.{op} %a, %b : f32
               linalg.yield %r : f32
             }} -> {ty}"
        );
    }
    text + &format!("return %v{} : {ty}\n}}", ops + 1)
}

/// A loop that adds a row to each of many accumulators: an index, a read, an add and a write each.
fn loop_of_transfers(ops: usize) -> String {
    let mut text = String::from(
        "func.func @kernel(%rows: memref<?x8xf32>, %sums: memref<?xf32>) {
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %pad = arith.constant 0.0 : f32
           %count = memref.dim %rows, %c0 : memref<?x8xf32>
           scf.for %k = %c0 to %count step %c1 {
             %row = vector.transfer_read %rows[%k, %c0], %pad : memref<?x8xf32>, vector<8xf32>\n",
    );
    for n in 0..ops / 4 {
        _ = writeln!(
            text,
            "%at{n} = arith.constant {} : index
             %old{n} = vector.transfer_read %sums[%at{n}], %pad {{in_bounds = [true]}}
                 : memref<?xf32>, vector<8xf32>
             %new{n} = arith.addf %old{n}, %row : vector<8xf32>
             vector.transfer_write %new{n}, %sums[%at{n}] {{in_bounds = [true]}}
                 : vector<8xf32>, memref<?xf32>",
            8 * n
        );
    }
    text + "}\nreturn\n}"
}
