//! Kernels that are large enough for cache blocks and threads: right, and the same to the last bit
//! on any number of threads.

use ndarray::{Array2, Axis};
use veclift::{Backend, Function, Jit, Reduction, Result, Value, Window};

/// Numbers whose sums round, so that another order would show.
fn numbers(shape: [usize; 2]) -> Array2<f32> {
    let mut random = fastrand::Rng::with_seed(shape[0] as u64);
    Array2::from_shape_simple_fn(shape, || random.f32() - 0.5)
}

/// Builds a function of two matrices with static and with dynamic sizes, for each back end.
fn check(
    [a, b]: [&Array2<f32>; 2],
    names: [[&str; 2]; 2],
    wanted: &Array2<f32>,
    body: impl Fn(&mut Function, [Value; 2]) -> Result<Value>,
) -> Result<()> {
    for (is_static, backend) in
        [(true, Backend::Auto), (false, Backend::Auto), (true, Backend::Cranelift)]
    {
        let mut f = Function::new("f");
        let inputs = match is_static {
            true => [a, b].map(|array| f.input::<f32>(array.shape().to_vec())),
            false => names.map(|names| f.input::<f32>(names)),
        };
        let result = body(&mut f, inputs)?;
        let function = f.returning([result]);
        let on = |threads| -> Result<Array2<f32>> {
            Jit::new().backend(backend).threads(threads).build(function.clone())?.call((a, b))
        };
        let (alone, shared) = (on(1)?, on(3)?);
        let error = (&alone - wanted).fold(0.0f32, |most, error| most.max(error.abs()));
        assert!(error < 1e-3 && !alone.is_any_nan(), "off by {error} on {backend:?}:\n{function}");
        assert!(alone == shared, "threads change the result on {backend:?}:\n{function}");
    }
    Ok(())
}

#[test]
fn products_of_prime_sizes_with_a_finish() -> Result<()> {
    for [m, n, k] in [[53, 211, 719], [1601, 19, 701], [2, 1021, 257]] {
        let (a, b) = (numbers([m, k]), numbers([k, n]));
        let wanted = a.dot(&b) + b.sum_axis(Axis(0)) * 0.3;
        check([&a, &b], [["m", "k"], ["k", "n"]], &wanted, |f, [a, b]| {
            let sums = f.reduce("kn->n", b, Reduction::Sum)?;
            let product = f.einsum("mk,kn->mn", [a, b])?;
            f.map("mn,n->mn", [product, sums], |[product, sum]| product + sum * 0.3)
        })?;
    }
    Ok(())
}

#[test]
fn two_products_that_run_block_by_block() -> Result<()> {
    let (a, b) = (numbers([2101, 4]), numbers([521, 4]));
    let wanted = a.dot(&b.t()).mapv(|x| x * x).dot(&b);
    check([&a, &b], [["i", "d"], ["j", "d"]], &wanted, |f, [a, b]| {
        let scores = f.einsum("id,jd->ij", [a, b])?;
        let weights = f.map("ij->ij", [scores], |[score]| score * score)?;
        f.einsum("ij,jd->id", [weights, b])
    })
}

#[test]
fn a_product_whose_left_factor_is_transposed() -> Result<()> {
    let (a, b) = (numbers([67, 1024]), numbers([67, 263]));
    check([&a, &b], [["k", "m"], ["k", "n"]], &a.t().dot(&b), |f, [a, b]| {
        f.einsum("km,kn->mn", [a, b])
    })
}

#[test]
fn reductions_along_either_axis() -> Result<()> {
    let (a, b) = (numbers([509, 383]), numbers([509, 383]));
    for (axis, reduce, spread) in [(0, "rc->c", "rc,c->rc"), (1, "rc->r", "rc,r->rc")] {
        let sums = (&a * &b).sum_axis(Axis(axis)).insert_axis(Axis(axis));
        check([&a, &b], [["r", "c"]; 2], &(&a + &sums * 0.3), |f, [a, b]| {
            let products = f.map("rc,rc->rc", [a, b], |[a, b]| a * b)?;
            let sums = f.reduce(reduce, products, Reduction::Sum)?;
            f.map(spread, [a, sums], |[a, sum]| a + sum * 0.3)
        })?;
    }
    Ok(())
}

#[test]
fn short_rows() -> Result<()> {
    let a = numbers([100_003, 3]);
    let norms = (&a * &a).sum_axis(Axis(1)).insert_axis(Axis(1));
    let wanted = &a * &norms + a.mean_axis(Axis(0)).unwrap();
    check([&a, &a], [["r", "c"]; 2], &wanted, |f, [a, b]| {
        let norms = f.einsum("rc,rc->r", [a, b])?;
        let sums = f.reduce("rc->c", b, Reduction::Sum)?;
        f.map("rc,r,c->rc", [a, norms, sums], |[a, norm, sum]| a * norm + sum / 100_003.0)
    })
}

#[test]
fn fewer_rows_than_a_block_that_are_worth_sharing() -> Result<()> {
    let a = numbers([2, 15_000]);
    let wanted = (&a - a.sum_axis(Axis(1)).insert_axis(Axis(1))).mapv(|x| x.sin().tanh());
    check([&a, &a], [["r", "c"]; 2], &wanted, |f, [a, b]| {
        let sums = f.reduce("rc->r", b, Reduction::Sum)?;
        f.map("rc,r->rc", [a, sums], |[a, sum]| (a - sum).sin().tanh())
    })
}

#[test]
fn rows_that_leave_a_rest_of_three() -> Result<()> {
    let a = numbers([31, 16_384]);
    let mut f = Function::new("f");
    let input = f.input::<f32>([31, 16_384]);
    let sums = f.einsum("rc,rc->r", [input, input])?;
    let function = f.returning([sums]);
    let on = |threads| Jit::new().threads(threads).build(function.clone())?.call::<Vec<f32>>(&a);
    assert_eq!(on(1)?, on(2)?);
    Ok(())
}

/// Threads cut the rows into other tiles, so a row's sum must not depend on the height of its tile.
#[test]
fn a_row_has_one_sum_in_tiles_of_any_height() -> Result<()> {
    let a = numbers([20, 64]).mapv(|x| x.powi(5));
    let sums = |rows: usize, width: usize| -> Result<Vec<f32>> {
        let (tile, sums) = (format!("vector<{rows}x{width}xf32>"), format!("vector<{rows}xf32>"));
        let text = format!(
            "func.func @f(%a: memref<20x64xf32>) -> {sums} {{
               %tile = affine.vector_load %a[0, 0] : memref<20x64xf32>, {tile}
               %zeros = arith.constant dense<0.0> : {sums}
               %sums = vector.multi_reduction <add>, %tile, %zeros [1] : {tile} to {sums}
               return %sums : {sums}
             }}"
        );
        Jit::new().compile(&text)?.function("f")?.call(&a)
    };
    for width in [8, 13, 16, 64] {
        let all = sums(20, width)?;
        for rows in [1, 2, 3, 4, 5, 8, 9, 16] {
            assert_eq!(sums(rows, width)?, all[..rows], "{rows} rows of {width}");
        }
    }
    Ok(())
}

#[test]
fn a_transposed_operand() -> Result<()> {
    let (a, b) = (numbers([521, 499]), numbers([499, 521]));
    check([&a, &b], [["r", "c"], ["c", "r"]], &(&a * 0.3 + b.t()), |f, [a, b]| {
        f.map("rc,cr->rc", [a, b], |[a, b]| a * 0.3 + b)
    })
}

#[test]
fn a_padded_filter_along_both_axes() -> Result<()> {
    const TAPS: [f32; 5] = [0.1, -0.7, 1.3, 0.6, -0.2];
    let filtered = |x: Array2<f32>| {
        Array2::from_shape_fn(x.dim(), |(row, column)| {
            let tap = |k: usize| x.get(((row + k).wrapping_sub(2), column)).map(|x| x * TAPS[k]);
            (0..TAPS.len()).filter_map(tap).sum::<f32>()
        })
    };
    let (a, b) = (numbers([307, 401]), numbers([401, 307]));
    let wanted = filtered(filtered(a.clone()).reversed_axes()) * &b;
    check([&a, &b], [["r", "c"], ["c", "r"]], &wanted.reversed_axes(), |f, [a, b]| {
        let taps = f.constant(&TAPS)?;
        let down = f.convolve("rc,r->rc", [a, taps], &[Window::along('r').padding(2, 2)])?;
        let across = f.convolve("rc,c->rc", [down, taps], &[Window::along('c').padding(2, 2)])?;
        f.map("rc,cr->rc", [across, b], |[a, b]| a * b)
    })
}
