//! What the registers and the spill slots are known to hold at one point of the code.

use std::rc::Rc;

use crate::x64::inst::Reg;

/// A value. Constants go by what they are, since any instruction that makes one will do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol {
    Virtual(Reg),
    Int(i64),
    Zeros,
    Pool(u32),
    Frame(i32),
    /// What the step with this index reads from memory.
    MemoryOperand(usize),
}

/// The low `bytes` of a location are those of `symbol`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub symbol: Symbol,
    pub bytes: usize,
}

/// A real register or a spill slot.
#[derive(Clone, Copy)]
pub struct Location(usize);

impl Location {
    pub fn register(real: Reg) -> Location {
        Location(real.index())
    }

    pub fn slot(index: usize) -> Location {
        Location(Reg::REAL + index)
    }
}

#[derive(Clone)]
pub struct State {
    /// By location. Most sets pass through a block unchanged, so states share them.
    facts: Vec<Rc<[Fact]>>,
}

impl State {
    pub fn new(slots: usize) -> State {
        State { facts: vec![Rc::default(); Reg::REAL + slots] }
    }

    pub fn holds(&self, location: Location, wanted: Fact) -> bool {
        known_bytes(&self.facts[location.0], wanted.symbol) >= wanted.bytes
    }

    pub fn set(&mut self, location: Location, fact: Fact) {
        self.facts[location.0] = Rc::new([fact]);
    }

    pub fn clobber(&mut self, location: Location) {
        self.facts[location.0] = Rc::default();
    }

    pub fn copy(&mut self, from: Location, to: Location, bytes: usize) {
        let truncated = |fact: &Fact| Fact { bytes: fact.bytes.min(bytes), ..*fact };
        self.facts[to.0] = self.facts[from.0].iter().map(truncated).collect();
    }

    /// Replaces each fact by those that `replace` pushes for it.
    pub fn rewrite(&mut self, replace: impl Fn(Fact, &mut Vec<Fact>)) {
        let mut replacements = Vec::new();
        for facts in &mut self.facts {
            replacements.clear();
            for &fact in facts.iter() {
                replace(fact, &mut replacements);
            }
            if **facts != *replacements {
                *facts = Rc::from(&replacements[..]);
            }
        }
    }

    /// Keeps what is also true in `other`. Returns whether anything was lost.
    pub fn meet(&mut self, other: &State) -> bool {
        let mut has_changed = false;
        let mut common = Vec::new();
        for (ours, theirs) in self.facts.iter_mut().zip(&other.facts) {
            if Rc::ptr_eq(ours, theirs) {
                continue;
            }
            common.clear();
            for &Fact { symbol, bytes } in ours.iter() {
                let bytes = bytes.min(known_bytes(theirs, symbol));
                if bytes > 0 {
                    common.push(Fact { symbol, bytes });
                }
            }
            if **ours != *common {
                *ours = Rc::from(&common[..]);
                has_changed = true;
            }
        }
        has_changed
    }
}

fn known_bytes(facts: &[Fact], symbol: Symbol) -> usize {
    facts.iter().find(|fact| fact.symbol == symbol).map_or(0, |fact| fact.bytes)
}
