//! Any bytes as a whole object: a result in any format, or an archive.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for path in ["result.jsonl", "result.yaml", "result"] {
        inferlake_fuzz::read(path, bytes);
    }
});
