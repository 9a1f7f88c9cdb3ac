//! The forms in which a transform op's options are written.
//!
//! | form | text |
//! |---|---|
//! | `any`, `symbol` | Any attribute. |
//! | `int`, `ints` | `1`, `[1, 2]` |
//! | `sizes` | `[1, %parameter]` |
//! | `flag` | The key, or nothing. |
//! | `positions` | `all`, `except(1, 2)` or `1, 2` |
//! | `actions` | `@matcher -> @action, ...` |
//! | the others | One of their [`choices`]. |

use crate::dialect::prelude::*;

/// The keywords of an enumeration, by their numbers in MLIR.
pub fn choices(form: &str) -> &'static [&'static str] {
    match form {
        "mode" => &["", "propagate", "suppress"],
        "comparison" => &["eq", "ne", "lt", "le", "gt", "ge"],
        "interface" => &["LinalgOp", "TilingInterface", "LoopLikeInterface"],
        "layout" => &["InferLayoutMap", "IdentityLayoutMap", "FullyDynamicLayoutMap"],
        "contraction" => &["dot", "llvmintr", "outerproduct", "parallelarith"],
        "multi_reduction" => &["innerparallel", "innerreduction"],
        "transpose" => &["eltwise", "llvmintr", "shuffle_1d", "shuffle_16x16"],
        "split" => &["none", "vector-transfer", "linalg-copy", "force-in-bounds"],
        _ => &[],
    }
}

/// All the attributes that one option's text stands for.
pub(super) fn keys<'k>(key: &'k str, form: &str) -> impl Iterator<Item = &'k str> {
    let others: &[&str] = match form {
        "positions" => &["is_all", "is_inverted"],
        "actions" => &["actions"],
        _ => &[],
    };
    others.iter().copied().chain([key])
}

/// How many entries of a list of sizes are operands.
pub(super) fn count_holes(sizes: &Attribute) -> usize {
    Shape::from_attribute(sizes).unwrap_or_default().iter().filter(|&&size| size == DYNAMIC).count()
}

fn integers(list: impl IntoIterator<Item = i64>) -> Attribute {
    Attribute::DenseArray(
        Scalar::I64,
        list.into_iter().map(|n| Number::int(Scalar::I64, n)).collect(),
    )
}

pub(super) fn parse(p: &mut Parser, key: &str, form: &str, handles: &mut Values) -> Result<()> {
    let value = match form {
        "any" => p.attribute()?,
        "symbol" => Attribute::Symbol(p.symbol()?),
        "int" => Attribute::int(p.integer()?),
        "ints" => integers(p.list("[", "]", Parser::integer)?),
        "flag" if p.eat(key) => Attribute::Unit,
        "flag" => return Ok(()),
        "sizes" => {
            let sizes = p.list("[", "]", |p| match p.at("[") {
                true => Err(p.error("scalable vectors are not supported")),
                false => p.mixed(),
            })?;
            handles.extend(sizes.iter().filter_map(|size| size.as_value()));
            integers(sizes.into_iter().map(Mixed::in_type))
        }
        "positions" => parse_positions(p)?,
        "actions" => {
            let (matchers, actions): (Vec<_>, Vec<_>) = p.separated(|p| {
                let matcher = Attribute::Symbol(p.symbol()?);
                p.expect("->")?;
                Ok((matcher, Attribute::Symbol(p.symbol()?)))
            })?;
            p.op.attributes.set("actions", Attribute::Array(actions.into()));
            Attribute::Array(matchers.into())
        }
        _ => {
            let keywords = || choices(form).iter().filter(|keyword| !keyword.is_empty());
            let choice = choices(form).iter().position(|word| !word.is_empty() && p.eat(word));
            let choice =
                choice.ok_or_else(|| p.expected(format!("one of {}", List(keywords()))))?;
            Attribute::Number(Number::int(Scalar::I32, choice as i64))
        }
    };
    p.op.attributes.set(key, value);
    Ok(())
}

fn parse_positions(p: &mut Parser) -> Result<Attribute> {
    if p.eat("all") {
        p.op.attributes.set("is_all", Attribute::Unit);
        Ok(integers([]))
    } else if p.eat("except") {
        p.op.attributes.set("is_inverted", Attribute::Unit);
        p.list("(", ")", Parser::integer).map(integers)
    } else {
        p.separated::<_, Shape>(Parser::integer).map(integers)
    }
}

pub(super) fn print(
    p: &mut Printer,
    options: &Attributes,
    key: &str,
    form: &str,
    handles: &mut &[Value],
) {
    let value = options.get(key);
    let list = value.and_then(Shape::from_attribute).unwrap_or_default();
    match (form, value) {
        ("positions", _) if options.get("is_all").is_some() => p.text("all"),
        ("positions", _) if options.get("is_inverted").is_some() => {
            write!(p, "except({})", List(&list))
        }
        ("positions", _) => write!(p, "{}", List(&list)),
        ("ints" | "sizes", _) => {
            p.text("[");
            p.separated(list, |p, size| match size {
                DYNAMIC if form == "sizes" => p.values(handles.split_off(..1).unwrap_or_default()),
                _ => write!(p, "{size}"),
            });
            p.text("]");
        }
        (_, None) => {}
        ("flag", _) => p.text(key),
        ("actions", _) => {
            let names =
                |key| options.get(key).and_then(Vec::<Name>::from_attribute).unwrap_or_default();
            p.separated(names(key).iter().zip(&names("actions")), |p, (matcher, action)| {
                write!(p, "{} -> {}", Symbol(matcher), Symbol(action));
            });
        }
        ("any" | "symbol", Some(value)) => write!(p, "{value}"),
        (_, Some(value)) => {
            let number = value.as_int().unwrap_or(0);
            match choices(form).get(number as usize) {
                Some(keyword) => p.text(keyword),
                None => write!(p, "{number}"),
            }
        }
    }
}

/// A setting of a set of patterns: a strategy's name, a number or a truth value.
pub(super) fn parse_setting(p: &mut Parser, key: &str) -> Result<()> {
    let value = match p.peek_word() {
        "" | "true" | "false" => p.attribute()?,
        _ => Attribute::String(p.keyword()?.into()),
    };
    p.op.attributes.set(key, value);
    Ok(())
}

pub(super) fn print_setting(p: &mut Printer, value: &Attribute) {
    match (value, value.as_keyword()) {
        (Attribute::Number(number), _) => write!(p, "{number}"),
        (_, Some(keyword)) => write!(p, "{}", Quoted(keyword)),
        _ => write!(p, "{value}"),
    }
}
