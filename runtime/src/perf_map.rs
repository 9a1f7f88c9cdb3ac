//! The file in which profilers look for the names of generated code.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Appends lines to this process's map.
pub fn add_to_perf_map(lines: &str) -> io::Result<()> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    open_own(path.as_ref())?.write_all(lines.as_bytes())
}

/// Anyone can foresee the name, and put a link, a pipe or a file of their own there first.
#[cfg(unix)]
fn open_own(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file =
        File::options().create(true).append(true).mode(0o600).custom_flags(flags).open(path)?;
    let found = file.metadata()?;
    // SAFETY: the function only returns a number.
    let user = unsafe { libc::geteuid() };
    if !found.is_file() || found.uid() != user || found.nlink() != 1 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(file)
}

#[cfg(not(unix))]
fn open_own(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_a_plain_file_is_written() -> io::Result<()> {
        let folder = std::env::temp_dir().join(format!("veclift-perf-{}", std::process::id()));
        fs::create_dir(&folder)?;
        let [plain, symbolic, hard] = ["plain", "symbolic", "hard"].map(|name| folder.join(name));
        open_own(&plain)?.write_all(b"a")?;
        open_own(&plain)?.write_all(b"b")?;
        assert_eq!(fs::read(&plain)?, b"ab");

        std::os::unix::fs::symlink(&plain, &symbolic)?;
        assert!(open_own(&symbolic).is_err());
        fs::hard_link(&plain, &hard)?;
        assert!(open_own(&hard).is_err());
        fs::remove_dir_all(folder)
    }
}
