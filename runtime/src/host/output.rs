//! Printing, as under `mlir-runner`.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use half::{bf16, f16};

use crate::abi::Number;
use crate::caller::float_mode;
use crate::{Lock, fork};

/// Where a program's printing goes: standard output by default.
#[derive(Clone, Default)]
pub struct Output(Option<Arc<Lock<Writer>>>);

/// A child of `fork` has none if another thread was in the middle of writing.
type Writer = Option<Box<dyn Write + Send>>;

impl Output {
    pub fn to(writer: impl Write + Send + 'static) -> Output {
        Output(Some(Arc::new(Lock::new(Some(Box::new(writer))))))
    }

    /// Prints bytes. As in C, a program is not told if that fails.
    pub fn text(&self, text: &[u8]) {
        let _ = catch_unwind(AssertUnwindSafe(|| match &self.0 {
            Some(writer) => writer.lock().as_mut().map_or(Ok(()), |writer| writer.write_all(text)),
            None => write_to_stdout(text),
        }));
        float_mode::reset();
    }

    pub fn number(&self, kind: Number, bits: u64) {
        self.text(format_number(kind, bits).as_bytes());
    }
}

fn write_to_stdout(text: &[u8]) -> io::Result<()> {
    // In a child, the lock of Rust's standard output may belong to a thread that is gone.
    #[cfg(unix)]
    if fork::is_child() {
        use std::os::fd::FromRawFd;
        // SAFETY: standard output is open, and is not closed here.
        let file = unsafe { std::fs::File::from_raw_fd(libc::STDOUT_FILENO) };
        return std::mem::ManuallyDrop::new(file).write_all(text);
    }
    io::stdout().write_all(text)
}

pub(super) fn format_number(kind: Number, bits: u64) -> String {
    match kind {
        Number::Signed => (bits as i64).to_string(),
        Number::Unsigned => bits.to_string(),
        Number::F16 => format_float(f16::from_bits(bits as u16).to_f64()),
        Number::Bf16 => format_float(bf16::from_bits(bits as u16).to_f64()),
        Number::F32 => format_float(f32::from_bits(bits as u32).into()),
        Number::F64 => format_float(f64::from_bits(bits)),
    }
}

/// C's `%g`: six significant digits without trailing zeros, and an exponent only where it helps.
fn format_float(value: f64) -> String {
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    }
    let trim = |digits: &str| {
        let fraction = digits.contains('.');
        if fraction { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
            .to_owned()
    };
    let scientific = format!("{value:.5e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..6 => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_in_c() {
        let values = [1e10, -0.0, 1e-5, 123456.7, 999999.5, 0.0001, 100.0, 0.1234567891, 1e100];
        let printed = "1e+10 -0 1e-05 123457 1e+06 0.0001 100 0.123457 1e+100";
        assert_eq!(values.map(format_float).join(" "), printed);
        assert_eq!(
            [f64::NAN, -f64::NAN, -f64::INFINITY].map(format_float),
            ["nan", "-nan", "-inf"]
        );
        assert_eq!(format_number(Number::F16, f16::from_f32(0.1).to_bits().into()), "0.0999756");
    }
}
