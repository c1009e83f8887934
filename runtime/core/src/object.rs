//! What all OpenCL objects have in common.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;

/// The start of every object. It belongs to the API layer, which makes an object's address its
/// handle, so that a handle stays the same for as long as anything keeps the object alive.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Header {
    pub dispatch: AtomicUsize,
    /// Says what type of object this is. It is 0 once the object is gone.
    pub tag: AtomicU32,
    /// The application's references, without those that objects hold on each other.
    pub references: AtomicU32,
}

impl Drop for Header {
    fn drop(&mut self) {
        self.tag.store(0, Ordering::Relaxed);
    }
}

/// Functions to call, last first, when an object is destroyed.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(destructor));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        while let Some(destructor) = self.0.get_mut().pop() {
            destructor();
        }
    }
}
