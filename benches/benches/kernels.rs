//! Kernels through the safe call, beside `faer` and plain `ndarray`, on one thread.

use std::hint::black_box;

use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array1, Array2, Axis, Zip, linalg};
use veclift::lab::Seconds;
use veclift::{Function, Jit, Reduction, Result};
use veclift_benches::{axpy, contender, matmul, numbers, race, softmax};

fn main() -> Result<()> {
    let jit = Jit::new().threads(1);
    println!("{:<24} {:>9} {:>9} {:>9} {:>7}", "f32", "veclift", "faer", "ndarray", "speed");
    for size in [4, 5, 8, 12, 16, 24, 32, 48, 64, 128, 257, 1024] {
        multiply(&jit, [size; 3])?;
    }
    multiply(&jit, [1024, 1024, 1])?;
    others(&jit)
}

/// "Speed" is the faster peer's time over veclift's.
fn print_row(name: &str, ours: f64, faer: Option<f64>, ndarray: f64) {
    let speed = faer.map_or(ndarray, |faer| faer.min(ndarray)) / ours;
    let faer = faer.map_or("-".into(), |time| Seconds(time).to_string());
    println!("{name:<24} {:>9} {faer:>9} {:>9} {speed:>7.2}", Seconds(ours), Seconds(ndarray));
}

fn multiply(jit: &Jit, [m, k, n]: [usize; 3]) -> Result<()> {
    let kernel = jit.build(matmul([m, k, n])?)?;
    let (a, b) = (numbers((m, k)), numbers((k, n)));
    let [mut ours, mut theirs, mut plain] = [(); 3].map(|()| Array2::<f32>::zeros((m, n)));
    // faer prefers columns, so it gets the same memory as the transposed product.
    let [a_t, b_t] = [&a, &b]
        .map(|x| MatRef::from_column_major_slice(x.as_slice().unwrap(), x.ncols(), x.nrows()));
    let mut c_t = MatMut::from_column_major_slice_mut(theirs.as_slice_mut().unwrap(), n, m);
    let times = race([
        contender(|| kernel.call_into(black_box((&a, &b)), black_box(&mut ours)).unwrap()),
        contender(|| {
            let (b_t, a_t) = black_box((&b_t, &a_t));
            faer::linalg::matmul::matmul(
                black_box(&mut c_t),
                Accum::Replace,
                b_t,
                a_t,
                1.0,
                Par::Seq,
            );
        }),
        contender(|| linalg::general_mat_mul(1.0, black_box(&a), black_box(&b), 0.0, &mut plain)),
    ]);
    assert!(ours == plain && theirs == plain);
    print_row(&format!("matmul {m}x{k}x{n}"), times[0], Some(times[1]), times[2]);
    Ok(())
}

fn others(jit: &Jit) -> Result<()> {
    let (x, y) = (numbers(10_000), numbers(10_000) + 1.0);
    let (kernel, mut ours, mut plain) = (jit.build(axpy(x.len())?)?, x.clone(), x.clone());
    let [fast, slow] = race([
        contender(|| kernel.call_into((&x, &y), &mut ours).unwrap()),
        contender(|| {
            Zip::from(black_box(&mut plain))
                .and(&x)
                .and(&y)
                .for_each(|sum, x, y| *sum = 2.0 * x + y)
        }),
    ]);
    assert_eq!(ours, plain);
    print_row("axpy 10000", fast, None, slow);

    let x = numbers((512, 200));
    let mut f = Function::new("column_sums");
    let input = f.input::<f32>(x.shape());
    let sums = f.reduce("rc->c", input, Reduction::Sum)?;
    let (kernel, mut ours, mut plain) =
        (jit.build(f.returning([sums]))?, Array1::<f32>::zeros(200), Array1::zeros(200));
    let [fast, slow] = race([
        contender(|| kernel.call_into(&x, &mut ours).unwrap()),
        contender(|| plain = black_box(&x).sum_axis(Axis(0))),
    ]);
    assert_eq!(ours, plain);
    print_row("column sums 512x200", fast, None, slow);

    let (kernel, mut ours, mut plain) = (jit.build(softmax([512, 200])?)?, x.clone(), x.clone());
    let [fast, slow] = race([
        contender(|| kernel.call_into(&x, &mut ours).unwrap()),
        contender(|| {
            for (row, mut shares) in black_box(&x).rows().into_iter().zip(plain.rows_mut()) {
                let largest = row.fold(f32::MIN, |largest, &x| largest.max(x));
                shares.zip_mut_with(&row, |share, x| *share = (x - largest).exp());
                shares /= shares.sum();
            }
        }),
    ]);
    assert!(Zip::from(&ours).and(&plain).all(|a, b| (a - b).abs() < 1e-6));
    print_row("softmax 512x200", fast, None, slow);
    Ok(())
}
