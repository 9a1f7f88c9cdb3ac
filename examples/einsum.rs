//! Einsum on `ndarray` arrays: `cargo run --release --example einsum`.

use std::time::Instant;

use ndarray::{Array1, Array2, s};
use veclift::{Function, Jit};

fn main() -> veclift::Result<()> {
    let start = Instant::now();
    let mut f = Function::new("matmul");
    let (a, b) = (f.input::<f32>(["m", "k"]), f.input::<f32>(["k", "n"]));
    let product = f.einsum("mk,kn->mn", [a, b])?;
    let matmul = Jit::new().build(f.returning([product]))?;
    println!("compiled for every size in {:.2?}", start.elapsed());

    let a = Array2::from_shape_fn((300, 200), |(i, j)| ((i + 2 * j) % 7) as f32);
    let b = Array2::from_shape_fn((200, 100), |(i, j)| ((3 * i + j) % 5) as f32);
    let start = Instant::now();
    let product: Array2<f32> = matmul.call((&a, &b))?;
    println!("multiplied 300x200 by 200x100 in {:.2?}", start.elapsed());
    assert_eq!(product, a.dot(&b));

    // Views work as they are: transposed, reversed, with gaps.
    let every_other_row = a.slice(s![..;-2, ..]);
    let gram: Array2<f32> = matmul.call((every_other_row.t(), every_other_row))?;
    assert_eq!(gram, every_other_row.t().dot(&every_other_row));

    // Of three operands, the cheap pair goes first: here the two matrices never meet.
    let mut f = Function::new("chain");
    let inputs = [f.input::<f32>(["m", "k"]), f.input::<f32>(["k", "n"]), f.input::<f32>(["n"])];
    let result = f.einsum("mk,kn,n->m", inputs)?;
    let x = Array1::<f32>::ones(100);
    let result: Array1<f32> = Jit::new().build(f.returning([result]))?.call((&a, &b, &x))?;
    assert_eq!(result, product.dot(&x));

    let mistake = matmul.call::<Array2<f32>>((&a, &a)).unwrap_err();
    println!("a wrong shape is an error: {}", mistake.message());
    Ok(())
}
