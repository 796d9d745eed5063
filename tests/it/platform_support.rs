//! Helpers of the platform tests.

use mpireplay::platform::{Description, Needs, Platform, PlatformError, Route, RouteKey};

pub fn describe(text: &str) -> Result<Description, PlatformError> {
    Description::parse("test".as_ref(), text.to_owned())
}

/// `body` is on line 2.
pub fn document(body: &str) -> String {
    format!("<platform version='4.1'>\n{body}\n</platform>")
}

pub fn xml(body: &str) -> Platform {
    build(&describe(&document(body)).unwrap(), 1)
}

pub fn build(description: &Description, ranks: usize) -> Platform {
    description.build(&Needs::for_ranks(ranks)).unwrap()
}

/// Hosts `n0`, `n1`... in a cluster `c`, on cables of 100 MB/s and 10 us.
pub fn cluster(hosts: u32, more: &str) -> String {
    let names = format!("id='c' prefix='n' suffix='' radical='0-{}'", hosts - 1);
    format!("<cluster {names} speed='1Gf' bw='100MBps' lat='10us' {more}/>")
}

pub fn route(platform: &Platform, from: &str, to: &str) -> Result<Route, PlatformError> {
    let mut route = Route::default();
    let key = RouteKey::between(platform.find_host(from)?, platform.find_host(to)?);
    platform.router().resolve(key, &mut route)?;
    Ok(route)
}

/// The names of a route's links.
pub fn way(platform: &Platform, from: &str, to: &str) -> String {
    let links = route(platform, from, to).unwrap().links;
    links.iter().map(|link| platform.link_name(*link)).collect::<Vec<_>>().join(" ")
}

/// The bandwidth and latency of each link of a route.
pub fn figures(platform: &Platform, from: &str, to: &str) -> Vec<(f64, f64)> {
    let links = route(platform, from, to).unwrap().links.into_iter();
    links.map(|link| platform.link(link)).map(|link| (link.bandwidth.0, link.latency.0)).collect()
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, PlatformError>, line: Option<u64>, words: &str) {
    let Err(error) = result else { panic!("expected an error with `{words}`") };
    assert!(error.to_string().contains(words), "expected `{words}` in:\n{error}");
    assert_eq!(error.lines.first().map(|line| line.number), line, "{error}");
}
