//! Moves each `bufferization.to_tensor` to where its tensor is read.
//!
//! In MLIR's text the tensor is a window on the buffer: an op that uses it sees every write before
//! that op, and torch-mlir relies on this. For the interpreter and for every pass a tensor is a
//! value, and `to_tensor` takes a snapshot. The two agree once no write lies between it and a use.
//!
//! ```text
//! %t = to_tensor %m            scf.for ... { memref.store %x, %m[%i] }
//! scf.for ... { store }   =>   %t = to_tensor %m
//! return %t                    return %t
//! ```
//!
//! Slices, casts and reshapes of the tensor are windows too, and are taken again with it. A
//! snapshot too many changes no result, and bufferization copies only those that a write outlives.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use veclift_ir::dialect::bufferization::{ToBuffer, ToTensor};
use veclift_ir::dialect::func::Call;
use veclift_ir::*;

use super::timeline::runs_once;
use super::views::always_fits;
use crate::analysis::{Aliases, Origin, root_of};
use crate::build::cast_to;

/// Marks a `to_tensor` that is a snapshot although a write follows. Passes may move its users below
/// that write, and what they print must mean the same when it is read again.
const SNAPSHOT: &str = "veclift.snapshot";

/// Gives the `to_tensor` ops of a verified module the meaning that they have in MLIR.
pub fn place_snapshots(rw: &mut Rewriter) {
    let mut wrappers = rw.nested_of::<ToTensor>(rw.root());
    wrappers.retain(|&op| rw.attributes(op).get(SNAPSHOT).is_none());
    if wrappers.is_empty() {
        return;
    }
    wrappers.iter().for_each(|&wrapper| unwrap_buffers(rw, wrapper));
    let mut writes = Writes::new(rw);
    for wrapper in wrappers {
        let keys = writes.keys_that_reach(rw, rw.operands(wrapper)[0]);
        Placement { writes: &writes, keys, retaken: FxHashMap::default() }.run(rw, wrapper);
    }
}

/// The buffer of a window is the buffer that it is a window on.
fn unwrap_buffers(rw: &mut Rewriter, wrapper: OpId) {
    let buffer = rw.operands(wrapper)[0];
    let space = |ty: &Type| ty.as_memref().and_then(|memref| memref.space.clone());
    let users = rw.users(rw.result(wrapper)).filter(|&user| rw.is::<ToBuffer>(user));
    for user in users.collect::<Vec<_>>() {
        let ty = rw.ty(rw.result(user)).clone();
        if always_fits(rw.ty(buffer), &ty) && space(rw.ty(buffer)) == space(&ty) {
            let same = cast_to(rw.before(user), buffer, &ty);
            rw.replace(user, &[same]);
        }
    }
}

/// A set of buffers that a write may go to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// One that no other memref of its function leads to.
    Own(Value),
    /// The mutable globals, and what a caller may pass.
    Shared,
    /// Those whose origin is not known.
    Unknown,
    /// Every write is also filed here.
    All,
}

type Keys = SmallVec<[Key; 2]>;

/// Where the module writes to which buffers.
#[derive(Default)]
struct Writes {
    aliases: Aliases,
    called: FxHashSet<Name>,
    /// The ops that write, or hold an op that does.
    writers: FxHashSet<(Key, OpId)>,
    /// Those of each block, in order.
    in_block: FxHashMap<(Key, Block), Vec<OpId>>,
}

impl Writes {
    fn new(module: &Module) -> Self {
        let mut writes = Self::default();
        module.walk(module.root(), &mut |op| {
            writes.called.extend(module.get::<Call>(op).map(|call| call.callee.clone()));
        });
        module.walk(module.root(), &mut |op| writes.op(module, op));
        writes
    }

    fn op(&mut self, module: &Module, op: OpId) {
        let (mut written, mut keys) = (Values::new(), Keys::new());
        module.op(op).definition().effects(&mut |effect| match effect {
            Effect::Write(value) => written.push(value),
            Effect::Unknown => {
                written.extend_from_slice(module.operands(op));
                keys.push(Key::Shared);
            }
            _ => {}
        });
        for memref in written.into_iter().filter(|&value| module.ty(value).is_memref()) {
            keys.extend(self.keys_of(module, memref));
        }
        if !keys.is_empty() {
            keys.push(Key::All);
        }
        for key in keys {
            for writer in module.ancestors(op).take_while(|&op| self.writers.insert((key, op))) {
                if let Some(block) = module.block_of(writer) {
                    self.in_block.entry((key, block)).or_default().push(writer);
                }
            }
        }
    }

    fn keys_of(&mut self, module: &Module, memref: Value) -> Keys {
        let root = root_of(module, memref);
        if module.defined_by::<ToBuffer>(root).is_some() {
            return smallvec![Key::Own(root)];
        }
        let origins = self.aliases.origins(module, memref);
        let key = |origin| match origin {
            Origin::Local(buffer) => Some(Key::Own(buffer)),
            Origin::Argument(buffer) | Origin::Exclusive(buffer) => {
                Some(if self.is_from_rust(module, buffer) { Key::Own(buffer) } else { Key::Shared })
            }
            Origin::Global { constant, .. } => (!constant).then_some(Key::Shared),
            Origin::Unknown => Some(Key::Unknown),
        };
        origins.into_iter().filter_map(key).collect()
    }

    /// A written argument from Rust is exclusive.
    fn is_from_rust(&self, module: &Module, argument: Value) -> bool {
        let Def::Argument(block, _) = module.def(argument) else { return true };
        let name = module.owner(block).and_then(|function| module.symbol_name(function));
        name.is_some_and(|name| !self.called.contains(name))
    }

    /// The keys of the writes that may change what `memref` holds.
    fn keys_that_reach(&mut self, module: &Module, memref: Value) -> Keys {
        let mut keys = self.keys_of(module, memref);
        if keys.contains(&Key::Unknown) {
            return smallvec![Key::All];
        }
        if !keys.is_empty() {
            keys.push(Key::Unknown);
        }
        keys
    }
}

/// Where a snapshot is taken again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor {
    After(OpId),
    Start(Block),
}

/// The work on one `to_tensor`.
struct Placement<'a> {
    writes: &'a Writes,
    keys: Keys,
    retaken: FxHashMap<(OpId, Anchor), OpId>,
}

impl Placement<'_> {
    fn run(&mut self, rw: &mut Rewriter, wrapper: OpId) {
        let mut windows = vec![wrapper];
        let mut next = 0;
        while let Some(&window) = windows.get(next) {
            next += 1;
            let mut is_moved = false;
            for Use { op: user, position } in rw.uses(rw.result(window)).to_vec() {
                if matches!(rw.op(user), Op::TensorDim(_) | Op::TensorRank(_)) {
                    continue;
                }
                if let Some(anchor) = self.anchor(rw, window, user) {
                    let fresh = self.retake(rw, window, anchor);
                    rw.set_operand(user, position as usize, fresh);
                    is_moved = true;
                }
                windows.extend(is_window(rw, user).then_some(user));
            }
            if is_moved && window == wrapper && rw.is_dead(wrapper) {
                rw.erase(wrapper);
            }
        }
        if !rw.is_erased(wrapper) {
            self.mark_if_outlived(rw, wrapper);
        }
    }

    /// The place from which no write lies on the way to `user`, if one may lie after `window`.
    fn anchor(&self, module: &Module, window: OpId, user: OpId) -> Option<Anchor> {
        let home = module.block_of(window)?;
        for inner in module.ancestors(user) {
            let (block, parent) = (module.block_of(inner)?, module.parent(inner)?);
            let write = self.last_write(module, block, Some(inner));
            if block == home {
                return write.filter(|&write| module.is_before(window, write)).map(Anchor::After);
            }
            if !is_control_flow(module, parent) {
                continue;
            }
            if let Some(write) = write {
                return Some(Anchor::After(write));
            }
            if !runs_once(module, parent) && self.holds_write(parent) {
                return Some(Anchor::Start(block));
            }
            if module.owner(home) == Some(parent) {
                break;
            }
        }
        None
    }

    /// The last op of `block`, or the last before `end`, that may write.
    fn last_write(&self, module: &Module, block: Block, end: Option<OpId>) -> Option<OpId> {
        let is_early = |&op: &OpId| end.is_none_or(|end| module.is_before(op, end));
        let lists = self.keys.iter().filter_map(|&key| self.writes.in_block.get(&(key, block)));
        let lasts = lists.filter_map(|list| list[..list.partition_point(is_early)].last().copied());
        lasts.reduce(|a, b| if module.is_before(a, b) { b } else { a })
    }

    fn holds_write(&self, op: OpId) -> bool {
        self.keys.iter().any(|&key| self.writes.writers.contains(&(key, op)))
    }

    /// The result of a copy at `anchor` of the ops from the `to_tensor` to `window`.
    fn retake(&mut self, rw: &mut Rewriter, window: OpId, anchor: Anchor) -> Value {
        let mut missing = Vec::new();
        let mut link = Some(window);
        while let Some(op) = link.filter(|&op| !self.retaken.contains_key(&(op, anchor))) {
            missing.push(op);
            link = rw.defining_op(rw.operands(op)[0]).filter(|_| !rw.is::<ToTensor>(op));
        }
        let mut source = link.map(|op| self.retaken[&(op, anchor)]);
        for op in missing.into_iter().rev() {
            let mut map = ValueMap::default();
            match (source, anchor) {
                (Some(source), _) => {
                    map.insert(rw.operands(op)[0], rw.result(source));
                    rw.after(source)
                }
                (None, Anchor::After(write)) => rw.after(write),
                (None, Anchor::Start(block)) => rw.at_start(block),
            };
            let copy = rw.clone_op(op, &mut map);
            if source.is_none() {
                self.mark_if_outlived(rw, copy);
            }
            self.retaken.insert((op, anchor), copy);
            source = Some(copy);
        }
        rw.result(self.retaken[&(window, anchor)])
    }

    fn mark_if_outlived(&self, rw: &mut Rewriter, wrapper: OpId) {
        let block = rw.block_at(Cursor::Before(wrapper));
        let last = self.last_write(rw, block, None);
        let branches_on = !rw.successors(block).is_empty();
        if last.is_some_and(|write| rw.is_before(wrapper, write))
            || branches_on && rw.parent(wrapper).is_some_and(|parent| self.holds_write(parent))
        {
            rw.attributes_mut(wrapper).set(SNAPSHOT, Attribute::Unit);
        }
    }
}

fn is_window(module: &Module, op: OpId) -> bool {
    use Op::*;
    matches!(
        module.op(op),
        ExtractSlice(_) | TensorCast(_) | TensorCollapseShape(_) | TensorExpandShape(_)
    )
}

/// Whether the op's regions are statements. Any other op reads its tensors as it starts.
fn is_control_flow(module: &Module, op: OpId) -> bool {
    use Op::*;
    let is_loop = matches!(
        module.op(op),
        For(_) | While(_) | Forall(_) | Parallel(_) | AffineFor(_) | AffineParallel(_)
    );
    let is_branch = matches!(module.op(op), If(_) | IndexSwitch(_) | AffineIf(_));
    is_loop || is_branch || matches!(module.op(op), ExecuteRegion(_) | AllocaScope(_) | Func(_))
}
