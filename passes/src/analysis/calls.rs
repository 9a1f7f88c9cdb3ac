//! Who calls whom.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use veclift_ir::dialect::func::Call;
use veclift_ir::*;

/// The functions and globals that an entry can reach.
pub struct CallGraph {
    /// The module that holds them.
    pub holder: OpId,
    symbols: FxHashMap<Name, OpId>,
    /// The ops that refer to each, the entry first.
    references: IndexMap<OpId, Vec<OpId>, FxBuildHasher>,
    /// What each refers to, once for each reference.
    targets: FxHashMap<OpId, Vec<OpId>>,
}

impl CallGraph {
    pub fn new(module: &Module, entry: OpId) -> Self {
        let holder = module.parent(entry).expect("a function is in a module");
        let named = |op| Some((module.symbol_name(op)?.clone(), op));
        let symbols = module.children(holder).filter_map(named).collect();
        let references = IndexMap::from_iter([(entry, Vec::new())]);
        let mut graph = Self { holder, symbols, references, targets: FxHashMap::default() };
        let mut next = 0;
        while let Some((&symbol, _)) = graph.references.get_index(next) {
            module.walk(symbol, &mut |op| {
                if let Some(target) = graph.target(module, op) {
                    graph.references.entry(target).or_default().push(op);
                    graph.targets.entry(symbol).or_default().push(target);
                }
            });
            next += 1;
        }
        graph
    }

    pub fn entry(&self) -> OpId {
        *self.references.first().expect("the entry").0
    }

    /// The function that `op` calls, or the global that it gets.
    pub fn target(&self, module: &Module, op: OpId) -> Option<OpId> {
        match module.op(op) {
            Op::Call(call) => self.symbols.get(&call.callee).copied(),
            Op::GetGlobal(get) => self.symbols.get(&get.name).copied(),
            _ => None,
        }
    }

    pub fn reaches(&self, symbol: OpId) -> bool {
        self.references.contains_key(&symbol)
    }

    pub fn references(&self, symbol: OpId) -> &[OpId] {
        &self.references[&symbol]
    }

    /// The symbols that no recursion leads to, each after all that refer to it.
    pub fn callers_first(&self) -> Vec<OpId> {
        let counted =
            self.references.iter().map(|(&symbol, references)| (symbol, references.len()));
        let mut waiting: FxHashMap<OpId, usize> = counted.collect();
        let mut order = Vec::from_iter(Some(self.entry()).filter(|entry| waiting[entry] == 0));
        let mut next = 0;
        while let Some(&symbol) = order.get(next) {
            for &target in self.targets.get(&symbol).into_iter().flatten() {
                let count = waiting.get_mut(&target).expect("a symbol that is reached");
                *count -= 1;
                order.extend((*count == 0).then_some(target));
            }
            next += 1;
        }
        order
    }
}

pub fn calls_by_callee(module: &Module) -> FxHashMap<Name, Vec<OpId>> {
    let mut calls = FxHashMap::<Name, Vec<OpId>>::default();
    module.walk(module.root(), &mut |op| {
        if let Some(call) = module.get::<Call>(op) {
            calls.entry(call.callee.clone()).or_default().push(op);
        }
    });
    calls
}
