//! The builder against `ndarray`, on every back end.

use ndarray::{
    Array, Array1, Array2, Array3, Array4, ArrayD, Axis, Dimension, IntoDimension, Slice, array, s,
};
use veclift::half::{bf16, f16};
use veclift::{
    Backend, ErrorKind, Function, Jit, Kernel, Reduction, Result, Tensor, Value, View, Window,
};

/// The function on each back end, and once more from its printed text.
fn kernels(function: Function) -> Result<Vec<Kernel>> {
    let reparsed = Jit::new().compile(&function.to_string())?.function("f");
    let backends = [Backend::Cranelift, Backend::Interp];
    backends
        .map(|backend| Jit::new().backend(backend).build(function.clone()))
        .into_iter()
        .chain([reparsed])
        .collect()
}

/// Small whole numbers, so that sums are exact in any order.
fn numbers<D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<f32, D> {
    let shape = shape.into_dimension();
    let mut random = fastrand::Rng::with_seed(shape.size() as u64);
    Array::from_shape_simple_fn(shape, || random.i8(-4..5).into())
}

/// Einsum by its definition.
fn reference(
    inputs: &[&str],
    output: &str,
    arrays: &[ArrayD<f32>],
    size: impl Fn(char) -> usize,
) -> ArrayD<f32> {
    let letters: Vec<char> = ('a'..='e').collect();
    let mut result = ArrayD::zeros(output.chars().map(&size).collect::<Vec<_>>());
    let used = |letter| inputs.iter().any(|input| input.contains(letter));
    for point in ndarray::indices(
        letters.iter().map(|&l| if used(l) { size(l) } else { 1 }).collect::<Vec<_>>(),
    ) {
        let index = |text: &str| {
            text.bytes().map(|letter| point[usize::from(letter - b'a')]).collect::<Vec<_>>()
        };
        result[&index(output)[..]] +=
            inputs.iter().zip(arrays).map(|(text, array)| array[&index(text)[..]]).product::<f32>();
    }
    result
}

#[test]
fn einsum_matches_its_definition() -> Result<()> {
    let specs = [
        "ab,bc->ac",
        "ab,cb->ca",
        "dab,dbc->dac",
        "aa->",
        "aab->ba",
        "ab->ba",
        "a,b->ab",
        "ab,c->a",
        "ab,bc,cd,de->ae",
        "a,ab,b->",
        ",ab->ab",
    ];
    let size = |letter| [3, 9, 17, 2, 1][letter as usize - 'a' as usize];
    for (number, spec) in specs.into_iter().enumerate() {
        let (inputs, output) = spec.split_once("->").unwrap();
        let inputs: Vec<&str> = inputs.split(',').collect();
        let dim = |letter: char| {
            if number % 2 == 0 { letter.to_string() } else { size(letter).to_string() }
        };
        let mut f = Function::new("f");
        let values: Vec<Value> =
            inputs.iter().map(|text| f.input::<f32>(text.chars().map(dim))).collect();
        let result = f.einsum(spec, values)?;

        let arrays: Vec<_> =
            inputs.iter().map(|text| numbers(text.chars().map(size).collect::<Vec<_>>())).collect();
        let expected = reference(&inputs, output, &arrays, size);
        for kernel in kernels(f.returning([result]))? {
            let views: Vec<View> = arrays.iter().map(|array| array.view().into()).collect();
            assert_eq!(kernel.call::<ArrayD<f32>>(views)?, expected, "{spec}");
        }
    }
    Ok(())
}

#[test]
fn a_matrix_chain_never_multiplies_the_matrices() -> Result<()> {
    let mut f = Function::new("f");
    let inputs = [f.input::<f32>([50, 60]), f.input::<f32>([60, 70]), f.input::<f32>([70])];
    let result = f.einsum("ab,bc,c", inputs)?;
    let text = f.returning([result]).to_string();
    assert!(text.contains("tensor<60xf32>") && !text.contains("50x70"), "{text}");
    Ok(())
}

#[test]
fn operators_follow_the_sign_of_their_type() -> Result<()> {
    let mut f = Function::new("f");
    let (unsigned, signed) = (f.input::<u8>(["n"]), f.input::<i8>(["n"]));
    let a = f.elementwise([unsigned], |[x]| (x / 3).max(x >> 1) ^ !x)?;
    let b = f.elementwise([signed], |[x]| (x / 3).min(x >> 1) + -x % 5)?;
    let c = f.elementwise([unsigned, signed], |[u, s]| u.gt(127) & s.lt(0))?;
    let d = f.elementwise([unsigned, signed], |[u, s]| {
        (u.cast::<f32>() - s.cast::<f32>()).cast::<f16>()
    })?;
    let e = f.elementwise([signed], |[x]| {
        x.ge(0).select(1, -1).cast::<f64>() * x.cast::<f64>().powi(-3)
    })?;
    type Outputs = (Vec<u8>, Vec<i8>, Vec<bool>, Vec<f16>, Vec<f64>);
    let (u, s) = ([200u8, 7, 128], [-64i8, 8, 1]);
    for kernel in kernels(f.returning([a, b, c, d, e]))? {
        let (a, b, c, d, e) = kernel.call::<Outputs>((&u, &s))?;
        assert_eq!(a, u.map(|x| (x / 3).max(x >> 1) ^ !x));
        assert_eq!(b, s.map(|x| (x / 3).min(x >> 1) + -x % 5));
        assert_eq!(
            (c, d),
            (vec![true, false, false], [264.0, -1.0, 127.0].map(f16::from_f32).into())
        );
        assert_eq!(e, s.map(|x| f64::from(x).abs().powi(-3)));
        let error = kernel.call::<Vec<veclift::Tensor>>((&s, &s)).unwrap_err();
        assert_eq!(error.message(), "argument 0 of @f: expected ?xu8, found 3xi8");
    }
    Ok(())
}

#[test]
fn reductions_match_ndarray() -> Result<()> {
    use Reduction::*;
    let mut f = Function::new("f");
    let x = f.input::<f32>(["r", "c"]);
    let results = [Sum, Mean, Max, Min, Product, ArgMax, ArgMin]
        .map(|kind| f.reduce("rc->r", x, kind).unwrap());
    let x = numbers((5, 8));
    let fold = |start: f32, combine: fn(f32, f32) -> f32| {
        x.fold_axis(Axis(1), start, |&a, &b| combine(a, b))
    };
    let (max, min) = (fold(f32::MIN, f32::max), fold(f32::MAX, f32::min));
    let first = |of: &Array1<f32>| {
        Array1::from_shape_fn(5, |r| x.row(r).iter().position(|&v| v == of[r]).unwrap() as i64)
    };
    for kernel in kernels(f.returning(results))? {
        let expected = (
            x.sum_axis(Axis(1)),
            x.sum_axis(Axis(1)) / 8.0,
            max.clone(),
            min.clone(),
            fold(1.0, |a, b| a * b),
            first(&max),
            first(&min),
        );
        assert_eq!(expected, kernel.call(&x)?);
    }
    Ok(())
}

#[test]
fn slices_match_ndarray() -> Result<()> {
    let slices = [
        (1, None, 1),
        (0, Some(-2), 2),
        (-4, Some(6), 3),
        (0, None, -1),
        (1, Some(-1), -3),
        (5, Some(2), 2),
        (7, None, -2),
    ];
    let slices = slices.map(|(start, end, step)| Slice::new(start, end, step));
    for dim in ["7", "n"] {
        let mut f = Function::new("f");
        let x = f.input::<f32>(["m", dim]);
        let results = slices.map(|slice| f.slice(x, 1, slice).unwrap());
        let x = numbers((2, 7));
        for kernel in kernels(f.returning(results))? {
            for (result, slice) in kernel.call::<Vec<veclift::Tensor>>(&x)?.into_iter().zip(slices)
            {
                assert_eq!(
                    result.into_array::<f32, ndarray::Ix2>()?,
                    x.slice_axis(Axis(1), slice),
                    "{slice:?}"
                );
            }
            assert!(kernel.call::<Vec<veclift::Tensor>>(&numbers((2, 6))).is_err());
        }
    }
    Ok(())
}

#[test]
fn reshapes_pads_and_gathers_compose() -> Result<()> {
    let mut f = Function::new("f");
    let (x, picks) = (f.input::<f32>(["m", "6"]), f.input::<u8>(["p", "q"]));
    let padded = f.pad(x, &[(0, 0), (1, 1)], 9.0)?;
    let folded = f.reshape(padded, ["m", "2", "_"])?;
    let picked = f.gather(folded, 1, picks)?;
    let size = f.size(picked, 0)?;
    let x = numbers((3, 6));
    let mut padded = Array2::from_elem((3, 8), 9.0);
    padded.slice_mut(s![.., 1..7]).assign(&x);
    let folded: Array3<f32> = padded.into_shape_with_order((3, 2, 4)).unwrap();
    let expected = folded.select(Axis(1), &[1, 0, 1]).insert_axis(Axis(1));
    for kernel in kernels(f.returning([picked, size]))? {
        assert_eq!(
            kernel.call::<(Array4<f32>, i64)>((&x, &array![[1u8, 0, 1]]))?,
            (expected.clone(), 3)
        );
        let error = kernel.call::<(Array4<f32>, i64)>((&x, &array![[200u8]])).unwrap_err();
        assert!(error.message().contains("200"), "{error}");
        assert!([file!(), "<text>"].contains(&error.location().unwrap().file()));
    }
    Ok(())
}

#[test]
fn a_convolution_has_strides_dilations_and_padding() -> Result<()> {
    let (x, w) = (numbers((2, 9, 8, 3)), numbers((3, 2, 3, 5)));
    let expected = Array4::from_shape_fn((2, 5, 6, 5), |(n, h, v, f)| {
        let product = |(p, q, c): (usize, usize, usize)| {
            x.get([n, (2 * h + p).wrapping_sub(1), v + 2 * q, c])
                .map_or(0.0, |x| x * w[[p, q, c, f]])
        };
        ndarray::indices((3, 2, 3)).into_iter().map(product).sum()
    });
    for dims in [["2", "9", "8", "3"], ["n", "h", "w", "c"]] {
        let mut f = Function::new("f");
        let operands = [f.input::<f32>(dims), f.constant(&w)?];
        let windows = [Window::along('h').stride(2).padding(1, 1), Window::along('w').dilation(2)];
        let y = f.convolve("nhwc,hwcf->nhwf", operands, &windows)?;
        for kernel in kernels(f.returning([y]))? {
            assert_eq!(kernel.call::<Array4<f32>>(&x)?, expected);
            assert!(kernel.call::<Array4<f32>>(&numbers((2, 9, 2, 3))).is_err());
        }
    }
    Ok(())
}

#[test]
fn a_mistake_names_its_dimensions_and_its_line() {
    let mut f = Function::new("f");
    let (a, b, bytes) =
        (f.input::<f32>(["m", "k"]), f.input::<f32>(["n", "3"]), f.input::<u8>(["m"]));
    let foreign = Function::new("g").scalar::<f32>();
    let first_line = line!() as usize + 2;
    let mistakes = [
        (f.einsum("ij,jk->ik", [a, b]), "`j` has size k in operand 0 [m, k], but size n in"),
        (f.einsum("ijk->i", [a]), "`ijk` has 3 indices, but operand 0 has rank 2"),
        (f.einsum("ij->iz", [a]), "no operand has the output's `z`"),
        (f.einsum("ij,i->i", [a, bytes]), "expected operand 1 to be f32 like operand 0, found u8"),
        (f.map("ij->i", [a], |[a]| a), "the output lacks `j`"),
        (f.map("ij,i->ij", [a, bytes], |[a, b]| a + b), "expected f32, found u8"),
        (f.elementwise([bytes], |[x]| x + 256), "256 is not a value of u8"),
        (f.elementwise([bytes], |[x]| x.exp()), "`exp` is not defined for u8"),
        (f.slice(b, 1, 0..4), "the slice 0..4 is outside dimension 1 of [n, 3]"),
        (f.reshape(a, ["z", "_"]), "no input has a dimension `z`"),
        (f.cast::<f64>(foreign), "belongs to another function"),
    ];
    for (number, (outcome, expected)) in mistakes.into_iter().enumerate() {
        let error = outcome.unwrap_err();
        assert!(error.message().contains(expected), "{error}");
        assert_eq!(
            error.location().map(|at| (at.file(), at.line())),
            Some((file!(), first_line + number))
        );
    }

    // The function is still sound, and its calls are checked by the dimensions' names.
    let sum = f.map("mk,m->mk", [a, bytes], |[a, b]| a + b.cast::<f32>()).unwrap();
    for kernel in kernels(f.returning([sum])).unwrap() {
        let error = kernel
            .call::<Array2<f32>>((&numbers((2, 4)), &numbers((1, 3)), &[0u8; 5]))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument);
        assert_eq!(
            error.message(),
            "argument 2 of @f: expected dimension `m` to be 2 as in argument 0, found 5"
        );
    }
}

#[test]
fn dimensions_of_one_name_must_agree_even_if_no_step_relates_them() -> Result<()> {
    let mut f = Function::new("f");
    let (_, square) = (f.input::<f32>(["n"]), f.input::<f32>(["n", "n"]));
    for kernel in kernels(f.returning([square]))? {
        let call =
            |shape| kernel.call::<Array2<f32>>((&[0f32; 2], &numbers::<ndarray::Ix2>(shape)));
        call((2, 2))?;
        for error in [call((2, 3)), call((3, 2))].map(Result::unwrap_err) {
            assert_eq!(error.kind(), ErrorKind::Argument);
            assert!(error.message().contains("`n` to be 2 as in argument 0, found 3"), "{error}");
        }
    }
    Ok(())
}

#[test]
fn the_next_step_reports_a_faulty_input() {
    let huge = "9".repeat(30);
    for (dim, expected) in [("_", "named"), ("", "named"), (&huge, "limit")] {
        let mut f = Function::new("f");
        let x = f.input::<f32>([dim]);
        assert!(f.slice(x, 0, isize::MIN..).unwrap_err().message().contains(expected));
    }
    assert_eq!(["03", "+3"].map(|dim| veclift::Dim::from(dim).fixed()), [Some(3), None]);
}

#[test]
fn a_position_passes_over_nans_even_for_an_infinity() -> Result<()> {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    for (reduction, worst) in [(Reduction::ArgMax, -infinity), (Reduction::ArgMin, infinity)] {
        let mut f = Function::new("f");
        let x = f.input::<f32>(["n"]);
        let position = f.reduce("n->", x, reduction)?;
        for kernel in kernels(f.returning([position]))? {
            let late = [vec![nan; 70], vec![worst; 70]].concat();
            assert_eq!(kernel.call::<i64>(&late)?, 70);
            assert_eq!(kernel.call::<i64>(&[worst, nan, 1.0, nan, 1.0])?, 2);
            assert_eq!(kernel.call::<i64>(&[nan; 40])?, 0);
        }
    }
    Ok(())
}

/// Integers and floats at and around every power of two, with some ties and what is not a number.
fn awkward_numbers() -> (Vec<i128>, Vec<f64>) {
    let (mut integers, mut floats) = (vec![0], vec![f64::NAN, f64::INFINITY, -1e300, 0.9, -0.9]);
    for power in 0..=64 {
        let tie = (1_i128 << power) + ((1 << power) >> 24);
        for integer in [(1 << power) - 1, 1 << power, tie, tie + 1] {
            integers.extend([integer, -integer]);
        }
        let float = 2f64.powi(power);
        let below = f64::from((float as f32).next_down());
        for float in [float, float.next_down(), float.next_up(), below, float * 1.37] {
            floats.extend([float, -float]);
        }
    }
    (integers, floats)
}

#[test]
fn casts_match_as() -> Result<()> {
    let (integers, floats) = awkward_numbers();
    macro_rules! check {
        ($inputs:ident: $($from:ty)*) => {
            $(check!($inputs.iter().map(|&x| x as $from), $from, std::convert::identity);)*
        };
        ($inputs:expr, $from:ty, $widen:expr => $($to:ty)*) => {{
            let inputs: Vec<$from> = $inputs.collect();
            let mut f = Function::new("f");
            let x = f.input::<$from>(["n"]);
            let results = [$(f.cast::<$to>(x)?),*];
            for kernel in kernels(f.returning(results))? {
                let mut found = kernel.call::<Vec<Tensor>>(&inputs[..])?.into_iter();
                $(for (&x, &y) in inputs.iter().zip(found.next().unwrap().as_slice::<$to>()?) {
                    let (found, expected) = (format!("{y:?}"), format!("{:?}", $widen(x) as $to));
                    assert_eq!(found, expected, "{x:?} as {}", stringify!($to));
                })*
            }
        }};
        ($inputs:expr, $from:ty, $widen:expr) => {
            check!($inputs, $from, $widen => i8 i16 i32 i64 u8 u16 u32 u64 f32 f64)
        };
    }
    check!(integers: i8 i16 i32 i64 u8 u16 u32 u64);
    check!(floats: f32 f64);
    check!(floats.iter().map(|&x| f16::from_f64(x)), f16, f16::to_f32);
    check!(floats.iter().map(|&x| bf16::from_f64(x)), bf16, bf16::to_f32);
    check!(integers.iter().map(|&x| x % 3 == 0), bool, u8::from);
    Ok(())
}
