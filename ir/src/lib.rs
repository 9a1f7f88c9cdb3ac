//! Internal to veclift: the IR, its text form and its verifier.
