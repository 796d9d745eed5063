//! Reading SimGrid's XML: its spellings, its profiles, and what is refused.

use mpireplay::platform::{Description, HostId, Needs, Placement, Platform, Route};
use mpireplay::units::Bytes;
use mpireplay::units::Time;

use crate::platform_support::*;

const PAIR: &str = "<zone id='z' routing='Full'><host id='a' speed='1f'/><host id='b' speed='1f'/>
<link id='l' bandwidth='1Bps'/><link id='s' bandwidth='1Bps' sharing_policy='SPLITDUPLEX'/>";

#[test]
fn reads_version_3_and_loose_syntax() {
    let text = "<!-- a -- b -->\r\n<?xml version='1.0'?><platform version=\"3\">
        <config><prop id='network/TCP_gamma' value='5, smpi/os:0:1:2'/></config>
        <AS id='z' routing='full'><storage id='d'><model_prop id='x'/></storage>
          <host id='a&amp;&#66;'power='1e9, 2e9' pstate='1' core='2.5'><prop id='k' value='v'/></host>
        </AS></platform>";
    let description = describe(text).unwrap();
    let options: Vec<_> = description.options().into_iter().map(|o| (o.name, o.value)).collect();
    let expected = [("network/TCP_gamma", "5"), ("smpi/os", "0:1:2")];
    assert_eq!(options, expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let platform = build(&description, 1);
    let host = platform.find_host("a&B").unwrap();
    assert_eq!((platform.host(host).speed.0, platform.host(host).cores), (2e9, 2));
    assert_eq!(platform.host_property(host, "k"), Some("v"));
    assert!(!platform.declares_links());
}

#[test]
fn radicals_keep_their_order_and_drop_padding() {
    let platform = xml(&cluster(1, "").replace("0-0", "20-21, 003,9-7").replace("''", "'1x'"));
    let names: Vec<_> = (0..3).map(|host| platform.host_name(HostId(host))).collect();
    assert_eq!(names, ["n201x", "n211x", "n31x"]);
    assert_eq!(platform.find_host("n31x").unwrap(), HostId(2));
    assert!(platform.find_host("n031x").is_err() && platform.host_count() == 3);
}

#[test]
fn faults_in_a_zone_name_their_line() {
    let route = |links: &str| format!("<route src='a' dst='b'>{links}</route>");
    for (element, words) in [
        ("<hots id='c' speed='1f'/>", "did you mean `host`?"),
        ("<link id='m' bandwith='1Bps'/>", "did you mean `bandwidth`?"),
        ("<link id='m' bandwidth='100 MB'/>", "`100 MB` is not a bandwidth"),
        ("<link id='m' id='n' bandwidth='1Bps'/>", "second `id`"),
        ("<link id='s' bandwidth='1Bps'/>", "declared twice"),
        ("<link id='m' bandwidth='1Bps' sharing_policy='WIFI'/>", "cannot be simulated"),
        ("<host id='c'/>", "needs the attribute `speed`"),
        ("<host id='a' speed='1f'/>", "declared twice"),
        ("<host id='c' speed='2,5Gf'/>", "a decimal point is `.`"),
        ("<host id='c' speed='1f' pstate='1'/>", "pstate"),
        ("<host id='c' speed='1f' core='0'/>", "a whole number from 1"),
        ("<host id='c' speed='1f' state='OFF'/>", "cannot be simulated"),
        ("<host id='c' speed='1f' speed_file='absent.txt'/>", "cannot read absent.txt"),
        ("<host_link id='a' up='l' down='l'/>", "routing=\"Cluster\""),
        ("<include file='more.xml'/>", "cannot be simulated"),
        ("stray words", "text outside a tag"),
        ("<trace id='t' periodicity='1'>0 5MBps</trace>", "not a plain number"),
        ("<trace id='t' periodicity='1'>0 50%</trace>", "plain numbers"),
        (&route(""), "needs a <link_ctn>"),
        (&route("<link_ctn id='s'/>"), "needs a direction"),
        (&route("<link_ctn id='l' direction='UP'/>"), "not SPLITDUPLEX"),
        (&route("<link_ctn id='l'/>").repeat(2), "`a -> b` is declared twice"),
        (&route("<link_ctn id='l'/>").replace("'b'", "'c'"), "no host or router called `c`"),
    ] {
        assert_error(describe(&document(&format!("{PAIR}\n{element}</zone>"))), Some(4), words);
    }
}

#[test]
fn faults_and_excesses_in_a_cluster_name_their_line() {
    let radical = |radical| cluster(1, "").replace("0-0", radical);
    let shaped = |name, sizes| cluster(8, &format!("topology='{name}' topo_parameters='{sizes}'"));
    let respelled = radical("0-1").replace("'c' prefix='n'", "'d' prefix='n1'");
    for (body, words) in [
        (radical("0\u{2212}15"), "U+2212"),
        (radical("0-3,2"), "`n2` is declared twice"),
        (radical("0-4000000000"), "too many hosts"),
        (shaped("TORUS", "3,3"), "9 hosts, but `radical` has 8"),
        (shaped("TORUS", "4,0"), "sides of a torus"),
        (shaped("TORUS", "65536,65536,65536"), "too many hosts"),
        (shaped("FAT_TREE", "2;2,4;65536,65536;1,1"), "too many links"),
        (format!("<zone id='z' routing='Full'>{}{respelled}</zone>", radical("11")), "`n11`"),
        ((0..99).map(|z| format!("<zone id='{z}' routing='Full'>")).collect(), "too many zones"),
    ] {
        assert_error(describe(&document(&body)), Some(2), words);
    }
}

#[test]
fn empty_cut_off_and_foreign_files_are_named_as_such() {
    assert_error(describe(" \n"), None, "holds no platform");
    assert_error(describe(&document("")), None, "holds no host");
    assert_error(describe(&format!("<platform version='4'>\n{PAIR}")), Some(2), "cut off");
    assert_error(describe("<platform version='2'/>"), Some(1), "not 3, 4 or 4.1");
    assert_error(describe("<html></html>"), Some(1), "expected <platform>");
}

#[test]
fn what_cannot_work_is_refused_only_when_used() {
    let platform = xml(&format!(
        "{PAIR}<trace id='t' periodicity='-1'>0 1\n5 0</trace>
         <trace_connect kind='HOST_AVAIL' trace='t' element='b'/>
         <trace_connect kind='LINK_AVAIL' trace='t' element='l'/>
         <route src='a' dst='b'><link_ctn id='l'/></route></zone>"
    ));
    assert!(platform.check_host(HostId(0)).is_ok());
    assert_error(platform.check_host(HostId(1)), Some(2), "turns it off");
    assert_error(route(&platform, "a", "b"), Some(3), "turns it off");
    assert_error(route(&xml(&cluster(2, "bb_lat='1us'")), "n0", "n1"), Some(2), "no `bb_bw`");
}

fn with_speed_profile(lines: &str) -> Platform {
    xml(&format!(
        "{}<trace id='t' periodicity='0'>{lines}</trace>
         <trace_connect kind='SPEED' trace='t' element='n1'/>",
        cluster(3, "")
    ))
}

#[test]
fn profile_holds_each_value_and_loops() {
    let platform = with_speed_profile("# load\n1 0.5\n3 0.25\nLOOPAFTER 1");
    assert!([0, 2].iter().all(|other| platform.host(HostId(*other)).speed_profile.is_none()));
    let profile = platform.host(HostId(1)).speed_profile.unwrap();
    let values = [0.5, 1.0, 3.0, 4.5, 5.0].map(|time| profile.value_at(Time(time)));
    assert_eq!(values, [None, Some(0.5), Some(0.25), Some(0.25), Some(0.5)]);
    assert_eq!(profile.next_change(Time(3.0)), Some(Time(5.0)));

    let platform = with_speed_profile("0 2\n1 3");
    let profile = platform.host(HostId(1)).speed_profile.unwrap();
    assert_eq!((profile.value_at(Time(9.0)), profile.next_change(Time(1.0))), (Some(3.0), None));
}

#[test]
fn profile_values_are_bounded() {
    let text = document("<trace id='t' periodicity='0'>0 1e-320</trace>");
    assert_error(describe(&text), Some(2), "from 1e-30 to 1e30");
}

#[test]
fn periodic_profile_never_loses_an_event_to_rounding() {
    let platform = with_speed_profile("0 1\n0.03 2\n0.07 3\nPERIODICITY 0.1");
    let profile = platform.host(HostId(1)).speed_profile.unwrap();
    let mut now = Time::ZERO;
    for event in 1..=30_000 {
        now = profile.next_change(now).unwrap();
        assert_eq!(profile.value_at(now), Some(f64::from(event % 3 + 1)));
    }
    assert!((now.0 - 1000.0).abs() < 1e-9);
}

#[test]
fn profile_files_are_found_beside_the_platform_and_listed() {
    let folder = tempfile::tempdir().unwrap();
    let [path, profile] = ["p.xml", "load.txt"].map(|name| folder.path().join(name));
    let host = "<zone id='z' routing='None'><host id='a' speed='1f' speed_file='load.txt'/></zone>";
    std::fs::write(&path, document(host)).unwrap();
    std::fs::write(&profile, "\u{feff}0 0.5\r\n").unwrap();
    assert_eq!(Description::load(&path).unwrap().files(), [path.clone(), profile.clone()]);
    let export = Description::load(&path).unwrap().export(&Needs::for_ranks(1), &[]).unwrap();
    assert_eq!(describe(&export).unwrap().files()[1], profile);
    std::fs::write(&profile, "2 1\n1 1\n").unwrap();
    assert_eq!(Description::load(&path).unwrap_err().lines[0].path, profile);
}

/// Valid files with a few words swapped, dropped or replaced by extremes.
#[test]
fn damaged_files_never_panic() {
    let shaped = |name, sizes| {
        let more = format!("limiter_link='5' topology='{name}' topo_parameters='{sizes}'");
        document(&cluster(24, &more))
    };
    let files = [
        shaped("TORUS", "2,3,4"),
        shaped("FAT_TREE", "2;4,3;2,2;1,2"),
        shaped("DRAGONFLY", "2,1;2,2;3,1;2"),
        document(&format!(
            "{PAIR}<trace id='t' periodicity='2'>0 1\n1 2</trace>
             <trace_connect kind='BANDWIDTH' trace='t' element='s'/>
             <route src='a' dst='b'><link_ctn id='s' direction='UP'/></route></zone>"
        )),
        include_str!("../../platforms/infiniband.toml").to_owned(),
        include_str!("../../platforms/dragonfly.toml").to_owned(),
        include_str!("../../platforms/torus.toml").to_owned(),
        include_str!("../../platforms/gpu.toml").replace("nics = 8", "nics = 2\nstripe = 1"),
        "SwitchName=a Nodes=n[1-7]\nSwitchName=b Nodes=m[01-02]\nSwitchName=c Switches=a,b"
            .to_owned(),
    ];
    let extremes = ["", "0", "1", "2", "7", "65536", "4294967295", "1e308", "é", "<", "&", "Floyd"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut loaded = 0;
    for file in files.iter().cycle().take(7000) {
        let mut words: Vec<&str> = file.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        let [a, b] = [(); 2].map(|()| random.usize(..words.len()));
        let ending = words[a].trim_start_matches(char::is_alphanumeric);
        let extreme = format!("{}{ending}", random.choice(extremes).unwrap());
        if random.u8(..4) == 0 {
            words.swap(a, b)
        } else {
            words[a] = &extreme
        }
        let Ok(description) = describe(&words.concat()) else { continue };
        let needs = Needs::for_ranks(5000);
        let _ = description.export(&needs, &[]);
        let Ok(platform) = description.build(&needs) else { continue };
        loaded += 1;
        platform.summary();
        let mut route = Route::default();
        let hosts = Placement { mapping: "cyclic".parse().ok(), ..Placement::default() };
        for pair in hosts.assign(&platform, 25).unwrap().windows(2).rev() {
            let (from, to) = (platform.endpoint(pair[1], 1, 2), pair[0].into());
            let key = platform.route_key(from, to, (1, 0), Bytes(8));
            if platform.router().resolve(key, &mut route).is_ok() {
                assert!(route.links.iter().all(|link| (link.0 as usize) < platform.link_count()));
            }
        }
    }
    assert!(loaded > 500, "only {loaded} damaged files reached routing");
}
