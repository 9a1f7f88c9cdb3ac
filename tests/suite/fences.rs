//! No kernel touches a byte outside its arguments, its destinations and its scratch memory.
//!
//! Each lies against an inaccessible page, at one end and then at the other, with sizes around the
//! width of every kind of vector. The results must be the interpreter's.

use veclift::{Backend, Jit};

use crate::random::{Case, Input, Number, Side};

const SIZES: [usize; 17] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65];

/// These are compiled for their shapes too.
const PLANNED: [usize; 3] = [7, 17, 33];

/// Runs a function of tensors `%a`, `%b` and so on, whose `body` defines `%r` like the last of them.
/// In the body, `A`, `B` and so on stand for their types.
fn fenced(body: &str, numbers: &[Number], shapes: impl Fn(usize) -> Vec<Vec<usize>>) {
    let (mut body, mut parameters, mut result) = (body.to_owned(), Vec::new(), String::new());
    for ((name, number), shape) in ('a'..).zip(numbers).zip(shapes(1)) {
        result = format!("tensor<{}{}>", "?x".repeat(shape.len()), number.name);
        body = body.replace(name.to_ascii_uppercase(), &result);
        parameters.push(format!("%{name}: {result}"));
    }
    let text = format!(
        "func.func @kernel({}) -> {result} {{\n{body}\nreturn %r : {result}\n}}",
        parameters.join(", ")
    );
    let compile = |backend| Jit::new().backend(backend).compile(&text)?.function("kernel");
    let kernels = [Backend::Auto, Backend::Cranelift].map(|backend| compile(backend).unwrap());
    for size in SIZES {
        let input = |(seed, (&number, shape)): (u64, (_, Vec<usize>))| {
            Input::random(number, &shape, Input::row_major(&shape), 4, seed)
        };
        let inputs = (0..).zip(numbers.iter().zip(shapes(size))).map(input).collect();
        let case = Case { text: text.clone(), inputs, schedule: None, tolerance: 1e-5, points: 0 };
        let expected = case.reference().unwrap();
        for (kernel, side) in
            kernels.iter().flat_map(|kernel| [(kernel, Side::Start), (kernel, Side::End)])
        {
            case.check_kernel(kernel, side, &expected)
                .unwrap_or_else(|why| panic!("{why}\n{case}"));
        }
        for (kernel, side) in
            kernels.iter().zip([Side::End, Side::Start]).filter(|_| PLANNED.contains(&size))
        {
            case.check_plan(kernel, side, &expected).unwrap_or_else(|why| panic!("{why}\n{case}"));
        }
    }
}

#[test]
fn elementwise() {
    for number in [Number::F32, Number::F64, Number::BF16, Number::I8] {
        fenced("%r = linalg.add ins(%a, %b : A, B) outs(%c : C) -> C", &[number; 3], |n| {
            vec![vec![n]; 3]
        });
    }
}

#[test]
fn broadcast() {
    let body = "%r = linalg.broadcast ins(%a : A) outs(%b : B) dimensions = [1]";
    fenced(body, &[Number::F32; 2], |n| vec![vec![n], vec![n, 3]]);
}

#[test]
fn transpose() {
    let body = "%r = linalg.transpose ins(%a : A) outs(%b : B) permutation = [1, 0]";
    fenced(body, &[Number::F32; 2], |n| vec![vec![n, 9], vec![9, n]]);
    fenced(body, &[Number::I16; 2], |n| vec![vec![9, n], vec![n, 9]]);
}

#[test]
fn reductions() {
    let sum = |dim| {
        format!("%r = linalg.reduce {{ arith.addf }} ins(%a : A) outs(%b : B) dimensions = [{dim}]")
    };
    fenced(&sum(0), &[Number::F32; 2], |n| vec![vec![3, n], vec![n]]);
    fenced(&sum(1), &[Number::F32; 2], |n| vec![vec![5, n], vec![5]]);
}

#[test]
fn softmax() {
    fenced(
        "%r = linalg.softmax dimension(1) ins(%a : A) outs(%b : B) -> B",
        &[Number::F32; 2],
        |n| vec![vec![3, n]; 2],
    );
}

#[test]
fn matmul() {
    let body = "%r = linalg.matmul ins(%a, %b : A, B) outs(%c : C) -> C";
    fenced(body, &[Number::F32; 3], |n| vec![vec![7, 3], vec![3, n], vec![7, n]]);
    fenced(body, &[Number::F64; 3], |n| vec![vec![n, 2], vec![2, 9], vec![n, 9]]);
    fenced(body, &[Number::I8, Number::I8, Number::I32], |n| {
        vec![vec![3, n], vec![n, 9], vec![3, 9]]
    });
}

#[test]
fn matvec() {
    let body = "%r = linalg.matvec ins(%a, %b : A, B) outs(%c : C) -> C";
    fenced(body, &[Number::F32; 3], |n| vec![vec![5, n], vec![n], vec![5]]);
}

#[test]
fn convolution() {
    let strided = "%r = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>} ins(%a, %b : A, B) outs(%c : C) -> C";
    fenced(strided, &[Number::F32; 3], |n| {
        vec![vec![1, 2, 2 * n + 1], vec![2, 2, 3], vec![1, 2, n]]
    });
    let pooling = "%r = linalg.pooling_nwc_max ins(%a, %b : A, B) outs(%c : C) -> C";
    fenced(pooling, &[Number::F32; 3], |n| vec![vec![1, 4, n], vec![2], vec![1, 3, n]]);
}

#[test]
fn gather() {
    let body = "%r = linalg.map ins(%b : B) outs(%c : C) (%id: i32, %old: f32) {
                  %size = math.absi %id : i32
                  %at = arith.index_cast %size : i32 to index
                  %x = tensor.extract %a[%at] : A
                  linalg.yield %x : f32
                }";
    fenced(body, &[Number::F32, Number::I32, Number::F32], |n| vec![vec![5], vec![n], vec![n]]);
}
