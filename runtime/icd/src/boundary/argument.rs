//! The types that the parameters of an entry point may have.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use crosscl_core::queue::{Enqueued, Order};
use crosscl_core::{Error, ErrorKind, Event, Result, ensure, error};
use smallvec::SmallVec;

use super::handle::{Object, Raw, Ref, give_handle};

pub trait Argument: Sized {
    /// The C parameter, or a tuple of several.
    type C;

    /// # Safety
    ///
    /// Each pointer must be null, or valid for all that the specification lets the call do with it.
    unsafe fn from_c(value: Self::C) -> Result<Self>;
}

macro_rules! passed_as_they_are {
    ($(impl$(<$($parameter:ident),+>)? for $plain:ty;)+) => {$(
        impl$(<$($parameter),+>)? Argument for $plain {
            type C = Self;

            #[inline]
            unsafe fn from_c(value: Self) -> Result<Self> {
                Ok(value)
            }
        }
    )+};
}

passed_as_they_are! {
    impl for i32;
    impl for u32;
    impl for u64;
    impl for usize;
    impl<T> for *const T;
    impl<T> for *mut T;
    impl<A> for Option<unsafe extern "C" fn(A)>;
    impl<A, B> for Option<unsafe extern "C" fn(A, B)>;
    impl<A, B, C> for Option<unsafe extern "C" fn(A, B, C)>;
    impl<A, B, C, D> for Option<unsafe extern "C" fn(A, B, C, D)>;
}

impl Argument for bool {
    type C = opencl_sys::cl_bool;

    unsafe fn from_c(value: Self::C) -> Result<Self> {
        Ok(value != 0)
    }
}

impl<T: Object> Argument for Ref<T> {
    type C = Raw;

    #[inline]
    unsafe fn from_c(handle: Raw) -> Result<Self> {
        // SAFETY: the contract is the same.
        unsafe { Ref::new(handle) }
    }
}

impl<T: Object> Argument for Option<Ref<T>> {
    type C = Raw;

    #[inline]
    unsafe fn from_c(handle: Raw) -> Result<Self> {
        // SAFETY: the contract is the same.
        let object = (!handle.is_null()).then(|| unsafe { Ref::new(handle) });
        object.transpose()
    }
}

/// A count and an array of handles. It is empty only if the array is null.
pub struct List<T>(SmallVec<[Arc<T>; 4]>);

impl<T: Object> Argument for List<T> {
    type C = (u32, *const Raw);

    #[inline]
    unsafe fn from_c((count, handles): Self::C) -> Result<Self> {
        ensure!(
            (count == 0) == handles.is_null(),
            InvalidValue,
            "the {} list at {handles:?} has {count} entries",
            T::NAME
        );
        let mut objects = SmallVec::new();
        for &handle in In(handles).slice(count as usize).unwrap_or_default() {
            // SAFETY: the application vouches for the handles.
            objects.push(Arc::clone(&*unsafe { Ref::new(handle) }?));
        }
        Ok(Self(objects))
    }
}

impl<T> std::ops::Deref for List<T> {
    type Target = [Arc<T>];

    fn deref(&self) -> &[Arc<T>] {
        &self.0
    }
}

/// The last three parameters of every `clEnqueue` call.
pub struct Events {
    after: List<Event>,
    event: Out<Raw>,
}

impl Argument for Events {
    type C = (u32, *const Raw, *mut Raw);

    #[inline]
    unsafe fn from_c((count, handles, event): Self::C) -> Result<Self> {
        // SAFETY: the contract is the same.
        let after = unsafe { List::from_c((count, handles)) }
            .map_err(|cause| Error::new(ErrorKind::InvalidWaitList, cause))?;
        let event = Out(event);
        Ok(Self { after, event })
    }
}

impl Events {
    /// Enqueues a command, and hands its event to the application if that wants it.
    #[inline]
    pub fn enqueue(
        &self,
        is_blocking: bool,
        enqueue: impl FnOnce(Order<'_>) -> Enqueued,
    ) -> Result<()> {
        let order = Order {
            after: &self.after,
            wants_event: !self.event.is_null(),
            is_blocking,
        };
        if let Some(event) = enqueue(order)? {
            self.event.write(give_handle(event));
        }
        Ok(())
    }
}

/// A pointer to values that the application passes in, or null.
pub struct In<T>(*const T);

impl<T> Copy for In<T> {}

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Argument for In<T> {
    type C = *const T;

    unsafe fn from_c(pointer: *const T) -> Result<Self> {
        Ok(Self(pointer))
    }
}

impl<T> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// What a `void` pointer points to is stated by another argument.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl<T: Copy> In<T> {
    /// The value, which need not be aligned.
    pub fn read(self) -> Option<T> {
        // SAFETY: the application vouches for the pointer.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// `length` must be the one that the specification gives the array.
    pub fn slice<'a>(self, length: usize) -> Option<&'a [T]> {
        // SAFETY: the application vouches for the pointer, until the call returns.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    /// Like [`In::slice`], for an array that must be there.
    pub fn required<'a>(self, length: usize, name: &str) -> Result<&'a [T]> {
        (self.slice(length)).ok_or_else(|| error!(InvalidValue, "{name} is null"))
    }

    /// The values from here on, of which the caller must stop reading at the terminator.
    pub fn values(self) -> impl Iterator<Item = T> {
        (0..).map_while(move |index| {
            // SAFETY: the application vouches for the list up to its terminator.
            (!self.is_null()).then(|| unsafe { self.0.add(index).read() })
        })
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of keys and values with its terminating 0, or nothing if the pointer is null.
    pub fn property_list(self) -> Vec<T> {
        let mut values = self.values();
        let mut list = Vec::new();
        while let Some(key) = values.next() {
            list.push(key);
            if key == T::default() {
                break;
            }
            list.extend(values.next());
        }
        list
    }
}

impl In<c_char> {
    pub fn string<'a>(self) -> Option<&'a CStr> {
        // SAFETY: the application vouches for the string, until the call returns.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn text(self) -> Option<String> {
        Some(self.string()?.to_string_lossy().into_owned())
    }
}

/// A pointer to where the application wants results, or null.
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T> Argument for Out<T> {
    type C = *mut T;

    unsafe fn from_c(pointer: *mut T) -> Result<Self> {
        Ok(Self(pointer))
    }
}

impl Out<c_void> {
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }
}

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Does nothing if the pointer is null.
    pub fn write(self, value: T) {
        self.write_all([value]);
    }

    /// There must be no more values than the specification gives the array room for.
    pub fn write_all(self, values: impl IntoIterator<Item = T>) {
        if self.is_null() {
            return;
        }
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: the application vouches for the pointer.
            unsafe { self.0.add(index).write(value) };
        }
    }
}

impl<T> Out<*const T> {
    /// An array of pointers, which C's headers do not mark as constant although it is only read.
    pub fn pointers(self, length: usize, name: &str) -> Result<Vec<In<T>>> {
        let pointers = In(self.0.cast_const()).required(length, name)?;
        Ok(pointers.iter().map(|&pointer| In(pointer)).collect())
    }
}

impl Out<Raw> {
    /// Gives the application new objects, if it has passed an array, which must have room for them.
    pub fn give_all<T: Object>(self, capacity: u32, objects: Vec<Arc<T>>) -> Result<()> {
        let count = objects.len();
        ensure!(
            self.is_null() || count <= capacity as usize,
            InvalidValue,
            "there is room for {capacity} handles, not {count}"
        );
        self.write_all(objects.into_iter().map(give_handle));
        Ok(())
    }
}

/// A pointer that is only ever handed back to the application, on any thread.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl Argument for UserData {
    type C = *mut c_void;

    unsafe fn from_c(pointer: *mut c_void) -> Result<Self> {
        Ok(Self::new(pointer))
    }
}

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer as usize)
    }

    pub fn pointer(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    /// Refuses data that no callback will receive.
    pub fn check_wanted(self, has_callback: bool) -> Result<()> {
        ensure!(
            has_callback || self.0 == 0,
            InvalidValue,
            "there is user data but no callback"
        );
        Ok(())
    }
}
