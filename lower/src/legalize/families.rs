//! Finds the buffers that no `dealloc` ends, so that the code must [track](super::ops::Holding) them.
//!
//! A *family* is a set of memrefs that views, control flow and calls connect. Memrefs cannot be
//! stored in memory, so two families share no buffer that the program allocates. A family looks
//! after itself if each of its buffers is freed or passed on by every block that receives it, as
//! bufferization arranges for structured control flow. Any other is tracked, and so is one that
//! passes on the descriptor of an unranked memref, which nothing else frees.
//!
//! One walk, and a union-find.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::{Module, Name, Op, OpId, Successor, Value};

/// A family, named by one of its members.
pub type Family = Value;

/// The family of each memref that is tracked.
pub fn tracked(module: &Module, symbols: &FxHashMap<Name, OpId>, entry: OpId) -> Tracked {
    let mut search = Search {
        module,
        symbols,
        leaders: SecondaryMap::new(),
        returned: FxHashMap::default(),
        members: Vec::new(),
        allocated: Vec::new(),
        received: Vec::new(),
        described: Vec::new(),
        called: FxHashSet::default(),
    };
    module.walk(module.root(), &mut |op| search.op(op));

    // What the entry's first block holds ends with the call anyway.
    let outermost = module.entry_block(entry, 0).filter(|_| !search.called.contains(&entry));
    let mut abandoned = std::mem::take(&mut search.received);
    abandoned.retain(|&v| module.defining_block(v) != outermost && is_abandoned(module, v));
    abandoned.extend(search.described.iter().filter(|&&v| module.defining_block(v) != outermost));
    if abandoned.is_empty() {
        return Tracked::default();
    }
    let allocated = std::mem::take(&mut search.allocated);
    let allocating: FxHashSet<Family> = allocated.iter().map(|&v| search.family(v)).collect();
    let mut leaking: FxHashSet<Family> = abandoned.iter().map(|&v| search.family(v)).collect();
    leaking.retain(|family| allocating.contains(family));

    let mut tracked = Tracked::default();
    for member in std::mem::take(&mut search.members) {
        let family = search.family(member);
        if leaking.contains(&family) {
            tracked.insert(member, family);
        }
    }
    tracked
}

pub type Tracked = FxHashMap<Value, Family>;

struct Search<'m> {
    module: &'m Module,
    symbols: &'m FxHashMap<Name, OpId>,
    /// For each memref, one that is nearer to the member that names the family.
    leaders: SecondaryMap<Value, PackedOption<Value>>,
    /// For each function, the values of one of its returns or of one of its calls.
    returned: FxHashMap<OpId, &'m [Value]>,
    members: Vec<Value>,
    allocated: Vec<Value>,
    /// The memrefs that may bring a new buffer into their block.
    received: Vec<Value>,
    /// The unranked memrefs whose new descriptors may be passed on.
    described: Vec<Value>,
    called: FxHashSet<OpId>,
}

impl<'m> Search<'m> {
    fn op(&mut self, op: OpId) {
        let module = self.module;
        for (index, block) in module.blocks(op).enumerate() {
            let is_borrowed = index == 0 && matches!(module.op(op), Op::Func(_));
            for argument in memrefs(module, module.arguments(block)) {
                self.members.push(argument);
                self.received.extend((!is_borrowed).then_some(argument));
            }
        }
        for result in memrefs(module, module.results(op)) {
            self.result(op, result);
        }
        self.edges(op);
    }

    fn result(&mut self, op: OpId, result: Value) {
        let module = self.module;
        self.members.push(result);
        match module.op(op) {
            Op::Alloca(_) if !may_escape(module, result) => {}
            Op::Alloc(_) | Op::Alloca(_) => {
                self.allocated.push(result);
                self.received.push(result);
            }
            _ if is_view(module, op) => {
                memrefs(module, module.operands(op)).for_each(|source| self.join(source, result));
                if makes_descriptor(module, op) && may_escape(module, result) {
                    self.allocated.push(result);
                    self.described.push(result);
                }
            }
            _ => self.received.push(result),
        }
    }

    /// Joins what `op` passes on with the values that receive it.
    fn edges(&mut self, op: OpId) {
        let module = self.module;
        match module.op(op) {
            Op::For(fields) => {
                self.join_all(&fields.inits, &module.arguments(module.body(op))[1..]);
                self.join_all(&fields.inits, module.results(op));
            }
            Op::While(fields) => {
                let [before, after] = [0, 1].map(|region| module.regions(op)[region][0]);
                self.join_all(&fields.inits, module.arguments(before));
                self.join_all(&fields.inits, module.yielded(after));
                self.join_all(module.results(op), &module.yielded(before)[1..]);
                self.join_all(module.results(op), module.arguments(after));
            }
            Op::ScfYield(_) | Op::AllocaScopeReturn(_) => {
                let parent = module.parent(op).expect("a terminator is in a region");
                if !matches!(module.op(parent), Op::While(_)) {
                    self.join_all(module.operands(op), module.results(parent));
                }
            }
            Op::Branch(branch) => self.branch(&branch.target),
            Op::CondBranch(branch) => {
                self.branch(&branch.then);
                self.branch(&branch.otherwise);
            }
            Op::Switch(switch) => {
                self.branch(&switch.default);
                switch.targets.iter().for_each(|target| self.branch(target));
            }
            Op::Return(_) => {
                let function = module.parent(op).expect("a return is in a function");
                self.returns(function, module.operands(op));
            }
            Op::Call(call) => {
                let Some(&callee) = self.symbols.get(&call.callee) else { return };
                let Some(body) = module.entry_block(callee, 0) else { return };
                self.called.insert(callee);
                self.join_all(&call.arguments, module.arguments(body));
                self.returns(callee, module.results(op));
            }
            _ => {}
        }
    }

    fn branch(&mut self, target: &Successor) {
        self.join_all(&target.arguments, self.module.arguments(target.block));
    }

    fn returns(&mut self, function: OpId, values: &'m [Value]) {
        let known = *self.returned.entry(function).or_insert(values);
        self.join_all(known, values);
    }

    fn join_all(&mut self, left: &[Value], right: &[Value]) {
        for (&a, &b) in left.iter().zip(right) {
            if self.module.ty(a).is_memref() {
                self.join(a, b);
            }
        }
    }

    fn join(&mut self, a: Value, b: Value) {
        let [a, b] = [a, b].map(|member| self.family(member));
        if a != b {
            self.leaders[b] = a.into();
        }
    }

    fn family(&mut self, mut member: Value) -> Family {
        while let Some(leader) = self.leaders[member].expand() {
            let next = self.leaders[leader].expand().unwrap_or(leader);
            self.leaders[member] = next.into();
            member = next;
        }
        member
    }
}

fn memrefs<'a>(module: &'a Module, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    values.iter().copied().filter(|&value| module.ty(value).is_memref())
}

/// Whether the memrefs that `op` gives lie in the buffers of its operands.
fn is_view(module: &Module, op: OpId) -> bool {
    module.regions(op).is_empty() && !matches!(module.op(op), Op::Call(_))
}

fn makes_descriptor(module: &Module, op: OpId) -> bool {
    match module.op(op) {
        _ if module.ty(module.result(op)).is_ranked() => false,
        Op::MemRefCast(cast) => module.ty(cast.source).is_ranked(),
        other => matches!(other, Op::MemRefReshape(_)),
    }
}

/// Whether nothing frees `memref`, and its block may end without passing it on.
fn is_abandoned(module: &Module, memref: Value) -> bool {
    let home = module.defining_block(memref);
    let settles = |user| match module.op(user) {
        Op::Dealloc(_) => true,
        Op::CondBranch(_) | Op::Switch(_) => false,
        _ => passes_on(module, user) && module.block_of(user) == home,
    };
    // A select or a call may give another buffer, so to free or pass its result settles nothing.
    let keeps_buffer = |user| is_view(module, user) && !matches!(module.op(user), Op::Arith(_));
    !any_user(module, memref, keeps_buffer, settles)
}

/// Whether a terminator or a loop may pass on `memref` or a view of it.
pub fn may_escape(module: &Module, memref: Value) -> bool {
    any_user(module, memref, |_| true, |user| passes_on(module, user))
}

fn passes_on(module: &Module, user: OpId) -> bool {
    module.op(user).definition().is_terminator() || !module.regions(user).is_empty()
}

/// Whether `test` holds for a user of `memref`, or of what the users that it `follows` give.
fn any_user(
    module: &Module,
    memref: Value,
    follows: impl Fn(OpId) -> bool,
    test: impl Fn(OpId) -> bool,
) -> bool {
    let (mut pending, mut seen) = (vec![memref], FxHashSet::default());
    while let Some(value) = pending.pop() {
        for user in module.users(value) {
            if test(user) {
                return true;
            }
            if follows(user) {
                let views = memrefs(module, module.results(user));
                pending.extend(views.filter(|&view| seen.insert(view)));
            }
        }
    }
    false
}
