//! The platforms that the program carries with it: the files of `platforms/`.

use super::machine::MachineFile;
use super::source::Source;

/// A platform that can be named in place of a file.
#[derive(Debug, Clone, Copy)]
pub struct Builtin {
    /// Its file's name, less `.toml`.
    pub name: &'static str,
    /// Its file's text.
    text: &'static str,
}

impl Builtin {
    pub(super) fn machine(&self) -> MachineFile {
        let source = Source { path: self.name.into(), text: self.text.to_owned() };
        let mut machine =
            MachineFile::read(source).expect("the tests load every built-in platform");
        machine.is_nominal = true;
        machine
    }
}

macro_rules! builtin {
    ($name:literal) => {
        Builtin { name: $name, text: include_str!(concat!("../../platforms/", $name, ".toml")) }
    };
}

pub const DEFAULT: Builtin = builtin!("cluster");
/// It lends its figures to Slurm's `topology.conf`, which has none.
pub const AT_SITES: Builtin = builtin!("infiniband");

/// Every built-in platform, the default first.
pub const BUILTINS: [Builtin; 9] = [
    DEFAULT,
    builtin!("laptop"),
    builtin!("ethernet-10g"),
    builtin!("ethernet-100g"),
    AT_SITES,
    builtin!("dragonfly"),
    builtin!("torus"),
    builtin!("gpu"),
    builtin!("ideal"),
];
