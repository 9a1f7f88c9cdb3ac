//! Counts what the innermost loops execute, from Cranelift's listing of its machine code.

use std::ops::Range;

use cranelift_codegen::CompiledCode;
use rustc_hash::FxHashMap;

use crate::lir::flow::Loops;
use crate::lir::{Block, Function};
use crate::statistics::LoopStatistics;

/// The code must have been compiled with its listing.
pub fn count(func: &Function, code: &CompiledCode) -> Vec<LoopStatistics> {
    let mut loops = count_listed(code.vcode.as_deref().unwrap_or_default());
    // The listing has no source locations, but the code does: they name the blocks of `func`.
    let nests = Loops::new(func);
    let locations = code.buffer.get_srclocs_sorted().iter().map(|range| range.loc);
    let blocks = locations.filter(|at| !at.is_default()).map(|at| Block::from_u32(at.bits()));
    let hot = blocks.filter(|&block| !func.blocks[block].cold);
    let innermost = hot.filter_map(|block| nests.at(nests.position[block]));
    let mut headers: Vec<_> =
        innermost.filter(|l| l.is_innermost()).map(|l| func.layout[l.first]).collect();
    headers.dedup();
    if headers.len() == loops.len() {
        for (counts, header) in loops.iter_mut().zip(headers) {
            counts.source = func.blocks[header].loop_source;
        }
    }
    loops
}

fn count_listed(listing: &str) -> Vec<LoopStatistics> {
    let lines: Vec<_> = listing.lines().map(str::trim).collect();
    let mut labels = FxHashMap::default();
    let mut loops: Vec<Range<usize>> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(number) = line.strip_prefix("block").and_then(|rest| rest.strip_suffix(':')) {
            labels.insert(number, at);
        }
        let targets = line.split([' ', ',', ';']).filter_map(|word| word.strip_prefix("label"));
        for &start in targets.filter_map(|number| labels.get(number)) {
            // A cold block follows the return, and its jump back makes no loop.
            let is_loop = !lines[start..at].iter().any(|line| line.starts_with("ret"));
            if is_loop && loops.last().is_none_or(|inner| inner.end <= start) {
                loops.push(start..at + 1);
            }
        }
    }
    loops.into_iter().map(|range| count_lines(&lines[range])).collect()
}

fn count_lines(lines: &[&str]) -> LoopStatistics {
    let mut counts = LoopStatistics::default();
    for (mnemonic, operands) in lines.iter().filter_map(|line| line.split_once(' ')) {
        let is_any_of = |names: &[&str]| names.iter().any(|name| mnemonic.starts_with(name));
        if matches!(mnemonic, "jmp" | "b") {
            continue;
        }
        counts.instructions += 1;
        let is_fma = is_any_of(&["vfm", "vfnm", "fmla", "fmls", "fmadd", "fmsub"]);
        counts.fmas += usize::from(is_fma || is_any_of(&["vpdp", "sdot", "usdot"]));
        let is_memory = operands.contains("(%") || operands.contains(" [");
        if operands.contains("%rsp)") || operands.contains("[sp") {
            counts.spills += usize::from(!is_any_of(&["lea"]));
        } else if is_memory
            && (is_any_of(&["st"]) || operands.ends_with(')') && is_any_of(&["mov", "vmov"]))
        {
            counts.stores += 1;
        } else if is_memory {
            counts.loads += usize::from(!is_any_of(&["lea"]) && !operands.contains("const"));
        } else if matches!(mnemonic, "mov" | "movq" | "movdqa" | "vmovdqa" | "movaps" | "vmovaps") {
            counts.moves += usize::from(!operands.contains(['$', '#', '[']));
        }
    }
    counts
}
