//! What stays resident and mapped, as Linux counts it.

use ndarray::Array2;
use veclift::{Backend, Element, Function, Jit, Kernel, Result};

use crate::alone;

fn resident_kilobytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// By how many kilobytes compiling, calling and dropping grows the resident memory.
fn growth(cycles: usize) -> Result<usize> {
    let _alone = alone();
    let cycle = |number: usize| {
        let text = format!(
            "func.func @f(%x: tensor<?xi32>) -> i32 {{
               %c = arith.constant dense<[{number}, 1, 2, 3]> : tensor<4xi32>
               %y = tensor.concat dim(0) %c, %x : (tensor<4xi32>, tensor<?xi32>) -> tensor<?xi32>
               %four = arith.constant 4 : index
               %where = tensor.extract %y[%four] : tensor<?xi32>
               %index = arith.index_cast %where : i32 to index
               %r = tensor.extract %y[%index] : tensor<?xi32>
               return %r : i32
             }}"
        );
        let backend = [Backend::Auto, Backend::Cranelift][number % 2];
        let kernel = Jit::new().backend(backend).compile(&text)?.function("f")?;
        assert_eq!(kernel.call::<i32>(&[0; 100])?, number as i32);
        Result::<()>::Ok(())
    };
    (0..20).try_for_each(cycle)?;
    let before = resident_kilobytes();
    (0..cycles).try_for_each(cycle)?;
    let growth = resident_kilobytes().saturating_sub(before);
    println!("{cycles} cycles grew the resident memory by {growth} kB");
    Ok(growth)
}

/// One leaked page of code in each cycle would be twice the bound.
#[test]
fn dropped_kernels_are_freed() -> Result<()> {
    assert!(growth(300)? < 600);
    Ok(())
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn a_hundred_thousand_cycles_grow_memory_by_less_than_10_mb() -> Result<()> {
    assert!(growth(100_000)? < 10_000);
    Ok(())
}

#[test]
fn dropped_kernels_leave_no_gaps_between_mappings() -> Result<()> {
    let _alone = alone();
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let compile = |number: i32| {
        let text = format!(
            "func.func @f() -> i32 {{ %c = arith.constant {number} : i32  return %c : i32 }}"
        );
        Ok((number, Jit::new().compile(&text)?.function("f")?))
    };
    let before = mappings();
    let mut kernels = (0..600).map(compile).collect::<Result<Vec<_>>>()?;
    kernels.retain(|(number, _)| number % 2 == 0);
    assert!(mappings() < before + 50, "{before} mappings became {}", mappings());

    kernels.extend((600..700).map(compile).collect::<Result<Vec<_>>>()?);
    for (number, kernel) in kernels {
        assert_eq!(kernel.call::<i32>(())?, number);
    }
    Ok(())
}

/// Fills buffers of `%n`, `2 * %n` and so on up to `%last` bytes, one after the other, and calls
/// `@look` while each is live.
const GROWING: &str = "func.func private @look(memref<?xi8>)
    func.func @f(%n: index, %last: index) {
      %one = arith.constant 1 : i8
      %end = arith.addi %last, %n : index
      scf.for %size = %n to %end step %n {
        %m = memref.alloc(%size) : memref<?xi8>
        linalg.fill ins(%one : i8) outs(%m : memref<?xi8>)
        func.call @look(%m) : (memref<?xi8>) -> ()
        memref.dealloc %m : memref<?xi8>
      }
      return
    }";

const MIB: usize = 1 << 20;

#[test]
fn outgrown_scratch_counts_against_the_limit() -> Result<()> {
    let _alone = alone();
    let before = resident_kilobytes();
    let jit = Jit::new().threads(1).memory_limit(120 * MIB).host_function("look", move |_| {
        let growth = resident_kilobytes().saturating_sub(before) >> 10;
        if growth < 135 { Ok(()) } else { Err(format!("{growth} MiB are resident").into()) }
    });
    let kernel = jit.compile(GROWING)?.function("f")?;
    kernel.call::<()>((38 * MIB, 114 * MIB))?;
    for size in [40, 41, 82, 83, 119] {
        kernel.call::<()>((size * MIB, size * MIB))?;
    }
    Ok(())
}

#[test]
fn huge_scratch_is_kept_only_while_calls_need_it() -> Result<()> {
    let _alone = alone();
    let jit = Jit::new().threads(1).host_function("look", |_| Ok(()));
    let kernel = jit.compile(GROWING)?.function("f")?;
    let before = resident_kilobytes();
    for (size, is_kept) in [(100, false), (100, true), (100, true), (1, false)] {
        kernel.call::<()>((size * MIB, size * MIB))?;
        let growth = resident_kilobytes().saturating_sub(before) >> 10;
        assert_eq!(growth > 50, is_kept, "{growth} MiB after a call that took {size}");
    }
    Ok(())
}

/// The kilobytes that a kernel with these weights takes.
fn growth_by_binding<T: Element>(
    kernel: &Kernel,
    index: usize,
    weights: &Array2<T>,
) -> Result<usize> {
    // The first brings in the compiler's own pages.
    let _first = kernel.bind(index, weights)?;
    let before = resident_kilobytes();
    let _second = kernel.bind(index, weights)?;
    Ok(resident_kilobytes().saturating_sub(before))
}

#[test]
fn packed_weights_are_held_once() -> Result<()> {
    let _alone = alone();
    let mut f = Function::new("layer");
    let inputs = [f.input::<f32>([64, 1024]), f.input::<f32>([2048, 1024])];
    let product = f.einsum("mk,nk->mn", inputs)?;
    let kernel = Jit::new().threads(1).build(f.returning([product]))?;
    let weights = Array2::from_shape_fn((2048, 1024), |(n, k)| (n ^ k) as f32);
    let growth = growth_by_binding(&kernel, 1, &weights)?;
    assert!(growth < 8192 * 5 / 4, "8,192 kB of weights took {growth} kB");
    Ok(())
}

#[test]
fn bound_bytes_take_little_more_than_their_size() -> Result<()> {
    let _alone = alone();
    let weights = Array2::from_shape_fn((2048, 1024), |(n, k)| (n ^ k) as i8);
    let scales = vec![0.5f32; 2048];
    for rows in [1, 4, 128] {
        let [x, y] = [1024, 2048].map(|columns| format!("tensor<{rows}x{columns}xf32>"));
        let text = format!(
            "func.func @f(%x: {x}, %y: {y}, %q: tensor<2048x1024xi8>, %s: tensor<2048xf32>) -> {y} {{
               %e = tensor.empty() : tensor<1024x2048xf32>
               %et = tensor.empty() : tensor<1024x2048xi8>
               %t = linalg.transpose ins(%q : tensor<2048x1024xi8>) outs(%et : tensor<1024x2048xi8>) permutation = [1, 0]
               %b = linalg.broadcast ins(%s : tensor<2048xf32>) outs(%e : tensor<1024x2048xf32>) dimensions = [0]
               %f = arith.sitofp %t : tensor<1024x2048xi8> to tensor<1024x2048xf32>
               %w = arith.mulf %f, %b : tensor<1024x2048xf32>
               %p = linalg.matmul ins(%x, %w : {x}, tensor<1024x2048xf32>) outs(%y : {y}) -> {y}
               return %p : {y}
             }}"
        );
        let kernel = Jit::new().threads(1).compile(&text)?.function("f")?.bind(3, &scales)?;
        let growth = growth_by_binding(&kernel, 2, &weights)?;
        assert!(growth < 2048 * 5 / 4, "2,048 kB of weights took {growth} kB for {rows} rows");
    }
    Ok(())
}

#[test]
fn bytes_stay_bytes_without_an_instruction_for_them() -> Result<()> {
    let _alone = alone();
    let text = "func.func @f(%x: tensor<64x1024xi8>, %y: tensor<64x2048xi32>, %w: tensor<1024x2048xi8>) -> tensor<64x2048xi32> {
          %p = linalg.matmul ins(%x, %w : tensor<64x1024xi8>, tensor<1024x2048xi8>) outs(%y : tensor<64x2048xi32>) -> tensor<64x2048xi32>
          return %p : tensor<64x2048xi32>
        }";
    let weights = Array2::from_shape_fn((1024, 2048), |(k, n)| (n ^ k) as i8);
    let kernel = Jit::new().backend(Backend::Cranelift).compile(text)?.function("f")?;
    let growth = growth_by_binding(&kernel, 2, &weights)?;
    assert!(growth < 2048 * 5 / 4, "2,048 kB of weights took {growth} kB");
    Ok(())
}
