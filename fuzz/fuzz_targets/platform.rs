//! Any bytes as an XML or TOML platform: read, built and routed on.

#![no_main]

use mpireplay::platform::{Description, HostId, Needs, Route};
use mpireplay::units::Bytes;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let description =
        Description::parse("fuzzed".as_ref(), String::from_utf8_lossy(data).into_owned());
    let Ok(platform) = description.and_then(|description| description.build(&Needs::for_ranks(4)))
    else {
        return;
    };
    let last = platform.host_count().saturating_sub(1) as u32;
    let hosts = [0, last / 2, last].map(HostId).into_iter().take(platform.host_count());
    let (mut router, mut route) = (platform.router(), Route::default());
    platform.summary();
    for (from, to) in hosts.clone().flat_map(|from| hosts.clone().map(move |to| (from, to))) {
        let (from, to) = (platform.endpoint(from, 0, 2), platform.endpoint(to, 1, 2));
        let key = platform.route_key(from, to, (0, 1), Bytes(1 << 20));
        if router.resolve(key, &mut route).is_ok() {
            route.links.iter().take(8).for_each(|link| drop(platform.link_name(*link)));
            router.resolve_way_back(key, &mut route);
        }
    }
});
