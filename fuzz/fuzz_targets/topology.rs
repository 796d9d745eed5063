//! Any bytes as the rest of Slurm's `topology.conf`: read, counted and routed on under each policy.

#![no_main]

use mpireplay::platform::{Description, HostId, Needs, Route};
use mpireplay::units::Bytes;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = format!("SwitchName=s0 Nodes=n[0-3]\n{}", String::from_utf8_lossy(data));
    let Ok(mut description) = Description::parse("topology.conf".as_ref(), text) else { return };
    for routing in ["static", "ecmp", "adaptive"] {
        description.set("network.routing", routing).expect("a policy");
        let Ok(platform) = description.build(&Needs::for_ranks(4)) else { return };
        platform.summary();
        let (first, last) = (HostId(0), HostId(platform.host_count() as u32 - 1));
        let key = platform.route_key(first.into(), last.into(), (0, 1), Bytes(8));
        let mut route = Route::default();
        if platform.router().resolve(key, &mut route).is_ok() {
            assert!(route.links.iter().all(|link| (link.0 as usize) < platform.link_count()));
        }
    }
});
