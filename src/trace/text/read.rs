//! The steps from files to a trace, in order.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::layout::{self, Layout};
use super::parse::Parser;
use super::scan::{Part, PartOwner, Scanned, Scanner};
use super::{dialect, exchange_tags, wait_keys};
use crate::trace::action::ActionId;
use crate::trace::assemble::Assembler;
use crate::trace::draft::{Draft, Stretch};
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::limits;
use crate::trace::options::{Dialect, ReadOptions};
use crate::trace::source::{Source, Span};
use crate::trace::tape::{Tape, WORDS_IN_MEMORY};
use crate::trace::whole::{Header, Trace};

/// Less than this on disk is scanned faster than threads pay for themselves.
const BYTES_WORTH_THREADS: u64 = 32 << 20;

/// Reads every line. The errors are those of the first step that has any.
pub(crate) fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Trace, Vec<TraceError>> {
    let one = |error| vec![error];
    let layout = layout::find_files(paths).map_err(one)?;
    let (tape, scanned) = scan_all(&layout.files, options).map_err(one)?;
    if scanned.iter().all(|file| file.parts.is_empty()) {
        let error =
            TraceError::from(TraceProblem::Empty(paths.first().cloned().unwrap_or_default()));
        let help =
            "if a recording into it was killed, `mpireplay record --finish` saves what there is";
        return Err(one(if layout.is_folder { error.help(help) } else { error }));
    }
    let header = common_header(&layout.files, &scanned).map_err(one)?;
    let (source, stretches) = by_rank(layout, scanned).map_err(one)?;
    match assemble(tape, stretches, header, options, &source) {
        Ok(trace) => Ok(Trace { source, ..trace }),
        Err(faults) => Err(source.show_all(faults)),
    }
}

fn scan_all(files: &[PathBuf], options: &ReadOptions) -> Result<(Tape, Vec<Scanned>), TraceError> {
    let tape = Mutex::new(Tape::new(WORDS_IN_MEMORY));
    let scanner = || Scanner::new(&tape, options);
    let size = |first: &PathBuf| first.metadata().map_or(0, |first| first.len());
    let scanned = if files.len() > 1 && size(&files[0]) * files.len() as u64 > BYTES_WORTH_THREADS {
        // Each batch is finished, so that the first error is the same at any thread count.
        let mut all = Vec::new();
        for batch in files.chunks(8 * rayon::current_num_threads()) {
            let scan = |scanner: &mut Scanner<'_>, path: &PathBuf| scanner.scan(path);
            for scanned in batch.par_iter().map_init(scanner, scan).collect::<Vec<_>>() {
                all.push(scanned?);
            }
        }
        all
    } else {
        let mut scanner = scanner();
        files.iter().map(|path| scanner.scan(path)).collect::<Result<_, _>>()?
    };
    Ok((tape.into_inner().unwrap_or_else(PoisonError::into_inner), scanned))
}

/// The header of every file that is not empty, if they have one.
fn common_header(files: &[PathBuf], scanned: &[Scanned]) -> Result<Option<Header>, TraceError> {
    let essence = |header: Option<&Header>| header.map(|header| (header.ranks, header.recorded));
    let mut filled = files
        .iter()
        .zip(scanned)
        .filter(|(_, file)| !file.parts.is_empty() || !file.headers.is_empty())
        .peekable();
    let first = filled.peek().and_then(|(_, file)| file.headers.first());
    for (path, Scanned { headers, .. }) in filled {
        let mut own = std::iter::once(headers.first()).chain(headers.iter().map(Some));
        if own.any(|header| essence(header) != essence(first)) {
            return Err(TraceProblem::Header(path.clone()).into());
        }
    }
    Ok(first.copied())
}

/// Numbers the owners that have names: `p7` is rank 7 if every name has that form, and other names
/// count in order of appearance.
fn ranks_of_names(parts: &[(u32, Part)]) -> impl Iterator<Item = (Box<[u8]>, u32)> {
    let name = |(_, part): &(u32, Part)| match &part.owner {
        PartOwner::Rank(_) => None,
        PartOwner::Name(name) => Some(name.clone()),
    };
    let number = |name: &[u8]| {
        let digits = std::str::from_utf8(name).ok()?.strip_prefix('p')?;
        digits.parse().ok().filter(|number: &u64| number.to_string() == digits)
    };
    let names: IndexSet<Box<[u8]>> = parts.iter().filter_map(name).collect();
    let all_numbered = names.iter().all(|name| number(name).is_some());
    names.into_iter().zip(0..).map(move |(name, position)| {
        let rank = number(&name).filter(|_| all_numbered).unwrap_or(position);
        (name, rank.min(limits::RANKS.into()) as u32)
    })
}

/// Puts the parts of all files in the order of their ranks.
fn by_rank(
    layout: Layout,
    scanned: Vec<Scanned>,
) -> Result<(Source, Vec<(u32, Stretch)>), TraceError> {
    let of_file =
        |(file, scanned): (u32, Scanned)| scanned.parts.into_iter().map(move |part| (file, part));
    let mut parts: Vec<(u32, Part)> = (0..).zip(scanned).flat_map(of_file).collect();
    let names = ranks_of_names(&parts).collect();
    let mut source =
        Source { files: layout.files, others: layout.indexes, names, spans: Vec::new() };

    let has_numbers = parts.iter().any(|(_, part)| matches!(part.owner, PartOwner::Rank(_)));
    for (file, Part { owner, first_line, .. }) in &parts {
        let problem = match owner {
            PartOwner::Name(_) if has_numbers => TraceProblem::NamesAndNumbers,
            PartOwner::Name(name) if source.names[name] == limits::RANKS => {
                TraceProblem::TooManyRanks
            }
            _ => continue,
        };
        return Err(TraceError::from(problem).at(source.line(*file, *first_line)));
    }

    let rank_of = |part: &Part| match &part.owner {
        PartOwner::Rank(rank) => *rank,
        PartOwner::Name(name) => source.names[name],
    };
    if !parts.is_sorted_by_key(|(_, part)| rank_of(part)) {
        parts.sort_by_key(|(_, part)| rank_of(part));
    }
    let mut next = ActionId { rank: 0, index: 0 };
    let mut stretches = Vec::with_capacity(parts.len());
    source.spans.reserve_exact(parts.len());
    for (file, part) in &parts {
        if next.rank != rank_of(part) {
            next = ActionId { rank: rank_of(part), index: 0 };
        } else if next.index > 0 && layout.is_folder {
            return Err(TraceProblem::SecondFile(source.files[*file as usize].clone())
                .help("it may be a copy; to join the parts of a rank, name the files in order"));
        }
        let lines = u32::try_from(part.stretch.lines).unwrap_or(u32::MAX);
        let consecutive = part.consecutive.unwrap_or(lines);
        source.spans.push(Span { first: next, file: *file, consecutive, line: part.first_line });
        stretches.push((next.rank, part.stretch));
        next.index = next.index.saturating_add(lines);
    }
    Ok((source, stretches))
}

fn assemble(
    tape: Tape,
    stretches: Vec<(u32, Stretch)>,
    header: Option<Header>,
    options: &ReadOptions,
    source: &Source,
) -> Result<Trace, Vec<Fault>> {
    let with_lines = stretches.last().map_or(0, |(rank, _)| rank + 1);
    let in_header = header.and_then(|header| header.ranks);
    let ranks = options.ranks.or(in_header).unwrap_or(with_lines);
    let wrong_count = |found| TraceProblem::RankCount { given: ranks, found };
    if let Some(&(rank, _)) = stretches.iter().find(|(rank, _)| *rank >= ranks) {
        let problem = match options.ranks {
            Some(_) => wrong_count(with_lines),
            None => TraceProblem::NoSuchRank(rank.to_string(), ranks),
        };
        return Err(vec![Fault::new(problem, [ActionId { rank, index: 0 }])]);
    }

    let draft = Draft { tape, ranks, stretches };
    let result = interpret(&draft, header, options, source);
    // Ranks without lines are allowed, but are the cause if the trace then fails for want of them.
    let lacks_ranks = match &result {
        Ok(trace) => trace.contents.world_collectives,
        Err(faults) => match *faults[0].error.problem {
            TraceProblem::Incomplete(rank) => rank >= with_lines,
            TraceProblem::ShortList(_) => true,
            _ => false,
        },
    };
    if lacks_ranks && ranks > in_header.unwrap_or(with_lines) {
        let help = "leave the number out; to predict a larger run, see `mpireplay extrapolate`";
        return Err(vec![wrong_count(in_header.unwrap_or(with_lines)).help(help).into()]);
    }
    result
}

/// Settles the dialect, and assembles the draft until nothing is left to work out.
fn interpret(
    draft: &Draft,
    header: Option<Header>,
    options: &ReadOptions,
    source: &Source,
) -> Result<Trace, Vec<Fault>> {
    let names = Some(&source.names).filter(|names| !names.is_empty());
    let (dialect, proof) = match header.map(|_| Dialect::Native).or(options.dialect) {
        Some(dialect) => (dialect, None),
        None if names.is_some() => (Dialect::Named, None),
        None => dialect::detect(draft).map_err(|fault| vec![fault])?,
    };
    let parser = Parser { dialect, proof, options, ranks: draft.ranks, names };
    let mut assembler =
        Assembler::new(draft, &parser, dialect, header.unwrap_or_default(), options);
    let mut trace = assembler.run()?;
    if dialect == Dialect::Tagged {
        trace = wait_keys::repair(trace, &mut assembler)?;
    }
    trace = assembler.decide_sources(trace)?;
    if dialect == Dialect::Tagged && trace.contents.exchanges && trace.contents.plain_messages {
        assembler.inferences.tags = exchange_tags::infer(&trace);
        trace.check_storage().map_err(|error| vec![error.into()])?;
        if !assembler.inferences.tags.is_empty() {
            drop(trace);
            trace = assembler.run()?;
        }
    }
    Ok(trace)
}
