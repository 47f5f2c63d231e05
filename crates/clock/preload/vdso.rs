//! The smallest ELF image in which the Go runtime finds a `clock_gettime`.

use std::ffi::CStr;
use std::mem::offset_of;

pub(crate) const SYMBOL: &CStr =
    if cfg!(target_arch = "x86_64") { c"__vdso_clock_gettime" } else { c"__kernel_clock_gettime" };

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_VERDEF: usize = 0x6fff_fffc;
const GLOBAL_FUNCTION: u8 = 0x12;
/// More than the size of either clock function's library.
const CODE_MARGIN: usize = 1 << 20;

#[derive(Default)]
#[repr(C)]
struct Image {
    header: Header,
    segments: [Segment; 2],
    dynamic: [[usize; 2]; 5],
    symbols: [Symbol; 2],
    hash: [u32; 5],
    /// One empty definition: Go insists on the table, and then takes the symbol as unversioned.
    versions: [u32; 5],
}

#[derive(Default)]
#[repr(C)]
struct Header {
    before_segments: [usize; 4],
    segments_at: usize,
    before_count: [usize; 2],
    segment_count: u16,
}

#[derive(Default)]
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    alignment: usize,
}

#[derive(Default)]
#[repr(C)]
struct Symbol {
    name: u32,
    info: u8,
    visibility: u8,
    section: u16,
    value: usize,
    size: usize,
}

/// The address of a lasting image that exports `function`.
///
/// Its one segment spans both `function` and the real vDSO function that it calls. On arm64, Go's signal handler must
/// recognise either as foreign code, because foreign code may reuse the register that holds the goroutine.
pub(crate) fn stand_in(function: usize, real_function: usize) -> usize {
    let image = Box::leak(Box::<Image>::default());
    let at = &raw const *image as usize;
    let base = function.min(real_function) - CODE_MARGIN;
    let from_base = |address: usize| address.wrapping_sub(base);

    image.header =
        Header { segments_at: offset_of!(Image, segments), segment_count: 2, ..Header::default() };
    let memory_size = function.abs_diff(real_function) + 2 * CODE_MARGIN;
    image.segments = [
        Segment { kind: PT_LOAD, address: from_base(at), memory_size, ..Segment::default() },
        Segment { kind: PT_DYNAMIC, offset: offset_of!(Image, dynamic), ..Segment::default() },
    ];
    image.dynamic = [
        [DT_HASH, from_base(at + offset_of!(Image, hash))],
        [DT_SYMTAB, from_base(at + offset_of!(Image, symbols))],
        [DT_STRTAB, from_base(SYMBOL.as_ptr() as usize)],
        [DT_VERDEF, from_base(at + offset_of!(Image, versions))],
        [0, 0],
    ];
    image.symbols[1] = Symbol {
        info: GLOBAL_FUNCTION,
        section: 1,
        value: from_base(function),
        ..Symbol::default()
    };
    // One bucket, whose chain holds symbol 1 alone.
    image.hash = [1, 2, 1, 0, 0];
    at
}
