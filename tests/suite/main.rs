//! End-to-end tests through the public API, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod attention;
mod boundary;
mod builder;
mod calls;
mod complex;
mod dense;
mod fences;
mod folds;
mod fourier;
mod front_ends;
mod generics;
mod guards;
mod hoisting;
mod hosts;
mod indexed;
mod integers;
mod lanes;
mod layouts;
mod legality;
mod limits;
mod loops;
mod lowering;
mod ops;
mod padding;
mod permuted;
mod products;
mod quantized;
mod random;
mod records;
mod recurrences;
mod rounding;
mod schedules;
mod searches;
mod sorts;
mod special;
mod stablehlo;
mod tensors;
mod threads;
mod torch_mlir;
mod unwritten;
mod upsampling;
mod weights;
mod windows;
