//! From smpirun's spelling of a command line to clap's.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, bail};
use clap::Args as _;
use mpireplay::diagnostic::{closest, excerpt};

const NAME: &str = "smpirun";

pub const TRACING: &str = "for a Paje trace, use `mpireplay run --timeline FILE.paje`";

/// The beginnings of smpirun's flags that have no counterpart, and what to do instead.
const UNSUPPORTED: [(&[&str], &str); 6] = [
    (&["trace-ti"], "to rewrite a trace, use `mpireplay convert`"),
    (&["trace"], TRACING),
    (&["wrapper", "gdb", "lldb", "vgdb"], "put that tool before this command"),
    (&["bandwidth", "latency"], "describe the network in the file given to -platform"),
    (&["ext"], "give the trace to -replay"),
    (&["help-", "git-version"], "it tells of SimGrid itself; see --help"),
];

/// The program's arguments. Those of `smpirun`, be it the command or the name of the program, get a
/// second dash: clap would take `-np` for `-n -p`.
pub fn arguments(mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    if words.first().is_some_and(|path| Path::new(path).file_stem() == Some(OsStr::new(NAME))) {
        words.splice(..1, [env!("CARGO_BIN_NAME").into(), NAME.into()]);
    }
    if words.get(1).is_some_and(|command| command == NAME) {
        let command = super::Args::augment_args(clap::Command::new(NAME));
        let names = command.get_arguments().flat_map(|flag| flag.get_long_and_visible_aliases());
        let known: Vec<&str> = names.flatten().chain(["help", "version"]).collect();
        words[2..].iter_mut().try_for_each(|word| respell(word, &known))?;
    }
    Ok(words)
}

fn respell(word: &mut OsString, known: &[&str]) -> Result<()> {
    let Some(flag) = word.to_str().filter(|word| word.starts_with('-')) else { return Ok(()) };
    let bare = flag.trim_start_matches('-');
    let name = bare.split_once('=').map_or(bare, |(name, _)| name);
    let is_begun = |beginnings: &[&str]| beginnings.iter().any(|start| name.starts_with(start));
    if name == "v" {
        *word = "--version".into();
    } else if known.contains(&name) {
        *word = format!("--{bare}").into();
    } else if let Some((_, advice)) = UNSUPPORTED.iter().find(|(flags, _)| is_begun(flags)) {
        bail!("{} is not supported\n  = help: {advice}", excerpt(flag));
    } else if name.chars().nth(1).is_some() {
        let advice = closest(name, known.iter().copied())
            .map_or_else(|| "see --help".to_owned(), |name| format!("did you mean `-{name}`?"));
        bail!("unknown option `{}`\n  = help: {advice}", excerpt(flag));
    }
    Ok(())
}
