//! Embedded PTX, and the traits that find it from a kernel's type.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use warpfold_abi::kernel::Kernel;
use warpfold_abi::table;

/// One kernel's PTX.
pub struct Image {
    name: &'static str,
    ptx: &'static str,
    id: OnceLock<usize>,
}

impl Image {
    /// Both strings end in their only NUL.
    pub const fn new(name: &'static str, ptx: &'static str) -> Self {
        Self { name, ptx, id: OnceLock::new() }
    }

    pub(super) fn name(&self) -> &CStr {
        CStr::from_bytes_until_nul(self.name.as_bytes()).unwrap_or_default()
    }

    pub(super) fn ptx(&self) -> &CStr {
        CStr::from_bytes_until_nul(self.ptx.as_bytes()).unwrap_or_default()
    }

    /// A small number that no other image has, which indexes a queue's kernels.
    pub(super) fn id(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        *self.id.get_or_init(|| NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Implemented for the owner of `K`'s operator and the owner of its input. One of them is a type of
/// the crate that built `K`, which is what the orphan rule asks.
///
/// # Safety
/// The image is `K`, compiled from the same sources.
#[diagnostic::on_unimplemented(
    message = "no kernel is built for this combination of primitive, operator and types",
    note = "the kernel would be `{K}`",
    note = "docs/primitives.md lists what is built in, and `warpfold::kernels!` builds kernels for your own operators and maps"
)]
pub unsafe trait Provides<K, InputOwner> {
    /// The kernel's PTX.
    fn image() -> &'static Image;
}

/// A kernel that is built in, or that [`kernels!`](crate::kernels) has built.
pub trait Built: Kernel + sealed::Sealed {
    #[doc(hidden)]
    fn image() -> &'static Image;
}

impl<K: Kernel<FoldOwner: Provides<K, K::InputOwner>>> Built for K {
    fn image() -> &'static Image {
        K::FoldOwner::image()
    }
}

mod sealed {
    use super::{Kernel, Provides};

    pub trait Sealed {}
    impl<K: Kernel<FoldOwner: Provides<K, K::InputOwner>>> Sealed for K {}
}

macro_rules! built_in {
    ($name:expr, $kernel:ty) => {
        crate::__provide!($name, $kernel, concat!(env!("BUILTIN_PTX_DIR"), "/", $name, ".ptx"));
    };
}

table!(all, built_in);
