//! Views with another type.

use crate::dialect::prelude::*;

op_struct! {
    /// The same view under a type that says more or less.
    pub struct Cast = "memref.cast" {
        pub source: Value,
    }
}

impl Definition for Cast {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// Any strided view of the source's root buffer.
    pub struct ReinterpretCast = "memref.reinterpret_cast" {
        pub source: Value,
        /// One offset, which counts from the root buffer's start.
        pub slice: Slice,
    }
}

impl Definition for ReinterpretCast {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// A typed view of a buffer of bytes.
    pub struct View = "memref.view" {
        pub source: Value,
        pub byte_shift: Value,
        pub sizes: Values,
    }
}

impl Definition for View {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// The same view, claimed to be aligned.
    pub struct AssumeAlignment = "memref.assume_alignment" {
        pub source: Value,
        pub alignment: i64,
    }
}

impl Definition for AssumeAlignment {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// The same view in another memory space.
    pub struct MemorySpaceCast = "memref.memory_space_cast" {
        pub source: Value,
    }
}

impl Definition for MemorySpaceCast {}
