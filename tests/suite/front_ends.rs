//! Damaged copies of the front ends' files. Each is refused at a line, or gives valid core ops.

#[path = "../support/mutate.rs"]
mod mutate;

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use veclift::{ErrorKind, Jit};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

/// The file tests of a front end, with their text.
pub fn files(front_end: &str) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(root().join("tests/files").join(front_end)).unwrap();
    let model = |path: PathBuf| if path.is_dir() { path.join("model.mlir") } else { path };
    let mut paths: Vec<_> = entries.map(|entry| model(entry.unwrap().path())).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn a_mutant_of_stablehlo_is_refused_or_translated() {
    try_mutants("stablehlo", 300);
}

#[test]
fn a_mutant_of_torch_mlir_is_refused_or_translated() {
    try_mutants("torch_mlir", 150);
}

fn try_mutants(front_end: &str, count: usize) {
    let files = files(front_end);
    veclift_dice::for_each_seed(count, |dice| {
        let rng = &mut Rng::with_seed(dice.bits());
        let (_, text) = rng.choice(&files).unwrap();
        let Some(mutant) = mutate::mutate(text, rng) else { return };
        dice.show(&mutant);
        if let Err(error) = Jit::new().compile(&mutant) {
            assert!(error.kind() == ErrorKind::Program && error.location().is_some(), "{error}");
        }
    });
}
