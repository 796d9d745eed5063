//! Streams one rank's log into the calls of its trace.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Interruption;
use super::error::{RecordError, RecordProblem, unreadable, unwritable};
use super::log::{self, Event, Line, Lists};
use super::run::Log;
use super::sites::{Address, Resolver};
use crate::calls::{self, Setup, Translated, Translator};
use crate::diagnostic::SourceLine;
use crate::trace::{Approximation, CallSink, Declaration, Site};
use crate::units::Speed;

pub(super) const BLOCK_BYTES: usize = 1 << 16;

/// What all ranks of all runs share.
pub(super) struct Converter<'a> {
    speed: Speed,
    resolver: Resolver,
    interruption: &'a Interruption,
}

impl<'a> Converter<'a> {
    pub fn new(speed: Speed, interruption: &'a Interruption) -> Self {
        Self { speed, resolver: Resolver::new(), interruption }
    }

    /// `open` makes a sink that writes to `output`. The rank declares `approximations` too.
    pub fn convert<S: CallSink>(
        &self,
        log: &Log,
        approximations: &[Approximation],
        output: &Path,
        mut open: impl FnMut() -> std::io::Result<S>,
    ) -> Result<(S, Translated), RecordError> {
        let setup = Setup {
            rank: log.rank,
            ranks: log.opening.ranks,
            world: log.opening.world,
            own: Some(log.opening.own),
            speed: self.speed,
        };
        let read = |translator: &mut Translator<'_>| {
            let facts = log.ending.into_iter().flat_map(|ending| {
                let threads = (ending.threads > 1).then_some(Declaration::Threads(ending.threads));
                threads.into_iter().chain([Declaration::Measured(ending.measured)])
            });
            let approximations = approximations.iter().cloned().map(Declaration::Approximation);
            facts.chain(approximations).for_each(|fact| translator.declare(fact));
            self.read(&log.path, translator)
        };
        let failed = |cause| unwritable(output)(cause);
        calls::translate(setup, || open().map_err(failed), read, failed)
    }

    fn read(&self, path: &Path, translator: &mut Translator<'_>) -> Result<(), RecordError> {
        let file = File::open(path).map_err(unreadable(path))?;
        let mut reader = BufReader::with_capacity(BLOCK_BYTES, file);
        let mut sites = Sites::default();
        let mut lists = Lists::default();
        let mut text = String::new();
        reader.skip_until(b'\n').map_err(unreadable(path))?;
        for number in 2.. {
            text.clear();
            reader.read_line(&mut text).map_err(unreadable(path))?;
            // A crash or a full disk leaves half a line.
            if !text.ends_with('\n') {
                break;
            }
            if self.interruption.signal().is_some() {
                return Err(RecordProblem::Interrupted.into());
            }
            let damaged = || {
                RecordError::from(RecordProblem::DamagedLog)
                    .at(SourceLine::new(path, number, &text))
            };
            match log::line(&text, &mut lists).ok_or_else(damaged)? {
                Line::Address(number, address) => sites.log(number, Logged::Address(address)),
                Line::Source(number, site) => sites.log(number, Logged::Source(site)),
                Line::Event { computing, sleeping, site, event } => {
                    let site = sites.id(site, &self.resolver, translator);
                    translator.at(site);
                    translator.compute(computing);
                    translator.sleep(sleeping);
                    match event {
                        Event::Call(call) => translator.call(call).map_err(|_| damaged())?,
                        Event::Finalize(_) => finalize(translator),
                    }
                }
            }
        }
        Ok(())
    }
}

fn finalize(translator: &mut Translator<'_>) {
    let count = translator.so_far().unknown_requests;
    if count > 0 {
        let message = "a wait for a request that no recorded call began, such as a generalized \
                       one, takes no time";
        let kind = "untraced-request".to_owned();
        translator.declare(Declaration::Approximation(Approximation {
            kind,
            message: message.to_owned(),
            count,
        }));
    }
    translator.finalize();
}

enum Logged {
    Address(Address),
    Source(Site),
    Declared(u32),
}

/// A rank's sites. They get their ids as events use them, so that two runs which make the same calls
/// have the same ids, whatever else the wrapper has met.
#[derive(Default)]
struct Sites {
    by_number: FxHashMap<u32, Logged>,
    ids: FxHashMap<Site, u32>,
}

impl Sites {
    fn log(&mut self, number: u32, site: Logged) {
        self.by_number.insert(number, site);
    }

    fn id(
        &mut self,
        number: u32,
        resolver: &Resolver,
        translator: &mut Translator<'_>,
    ) -> Option<u32> {
        let logged = self.by_number.get_mut(&number)?;
        let site = match logged {
            Logged::Declared(id) => return Some(*id),
            Logged::Address(address) => resolver.resolve(address),
            Logged::Source(site) => resolver.shorten(site.clone()),
        };
        let next = self.ids.len() as u32;
        let id = *self.ids.entry(site).or_insert_with_key(|site| {
            translator.declare(Declaration::Site(next, site.clone()));
            next
        });
        *logged = Logged::Declared(id);
        Some(id)
    }
}
