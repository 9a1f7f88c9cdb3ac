//! A status line on a terminal, for work that takes over a second.

use std::fmt::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);

/// The line is erased when this is stopped or dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Progress {
        let bar = ProgressBar::new_spinner().with_style(style("starting"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(REFRESH);
        }
        Progress(bar)
    }

    pub fn show(&self, activity: &'static str) {
        self.0.set_style(style(activity));
    }

    pub fn stop(&self) {
        self.0.finish_and_clear();
    }
}

/// An empty line is not drawn, so short work leaves the terminal alone.
fn style(activity: &'static str) -> ProgressStyle {
    let status = move |state: &ProgressState, line: &mut dyn Write| {
        if state.elapsed() >= DELAY {
            let _ = write!(line, "{activity}... {:.1} s", state.elapsed().as_secs_f64());
        }
    };
    let style = ProgressStyle::with_template("{status}").expect("the template is valid");
    style.with_key("status", status)
}
