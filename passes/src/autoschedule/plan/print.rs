//! A plan as text: one node to a line, with its body indented.
//!
//! The loops of a nest are `d0`, `d1` and so on, and `n0` is the extent of `d0` if that is dynamic.

use std::fmt;
use std::rc::Rc;

use super::contraction::{Contraction, Direct, Heights, Instruction, MicroKernel, Packing, Side};
use super::{Grid, LoopPlan, Operator, Part, Plan, Rule, Size, Split, Temporary};
use crate::nest::Nest;
use crate::nest::vectorize::{Arrangement, ReadAhead, Tiling};

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer {
            plan: self,
            lines: Vec::new(),
            indent: 0,
            defined: Vec::new(),
            tile: String::new(),
        };
        let nest = &self.nests[0];
        if self.nests.len() == 1 {
            printer.line(describe(nest));
        }
        // One more for the loop over a copy's panels.
        let names: Vec<_> =
            nest.loops().map(|dim| format!("d{dim}")).chain(["panel".into()]).collect();
        printer.node(&self.root, &names);
        f.write_str(&printer.lines.join("\n"))
    }
}

struct Printer<'a> {
    plan: &'a Plan,
    lines: Vec<String>,
    indent: usize,
    /// The named rules that have been printed.
    defined: Vec<*const Rule>,
    /// The register tile of the enclosing contraction.
    tile: String,
}

impl Printer<'_> {
    fn line(&mut self, text: String) {
        self.lines.push(format!("{}{text}", "  ".repeat(self.indent)));
    }

    /// `names` has the name of each loop.
    fn node(&mut self, node: &LoopPlan, names: &[String]) {
        let mut temporaries = &[][..];
        let head = match node {
            LoopPlan::Sequence(steps) => {
                return steps.iter().for_each(|step| self.node(step, names));
            }
            LoopPlan::Select { part, loops, body } => {
                return self.select(*part, loops, body, names);
            }
            LoopPlan::Pack(packing) => return self.packing(packing, names),
            LoopPlan::Parallel { grid, temporaries: own, .. } => {
                temporaries = own;
                format!("parallel {}", self.grid(grid, names))
            }
            LoopPlan::Block { split, temporaries: own, .. } => {
                temporaries = own;
                format!("block {}", self.split(split, names))
            }
            LoopPlan::Alternating { split, .. } => {
                format!("block {}, back and forth", self.split(split, names))
            }
            LoopPlan::Compensated { split, .. } => {
                format!("compensate after {}", self.split(split, names))
            }
            LoopPlan::Chunks { grid, .. } => format!("reduce apart {}", self.grid(grid, names)),
            LoopPlan::Contraction { contraction, .. } => self.contraction(contraction, names),
            LoopPlan::Reuse { .. } => "keep the right factor for the next blocks of rows".into(),
            LoopPlan::MicroKernel(kernel) => self.micro_kernel(kernel),
            LoopPlan::Vector(tiling) => vector(tiling, names),
            LoopPlan::Tiny { extent, most, tiling, .. } => {
                format!("if {} <= {most}: {}; else", self.size(extent), vector(tiling, names))
            }
            LoopPlan::Scalar { reason, .. } => format!("scalar loops: {reason}"),
            LoopPlan::Disjoint { .. } => "unless buffers overlap".into(),
        };
        self.line(head);
        self.indent += 1;
        for temporary in temporaries {
            let text = self.temporary(temporary);
            self.line(text);
        }
        for child in node.children() {
            self.node(child, names);
        }
        self.indent -= 1;
    }

    fn select(&mut self, part: Part, loops: &[usize], body: &LoopPlan, names: &[String]) {
        let mut kept: Vec<_> =
            loops.iter().map(|&dim| names.get(dim).cloned().unwrap_or_default()).collect();
        let head = match part {
            Part::Nest(index) if self.plan.nests.len() > 1 => {
                kept = loops.iter().map(|dim| format!("d{dim}")).collect();
                describe(&self.plan.nests[index])
            }
            Part::Prologue(_) => "prologue".into(),
            Part::Epilogue => "epilogue".into(),
            Part::Nest(_) | Part::Main => return self.node(body, &kept),
        };
        self.under(head, body, &kept);
    }

    fn under(&mut self, head: String, body: &LoopPlan, names: &[String]) {
        self.line(head);
        self.indent += 1;
        self.node(body, names);
        self.indent -= 1;
    }

    fn packing(&mut self, packing: &Packing, names: &[String]) {
        match packing {
            Packing::Left { rows, clearing } => {
                self.under("pack left".into(), rows, names);
                if let Some(clearing) = clearing {
                    self.under("clear the rows past the last".into(), clearing, names);
                }
            }
            Packing::Widening => self.line("widen right".into()),
            Packing::Slab { copy, clearing } => {
                if let Some(clearing) = clearing {
                    self.under("clear the last panel".into(), clearing, names);
                }
                self.under("pack right as a slab".into(), copy, names);
            }
            Packing::Right { direct, full_panels, clearing, last_panel } => {
                match direct {
                    Some(Direct::Interleaved) => self.line("pack right, interleaving rows".into()),
                    Some(Direct::Transposed) => self.line("pack right, transposing words".into()),
                    None => {}
                }
                let copies = [
                    ("pack right", full_panels),
                    ("clear the last panel", clearing),
                    ("pack the last panel", last_panel),
                ];
                for (head, copy) in copies {
                    if let Some(copy) = copy {
                        self.under(head.into(), copy, names);
                    }
                }
            }
        }
    }

    fn contraction(&mut self, contraction: &Contraction, names: &[String]) -> String {
        let instruction = match contraction.instruction {
            Instruction::MultiplyThenAdd => "multiply and add",
            Instruction::Fma => "fma",
            Instruction::Dot(dots) if dots.kind.parts() == 2 => "pairs of i16",
            Instruction::Dot(_) => "quads of i8",
        };
        self.tile =
            format!("{}x{}, {instruction}", contraction.tile_rows, contraction.tile_columns);
        if contraction.left_lanes > 1 {
            self.tile += " by lane";
        }
        let column = [contraction.column];
        let columns = contraction.slab().map_or(&column[..], |slab| &slab.columns);
        let mut text = format!(
            "contraction of rows {}, columns {}, depth {}",
            list(&contraction.rows, names, " "),
            list(columns, names, " "),
            list(&[&contraction.sweeps[..], &contraction.depth].concat(), names, " "),
        );
        if contraction.weights().is_some() {
            text += ", right packed at compile time";
        }
        for (side, sums) in [(Side::Left, ", row sums"), (Side::Right, ", column sums")] {
            if contraction.dots().is_some_and(|dots| dots.needs_sums(side)) {
                text += sums;
            }
        }
        if let Some(padding) = &contraction.padding {
            let taps: Vec<_> = padding.windows.iter().map(|window| window.tap).collect();
            text += &format!(", edges skip the padding along {}", list(&taps, names, " "));
        }
        if let Some(long) = &contraction.long {
            text += &format!(", compensated past {} terms", long.limit);
        }
        text
    }

    fn micro_kernel(&self, kernel: &MicroKernel) -> String {
        let mut text = format!("micro-kernel {}, unroll {}", self.tile, kernel.unroll);
        match kernel.heights {
            Heights::Full | Heights::Aligned => {}
            Heights::LowerFrom(row) => text += &format!(", lower tiles from row {row}"),
            Heights::Balanced => text += ", lower tiles as needed",
        }
        let features = [
            (!kernel.starts_whole, ", prologue by rows"),
            (!kernel.finishes_whole, ", epilogue by rows"),
            (kernel.prefetch.is_some(), ", prefetch"),
            (kernel.prefetches_output, ", prefetch the output"),
            (kernel.mask.is_some(), ", skip masked tiles"),
        ];
        text.extend(features.into_iter().filter_map(|(applies, what)| applies.then_some(what)));
        text
    }

    fn temporary(&mut self, temporary: &Temporary) -> String {
        match temporary {
            Temporary::Shrunk { rows, .. } => {
                let outer = rows[..rows.len() - 1].iter().take_while(|row| row.1 == Size::ONE);
                let sizes: Vec<_> = rows[outer.count()..].iter().map(|r| self.size(&r.1)).collect();
                format!("buffer of {} rows", sizes.join(" x "))
            }
            Temporary::Packed { side, sizes } => {
                let sizes: Vec<_> = sizes.iter().map(|size| self.size(size)).collect();
                let side = if *side == Side::Left { "left" } else { "right" };
                format!("buffer for the {side} factor, {}", sizes.join(" x "))
            }
            Temporary::PartialSums { .. } => "buffer for partial sums".into(),
        }
    }

    fn grid(&mut self, grid: &Grid, names: &[String]) -> String {
        let mut parts: Vec<_> = grid.splits.iter().map(|split| self.split(split, names)).collect();
        if let Some(tasks) = &grid.tasks {
            parts.push(format!("threads {}", self.size(tasks)));
        }
        parts.join(", ")
    }

    fn split(&mut self, split: &Split, names: &[String]) -> String {
        format!("{} by {}", list(&split.axis, names, "*"), self.size(&split.size))
    }

    /// A rule that is named for the first time gets a line of its own.
    fn size(&mut self, size: &Size) -> String {
        let rule = match size {
            Size::Fixed(size) => return size.to_string(),
            Size::Rule(rule) => rule,
        };
        match &**rule {
            Rule::Extent(value) => {
                let mut extents =
                    self.plan.nests.iter().flat_map(|nest| nest.extents.iter().enumerate());
                let dim = extents.find(|(_, extent)| extent.as_value() == Some(*value));
                dim.map_or("?".into(), |(dim, _)| format!("n{dim}"))
            }
            Rule::Named(name, size) => {
                if !self.defined.contains(&Rc::as_ptr(rule)) {
                    self.defined.push(Rc::as_ptr(rule));
                    let definition = self.size(size);
                    self.line(format!("let {name} = {definition}"));
                }
                (*name).into()
            }
            Rule::Binary(operator, a, b) => {
                let [a, b] = [a, b].map(|side| self.size(side));
                match operator {
                    Operator::Add => format!("({a} + {b})"),
                    Operator::Mul => format!("({a} * {b})"),
                    Operator::Div => format!("({a} / {b})"),
                    Operator::DivCeil => format!("ceil({a} / {b})"),
                    Operator::Min => format!("min({a}, {b})"),
                    Operator::Max => format!("max({a}, {b})"),
                }
            }
        }
    }
}

fn describe(nest: &Nest) -> String {
    let mut parts = Vec::new();
    for dim in nest.loops() {
        let kind = if nest.is_reduction(dim) { "reduce " } else { "" };
        let extent = nest.extents[dim].in_type();
        let extent = if extent < 0 { format!("n{dim}") } else { extent.to_string() };
        parts.push(format!("{kind}d{dim} < {extent}"));
    }
    if parts.is_empty() {
        parts.push("of one point".into());
    }
    if !nest.prologues.is_empty() {
        parts.push("prologue".into());
    }
    if nest.epilogue.is_some() {
        parts.push("epilogue".into());
    }
    format!("nest {}", parts.join(", "))
}

fn vector(tiling: &Tiling, names: &[String]) -> String {
    let mut loops = Vec::new();
    for &dim in &tiling.order {
        loops.push(match tiling.strips.iter().find(|strip| strip.dim == dim) {
            Some(strip) => format!("{} by {}", names[dim], strip.width),
            None => names[dim].clone(),
        });
    }
    loops.extend(tiling.slides.then(|| "sliding".into()));
    loops.extend(tiling.prefetch.map(|steps| format!("prefetch the output {steps} ahead")));
    if let Some(ReadAhead { dim, steps, .. }) = tiling.read_ahead {
        loops.push(format!("prefetch {} + {steps}", names[dim]));
    }
    let kind = match tiling.arrangement {
        _ if tiling.strips.is_empty() => "scalar",
        Arrangement::Strided => "vector",
        Arrangement::Planar => "planar vector",
        Arrangement::Flat => "flat vector",
    };
    format!("{kind} {}", loops.join(", ")).trim_end().into()
}

fn list(loops: &[usize], names: &[String], separator: &str) -> String {
    loops.iter().map(|&dim| &*names[dim]).collect::<Vec<_>>().join(separator)
}
