//! The mutable globals of a program, which all its kernels share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::{Failure, Outcome};
use crate::Buffer;
use crate::threads::lock;

#[derive(Default)]
pub struct Globals {
    buffers: Mutex<HashMap<String, Arc<Buffer>>>,
    turn: Mutex<()>,
    holder: Mutex<Option<ThreadId>>,
}

impl Globals {
    /// The buffer of the global with this name and size, which `initialise` makes the first time.
    pub fn buffer<E>(
        &self,
        name: &str,
        bytes: usize,
        initialise: impl FnOnce() -> Result<Buffer, E>,
    ) -> Result<Arc<Buffer>, E> {
        let mut buffers = lock(&self.buffers);
        if let Some(buffer) = buffers.get(name).filter(|buffer| buffer.len() == bytes) {
            return Ok(Arc::clone(buffer));
        }
        let buffer = Arc::new(initialise()?);
        buffers.insert(name.into(), Arc::clone(&buffer));
        Ok(buffer)
    }

    /// Runs a call that may use the globals, while no other does. A call from one of its own host
    /// functions would wait for ever, so it is refused.
    pub fn take_turn<T>(&self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let this_thread = Some(thread::current().id());
        if *lock(&self.holder) == this_thread {
            let message = "a program with mutable globals was called from its own host function";
            return Err(Failure::of_call(message).into());
        }
        let _turn = lock(&self.turn);
        *lock(&self.holder) = this_thread;
        let outcome = call();
        *lock(&self.holder) = None;
        outcome
    }
}
