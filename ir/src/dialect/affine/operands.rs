//! The values that a map or a set is applied to.

use crate::dialect::prelude::*;

impl Parser<'_> {
    /// `(dims)[symbols]`, as many as `map` has.
    pub(super) fn map_operands(&mut self, map: &AffineMap) -> Result<Values> {
        let start = self.position();
        let mut operands = self.delimited_operands("(", ")")?;
        let dims = operands.len();
        if self.at("[") {
            operands.extend(self.delimited_operands("[", "]")?);
        }
        if (dims, operands.len() - dims) != (map.dims(), map.symbols()) {
            let (dims, symbols) = (map.dims(), map.symbols());
            let message = format!("expected {dims} dimensions and {symbols} symbols");
            return Err(self.error_from(start, message));
        }
        Ok(operands)
    }

    /// `#map(dims)[symbols]`.
    pub(super) fn map_with_operands(&mut self) -> Result<(AffineMap, Values)> {
        let map = AffineMap::parse_inline(self, "")?;
        self.map_operands(&map).map(|operands| (map, operands))
    }
}

impl Printer<'_> {
    pub(super) fn map_operands(&mut self, map: &AffineMap, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(map.dims().min(operands.len()));
        self.text("(");
        self.values(dims);
        self.text(")");
        if !symbols.is_empty() {
            self.text("[");
            self.values(symbols);
            self.text("]");
        }
    }

    pub(super) fn map_with_operands(&mut self, map: &AffineMap, operands: &[Value]) {
        map.print(self, "");
        self.map_operands(map, operands);
    }
}

impl Verifier<'_> {
    pub(super) fn map_operands(&self, map: &AffineMap, operands: &[Value]) -> Result<()> {
        self.count("operands for the map", operands.len(), map.dims() + map.symbols())?;
        self.index(operands)
    }

    /// Checks a map of which the least or the greatest result is taken.
    pub(super) fn bound(&self, map: &AffineMap, operands: &[Value]) -> Result<()> {
        ensure!(self, !map.results().is_empty(), "expected a map with at least one result");
        self.map_operands(map, operands)
    }
}
