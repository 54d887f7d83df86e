//! Reads knowledge from a CSV of `from,to,prior`, or from Tetrad's format.

use super::{Belief, Statement};
use crate::dag::Var;
use crate::dag::network_file::split_names;
use crate::error::{Result, refuse};
use crate::spreadsheet::unescape;
use crate::table::{Records, Table, read_text, suggestion};
use hashbrown::HashMap;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// A probability nearer than this to 0 or 1 should be `forbidden` or `required`.
const LEAST_PROBABILITY: f64 = 1e-6;

const SECTIONS: [&str; 4] = ["addtemporal", "forbiddirect", "requiredirect", "forbiddengroup"];

struct Names<'a> {
    path: &'a Path,
    table: &'a Table,
    left_out: &'a [&'a str],
    index: HashMap<&'a str, Var>,
}

impl Names<'_> {
    /// The variables that a name stands for: `*` is any text.
    fn find(&self, name: &str, belief: Belief, line: u64) -> Result<Vec<Var>> {
        if let Some(&var) = self.index.get(name).or_else(|| self.index.get(unescape(name))) {
            return Ok(vec![var]);
        }
        let fits = |known: &str| {
            name.split_once('*')
                .is_some_and(|(start, end)| known.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)))
        };
        let matches = self.table.vars().filter(|&var| fits(self.table.name(var))).collect_vec();
        let is_left_out = self.left_out.iter().any(|&known| known == name || fits(known));
        if !matches.is_empty() || (is_left_out && belief != Belief::Required) {
            return Ok(matches);
        }
        let advice = if is_left_out {
            "It was left out, so no arc of it can be required".into()
        } else {
            suggestion(name, self.table.vars().map(|var| self.table.name(var)))
        };
        refuse!("{}, line {line}: {name:?} is no variable of the table. {advice}", self.path.display())
    }

    fn find_all(&self, names: &[impl AsRef<str>], belief: Belief, line: u64) -> Result<Vec<Var>> {
        names
            .iter()
            .map(|name| self.find(name.as_ref(), belief, line))
            .flatten_ok()
            .process_results(|vars| vars.unique().collect())
    }

    fn statement(
        &self,
        from: &[impl AsRef<str>],
        to: &[impl AsRef<str>],
        belief: Belief,
        line: u64,
    ) -> Result<Statement> {
        let statement =
            Statement { from: self.find_all(from, belief, line)?, to: self.find_all(to, belief, line)?, belief, line };
        if belief == Belief::Required && statement.arcs().next().is_none() {
            refuse!(
                "{}, line {line}: an arc from a variable to itself is a cycle. Remove the line",
                self.path.display()
            );
        }
        Ok(statement)
    }
}

pub fn read(path: &Path, table: &Table, left_out: &[&str]) -> Result<Vec<Statement>> {
    let names = Names { path, table, left_out, index: table.vars().map(|var| (table.name(var), var)).collect() };
    let text = read_text(path)?;
    let is_tetrad = text
        .split(['\n', '\r'])
        .any(|line| SECTIONS.iter().chain(&["/knowledge"]).any(|word| line.trim().eq_ignore_ascii_case(word)));
    if is_tetrad { from_tetrad(&text, &names) } else { from_csv(&names) }
}

fn from_csv(names: &Names) -> Result<Vec<Statement>> {
    let (mut records, path) = (Records::open(names.path)?, names.path.display());
    let [Some(from), Some(to), Some(prior)] = ["from", "to", "prior"].map(|name| records.column(name)) else {
        refuse!("{path} is no knowledge file. Give a CSV with the header from,to,prior, or a file in Tetrad's format");
    };
    let mut statements = Vec::new();
    while records.next_row()? {
        let written = records.cell(prior)?.to_lowercase();
        let belief = match (written.as_str(), written.replace(',', ".").parse()) {
            ("forbidden", _) | (_, Ok(0.0)) => Belief::Forbidden,
            ("required", _) | (_, Ok(1.0)) => Belief::Required,
            (_, Ok(chance)) if (LEAST_PROBABILITY..=1.0 - LEAST_PROBABILITY).contains(&chance) => {
                Belief::Probability(chance)
            }
            _ => refuse!(
                "{path}, line {}: the prior is {written:?}. Write forbidden, required, or a probability from {LEAST_PROBABILITY} to {}",
                records.line(),
                1.0 - LEAST_PROBABILITY
            ),
        };
        statements.push(names.statement(&[records.cell(from)?], &[records.cell(to)?], belief, records.line())?);
    }
    Ok(statements)
}

struct Tier {
    members: Vec<Var>,
    /// `*` forbids arcs within the tier, and `-` arcs that skip the next tier.
    marks: String,
    line: u64,
}

fn from_tetrad(text: &str, names: &Names) -> Result<Vec<Statement>> {
    let (mut statements, mut tiers, mut section) = (Vec::new(), BTreeMap::<u32, Tier>::new(), "");
    let text = text.replace("\r\n", "\n").replace('\t', " ");
    let numbered = (1..).zip(text.split(['\n', '\r']).map(str::trim));
    let mut lines = numbered
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('/'))
        .map(|(number, line)| (number, split_names(line)));
    while let Some((line, words)) = lines.next() {
        let first = words.first().map_or("", String::as_str);
        let number = first.trim_end_matches(['*', '-']);
        match (section, &words[..], number.parse::<u32>()) {
            (_, [word], _) if SECTIONS.contains(&word.to_lowercase().as_str()) => {
                section = SECTIONS.iter().find(|known| word.eq_ignore_ascii_case(known)).expect("it is a section");
            }
            ("addtemporal", [_, members @ ..], Ok(place)) => {
                let tier = tiers.entry(place).or_insert(Tier { members: Vec::new(), marks: String::new(), line });
                tier.members = tier
                    .members
                    .iter()
                    .copied()
                    .chain(names.find_all(members, Belief::Forbidden, line)?)
                    .unique()
                    .collect();
                tier.marks += &first[number.len()..];
            }
            ("forbiddirect", [from, to], _) => {
                statements.push(names.statement(&[from], &[to], Belief::Forbidden, line)?)
            }
            ("requiredirect", [from, to], _) => {
                statements.push(names.statement(&[from], &[to], Belief::Required, line)?)
            }
            ("forbiddengroup", from, _) => {
                statements.push(names.statement(from, &lines.next().unwrap_or_default().1, Belief::Forbidden, line)?)
            }
            _ => refuse!(
                "{}, line {line}: {:?} is out of place. The sections are {}; a tier is a number and its variables, and an arc is two names",
                names.path.display(),
                words.join(" "),
                SECTIONS.join(", ")
            ),
        }
    }
    tiers.retain(|_, tier| !tier.members.is_empty());
    for ((&place, tier), (&other_place, other)) in tiers.iter().cartesian_product(&tiers) {
        if let Some(&twice) = tier.members.iter().find(|member| place < other_place && other.members.contains(member)) {
            refuse!(
                "{}, lines {} and {}: {:?} is in two tiers. Keep it in one",
                names.path.display(),
                tier.line,
                other.line,
                names.table.name(twice)
            );
        }
        if other_place < place
            || (other_place == place && tier.marks.contains('*'))
            || (other_place > place.saturating_add(1) && tier.marks.contains('-'))
        {
            statements.push(Statement {
                from: tier.members.clone(),
                to: other.members.clone(),
                belief: Belief::Forbidden,
                line: tier.line,
            });
        }
    }
    Ok(statements)
}
