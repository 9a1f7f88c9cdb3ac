//! Timing repeated calls.

use std::fmt;
use std::time::{Duration, Instant};

use crate::{Kernel, Result, Tensor};

/// Short calls are timed in batches of about this long, so that reading the clock does not count.
const MIN_SAMPLE: Duration = Duration::from_micros(10);

/// Longer runs get longer batches instead of more samples.
const MAX_SAMPLES: u32 = 100_000;

/// The times of many calls of one kernel.
#[derive(Clone, Debug)]
pub struct Timing {
    /// Seconds for one call, sorted, and never empty.
    samples: Vec<f64>,
    calls: u64,
}

/// Times calls on copies of `inputs` for about `budget`, after a warm-up, with the results
/// allocated beforehand.
pub fn time(kernel: &Kernel, inputs: &[Tensor], budget: Duration) -> Result<Timing> {
    let mut bench = Bench::new(kernel, inputs)?;
    bench.warm_up(budget)?;
    bench.sample(budget)?;
    Ok(bench.timing())
}

impl Timing {
    /// The fastest call, in seconds.
    pub fn min(&self) -> f64 {
        self.quantile(0.0)
    }

    /// The median call, in seconds.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The time in seconds that this share of the calls, from 0 to 1, stayed within.
    pub fn quantile(&self, share: f64) -> f64 {
        self.samples[((self.samples.len() - 1) as f64 * share.clamp(0.0, 1.0)).round() as usize]
    }

    /// How many calls were timed.
    pub fn calls(&self) -> u64 {
        self.calls
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [min, low, median, high] =
            [0.0, 0.1, 0.5, 0.9].map(|share| Seconds(self.quantile(share)));
        write!(f, "min {min}, median {median}, 80% of {} calls in {low} to {high}", self.calls)
    }
}

/// Displays a time in seconds with three digits and a fitting unit: `12.3 µs`.
#[doc(hidden)] // For the command line only.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub f64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
        let (scale, unit) =
            units.into_iter().find(|&(scale, _)| self.0 >= 0.9995 * scale).unwrap_or((1e-9, "ns"));
        let value = self.0 / scale;
        let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
        f.pad(&format!("{value:.decimals$} {unit}"))
    }
}

/// A kernel with arrays of its own, after a first call.
pub(super) struct Bench {
    kernel: Kernel,
    pub arguments: Vec<Tensor>,
    pub results: Vec<Tensor>,
    batch: u32,
    samples: Vec<f64>,
}

impl Bench {
    pub fn new(kernel: &Kernel, inputs: &[Tensor]) -> Result<Bench> {
        let mut arguments = inputs.iter().map(Tensor::copy_of).collect::<Result<Vec<_>, _>>()?;
        let results = kernel.call(&mut arguments)?;
        Ok(Bench { kernel: kernel.clone(), arguments, results, batch: 1, samples: Vec::new() })
    }

    /// Runs for a tenth of `budget`, and chooses the size of a batch.
    pub fn warm_up(&mut self, budget: Duration) -> Result<()> {
        let (start, wanted) = (Instant::now(), MIN_SAMPLE.max(budget / MAX_SAMPLES));
        while start.elapsed() < (budget / 10).min(Duration::from_millis(200)) {
            if self.run_batch()? < wanted {
                self.batch = self.batch.saturating_mul(2);
            }
        }
        Ok(())
    }

    /// Takes at least one sample.
    pub fn sample(&mut self, budget: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            let elapsed = self.run_batch()?;
            self.samples.push(elapsed.as_secs_f64() / f64::from(self.batch));
            if start.elapsed() >= budget {
                return Ok(());
            }
        }
    }

    pub fn timing(mut self) -> Timing {
        self.samples.sort_by(f64::total_cmp);
        Timing { calls: self.samples.len() as u64 * u64::from(self.batch), samples: self.samples }
    }

    fn run_batch(&mut self) -> Result<Duration> {
        let start = Instant::now();
        for _ in 0..self.batch {
            self.kernel.call_into(&mut self.arguments, &mut self.results)?;
        }
        Ok(start.elapsed())
    }
}
