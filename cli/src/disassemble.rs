//! `veclift emit --stage asm`.

use std::fmt::Write;

use veclift::Kernel;

use crate::Result;

/// Lists each function's instructions, with their offsets in it.
pub fn kernel(kernel: &Kernel) -> Result<String> {
    let functions = kernel.machine_code();
    if functions.is_empty() {
        return Err("the interpreter has no machine code".into());
    }
    let mut listing = String::new();
    for (name, code) in functions {
        writeln!(listing, "{name}:")?;
        for (offset, instruction) in instructions(code) {
            writeln!(listing, "{offset:6x}:  {instruction}")?;
        }
    }
    Ok(listing)
}

#[cfg(target_arch = "x86_64")]
fn instructions(code: &[u8]) -> Vec<(usize, String)> {
    use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    let format = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip() as usize, text)
    };
    Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(format).collect()
}

#[cfg(target_arch = "aarch64")]
fn instructions(code: &[u8]) -> Vec<(usize, String)> {
    use yaxpeax_arch::{Decoder, U8Reader};
    use yaxpeax_arm::armv8::a64::InstDecoder;

    let format = |word: &[u8; 4]| match InstDecoder::default().decode(&mut U8Reader::new(word)) {
        Ok(instruction) => instruction.to_string(),
        Err(_) => format!(".word {:#010x}", u32::from_le_bytes(*word)),
    };
    (0..).step_by(4).zip(code.as_chunks().0.iter().map(format)).collect()
}
