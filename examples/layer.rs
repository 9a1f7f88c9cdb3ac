//! A dense layer with GELU and a softmax, written step by step and fused by the compiler:
//! `cargo run --release --example layer`.

use ndarray::{Array1, Array2, Axis};
use veclift::{Function, Jit, Reduction, View};

fn layer() -> veclift::Result<Function> {
    let mut f = Function::new("layer");
    let x = f.input::<f32>(["batch", "features"]);
    let (weights, bias) = (f.input::<f32>(["classes", "features"]), f.input::<f32>(["classes"]));

    let y = f.einsum("bf,cf->bc", [x, weights])?;
    let y = f.elementwise([y, bias], |[y, bias]| y + bias)?;
    let y = f.elementwise([y], |[y]| 0.5 * y * (1.0 + (y * 0.5f64.sqrt()).erf()))?;

    let largest = f.reduce("bc->b", y, Reduction::Max)?;
    let powers = f.map("bc,b->bc", [y, largest], |[y, largest]| (y - largest).exp())?;
    let total = f.reduce("bc->b", powers, Reduction::Sum)?;
    let shares = f.map("bc,b->bc", [powers, total], |[power, total]| power / total)?;
    let winners = f.reduce("bc->b", y, Reduction::ArgMax)?;
    Ok(f.returning([shares, winners]))
}

fn main() -> veclift::Result<()> {
    let weights =
        Array2::from_shape_fn((100, 256), |(c, f)| ((c * 31 + f * 17) as f32).sin() / 16.0);
    let bias = Array1::linspace(-0.5f32, 0.5, 100);

    // Bound arguments are constants, so the weights are packed once, here.
    let constants = [(1, View::from(weights.view())), (2, View::from(bias.view()))];
    let kernel = Jit::new().build(layer()?)?.bind_all(constants)?;
    println!("{kernel:?}\n{}", kernel.report()?);

    let x = Array2::from_shape_fn((4, 256), |(b, f)| ((b * 7 + f * 17) as f32).cos());
    let (shares, winners): (Array2<f32>, Array1<i64>) = kernel.call(&x)?;
    assert!(shares.sum_axis(Axis(1)).iter().all(|total| (total - 1.0).abs() < 1e-5));
    for (row, &winner) in shares.rows().into_iter().zip(&winners) {
        println!("class {winner} with {:.1}%", 100.0 * row[winner as usize]);
    }
    Ok(())
}
