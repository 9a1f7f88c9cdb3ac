//! The transform ops that make handles from handles, test them, or report on them.

use indexmap::IndexSet;
use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::Outcome;
use super::handles::{Item, Payload};
use super::matching::{guards_in, matches};
use super::step::Step;

/// Runs the step if it is one of these, and gives its results.
pub fn apply(rw: &mut Rewriter, step: &Step) -> Outcome<Option<Vec<Payload>>> {
    let ops = |ops: Vec<OpId>| vec![ops.into_iter().map(Item::Op).collect()];
    Ok(Some(match step.kind() {
        Kind::Match => ops(matches(rw, step)?),
        Kind::Cast => step.operands.clone(),
        Kind::MergeHandles => vec![deduplicated(step, step.operands.concat())?],
        Kind::SplitHandle => split(step)?,
        Kind::Replicate => replicate(step)?,
        Kind::Select => {
            let name: Name = step.required("op_name")?;
            ops(step.ops(0)?.into_iter().filter(|&op| *rw.op(op).name() == *name).collect())
        }
        Kind::NumAssociations => {
            vec![vec![Item::Parameter(Attribute::int(step.operands[0].len() as i64))]]
        }
        Kind::ParamConstant => vec![vec![Item::Parameter(step.required("value")?)]],
        Kind::GetParentOp => vec![parents(rw, step)?],
        Kind::GetProducerOfOperand => ops(producers(rw, step)?),
        Kind::GetConsumersOfResult => ops(consumers(rw, step)?),
        Kind::GetDefiningOp => {
            let definers = step.values(0)?.into_iter().map(|value| rw.defining_op(value));
            ops(definers
                .collect::<Option<_>>()
                .ok_or_else(|| step.mismatch("a value is a block's argument"))?)
        }
        Kind::GetOperand => vec![positions(rw, step, Module::operands)?],
        Kind::GetResult => vec![positions(rw, step, Module::results)?],
        Kind::GetType => {
            let elemental = step.or_default("elemental")?;
            let ty = |value| if elemental { rw.ty(value).element() } else { rw.ty(value).clone() };
            vec![
                step.values(0)?
                    .into_iter()
                    .map(|value| Item::Parameter(Attribute::Type(ty(value))))
                    .collect(),
            ]
        }
        _ => return Ok(test_or_report(rw, step)?.then(Vec::new)),
    }))
}

/// Runs the step if it is one of those without results.
fn test_or_report(rw: &mut Rewriter, step: &Step) -> Outcome<bool> {
    match step.kind() {
        Kind::MatchOperationName => {
            let (op, names) = (step.single_op(0)?, step.required::<Vec<Name>>("op_names")?);
            if !names.iter().any(|name| **name == *rw.op(op).name()) {
                return Err(step.refusal(rw, op, format!("expected {}", List(&names))));
            }
        }
        Kind::MatchOperationEmpty if step.operands[0].is_empty() => {}
        Kind::MatchOperationEmpty => return Err(step.mismatch("the handle is not empty")),
        Kind::MatchParamCmpI => compare(step)?,
        Kind::Annotate => annotate(rw, step)?,
        Kind::Verify => {
            verify(rw).map_err(|fault| fault.note(step.span(), "found by this step"))?
        }
        Kind::Print => {
            let name =
                step.option::<Name>("name")?.map_or(String::new(), |name| format!(" {name}"));
            let ops = if step.operands.is_empty() { vec![rw.root()] } else { step.ops(0)? };
            eprintln!("[[[ IR printer:{name} ]]]");
            ops.into_iter().for_each(|op| eprint!("{}", print_op(rw, op)));
        }
        Kind::EmitRemarkAt => {
            let message: Name = step.required("message")?;
            step.operands[0].iter().for_each(|item| remark(rw, step, Some(item), &message));
        }
        Kind::EmitParamAsRemark => {
            let message =
                format!("{} {}", step.or_default::<Name>("message")?, List(&step.parameters(0)?));
            match step.operands.get(1) {
                Some(anchors) => {
                    anchors.iter().for_each(|item| remark(rw, step, Some(item), message.trim()))
                }
                None => remark(rw, step, None, message.trim()),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn remark(rw: &Rewriter, step: &Step, anchor: Option<&Item>, message: &str) {
    let op = match anchor {
        Some(&Item::Op(op)) => Some(op),
        Some(&Item::Value(value)) => {
            rw.defining_op(value).or_else(|| rw.owner(rw.defining_block(value)?))
        }
        _ => None,
    };
    rw.remark(|| {
        Remark::applied(super::REMARKS, op.map_or(step.span(), |op| rw.span(op)), message)
    });
}

fn deduplicated(step: &Step, payload: Payload) -> Outcome<Payload> {
    Ok(if step.or_default("deduplicate")? {
        IndexSet::<Item>::from_iter(payload).into_iter().collect()
    } else {
        payload
    })
}

fn split(step: &Step) -> Outcome<Vec<Payload>> {
    let (payload, count) = (&step.operands[0], step.result_count());
    let overflow = step.option::<usize>("overflow_result")?.filter(|&result| result < count);
    let may_be_short = step.option("fail_on_payload_too_small")? == Some(false)
        || (payload.is_empty() && step.option("pass_through_empty_handle")? != Some(false));
    if (payload.len() < count && !may_be_short) || (payload.len() > count && overflow.is_none()) {
        return Err(step
            .mismatch(format!("expected {count} entries in the handle, found {}", payload.len())));
    }
    let mut results = vec![Payload::new(); count];
    for (position, item) in payload.iter().enumerate() {
        results[overflow.filter(|_| position >= count).unwrap_or(position)].push(item.clone());
    }
    Ok(results)
}

fn replicate(step: &Step) -> Outcome<Vec<Payload>> {
    let (times, payloads) = (step.operands[0].len(), &step.operands[1..]);
    if payloads.iter().any(|payload| payload.len() * times > limits::MAX_UNROLLED_OPS) {
        return Err(step.error("a handle would be past the limit on its entries").into());
    }
    Ok(payloads.iter().map(|payload| vec![&payload[..]; times].concat()).collect())
}

fn parents(module: &Module, step: &Step) -> Outcome<Payload> {
    let name: Option<Name> = step.option("op_name")?;
    let isolated: bool = step.or_default("isolated_from_above")?;
    let nth = step.option::<usize>("nth_parent")?.unwrap_or(1);
    let fits = |&op: &OpId| {
        (!isolated || module.op(op).definition().is_isolated())
            && name.as_deref().is_none_or(|name| module.op(op).name() == name)
    };
    let mut parents = Payload::new();
    for op in step.ops(0)? {
        match module.ancestors(op).skip(1).filter(fits).nth(nth.saturating_sub(1)) {
            Some(parent) => parents.push(Item::Op(parent)),
            None if step.or_default("allow_empty_results")? => return Ok(Payload::new()),
            None => return Err(step.refusal(module, op, "it has no such parent")),
        }
    }
    deduplicated(step, parents)
}

fn producers(module: &Module, step: &Step) -> Outcome<Vec<OpId>> {
    let position: usize = step.required("operand_number")?;
    let producer = |op| {
        let producer =
            module.operands(op).get(position).and_then(|&operand| module.defining_op(operand));
        producer.ok_or_else(|| {
            step.refusal(module, op, format!("no op produces its operand {position}"))
        })
    };
    step.ops(0)?.into_iter().map(producer).collect()
}

/// In the order of the text.
fn consumers(module: &Module, step: &Step) -> Outcome<Vec<OpId>> {
    if step.operands[0].is_empty() {
        return Ok(Vec::new());
    }
    let (op, position) = (step.single_op(0)?, step.required::<usize>("result_number")?);
    let missing = || step.error(format!("`{}` has no result {position}", module.op(op).name()));
    let result = module.results(op).get(position).ok_or_else(missing)?;
    let scope = module.parent(op).unwrap_or(op);
    let (guards, mut users) = (guards_in(module, scope), module.nested(scope));
    users.retain(|user| module.operands(*user).contains(result) && !guards.contains(user));
    Ok(users)
}

/// The chosen operands or results of each op. A negative position counts from the end.
fn positions(
    module: &Module,
    step: &Step,
    list: fn(&Module, OpId) -> &[Value],
) -> Outcome<Payload> {
    let listed: Shape = step.or_default("raw_position_list")?;
    let is_inverted = step.or_default::<bool>("is_inverted")? || step.or_default("is_all")?;
    let mut payload = Payload::new();
    for op in step.ops(0)? {
        let values = list(module, op);
        let count = values.len() as i64;
        let mut chosen: Shape =
            listed.iter().map(|&at| if at < 0 { at + count } else { at }).collect();
        if chosen.iter().any(|at| !(0..count).contains(at)) {
            return Err(step.refusal(module, op, format!("a position is out of its {count}")));
        }
        if is_inverted {
            chosen = (0..count).filter(|at| !chosen.contains(at)).collect();
        }
        payload.extend(chosen.into_iter().map(|at| Item::Value(values[at as usize])));
    }
    Ok(payload)
}

fn compare(step: &Step) -> Outcome<()> {
    let (found, wanted) = (step.parameters(0)?, step.parameters(1)?);
    let predicate = step.choice("predicate", "comparison")?.unwrap_or("eq");
    let holds = |(a, b): (&Attribute, &Attribute)| {
        a.as_int().zip(b.as_int()).is_some_and(|(a, b)| match predicate {
            "ne" => a != b,
            "lt" => a < b,
            "le" => a <= b,
            "gt" => a > b,
            "ge" => a >= b,
            _ => a == b,
        })
    };
    if found.len() == wanted.len() && found.iter().zip(&wanted).all(holds) {
        return Ok(());
    }
    Err(step.mismatch(format!("expected [{}] {predicate} [{}]", List(&found), List(&wanted))))
}

fn annotate(rw: &mut Rewriter, step: &Step) -> Outcome<()> {
    let (ops, name) = (step.ops(0)?, step.required::<Name>("name")?);
    let values = if step.operands.len() > 1 { step.parameters(1)? } else { vec![Attribute::Unit] };
    if values.len() != 1 && values.len() != ops.len() {
        return Err(step.mismatch(format!(
            "expected 1 or {} parameters, found {}",
            ops.len(),
            values.len()
        )));
    }
    if name.starts_with("veclift.") {
        return Err(step.error("the attributes of `veclift` are the compiler's own").into());
    }
    for (op, value) in ops.into_iter().zip(values.into_iter().cycle()) {
        rw.attributes_mut(op).set(name.clone(), value);
    }
    Ok(())
}
