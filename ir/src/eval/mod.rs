//! The meaning of the scalar ops, shared by folding and by the interpreter.
