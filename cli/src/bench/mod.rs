//! `veclift bench`.

mod json;
mod plot;

use std::fmt::Write;
use std::time::{Duration, Instant};

use veclift::lab::{self, Comparison, Seconds, Timing};
use veclift::{Kernel, Location, Tensor};

use crate::arguments::Bench;
use crate::arrays::{self, Missing};
use crate::progress::Progress;
use crate::{Loaded, Result, files, load};

/// The rows of a profile that are printed as text.
const PROFILE_ROWS: usize = 25;

struct Measurements {
    kernel: Kernel,
    /// From the text in memory to callable code.
    compile: Duration,
    runs: Runs,
    /// The seconds that each op takes in one call.
    profile: Option<Vec<(Location, f64)>>,
}

enum Runs {
    Alone(Timing),
    Compared(Box<Comparison>),
}

/// Measures, and returns the text to print.
pub fn bench(options: &Bench, progress: &Progress) -> Result<String> {
    let Bench { call, seconds, .. } = options;
    let jit = call.compile.jit().print_to(std::io::sink());
    let Loaded { program, start } = load(&call.compile, jit, progress)?;
    let kernel = program.function(call.entry.name(&program)?)?;
    let compile = start.elapsed();
    let mut inputs = arrays::inputs(&kernel, &call.inputs, Missing::IsRandom)?;

    progress.show("timing");
    let runs = match options.compare {
        Some(feature) => Runs::Compared(
            Comparison::run(&program, kernel.name(), feature.into(), &inputs, *seconds)?.into(),
        ),
        None => {
            // It holds the weights as they were read.
            drop(program);
            Runs::Alone(lab::time(&kernel, &inputs, *seconds)?)
        }
    };
    let profile = options.profile.then(|| profile(&kernel, &mut inputs, *seconds)).transpose()?;
    let measurements = Measurements { kernel, compile, runs, profile };
    if let Some(path) = &options.plot {
        files::write_all(&[(path, &[plot::draw(&measurements).as_bytes()])])?;
    }
    if options.json { Ok(json::of(&measurements).to_string()) } else { text(&measurements) }
}

fn profile(
    kernel: &Kernel,
    inputs: &mut [Tensor],
    budget: Duration,
) -> Result<Vec<(Location, f64)>> {
    let mut results: Vec<Tensor> = kernel.call(&mut *inputs)?;
    let mut calls = 0u64;
    let totals = kernel.profile(|timed| {
        let start = Instant::now();
        while calls == 0 || start.elapsed() < budget {
            timed.call_into(&mut *inputs, &mut results)?;
            calls += 1;
        }
        Ok(())
    })?;
    Ok(totals
        .into_iter()
        .map(|(location, total)| (location, total.as_secs_f64() / calls as f64))
        .collect())
}

impl Measurements {
    /// The seconds of each stage, a repeated one's added up, and last whatever lies between them.
    fn stages(&self) -> Vec<(&'static str, f64)> {
        let mut stages: Vec<(&str, Duration)> = Vec::new();
        for &(name, time) in self.kernel.compile_times() {
            match stages.iter_mut().find(|(other, _)| *other == name) {
                Some((_, total)) => *total += time,
                None => stages.push((name, time)),
            }
        }
        stages.push((
            "other",
            self.compile.saturating_sub(stages.iter().map(|&(_, time)| time).sum()),
        ));
        stages.into_iter().map(|(name, time)| (name, time.as_secs_f64())).collect()
    }
}

fn text(measurements: &Measurements) -> Result<String> {
    let mut text = format!("compile         {}\n", Seconds(measurements.compile.as_secs_f64()));
    for (name, seconds) in measurements.stages() {
        writeln!(text, "  {name:<13} {:>8}", Seconds(seconds))?;
    }
    match &measurements.runs {
        Runs::Alone(timing) => writeln!(text, "run             {timing}")?,
        Runs::Compared(comparison) => writeln!(text, "{comparison}")?,
    }
    if let Some(profile) = &measurements.profile {
        let total: f64 = profile.iter().map(|(_, seconds)| seconds).sum();
        let row =
            |seconds: f64| format!("  {:5.1}% {:>8}", 100.0 * seconds / total, Seconds(seconds));
        let (shown, rest) = profile.split_at(profile.len().min(PROFILE_ROWS));
        writeln!(text, "profile of one call")?;
        for (location, seconds) in shown {
            writeln!(text, "{}  {location}  {:.70}", row(*seconds), location.excerpt().trim())?;
        }
        if !rest.is_empty() {
            writeln!(
                text,
                "{}  {} other ops",
                row(rest.iter().map(|(_, seconds)| seconds).sum()),
                rest.len()
            )?;
        }
        writeln!(text, "  a loop's row includes the ops in it that are too small to resolve")?;
    }
    Ok(text)
}
