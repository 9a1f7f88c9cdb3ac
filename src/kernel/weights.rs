//! Keeps a model's weights in memory once.
//!
//! A kernel keeps its program, to specialize, bind, profile or explain it later. The constants that
//! its code holds in packed form are zeros there, and are unpacked again for such a compilation.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::{Attribute, Bytes, Dense, Module, Number, Op, OpId, Recipe, Rewriter};

use crate::Program;

/// A smaller constant is not worth a copy of the module.
const LEAST_BYTES: usize = 4096;

/// The constants that were taken out of a program, each with the ops that had it.
#[derive(Default)]
pub(super) struct LeftOut(Vec<(Recipe, Vec<OpId>)>);

impl LeftOut {
    /// Takes out of `program` what can be had back from the constants that its code reads.
    pub fn take(program: &mut Program, in_code: &[Bytes]) -> LeftOut {
        if in_code.is_empty() {
            return LeftOut::default();
        }
        let read_in_place: FxHashSet<_> = in_code.iter().map(|bytes| bytes.as_ptr()).collect();
        let mut constants = FxHashMap::<_, (&Bytes, Vec<OpId>)>::default();
        let module = &*program.module;
        module.walk(module.root(), &mut |op| {
            if let Some(bytes) = elements(module.op(op)).map(Dense::bytes)
                && bytes.len() >= LEAST_BYTES
                && !read_in_place.contains(&bytes.as_ptr())
            {
                constants.entry(bytes.as_ptr()).or_insert((bytes, Vec::new())).1.push(op);
            }
        });
        let with_recipe = |(bytes, ops)| Some((Recipe::of(bytes, in_code)?, ops));
        let taken: Vec<_> = constants.into_values().filter_map(with_recipe).collect();
        for &op in taken.iter().flat_map(|(_, ops)| ops) {
            replace(Arc::make_mut(&mut program.module), op, |old| {
                Dense::splat(old.ty().clone(), Number::zero(old.scalar()))
            });
        }
        LeftOut(taken)
    }

    pub fn put_back(&self, program: &Program) -> Program {
        let mut program = program.clone();
        for (recipe, ops) in &self.0 {
            let bytes = recipe.bytes();
            for &op in ops {
                replace(Arc::make_mut(&mut program.module), op, |zeros| {
                    Dense::new(zeros.ty().clone(), zeros.scalar(), bytes.clone())
                });
            }
        }
        program
    }
}

/// The numbers of a constant tensor or of a global.
fn elements(op: &Op) -> Option<&Dense> {
    let attribute = match op {
        Op::Constant(constant) => &constant.value,
        Op::Global(global) => global.initial.as_ref()?,
        _ => return None,
    };
    let Attribute::Dense(dense) = attribute else { return None };
    dense.ty().element().is_scalar().then_some(dense)
}

fn replace(module: &mut Module, op: OpId, new: impl FnOnce(&Dense) -> Dense) {
    let value = Attribute::Dense(new(elements(module.op(op)).expect("a constant")));
    Rewriter::new(module).update_op(op, |op| match op {
        Op::Constant(constant) => constant.value = value,
        Op::Global(global) => global.initial = Some(value),
        _ => unreachable!("only these have elements"),
    });
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use crate::{Backend, Jit, Result};

    fn matrix(rows: usize, columns: usize) -> Array2<i8> {
        Array2::from_shape_fn((rows, columns), |(i, j)| (i * 37 + j * j) as i8)
    }

    #[test]
    fn later_compilations_get_the_weights_back() -> Result<()> {
        let (x, w) = (matrix(40, 70), matrix(83, 70));
        let expected = x.mapv(i32::from).dot(&w.mapv(i32::from).t());
        let text = "func.func @f(%x: tensor<?x70xi8>, %w: tensor<70x83xi8>) -> tensor<?x83xi32> {
            %c0 = arith.constant 0 : index
            %zero = arith.constant 0 : i32
            %m = tensor.dim %x, %c0 : tensor<?x70xi8>
            %y = tensor.splat %zero[%m] : tensor<?x83xi32>
            %p = linalg.matmul ins(%x, %w : tensor<?x70xi8>, tensor<70x83xi8>) outs(%y : tensor<?x83xi32>) -> tensor<?x83xi32>
            return %p : tensor<?x83xi32>
          }";
        for backend in [Backend::Auto, Backend::Cranelift] {
            let kernel = Jit::new().backend(backend).compile(text)?.function("f")?;
            let bound = kernel.bind(1, w.t())?;
            assert_eq!(bound.0.left_out.0.len(), 1);
            let fixed = bound.specialize(&[&[40, 70]])?;
            assert_eq!(fixed.bind(0, &x)?.call::<Array2<i32>>(())?, expected);
            let mut y = Array2::<i32>::zeros((40, 83));
            fixed.profile(|timed| timed.call_into(&x, &mut y))?;
            assert_eq!(y, expected);
        }
        Ok(())
    }

    #[test]
    fn a_constant_is_left_out_only_if_all_its_slices_are_packed() -> Result<()> {
        let (x, w) = (matrix(40, 64).mapv(f32::from), matrix(128, 48).mapv(f32::from));
        for (second, left_out) in [(64, 1), (60, 0)] {
            let text = format!(
                "func.func @f(%x: tensor<?x64xf32>, %y: tensor<?x48xf32>, %w: tensor<128x48xf32>) -> tensor<?x48xf32> {{
                   %a = tensor.extract_slice %w[0, 0] [64, 48] [1, 1] : tensor<128x48xf32> to tensor<64x48xf32>
                   %b = tensor.extract_slice %w[{second}, 0] [64, 48] [1, 1] : tensor<128x48xf32> to tensor<64x48xf32>
                   %p = linalg.matmul ins(%x, %a : tensor<?x64xf32>, tensor<64x48xf32>) outs(%y : tensor<?x48xf32>) -> tensor<?x48xf32>
                   %q = linalg.matmul ins(%x, %b : tensor<?x64xf32>, tensor<64x48xf32>) outs(%p : tensor<?x48xf32>) -> tensor<?x48xf32>
                   return %q : tensor<?x48xf32>
                 }}"
            );
            let bound = Jit::new().compile(&text)?.function("f")?.bind(2, &w)?;
            assert_eq!(bound.0.left_out.0.len(), left_out);
            let fixed = bound.specialize(&[&[40, 64], &[40, 48]])?;
            let halves = &w.slice(s![..64, ..]) + &w.slice(s![second..second + 64, ..]);
            assert_eq!(
                fixed.call::<Array2<f32>>((&x, &Array2::<f32>::zeros((40, 48))))?,
                x.dot(&halves)
            );
        }
        Ok(())
    }
}
