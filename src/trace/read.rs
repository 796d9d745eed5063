//! The steps from files to a trace, in order.

use std::path::PathBuf;

use rayon::prelude::*;

use super::action::{ActionId, Operation, Peer};
use super::caveat::{CaveatKind, Caveats};
use super::communicator::Groups;
use super::dialect::{self, Dialect};
use super::error::{Fault, TraceError, TraceProblem};
use super::fields::Fields;
use super::gather::{self, Owned, Texts};
use super::lower::{self, Contents, Context, Lowered};
use super::scan::Owner;
use super::source::Source;
use super::verb::Verb;
use super::word::Word;
use super::{ReadOptions, Trace, exchange_tags, layout, limits, undecided};

/// Ranks are lowered in about this many runs, each with its own side table.
const RUNS: usize = 32;
/// Fewer words than this are lowered faster than threads start.
const WORDS_WORTH_THREADS: usize = 400_000;

/// Reads every line. The errors are those of the first step that has any.
pub(super) fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Trace, Vec<TraceError>> {
    let one = |error| vec![error];
    let mut source = layout::find_files(paths).map_err(one)?;
    let gathered = gather::gather(&source.files, source.is_folder).map_err(one)?;
    if gathered.owned.is_empty() {
        let error =
            TraceError::from(TraceProblem::Empty(paths.first().cloned().unwrap_or_default()));
        return Err(one(match source.is_folder {
            true => error.help("if a recording into it was killed, `mpireplay record --finish` saves what there is"),
            false => error,
        }));
    }
    let stated_ranks = options.ranks.or(gathered.header.and_then(|header| header.ranks));
    let lowered = by_rank(gathered.owned, stated_ranks, &mut source)
        .map_err(|fault| vec![fault])
        .and_then(|programs| {
            if gathered.header.is_some_and(|header| header.recorded) {
                check_complete(&programs, &gathered.texts).map_err(|fault| vec![fault])?;
            }
            let stated = gathered.header.map(|_| Dialect::Native).or(options.dialect);
            lower_all(programs, &gathered.texts, stated, options, &source)
        });
    match lowered {
        Ok(trace) => Ok(Trace { source, ..trace }),
        Err(faults) => Err(source.show_all(faults)),
    }
}

/// Numbers the owners of lines: `p7` is rank 7 if every name has that form, and other names count
/// in order of appearance.
fn by_rank(
    owned: Owned,
    stated: Option<u32>,
    source: &mut Source,
) -> Result<Vec<Vec<Word>>, Fault> {
    let number = |owner: &Owner| match owner {
        Owner::Rank(rank) => Some(u64::from(*rank)),
        Owner::Name(name) => {
            let digits = std::str::from_utf8(name).ok()?.strip_prefix('p')?;
            digits.parse().ok().filter(|number: &u64| number.to_string() == digits)
        }
    };
    if let Some(Owner::Name(name)) = owned.keys().find(|owner| matches!(owner, Owner::Name(_)))
        && owned.keys().any(|owner| matches!(owner, Owner::Rank(_)))
    {
        source.names.insert(name.clone(), limits::RANKS);
        return Err(Fault::new(
            TraceProblem::NamesAndNumbers,
            [ActionId { rank: limits::RANKS, index: 0 }],
        ));
    }
    let all_numbered = owned.keys().all(|owner| number(owner).is_some());
    let mut programs = vec![Vec::new(); stated.unwrap_or(0) as usize];
    for (position, (owner, words)) in (0..).zip(owned) {
        let rank =
            number(&owner).filter(|_| all_numbered).unwrap_or(position).min(limits::RANKS.into())
                as u32;
        if let Owner::Name(name) = owner {
            source.names.insert(name, rank);
        }
        let first = [ActionId { rank, index: 0 }];
        match stated {
            _ if rank == limits::RANKS => {
                return Err(Fault::new(TraceProblem::TooManyRanks, first));
            }
            Some(ranks) if rank >= ranks => {
                return Err(Fault::new(TraceProblem::NoSuchRank(rank.to_string(), ranks), first));
            }
            _ => programs.resize(programs.len().max(rank as usize + 1), Vec::new()),
        }
        programs[rank as usize] = words;
    }
    Ok(programs)
}

fn check_complete(programs: &[Vec<Word>], texts: &Texts) -> Result<(), Fault> {
    let finalizes = |word: &Word| {
        let Word::Text(text) = *word else { return false };
        let name = Fields::split(&texts[text as usize], &mut Vec::new()).0;
        Verb::from_name(name) == Some(Verb::Finalize)
    };
    let Some((rank, words)) =
        (0..).zip(programs).find(|(_, words)| !words.last().is_some_and(finalizes))
    else {
        return Ok(());
    };
    let last = words.len().checked_sub(1).map(|index| ActionId { rank, index: index as u32 });
    let help =
        "the program may have crashed or the disk filled up, or a file is missing; record it again";
    Err(Fault::new(TraceProblem::Incomplete(rank).help(help), Vec::from_iter(last)))
}

fn lower_all(
    mut programs: Vec<Vec<Word>>,
    texts: &Texts,
    stated: Option<Dialect>,
    options: &ReadOptions,
    source: &Source,
) -> Result<Trace, Vec<Fault>> {
    let one = |fault| vec![fault];
    let (dialect, proof) = match stated {
        Some(dialect) => (dialect, None),
        None if !source.names.is_empty() => (Dialect::Named, None),
        None => dialect::detect(&programs, texts).map_err(one)?,
    };
    let ranks = programs.len() as u32;
    let mut groups = Groups::world(ranks);
    if dialect == Dialect::Native {
        groups.declare_all(&mut programs, texts).map_err(one)?;
    }

    let context =
        Context { dialect, proof, options, ranks, texts, names: &source.names, groups: &groups };
    let run_length = programs.len().div_ceil(RUNS);
    let lower_run = |(run, programs): (usize, &mut [Vec<Word>])| {
        lower::lower(&context, (run * run_length) as u32, programs)
    };
    let runs: Vec<Lowered> = if programs.iter().map(Vec::len).sum::<usize>() >= WORDS_WORTH_THREADS
    {
        programs.par_chunks_mut(run_length).enumerate().map(lower_run).collect()
    } else {
        programs.chunks_mut(run_length).enumerate().map(lower_run).collect()
    };

    let (mut tables, mut faults) = (Vec::new(), Vec::new());
    let (mut contents, mut caveats) = (Contents::default(), Caveats::default());
    for run in runs {
        tables.push(run.table);
        faults.extend(run.faults);
        contents = contents.union(run.contents);
        run.caveats.0.into_iter().for_each(|caveat| caveats.add(caveat));
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    // Where no rank has `finalize`, its absence says nothing.
    caveats.0.retain(|caveat| caveat.kind != CaveatKind::Unfinished || contents.finalizes);
    let wildcards = Vec::new();
    let mut locations = indexmap::IndexSet::new();
    for operation in tables.iter().flat_map(|table| table.operations()) {
        if let Operation::Location(location) = operation {
            locations.insert(location.clone());
        }
    }
    let sites = locations.iter().filter_map(|location| location.rsplit_once(':'));
    let sites = sites
        .map(|(file, line)| super::Site {
            function: None,
            position: super::Position::Source {
                file: file.to_owned(),
                line: line.parse().unwrap_or(0),
            },
        })
        .collect();
    let mut trace = Trace {
        dialect,
        programs,
        tables,
        run_length,
        groups,
        contents,
        wildcards,
        caveats,
        locations,
        sites,
        source: Source::default(),
    };
    if contents.undecided_sources {
        undecided::decide_sources(&mut trace).map_err(one)?;
    }
    if contents.untagged_exchanges && contents.plain_messages {
        exchange_tags::infer_tags(&mut trace);
    }
    if contents.wildcards {
        note_wildcards(&mut trace);
    }
    Ok(trace)
}

fn note_wildcards(trace: &mut Trace) {
    let mut wildcards = vec![false; trace.programs.len()];
    let mut caveats = std::mem::take(&mut trace.caveats);
    for (rank, has_wildcards) in (0..).zip(&mut wildcards) {
        for (index, action) in (0..).zip(trace.program(rank).actions()) {
            if let Some(Operation::Probe(probe)) = action.operation() {
                *has_wildcards |= probe.is_wildcard();
            }
            action.for_each_transfer(|transfer| {
                *has_wildcards |= transfer.is_wildcard();
                if transfer.peer == Peer::ANY {
                    caveats.raise(CaveatKind::AnySource, ActionId { rank, index });
                }
            });
        }
    }
    (trace.wildcards, trace.caveats) = (wildcards, caveats);
}
