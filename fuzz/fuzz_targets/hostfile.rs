//! Any bytes as a hostfile with ranges: read, and used to place ranks in every way.

#![no_main]

use std::sync::LazyLock;

use mpireplay::platform::{Description, Hostfile, Mapping, Needs, Placement, Platform};

static PLATFORM: LazyLock<Platform> = LazyLock::new(|| {
    Description::default_builtin().build(&Needs::for_ranks(64)).expect("a built-in platform")
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(hostfile) =
        Hostfile::parse("fuzzed".as_ref(), String::from_utf8_lossy(data).into_owned())
    else {
        return;
    };
    let mut grown = Description::default_builtin();
    grown.fit_hostfile(&hostfile);
    let grown = grown.build(&Needs::for_ranks(9));
    for mapping in [None, Some(Mapping::Block), Some(Mapping::Cyclic), Some(Mapping::Random(1))] {
        let placement =
            Placement { hostfile: Some(hostfile.clone()), mapping, ranks_per_node: None };
        for platform in grown.iter().chain([&*PLATFORM]) {
            if let Ok(hosts) = placement.assign(platform, 9) {
                assert_eq!(hosts.len(), 9);
            }
        }
    }
});
