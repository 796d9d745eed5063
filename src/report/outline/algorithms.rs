//! The algorithms, collective by collective.

use super::{Medium, Outline, Report, Section, Table};
use crate::study::{AlgorithmList, ListedAlgorithm};

impl Report for AlgorithmList {
    fn outline(&self, _: Medium) -> Outline {
        let sections = self.collectives.iter().map(|listed| {
            let lines: Vec<(&str, String)> = listed.algorithms.iter().flat_map(lines).collect();
            let table = Table::of(&lines).text("", |(name, _)| name).text("", |(_, text)| text);
            Section::new(listed.collective).table(table)
        });
        let advice = [
            "Choose one with --set COLLECTIVE=NAME. In a name, N is any arity: nary_4.",
            "Under a real MPI library, `default`, `ompi` and `mpich` are the libraries' own choices.",
        ];
        Outline::new("Algorithms", Vec::new())
            .with_all(sections)
            .with(Section::new("").paragraph(advice[0]).paragraph(advice[1]))
    }
}

/// An algorithm's name and summary, then a line for each note on it.
fn lines(algorithm: &ListedAlgorithm) -> Vec<(&str, String)> {
    let mut lines = vec![(algorithm.name, algorithm.summary.to_owned())];
    if !algorithm.aliases.is_empty() {
        lines.push(("", format!("  also called {}", algorithm.aliases.join(", "))));
    }
    let libraries = &algorithm.libraries;
    lines.extend(libraries.in_open_mpi().map(|name| ("", format!("  in Open MPI: {name}"))));
    lines.extend(libraries.mpich.map(|name| ("", format!("  in MPICH: {name}"))));
    if algorithm.takes_segments {
        lines.push(("", "  takes a size of segment, as in NAME@8KiB".to_owned()));
    }
    lines.extend(algorithm.needs.iter().map(|needs| ("", format!("  needs {needs}"))));
    lines
}
