//! Prepares a function for either back end. Every step takes linear time, and none moves a load
//! out of a loop or past a store: that is the business of hoisting, on the IR.

mod addresses;
mod blocks;
mod dead;
mod polynomial;
mod pressure;
mod sink;

use cranelift_entity::SecondaryMap;

use super::flow::Loops;
use super::{Backend, Effect, Function, Isa, Value};

/// Afterwards the layout is in reverse postorder and holds no dead code.
pub fn clean_up(func: &mut Function, isa: Isa) {
    blocks::simplify(func);
    let loops = Loops::new(func);
    let mut homes = hoist_invariants(func, &loops, isa);
    addresses::choose_modes(func, &loops, &mut homes, isa);
    let uses = dead::remove(func);
    let mut sinker = sink::Sinker::new(func, &uses);
    let mut pressure = pressure::Pressure::new(func, &uses, isa.vector_registers);
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        sinker.sink(func, block);
        let loop_start = loops.at(position).map_or(0, |l| l.first);
        if pressure.relieve(func, block, |value| homes[value] as usize >= loop_start) {
            sinker.sink(func, block);
        }
    }
}

/// For each value, the position in the layout of the block that defines it. Constants have 0.
type Homes = SecondaryMap<Value, u32>;

/// Moves each pure instruction out of as many loops as its operands allow. None can trap.
fn hoist_invariants(func: &mut Function, loops: &Loops, isa: Isa) -> Homes {
    let mut homes = func.value_table(0);
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        func.blocks[block].params.iter().for_each(|&param| homes[param] = position as u32);
        let is_hot = loops.around[position].is_some() && !func.blocks[block].cold;
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&value| {
            let inst = &func.insts[value];
            let target = (is_hot && inst.op.effect() == Effect::Pure).then(|| {
                let defined = inst.args.iter().map(|&arg| homes[arg]).max().unwrap_or(0);
                hoisting_target(loops, position, defined, isa)
            });
            let home = target.flatten().unwrap_or(position);
            homes[value] = home as u32;
            if home != position {
                func.blocks[func.layout[home]].insts.push(value);
            }
            home == position
        });
        func.blocks[block].insts = insts;
    }
    homes
}

/// The earliest preheader around `position` that a value defined at `defined` reaches.
///
/// Cranelift's allocator spills in an inner loop when much is live across it, so for that back end
/// nothing leaves an outer loop.
fn hoisting_target(loops: &Loops, position: usize, defined: u32, isa: Isa) -> Option<usize> {
    let invariant_in = loops.nest(position).take_while(|l| l.first > defined as usize);
    let worth_leaving = invariant_in.filter(|l| l.is_innermost() || isa.backend == Backend::Wide);
    worth_leaving.filter_map(|l| l.preheader).last()
}
