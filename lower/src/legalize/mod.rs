//! Turns the IR into LIR.
