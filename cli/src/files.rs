//! Reading programs, and writing files whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::{Result, streams};

/// Offsets into a program's text have 32 bits.
const MAX_TEXT_BYTES: u64 = u32::MAX as u64;

/// Returns the name to use in messages, and the text. The path `-` is standard input.
pub fn read_text(path: &Path) -> Result<(String, String)> {
    let from_stdin = path == Path::new("-");
    let name = if from_stdin { "<stdin>".into() } else { path.display().to_string() };
    let read = || {
        let mut bytes = Vec::new();
        if from_stdin {
            io::stdin().take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            bytes.try_reserve_exact(file.metadata()?.len().min(MAX_TEXT_BYTES) as usize + 1)?;
            file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        }
        io::Result::Ok(bytes)
    };
    let bytes = read().map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.starts_with(b"ML\xEFR") {
        let message = format!("{name}: expected MLIR text, found bytecode; `mlir-opt` converts it");
        return Err(message.into());
    }
    let text = match encoding_rs::UTF_8.decode(&bytes).0 {
        // A model's text is too large to copy for nothing.
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes)?,
        text => text.into_owned(),
    };
    Ok((name, text))
}

/// Writes each file from its parts. None is replaced until all have been written.
pub fn write_all(files: &[(&Path, &[&[u8]])]) -> Result<()> {
    let cannot = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    let mut drafts = Vec::<Draft>::new();
    for &(path, parts) in files {
        if is_standard_output(path) {
            parts.iter().try_for_each(|part| streams::print_bytes(part))?;
        } else if let Some(draft) =
            Draft::write(path, parts).map_err(|error| cannot(path, error))?
        {
            if drafts.iter().any(|earlier| earlier.target == draft.target) {
                return Err(format!("{} is named for two outputs", path.display()).into());
            }
            drafts.push(draft);
        }
    }
    for Draft { temporary, target } in drafts {
        temporary.persist(&target).map_err(|failure| cannot(&target, failure.error))?;
    }
    Ok(())
}

#[cfg(unix)]
fn is_standard_output(path: &Path) -> bool {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};
    let identity = |file: io::Result<fs::Metadata>| file.ok().map(|file| (file.dev(), file.ino()));
    let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    identity(stdout).is_some_and(|stdout| identity(fs::metadata(path)) == Some(stdout))
}

#[cfg(not(unix))]
fn is_standard_output(_: &Path) -> bool {
    false
}

/// The one name of a file that need not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// A file beside its target, which is removed unless it has been renamed.
struct Draft {
    temporary: TempPath,
    target: PathBuf,
}

impl Draft {
    /// A device, a pipe or a file that the shell has opened cannot be replaced, so it is written
    /// directly and has no draft.
    fn write(path: &Path, parts: &[&[u8]]) -> io::Result<Option<Draft>> {
        let fill = |mut file: File| parts.iter().try_for_each(|part| file.write_all(part));
        let existing = fs::metadata(path).ok();
        let is_open =
            ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|fd| path.starts_with(fd));
        if is_open || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            fill(File::options().append(true).open(path)?)?;
            return Ok(None);
        }
        let target = resolve(path)?;
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        // A file that `tempfile` creates itself could be read only by its owner.
        let draft =
            Builder::new().prefix(".veclift-").make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = draft.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        fill(file)?;
        Ok(Some(Draft { temporary, target }))
    }
}
