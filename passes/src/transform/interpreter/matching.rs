//! Finding ops in the payload. A program's guards, and what only they use, stay hidden.

use rustc_hash::FxHashSet;
use veclift_ir::*;

use super::handles::Item;
use super::settings::{Read, Settings};
use super::step::{Action, action};

/// Marks an op that a step has added of its own accord, and that later steps do not expect.
pub const HIDDEN: &str = "veclift.hidden";

/// `root` and the ops in it, each after those that it holds.
pub fn visible_ops(module: &Module, root: OpId) -> Vec<OpId> {
    let guards = guards_in(module, root);
    let is_marked = |op| module.attributes(op).get(HIDDEN).is_some();
    let mut ops = Vec::new();
    module.walk_inner_first(root, &mut |op| {
        if !guards.contains(&op) && !is_marked(op) && !module.parent(op).is_some_and(is_marked) {
            ops.push(op);
        }
    });
    ops.push(root);
    ops
}

/// The ops in `root` that are there only to check the others.
pub fn guards_in(module: &Module, root: OpId) -> FxHashSet<OpId> {
    let (mut guards, mut ops) = (FxHashSet::default(), module.nested(root));
    if !ops.iter().any(|&op| matches!(module.op(op), Op::Check(_))) {
        return guards;
    }
    // From the end, an op comes after its users and after those that it holds.
    while let Some(op) = ops.pop() {
        let is_terminator = |op| module.op(op).definition().is_terminator();
        let mut users =
            module.results(op).iter().flat_map(|&result| module.users(result)).peekable();
        let mut inner = module.children(op).filter(|&inner| !is_terminator(inner)).peekable();
        let is_guard = match module.op(op) {
            Op::Check(_) => true,
            Op::If(_) | Op::For(_) if module.results(op).is_empty() => {
                inner.peek().is_some() && inner.all(|inner| guards.contains(&inner))
            }
            _ => {
                users.peek().is_some()
                    && users.all(|user| guards.contains(&user))
                    && module.is_speculatable(op)
            }
        };
        if is_guard {
            guards.insert(op);
            guards.extend(module.nested(op));
        }
    }
    guards
}

/// A `transform.structured.match`.
pub fn prepare_match(settings: &mut Settings) -> Read<Action> {
    let names: Option<Vec<Name>> = settings.optional("ops")?;
    let attributes: Attributes = settings.or_default("op_attrs")?;
    let interface = settings.choice("interface", "interface")?;
    let result: Option<Type> = settings.optional("filter_result_type")?;
    let operands: Option<Vec<Type>> = settings.optional("filter_operand_types")?;
    let matches = move |module: &Module, op| {
        names.as_ref().is_none_or(|names| names.iter().any(|name| **name == *module.op(op).name()))
            && interface.is_none_or(|interface| implements(module.op(op), interface))
            && attributes.iter().all(|(key, wanted)| {
                attribute(module, op, key).is_some_and(|found| agree(&found, wanted))
            })
            && result
                .as_ref()
                .is_none_or(|ty| module.types(module.results(op)) == std::slice::from_ref(ty))
            && operands.as_ref().is_none_or(|types| has_operands(module, op, types))
    };
    Ok(action(move |rw, step| {
        let ops = visible_ops(rw, step.single_op(0)?).into_iter();
        Ok(vec![ops.filter(|&op| matches(rw, op)).map(Item::Op).collect()])
    }))
}

/// One type stands for every operand.
fn has_operands(module: &Module, op: OpId, types: &[Type]) -> bool {
    let actual = module.types(module.operands(op));
    match types {
        [each] => actual.iter().all(|ty| ty == each),
        _ => actual == types,
    }
}

fn implements(op: &Op, interface: &str) -> bool {
    match op {
        Op::Structured(_) => interface != "LoopLikeInterface",
        Op::Pad(_) | Op::Pack(_) | Op::Unpack(_) | Op::Softmax(_) => interface == "TilingInterface",
        Op::For(_)
        | Op::Forall(_)
        | Op::Parallel(_)
        | Op::While(_)
        | Op::AffineFor(_)
        | Op::AffineParallel(_) => interface == "LoopLikeInterface",
        _ => false,
    }
}

/// One of an op's attributes by its name in MLIR, whether it is discardable or a field.
fn attribute(module: &Module, op: OpId, key: &str) -> Option<Attribute> {
    let own = || match (module.op(op), key) {
        (Op::Structured(fields), "iterator_types") => fields.iterators.to_attribute(),
        (Op::Structured(fields), "indexing_maps") => fields.maps.to_attribute(),
        (Op::Structured(fields), _) => fields.named.as_ref()?.attributes.get(key).cloned(),
        (op, _) => op.own_attribute(key),
    };
    module.attributes(op).get(key).cloned().or_else(own)
}

/// Equality, but for the ways in which a field's attribute may be spelt.
fn agree(found: &Attribute, wanted: &Attribute) -> bool {
    match (found, wanted) {
        (Attribute::Array(found), _) => {
            Vec::<Attribute>::from_attribute(wanted).is_some_and(|wanted| {
                found.len() == wanted.len() && found.iter().zip(&wanted).all(|(a, b)| agree(a, b))
            })
        }
        (Attribute::String(name), Attribute::Symbol(other)) => name == other,
        (Attribute::String(word), _) => wanted.as_keyword() == Some(word),
        _ => found == wanted,
    }
}
