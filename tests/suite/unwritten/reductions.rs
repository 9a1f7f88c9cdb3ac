//! Random linalg programs whose new accumulators nothing fills.

use veclift::Jit;

use crate::random::{Dice, Side, generate};

/// What stands for `line`, if it fills an array that `text` has just made.
fn without_fill(text: &str, line: &str) -> Option<String> {
    let (result, operands) = line.split_once("linalg.fill")?;
    let (array, ty) = operands.split_once("outs(")?.1.split_once(')')?.0.split_once(" : ")?;
    if text.contains(&format!("{array} = memref.alloc")) {
        return Some(String::new());
    }
    let is_new = text.contains(&format!("{array} = tensor.empty"));
    is_new.then(|| format!("{result}tensor.cast {array} : {ty} to {ty}"))
}

#[test]
fn random_reductions_start_from_zero() {
    let mut changed = 0;
    for seed in 0..24 {
        let mut case = generate(&mut Dice::new(seed, &[]));
        let edit = |line| without_fill(&case.text, line).unwrap_or(line.into()) + "\n";
        let text: String = case.text.lines().map(edit).collect();
        if text.matches("linalg.fill").count() == case.text.matches("linalg.fill").count() {
            continue;
        }
        changed += 1;
        case.text = text;
        case.schedule = None;
        case.check(&Jit::new(), Side::End)
            .unwrap_or_else(|why| panic!("seed {seed}: {why}\n{case}"));
    }
    assert!(changed > 3, "only {changed} programs had a fill");
}
