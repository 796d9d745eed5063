//! Tells whether two processes are at work on the same sweep.
//!
//! Files count by content, so a fresh checkout on another machine is the same sweep. Gates do not
//! count: they change no point's figures.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Study, TRACE};
use crate::input::InputError;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    version: String,
    settings: String,
    /// Each input, and the digest of its content; none for a pipe, which cannot be read again.
    files: Vec<(String, Option<String>)>,
}

pub fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

fn content_digest(path: &Path) -> io::Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut hasher = Xxh3::new();
    io::copy(&mut io::BufReader::with_capacity(256 << 10, File::open(path)?), &mut hasher)?;
    Ok(Some(format!("{:032x}", hasher.digest128())))
}

impl Fingerprint {
    pub fn new(study: &Study, files: &[PathBuf]) -> Result<Self, InputError> {
        let mut fixed = study.fixed_labels();
        fixed.0.retain(|(key, _)| key != TRACE);
        let file = |path: &PathBuf| {
            Ok((path.display().to_string(), content_digest(path).map_err(InputError::of(path))?))
        };
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            settings: digest(&format!("{:?}", (study.read, study.known, fixed, study.axes()))),
            files: files.par_iter().map(file).collect::<Result<_, InputError>>()?,
        })
    }

    pub fn digest(&self) -> String {
        let contents: Vec<_> = self.files.iter().map(|(_, content)| content).collect();
        digest(&format!("{:?}", (&self.version, &self.settings, contents)))
    }

    /// An input whose content is not known.
    pub fn pipe(&self) -> Option<&Path> {
        self.files.iter().find(|(_, content)| content.is_none()).map(|(path, _)| Path::new(path))
    }

    /// What has changed since `earlier`, in words.
    pub fn change_since(&self, earlier: &Self) -> Option<String> {
        let mut pairs = self.files.iter().zip(&earlier.files);
        let changed_file = pairs.find(|(now, then)| now.1 != then.1).map(|(now, _)| &now.0);
        Some(match changed_file {
            _ if self.version != earlier.version => "the version of mpireplay".to_owned(),
            _ if self.settings != earlier.settings => "a setting".to_owned(),
            _ if self.files.len() != earlier.files.len() => "the number of input files".to_owned(),
            file => file?.clone(),
        })
    }
}
