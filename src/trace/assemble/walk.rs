//! Goes through the lines of a rank, and lowers each distinct one once.

use super::facts::Facts;
use super::lower::{Lowerer, Rules};
use super::registry::Registry;
use super::requests::Habits;
use super::scope::{RankState, View};
use super::step::{Decoder, Lowered, Repeats, Shortcut, Step, Stop, Visitor};
use crate::trace::action::ActionId;
use crate::trace::caveat::Doubts;
use crate::trace::draft::{Draft, DraftReader, Item, Stretch};
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::site::SiteId;
use crate::trace::tape::BLOCK_WORDS;

/// Past this many faults, the rest of a trace is not worth reading.
const MOST_FAULTS: usize = 100;

/// A line that has a number in the draft.
struct Line {
    lowered: Lowered,
    /// The last generation of the rank's state in which `lowered` holds.
    valid_until: u64,
    /// Kept only if it may have to be lowered again.
    bytes: Box<[u8]>,
}

/// The shortcuts of the lines that have numbers.
#[derive(Default)]
struct Shortcuts {
    by_line: Vec<(Shortcut, Option<SiteId>)>,
    are_used: bool,
    /// The lines whose shortcuts hold only in `generation`.
    dependent: Vec<usize>,
    generation: u64,
}

impl Shortcuts {
    fn clear(&mut self) {
        self.by_line.clear();
        self.dependent.clear();
        self.are_used = false;
    }

    fn set(&mut self, number: usize, shortcut: Shortcut, line: &Line) {
        if line.valid_until != u64::MAX {
            self.valid_in(line.valid_until);
            if matches!(self.by_line[number].0, Shortcut::None)
                && !matches!(shortcut, Shortcut::None)
            {
                self.dependent.push(number);
            }
        }
        self.by_line[number] = (shortcut, line.lowered.site);
        self.are_used |= !matches!(shortcut, Shortcut::None);
    }

    #[inline]
    fn valid_in(&mut self, generation: u64) -> &[(Shortcut, Option<SiteId>)] {
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.dependent.drain(..).for_each(|number| self.by_line[number].0 = Shortcut::None);
        }
        &self.by_line
    }
}

pub(super) struct Walker<'a, D> {
    reader: DraftReader<'a>,
    lines: Vec<Line>,
    shortcuts: Shortcuts,
    context: Context<'a, D>,
}

/// All of a walker but its place in the draft.
struct Context<'a, D> {
    decoder: &'a D,
    rules: Rules<'a>,
    registry: Registry,
    facts: Facts,
    rank: u32,
    /// The index of the rank's last line.
    last: u32,
    state: RankState,
    initialised: bool,
    finalized: bool,
    /// The site of the next line, if that names none.
    next_site: Option<SiteId>,
}

impl<'a, D: Decoder> Walker<'a, D> {
    pub fn new(draft: &'a Draft, decoder: &'a D, rules: Rules<'a>) -> Self {
        let context = Context {
            decoder,
            rules,
            registry: Registry::new(draft.ranks),
            facts: Facts::default(),
            rank: 0,
            last: 0,
            state: RankState::default(),
            initialised: false,
            finalized: false,
            next_site: None,
        };
        Self {
            reader: DraftReader::new(&draft.tape),
            lines: Vec::new(),
            shortcuts: Shortcuts::default(),
            context,
        }
    }

    pub fn rules(&self) -> Rules<'a> {
        self.context.rules
    }

    pub fn facts(&self) -> &Facts {
        &self.context.facts
    }

    /// Whether the last rank that it went through has `finalize`.
    pub fn has_finalized(&self) -> bool {
        self.context.finalized
    }

    pub fn is_unfinished(&self) -> bool {
        self.context.initialised && !self.context.finalized
    }

    pub fn finish(self) -> (Facts, Registry) {
        (self.context.facts, self.context.registry)
    }

    /// Shows `visitor` every line of a rank, and returns how many there are.
    #[inline(never)]
    pub fn walk(
        &mut self,
        rank: u32,
        stretches: &[(u32, Stretch)],
        habits: &Habits,
        visitor: &mut impl Visitor,
    ) -> Result<u32, Stop> {
        let Self { reader, lines, shortcuts, context } = self;
        context.begin(rank, stretches);
        let (mut index, mut last_pause) = (0, 0);
        for (_, stretch) in stretches {
            reader.open(stretch);
            lines.clear();
            shortcuts.clear();
            loop {
                if context.next_site.is_none() && shortcuts.are_used {
                    let state = &context.state;
                    let shortcuts = shortcuts.valid_in(state.generation());
                    index += visitor.repeats(reader, Repeats { index, shortcuts, state });
                }
                if index - last_pause >= BLOCK_WORDS as u32 {
                    visitor.make_room()?;
                    last_pause = index;
                }
                let Some(item) = reader.next() else { break };
                match item {
                    Item::WholeFlops(flops) => visitor.whole_flops(flops, context.next_site.take()),
                    Item::Known(number) => {
                        let line = &mut lines[number];
                        if line.valid_until < context.state.generation() {
                            let bytes = std::mem::take(&mut line.bytes);
                            *line = context.lower(index, &bytes, habits, visitor)?;
                        }
                        context.visit(index, &mut line.lowered, visitor)?;
                        // A wait's shortcut is asked for again, since that opens its lane.
                        let generation = context.state.generation();
                        if line.valid_until >= generation
                            && let (Shortcut::None | Shortcut::Wait { .. }, _) =
                                shortcuts.valid_in(generation)[number]
                        {
                            shortcuts.set(number, visitor.shortcut(&line.lowered), line);
                        }
                    }
                    Item::New(bytes) => {
                        let mut line = context.lower(index, bytes, habits, visitor)?;
                        context.visit(index, &mut line.lowered, visitor)?;
                        shortcuts.by_line.push((Shortcut::None, line.lowered.site));
                        lines.push(line);
                    }
                    Item::Compute(flops) => {
                        context.visit(index, &mut plain(Step::Compute(flops)), visitor)?
                    }
                    Item::Site(id) => {
                        match context.state.site(id) {
                            Ok(site) => context.next_site = Some(site),
                            Err(error) => context.blame(index, error, visitor)?,
                        }
                        continue;
                    }
                    Item::Forget => {
                        lines.clear();
                        shortcuts.clear();
                        continue;
                    }
                }
                index += 1;
            }
        }
        Ok(index)
    }
}

fn plain(step: Step) -> Lowered {
    Lowered { step, site: None, doubts: Doubts::default() }
}

impl<D: Decoder> Context<'_, D> {
    fn begin(&mut self, rank: u32, stretches: &[(u32, Stretch)]) {
        let lines: u64 = stretches.iter().map(|(_, stretch)| stretch.lines).sum();
        self.rank = rank;
        self.last = lines.saturating_sub(1) as u32;
        self.state = RankState::default();
        self.initialised = false;
        self.finalized = false;
        self.next_site = None;
    }

    #[inline(never)]
    fn lower(
        &mut self,
        index: u32,
        bytes: &[u8],
        habits: &Habits,
        visitor: &mut impl Visitor,
    ) -> Result<Line, Stop> {
        let action = ActionId { rank: self.rank, index };
        let mut view = View::new(action, &self.state, &mut self.registry);
        let decoded = self.decoder.decode(bytes, &mut view);
        let lowered = decoded.and_then(|it| Lowerer::lower(it, self.rules, habits, &mut view));
        let (lowered, valid_until) = match lowered {
            Ok(lowered) => (lowered, view.valid_until()),
            Err(error) => {
                self.blame(index, error, visitor)?;
                (plain(Step::Ignored), 0)
            }
        };
        self.facts.note(self.rank, &lowered.step);
        let bytes = if valid_until == u64::MAX { Box::default() } else { bytes.into() };
        Ok(Line { lowered, valid_until, bytes })
    }

    #[cold]
    fn blame(&self, index: u32, error: TraceError, visitor: &mut impl Visitor) -> Result<(), Stop> {
        let fault = Fault::new(error, [ActionId { rank: self.rank, index }]);
        visitor.fault(self.decoder.blame(fault, index == self.last))
    }

    fn visit(
        &mut self,
        index: u32,
        line: &mut Lowered,
        visitor: &mut impl Visitor,
    ) -> Result<(), Stop> {
        let mut site = line.site.or(self.next_site.take());
        if let Step::Init { .. } | Step::Finalize | Step::Declare(_) | Step::Location(..) =
            line.step
        {
            if let Err(error) = self.change_state(&line.step) {
                return self.blame(index, error, visitor);
            }
            site = self.next_site.or(site);
        }
        visitor.line(index, line, site)
    }

    #[inline(never)]
    fn change_state(&mut self, step: &Step) -> Result<(), TraceError> {
        match step {
            Step::Init { .. } if self.initialised => {
                let help = "these may be the files of two recordings; name those of one";
                return Err(TraceProblem::SecondInit.help(help));
            }
            Step::Init { default_unit } => {
                self.initialised = true;
                self.state.set_default_unit(*default_unit);
            }
            Step::Finalize => self.finalized = true,
            Step::Declare(what) => self.state.declare(self.rank, what, &mut self.registry)?,
            Step::Location(site, _) => self.next_site = Some(*site),
            _ => {}
        }
        Ok(())
    }
}

/// A pass that only collects the bad lines.
#[derive(Default)]
pub(super) struct FaultFinder(pub Vec<Fault>);

impl FaultFinder {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_FAULTS
    }
}

impl Visitor for FaultFinder {
    fn line(&mut self, _: u32, _: &mut Lowered, _: Option<SiteId>) -> Result<(), Stop> {
        Ok(())
    }

    fn fault(&mut self, fault: Fault) -> Result<(), Stop> {
        if self.is_full() {
            return Err(Stop::Fault(Box::new(fault)));
        }
        self.0.push(fault);
        Ok(())
    }
}
