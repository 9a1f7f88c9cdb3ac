//! Runs every `.mlir` file under `tests/files` on the interpreter and on both back ends.
//!
//! | the file has | the test requires that |
//! |---|---|
//! | a `.out` file beside it | `@main` prints that, and then its results, one to a line |
//! | `// after PASSES: CLAIM` | the claim holds for `@kernel` after them, and it prints the same |
//! | `// <- error`, or `// <- error: TEXT` | it fails at a line so marked, with that text |
//! | `inputN.npy` and `expectedN.npy` beside it | its one function gives those results |
//!
//! A claim is `contains TEXT`, `lacks TEXT`, `loops hold no TEXT` or `innermost loops hold no TEXT`.
//! The last two are about `scf.for`, and fail where there is none.

#[allow(dead_code, unused_imports)]
#[path = "../cli/src/arrays/npy.rs"]
mod npy;
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use support::{BACKENDS, Printed};
use veclift::{Backend, Jit, Program, Tensor};

type Outcome<T = ()> = Result<T, Failed>;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trials = files(&root).into_iter().flat_map(|path| trials(&root, path)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else if path.extension().is_some_and(|extension| extension == "mlir") {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn trials(root: &Path, path: PathBuf) -> Vec<Trial> {
    let name = path.strip_prefix(root).unwrap().with_extension("").display().to_string();
    let case = Case {
        text: fs::read_to_string(&path).unwrap(),
        expected: fs::read_to_string(path.with_extension("out")).ok(),
        path,
    };
    let mut trials = Vec::new();
    for (passes, claim) in
        case.text.lines().filter_map(|line| line.strip_prefix("// after ")?.split_once(": "))
    {
        let (case, passes, claim) = (case.clone(), passes.to_owned(), claim.to_owned());
        trials.push(Trial::test(format!("{name} after {passes}"), move || {
            case.claim(&passes, &claim)
        }));
    }
    let run = match &case.expected {
        _ if case.text.contains(ERROR_MARK) => Case::refusal,
        Some(_) => Case::output,
        None if case.path.with_file_name("expected0.npy").exists() => Case::model,
        None if trials.is_empty() => |_: &Case, _| Err("the file expects nothing".into()),
        None => return trials,
    };
    for backend in BACKENDS {
        let case = case.clone();
        trials.push(Trial::test(format!("{name} on {backend:?}"), move || run(&case, backend)));
    }
    trials
}

const ERROR_MARK: &str = "// <- error";

#[derive(Clone)]
struct Case {
    path: PathBuf,
    text: String,
    expected: Option<String>,
}

impl Case {
    fn output(&self, backend: Backend) -> Outcome {
        self.compare(&run(&self.text, backend)?)
    }

    fn refusal(&self, backend: Backend) -> Outcome {
        let error = run(&self.text, backend).err().ok_or("the program was accepted")?;
        let line = error.location().and_then(|at| self.text.lines().nth(at.line() - 1));
        match line.and_then(|line| line.split_once(ERROR_MARK)) {
            Some((_, text)) if error.message().contains(text.trim_start_matches(':').trim()) => {
                Ok(())
            }
            _ => Err(format!("not the error that is marked: {error}").into()),
        }
    }

    fn claim(&self, passes: &str, claim: &str) -> Outcome {
        let passes: Vec<&str> = passes.split(',').collect();
        let text = Jit::new().compile(&self.text)?.run_passes(&passes)?.to_string();
        let kernel =
            regions(&text, "@kernel(").into_iter().find(|region| region.contains("func.func"));
        let kernel = kernel.ok_or("there is no @kernel")?;
        let mut loops = regions(&kernel, "scf.for ");
        let holds = if let Some(subject) = claim.strip_prefix("contains ") {
            kernel.contains(subject)
        } else if let Some(subject) = claim.strip_prefix("lacks ") {
            !kernel.contains(subject)
        } else if let Some(subject) = claim.strip_prefix("loops hold no ") {
            none_holds(&loops, subject)
        } else if let Some(subject) = claim.strip_prefix("innermost loops hold no ") {
            loops.retain(|body| body.matches("scf.for ").count() == 1);
            none_holds(&loops, subject)
        } else {
            return Err("unknown claim".into());
        };
        if !holds {
            return Err(format!("`{claim}` does not hold for\n{kernel}").into());
        }
        if self.expected.is_some() {
            let schedules = regions(&text, "transform.with_named_sequence");
            let inner = schedules.iter().filter(|schedule| schedule.starts_with(' '));
            let payload = inner.fold(text.clone(), |text, schedule| text.replace(schedule, ""));
            for backend in [Backend::Interp, Backend::Auto] {
                self.compare(&run(&payload, backend)?)?;
            }
        }
        Ok(())
    }

    fn model(&self, backend: Backend) -> Outcome {
        let arrays = |stem: &str| -> Vec<Tensor> {
            let paths = (0..).map(|n| self.path.with_file_name(format!("{stem}{n}.npy")));
            paths.take_while(|path| path.exists()).map(|path| npy::load(&path).unwrap()).collect()
        };
        let program = Jit::new().backend(backend).compile(&self.text)?;
        let results: Vec<Tensor> = entry(&program)?.call(&arrays("input")[..])?;
        let expected = arrays("expected");
        assert_eq!(results.len(), expected.len());
        for (found, expected) in results.iter().zip(&expected) {
            assert_eq!(found.shape(), expected.shape());
            for (found, expected) in
                support::numbers(found).into_iter().zip(support::numbers(expected))
            {
                let is_close = (found - expected).abs() <= 5e-5 + 5e-5 * expected.abs();
                assert!(is_close, "{found} where {expected} is right");
            }
        }
        Ok(())
    }

    /// Integers must be equal, and other numbers close. Where a buffer lies does not matter.
    fn compare(&self, printed: &str) -> Outcome {
        let tolerance = if self.text.contains("f16") { 1e-2 } else { 1e-4 };
        let agree = |(found, expected): (&String, &String)| match (
            found.parse::<f64>(),
            expected.parse::<f64>(),
        ) {
            _ if found == expected => true,
            (Ok(a), Ok(b)) if [found, expected].iter().any(|word| word.contains(['.', 'e'])) => {
                (a - b).abs() <= f64::max(1e-6, tolerance * a.abs().max(b.abs()))
            }
            _ => false,
        };
        let expected = self.expected.as_deref().unwrap_or_default();
        let [found_words, expected_words] = [printed, expected].map(|text| self.words(text));
        if found_words.len() == expected_words.len()
            && found_words.iter().zip(&expected_words).all(agree)
        {
            return Ok(());
        }
        Err(format!("printed\n{printed}\nbut expected\n{expected}").into())
    }

    fn words(&self, text: &str) -> Vec<String> {
        let mut spaced = text.replace("-nan", "nan");
        for mark in ["(", ")", "[", "]", ","] {
            spaced = spaced.replace(mark, &format!(" {mark} "));
        }
        let mut free = vec![("base@", "rank")];
        if self.text.contains("tensor<") {
            free.extend([("offset", "sizes"), ("strides", "data")]);
        }
        let mut until = None;
        let matters = |word: &&str| {
            until = until.filter(|end| end != word);
            until = until.or_else(|| Some(free.iter().find(|(start, _)| start == word)?.1));
            until.is_none()
        };
        spaced.split_whitespace().filter(matters).map(str::to_owned).collect()
    }
}

/// Without a loop, the claim would say nothing about the passes.
fn none_holds(loops: &[String], subject: &str) -> bool {
    !loops.is_empty() && loops.iter().all(|body| !body.contains(subject))
}

fn entry(program: &Program) -> veclift::Result<veclift::Kernel> {
    program.function(program.default_function()?)
}

/// What a program prints, and then its results.
fn run(text: &str, backend: Backend) -> veclift::Result<String> {
    let printed = Printed::default();
    let program = Jit::new().backend(backend).print_to(printed.clone()).compile(text)?;
    let results: Vec<Tensor> = entry(&program)?.call(())?;
    let lines = results.iter().flat_map(support::numbers).map(|number| format!("{number}\n"));
    Ok(printed.take() + &lines.collect::<String>())
}

/// Each line of printed IR that holds `opening`, with the lines of its regions.
fn regions(text: &str, opening: &str) -> Vec<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let region = |start: usize| {
        let closes = |line: &&str| {
            indent(line) == indent(lines[start]) && line.trim_start().starts_with('}')
        };
        let length = lines[start..].iter().position(closes)?;
        Some(lines[start..=start + length].concat())
    };
    let opens = |&at: &usize| lines[at].contains(opening) && lines[at].trim_end().ends_with('{');
    (0..lines.len()).filter(opens).filter_map(region).collect()
}
