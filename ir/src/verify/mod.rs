//! The verifier. After it, no pass needs to doubt the form of an op.
//!
//! One walk visits each op before those that it holds. The walk checks what is common to all ops:
//! dominance, isolation, terminators, branches and symbols. An op's own rules are in its
//! [`Definition::verify`], and it has no results or regions unless those rules ask for them.

mod dominance;
mod rules;

use std::cell::Cell;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::dialect::builtin::{ModuleOp, Opaque};
use crate::*;
pub use rules::Verifier;
pub use rules::ensure;

/// Checks that the module is well formed.
pub fn verify(module: &Module) -> Result<()> {
    let visible = SecondaryMap::with_capacity(module.value_count());
    Walk { module, visible }.op(module.root(), None, &Symbols::default())
}

type Symbols<'m> = FxHashMap<&'m str, OpId>;

struct Walk<'m> {
    module: &'m Module,
    /// For each value that dominates the present op, the isolated op that it belongs to.
    visible: SecondaryMap<Value, Option<OpId>>,
}

impl<'m> Walk<'m> {
    fn op(&mut self, op: OpId, scope: Option<OpId>, symbols: &Symbols) -> Result<()> {
        let module = self.module;
        self.own_rules(op, scope, symbols)?;
        let scope = if module.op(op).definition().is_isolated() { Some(op) } else { scope };
        let own_symbols = module.is::<ModuleOp>(op).then(|| self.symbols(op)).transpose()?;
        let symbols = own_symbols.as_ref().unwrap_or(symbols);
        for region in module.regions(op) {
            match region[..] {
                [] => {}
                [block] => {
                    self.block(block, scope, symbols)?;
                    dominance::check_branches(module, region, block)?;
                    self.mark(block, None);
                }
                _ => {
                    for step in dominance::tour(module, region)? {
                        match step {
                            dominance::Step::Enter(block) => self.block(block, scope, symbols)?,
                            dominance::Step::Show(block) => self.mark(block, scope),
                            dominance::Step::Leave(block) => self.mark(block, None),
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn own_rules(&self, op: OpId, scope: Option<OpId>, symbols: &Symbols) -> Result<()> {
        let module = self.module;
        let (asked_results, asked_regions) = (Cell::new(false), Cell::new(false));
        let v = Verifier { module, op, symbols, asked_results, asked_regions };
        let unseen = |&operand: &Value| scope.is_none() || self.visible[operand] != scope;
        if let Some(position) = module.operands(op).iter().position(unseen) {
            return Err(
                v.error(format!("the definition of operand {position} does not dominate it"))
            );
        }
        let definition = module.op(op).definition();
        ensure!(v, !definition.is_terminator() || module.next(op).is_none(), "must end its block");
        let arguments = module.blocks(op).flat_map(|block| module.arguments(block));
        for &value in module.results(op).iter().chain(arguments) {
            module.ty(value).check_limits().map_err(|message| v.error(message))?;
        }
        definition.verify(&v)?;
        let (results, regions) = (module.results(op).len(), module.regions(op).len());
        ensure!(v, v.asked_results.get() || results == 0, "expected no results, found {results}");
        ensure!(v, v.asked_regions.get() || regions == 0, "expected no regions, found {regions}");
        Ok(())
    }

    fn block(&mut self, block: Block, scope: Option<OpId>, symbols: &Symbols) -> Result<()> {
        let module = self.module;
        module.arguments(block).iter().for_each(|&argument| self.visible[argument] = scope);
        for op in module.ops(block) {
            self.op(op, scope, symbols)?;
            module.results(op).iter().for_each(|&result| self.visible[result] = scope);
        }
        Ok(())
    }

    fn mark(&mut self, block: Block, scope: Option<OpId>) {
        let module = self.module;
        let results = module.ops(block).flat_map(|op| module.results(op));
        module
            .arguments(block)
            .iter()
            .chain(results)
            .for_each(|&value| self.visible[value] = scope);
    }

    fn symbols(&self, table: OpId) -> Result<Symbols<'m>> {
        let (module, mut symbols) = (self.module, Symbols::default());
        for op in module.children(table) {
            if let Some(name) = module.op(op).definition().symbol()
                && let Some(first) = symbols.insert(name, op)
            {
                let error = Diagnostic::new(module.span(op), format!("`@{name}` is defined twice"));
                return Err(error.note(module.span(first), "first here"));
            }
        }
        Ok(symbols)
    }
}

/// Whether `op` may end a block. An unknown op may be anything.
fn may_terminate(module: &Module, op: OpId) -> bool {
    module.op(op).definition().is_terminator() || module.is::<Opaque>(op)
}
