//! What the benchmarks share. Run one with `cargo bench -p veclift-benches --bench NAME`.

use std::time::{Duration, Instant};

use ndarray::{Array, ShapeBuilder};
use veclift::{Dim, Function, Result};

const ROUNDS: u32 = 15;
const ROUND: Duration = Duration::from_millis(10);
const MIN_BATCH: Duration = Duration::from_micros(50);

/// Something to time: it makes this many calls.
pub type Contender<'a> = Box<dyn FnMut(u32) + 'a>;

/// Keeps the loop around `call` inside the contender, so that no indirect call is timed with it.
pub fn contender<'a>(mut call: impl FnMut() + 'a) -> Contender<'a> {
    Box::new(move |calls| (0..calls).for_each(|_| call()))
}

/// The seconds of each contender's fastest call. They take turns, so a slow spell hits them all.
pub fn race<const N: usize>(mut contenders: [Contender; N]) -> [f64; N] {
    let time = |contender: &mut Contender, calls: u32| {
        let start = Instant::now();
        contender(calls);
        start.elapsed()
    };
    let batches = contenders.each_mut().map(|contender| {
        contender(1);
        (0..30)
            .map(|power| 1 << power)
            .find(|&calls| time(contender, calls) >= MIN_BATCH)
            .unwrap_or(1)
    });
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for ((contender, calls), best) in contenders.iter_mut().zip(batches).zip(&mut best) {
            let start = Instant::now();
            while start.elapsed() < ROUND {
                *best = best.min(time(contender, calls).as_secs_f64() / f64::from(calls));
            }
        }
    }
    best
}

/// Small whole numbers, so that sums are exact and results can be compared with `==`.
pub fn numbers<S: ShapeBuilder>(shape: S) -> Array<f32, S::Dim> {
    let mut state = 1u32;
    Array::from_shape_simple_fn(shape, || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 29) as f32 - 4.0
    })
}

/// `mk,kn->mn` in `f32`.
pub fn matmul([m, k, n]: [impl Into<Dim> + Copy; 3]) -> Result<Function> {
    let mut f = Function::new("matmul");
    let inputs = [f.input::<f32>([m, k]), f.input::<f32>([k, n])];
    let product = f.einsum("mk,kn->mn", inputs)?;
    Ok(f.returning([product]))
}

/// The softmax of each row, in `f32`.
pub fn softmax(shape: [impl Into<Dim>; 2]) -> Result<Function> {
    let mut f = Function::new("softmax");
    let x = f.input::<f32>(shape);
    let largest = f.reduce("rc->r", x, veclift::Reduction::Max)?;
    let powers = f.map("rc,r->rc", [x, largest], |[x, largest]| (x - largest).exp())?;
    let total = f.reduce("rc->r", powers, veclift::Reduction::Sum)?;
    let shares = f.map("rc,r->rc", [powers, total], |[power, total]| power / total)?;
    Ok(f.returning([shares]))
}

/// `2x + y` in `f32`.
pub fn axpy(length: impl Into<Dim> + Copy) -> Result<Function> {
    let mut f = Function::new("axpy");
    let inputs = [f.input::<f32>([length]), f.input::<f32>([length])];
    let sum = f.elementwise(inputs, |[x, y]| 2.0 * x + y)?;
    Ok(f.returning([sum]))
}

/// A square `linalg.matmul` from text, of a static size or `?`.
pub fn matmul_text(size: &str) -> String {
    let ty = format!("tensor<{size}x{size}xf32>");
    let sizes = if size == "?" { "%m, %n" } else { "" };
    format!(
        "func.func @matmul(%a: {ty}, %b: {ty}) -> {ty} {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %zero = arith.constant 0.0 : f32
           %m = tensor.dim %a, %c0 : {ty}
           %n = tensor.dim %b, %c1 : {ty}
           %empty = tensor.empty({sizes}) : {ty}
           %zeros = linalg.fill ins(%zero : f32) outs(%empty : {ty}) -> {ty}
           %c = linalg.matmul ins(%a, %b : {ty}, {ty}) outs(%zeros : {ty}) -> {ty}
           return %c : {ty}
         }}"
    )
}
