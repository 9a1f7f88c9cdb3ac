//! Affine maps, sets and expressions.

use smallvec::SmallVec;

use super::Parser;
use crate::limits::MAX_AFFINE_DEPTH as MAX_TERMS;
use crate::*;

/// What the identifiers in an expression mean.
#[derive(Default)]
struct Names<'a> {
    dims: SmallVec<[&'a str; 8]>,
    symbols: SmallVec<[&'a str; 4]>,
    /// Where values stand in place of names, the dimensions and the symbols met so far.
    values: Option<[Values; 2]>,
    terms: usize,
}

impl<'a> Parser<'a> {
    /// `(dims)[symbols] -> (results)`.
    pub fn affine_map_body(&mut self) -> Result<AffineMap> {
        let mut names = self.affine_names()?;
        self.expect("->")?;
        let results = self.list("(", ")", |p| p.affine_expr(&mut names))?;
        Ok(AffineMap::new(names.dims.len(), names.symbols.len(), results))
    }

    /// `(dims)[symbols] : (constraints)`.
    pub(super) fn affine_set_body(&mut self) -> Result<AffineSet> {
        let mut names = self.affine_names()?;
        self.expect(":")?;
        let mut is_equality = Vec::new();
        let constraints = self.list("(", ")", |p| {
            let lhs = p.affine_expr(&mut names)?;
            let relation = ["==", ">=", "<="].into_iter().find(|relation| p.eat(relation));
            let relation = relation.ok_or_else(|| p.expected("`==`, `>=` or `<=`"))?;
            let rhs = p.affine_expr(&mut names)?;
            is_equality.push(relation == "==");
            Ok(if relation == "<=" { rhs - lhs } else { lhs - rhs })
        })?;
        let constraints = AffineMap::new(names.dims.len(), names.symbols.len(), constraints);
        Ok(AffineSet { constraints, is_equality })
    }

    /// Expressions over values, such as `[%i + 1, symbol(%n)]`, as a map and its operands.
    pub fn applied_map(&mut self, open: &str, close: &str) -> Result<(AffineMap, Values)> {
        let (map, _, operands) = self.grouped_applied_map(open, close, None)?;
        Ok((map, operands))
    }

    /// The same where an item may be `group(a, b)`. Also gives each item's number of results.
    pub fn grouped_applied_map(
        &mut self,
        open: &str,
        close: &str,
        group: Option<&str>,
    ) -> Result<(AffineMap, Vec<usize>, Values)> {
        let mut names = Names { values: Some(Default::default()), ..Names::default() };
        let mut results = Vec::new();
        let counts = self.list(open, close, |p| {
            let before = results.len();
            if group.is_some_and(|keyword| p.eat(keyword)) {
                results.extend(p.list("(", ")", |p| p.affine_expr(&mut names))?);
            } else {
                results.push(p.affine_expr(&mut names)?);
            }
            Ok(results.len() - before)
        })?;
        let [mut operands, symbols] = names.values.unwrap_or_default();
        let map = AffineMap::new(operands.len(), symbols.len(), results);
        operands.extend(symbols);
        Ok((map, counts, operands))
    }

    fn affine_names(&mut self) -> Result<Names<'a>> {
        let mut names = Names::default();
        self.list("(", ")", |p| p.new_affine_name(&names).map(|name| names.dims.push(name)))?;
        if self.at("[") {
            self.list("[", "]", |p| p.new_affine_name(&names).map(|n| names.symbols.push(n)))?;
        }
        Ok(names)
    }

    fn new_affine_name(&mut self, names: &Names) -> Result<&'a str> {
        let name = self.peek_word();
        if names.dims.contains(&name) || names.symbols.contains(&name) {
            return Err(self.error(format!("`{name}` is declared twice")));
        }
        if names.dims.len() + names.symbols.len() >= MAX_TERMS {
            return Err(self.error(format!("the map is past the limit of {MAX_TERMS} inputs")));
        }
        self.keyword()
    }

    fn affine_expr(&mut self, names: &mut Names) -> Result<AffineExpr> {
        names.terms = 0;
        self.affine_sum(names)
    }

    fn affine_sum(&mut self, names: &mut Names) -> Result<AffineExpr> {
        let mut sum = self.affine_product(names)?;
        loop {
            sum = match self.peek() {
                b'+' if self.eat("+") => sum + self.affine_product(names)?,
                b'-' if self.eat("-") => sum - self.affine_product(names)?,
                _ => return Ok(sum),
            };
        }
    }

    fn affine_product(&mut self, names: &mut Names) -> Result<AffineExpr> {
        use AffineOperator::{CeilDiv, FloorDiv, Mod, Mul};
        let start = self.position;
        let mut lhs = self.affine_factor(names)?;
        while let Some(operator) =
            [Mul, FloorDiv, CeilDiv, Mod].into_iter().find(|operator| self.eat(operator.token()))
        {
            let rhs = self.affine_factor(names)?;
            if rhs.has_dims() && (operator != Mul || lhs.has_dims()) {
                let message = "this is not affine: expected a constant or a symbol on the right";
                return Err(self.error_from(start, message));
            }
            lhs = AffineExpr::binary(operator, lhs, rhs);
        }
        Ok(lhs)
    }

    fn affine_factor(&mut self, names: &mut Names) -> Result<AffineExpr> {
        names.terms += 1;
        if names.terms > MAX_TERMS {
            return Err(
                self.error(format!("the expression is past the limit of {MAX_TERMS} terms"))
            );
        }
        if self.eat("(") {
            let inner = self.nested(|p| p.affine_sum(names))?;
            return self.expect(")").map(|()| inner);
        }
        if matches!(self.rest(), [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) {
            return self.integer().map(AffineExpr::Constant);
        }
        if self.eat("-") {
            return Ok(-self.nested(|p| p.affine_factor(names))?);
        }
        if let Some([dims, symbols]) = &mut names.values {
            if !self.eat("symbol") {
                return self.affine_operand(dims).map(AffineExpr::dim);
            }
            self.expect("(")?;
            let symbol = self.affine_operand(symbols)?;
            return self.expect(")").map(|()| AffineExpr::symbol(symbol));
        }
        let word = self.peek_word();
        let find = |list: &[&str]| list.iter().position(|&name| name == word);
        let leaf = find(&names.dims).map(AffineExpr::dim);
        let leaf = leaf.or_else(|| find(&names.symbols).map(AffineExpr::symbol));
        let leaf = leaf.ok_or_else(|| self.expected("a declared dimension or symbol"))?;
        self.advance(word.len());
        Ok(leaf)
    }

    /// Reads a value, and gives its position among `known`, to which it adds a new one.
    fn affine_operand(&mut self, known: &mut Values) -> Result<usize> {
        if known.len() >= MAX_TERMS {
            return Err(self.error(format!("the map is past the limit of {MAX_TERMS} inputs")));
        }
        let value = self.operand()?;
        Ok(known.iter().position(|&other| other == value).unwrap_or_else(|| {
            known.push(value);
            known.len() - 1
        }))
    }
}
