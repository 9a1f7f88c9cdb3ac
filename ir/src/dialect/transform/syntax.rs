//! The formats of the transform ops, whose options are attributes and not fields.
//!
//! A format is a list of words:
//!
//! | word | stands for |
//! |---|---|
//! | `%`, `%*` | One handle, or any number of them. |
//! | `key:form` | The option `key`, written in one of the forms of `option.rs`. |
//! | `$settings` | Any number of `key = value`. |
//! | `$attrs`, `$attributes` | The other options, in a dictionary without or with that keyword. |
//! | `$signature`, `$types`, `$type`, `$results` | The types of all, the operands, the first operand, the results. |
//! | `$bodies`, `$patterns` | Regions that end with a yield, or one that does not. |
//! | `(?` ... `?)` | An optional clause. Adjacent ones come in any order. |

use super::{Transform, Yield, option};
use crate::dialect::prelude::*;

/// The options that a set of patterns may have before its dictionary.
const SETTINGS: [&str; 5] = [
    "lowering_strategy",
    "avx2_lowering_strategy",
    "split_transfer_strategy",
    "max_transfer_rank",
    "full_unroll",
];

fn words(op: &Transform) -> Vec<&'static str> {
    op.kind.format().split_whitespace().collect()
}

/// The key and the form of a word that stands for an option.
fn as_option(word: &str) -> Option<(&str, &str)> {
    word.split_once(':').filter(|(key, _)| !key.is_empty())
}

/// Takes the optional clauses off the front of `words`.
fn take_clauses<'w>(words: &mut &'w [&'static str]) -> Vec<&'w [&'static str]> {
    let mut clauses = Vec::new();
    while let ["(?", rest @ ..] = *words {
        let end = rest.iter().position(|&word| word == "?)").expect("the end of a clause");
        clauses.push(&rest[..end]);
        *words = &rest[end + 1..];
    }
    clauses
}

pub(super) fn parse(op: &mut Transform, p: &mut Parser) -> Result<()> {
    parse_words(op, p, &words(op))
}

fn parse_words(op: &mut Transform, p: &mut Parser, mut words: &[&'static str]) -> Result<()> {
    loop {
        let mut clauses = take_clauses(&mut words);
        while let Some(next) =
            clauses.iter().position(|clause| p.at(clause[0].trim_end_matches('*')))
        {
            parse_words(op, p, clauses.remove(next))?;
        }
        let Some(&word) = words.split_off_first() else { return Ok(()) };
        parse_word(op, p, word)?;
    }
}

fn parse_word(op: &mut Transform, p: &mut Parser, word: &str) -> Result<()> {
    match word {
        "%" => op.handles.push(p.operand()?),
        "%*" if !p.at_result_names() => op.handles.extend(p.operands()?),
        "%*" => {}
        "$attrs" => p.attr_dict()?,
        "$attributes" => p.attr_dict_with_keyword()?,
        "$signature" => p.signature(&op.handles)?,
        "$type" => p.operand_types(&op.handles[..1])?,
        "$types" if p.eat("(") => p.operand_types(&op.handles).and_then(|()| p.expect(")"))?,
        "$types" => p.operand_types(&op.handles)?,
        "$results" => p.types().map(|types| p.op.results.extend(types))?,
        "$patterns" => p.region(&[]).map(|()| _ = p.ensure_block())?,
        "$bodies" => {
            p.separated(|p| p.region(&[]).map(|()| _ = p.ensure_terminator(Yield::blank())))?
        }
        "$settings" => {
            while let Some(key) = SETTINGS.into_iter().find(|key| p.eat(key)) {
                p.expect("=")?;
                option::parse_setting(p, key)?;
            }
        }
        _ => match as_option(word) {
            Some((key, form)) => option::parse(p, key, form, &mut op.handles)?,
            None => p.expect(word)?,
        },
    }
    Ok(())
}

pub(super) fn print(op: &Transform, p: &mut Printer) {
    let words = words(op);
    let mut others = op.options.clone();
    for (key, form) in words.iter().filter_map(|word| as_option(word)) {
        option::keys(key, form).for_each(|key| _ = others.remove(key));
    }
    let mut remaining = Remaining { op, handles: &op.handles, others };
    remaining.print_words(p, &words);
}

/// What is not printed yet.
struct Remaining<'a> {
    op: &'a Transform,
    handles: &'a [Value],
    others: Attributes,
}

impl Remaining<'_> {
    fn print_words(&mut self, p: &mut Printer, mut words: &[&'static str]) {
        loop {
            for clause in take_clauses(&mut words) {
                if clause.iter().find_map(|word| self.has(p, word)) == Some(true) {
                    self.print_words(p, clause);
                }
            }
            let Some(&word) = words.split_off_first() else { return };
            if !matches!(word, ")" | "]" | "}" | "," | "[" | "{") {
                p.space_unless_opened();
            }
            self.print_word(p, word);
        }
    }

    /// Whether there is anything to print for a word, unless it is literal.
    fn has(&self, p: &Printer, word: &str) -> Option<bool> {
        match word {
            "%" | "%*" => Some(!self.handles.is_empty()),
            "$types" => Some(!self.op.handles.is_empty()),
            "$results" => Some(!p.module.results(p.op).is_empty()),
            _ => Some(self.op.options.get(as_option(word)?.0).is_some()),
        }
    }

    fn print_word(&mut self, p: &mut Printer, word: &str) {
        let module = p.module;
        match word {
            "%" => p.values(self.handles.split_off(..1).unwrap_or_default()),
            "%*" => p.values(std::mem::take(&mut self.handles)),
            "$attrs" => p.attr_dict(&self.others),
            "$attributes" => p.attr_dict_with_keyword(&self.others),
            "$signature" => p.signature(),
            "$type" => p.types_of(&self.op.handles[..1]),
            "$types" => p.types_of(&self.op.handles),
            "$results" => p.types_of(module.results(p.op)),
            "$patterns" => p.region(0, Show::Body),
            "$bodies" => p.separated(0..module.regions(p.op).len(), |p, i| p.region(i, Show::All)),
            "$settings" => {
                for key in SETTINGS {
                    // The generic form numbers its strategies, and only a dictionary takes those.
                    let is_numbered = matches!(self.others.get(key), Some(Attribute::Number(n)) if n.ty() == Scalar::I32);
                    if !is_numbered && let Some(value) = self.others.remove(key) {
                        write!(p, "{key} = ");
                        option::print_setting(p, &value);
                        p.space();
                    }
                }
            }
            _ => match as_option(word) {
                Some((key, form)) => {
                    option::print(p, &self.op.options, key, form, &mut self.handles)
                }
                None => p.text(word),
            },
        }
    }
}

/// Checks that an op has the handles and the options that its format demands.
pub(super) fn verify(op: &Transform, v: &Verifier) -> Result<()> {
    let (mut needed, mut allowed, mut optional) = (0, 0_usize, false);
    for word in words(op) {
        match (word, as_option(word)) {
            ("(?" | "?)", _) => optional = word == "(?",
            ("%", _) => {
                (needed, allowed) = (needed + usize::from(!optional), allowed.saturating_add(1))
            }
            ("%*", _) => allowed = usize::MAX,
            (_, Some((key, form))) => {
                let value = op.options.get(key);
                let may_lack = optional || matches!(form, "flag" | "positions" | "sizes");
                ensure!(v, value.is_some() || may_lack, "expected the attribute `{key}`");
                let holes = value.filter(|_| form == "sizes").map_or(0, option::count_holes);
                (needed, allowed) = (needed + holes, allowed.saturating_add(holes));
            }
            _ => {}
        }
    }
    let found = op.handles.len();
    v.count("operands", found, found.clamp(needed, allowed))
}
