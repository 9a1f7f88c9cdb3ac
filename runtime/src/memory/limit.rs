//! The most memory that a call may hold.

use std::num::NonZeroUsize;

use once_cell::race::OnceNonZeroUsize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// No container is smaller. Finding the real limit reads a dozen files, which small kernels are
/// spared.
const SURELY_AVAILABLE: usize = 4 << 20;

/// A number of bytes. The default is all that the process may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLimit(Option<usize>);

impl MemoryLimit {
    pub fn new(bytes: usize) -> MemoryLimit {
        MemoryLimit(Some(bytes))
    }

    /// The limit, unless it is the default.
    pub fn chosen(self) -> Option<usize> {
        self.0
    }

    pub fn bytes(self) -> usize {
        static AVAILABLE: OnceNonZeroUsize = OnceNonZeroUsize::new();
        let find = || available().and_then(NonZeroUsize::new).unwrap_or(NonZeroUsize::MAX);
        self.0.unwrap_or_else(|| AVAILABLE.get_or_init(find).get())
    }

    #[inline]
    pub fn admits(self, bytes: usize) -> bool {
        (self.0.is_none() && bytes <= SURELY_AVAILABLE) || bytes <= self.bytes()
    }
}

/// The least of the machine's memory and the limits of the process's control groups.
fn available() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    usize::try_from(group.map_or(system.total_memory(), |group| group.total_memory)).ok()
}
