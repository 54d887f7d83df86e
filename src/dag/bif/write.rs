//! Writes BIF in the narrow dialect that pgmpy and pyAgrum both read.

use super::Network;
use hashbrown::HashSet;
use itertools::Itertools;
use std::io::{self, Write};

const KEYWORDS: [&str; 8] = ["network", "variable", "probability", "property", "type", "discrete", "table", "default"];

fn identifier(name: &str) -> String {
    let ascii = deunicode::deunicode(name).replace('<', " lt ").replace('>', " gt ");
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut word = ascii.split(|letter| !is_word(letter)).filter(|part| !part.is_empty()).join("_");
    // pgmpy finds these two inside any word, and takes what follows for a number.
    for keyword in ["table", "default"] {
        for (start, _) in word.clone().rmatch_indices(keyword) {
            if word[start + keyword.len()..].starts_with(|next: char| next.is_ascii_digit() || "eE".contains(next)) {
                word.insert(start + keyword.len(), '_');
            }
        }
    }
    if KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(&word)) {
        word + "_"
    } else if word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        word
    } else {
        format!("{}{word}", if name.starts_with('-') { "minus_" } else { "_" })
    }
}

/// Words that BIF can carry, distinct even to a reader that ignores case. Names that are such words stay.
pub fn identifiers(names: &[impl AsRef<str>]) -> Vec<String> {
    let mut words = names.iter().map(|name| identifier(name.as_ref())).collect_vec();
    let mut taken = HashSet::new();
    for position in (0..names.len()).sorted_by_key(|&position| words[position] != names[position].as_ref()) {
        while !taken.insert(words[position].to_lowercase()) {
            words[position] += &format!("_{}", position + 1);
        }
    }
    words
}

impl Network {
    /// The words for each variable's name and levels.
    pub fn words(&self) -> Vec<(String, Vec<String>)> {
        let is_count = |level: &String| level.parse::<u16>().is_ok_and(|count| count.to_string() == *level);
        let levels = self
            .nodes
            .iter()
            .map(|node| if node.levels.iter().all(is_count) { node.levels.clone() } else { identifiers(&node.levels) });
        identifiers(&self.nodes.iter().map(|node| &node.name).collect_vec()).into_iter().zip(levels).collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let words = self.words();
        writeln!(out, "network best {{\n}}")?;
        for (name, levels) in &words {
            writeln!(out, "variable {name} {{\n  type discrete [ {} ] {{ {} }};\n}}", levels.len(), levels.join(", "))?;
        }
        for (node, (name, _)) in self.nodes.iter().zip(&words) {
            let parents = || node.parents.iter().map(|&parent| &words[usize::from(parent)]);
            let bar = if node.parents.is_empty() { "" } else { " | " };
            writeln!(out, "probability ( {name}{bar}{} ) {{", parents().map(|(name, _)| name).format(", "))?;
            let states = parents().map(|(_, levels)| levels).multi_cartesian_product();
            for (state, row) in states.zip(node.probabilities.rows()) {
                let start = if state.is_empty() { "table".into() } else { format!("({})", state.iter().format(", ")) };
                writeln!(out, "  {start} {:.12};", row.iter().format(", "))?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}
