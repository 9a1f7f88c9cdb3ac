//! What a call costs beyond its arithmetic, and from which size a second thread pays.

use std::hint::black_box;

use ndarray::{Array2, ArrayView2};
use veclift::lab::Seconds;
use veclift::{Jit, Result, Tensor};
use veclift_benches::{contender, matmul, numbers, race};

fn main() -> Result<()> {
    overhead()?;
    threads()
}

/// A 1x1 matmul has three arrays to check, and next to nothing to compute.
fn overhead() -> Result<()> {
    let jit = Jit::new().threads(1);
    let empty = jit.compile("func.func @f() { return }")?.function("f")?;
    let fixed = jit.build(matmul([1, 1, 1])?)?;
    let plan = fixed.plan(&[&[1, 1], &[1, 1]])?;
    let mut scratch = vec![0; plan.scratch_layout().size()];
    let a = numbers((1, 1));
    let view = || -> ArrayView2<f32> { black_box(a.view()) };
    let [mut c, mut planned] = [a.clone(), a.clone()];
    let (tensors, mut results) =
        (vec![Tensor::copy_of(&a)?, Tensor::copy_of(&a)?], vec![Tensor::copy_of(&a)?]);
    let mut flat = [0.0f32];

    let times = race([
        contender(|| empty.call_into((), ()).unwrap()),
        contender(|| fixed.call_into((view(), view()), black_box(&mut c)).unwrap()),
        contender(|| {
            fixed.call_into(black_box((&[1.0f32], &[2.0f32])), black_box(&mut flat)).unwrap()
        }),
        contender(|| fixed.call_into(black_box(&tensors), &mut results).unwrap()),
        contender(|| plan.run((view(), view()), &mut planned, &mut scratch, &()).unwrap()),
        contender(|| drop(black_box(fixed.call::<Array2<f32>>((view(), view())).unwrap()))),
    ]);
    println!("a call of a 1x1 matmul");
    let labels = [
        "(no arguments at all)",
        "ndarray views",
        "slices",
        "a list of tensors",
        "a plan",
        "a new result",
    ];
    labels
        .iter()
        .zip(times)
        .for_each(|(label, time)| println!("  {label:<22} {:>9}", Seconds(time)));
    Ok(())
}

fn threads() -> Result<()> {
    println!("\n{:<12} {:>9} {:>9} {:>9}", "f32 matmul", "1 thread", "2 threads", "speed-up");
    for size in [32, 64, 96, 128, 192, 256, 512] {
        let a = numbers((size, size));
        let [one, two] =
            [1, 2].map(|threads| Jit::new().threads(threads).build(matmul([size; 3])?));
        let [one, two] = race([one?, two?].map(|kernel| {
            let (a, mut c) = (&a, a.clone());
            contender(move || kernel.call_into((a, a), &mut c).unwrap())
        }));
        println!("{size:<12} {:>9} {:>9} {:>9.2}", Seconds(one), Seconds(two), one / two);
    }
    Ok(())
}
