//! Charges each generated loop nest to the source op that has the most instructions in it.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{Module, Op, OpId, Rewriter, Span, Target, Type, cost};

/// Which source op the code with a span belongs to.
pub struct Owners {
    /// For each op in the body of a structured op, that op.
    outer: FxHashMap<Span, Span>,
    /// The loops and branches that the program wrote itself, which keep their time.
    control: FxHashSet<Span>,
}

type Weights = IndexMap<Span, f64>;

impl Owners {
    pub fn new(source: &Module) -> Owners {
        let mut owners = Owners { outer: FxHashMap::default(), control: FxHashSet::default() };
        source.walk(source.root(), &mut |op| {
            if let Some(owner) = source.enclosing::<Structured>(op) {
                owners.outer.insert(source.span(op), source.span(owner));
            } else if matches!(source.op(op), Op::For(_) | Op::While(_) | Op::Forall(_) | Op::If(_))
            {
                owners.control.insert(source.span(op));
            }
        });
        owners
    }

    pub fn of(&self, span: Span) -> Span {
        self.outer.get(&span).copied().unwrap_or(span)
    }

    /// Gives the nests in `op` the spans of their heaviest ops, and returns what one run of it takes.
    pub fn charge(&self, rw: &mut Rewriter, op: OpId, target: &Target) -> Weights {
        let own = instructions(rw, op, target.vector_bytes()) as f64;
        let mut weights = Weights::from([(self.of(rw.span(op)), own)]);
        let trips = cost::trips(rw, op) as f64;
        for child in rw.children(op).collect::<Vec<_>>() {
            for (span, weight) in self.charge(rw, child, target) {
                *weights.entry(span).or_default() += trips * weight;
            }
        }
        if rw.symbol_name(op).is_none() && !self.control.contains(&rw.span(op)) && weights.len() > 1
        {
            let heaviest = weights.iter().max_by(|a, b| a.1.total_cmp(b.1)).expect("several ops");
            rw.relocate(op, *heaviest.0);
        }
        weights
    }
}

/// Roughly how many instructions `op` takes for all its registers, without those of its regions.
pub fn instructions(module: &Module, op: OpId, vector_bytes: usize) -> i64 {
    let types = module.results(op).iter().chain(module.operands(op)).map(|&it| module.ty(it));
    let vectors = types.filter_map(Type::as_vector);
    let registers = vectors.map(|vector| vector.bytes().div_ceil(vector_bytes)).max();
    cost::instructions(module, op) * registers.unwrap_or(1) as i64
}

#[cfg(test)]
mod tests {
    use crate::{Jit, Result, Tensor};

    #[test]
    fn a_fused_nest_counts_as_its_heaviest_op() -> Result<()> {
        let text = "func.func @f(%x: tensor<100000xf32>) -> tensor<100000xf32> {
            %a = linalg.negf ins(%x : tensor<100000xf32>) outs(%x : tensor<100000xf32>) -> tensor<100000xf32>
            %b = linalg.map ins(%a : tensor<100000xf32>) outs(%a : tensor<100000xf32>) (%v: f32, %o: f32) {
              %e = math.erf %v : f32
              linalg.yield %e : f32
            }
            %c = arith.addf %b, %x : tensor<100000xf32>
            return %c : tensor<100000xf32>
          }";
        let x = vec![0.5f32; 100_000];
        for threads in [1, 2] {
            let kernel = Jit::new().threads(threads).compile(text)?.function("f")?;
            let costs = kernel.profile(|timed| timed.call::<Tensor>(&x).map(drop))?;
            let mut lines: Vec<_> = costs.iter().map(|(op, _)| op.line()).collect();
            lines.sort();
            assert_eq!(lines, [1, 3]);
        }
        Ok(())
    }
}
