//! Where an entity is, and on which map. Orders, queries, footprints and crowds all ask here.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{
    cell::{OnMap, Place},
    maps::Maps,
    nav_map::{NavLayer, NavMap},
    profile::Profile,
    state::{MapState, Status},
};
use crate::{
    error::PathError,
    grid::{Body, Site},
};

/// What, beside its own transform, says where an entity is.
pub(crate) type Relations<'w, 's> = Query<
    'w,
    's,
    (Option<&'static ChildOf>, Option<&'static OnMap>, Option<&'static Profile>, Has<NavLayer>, Has<NavMap>),
    Allow<Disabled>,
>;

/// An entity, and then its ancestors.
pub(crate) fn lineage(entity: Entity, relations: &Relations) -> impl Iterator<Item = Entity> {
    /// Deeper than any real hierarchy. It ends the walk if there is a cycle.
    const MOST_ANCESTORS: usize = 256;
    std::iter::successors(Some(entity), |&child| Some(relations.get(child).ok()?.0?.parent()))
        .take(MOST_ANCESTORS)
}

/// An entity's transform in the world, given the `local` one of each. `None` if it has no `Transform`.
pub(crate) fn world_transform<'a>(
    entity: Entity,
    relations: &Relations,
    local: impl Fn(Entity) -> Option<&'a Transform>,
) -> Option<Affine3A> {
    let own = local(entity)?.compute_affine();
    Some(
        lineage(entity, relations)
            .skip(1)
            .filter_map(local)
            .fold(own, |world, parent| parent.compute_affine() * world),
    )
}

/// A source of world transforms.
pub(crate) trait WorldTransforms {
    /// `None` if the entity has no `Transform`.
    fn transform(&self, entity: Entity) -> Option<Affine3A>;
}

/// Works out where entities are now. A `GlobalTransform` is a frame old, or not yet set.
#[derive(SystemParam)]
pub(crate) struct Placements<'w, 's> {
    relations: Relations<'w, 's>,
    transforms: Query<'w, 's, &'static Transform, Allow<Disabled>>,
}

impl WorldTransforms for Placements<'_, '_> {
    fn transform(&self, entity: Entity) -> Option<Affine3A> {
        world_transform(entity, &self.relations, |entity| self.transforms.get(entity).ok())
    }
}

impl Placements<'_, '_> {
    pub fn on<'a>(&'a self, maps: &'a Maps) -> Locator<'a> {
        Locator { maps, relations: &self.relations, transforms: self }
    }
}

/// Finds the tiles of entities and places.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'a> {
    pub maps: &'a Maps,
    pub relations: &'a Relations<'a, 'a>,
    pub transforms: &'a dyn WorldTransforms,
}

impl<'a> Locator<'a> {
    /// The map that is named, or else the only one, if it can be searched.
    #[inline]
    pub fn map(&self, named: Option<Entity>) -> Result<&'a MapState, PathError> {
        match (self.maps.named_or_only(named), named) {
            (Some(map), _) => match map.status {
                Status::Ready => Ok(map),
                Status::Loading => Err(PathError::MapNotReady),
                Status::Invalid => Err(PathError::InvalidMap),
            },
            (None, Some(named)) if !self.relations.contains(named) => Err(PathError::MapGone),
            (None, None) if self.maps.list.len() > 1 => Err(PathError::AmbiguousMap),
            (None, _) => Err(PathError::MapNotReady),
        }
    }

    #[inline]
    pub fn site(&self, place: Place, default_map: Option<Entity>) -> Result<Site, PathError> {
        Ok(self.map(place.map.or(default_map))?.site(place.cell))
    }

    /// The point of a map's plane that an entity is over.
    pub fn position(&self, entity: Entity, map: &MapState) -> Option<Vec2> {
        self.transforms.transform(entity).map(|world| map.transform.plane.flatten(world.translation.into()))
    }

    /// The map that an entity is on: the one that its `OnMap` names, or else that of its nearest ancestor to
    /// have one, to be a map, or to be a layer of one.
    pub fn map_of(&self, entity: Entity) -> Option<Entity> {
        lineage(entity, self.relations).find_map(|entity| {
            let (_, named, _, is_layer, is_map) = self.relations.get(entity).ok()?;
            named
                .map(|named| named.0)
                .or(is_map.then_some(entity))
                .or_else(|| if is_layer { self.maps.map_of_layer(entity) } else { None })
        })
    }

    pub fn profile_of(&self, entity: Entity) -> Option<&'a Profile> {
        self.relations.get(entity).ok()?.2
    }

    /// The tile that a unit is addressed by, and its body. It is on `default_map` if nothing names another.
    pub fn place_of(&self, unit: Entity, default_map: Option<Entity>) -> Result<(Site, Body), PathError> {
        let position = self.transforms.transform(unit).ok_or(PathError::NoStart)?.translation;
        let map = self.map(self.map_of(unit).or(default_map))?;
        let body =
            map.body(self.profile_of(unit).filter(|profile| profile.is_valid()).map_or(1, Profile::size));
        let position = map.transform.plane.flatten(position.into());
        Ok((map.place_under(position, body).ok_or(PathError::NotFinite)?, body))
    }

    /// Calls `each` with the tiles of an entity: the tile that it is, or those under its footprint or body.
    pub fn for_each_tile_of(
        &self,
        entity: Entity,
        default_map: Entity,
        mut each: impl FnMut(Site),
    ) -> Result<(), PathError> {
        if self.relations.contains(entity)
            && let Some(sites) = self.maps.sites_of(entity)
        {
            sites.into_iter().for_each(each);
            return Ok(());
        }
        let (place, body) = self.place_of(entity, Some(default_map)).map_err(|error| match error {
            PathError::NoStart => PathError::TargetGone,
            other => other,
        })?;
        body.offsets().for_each(|offset| each(place.at(place.point + offset)));
        Ok(())
    }
}
