//! The scaffolding that the examples share: a window, a camera, the mouse, text and art.

#![allow(dead_code, reason = "each example uses only a part of this module")]

pub mod camera;
pub mod figures;
pub mod hero;
pub mod hud;
pub mod mouse;
pub mod playback;
pub mod text_map;
pub mod tileset;
pub mod walls;

use bevy::{asset::AssetMetaCheck, image::ImageSamplerDescriptor, prelude::*};
use bevy_ecs_tilemap::prelude::*;

/// Everything but the pathfinding.
pub struct Scaffolding {
    pub title: &'static str,
    /// The controls, in up to two lines along the bottom of the window.
    pub help: &'static str,
}

/// The part of it that a 3D game can use too: the window and its text.
pub struct Frame {
    pub title: &'static str,
    pub help: &'static str,
}

impl Plugin for Scaffolding {
    fn build(&self, app: &mut App) {
        app.add_plugins((Frame { title: self.title, help: self.help }, TilemapPlugin)).add_plugins((
            camera::plugin,
            figures::plugin,
            mouse::plugin,
        ));
    }
}

impl Plugin for Frame {
    fn build(&self, app: &mut App) {
        let window = Window {
            title: format!("bevy_tilepath: {}", self.title),
            resolution: (1280, 720).into(),
            ..default()
        };
        // Pixel art stays crisp when it is enlarged, and does not shimmer when it is shrunk.
        let default_sampler =
            ImageSamplerDescriptor { mag_filter: default(), ..ImageSamplerDescriptor::linear() };
        let engine = DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            .set(ImagePlugin { default_sampler })
            // Some web servers answer a request for a missing `.meta` file with a page.
            .set(AssetPlugin { meta_check: AssetMetaCheck::Never, ..default() });
        app.add_plugins((engine, hud::plugin(self.help)))
            .insert_resource(ClearColor(Color::srgb(0.05, 0.06, 0.08)));
    }
}
