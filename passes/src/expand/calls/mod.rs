//! Leaves the entry and what it reaches, in as few functions as is worthwhile.

mod exclusive;
mod inline;

use veclift_ir::{OpId, Rewriter};

use crate::analysis::CallGraph;

/// Erases the functions and globals that `entry` cannot reach.
fn prune(rw: &mut Rewriter, entry: OpId) {
    let graph = CallGraph::new(rw, entry);
    let symbols = rw.children(graph.holder).filter(|&op| rw.symbol_name(op).is_some());
    for op in symbols.filter(|&op| !graph.reaches(op)).collect::<Vec<_>>() {
        rw.erase(op);
    }
}

/// Inlines what `entry` calls, prunes, and marks the arguments that are exclusive.
pub fn inline(rw: &mut Rewriter, entry: OpId) {
    let mut graph = CallGraph::new(rw, entry);
    // An op that stands directly in the module never runs.
    let loose = rw.children(graph.holder).filter(|&op| rw.symbol_name(op).is_none());
    loose.collect::<Vec<_>>().into_iter().rev().for_each(|op| rw.erase(op));
    if inline::inline_calls(rw, &graph) {
        prune(rw, entry);
        graph = CallGraph::new(rw, entry);
    }
    exclusive::mark(rw, &graph);
}
