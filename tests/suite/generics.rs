//! Random generics give the same results before and after each pass, and on both back ends.

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Side, generate};

#[test]
fn random_generics() {
    for_each_seed(24, check);
}

pub fn check(dice: &mut Dice) {
    let case = generate(dice);
    dice.show(&case);
    let switches = ["fuse", "collapse", "vectorize", "hoist", "fp"];
    let off = if dice.flip() { dice.pick(&switches) } else { "nothing" };
    let jit =
        Jit::new().fuse(off != "fuse").collapse(off != "collapse").vectorize(off != "vectorize");
    let jit = jit.hoist(off != "hoist").strict_fp(off == "fp").threads(dice.between(1, 2));
    let side = dice.pick(&[Side::End, Side::End, Side::Start]);
    case.check(&jit, side).unwrap_or_else(|why| panic!("with {off} off: {why}"));
}
