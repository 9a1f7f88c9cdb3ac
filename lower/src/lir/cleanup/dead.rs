//! Removes instructions and block parameters that no effect depends on, by mark and sweep.

use cranelift_entity::SecondaryMap;

use super::blocks::{incoming, retain_params};
use crate::lir::{Effect, Function, Op, Value};

/// Returns how often each value is used.
pub fn remove(func: &mut Function) -> SecondaryMap<Value, u32> {
    let incoming = incoming(func);
    let mut owners = func.value_table((func.entry(), 0u32));
    let mut pending = Vec::new();
    for &block in &func.layout {
        let data = &func.blocks[block];
        (0..).zip(&data.params).for_each(|(index, &param)| owners[param] = (block, index));
        pending.extend(data.exit.operand());
        for inst in data.insts.iter().map(|&value| &func.insts[value]) {
            if inst.op.effect() == Effect::Writes {
                pending.extend_from_slice(&inst.args);
            }
        }
    }

    let mut uses = func.value_table(0);
    while let Some(value) = pending.pop() {
        uses[value] += 1;
        let inst = &func.insts[value];
        if uses[value] > 1 || inst.op.effect() == Effect::Writes {
            continue;
        }
        pending.extend_from_slice(&inst.args);
        if inst.op == Op::Param {
            let (block, index) = owners[value];
            pending.extend(incoming[block].iter().map(|&(from, edge)| {
                func.blocks[from].exit.edges()[usize::from(edge)].args[index as usize]
            }));
        }
    }

    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let is_live = |&v: &Value| uses[v] > 0 || func.insts[v].op.effect() == Effect::Writes;
        func.blocks[block].insts.retain(is_live);
        if position > 0 {
            retain_params(func, block, &incoming, |param| uses[param] > 0);
        }
    }
    uses
}
