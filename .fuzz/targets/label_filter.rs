#![no_main]
libfuzzer_sys::fuzz_target!(|text: &str| jobgen_fuzz::label_filter(text));
