//! What the functions of one program share: their ids, failure sites, globals and texts.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use veclift_ir::dialect::{func, memref};
use veclift_ir::{self as ir, Attribute, Diagnostic, Name, OpId, Result, Span};
use veclift_runtime::{Buffer, Globals};

use super::families::{self, Tracked};
use super::function::Lowering;
use super::value::{Lowered, element_bytes};
use super::{Data, External, Legalized, Site};
use crate::lir::{self, FuncId, Isa};

/// The most bytes of a global that is written out from one repeated element.
const MAX_SPLAT_BYTES: usize = 1 << 30;

pub struct Program<'m> {
    pub module: &'m ir::Module,
    pub isa: Isa,
    pub strict_fp: bool,
    pub values: SecondaryMap<ir::Value, Lowered>,
    pub tracked: Tracked,
    pub output: Legalized,
    /// The instructions of the finished functions, and the registers that all vectors list.
    pub instructions: usize,
    pub listed_registers: usize,
    symbols: FxHashMap<Name, OpId>,
    callees: FxHashMap<OpId, Callee>,
    pending: Vec<(OpId, FuncId)>,
    globals: FxHashMap<OpId, GlobalBuffer>,
    /// The mutable globals, which other entries of the same program use too.
    shared: &'m Globals,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Internal(FuncId),
    External(usize),
}

#[derive(Clone, Copy)]
pub struct GlobalBuffer {
    pub address: usize,
    pub bytes: usize,
    pub is_writable: bool,
}

impl<'m> Program<'m> {
    pub fn new(module: &'m ir::Module, isa: Isa, strict_fp: bool, shared: &'m Globals) -> Self {
        let output = Legalized {
            module: lir::Module::default(),
            entry: FuncId::from_u32(0),
            origins: SecondaryMap::new(),
            sites: Vec::new(),
            externals: Vec::new(),
            data: Data::default(),
        };
        Program {
            module,
            isa,
            strict_fp,
            values: SecondaryMap::new(),
            tracked: Tracked::default(),
            output,
            instructions: 0,
            listed_registers: 0,
            symbols: module.symbols(),
            callees: FxHashMap::default(),
            pending: Vec::new(),
            globals: FxHashMap::default(),
            shared,
        }
    }

    pub fn translate(mut self, entry: OpId) -> Result<Legalized> {
        self.values.resize(self.module.value_count());
        self.tracked = families::tracked(self.module, &self.symbols, entry);
        let Callee::Internal(id) = self.callee(entry) else {
            return Err(Diagnostic::new(self.module.span(entry), "the entry function has no body"));
        };
        self.output.entry = id;
        while let Some((function, id)) = self.pending.pop() {
            Lowering::function(&mut self, function, id)?;
        }
        Ok(self.output)
    }

    /// The function or global that the op `user` names.
    pub fn symbol(&self, name: &Name, user: OpId) -> Result<OpId> {
        let unknown =
            || Diagnostic::new(self.module.span(user), format!("`@{name}` is not defined"));
        self.symbols.get(name).copied().ok_or_else(unknown)
    }

    /// How to call `function`, which will be translated if it has a body.
    pub fn callee(&mut self, function: OpId) -> Callee {
        if let Some(&callee) = self.callees.get(&function) {
            return callee;
        }
        let span = self.module.span(function);
        let callee = if self.module.entry_block(function, 0).is_some() {
            let id = self.declare(span);
            self.pending.push((function, id));
            Callee::Internal(id)
        } else {
            let func::Func { name, ty, .. } = self.module.get(function).expect("a function");
            self.output.externals.push(External { name: name.clone(), ty: ty.clone(), span });
            Callee::External(self.output.externals.len() - 1)
        };
        self.callees.insert(function, callee);
        callee
    }

    pub fn declare(&mut self, origin: Span) -> FuncId {
        let id = self.output.module.declare();
        self.output.origins[id] = origin;
        id
    }

    /// The status that reports `message` at `span`.
    pub fn status(&mut self, span: Span, message: Name, values: usize) -> i64 {
        self.output.sites.push(Site { span, message, values });
        self.output.sites.len() as i64
    }

    /// The address of `text`, for as long as the code lives.
    pub fn text(&mut self, text: &Name) -> usize {
        self.output.data.texts.push(text.clone());
        text.as_ptr().expose_provenance()
    }

    pub fn global(&mut self, op: OpId) -> Result<GlobalBuffer> {
        if let Some(&buffer) = self.globals.get(&op) {
            return Ok(buffer);
        }
        let global: &memref::Global = self.module.get(op).expect("a global");
        let span = self.module.span(op);
        let fault = |what: &str| Diagnostic::new(span, format!("`@{}` {what}", global.name));
        let count = global.ty.element_count().and_then(|count| usize::try_from(count).ok());
        let bytes = count.and_then(|count| count.checked_mul(element_bytes(&global.ty)));
        let bytes = bytes.ok_or_else(|| fault("is too large"))?;
        let contents = match &global.initial {
            Some(Attribute::Dense(dense)) => Some(dense.bytes()),
            _ => None,
        };
        let data = &mut self.output.data;
        let address = match contents {
            Some(contents) if global.constant && contents.len() == bytes => {
                data.constants.push(contents.clone());
                contents.as_ptr().expose_provenance()
            }
            _ => {
                let fresh = || filled_buffer(bytes, contents).map_err(|what| fault(&what));
                let buffer = match global.constant {
                    true => Arc::new(fresh()?),
                    false => self.shared.buffer(&global.name, bytes, fresh)?,
                };
                let address = buffer.as_ptr().expose_provenance();
                data.buffers.push(buffer);
                address
            }
        };
        data.has_mutable_globals |= !global.constant;
        let buffer = GlobalBuffer { address, bytes, is_writable: !global.constant };
        self.globals.insert(op, buffer);
        Ok(buffer)
    }
}

/// A buffer of zeros, or of copies of `pattern`.
fn filled_buffer(bytes: usize, pattern: Option<&ir::Bytes>) -> Result<Buffer, String> {
    let pattern = pattern.filter(|pattern| pattern.iter().any(|&byte| byte != 0));
    if pattern.is_some_and(|pattern| pattern.len() < bytes) && bytes > MAX_SPLAT_BYTES {
        return Err(format!("repeats a value over more than the limit of {MAX_SPLAT_BYTES} bytes"));
    }
    let mut buffer = Buffer::zeroed(bytes)
        .ok_or_else(|| format!("needs {bytes} bytes, which cannot be allocated"))?;
    if let Some(pattern) = pattern {
        buffer
            .bytes_mut()
            .chunks_exact_mut(pattern.len())
            .for_each(|copy| copy.copy_from_slice(pattern));
    }
    Ok(buffer)
}
