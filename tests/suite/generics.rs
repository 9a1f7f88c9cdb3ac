//! Random generics give the same results before and after each pass, and on both back ends.

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Side, generate, generate_with};

#[test]
fn random_generics() {
    for_each_seed(24, check);
}

#[test]
fn random_generics_over_records() {
    for_each_seed(24, |dice| {
        let case = generate_with(dice, true);
        dice.show(&case);
        let jit = Jit::new().hoist(!dice.one_in(8)).strict_fp(dice.one_in(8));
        let side = dice.pick(&[Side::End, Side::End, Side::Start]);
        let expected = case.reference().unwrap();
        case.check_compiled(&jit.threads(dice.between(1, 2)), side, &expected).unwrap();
    });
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
