//! A project's levels, whether they are in its file or in files of their own.

use bevy::prelude::*;
use bevy_ecs_ldtk::{
    assets::LdtkProjectData,
    ldtk::{Level, WorldLayout},
    prelude::*,
};

use super::floors::Floor;

#[derive(Clone, Copy)]
pub(super) struct Project<'a> {
    pub file: &'a LdtkProject,
    pub level_files: &'a Assets<LdtkExternalLevel>,
}

impl<'a> Project<'a> {
    /// A level with its layers.
    pub fn level(self, iid: &String) -> Option<&'a Level> {
        match self.file.data() {
            LdtkProjectData::Standalone(project) => project.get_raw_level_by_iid(iid),
            LdtkProjectData::Parent(project) => {
                Some(project.get_external_level_by_iid(self.level_files, iid)?.raw())
            }
        }
    }

    /// The floor that a level is on, and its number in its world.
    pub fn place_of(self, iid: &String) -> Option<(Floor, usize)> {
        let (json, indices) = (self.file.json_data(), *self.file.get_level_metadata_by_iid(iid)?.indices());
        let layout = indices.world.map_or(json.world_layout, |world| json.worlds.get(world)?.world_layout);
        let is_linear = matches!(layout, Some(WorldLayout::LinearHorizontal | WorldLayout::LinearVertical));
        let depth = self.file.get_raw_level_at_indices(&indices)?.world_depth;
        Some((Floor::new(indices.world, depth, is_linear.then_some(indices.level)), indices.level))
    }
}
