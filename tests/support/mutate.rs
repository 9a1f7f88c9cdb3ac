//! Small changes to a program's text, which often leave it valid and make its numbers wrong.

use fastrand::Rng;

const EXTREMES: [i64; 8] = [-1, 0, 1, 1 << 31, 1 << 32, 1 << 62, i64::MAX, i64::MIN];

const ALTERNATIVES: &[&[&str]] = &[
    &["true", "false"],
    &["addi", "subi", "muli", "divsi", "remui", "floordivsi", "minsi", "maxui", "shli", "andi"],
    &["addf", "subf", "mulf", "maximumf"],
    &["slt", "sle", "sgt", "ult", "eq", "ne"],
    &["olt", "ole", "ogt", "oge", "uge", "oeq"],
    &["remsi", "divsi"],
    &["ins", "outs"],
    &["sort", "topk"],
    &["global_load", "global_load_const"],
    &["mutable", "private"],
    &["alloc", "alloca"],
    &["parallel", "reduction"],
    &["floordiv", "ceildiv", "mod"],
    &["add", "subtract", "multiply", "divide", "power", "maximum", "and", "shift_left"],
    &["EQ", "NE", "LT", "LE", "GT", "GE"],
    &["FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"],
    &["i", "ui", "f", "bf"],
];

pub fn mutate(text: &str, rng: &mut Rng) -> Option<String> {
    if rng.u8(..8) == 0 {
        let mut lines: Vec<&str> = text.lines().collect();
        let line = lines.remove(rng.choice(0..lines.len())?);
        for _ in 0..rng.u8(..3) {
            lines.insert(rng.usize(..=lines.len()), line);
        }
        return Some(lines.join("\n"));
    }
    let mut words = words(text);
    let at = rng.choice(0..words.len())?;
    let (at, old, new) =
        (at..words.len()).find_map(|at| Some((at, words[at], replacement(&words, at, rng)?)))?;
    // A size must change in every type that spells it.
    let everywhere = !old.starts_with('%') && rng.u8(..3) == 0;
    for (position, word) in words.iter_mut().enumerate() {
        if position == at || everywhere && *word == old {
            *word = &new;
        }
    }
    Some(words.concat())
}

/// Splits text into names, numbers, keywords and single other characters.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let continues = |next: char| match first {
            '%' => next.is_alphanumeric() || next == '_',
            '0'..='9' => next.is_ascii_digit(),
            'x' => false,
            _ => first.is_alphabetic() && (next.is_alphanumeric() || next == '_'),
        };
        let rest = text[first.len_utf8()..].trim_start_matches(continues);
        words.push(&text[..text.len() - rest.len()]);
        text = rest;
    }
    words
}

fn replacement(words: &[&str], at: usize, rng: &mut Rng) -> Option<String> {
    let word = words[at];
    if let Ok(number) = word.parse::<i64>() {
        let near = [
            number.wrapping_add(1),
            number.wrapping_sub(1),
            number.wrapping_mul(2),
            rng.i64(0..20),
        ];
        return Some(
            if rng.u8(..4) == 0 { rng.choice(EXTREMES)? } else { rng.choice(near)? }.to_string(),
        );
    }
    if word.starts_with('%') {
        let earlier = words[..at].iter().rev().filter(|word| word.starts_with('%')).take(40);
        return rng.choice(earlier.collect::<Vec<_>>()).map(|name| name.to_string());
    }
    let group = ALTERNATIVES.iter().find(|group| group.contains(&word))?;
    rng.choice(group.iter()).map(|word| word.to_string())
}
