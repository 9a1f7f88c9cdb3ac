//! Random linalg programs whose new accumulators nothing fills.

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Side, generate};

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

const CASES: usize = 24;

#[test]
fn random_reductions_start_from_zero() {
    let cases = for_each_seed(CASES, check);
    let changed = cases.iter().filter(|&&had_fill| had_fill).count();
    assert!(changed > 3 || cases.len() < CASES, "only {changed} programs had a fill");
}

/// Returns whether the program had a fill to leave out.
pub fn check(dice: &mut Dice) -> bool {
    let mut case = generate(dice);
    let edit = |line| without_fill(&case.text, line).unwrap_or(line.into()) + "\n";
    let text: String = case.text.lines().map(edit).collect();
    if text.matches("linalg.fill").count() == case.text.matches("linalg.fill").count() {
        return false;
    }
    case.text = text;
    case.schedule = None;
    dice.show(&case);
    case.check(&Jit::new(), Side::End).unwrap_or_else(|why| panic!("{why}"));
    true
}
