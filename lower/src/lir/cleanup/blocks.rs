//! Simplifies control flow: takes constant branches, orders the reachable blocks, replaces
//! parameters that always get the same value, and joins blocks that follow only each other.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::lir::{Block, Exit, Function, Value};

/// A parameter may become redundant only once another has; this many rounds find all that matter.
const ROUNDS: usize = 4;

/// The edges into each block: the source, and which of its edges.
pub type Incoming = SecondaryMap<Block, SmallVec<[(Block, u8); 2]>>;

pub fn simplify(func: &mut Function) {
    take_constant_branches(func);
    order(func);
    let incoming = incoming(func);
    let mut replaced = Replacements::default();
    for _ in 0..ROUNDS {
        if !replace_redundant_params(func, &incoming, &mut replaced) {
            break;
        }
    }
    replaced.apply(func);
    join(func, &incoming);
}

pub fn incoming(func: &Function) -> Incoming {
    let mut incoming = Incoming::with_capacity(func.blocks.len());
    for &block in &func.layout {
        for (index, edge) in func.blocks[block].exit.edges().iter().enumerate() {
            incoming[edge.to].push((block, index as u8));
        }
    }
    incoming
}

/// Drops the parameters that `keep` rejects, and their arguments.
pub fn retain_params(
    func: &mut Function,
    block: Block,
    incoming: &Incoming,
    keep: impl Fn(Value) -> bool,
) {
    if func.blocks[block].params.iter().all(|&param| keep(param)) {
        return;
    }
    let mut params = std::mem::take(&mut func.blocks[block].params);
    for &(from, index) in &incoming[block] {
        let mut kept = params.iter().map(|&param| keep(param));
        let edge = &mut func.blocks[from].exit.edges_mut()[usize::from(index)];
        edge.args.retain(|_| kept.next() == Some(true));
    }
    params.retain(|&mut param| keep(param));
    func.blocks[block].params = params;
}

fn take_constant_branches(func: &mut Function) {
    for &block in &func.layout {
        if let Exit::Branch(condition, edges) = &func.blocks[block].exit
            && let Some(bits) = func.constant(*condition)
        {
            func.blocks[block].exit = Exit::Jump(edges[usize::from(bits == 0)].clone());
        }
    }
}

/// Reverse postorder, as close to the order of building as that allows, which keeps the blocks of a
/// loop together. A cold block comes right after its branch, so that it prolongs no value's life.
fn order(func: &mut Function) {
    let mut rank = SecondaryMap::<Block, usize>::with_capacity(func.blocks.len());
    for (position, &block) in func.layout.iter().enumerate() {
        rank[block] = if func.blocks[block].cold { 0 } else { position };
    }
    let mut seen = EntitySet::with_capacity(func.blocks.len());
    let mut path = vec![func.entry()];
    seen.insert(func.entry());
    func.layout.clear();
    while let Some(&block) = path.last() {
        let successors = func.blocks[block].exit.edges().iter().map(|edge| edge.to);
        match successors.filter(|&to| !seen.contains(to)).max_by_key(|&to| rank[to]) {
            Some(latest) => {
                seen.insert(latest);
                path.push(latest);
            }
            None => func.layout.extend(path.pop()),
        }
    }
    func.layout.reverse();
}

fn replace_redundant_params(
    func: &mut Function,
    incoming: &Incoming,
    replaced: &mut Replacements,
) -> bool {
    let before = replaced.count;
    // Backwards, since an inner loop's parameter must go before the outer one can.
    for position in (1..func.layout.len()).rev() {
        let block = func.layout[position];
        for (index, &param) in func.blocks[block].params.iter().enumerate() {
            let mut args = (incoming[block].iter())
                .map(|&(from, edge)| func.blocks[from].exit.edges()[usize::from(edge)].args[index])
                .map(|arg| replaced.resolve(arg))
                .filter(|&arg| arg != param);
            if let Some(only) = args.next().filter(|&only| args.all(|arg| arg == only)) {
                replaced.by[param] = only.into();
                replaced.count += 1;
            }
        }
        retain_params(func, block, incoming, |param| replaced.by[param].is_none());
    }
    replaced.count > before
}

fn join(func: &mut Function, incoming: &Incoming) {
    for &block in &func.layout {
        while let Exit::Jump(edge) = &func.blocks[block].exit
            && incoming[edge.to].len() == 1
        {
            let to = edge.to;
            let next = std::mem::take(&mut func.blocks[to]);
            func.blocks[block].insts.extend(next.insts);
            func.blocks[block].exit = next.exit;
        }
    }
    func.layout.retain(|&block| !matches!(func.blocks[block].exit, Exit::Open));
}

#[derive(Default)]
struct Replacements {
    by: SecondaryMap<Value, PackedOption<Value>>,
    count: usize,
}

impl Replacements {
    fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(next) = self.by[last].expand() {
            last = next;
        }
        let mut link = value;
        while link != last {
            link = std::mem::replace(&mut self.by[link], last.into()).unwrap();
        }
        last
    }

    fn apply(&mut self, func: &mut Function) {
        if self.count == 0 {
            return;
        }
        let mut resolve = |value: &mut Value| *value = self.resolve(*value);
        func.insts.values_mut().flat_map(|inst| &mut inst.args).for_each(&mut resolve);
        for block in func.blocks.values_mut() {
            if let Exit::Branch(value, _) | Exit::Return(Some(value)) = &mut block.exit {
                resolve(value);
            }
            block.exit.edges_mut().iter_mut().flat_map(|e| &mut e.args).for_each(&mut resolve);
        }
    }
}
