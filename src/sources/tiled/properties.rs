//! Reads custom properties as people type them: in any letter case, and as text or as numbers.

use bevy_ecs_tiled::prelude::tiled::{Properties, PropertyValue};

use crate::sources::editor::is_same_name;

/// The property of a name. One that is spelled exactly so comes first.
pub(super) fn find<'a>(properties: &'a Properties, name: &str) -> Option<&'a PropertyValue> {
    let alike = properties.iter().filter(|(other, _)| is_same_name(name, other));
    properties.get(name).or_else(|| alike.min_by_key(|&(other, _)| other).map(|(_, value)| value))
}

pub(super) fn whole_number(value: &PropertyValue) -> Option<u32> {
    let number = number(value)?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// `None` if the value says neither yes nor no. A property that was added and left blank says yes.
pub(super) fn truth(value: &PropertyValue) -> Option<bool> {
    let is_among = |text, words: &[&str]| words.iter().any(|word| is_same_name(text, word));
    match value {
        PropertyValue::BoolValue(truth) => Some(*truth),
        PropertyValue::StringValue(text) if is_among(text, &["true", "yes", "on", ""]) => Some(true),
        PropertyValue::StringValue(text) if is_among(text, &["false", "no", "off"]) => Some(false),
        _ => number(value).map(|number| number != 0.0),
    }
}

/// The ids of the objects that a value refers to, or `None` if it is no reference.
pub(super) fn references(value: &PropertyValue) -> Option<Vec<u32>> {
    match value {
        PropertyValue::ListValue(items) => {
            Some(items.iter().map(references).collect::<Option<Vec<_>>>()?.concat())
        }
        // Tiled writes 0 for a reference that is unset.
        _ => whole_number(value).map(|id| if id == 0 { Vec::new() } else { vec![id] }),
    }
}

fn number(value: &PropertyValue) -> Option<f64> {
    match value {
        PropertyValue::IntValue(number) => Some((*number).into()),
        PropertyValue::FloatValue(number) => Some((*number).into()),
        PropertyValue::ObjectValue(id) => Some((*id).into()),
        PropertyValue::StringValue(text) => text.trim().parse().ok(),
        _ => None,
    }
}
