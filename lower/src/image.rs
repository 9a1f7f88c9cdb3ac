//! Machine code that is not yet in executable memory, and its linking.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use veclift_runtime::StackNeed;

use crate::lir::FuncId;

/// Enough for every loop and every constant in a function.
pub const FUNCTION_ALIGNMENT: usize = 64;

/// One compiled function.
pub struct Object {
    /// The instructions, then any constants.
    pub bytes: Vec<u8>,
    pub code_bytes: usize,
    pub relocations: Vec<Relocation>,
    /// A bound on its own use of the stack.
    pub frame_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub at: usize,
    pub kind: RelocationKind,
    pub target: Symbol,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub enum RelocationKind {
    /// The distance from the field, in 32 bits.
    Relative32,
    /// The offset in an AArch64 `bl`.
    Branch26,
    Absolute64,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Function(FuncId),
    Address(usize),
}

impl Relocation {
    pub fn to_function(at: usize, kind: RelocationKind, function: FuncId, addend: i64) -> Self {
        Relocation { at, kind, target: Symbol::Function(function), addend }
    }
}

/// The functions of a module, one after the other.
pub struct Image {
    objects: PrimaryMap<FuncId, Object>,
    starts: PrimaryMap<FuncId, usize>,
    pub bytes: usize,
}

impl Image {
    /// The farthest that a call reaches on AArch64.
    pub const MAX_BYTES: usize = 128 << 20;

    pub fn new(objects: PrimaryMap<FuncId, Object>) -> Image {
        let (mut starts, mut bytes) = (PrimaryMap::new(), 0usize);
        for object in objects.values() {
            let start = bytes.next_multiple_of(FUNCTION_ALIGNMENT);
            starts.push(start);
            bytes = start + object.bytes.len();
        }
        Image { objects, starts, bytes }
    }

    /// Where a function's instructions lie.
    pub fn code(&self, function: FuncId) -> Range<usize> {
        self.starts[function]..self.starts[function] + self.objects[function].code_bytes
    }

    /// Writes the code into the memory in which it will run.
    pub fn link(&self, memory: &mut [u8]) {
        let base = memory.as_ptr() as i64;
        for (object, &start) in self.objects.values().zip(self.starts.values()) {
            memory[start..][..object.bytes.len()].copy_from_slice(&object.bytes);
            for relocation in &object.relocations {
                let target = relocation.addend
                    + match relocation.target {
                        Symbol::Function(function) => base + self.starts[function] as i64,
                        Symbol::Address(address) => address as i64,
                    };
                let at = start + relocation.at;
                let distance = target - (base + at as i64);
                let (bits, size) = match relocation.kind {
                    RelocationKind::Relative32 => (distance, 4),
                    RelocationKind::Branch26 => (distance >> 2 & 0x3FF_FFFF, 4),
                    RelocationKind::Absolute64 => (target, 8),
                };
                // A field is zero until it is relocated.
                let field = memory[at..at + size].iter_mut();
                field.zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
            }
        }
    }

    /// The stack that a call of `entry` needs: the deepest chain of frames, or with cycles among
    /// the calls the sum of all for each round.
    pub fn stack_need(&self, entry: FuncId) -> StackNeed {
        let callees = |function: FuncId| {
            self.objects[function].relocations.iter().filter_map(|it| match it.target {
                Symbol::Function(callee) => Some(callee),
                Symbol::Address(_) => None,
            })
        };
        let mut depths: PrimaryMap<FuncId, Option<usize>> =
            self.objects.keys().map(|_| None).collect();
        let mut path = vec![(entry, callees(entry))];
        while let Some((function, unvisited)) = path.last_mut() {
            if let Some(callee) = unvisited.find(|&callee| depths[callee].is_none()) {
                if path.len() == self.objects.len() {
                    let frames = self.objects.values().map(|object| object.frame_bytes);
                    return StackNeed::recursive(frames.sum());
                }
                path.push((callee, callees(callee)));
            } else {
                let deepest = callees(*function).filter_map(|callee| depths[callee]).max();
                depths[*function] =
                    Some(self.objects[*function].frame_bytes + deepest.unwrap_or(0));
                path.pop();
            }
        }
        StackNeed::bounded(depths[entry].unwrap_or(0))
    }
}
