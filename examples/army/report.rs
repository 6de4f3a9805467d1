//! Counts in the status bar how the orders stand.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{common::hud::Status, selection::Selected};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, report);
}

fn report(units: Query<&Selected>, orders: Query<&PathStatus, With<Selected>>, mut status: ResMut<Status>) {
    let selected = units.iter().filter(|selected| selected.0).count();
    let [mut searching, mut walking, mut arrived, mut failed] = [0; 4];
    for order in &orders {
        match order {
            PathStatus::Searching => searching += 1,
            PathStatus::Walking => walking += 1,
            PathStatus::Arrived => arrived += 1,
            PathStatus::Failed(_) => failed += 1,
            _ => {}
        }
    }
    status.0 = format!(
        "{selected} of {} units selected\nSearching {searching} | Walking {walking} | Arrived {arrived} | Gave up {failed}",
        units.count()
    );
}
