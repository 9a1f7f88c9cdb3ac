//! Follows a buffer through its views and into calls.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::func::Call;
use veclift_ir::*;

/// The ops that use a buffer or a view of it.
#[derive(Default)]
pub struct Uses {
    pub users: Vec<OpId>,
    pub frees: Vec<OpId>,
}

impl Uses {
    /// None if the buffer may be used or freed in ways that cannot be followed. Calls count as users.
    pub fn of(module: &Module, buffer: Value) -> Option<Self> {
        let (mut uses, mut views) = (Self::default(), vec![buffer]);
        while let Some(view) = views.pop() {
            for user in module.users(view) {
                let mut results =
                    module.results(user).iter().filter(|&&v| module.ty(v).is_memref());
                match (module.op(user), results.next()) {
                    (Op::Dealloc(_), _) => uses.frees.push(user),
                    (Op::ExtractAlignedPointer(_) | Op::Opaque(_), _) => return None,
                    (Op::Call(_), _) => uses.users.push(user),
                    (op, _) if op.definition().is_terminator() => return None,
                    (_, Some(&result)) => {
                        let source = module.view_source(result)?;
                        views.extend((source == view).then_some(result));
                        uses.users.push(user);
                    }
                    (_, None) if module.regions(user).is_empty() => uses.users.push(user),
                    (_, None) => return None,
                }
            }
        }
        Some(uses)
    }

    pub fn callees<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = &'a Name> {
        self.users.iter().filter_map(|&user| Some(&module.get::<Call>(user)?.callee))
    }

    pub fn lie_in(&self, module: &Module, block: Block) -> bool {
        self.users.iter().chain(&self.frees).all(|&op| module.ancestor_in(block, op).is_some())
    }

    /// The first and the last op of `block` that is or holds a use, or else the allocation.
    pub fn span_in(&self, module: &Module, block: Block, alloc: OpId) -> [OpId; 2] {
        let outer = |&op: &OpId| module.ancestor_in(block, op).expect("a use in the block");
        let start = outer(self.users.first().unwrap_or(&alloc));
        self.users.iter().map(outer).fold([start; 2], |[first, last], op| {
            let first = if module.is_before(op, first) { op } else { first };
            [first, if module.is_before(last, op) { op } else { last }]
        })
    }
}

/// The functions that may free or return a buffer that they are given. The others only borrow.
pub fn keepers(module: &Module) -> FxHashSet<Name> {
    let (mut found, mut lenders) = (Vec::new(), FxHashMap::<Name, Vec<&Name>>::default());
    for function in module.functions() {
        let name = module.symbol_name(function).expect("a function's name");
        let arguments = module.entry_block(function, 0).map(|body| module.arguments(body));
        for &argument in arguments.into_iter().flatten().filter(|&&v| module.ty(v).is_memref()) {
            match Uses::of(module, argument).filter(|uses| uses.frees.is_empty()) {
                Some(uses) => uses
                    .callees(module)
                    .for_each(|callee| lenders.entry(callee.clone()).or_default().push(name)),
                None => found.push(name),
            }
        }
    }
    let mut keepers = FxHashSet::default();
    while let Some(keeper) = found.pop() {
        keepers.insert(keeper.clone());
        found.extend(lenders.remove(keeper).into_iter().flatten());
    }
    keepers
}
