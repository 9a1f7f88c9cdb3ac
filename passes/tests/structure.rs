//! What holds for the crate as a whole.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use veclift_ir::{Rewriter, Target};
use veclift_passes::{Options, pipeline};

#[test]
fn each_module_uses_only_those_declared_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let declared =
        lib.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let modules: Vec<_> = declared.map(|name| name.trim_end_matches(';')).collect();
    for (position, module) in modules.iter().enumerate() {
        let sources = sources(&root.join(module));
        assert!(!sources.is_empty(), "{module}");
        for path in sources {
            for used in modules_named_in(&fs::read_to_string(&path).unwrap()) {
                assert!(
                    !modules[position + 1..].contains(&&*used),
                    "{} uses {used}",
                    path.display()
                );
            }
        }
    }
}

/// The files of a module, without its tests.
fn sources(module: &Path) -> Vec<PathBuf> {
    if module.file_stem().is_some_and(|name| name == "tests") {
        return Vec::new();
    }
    match fs::read_dir(module) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![module.with_extension("rs")],
    }
}

/// What follows each `crate::`: one name, or several in braces.
fn modules_named_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in text.split("crate::").skip(1) {
        let paths = rest.strip_prefix('{').map_or(rest, |list| &list[..list.find('}').unwrap()]);
        let count = if rest.starts_with('{') { usize::MAX } else { 1 };
        for path in paths.split(',').take(count) {
            names.push(path.trim().chars().take_while(char::is_ascii_lowercase).collect());
        }
    }
    names
}

#[test]
fn the_passes_that_the_manual_lists_replay_the_default_pipeline() {
    let manual = include_str!("../../docs/cli.md");
    let command = manual.split("--passes guard,").nth(1).unwrap().replace("\\\n", "");
    let list = format!("guard,{}", command.split_whitespace().next().unwrap());
    let passes: Vec<_> = list.split(',').collect();
    let options = Options::default();
    let target = Target { threads: 2, ..Target::AVX2 };
    let programs = [
        include_str!("plans/matmul_dynamic_257x511x129.mlir"),
        include_str!("plans/softmax_1536x128.mlir"),
        include_str!("../../examples/scheduled_matmul.mlir"),
    ];
    for text in programs {
        let mut compiled = veclift_ir::parse(text).unwrap();
        let mut replayed = compiled.clone();
        let entry = pipeline::default_entry(&compiled).unwrap();
        let mut go_on = |_, _: &_| ControlFlow::Continue(());
        pipeline::compile(&mut Rewriter::new(&mut compiled), entry, &options, &target, &mut go_on)
            .unwrap();
        pipeline::run_passes(&mut Rewriter::new(&mut replayed), &passes, &options, &target)
            .unwrap();
        assert_eq!(veclift_ir::print(&replayed), veclift_ir::print(&compiled));
    }
}
