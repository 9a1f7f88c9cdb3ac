//! Tiling, padding, packing and their relatives.
