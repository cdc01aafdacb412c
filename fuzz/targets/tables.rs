//! Any bytes as a table, and as the rows under a header.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    inferlake_fuzz::read("result.csv", bytes);
    inferlake_fuzz::read("result.csv", &[b"date;hardware;output_tps;ttft_p50_ms\n", bytes].concat());
});
