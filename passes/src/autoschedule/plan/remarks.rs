//! What `explain` says of a plan.

use veclift_ir::{Module, Remark, Rewriter};

use super::contraction::{Contraction, RightSource};
use super::{LoopPlan, Part, Plan};
use crate::Options;
use crate::nest::Nest;
use crate::nest::extremum::Extremum;
use crate::nest::vectorize::{Arrangement, RunningTotal, Tiling};

impl Plan {
    pub fn remark(&self, rw: &Rewriter, options: &Options) {
        let nest = &self.nests[0];
        let loops: Vec<_> = nest.loops().collect();
        self.remark_on(rw, &self.root, nest, &loops, options);
        rw.remark(|| Remark::applied("plan", nest.main.span, self.to_string()));
    }

    /// `loops` has the number in `nest` of each loop that `node` names.
    fn remark_on(
        &self,
        rw: &Rewriter,
        node: &LoopPlan,
        nest: &Nest,
        loops: &[usize],
        options: &Options,
    ) {
        match node {
            LoopPlan::Select { part: Part::Prologue(_) | Part::Epilogue, .. } => return,
            LoopPlan::Select { part: Part::Nest(index), loops, body } => {
                return self.remark_on(rw, body, &self.nests[*index], loops, options);
            }
            LoopPlan::Contraction { contraction, .. } => {
                return rw.remark(|| on_contraction(nest, contraction));
            }
            LoopPlan::Vector(tiling) if options.vectorize => {
                rw.remark(|| on_tiling(rw, nest, loops, tiling))
            }
            LoopPlan::Scalar { reason, .. } => rw.remark(|| nest.remark_scalar(reason)),
            LoopPlan::Block { split, body, .. } if self.nests.len() > 1 && selects_nests(body) => {
                rw.remark(|| self.on_rows(split.size.fixed().unwrap_or(1)));
            }
            _ => {}
        }
        for child in node.children() {
            self.remark_on(rw, child, nest, loops, options);
        }
    }

    fn on_rows(&self, rows: i64) -> Remark {
        let message =
            format!("fused {} kernels, which run on {rows} rows at a time", self.nests.len());
        on_fusion(self.nests.iter(), &message)
    }
}

/// A remark at the first of some nests that run together, with a note at each of the others.
pub fn on_fusion<'a>(mut nests: impl Iterator<Item = &'a Nest>, message: &str) -> Remark {
    let first = nests.next().expect("a nest");
    let mut remark = Remark::applied("fuse", first.main.span, message);
    for nest in nests {
        remark = remark.note(nest.main.span, "fused with it");
    }
    remark
}

fn selects_nests(node: &LoopPlan) -> bool {
    matches!(node.children(), [LoopPlan::Select { part: Part::Nest(_), .. }, _, ..])
}

fn on_tiling(module: &Module, nest: &Nest, loops: &[usize], tiling: &Tiling) -> Remark {
    let span = nest.main.span;
    let Some(lanes) = tiling.strips.last() else {
        return Remark::missed("vectorize", span, "runs as scalar code: no loop is worth lanes");
    };
    let widths: Vec<_> = tiling.strips.iter().map(|strip| strip.width.to_string()).collect();
    let how = if !nest.is_reduction(loops[lanes.dim]) {
        ""
    } else if nest.combining_kinds(module).is_some() {
        ", with one accumulator for each lane"
    } else if RunningTotal::of(module, nest).is_some() {
        ", with a running total along the lanes"
    } else if Extremum::of(module, &nest.main).is_some() {
        ", with the best key and its position in each lane"
    } else {
        ", of which those that change the result are repeated in scalar code"
    };
    let tiles = match tiling.arrangement {
        Arrangement::Strided => "tiles",
        Arrangement::Planar => "planar tiles",
        Arrangement::Flat => "flat tiles",
    };
    Remark::applied(
        "vectorize",
        span,
        format!("vectorized in {tiles} of {}{how}", widths.join("x")),
    )
}

fn on_contraction(nest: &Nest, contraction: &Contraction) -> Remark {
    let Contraction { tile_rows, tile_columns, .. } = contraction;
    let right = match contraction.right_source {
        RightSource::InPlace => "read in place",
        RightSource::Packed => "packed",
        RightSource::Slab(_) => "packed over several loops",
        RightSource::Constant(_) if contraction.right.ops.is_empty() => "packed at compile time",
        RightSource::Constant(_) => "packed at compile time and widened in registers",
        RightSource::Widened(_) => "packed at compile time and widened in blocks",
    };
    let left = if contraction.packs_left { "packed" } else { "read in place" };
    let message = format!(
        "vectorized as a contraction in tiles of {tile_rows}x{tile_columns}, with the factor along \
         the lanes {right} and the other {left}"
    );
    Remark::applied("vectorize", nest.main.span, message)
}
