//! A study as the user put it, in a file, in flags, or in both.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Axis, Labels, MAX_POINTS, RANKS, TRACE, range};
use crate::collective::Choice;
use crate::diagnostic::{SourceLine, excerpt};
use crate::extrapolate::Knowledge;
use crate::platform::Description;
use crate::study::gate::Gate;
use crate::study::{StudyError, StudyProblem};
use crate::trace::{CollectiveKind, ReadOptions};

/// What to replay, what to vary, and what the results must meet.
#[derive(Debug, Clone, Default)]
pub struct Study {
    /// The study file, if there is one.
    pub file: Option<PathBuf>,
    /// The files of the one trace, or the recordings if `ranks` varies; none if the trace does.
    pub trace: Vec<Setting>,
    /// How to read traces.
    pub read: ReadOptions,
    /// What an axis of `ranks` need not fit.
    pub known: Knowledge,
    /// Applied to every point, in order and before its own settings.
    pub fixed: Vec<Setting>,
    /// The last changes fastest.
    pub varied: Vec<Variation>,
    /// The limits on the points.
    pub gates: Vec<Gate>,
}

/// A key and one value.
#[derive(Debug, Clone)]
pub struct Setting {
    pub(super) key: String,
    /// The value as typed.
    pub(super) label: String,
    /// The same, but with a path made relative to the working folder.
    pub(super) value: String,
    /// Whether the key names a SimGrid option, whatever it looks like.
    pub(super) is_option: bool,
    pub(super) line: Option<SourceLine>,
}

/// A key and all its values.
#[derive(Debug, Clone)]
pub struct Variation {
    pub(super) key: String,
    pub(super) values: Vec<Setting>,
}

impl Setting {
    /// As `--set` gives it.
    pub fn new(key: &str, value: &str) -> Self {
        let (key, value) = (key.trim().to_owned(), value.trim().to_owned());
        Self { key, label: value.clone(), value, is_option: false, line: None }
    }

    /// As `--cfg` gives it.
    pub fn option(name: &str, value: &str) -> Self {
        Self { is_option: true, ..Self::new(name, value) }
    }

    /// One whose value is a file. Settings are text, so its name must be.
    pub fn file(key: &str, path: &Path) -> Result<Self, StudyError> {
        let not_text =
            || StudyProblem::Malformed(format!("{} is not named in UTF-8", path.display()));
        let value = path.to_str().ok_or_else(not_text)?.to_owned();
        Ok(Self { label: value.clone(), value, ..Self::new(key, "") })
    }

    /// Whether it scales what came before it, and so does not replace it.
    fn is_factor(&self) -> bool {
        self.label.strip_prefix(['x', 'X', '×']).is_some_and(|rest| rest.parse::<f64>().is_ok())
    }

    pub(super) fn blame(&self, error: impl Into<StudyError>) -> StudyError {
        error.into().at(self.line.clone())
    }

    /// Itself or, if it is a range or `all` algorithms, each value that it stands for.
    fn expand(self) -> Result<Vec<Self>, StudyError> {
        let values = match CollectiveKind::from_name(&self.key) {
            Some(kind) if self.label == "all" => Some(distinct_algorithms(kind)),
            _ => range::expand(&self.label).map_err(|error| self.blame(error))?,
        };
        let with = |value: String| Self { label: value.clone(), value, ..self.clone() };
        Ok(values.map_or_else(|| vec![self.clone()], |all| all.into_iter().map(with).collect()))
    }
}

fn distinct_algorithms(kind: CollectiveKind) -> Vec<String> {
    let mut distinct: Vec<Choice> = Vec::new();
    for choice in Choice::all(kind) {
        if !distinct.iter().any(|known| known.is_alias_of(&choice)) {
            distinct.push(choice);
        }
    }
    distinct.iter().map(Choice::to_string).collect()
}

impl Variation {
    /// As `--vary` gives it: values and ranges, with commas between.
    pub fn parse(key: &str, list: &str) -> Result<Self, StudyError> {
        Self::new(key.trim(), list.split(',').map(|value| Setting::new(key, value)))
    }

    pub(super) fn new(
        key: &str,
        written: impl IntoIterator<Item = Setting>,
    ) -> Result<Self, StudyError> {
        let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
        for setting in written {
            for setting in setting.expand()? {
                if setting.label.is_empty() {
                    return Err(setting.blame(StudyProblem::EmptyValue(excerpt(key))));
                }
                if !seen.insert(setting.label.clone()) {
                    let (key, value) = (excerpt(key), excerpt(&setting.label));
                    return Err(setting.blame(StudyProblem::RepeatedValue { key, value }));
                }
                if values.len() == MAX_POINTS {
                    return Err(setting.blame(StudyProblem::TooManyPoints));
                }
                values.push(setting);
            }
        }
        Ok(Self { key: key.to_owned(), values })
    }

    fn only_scales(&self) -> bool {
        self.values.iter().all(Setting::is_factor)
    }
}

impl Study {
    /// Reads the study file that the paths of a command line may begin with. Gives it, or else an
    /// empty study, and the trace that the other paths name.
    pub fn named_by(paths: &[PathBuf]) -> Result<(Self, Vec<Setting>), StudyError> {
        let is_toml =
            |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        let file = match paths.first() {
            Some(first) if is_toml(first) => Self::load(first)?,
            _ => None,
        };
        let trace =
            paths[usize::from(file.is_some())..].iter().map(|path| Setting::file(TRACE, path));
        Ok((file.unwrap_or_default(), trace.collect::<Result<_, _>>()?))
    }

    /// Lays `flags` over this study. They win key by key, and fixing an axis narrows it to that
    /// value. Their gates are added.
    pub fn overridden_by(mut self, flags: Self) -> Self {
        if !flags.trace.is_empty() || flags.varies(TRACE) {
            self.trace = flags.trace;
            self.varied.retain(|axis| axis.key != TRACE);
        }
        let (own, given) = (self.read, flags.read);
        self.read = ReadOptions {
            dialect: given.dialect.or(own.dialect),
            ranks: given.ranks.or(own.ranks),
            derived_bytes: given.derived_bytes.or(own.derived_bytes),
            skip_unmodelled: given.skip_unmodelled || own.skip_unmodelled,
            traced_speed: given.traced_speed.or(own.traced_speed),
        };
        self.known = Knowledge {
            sizes: flags.known.sizes.or(self.known.sizes),
            work: flags.known.work.or(self.known.work),
        };
        self.fixed.retain(|own| {
            !flags.fixed.iter().any(|given| given.key == own.key)
                && !flags.varied.iter().any(|given| given.key == own.key && !given.only_scales())
        });
        let is_free = |key: &str| flags.varied.iter().all(|given| given.key != key);
        for setting in flags.fixed {
            match self.varied.iter_mut().find(|axis| axis.key == setting.key) {
                Some(axis) if is_free(&axis.key) => axis.values = vec![setting],
                _ => self.fixed.push(setting),
            }
        }
        let mut replaceable: Vec<String> =
            self.varied.iter().map(|axis| axis.key.clone()).collect();
        for axis in flags.varied {
            match replaceable.iter().position(|key| *key == axis.key) {
                Some(position) => {
                    replaceable[position].clear();
                    self.varied[position] = axis;
                }
                None => self.varied.push(axis),
            }
        }
        self.gates.extend(flags.gates);
        self
    }

    fn varies(&self, key: &str) -> bool {
        self.varied.iter().any(|axis| axis.key == key)
    }

    /// The number of points, if the axes make a sweep.
    pub(super) fn size(&self) -> Result<usize, StudyError> {
        if self.trace.is_empty() && !self.varies(TRACE) {
            return Err(StudyError::from(StudyProblem::NoTrace).help(
                "name one on the command line, or with `trace = \"PATH\"` in the study file",
            ));
        }
        if self.varies(TRACE) && self.varies(RANKS) {
            let both = "`trace` and `ranks` cannot both vary".to_owned();
            return Err(StudyError::from(StudyProblem::Malformed(both))
                .help("name the recordings of one program as the trace, and vary `ranks`"));
        }
        if self.varied.is_empty() {
            return Err(StudyError::from(StudyProblem::NoAxis)
                .help("give --vary KEY=V1,V2, or a study file with a [vary] table"));
        }
        let (mut size, mut keys) = (1usize, FxHashSet::default());
        for axis in &self.varied {
            let key = || excerpt(&axis.key);
            if !keys.insert(&axis.key) {
                return Err(StudyProblem::RepeatedAxis(key()).into());
            }
            let fixed = self.trace.iter().chain(&self.fixed).find(|fixed| fixed.key == axis.key);
            if let Some(fixed) = fixed.filter(|_| !axis.only_scales()) {
                return Err(fixed.blame(StudyProblem::FixedAndVaried(key())));
            }
            size = size.saturating_mul(axis.values.len());
        }
        if size > MAX_POINTS { Err(StudyProblem::TooManyPoints.into()) } else { Ok(size) }
    }

    /// Each axis's position in its values, at point `index`.
    pub(super) fn coordinates(&self, mut index: usize) -> Vec<usize> {
        let mut positions = vec![0; self.varied.len()];
        for (position, axis) in positions.iter_mut().zip(&self.varied).rev() {
            (index, *position) = (index / axis.values.len(), index % axis.values.len());
        }
        positions
    }

    /// The settings of point `index` alone.
    pub(super) fn settings_at(&self, index: usize) -> impl Iterator<Item = &Setting> {
        self.varied.iter().zip(self.coordinates(index)).map(|(axis, at)| &axis.values[at])
    }

    pub(super) fn labels_at(&self, index: usize) -> Labels {
        Labels(self.settings_at(index).map(|one| (one.key.clone(), one.label.clone())).collect())
    }

    pub(super) fn axes(&self) -> Vec<Axis> {
        let axis = |axis: &Variation| Axis {
            key: axis.key.clone(),
            values: axis.values.iter().map(|value| value.label.clone()).collect(),
        };
        self.varied.iter().map(axis).collect()
    }

    /// What all points share. The values of a key that comes twice are joined.
    pub(super) fn fixed_labels(&self) -> Labels {
        let is_named =
            self.varies("platform") || self.fixed.iter().any(|one| one.key == "platform");
        let platform =
            (!is_named).then(|| Setting::new("platform", Description::default_builtin().name()));
        let all = self.trace.iter().chain(&platform).chain(&self.fixed);
        Labels::joined(all.map(|setting| (&setting.key, &setting.label)))
    }
}
