//! Calls.

use super::prelude::*;

impl Machine<'_> {
    pub(super) fn call_op(&mut self, op: OpId, fields: &func::Call) -> Outcome<Datums> {
        let Some(&function) = self.symbols.get(&fields.callee) else {
            fail!("there is no function @{}", fields.callee);
        };
        let arguments = self.take_all(op, &fields.arguments)?;
        self.call(function, arguments)
    }

    pub(crate) fn call(&mut self, function: OpId, arguments: Datums) -> Outcome<Datums> {
        if self.module.entry_block(function, 0).is_none() {
            let Some(declaration) = self.module.get(function) else { fail!("not a function") };
            return self.call_external(declaration, arguments);
        }
        self.ensure_stack()?;
        let is_recursive = self.callers.contains(&function);
        let suspended = if is_recursive { self.suspend(function) } else { Vec::new() };
        self.callers.push(function);
        let results = self.run_region(function, 0, arguments)?;
        self.callers.pop();
        suspended.into_iter().for_each(|(value, datum)| self.set(value, datum));
        Ok(results)
    }

    /// Takes away the values of a running function, to make room for another call of it.
    fn suspend(&mut self, function: OpId) -> Vec<(Value, Datum)> {
        let (module, mut saved) = (self.module, Vec::new());
        let mut save = |op| {
            let arguments = module.blocks(op).flat_map(|block| module.arguments(block));
            for &value in arguments.chain(module.results(op)) {
                saved.extend(
                    self.values[value.as_u32() as usize].take().map(|datum| (value, datum)),
                );
            }
        };
        save(function);
        module.walk(function, &mut save);
        saved
    }
}
