//! Counts what the innermost loops execute.

use super::allocate::Allocated;
use super::inst::{Inst, Rm, Selected};
use super::opcodes::{self as op, Form};
use crate::lir::Function;
use crate::lir::flow::Loops;
use crate::statistics::LoopStatistics;

pub fn count(
    func: &Function,
    selected: &Selected,
    allocated: &Allocated,
    loops: &Loops,
) -> Vec<LoopStatistics> {
    let innermost = loops.all.iter().filter(|l| l.is_innermost());
    innermost
        .map(|inner| {
            let source = func.blocks[func.layout[inner.first]].loop_source;
            let mut counts = LoopStatistics { source, ..LoopStatistics::default() };
            let is_counted =
                |&at: &usize| (inner.first..=inner.last).contains(&at) && !selected.blocks[at].cold;
            for block in (inner.first..=inner.last).filter(is_counted) {
                let edges = &selected.blocks[block].edges;
                let staying = (0..edges.len()).filter(|&edge| is_counted(&edges[edge].to));
                let moves = staying.flat_map(|edge| allocated.moves(block, edge));
                allocated.body(block).iter().chain(moves).for_each(|inst| add(&mut counts, inst));
                counts.instructions += usize::from(edges.len() == 2);
            }
            counts
        })
        .collect()
}

fn add(counts: &mut LoopStatistics, inst: &Inst) {
    let is_any_of = |ops: &[op::Opcode]| ops.iter().any(|op| inst.op.is_variant_of(*op));
    counts.instructions += 1;
    counts.fmas +=
        usize::from(inst.op.form == Form::Fma || is_any_of(&[op::VPDPBUSD, op::VPDPWSSD]));
    let is_store = inst.op.form == Form::StoreFirst
        || is_any_of(&[
            op::VMOVUPS_STORE,
            op::VMOVSS_STORE,
            op::VMOVSD_STORE,
            op::VMASKMOVPS_STORE,
            op::VMOVDQU8_STORE,
            op::VMOVDQU32_STORE,
        ])
        || is_any_of(&[op::MOV_STORE, op::MOV_STORE8, op::MOV_STORE16, op::MOV_STORE_IMM]);
    match inst.rm {
        Rm::Spill(_) => counts.spills += 1,
        Rm::Memory { .. } if is_store => counts.stores += 1,
        Rm::Memory { .. } if !is_any_of(&[op::LEA, op::PREFETCHT0, op::PREFETCHT1]) => {
            counts.loads += 1
        }
        Rm::Reg(_) if is_any_of(&[op::MOV, op::VMOVUPS]) => counts.moves += 1,
        _ => {}
    }
}
