//! What crosses between Rust and a kernel: odd values, memory, stack, and who is blamed.

use std::thread;

use ndarray::{ArrayD, array};
use veclift::{Backend, ElementType, ErrorKind, Jit, Kernel, Result, Tensor, View};

use crate::support::BACKENDS;

fn kernels(jit: Jit, text: &str) -> [Kernel; 3] {
    BACKENDS
        .map(|backend| jit.clone().backend(backend).compile(text).unwrap().function("f").unwrap())
}

#[track_caller]
fn fails<T>(outcome: Result<T>, kind: ErrorKind, expected: &str) {
    let error = outcome.err().expect("an error");
    assert!(
        error.kind() == kind && error.message().contains(expected),
        "{:?}: {error}",
        error.kind()
    );
}

fn on_stack<T: Send>(kilobytes: usize, work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(kilobytes << 10);
    thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[test]
fn an_unranked_array_has_at_most_32_dimensions() -> Result<()> {
    let text = "func.func @f(%x: memref<*xf32>) -> memref<*xf32> { return %x : memref<*xf32> }";
    let of_rank = |rank| ArrayD::<f32>::zeros(vec![1; rank]);
    for kernel in kernels(Jit::new(), text) {
        kernel.call_into(&of_rank(32), &mut of_rank(32))?;
        fails(kernel.call::<Tensor>(&of_rank(33)), ErrorKind::Argument, "limit of 32");
        fails(kernel.call_into(&of_rank(1), &mut of_rank(33)), ErrorKind::Argument, "limit of 32");
        fails(kernel.bind(0, &of_rank(33)), ErrorKind::Argument, "limit of 32");
    }
    Ok(())
}

#[test]
fn odd_widths_are_extended_wherever_rust_gets_a_copy_or_its_own_array() -> Result<()> {
    let text = "func.func private @seen(i12) -> i16
        func.func @f(%m: memref<2xi12>) -> (i12, i16) {
          %c0 = arith.constant 0 : index
          %k = arith.constant -1 : i12
          memref.store %k, %m[%c0] : memref<2xi12>
          %seen = call @seen(%k) : (i12) -> i16
          return %k, %seen : i12, i16
        }";
    let jit =
        Jit::new().host_function("seen", |call| Ok(call.set_result(0, call.scalar::<i16>(0)?)?));
    for kernel in kernels(jit, text) {
        let mut signed = [0i16, -2];
        assert_eq!(kernel.call::<(i16, i16)>(&mut signed)?, (-1, -1));
        assert_eq!(signed, [-1, -2]);

        let (mut gaps, mut unsigned) = (array![0u16, 0xFFFF, 2], 0u16);
        kernel.call_into(gaps.slice_mut(ndarray::s![..;2]), (&mut unsigned, &mut 0i16))?;
        assert_eq!((gaps, unsigned), (array![0xFFF, 0xFFFF, 2], 0xFFF));
    }
    Ok(())
}

#[test]
fn no_byte_but_0_is_read_as_false() -> Result<()> {
    let mut bytes = [0, 1, 2, 255];
    assert!(View::from_bytes(&bytes, ElementType::Bool, &[4]).is_err());
    let copied = Tensor::from_bytes(&bytes, ElementType::Bool, &[4])?;
    let viewed = View::from_bytes_mut(&mut bytes, ElementType::Bool, &[4])?.to_tensor()?;
    for tensor in [copied.clone(), copied, viewed] {
        assert_eq!(tensor.as_slice::<bool>()?, [false, true, true, true]);
    }
    Ok(())
}

#[test]
fn a_destination_of_another_size_is_the_callers_fault() {
    let text = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
          %y = math.exp %x : tensor<?xf32>
          return %y : tensor<?xf32>
        }";
    for kernel in kernels(Jit::new(), text) {
        let expected = "the destination for result 0 of @f: expected 3xf32, found 4xf32";
        fails(kernel.call_into(&[1f32; 3], &mut [0f32; 4]), ErrorKind::Argument, expected);
    }
}

#[test]
fn copies_at_the_boundary_count_against_the_memory_limit() -> Result<()> {
    let (jit, one) = (Jit::new().memory_limit(1000), array![1f32]);
    for kernel in kernels(jit.clone(), "func.func @f(%x: tensor<?xf32>) { return }") {
        kernel.call::<()>(&[0f32; 1000])?;
        fails(kernel.call::<()>(one.broadcast(1000).unwrap()), ErrorKind::Runtime, "memory limit");
    }

    let text = "!all = memref<?xf32, strided<[0]>>
        func.func @f(%x: !all) -> !all { return %x : !all }";
    for kernel in kernels(jit.clone(), text) {
        let outcome = kernel.call::<Tensor>(one.broadcast(1000).unwrap());
        fails(outcome, ErrorKind::Runtime, "memory limit");
    }

    // Only the interpreter holds what lies before the offset.
    let text = "func.func @f(%x: memref<1xf32, strided<[1], offset: 600000000>>) { return }";
    let kernel = jit.backend(Backend::Interp).compile(text)?.function("f")?;
    fails(kernel.call::<()>(&one), ErrorKind::Runtime, "memory limit");
    Ok(())
}

#[test]
fn verifying_reads_arrays_of_any_strides_in_place() -> Result<()> {
    let text = "!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
        func.func private @verifyMemRefF32(!any, !any) -> i64
        func.func @f(%a: !any, %b: !any) -> i64 {
          %count = call @verifyMemRefF32(%a, %b) : (!any, !any) -> i64
          return %count : i64
        }";
    let (row, matrix) = (array![1f32, 2.0], array![[1f32, 1.0, 1.1], [2.0000002, 0.0, 2.0]]);
    for kernel in kernels(Jit::new(), text) {
        assert_eq!(kernel.call::<i64>((row.broadcast((3, 2)).unwrap(), matrix.t()))?, 2);
        let empty = row.broadcast((0, 2)).unwrap();
        assert_eq!(kernel.call::<i64>((empty, empty))?, 0);
    }
    Ok(())
}

#[test]
fn recursion_leaves_a_host_function_its_share_of_the_stack() -> Result<()> {
    let text = "func.func private @hungry()
        func.func @f(%n: i64) -> i64 {
          call @hungry() : () -> ()
          %rest = call @f(%n) : (i64) -> i64
          %sum = arith.addi %n, %rest : i64
          return %sum : i64
        }";
    let jit = Jit::new().host_function("hungry", |_| {
        std::hint::black_box(&mut [std::mem::MaybeUninit::<u8>::uninit(); 100 << 10]);
        Ok(())
    });
    let kernel = jit.compile(text)?.function("f")?;
    fails(on_stack(512, || kernel.call::<i64>(1i64)), ErrorKind::Runtime, "stack");
    Ok(())
}

#[test]
fn a_deep_program_compiles_on_a_small_stack() -> Result<()> {
    let open = |level| format!("scf.for %i{level} = %c0 to %n step %c1 {{\n");
    let text = format!(
        "func.func @f(%m: memref<index>, %n: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           {} memref.store %n, %m[] : memref<index> {}
           return
         }}",
        (0..95).map(open).collect::<String>(),
        "}".repeat(95)
    );
    on_stack(128, || {
        let (program, mut stored) = (Jit::new().compile(&text)?, 0usize);
        assert!(program.to_string().contains("scf.for"));
        program.function("f")?.bind(1, 1usize)?.call::<()>(&mut stored)?;
        assert_eq!(stored, 1);
        Ok(())
    })
}

#[test]
fn a_plan_sees_through_branches_and_slices() -> Result<()> {
    let text = |otherwise: &str| {
        format!(
            "func.func @f(%x: tensor<?xf32>, %z: tensor<?xf32>, %c: i1) -> tensor<?xf32> {{
               %either = scf.if %c -> tensor<?xf32> {{
                 %y = math.exp %x : tensor<?xf32>
                 scf.yield %y : tensor<?xf32>
               }} else {{
                 scf.yield {otherwise} : tensor<?xf32>
               }}
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %size = tensor.dim %either, %c0 : tensor<?xf32>
               %less = arith.subi %size, %c1 : index
               %tail = tensor.extract_slice %either[1] [%less] [1] : tensor<?xf32> to tensor<?xf32>
               return %tail : tensor<?xf32>
             }}"
        )
    };
    for kernel in kernels(Jit::new(), &text("%x")) {
        let (plan, mut tail) = (kernel.plan(&[&[3], &[5], &[]])?, [0f32; 2]);
        assert_eq!(plan.result_shapes(), [[2]]);
        let mut scratch = vec![0; plan.scratch_layout().size()];
        plan.run((&[1f32, 2.0, 3.0], &[0f32; 5], false), &mut tail, &mut scratch, &())?;
        assert_eq!(tail, [2.0, 3.0]);
    }
    for kernel in kernels(Jit::new(), &text("%z")) {
        fails(kernel.plan(&[&[3], &[5], &[]]), ErrorKind::Argument, "cannot be worked out");
    }
    Ok(())
}

#[test]
fn a_functions_name_may_begin_with_an_at_sign() -> Result<()> {
    let program =
        Jit::new().compile(r#"func.func @"@x"() { return } func.func @y() { return }"#)?;
    assert_eq!([program.function("@x")?.name(), program.function("@y")?.name()], ["@x", "y"]);
    Ok(())
}
