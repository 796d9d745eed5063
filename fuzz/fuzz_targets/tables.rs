//! Any bytes as each of the smaller files: a benchmark's log, a decision table or Open MPI's rules,
//! a study, a stored result; and as a what-if.

#![no_main]

use mpireplay::calibrate::{Evidence, calibrate};
use mpireplay::scenario::Settings;
use mpireplay::study::Stored;
use mpireplay::study::sweep::Study;
use mpireplay::units::Speed;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().expect("a temporary file");
    std::fs::write(&file, data).expect("room for it");
    let path = file.path();

    let _ = calibrate(&Evidence { between: vec![path.into()], ..Evidence::default() }, Speed(1e10));
    let _ = Settings::default().set("table", &path.to_string_lossy());
    let _ = Study::load(path);
    if let Ok(stored) = Stored::load(path) {
        let _ = (stored.run(), stored.sweep());
    }
    // The keys that name a file would read whatever the bytes spell.
    let names_file =
        |key: &str| ["platform", "hostfile", "table", "file"].iter().any(|name| key.contains(name));
    if let Some((key, value)) = String::from_utf8_lossy(data)
        .split_once('=')
        .filter(|(key, _)| !names_file(&key.to_lowercase()))
    {
        let mut settings = Settings::default();
        let _ = settings.set(key, value).and_then(|()| settings.machine(4));
    }
});
