//! The custom forms. Each is read into the operands and attributes of the op's generic form.

use veclift_ir::foreign::opaque;
use veclift_ir::*;

use crate::{hlo, ops};

/// The attributes that a custom form calls by another name: the op, that name and the real one.
const SHORT_NAMES: &[(&str, &str, &str)] = &[
    ("broadcast", "sizes", "broadcast_sizes"),
    ("broadcast_in_dim", "dims", "broadcast_dimensions"),
    ("concatenate", "dim", "dimension"),
    ("convolution", "pad", "padding"),
    ("convolution", "stride", "window_strides"),
    ("convolution", "lhs_dilate", "lhs_dilation"),
    ("convolution", "rhs_dilate", "rhs_dilation"),
    ("convolution", "reverse", "window_reversal"),
    ("dynamic_slice", "sizes", "slice_sizes"),
    ("fft", "type", "fft_type"),
    ("fft", "length", "fft_length"),
    ("get_dimension_size", "dim", "dimension"),
    ("iota", "dim", "iota_dimension"),
    ("pad", "low", "edge_padding_low"),
    ("pad", "high", "edge_padding_high"),
    ("pad", "interior", "interior_padding"),
    ("reverse", "dims", "dimensions"),
    ("rng_bit_generator", "algorithm", "rng_algorithm"),
    ("transpose", "dims", "permutation"),
];

/// Reads what follows an op's name, if the op is this front end's.
pub fn custom_form(p: &mut Parser, name: &str) -> Option<Result<Op>> {
    let short = hlo::short_name(name)?;
    let read = ops::find(name).map_err(|why| p.op_error(why)).and_then(|_| operands(p, short));
    Some(read.map(|operands| opaque(name, &operands)))
}

/// Reads the whole op, and returns its operands.
fn operands(p: &mut Parser, name: &str) -> Result<Values> {
    let operands = match name {
        "constant" => return constant(p),
        "reduce" => return reduce(p),
        "while" => return while_loop(p),
        "mesh" => return mesh(p),
        "return" | "optimization_barrier" => return passed_values(p, name),
        "compare" => compare(p)?,
        "convolution" => convolution(p)?,
        "slice" => slice(p)?,
        "custom_call" => {
            let target = p.symbol()?;
            p.op.attributes.set("call_target_name", Attribute::String(target));
            p.delimited_operands("(", ")")?
        }
        "composite" => {
            p.string()?;
            p.operands()?
        }
        "sharding_constraint" => {
            let operands = p.operands()?;
            p.group()?;
            operands
        }
        "top_k" => {
            p.expect("(")?;
            let operands = operands_and_settings(p, name)?;
            p.expect(")")?;
            operands
        }
        _ => operands_and_settings(p, name)?,
    };
    p.attr_dict()?;
    types(p, name, &operands)?;
    Ok(operands)
}

/// `%a, %b, key = value, ...`, which is the form of most ops.
fn operands_and_settings(p: &mut Parser, name: &str) -> Result<Values> {
    let operands = p.operands()?;
    let mut has_more = if operands.is_empty() { !p.peek_word().is_empty() } else { p.eat(",") };
    while has_more {
        setting(p, name)?;
        has_more = p.eat(",");
    }
    Ok(operands)
}

/// `key = value`.
fn setting(p: &mut Parser, op: &str) -> Result<()> {
    let key = p.keyword()?;
    p.expect("=")?;
    match key {
        "batching_dims" | "contracting_dims" => {
            let role = key.trim_end_matches("_dims");
            let lhs = p.attribute()?;
            p.expect("x")?;
            let rhs = p.attribute()?;
            p.op.attributes.set(format!("lhs_{role}_dimensions"), lhs);
            p.op.attributes.set(format!("rhs_{role}_dimensions"), rhs);
        }
        // Products always have the full precision of their types.
        "precision" | "algorithm" if op.starts_with("dot") => _ = p.group()?,
        "format" => float_format(p)?,
        _ => {
            let value = match p.peek_word() {
                // The colon after it starts the op's types, not its own.
                _ if p.at_integer() => Attribute::int(p.integer()?),
                "" | "true" | "false" => p.attribute()?,
                _ => enumerator(p)?,
            };
            let renamed = SHORT_NAMES.iter().find(|row| row.0 == op && row.1 == key);
            p.op.attributes.set(renamed.map_or(key, |row| row.2), value);
        }
    }
    Ok(())
}

fn enumerator(p: &mut Parser) -> Result<Attribute> {
    Ok(Attribute::String(p.keyword()?.into()))
}

/// `e5m10`.
fn float_format(p: &mut Parser) -> Result<()> {
    let start = p.position();
    let parts = p.keyword()?.strip_prefix('e').and_then(|rest| rest.split_once('m'));
    let widths = parts.and_then(|(e, m)| e.parse().ok().zip(m.parse().ok()));
    let (exponent, mantissa) =
        widths.ok_or_else(|| p.error_from(start, "expected a format such as `e5m10`"))?;
    p.op.attributes.set("exponent_bits", Attribute::int(exponent));
    p.op.attributes.set("mantissa_bits", Attribute::int(mantissa));
    Ok(())
}

/// The types after the colon: a whole signature, or only the result's where the others follow.
fn types(p: &mut Parser, name: &str, operands: &[Value]) -> Result<()> {
    p.expect(":")?;
    if p.at("(") {
        return p.signature(operands);
    }
    let listed = p.types()?;
    if p.at("->") {
        let results = p.arrow_types()?;
        p.op.results.extend(results);
        return p.claim_types(operands, &listed);
    }
    let (claimed, result) = match (name, &listed[..]) {
        ("select", [condition, ty]) => (vec![condition.clone(), ty.clone(), ty.clone()], ty),
        ("complex", [ty]) => (p.rw.types(operands), ty),
        (_, [ty]) => (vec![ty.clone(); operands.len()], ty),
        _ => return Err(p.expected("`->`")),
    };
    p.op.results.push(result.clone());
    p.claim_types(operands, &claimed)
}

/// `dense<...> : type`.
fn constant(p: &mut Parser) -> Result<Values> {
    if p.eat("(") {
        p.expect(")")?;
        p.attr_dict()?;
        return types(p, "constant", &[]).map(|()| Values::new());
    }
    p.attr_dict()?;
    let dense = p.dense(None)?;
    p.op.results.push(dense.ty().clone());
    p.op.attributes.set("value", Attribute::Dense(dense));
    Ok(Values::new())
}

/// `%a, %b : A, B`.
fn passed_values(p: &mut Parser, name: &str) -> Result<Values> {
    p.attr_dict()?;
    if p.at("(") {
        return p.delimited_operands("(", ")");
    }
    let operands = p.operands()?;
    p.attr_dict()?;
    if !operands.is_empty() {
        p.expect(":")?;
        p.operand_types(&operands)?;
    }
    if name != "return" {
        p.op.results.extend(p.rw.types(&operands));
    }
    Ok(operands)
}

/// `LT, %a, %b, SIGNED`.
fn compare(p: &mut Parser) -> Result<Values> {
    let direction = enumerator(p)?;
    p.op.attributes.set("comparison_direction", direction);
    p.expect(",")?;
    let operands = p.operands()?;
    if p.eat(",") {
        let order = enumerator(p)?;
        p.op.attributes.set("compare_type", order);
    }
    Ok(operands)
}

/// `%a [0:4, 1:9:2]`.
fn slice(p: &mut Parser) -> Result<Values> {
    let operands = p.operands()?;
    let ranges = p.list("[", "]", |p| {
        let start = p.integer()?;
        p.expect(":")?;
        let limit = p.integer()?;
        Ok([start, limit, if p.eat(":") { p.integer()? } else { 1 }])
    })?;
    for (part, key) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
        let numbers = ranges.iter().map(|range| Attribute::int(range[part]));
        p.op.attributes.set(key, Attribute::Array(numbers.collect()));
    }
    Ok(operands)
}

/// `(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}`.
fn convolution(p: &mut Parser) -> Result<Values> {
    let operands = p.delimited_operands("(", ")")?;
    p.expect("dim_numbers")?;
    p.expect("=")?;
    let input = p.group()?;
    p.expect("x")?;
    let kernel = p.group()?;
    p.expect("->")?;
    let layouts = format!("stablehlo.conv<{input}x{kernel}->{}>", p.group()?);
    p.op.attributes.set("dimension_numbers", Attribute::Opaque(layouts.into()));
    if p.eat(",") {
        p.expect("window")?;
        p.expect("=")?;
        p.list("{", "}", |p| setting(p, "convolution"))?;
    }
    Ok(operands)
}

/// `(%a init: %x), ... across dimensions = [0] : signature reducer(%p: T, %q: T) ... { ... }`, or
/// with `applies OP` in place of the reducer.
fn reduce(p: &mut Parser) -> Result<Values> {
    let pairs: Vec<_> = p.separated(|p| {
        p.expect("(")?;
        let input = p.operand()?;
        p.expect("init")?;
        p.expect(":")?;
        let init = p.operand()?;
        p.expect(")").map(|()| (input, init))
    })?;
    let operands: Values = pairs.iter().map(|p| p.0).chain(pairs.iter().map(|p| p.1)).collect();
    let applied = if p.eat("applies") { Some(p.keyword()?) } else { None };
    p.expect("across")?;
    setting(p, "reduce")?;
    p.attr_dict()?;
    p.expect(":")?;
    p.signature(&operands)?;
    if let Some(name) = applied {
        let ty = p.rw.ty(pairs[0].1).clone();
        binary_region(p, name, ty);
        return Ok(operands);
    }
    p.expect("reducer")?;
    let (mut accumulators, mut elements) = (Vec::new(), Vec::new());
    while p.eat("(") {
        accumulators.push(p.typed_argument()?);
        p.location()?;
        p.expect(",")?;
        elements.push(p.typed_argument()?);
        p.location()?;
        p.expect(")")?;
    }
    p.region(&[accumulators, elements].concat()).map(|()| operands)
}

/// Adds a region that applies one op to its two arguments.
fn binary_region(p: &mut Parser, name: &str, ty: Type) {
    let block = p.rw.new_block(&[ty.clone(), ty.clone()]);
    p.rw.set_span(p.op.span);
    p.rw.at(Cursor::End(block), |rw| {
        let combined = rw.value(opaque(name, rw.arguments(block)), ty);
        rw.create(opaque("stablehlo.return", &[combined]), &[]);
    });
    p.op.regions.push([block][..].into());
}

/// `(%x = %a, ...) : types cond { ... } do { ... }`.
fn while_loop(p: &mut Parser) -> Result<Values> {
    let (mut arguments, inits) = p.assignments()?;
    if !inits.is_empty() {
        p.expect(":")?;
        let types = p.types()?;
        p.type_assignments(&mut arguments, &inits, &types)?;
        p.op.results.extend(types);
    }
    p.attr_dict_with_keyword()?;
    for keyword in ["cond", "do"] {
        p.expect(keyword)?;
        p.region(&arguments)?;
    }
    Ok(inits)
}

/// `@name = <axes>`.
fn mesh(p: &mut Parser) -> Result<Values> {
    p.symbol()?;
    p.expect("=")?;
    p.group()?;
    p.attr_dict().map(|()| Values::new())
}
