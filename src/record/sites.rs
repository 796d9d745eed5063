//! Names the places in a program's files that the wrapper logged as addresses.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use addr2line::Loader;
use cpp_demangle::DemangleOptions;
use object::{Object, ReadCache};
use rustc_hash::FxHashMap;

use crate::trace::{Position, Site};

/// Bindings that are compiled into the program, by the beginning of their functions' names.
const INLINED_BINDINGS: [&str; 3] = ["MPI::", "boost::mpi::", "mpi::"];
/// Where distributions install debug information that they have stripped.
const DEBUG_FOLDER: &str = "/usr/lib/debug/.build-id";

/// A return address.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Address {
    /// The executable or shared library.
    pub file: String,
    pub offset: u64,
    /// The exported symbol that holds it, or nothing.
    pub exported: String,
}

/// Shared by all ranks, since they run the same code.
pub(super) struct Resolver {
    /// Sources below it are named from there, so that two checkouts have the same sites.
    working_folder: PathBuf,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    sites: FxHashMap<Address, Site>,
    /// A file that cannot be read, as one that only the compute nodes have, gives no loader.
    loaders: FxHashMap<String, Option<Loader>>,
}

impl Resolver {
    pub fn new() -> Self {
        Self {
            working_folder: std::env::current_dir().unwrap_or_default(),
            cache: Mutex::default(),
        }
    }

    pub fn resolve(&self, address: &Address) -> Site {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(site) = cache.sites.get(address) {
            return site.clone();
        }
        let file = Path::new(&address.file);
        let loader = cache.loaders.entry(address.file.clone()).or_insert_with(|| load(file));
        // The return address may belong to the next line. The byte before it is the call's.
        let call = address.offset.saturating_sub(1);
        let site = match loader.as_ref().and_then(|loader| in_source(loader, call)) {
            Some(site) => self.shorten(site),
            None => in_binary(loader.as_ref(), address, call),
        };
        cache.sites.insert(address.clone(), site.clone());
        site
    }

    pub fn shorten(&self, mut site: Site) -> Site {
        if let Position::Source { file, .. } = &mut site.position
            && let Ok(below) = Path::new(file).strip_prefix(&self.working_folder)
        {
            *file = below.to_string_lossy().into_owned();
        }
        site
    }
}

fn load(file: &Path) -> Option<Loader> {
    let separate = separate_debug_file(file).filter(|separate| separate.is_file());
    Loader::new(separate.as_deref().unwrap_or(file)).ok()
}

fn separate_debug_file(file: &Path) -> Option<PathBuf> {
    let content = ReadCache::new(File::open(file).ok()?);
    let object = object::File::parse(&content).ok()?;
    if object.has_debug_symbols() {
        return None;
    }
    let beside = object.gnu_debuglink().ok()?.and_then(|(name, _)| str::from_utf8(name).ok());
    let beside = beside.map(|name| file.with_file_name(name)).filter(|beside| beside.is_file());
    beside.or_else(|| {
        let (first, rest) = object.build_id().ok()??.split_first()?;
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(format!("{DEBUG_FOLDER}/{first:02x}/{rest}.debug").into())
    })
}

/// The innermost of the functions inlined at `call` that is the program's own.
fn in_source(loader: &Loader, call: u64) -> Option<Site> {
    let mut frames = loader.find_frames(call).ok()?;
    let mut site = None;
    while let Some(frame) = frames.next().ok()? {
        let function = frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?)));
        let is_binding = function
            .as_deref()
            .is_some_and(|name| INLINED_BINDINGS.iter().any(|binding| name.starts_with(binding)));
        let location = frame.location?;
        let position = Position::Source { file: location.file?.to_owned(), line: location.line? };
        site = Some(Site { function, position });
        if !is_binding {
            break;
        }
    }
    site
}

fn in_binary(loader: Option<&Loader>, address: &Address, call: u64) -> Site {
    // In a stripped file, the nearest symbol before an address is often another function's.
    let whole = loader.filter(|loader| loader.get_section_range(b".symtab").is_some());
    let symbol = whole.and_then(|loader| loader.find_symbol(call)).unwrap_or(&address.exported);
    let library =
        Path::new(&address.file).file_name().map_or(Cow::default(), |name| name.to_string_lossy());
    Site {
        function: (!symbol.is_empty()).then(|| demangle(symbol)),
        position: Position::Binary { library: library.into_owned(), offset: address.offset },
    }
}

/// The name as the source spells it, without parameters.
fn demangle(symbol: &str) -> String {
    let rust = || Some(format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?));
    let cpp = || {
        let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?;
        parsed.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()
    };
    let fortran = || {
        let (module, procedure) = symbol.strip_prefix("__")?.split_once("_MOD_")?;
        Some(format!("{module}::{procedure}"))
    };
    rust().or_else(cpp).or_else(fortran).unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelt_as_in_the_source() {
        for (symbol, name) in [
            ("_ZN9LAMMPS_NS9CommBrick12forward_commEi", "LAMMPS_NS::CommBrick::forward_comm"),
            ("__halo_MOD_exchange", "halo::exchange"),
            ("_ZN4ring4pass17h0123456789abcdefE", "ring::pass"),
            ("f", "f"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
