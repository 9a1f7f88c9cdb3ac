//! The commands and their flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use veclift::lab::Feature;
use veclift::{Backend, Jit, Program};

/// Compiles MLIR's linalg and vector IR to native SIMD code, and runs it.
#[derive(Parser)]
#[command(
    name = "veclift",
    version,
    after_help = "\
Examples:
  veclift run kernel.mlir --input a.npy --input 128x64xf32=random --output c.npy
  veclift bench kernel.mlir --compare hoist
  veclift opt kernel.mlir --passes collapse,vectorize,hoist
  veclift explain kernel.mlir
  veclift emit kernel.mlir --stage asm

Exit status: 0 for success, 1 for a fault in the program or its inputs, 2 for wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile one function and call it
    #[command(after_help = "\
Examples:
  veclift run program.mlir
  veclift run add.mlir --input 4xi32=1,2,3,4 --input 4xi32=10
  veclift run model.mlir --entry main_graph --input tokens.npy --output embeddings.npy")]
    Run(Run),

    /// Time compilation and calls
    #[command(after_help = "\
Examples:
  veclift bench matmul.mlir --threads 1 --json
  veclift bench matmul.mlir --compare hoist --plot hoist.svg
  veclift bench model.mlir --input tokens.npy --profile")]
    Bench(Bench),

    /// Apply passes and print MLIR
    #[command(after_help = "\
Examples:
  veclift opt kernel.mlir                       parse, verify and print
  veclift opt kernel.mlir --passes hoist | mlir-opt")]
    Opt {
        #[command(flatten)]
        compile: Compile,
        #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass, help = passes_help())]
        passes: Vec<String>,
        /// Write to a file instead of standard output
        #[arg(short, long, value_name = "F.mlir")]
        output: Option<PathBuf>,
    },

    /// Say what was fused, collapsed, vectorized and hoisted, and what was not and why
    #[command(after_help = "Example:\n  veclift explain kernel.mlir --backend cranelift")]
    Explain {
        #[command(flatten)]
        compile: Compile,
        #[command(flatten)]
        entry: Entry,
    },

    /// Print the IR after a stage of the default pipeline, or the machine code
    #[command(after_help = "Example:\n  veclift emit kernel.mlir --stage asm --no-hoist")]
    Emit {
        #[command(flatten)]
        compile: Compile,
        #[command(flatten)]
        entry: Entry,
        /// The last stage to run
        #[arg(long, value_parser = PossibleValuesParser::new(Program::stages().chain(["asm"])))]
        stage: String,
    },
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub call: Call,
    /// Save a result instead of printing it; repeat in order: the results, then the memref
    /// arguments that the function writes
    #[arg(short, long = "output", value_name = "F.npy")]
    pub outputs: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    pub call: Call,
    /// About how long to time calls for
    #[arg(long, value_name = "S", default_value = "1", value_parser = seconds)]
    pub seconds: Duration,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Time the function with and without this, and check that the results agree
    #[arg(long, value_name = "WHAT")]
    pub compare: Option<Compared>,
    /// Draw the times
    #[arg(long, value_name = "F.svg")]
    pub plot: Option<PathBuf>,
    /// Show where a call's time goes, by source op
    #[arg(long)]
    pub profile: bool,
}

#[derive(Args)]
pub struct Call {
    #[command(flatten)]
    pub compile: Compile,
    #[command(flatten)]
    pub entry: Entry,
    /// One argument; repeat in order: a .npy file, 96x128xf32=random, 4xi32=1,2,3,4, 2x2xf32=0.5
    /// or index=7
    #[arg(short, long = "input", value_name = "X", allow_hyphen_values = true)]
    pub inputs: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub struct Entry {
    /// The function to compile [default: main, or else the only public function]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
}

#[derive(Args)]
pub struct Compile {
    /// An MLIR file, or - for standard input
    pub file: PathBuf,
    /// A file with a transform schedule to apply first
    #[arg(long, value_name = "FILE", help_heading = COMPILING)]
    pub schedule: Option<PathBuf>,
    /// What runs the program
    #[arg(long, default_value = "auto", help_heading = COMPILING)]
    backend: BackendName,
    /// The most threads that a call uses [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = COMPILING)]
    threads: Option<u16>,
    /// Leave transfers inside their loops, and change nothing else
    #[arg(long, help_heading = COMPILING)]
    no_hoist: bool,
    /// Do not merge loop dimensions
    #[arg(long, help_heading = COMPILING)]
    no_collapse: bool,
    /// Compile linalg ops to scalar loops
    #[arg(long, help_heading = COMPILING)]
    no_vectorize: bool,
    /// Do not fuse ops with their producers
    #[arg(long, help_heading = COMPILING)]
    no_fuse: bool,
    /// Do not fuse multiplies with adds, or reorder floating-point reductions
    #[arg(long, help_heading = COMPILING)]
    strict_fp: bool,
    /// The most memory for one call, such as 512M or 4G [default: the machine's or the container's]
    #[arg(long, value_name = "BYTES", value_parser = bytes, help_heading = COMPILING)]
    memory_limit: Option<usize>,
    /// List the generated code in /tmp/perf-PID.map, for profilers
    #[arg(long, help_heading = COMPILING)]
    perf_map: bool,
}

const COMPILING: &str = "Compiling";

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    Auto,
    Cranelift,
    Interp,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Compared {
    Hoist,
    Collapse,
    Vectorize,
    Fuse,
    Backend,
}

impl Compile {
    pub fn jit(&self) -> Jit {
        let backend = match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Cranelift => Backend::Cranelift,
            BackendName::Interp => Backend::Interp,
        };
        let jit = Jit::new()
            .backend(backend)
            .threads(self.threads.map_or(0, usize::from))
            .hoist(!self.no_hoist)
            .collapse(!self.no_collapse)
            .vectorize(!self.no_vectorize)
            .fuse(!self.no_fuse)
            .strict_fp(self.strict_fp)
            .on_remark(crate::streams::remark)
            .perf_map(self.perf_map);
        match self.memory_limit {
            Some(bytes) => jit.memory_limit(bytes),
            None => jit,
        }
    }
}

impl From<Compared> for Feature {
    fn from(compared: Compared) -> Feature {
        match compared {
            Compared::Hoist => Feature::Hoist,
            Compared::Collapse => Feature::Collapse,
            Compared::Vectorize => Feature::Vectorize,
            Compared::Fuse => Feature::Fuse,
            Compared::Backend => Feature::Backend,
        }
    }
}

fn passes_help() -> String {
    format!("The passes to apply, in order: {}", Program::passes().collect::<Vec<_>>().join(", "))
}

fn pass(text: &str) -> Result<String, String> {
    let name = text.split_once('=').map_or(text, |(name, _argument)| name);
    if Program::passes().any(|known| known == name) {
        return Ok(text.into());
    }
    Err(format!("expected one of {}", Program::passes().collect::<Vec<_>>().join(", ")))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 0.5")
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let power =
        ["", "K", "M", "G", "T"].iter().position(|&name| name == unit.trim_end_matches(['B', 'I']));
    let size = digits
        .parse::<usize>()
        .ok()
        .zip(power)
        .and_then(|(count, power)| count.checked_mul(1 << (10 * power)));
    size.ok_or("expected a size such as 1000000, 512M or 4G")
}
