//! A DUMPI trace with any damage: read, checked and replayed.

#![no_main]

mod damage;

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<damage::Splice>)| damage::check(
    "meta", input.0, input.1
));
