//! How floating-point arithmetic rounds.

pub mod elementwise;
mod sums;

use veclift::half::{bf16, f16};
use veclift::{ElementType, Jit, Tensor};

use crate::support::numbers;

/// An array of floats, each rounded to `element`.
fn array(element: &str, shape: &[usize], values: impl Iterator<Item = f64>) -> Tensor {
    let values = values.take(shape.iter().product());
    let (element, bytes): (_, Vec<u8>) = match element {
        "f16" => (ElementType::F16, values.flat_map(|x| f16::from_f64(x).to_le_bytes()).collect()),
        "bf16" => {
            (ElementType::Bf16, values.flat_map(|x| bf16::from_f64(x).to_le_bytes()).collect())
        }
        "f32" => (ElementType::F32, values.flat_map(|x| (x as f32).to_le_bytes()).collect()),
        _ => (ElementType::F64, values.flat_map(f64::to_le_bytes).collect()),
    };
    Tensor::from_bytes(&bytes, element, shape).unwrap()
}

fn filled(element: &str, shape: &[usize], value: f64) -> Tensor {
    array(element, shape, std::iter::repeat(value))
}

/// The elements of all the results of `@main`.
fn run(jit: &Jit, text: &str, arguments: &[Tensor]) -> Vec<f64> {
    let kernel = jit.compile(text).and_then(|program| program.function("main"));
    let kernel = kernel.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let views: Vec<_> = arguments.iter().map(Tensor::view).collect();
    let results: Vec<Tensor> = kernel.call(&views).unwrap();
    results.iter().flat_map(numbers).collect()
}
