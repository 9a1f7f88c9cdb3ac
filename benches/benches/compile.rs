//! Compile time by stage, from text to callable code, in a warm process.
//!
//! `veclift bench` gives the same split for a process's first compile.

use std::time::{Duration, Instant};

use veclift::{Backend, Jit, Result};
use veclift_benches::{axpy, matmul_text, softmax};

const REPEATS: usize = 50;

type Times = Vec<(&'static str, Duration)>;

fn main() -> Result<()> {
    let programs = [
        ("axpy", axpy("n")?.to_string()),
        ("matmul 8", matmul_text("8")),
        ("matmul 1024", matmul_text("1024")),
        ("matmul ?", matmul_text("?")),
        ("softmax ?", softmax(["rows", "columns"])?.to_string()),
    ];
    for backend in [Backend::Auto, Backend::Cranelift] {
        let jit = Jit::new().threads(1).backend(backend);
        let columns =
            programs.iter().map(|(_, text)| fastest(&jit, text)).collect::<Result<Vec<_>>>()?;
        let names: String = programs.iter().map(|(name, _)| format!("{name:>13}")).collect();
        println!("\n{:<16}{names}", format!("{backend:?}, µs"));
        for (row, (stage, _)) in columns[0].iter().enumerate() {
            let cells: String =
                columns.iter().map(|times| format!("{:>13}", times[row].1.as_micros())).collect();
            println!("{stage:<16}{cells}");
        }
    }
    Ok(())
}

/// The stages of the fastest compilation, and last its total.
fn fastest(jit: &Jit, text: &str) -> Result<Times> {
    let once = |_| {
        let start = Instant::now();
        let program = jit.compile(text)?;
        let kernel = program.function(program.default_function()?)?;
        let total = ("total", start.elapsed());
        Ok([kernel.compile_times(), &[total]].concat())
    };
    let runs = (0..REPEATS).map(once).collect::<Result<Vec<Times>>>()?;
    Ok(runs.into_iter().min_by_key(|times| times[times.len() - 1].1).unwrap_or_default())
}
