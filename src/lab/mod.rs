//! Measuring kernels, and what each optimisation gains. `veclift bench` is built on this.
//!
//! ```
//! use std::time::Duration;
//! use veclift::lab::{Comparison, Feature};
//! use veclift::{Jit, Tensor};
//!
//! let program = Jit::new().compile(
//!     "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
//!        %y = arith.mulf %x, %x : tensor<?xf32>
//!        return %y : tensor<?xf32>
//!      }",
//! )?;
//! let inputs = [Tensor::copy_of(&[1.5f32; 4096])?];
//! let budget = Duration::from_millis(20);
//! let comparison = Comparison::run(&program, "f", Feature::Vectorize, &inputs, budget)?;
//! assert_eq!(comparison.largest_difference, 0.0);
//! println!("{comparison}");
//! # Ok::<(), veclift::Error>(())
//! ```

mod compare;
mod timing;

pub use compare::{Comparison, Feature, Variant};
pub use timing::{Seconds, Timing, time};
