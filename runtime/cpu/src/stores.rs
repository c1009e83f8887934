//! The ways of writing memory that the C library lacks.

const LONGEST_PATTERN: usize = 128;

/// Fills memory with a pattern whose length is a power of two.
pub fn repeat(memory: &mut [u8], pattern: &[u8]) {
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        return memory.fill(pattern[0]);
    }
    let line: [u8; LONGEST_PATTERN] =
        std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
    let (lines, rest) = memory.as_chunks_mut::<LONGEST_PATTERN>();
    rest.copy_from_slice(&line[..rest.len()]);

    // A string store is slow to start, but writes whole cache lines without reading them first.
    #[cfg(target_arch = "x86_64")]
    if pattern.len() <= size_of::<u64>() && size_of_val(lines) >= 4096 {
        // SAFETY: The instruction writes exactly the lines.
        return unsafe {
            std::arch::asm!(
                "rep stosq",
                inout("rdi") lines.as_mut_ptr() => _,
                inout("rcx") size_of_val(lines) / size_of::<u64>() => _,
                in("rax") u64::from_ne_bytes(std::array::from_fn(|index| line[index])),
                options(nostack, preserves_flags),
            );
        };
    }
    lines.fill(line);
}

/// Copies with stores that bypass the caches. The C library does that too, but only for a large
/// size in one call, which a thread's share is not.
///
/// # Safety
///
/// Both ranges must be valid, and must be the same or apart.
#[cfg(target_arch = "x86_64")]
pub unsafe fn stream(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    const LINE_BYTES: usize = 64;
    let head = to.align_offset(LINE_BYTES).min(bytes);
    let tail = bytes - (bytes - head) % LINE_BYTES;
    // SAFETY: All offsets are within `bytes`, the streaming stores are aligned, and the fence orders
    // them before whatever follows.
    unsafe {
        to.copy_from(from, head);
        for line in (head..tail).step_by(LINE_BYTES) {
            for offset in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(
                    to.add(offset).cast(),
                    _mm_loadu_si128(from.add(offset).cast()),
                );
            }
        }
        _mm_sfence();
        to.add(tail).copy_from(from.add(tail), bytes - tail);
    }
}

/// ARM's processors notice a long run of stores by themselves.
#[cfg(not(target_arch = "x86_64"))]
pub use std::ptr::copy as stream;
