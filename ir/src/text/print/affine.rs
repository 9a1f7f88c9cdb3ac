//! Affine expressions, maps and sets as text.

use std::fmt::{self, Display, Formatter, Write};

use super::{List, Printer};
use crate::AffineOperator::{Add, Mul};
use crate::{AffineExpr, AffineMap, AffineSet, Value};

/// `(d0)[s0] -> (d0 + s0)`, without `affine_map<>` around it.
impl Display for AffineMap {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_inputs(f, self)?;
        write!(f, " -> ({})", List(self.results()))
    }
}

impl Display for AffineSet {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_inputs(f, &self.constraints)?;
        let constraints = (self.constraints.results().iter().zip(&self.is_equality)).map(
            |(expr, &is_equality)| format!("{expr} {} 0", if is_equality { "==" } else { ">=" }),
        );
        write!(f, " : ({})", List(constraints))
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_expr(f, self, Place::Sum, &|out, leaf| match leaf {
            Self::Dim(dim) => write!(out, "d{dim}"),
            Self::Symbol(symbol) => write!(out, "s{symbol}"),
            _ => Ok(()),
        })
    }
}

impl Printer<'_> {
    /// A map's results with its operands in place of its inputs: `%i + 1, symbol(%n)`.
    pub fn applied_map(&mut self, map: &AffineMap, operands: &[Value]) {
        self.separated(map.results(), |p, expr| {
            let name = |position: usize| {
                let mut name = String::new();
                operands.get(position).map(|&value| p.names.write_value(&mut name, value));
                name
            };
            let written = write_expr(&mut p.out, expr, Place::Sum, &|out, leaf| match *leaf {
                AffineExpr::Dim(dim) => out.write_str(&name(dim as usize)),
                AffineExpr::Symbol(at) => write!(out, "symbol({})", name(map.dims() + at as usize)),
                _ => Ok(()),
            });
            written.expect("writing to a string");
        });
    }
}

fn write_inputs(f: &mut Formatter, map: &AffineMap) -> fmt::Result {
    write!(f, "({})", List((0..map.dims()).map(AffineExpr::dim)))?;
    if map.symbols() > 0 {
        write!(f, "[{}]", List((0..map.symbols()).map(AffineExpr::symbol)))?;
    }
    Ok(())
}

/// The loosest kind of expression that may stand in a place without parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Place {
    Sum,
    Product,
    Factor,
}

type LeafWriter<'a> = dyn Fn(&mut dyn Write, &AffineExpr) -> fmt::Result + 'a;

fn write_expr(
    out: &mut dyn Write,
    expr: &AffineExpr,
    place: Place,
    leaf: &LeafWriter,
) -> fmt::Result {
    let (operator, [lhs, rhs]) = match expr {
        AffineExpr::Constant(constant) => return write!(out, "{constant}"),
        AffineExpr::Binary(operator, sides) => (*operator, &**sides),
        _ => return leaf(out, expr),
    };
    let own = if operator == Add { Place::Sum } else { Place::Product };
    out.write_str(if own < place { "(" } else { "" })?;
    if operator == Mul && rhs.as_constant() == Some(-1) && !matches!(lhs, AffineExpr::Binary(..)) {
        out.write_str("-")?;
        write_expr(out, lhs, Place::Factor, leaf)?;
    } else if operator == Add {
        write_expr(out, lhs, Place::Sum, leaf)?;
        let subtracted = is_negative(rhs).then(|| -rhs.clone());
        out.write_str(if subtracted.is_some() { " - " } else { " + " })?;
        write_expr(out, subtracted.as_ref().unwrap_or(rhs), Place::Product, leaf)?;
    } else {
        // Needless parentheses would nest a long chain past what the parser takes.
        write_expr(out, lhs, Place::Product, leaf)?;
        write!(out, " {} ", operator.token())?;
        write_expr(out, rhs, Place::Factor, leaf)?;
    }
    out.write_str(if own < place { ")" } else { "" })
}

/// Whether a term reads better after a minus.
fn is_negative(term: &AffineExpr) -> bool {
    let factor = if let AffineExpr::Binary(Mul, sides) = term { &sides[1] } else { term };
    factor.as_constant().is_some_and(|factor| factor < 0 && factor != i64::MIN)
}
