//! A status line on a terminal, for work that takes over a second.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// The line is erased when this is stopped or dropped.
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    activity: &'static str,
    visible: bool,
    stopped: bool,
}

impl Progress {
    pub fn start() -> Progress {
        let state = Arc::<Mutex<State>>::default();
        let can_erase = std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb");
        if io::stderr().is_terminal() && can_erase {
            let (state, start) = (Arc::clone(&state), Instant::now());
            // Without a thread there is only no progress line.
            let _ = thread::Builder::new().spawn(move || {
                thread::sleep(DELAY);
                while lock(&state).draw(start.elapsed()) {
                    thread::sleep(REFRESH);
                }
            });
        }
        Progress(state)
    }

    pub fn show(&self, activity: &'static str) {
        lock(&self.0).activity = activity;
    }

    pub fn stop(&self) {
        let mut state = lock(&self.0);
        state.stopped = true;
        if std::mem::take(&mut state.visible) {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.stop();
    }
}

impl State {
    /// Returns whether to go on.
    fn draw(&mut self, elapsed: Duration) -> bool {
        if !self.stopped {
            self.visible = true;
            let _ = write!(
                io::stderr(),
                "{CLEAR_LINE}{}... {:.1} s",
                self.activity,
                elapsed.as_secs_f64()
            );
        }
        !self.stopped
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
