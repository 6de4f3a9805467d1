//! Notices when a map's rules change, matches their names to the file's, and warns of what does not fit.

use std::collections::{BTreeMap, BTreeSet};

use bevy::{ecs::change_detection::Tick, prelude::*};

/// How far a map has been read by its rules `R`. Change filters would miss what happens to a map
/// while it is disabled.
#[derive(Component, Default)]
pub(crate) struct Progress<R> {
    rules: R,
    seen: Option<Tick>,
    /// Counts the changes of the rules.
    revision: u32,
    /// The rules' names have been checked against the file.
    pub is_checked: bool,
    pub warnings: Warnings,
}

impl<R: Clone + PartialEq> Progress<R> {
    /// A number that differs whenever the rules do.
    pub fn revision(&mut self, rules: &Ref<R>) -> u32 {
        if self.seen.replace(rules.last_changed()) != self.seen && self.rules != **rules {
            self.rules = R::clone(rules);
            self.revision = self.revision.wrapping_add(1);
            (self.is_checked, self.warnings) = default();
        }
        self.revision
    }
}

/// The lines that were logged for one map, so that each is logged once.
#[derive(Default)]
pub(crate) struct Warnings(BTreeSet<String>);

impl Warnings {
    pub fn log(&mut self, line: String) {
        if !self.0.contains(&line) {
            warn!("{line}");
            self.0.insert(line);
        }
    }

    /// Warns of each of the `wanted` names that is not among those that exist.
    pub fn check_names<'a>(
        &mut self,
        what: &str,
        wanted: impl IntoIterator<Item = &'a String>,
        existing: &BTreeSet<String>,
    ) {
        for name in wanted {
            if !existing.iter().any(|other| is_same_name(name, other)) {
                self.log(format!("There is no {what} named {name:?}. Those that exist are {existing:?}."));
            }
        }
    }
}

/// Names match in any letter case, and whatever space was typed round them.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

/// The rule for a name. One that is spelled exactly so comes first.
pub(crate) fn rule_for<'a, T>(rules: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
    rules
        .get(name)
        .or_else(|| rules.iter().find(|(other, _)| is_same_name(name, other)).map(|(_, rule)| rule))
}
