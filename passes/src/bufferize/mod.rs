//! From tensors to buffers.
