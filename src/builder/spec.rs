//! Subscript notation: `mk,kn->mn`, `...c,c->...c`, `n(2h+p)c,pcf->nhf`.

use veclift_ir::limits::MAX_RANK;
use veclift_ir::{AffineExpr, AffineMap};

/// The dimensions of an ellipsis, from the last, are the letters from here on. Nobody types them.
const ELLIPSIS: u32 = 0xE000;

/// Larger factors and offsets could overflow an index.
const MAX_NUMBER: i64 = 1 << 31;

/// One index of an operand: a sum of letters with factors, and a number.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Index {
    pub terms: Vec<(i64, char)>,
    pub constant: i64,
}

pub(super) type Subscripts = Vec<Index>;

#[derive(Debug)]
pub(super) struct Spec {
    pub inputs: Vec<Subscripts>,
    pub outputs: Vec<Subscripts>,
}

impl Spec {
    /// Parses a spec for inputs of these ranks. Without `->`, the one output has the ellipsis and
    /// then the letters that appear once, in alphabetical order.
    pub fn parse(text: &str, ranks: &[usize]) -> Result<Spec, String> {
        let text: String = text.split_whitespace().collect();
        let (left, right) =
            text.split_once("->").map_or((&*text, None), |(left, right)| (left, Some(right)));
        let parts: Vec<&str> = if left.is_empty() && ranks.is_empty() {
            Vec::new()
        } else {
            left.split(',').collect()
        };
        if parts.len() != ranks.len() {
            return Err(format!(
                "it names {} operands, but there are {}",
                parts.len(),
                ranks.len()
            ));
        }
        let (mut inputs, mut widest) = (Vec::new(), 0);
        for (number, (part, &rank)) in parts.iter().zip(ranks).enumerate() {
            let named = parse_operand(part, 0)?.len();
            let hidden = if part.contains("...") { rank.saturating_sub(named) } else { 0 };
            if named + hidden != rank {
                return Err(format!(
                    "`{part}` has {named} indices, but operand {number} has rank {rank}"
                ));
            }
            widest = widest.max(hidden);
            inputs.push(parse_operand(part, hidden)?);
        }
        let outputs = match right {
            Some(right) => right
                .split(',')
                .map(|part| parse_operand(part, widest))
                .collect::<Result<_, _>>()?,
            None => {
                let all: Vec<char> = inputs.iter().flat_map(|input| letters(input)).collect();
                let once = |letter: &char| {
                    letter.is_alphabetic()
                        && all.iter().filter(|&other| other == letter).count() == 1
                };
                let mut kept: Vec<char> = all.iter().copied().filter(once).collect();
                kept.sort_unstable();
                vec![ellipsis(widest).chain(kept).map(Index::from).collect()]
            }
        };
        Ok(Spec { inputs, outputs })
    }

    /// The letters of the outputs, and then the others.
    pub fn loops(&self) -> Vec<char> {
        let all = self.outputs.iter().chain(&self.inputs).flat_map(|operand| letters(operand));
        all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The letters of the only output, each of which must come from an input, and appear once.
    pub fn plain_output(&self) -> Result<Vec<char>, String> {
        let [output] = &self.outputs[..] else { return Err("expected one output".into()) };
        let output = plain(output)?;
        for (position, &letter) in output.iter().enumerate() {
            if output[..position].contains(&letter) {
                return Err(format!("the output has {} twice", show(letter)));
            }
            if !self.inputs.iter().any(|input| letters(input).any(|other| other == letter)) {
                return Err(format!("no operand has the output's {}", show(letter)));
            }
        }
        Ok(output)
    }
}

impl Index {
    pub fn as_letter(&self) -> Option<char> {
        if let ([(1, letter)], 0) = (&self.terms[..], self.constant) { Some(*letter) } else { None }
    }
}

impl From<char> for Index {
    fn from(letter: char) -> Index {
        Index { terms: vec![(1, letter)], constant: 0 }
    }
}

pub(super) fn subscripts(letters: &[char]) -> Subscripts {
    letters.iter().copied().map(Index::from).collect()
}

pub(super) fn letters(subscripts: &[Index]) -> impl Iterator<Item = char> + '_ {
    subscripts.iter().flat_map(|index| &index.terms).map(|&(_, letter)| letter)
}

pub(super) fn plain(subscripts: &[Index]) -> Result<Vec<char>, String> {
    let letters = subscripts.iter().map(Index::as_letter).collect::<Option<_>>();
    letters.ok_or_else(|| "only `generic` takes index expressions".into())
}

/// The letters of an ellipsis that stands for `rank` dimensions.
pub(super) fn ellipsis(rank: usize) -> impl DoubleEndedIterator<Item = char> {
    (0..rank as u32).rev().filter_map(|from_last| char::from_u32(ELLIPSIS + from_last))
}

pub(super) fn show(letter: char) -> String {
    match (letter as u32).checked_sub(ELLIPSIS).filter(|_| !letter.is_alphabetic()) {
        Some(from_last) => format!("dimension -{} of `...`", from_last + 1),
        None => format!("`{letter}`"),
    }
}

pub(super) fn affine_map(subscripts: &[Index], loops: &[char]) -> AffineMap {
    let expression = |index: &Index| {
        let term = |&(factor, letter): &(i64, char)| {
            let dim = AffineExpr::dim(
                loops.iter().position(|&other| other == letter).expect("every letter is a loop"),
            );
            if factor == 1 { dim } else { dim * factor }
        };
        let constant =
            (index.constant != 0 || index.terms.is_empty()).then(|| index.constant.into());
        index
            .terms
            .iter()
            .map(term)
            .chain(constant)
            .reduce(|sum, term| sum + term)
            .expect("there is a term or a constant")
    };
    AffineMap::new(loops.len(), 0, subscripts.iter().map(expression))
}

fn parse_operand(text: &str, hidden: usize) -> Result<Subscripts, String> {
    let (mut indices, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("...").filter(|after| !after.contains("...")) {
            indices.extend(ellipsis(hidden).map(Index::from));
            rest = after;
        } else if let Some((sum, after)) =
            rest.strip_prefix('(').and_then(|inner| inner.split_once(')'))
        {
            indices.push(
                parse_sum(sum)
                    .ok_or_else(|| format!("expected a sum such as (2h+p-1), found ({sum})"))?,
            );
            rest = after;
        } else if first.is_alphabetic() {
            indices.push(first.into());
            rest = &rest[first.len_utf8()..];
        } else {
            return Err(format!("expected a letter, found `{rest}`"));
        }
    }
    Ok(indices)
}

fn parse_sum(text: &str) -> Option<Index> {
    let (mut index, signed) = (Index::default(), text.replace('-', "+-"));
    let terms: Vec<&str> = signed.split('+').skip(text.starts_with('-').into()).collect();
    for term in terms.iter().filter(|_| terms.len() <= MAX_RANK) {
        let letter = term.chars().next_back().filter(|last| last.is_alphabetic());
        let number = match (letter, &term[..term.len() - letter.map_or(0, char::len_utf8)]) {
            (Some(_), "") => 1,
            (Some(_), "-") => -1,
            (_, digits) => digits
                .strip_suffix('*')
                .filter(|_| letter.is_some())
                .unwrap_or(digits)
                .parse::<i64>()
                .ok()?,
        };
        (-MAX_NUMBER..=MAX_NUMBER).contains(&number).then_some(())?;
        match letter {
            Some(letter) => index.terms.push((number, letter)),
            None => index.constant += number,
        }
    }
    (terms.len() <= MAX_RANK).then_some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_implicit_output_is_numpys() {
        let output =
            |text, ranks: &[usize]| Spec::parse(text, ranks).unwrap().plain_output().unwrap();
        assert_eq!(output("kb, ak", &[2, 2]), ['a', 'b']);
        assert_eq!(output("ii", &[2]), []);
        assert_eq!(output("z...k,...k", &[4, 2]), Vec::from_iter(ellipsis(2).chain(['z'])));
    }

    #[test]
    fn sums_have_factors_signs_and_constants() {
        assert_eq!(
            parse_sum("-i+2*j-3k+4-1"),
            Some(Index { terms: vec![(-1, 'i'), (2, 'j'), (-3, 'k')], constant: 3 })
        );
        for bad in ["", "i+", "ij", "2*", "i--j", "99999999999i"] {
            assert_eq!(parse_sum(bad), None, "{bad}");
        }
    }
}
