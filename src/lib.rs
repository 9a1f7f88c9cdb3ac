//! A JIT for MLIR's linalg and vector IR.
