//! The custom forms. Each is read into the operands and attributes of the op's generic form.

use crate::prelude::*;

/// Reads what follows an op's name, if the op is this front end's.
pub fn custom_form(p: &mut Parser, name: &str) -> Option<Result<Op>> {
    let operands = match crate::names().find(|&known| known == name)? {
        "ml_program.global" => global(p),
        "ml_program.global_load" | "ml_program.global_load_const" => global_access(p, false),
        "ml_program.global_store" => global_access(p, true),
        crate::YIELD => p.attr_dict().and_then(|()| p.typed_operands()),
        _ => tensor_op(p, name),
    };
    Some(operands.map(|operands| foreign::opaque(name, &operands)))
}

/// `key(value) ... ins(%a : A) outs(%b : B) { ... } -> B`.
fn tensor_op(p: &mut Parser, name: &str) -> Result<Values> {
    let keys: &[&str] = match name {
        "tm_tensor.scan" => &["dimension", "inclusive"],
        "tm_tensor.scatter" => &["unique_indices"],
        "tm_tensor.sort" | "tm_tensor.topk" => &["dimension"],
        _ => &[],
    };
    p.attr_dict()?;
    for &key in keys {
        p.expect(key)?;
        p.expect("(")?;
        let value = p.attribute()?;
        p.op.attributes.set(key, value);
        p.expect(")")?;
    }
    p.attr_dict()?;
    let ins = if p.at("ins") { operand_group(p, "ins")? } else { Values::new() };
    let outs = operand_group(p, "outs")?;
    let counts = [&ins, &outs].map(|group| Attribute::int(group.len() as i64));
    p.op.attributes.set(SEGMENTS, Attribute::Array(counts.into()));
    if name != "tm_tensor.attention" {
        p.region(&[])?;
    }
    if p.eat("->") {
        let results = p.types()?;
        p.op.results.extend(results);
    }
    Ok(ins.into_iter().chain(outs).collect())
}

fn operand_group(p: &mut Parser, keyword: &str) -> Result<Values> {
    p.expect(keyword)?;
    p.expect("(")?;
    let operands = p.typed_operands()?;
    p.expect(")").map(|()| operands)
}

/// `private mutable @name(value) : type`.
fn global(p: &mut Parser) -> Result<Values> {
    if let "public" | "private" | "nested" = p.peek_word() {
        p.keyword()?;
    }
    if p.eat("mutable") {
        p.op.attributes.set("is_mutable", Attribute::Unit);
    }
    let name = p.symbol()?;
    p.op.attributes.set("sym_name", Attribute::String(name));
    if p.eat("(") {
        let value = p.attribute()?;
        p.op.attributes.set("value", value);
        // The type of another dialect's attribute.
        if p.eat(":") {
            p.ty()?;
        }
        p.expect(")")?;
    }
    p.expect(":")?;
    let ty = p.ty()?;
    p.op.attributes.set("type", Attribute::Type(ty));
    p.attr_dict().map(|()| Values::new())
}

/// `@name : type`, or `@name = %value : type` for a store.
fn global_access(p: &mut Parser, is_store: bool) -> Result<Values> {
    let name = p.symbol()?;
    p.op.attributes.set("global", Attribute::Symbol(name));
    let mut operands = Values::new();
    if is_store {
        p.expect("=")?;
        operands = p.typed_operands()?;
    } else {
        p.expect(":")?;
        let ty = p.ty()?;
        p.op.results.push(ty);
    }
    p.attr_dict().map(|()| operands)
}
