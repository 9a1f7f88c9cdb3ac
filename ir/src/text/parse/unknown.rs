//! What to say about a name that is no op of ours.

use crate::Op;
use crate::dialect::RENAMED;

/// The message for an unknown op: its new name, a likely spelling, or its dialect.
pub fn explain(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(100)];
    if let Some((_, new)) = RENAMED.iter().find(|(old, _)| *old == name) {
        return format!("MLIR 22 has no `{name}`: it is now `{new}`");
    }
    let known = Op::names();
    let dialect = name.split_once('.').map(|(dialect, _)| dialect);
    let distance = |other: &str| match other.split_once('.') {
        Some((_, short)) if dialect.is_none() => strsim::osa_distance(name, short),
        _ => strsim::osa_distance(name, other),
    };
    let nearest = known.iter().min_by_key(|other| distance(other));
    let nearest = nearest.filter(|other| distance(other) <= (name.len() / 4).min(2));
    let is_ours = |dialect| known.iter().any(|other| other.split('.').next() == Some(dialect));
    match (nearest, dialect) {
        (Some(other), _) => format!("unknown op `{name}`: did you mean `{other}`?"),
        (None, Some(dialect)) if is_ours(dialect) => format!("the op `{name}` is not supported"),
        (None, Some(dialect)) => {
            format!("the `{dialect}` dialect is not supported: found `{name}`")
        }
        (None, None) => format!("expected an op, found `{name}`"),
    }
}
