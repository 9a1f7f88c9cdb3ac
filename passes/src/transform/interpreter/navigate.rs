//! The transform ops that make handles from handles, test them, or report on them.

use indexmap::IndexSet;
use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::Outcome;
use super::handles::{Item, Payload};
use super::matching::{guards_in, prepare_match};
use super::settings::{Read, Settings};
use super::step::{Action, Step, action};

/// What the step does, if it is one of these.
pub fn prepare(step: &Step, settings: &mut Settings) -> Read<Option<Action>> {
    Ok(Some(match step.kind {
        Kind::Match => prepare_match(settings)?,
        Kind::Cast => action(|_, step| Ok(step.operands.clone())),
        Kind::MergeHandles => {
            let deduplicate = settings.or_default("deduplicate")?;
            action(move |_, step| Ok(vec![deduplicated(step.operands.concat(), deduplicate)]))
        }
        Kind::SplitHandle => split(step.result_count(), settings)?,
        Kind::Replicate => action(|_, step| replicate(step)),
        Kind::Select => {
            let name: Name = settings.required("op_name")?;
            giving_ops(move |module, step| {
                Ok(step.ops(0)?.into_iter().filter(|&op| *module.op(op).name() == *name).collect())
            })
        }
        Kind::NumAssociations => action(|_, step| {
            Ok(vec![vec![Item::Parameter(Attribute::int(step.operands[0].len() as i64))]])
        }),
        Kind::ParamConstant => {
            let value: Attribute = settings.required("value")?;
            action(move |_, _| Ok(vec![vec![Item::Parameter(value.clone())]]))
        }
        Kind::GetParentOp => parents(settings)?,
        Kind::GetProducerOfOperand => {
            let position = settings.required("operand_number")?;
            giving_ops(move |module, step| producers(module, step, position))
        }
        Kind::GetConsumersOfResult => {
            let position = settings.required("result_number")?;
            giving_ops(move |module, step| consumers(module, step, position))
        }
        Kind::GetDefiningOp => giving_ops(|module, step| {
            let definers = step.values(0)?.into_iter().map(|value| module.defining_op(value));
            let definers: Option<_> = definers.collect();
            definers.ok_or_else(|| step.mismatch("a value is a block's argument"))
        }),
        Kind::GetOperand => positions(settings, Module::operands)?,
        Kind::GetResult => positions(settings, Module::results)?,
        Kind::GetType => {
            let elemental = settings.or_default("elemental")?;
            action(move |rw, step| {
                let types = step.values(0)?.into_iter().map(|value| rw.ty(value));
                let types = types.map(|ty| if elemental { ty.element() } else { ty.clone() });
                Ok(vec![types.map(|ty| Item::Parameter(Attribute::Type(ty))).collect()])
            })
        }
        kind => return test_or_report(kind, settings),
    }))
}

fn giving_ops(find: impl Fn(&Module, &Step) -> Outcome<Vec<OpId>> + 'static) -> Action {
    action(move |rw, step| Ok(vec![find(rw, step)?.into_iter().map(Item::Op).collect()]))
}

fn giving_nothing(run: impl Fn(&mut Rewriter, &Step) -> Outcome<()> + 'static) -> Action {
    action(move |rw, step| run(rw, step).map(|()| Vec::new()))
}

/// What the step does, if it is one of those without results.
fn test_or_report(kind: Kind, settings: &mut Settings) -> Read<Option<Action>> {
    Ok(Some(match kind {
        Kind::MatchOperationName => {
            let names: Vec<Name> = settings.required("op_names")?;
            giving_nothing(move |rw, step| {
                let op = step.single_op(0)?;
                if !names.iter().any(|name| **name == *rw.op(op).name()) {
                    return Err(step.refusal(rw, op, format!("expected {}", List(&names))));
                }
                Ok(())
            })
        }
        Kind::MatchOperationEmpty => giving_nothing(|_, step| match step.operands[0][..] {
            [] => Ok(()),
            _ => Err(step.mismatch("the handle is not empty")),
        }),
        Kind::MatchParamCmpI => {
            let predicate = settings.choice("predicate", "comparison")?.unwrap_or("eq");
            giving_nothing(move |_, step| compare(step, predicate))
        }
        Kind::Annotate => {
            let name: Name = settings.required("name")?;
            giving_nothing(move |rw, step| annotate(rw, step, &name))
        }
        Kind::Verify => giving_nothing(|rw, step| {
            Ok(verify(rw).map_err(|fault| fault.note(step.span(), "found by this step"))?)
        }),
        Kind::Print => {
            let name: Option<Name> = settings.optional("name")?;
            let name = name.map_or(String::new(), |name| format!(" {name}"));
            settings.moot::<bool>("assume_verified")?;
            settings.moot::<bool>("use_local_scope")?;
            giving_nothing(move |rw, step| {
                let ops = if step.operands.is_empty() { vec![rw.root()] } else { step.ops(0)? };
                eprintln!("[[[ IR printer:{name} ]]]");
                ops.into_iter().for_each(|op| eprint!("{}", print_op(rw, op)));
                Ok(())
            })
        }
        Kind::EmitRemarkAt => {
            let message: Name = settings.required("message")?;
            giving_nothing(move |rw, step| {
                step.operands[0].iter().for_each(|item| remark(rw, step, Some(item), &message));
                Ok(())
            })
        }
        Kind::EmitParamAsRemark => {
            let message: Name = settings.or_default("message")?;
            giving_nothing(move |rw, step| {
                let message = format!("{message} {}", List(&step.parameters(0)?));
                match step.operands.get(1) {
                    Some(anchors) => {
                        anchors.iter().for_each(|item| remark(rw, step, Some(item), message.trim()))
                    }
                    None => remark(rw, step, None, message.trim()),
                }
                Ok(())
            })
        }
        _ => return Ok(None),
    }))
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

fn deduplicated(payload: Payload, deduplicate: bool) -> Payload {
    if deduplicate { IndexSet::<Item>::from_iter(payload).into_iter().collect() } else { payload }
}

/// Splits a handle into `count`.
fn split(count: usize, settings: &mut Settings) -> Read<Action> {
    let overflow: Option<usize> = settings.optional("overflow_result")?;
    if overflow.is_some_and(|result| result >= count) {
        return Err("`overflow_result` is not one of the results".into());
    }
    let must_be_long = settings.optional("fail_on_payload_too_small")?.unwrap_or(true);
    let may_be_empty = settings.optional("pass_through_empty_handle")?.unwrap_or(true);
    Ok(action(move |_, step| {
        let (payload, found) = (&step.operands[0], step.operands[0].len());
        let may_be_short = !must_be_long || (found == 0 && may_be_empty);
        if (found < count && !may_be_short) || (found > count && overflow.is_none()) {
            let message = format!("expected {count} entries in the handle, found {found}");
            return Err(step.mismatch(message));
        }
        let mut results = vec![Payload::new(); count];
        for (position, item) in payload.iter().enumerate() {
            results[overflow.filter(|_| position >= count).unwrap_or(position)].push(item.clone());
        }
        Ok(results)
    }))
}

fn replicate(step: &Step) -> Outcome<Vec<Payload>> {
    let (times, payloads) = (step.operands[0].len(), &step.operands[1..]);
    if payloads.iter().any(|payload| payload.len() * times > limits::MAX_UNROLLED_OPS) {
        return Err(step.error("a handle would be past the limit on its entries").into());
    }
    Ok(payloads.iter().map(|payload| vec![&payload[..]; times].concat()).collect())
}

fn parents(settings: &mut Settings) -> Read<Action> {
    let name: Option<Name> = settings.optional("op_name")?;
    let isolated: bool = settings.or_default("isolated_from_above")?;
    let nth: usize = settings.optional("nth_parent")?.unwrap_or(1);
    let nearer = nth.checked_sub(1).ok_or("`nth_parent` must be positive")?;
    let may_lack = settings.or_default("allow_empty_results")?;
    let deduplicate = settings.or_default("deduplicate")?;
    Ok(action(move |rw, step| {
        let fits = |&op: &OpId| {
            (!isolated || rw.op(op).definition().is_isolated())
                && name.as_deref().is_none_or(|name| rw.op(op).name() == name)
        };
        let mut parents = Payload::new();
        for op in step.ops(0)? {
            match rw.ancestors(op).skip(1).filter(fits).nth(nearer) {
                Some(parent) => parents.push(Item::Op(parent)),
                None if may_lack => return Ok(vec![Payload::new()]),
                None => return Err(step.refusal(rw, op, "it has no such parent")),
            }
        }
        Ok(vec![deduplicated(parents, deduplicate)])
    }))
}

fn producers(module: &Module, step: &Step, position: usize) -> Outcome<Vec<OpId>> {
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
fn consumers(module: &Module, step: &Step, position: usize) -> Outcome<Vec<OpId>> {
    if step.operands[0].is_empty() {
        return Ok(Vec::new());
    }
    let op = step.single_op(0)?;
    let missing = || step.error(format!("`{}` has no result {position}", module.op(op).name()));
    let result = module.results(op).get(position).ok_or_else(missing)?;
    let scope = module.parent(op).unwrap_or(op);
    let (guards, mut users) = (guards_in(module, scope), module.nested(scope));
    users.retain(|user| module.operands(*user).contains(result) && !guards.contains(user));
    Ok(users)
}

/// The chosen operands or results of each op. A negative position counts from the end.
fn positions(settings: &mut Settings, list: fn(&Module, OpId) -> &[Value]) -> Read<Action> {
    let listed: Shape = settings.or_default("raw_position_list")?;
    let is_inverted: bool = settings.or_default("is_inverted")?;
    let is_all: bool = settings.or_default("is_all")?;
    Ok(action(move |rw, step| {
        let mut payload = Payload::new();
        for op in step.ops(0)? {
            let values = list(rw, op);
            let count = values.len() as i64;
            let mut chosen: Shape =
                listed.iter().map(|&at| if at < 0 { at + count } else { at }).collect();
            if chosen.iter().any(|at| !(0..count).contains(at)) {
                return Err(step.refusal(rw, op, format!("a position is out of its {count}")));
            }
            if is_inverted || is_all {
                chosen = (0..count).filter(|at| !chosen.contains(at)).collect();
            }
            payload.extend(chosen.into_iter().map(|at| Item::Value(values[at as usize])));
        }
        Ok(vec![payload])
    }))
}

fn compare(step: &Step, predicate: &str) -> Outcome<()> {
    let (found, wanted) = (step.parameters(0)?, step.parameters(1)?);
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

fn annotate(rw: &mut Rewriter, step: &Step, name: &Name) -> Outcome<()> {
    let ops = step.ops(0)?;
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
