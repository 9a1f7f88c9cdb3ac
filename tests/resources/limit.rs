//! What the memory limit counts, and what a call does before it gives up.

use ndarray::Array2;
use veclift::{Backend, Executor, Function, Jit, Result};

use crate::alone;

/// Gives every worker a thread.
struct Scoped;

impl Executor for Scoped {
    fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
        std::thread::scope(|scope| {
            for worker in 0..workers {
                scope.spawn(move || task(worker));
            }
        });
    }
}

#[test]
fn globals_count_against_the_limit() -> Result<()> {
    let _alone = alone();
    let text = |initial: &str| {
        format!(
            "memref.global \"private\" @g : memref<600000xi8> = {initial}
             func.func @f(%n: index, %i: index) -> (i8, memref<?xi8>) {{
               %g = memref.get_global @g : memref<600000xi8>
               %x = memref.load %g[%i] : memref<600000xi8>
               %m = memref.alloc(%n) : memref<?xi8>
               return %x, %m : i8, memref<?xi8>
             }}"
        )
    };
    for backend in [Backend::Auto, Backend::Interp] {
        for text in [text("uninitialized"), text("dense<1>")] {
            let call = |limit: usize, bytes: usize| {
                let kernel = Jit::new().backend(backend).memory_limit(limit).compile(&text)?;
                kernel.function("f")?.call::<(i8, Vec<i8>)>((bytes, 0usize))
            };
            call(1_300_000, 1000)?;
            for error in [call(500_000, 1).unwrap_err(), call(1_300_000, 800_000).unwrap_err()] {
                assert!(error.message().contains("memory limit"), "{error}");
            }
        }
    }
    Ok(())
}

/// Each iteration holds two buffers at once.
fn iterations_with_buffers(first_size: &str, second_size: &str) -> String {
    format!(
        "func.func @f(%sizes: memref<64xindex>, %n: index, %out: memref<64xi8>) {{
           %three = arith.constant 3 : i8
           %c1 = arith.constant 1 : index
           scf.forall (%i) in (64) {{
             %own = memref.load %sizes[%i] : memref<64xindex>
             %tile = arith.minsi %own, %n : index
             %a = memref.alloc({first_size}) : memref<?xi8>
             linalg.fill ins(%three : i8) outs(%a : memref<?xi8>)
             %b = memref.alloc({second_size}) : memref<?xi8>
             linalg.fill ins(%three : i8) outs(%b : memref<?xi8>)
             %at = arith.remui %i, {second_size} : index
             %x = memref.load %a[%i] : memref<?xi8>
             %y = memref.load %b[%at] : memref<?xi8>
             %sum = arith.addi %x, %y : i8
             memref.store %sum, %out[%i] : memref<64xi8>
             memref.dealloc %b : memref<?xi8>
             memref.dealloc %a : memref<?xi8>
           }}
           return
         }}"
    )
}

#[test]
fn a_tight_limit_takes_fewer_threads() -> Result<()> {
    let _alone = alone();
    // The first program's sizes have a bound before the loop, and the second's have none.
    for (first, second, n) in [("%n", "%tile", 450_000usize), ("%own", "%c1", 900_000)] {
        let jit = Jit::new().threads(8).memory_limit(1_000_000);
        let kernel = jit.compile(&iterations_with_buffers(first, second))?.function("f")?;
        let mut out = [0i8; 64];
        kernel.call::<()>((&[n; 64], n, &mut out))?;
        assert_eq!(out, [6; 64]);

        let plan = kernel.plan(&[&[64], &[], &[64]])?;
        let (mut out, mut scratch) = ([0i8; 64], vec![0; plan.scratch_layout().size()]);
        plan.run((&[n; 64], n, &mut out), (), &mut scratch, &Scoped)?;
        assert_eq!(out, [6; 64]);

        let error = kernel.call::<()>((&[2 * n; 64], 2 * n, &mut out)).unwrap_err();
        assert!(error.message().contains("memory limit"), "{error}");
    }
    Ok(())
}

#[test]
fn a_product_fits_a_tight_limit_on_any_number_of_threads() -> Result<()> {
    let _alone = alone();
    let (a, b) = (Array2::<f32>::ones((200, 1500)), Array2::<f32>::ones((1500, 1024)));
    for shapes in [[["200", "1500"], ["1500", "1024"]], [["m", "k"], ["k", "n"]]] {
        let mut f = Function::new("product");
        let inputs = shapes.map(|shape| f.input::<f32>(shape));
        let product = f.einsum("mk,kn->mn", inputs)?;
        let function = f.returning([product]);
        for threads in [1, 2, 8] {
            let jit = Jit::new().threads(threads).memory_limit(1200 << 10);
            let c: Array2<f32> = jit.build(function.clone())?.call((&a, &b))?;
            assert!(c.iter().all(|&sum| sum == 1500.0));
        }
    }
    Ok(())
}
