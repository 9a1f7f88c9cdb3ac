//! Rewrites convenience ops into the core set.
