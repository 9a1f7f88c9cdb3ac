//! Any text is refused or accepted without a panic, and what is accepted prints as text that reads
//! back as the same program.

#![no_main]

use libfuzzer_sys::fuzz_target;
use veclift::Jit;

fuzz_target!(|text: &str| {
    match Jit::new().compile(text) {
        Err(error) => assert!(!error.to_string().is_empty()),
        Ok(program) => {
            let printed = program.to_string();
            let again = Jit::new().compile(&printed);
            let again = again.unwrap_or_else(|error| panic!("{error}\n{printed}"));
            assert_eq!(again.to_string(), printed);
        }
    }
});
