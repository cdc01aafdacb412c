//! The `inferlake` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEEP_FREED_MEMORY_MS: std::ffi::c_long = 10_000;

fn main() -> std::process::ExitCode {
    // Each batch of months needs the memory that the last one freed, and the system zeroes what it has taken back.
    // SAFETY: no other thread exists yet.
    unsafe { libmimalloc_sys::mi_option_set_default(libmimalloc_sys::mi_option_purge_delay, KEEP_FREED_MEMORY_MS) };
    inferlake::cli::main()
}
