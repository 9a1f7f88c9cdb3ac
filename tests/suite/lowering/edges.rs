//! Scalar ops at the edges of their range, and on more registers than are unrolled.

use veclift::half::bf16;
use veclift::{Backend, Element, Jit, Tensor};

use crate::support::BACKENDS;

/// Applies `op` to some arrays, each as one vector of `shape`. The text of `op` names its operands
/// `%0` and so on, and their types `!t0` and so on. Its result has the first type.
fn program(op: &str, types: &[&str], shape: &[usize]) -> String {
    let count: usize = shape.iter().product();
    let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
    let (mut aliases, mut arguments, mut loads) = (String::new(), Vec::new(), String::new());
    for (i, ty) in types.iter().enumerate() {
        aliases += &format!("!t{i} = vector<{sizes}{ty}>\n!flat{i} = vector<{count}x{ty}>\n");
        arguments.push(format!("%array{i}: tensor<{count}x{ty}>"));
        loads += &format!(
            "%pad{i} = ub.poison : {ty}
             %flat{i} = vector.transfer_read %array{i}[%c0], %pad{i} : tensor<{count}x{ty}>, !flat{i}
             %{i} = vector.shape_cast %flat{i} : !flat{i} to !t{i}\n"
        );
    }
    let array = format!("tensor<{count}x{}>", types[0]);
    format!(
        "{aliases}func.func @main({}) -> {array} {{
           %c0 = arith.constant 0 : index
           {loads}%result = {op}
           %flat = vector.shape_cast %result : !t0 to !flat0
           %all = vector.transfer_write %flat, %array0[%c0] : !flat0, {array}
           return %all : {array}
         }}",
        arguments.join(", ")
    )
}

fn kernel(text: &str, backend: Backend) -> veclift::Kernel {
    let kernel = Jit::new().backend(backend).compile(text).and_then(|it| it.function("main"));
    kernel.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn binary<A: Element, B: Element>(text: &str, backend: Backend, a: &[A], b: &[B]) -> Vec<A> {
    let result: Tensor = kernel(text, backend).call((a, b)).unwrap();
    result.as_slice().unwrap().to_vec()
}

#[test]
fn a_bf16_fma_rounds_once() {
    // 17/16 squared lies halfway between 144/128 and 145/128, and 17/16 * 19/16 at 161.5/128.
    let (tiny, infinity) = (2f32.powi(-100), f32::INFINITY);
    let cases = [
        [1.0625, 1.0625, tiny, 145.0 / 128.0],
        [1.0625, 1.0625, 0.0, 144.0 / 128.0],
        [1.0625, 1.0625, -tiny, 144.0 / 128.0],
        [1.0625, 1.1875, -tiny, 161.0 / 128.0],
        [1.0625, 1.1875, 0.0, 162.0 / 128.0],
        [-1.0625, 1.0625, -tiny, -145.0 / 128.0],
        [-1.0625, 1.1875, tiny, -161.0 / 128.0],
        [tiny, -tiny, 1.0, 1.0],
        [infinity, -1.0, 1.0, -infinity],
    ];
    let [a, b, c, expected] = [0, 1, 2, 3].map(|at| cases.map(|case| bf16::from_f32(case[at])));
    for op in ["math.fma %0, %1, %2 : !t0", "vector.fma %0, %1, %2 : !t0"] {
        let text = program(op, &["bf16"; 3], &[cases.len()]);
        for backend in BACKENDS {
            let found: Vec<bf16> = kernel(&text, backend).call((&a, &b, &c)).unwrap();
            assert_eq!(found, expected, "{op} on {backend:?}");
        }
    }
}

#[test]
fn a_huge_integer_exponent_keeps_its_low_bits() {
    let bases = [-1.0, -1.0, -2.0, -0.0, -0.5, 1.0 + f64::EPSILON];
    let exponents = [(1 << 53) + 1, i64::MIN, i64::MAX, -i64::MAX, i64::MAX, (1 << 61) + 255];
    let text = program("math.fpowi %0, %1 : !t0, !t1", &["f64", "i64"], &[6]);
    for backend in BACKENDS {
        let found = binary(&text, backend, &bases, &exponents);
        let exact = [-1.0, 1.0, f64::NEG_INFINITY, f64::NEG_INFINITY, -0.0];
        assert_eq!(format!("{:?}", &found[..5]), format!("{exact:?}"), "on {backend:?}");
        // The logarithm of the base is EPSILON - EPSILON^2 / 2.
        let expected = 512f64.exp() * (1.0 + (255.0 - 256.0) * f64::EPSILON);
        assert!((found[5] / expected - 1.0).abs() < 8.0 * f64::EPSILON, "on {backend:?}");
    }
}

#[test]
fn a_constant_shift_past_the_width_shifts_every_bit_out() {
    let numbers = [-7, 7, i32::MIN, -1, 1];
    for (op, expected) in [("shli", [0; 5]), ("shrui", [0; 5]), ("shrsi", [-1, 0, -1, -1, 0])] {
        let op = format!("arith.{op} %0, %amount : !t0");
        let text = program(&op, &["i32"], &[5])
            .replace("%result =", "%amount = arith.constant dense<33> : !t0\n%result =");
        for backend in BACKENDS {
            let found: Vec<i32> = kernel(&text, backend).call(&numbers).unwrap();
            assert_eq!(found, expected, "{op} on {backend:?}");
        }
    }
}

/// Rows of 17 lanes end in a narrower register.
const LARGE: [&[usize]; 2] = [&[680], &[40, 17]];

#[test]
fn a_large_vector_gives_the_bits_of_small_ones() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut number = |i| (rng.f32() - 0.5) * if i % 50 == 0 { 1e9 } else { 20.0 };
    let x: Vec<f32> = (0..680).map(&mut number).collect();
    let y: Vec<f32> = (0..680).map(&mut number).collect();
    for op in [
        "math.sin %0",
        "math.cos %0",
        "math.tan %0",
        "math.atan2 %0, %1",
        "math.exp %0",
        "math.powf %0, %1",
    ] {
        let text = |shape: &[usize]| program(&format!("{op} : !t0"), &["f32"; 2], shape);
        for backend in [Backend::Auto, Backend::Cranelift] {
            let small = kernel(&text(&[8]), backend);
            let parts = x.chunks(8).zip(y.chunks(8));
            let expected: Vec<f32> =
                parts.flat_map(|part| small.call::<Vec<f32>>(part).unwrap()).collect();
            for shape in LARGE {
                let found = binary(&text(shape), backend, &x, &y);
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{op} on {backend:?}");
            }
        }
    }
}

#[test]
fn a_large_vector_of_integer_powers() {
    let bases: Vec<i32> = (-340..340).collect();
    let exponents: Vec<i32> = (0..680).map(|i| i % 7).collect();
    let expected: Vec<i32> =
        bases.iter().zip(&exponents).map(|(base, &n)| base.wrapping_pow(n as u32)).collect();
    for shape in LARGE {
        let text = program("math.ipowi %0, %1 : !t0", &["i32"; 2], shape);
        for backend in BACKENDS {
            assert_eq!(binary(&text, backend, &bases, &exponents), expected, "on {backend:?}");
        }
    }
}

#[test]
fn a_large_vector_has_no_more_calls_than_a_small_one() {
    for op in ["math.sin %0 : !t0", "math.tan %0 : !t0"] {
        let calls = |lanes| {
            let jit = Jit::new().backend(Backend::Cranelift);
            let program = jit.compile(&program(op, &["f32"], &[lanes])).unwrap();
            program.emit("main", "clif").unwrap().matches("call_indirect").count()
        };
        assert_eq!(calls(1024), calls(16), "{op}");
    }
}
