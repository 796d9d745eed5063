//! `mpireplay record`. The ignored tests run real programs under real MPI libraries, which `.ci/run`
//! installs.

mod applications;
mod bench;
mod calls;
mod folder;
mod logs;
mod sites;
mod stored;
mod symbols;
mod time;
