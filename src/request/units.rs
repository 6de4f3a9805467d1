//! Reads the units: where each one is, and what its order asks from there.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    prelude::*,
};

use super::{
    Path, PathError, PathRequest, Step, Stride, Views,
    orders::Order,
    resolve::{Resolver, Sighting},
};
use crate::{
    grid::Site,
    map::{Maps, OnMap, Placements, Profile},
    search::Question,
};

#[derive(QueryData)]
pub(super) struct UnitData {
    pub entity: Entity,
    pub map: Option<&'static OnMap>,
    pub profile: Option<&'static Profile>,
    pub stride: Option<&'static Stride>,
    pub path: Option<&'static Path>,
}

#[derive(SystemParam)]
pub(crate) struct Units<'w, 's> {
    pub(super) maps: Res<'w, Maps>,
    /// Disabled units are left out, so their orders wait.
    pub(super) data: Query<'w, 's, UnitData>,
    others: Query<'w, 's, (Option<&'static OnMap>, Option<&'static Profile>), Allow<Disabled>>,
    placements: Placements<'w, 's>,
}

impl Units<'_, '_> {
    pub(super) fn resolver(&self) -> Resolver<'_, impl Fn(Entity) -> Option<Sighting>> {
        let sight = |entity| {
            let (map, profile) = self.others.get(entity).ok()?;
            Some(Sighting::new(self.placements.position(entity), map, profile))
        };
        Resolver { maps: &self.maps, sight }
    }

    /// The order's question as things stand, and the position of the view that it is for.
    pub(super) fn question(
        &self,
        unit: &UnitDataItem,
        order: &mut Order,
        views: &Views,
    ) -> Result<(usize, Question), PathError> {
        let (start, start_offset) = self.start(unit, order)?;
        let home = *order.home.get_or_insert(start.map.entity());
        let view = views.find(unit.profile)?;
        let request = order.request.as_ref().ok_or(PathError::NoGoals)?;
        let mut question = self.resolver().question(start, request, home, &views.list[view])?;
        question.marks.extend(&order.obstacles);
        let start_offset = if question.smoothing.is_some() { start_offset } else { Vec2::ZERO };
        Ok((view, Question { start_offset, ..question }))
    }

    /// The tile from which a new route for the unit starts, and where in it the unit will be.
    pub(super) fn start(&self, unit: &UnitDataItem, order: &Order) -> Result<(Site, Vec2), PathError> {
        let resolver = self.resolver();
        let last_site = unit.path.map(|path| path.station().site()).or(order.last_site);
        let named_map = unit.map.map(|map| map.0).or(order.home);
        let own_map = unit.path.map(|path| path.station().map).or(named_map);
        // A unit that has left its first map by a link needs it only for goals that name no map.
        let needs_home =
            || own_map == order.home || order.request.as_ref().is_some_and(PathRequest::needs_home);
        if order.home.is_some_and(|home| self.maps.get(home).is_none()) && needs_home() {
            return Err(PathError::MapGone);
        }
        let named_start =
            order.request.as_ref().and_then(|request| request.start).filter(|_| !order.has_strayed);
        if let Some(start) = named_start.filter(|_| last_site.is_none()) {
            return Ok((resolver.site(start, named_map)?, Vec2::ZERO));
        }

        let map = resolver.map(own_map)?;
        let centre = map.body(unit.profile.map_or(1, Profile::size)).centre();
        let position = self.placements.position(unit.entity);
        let holds = |stride: &&Stride| {
            let step_pos = |step: &Step| {
                Some(map.frame.world(map.site(step.cell).point.as_dvec2() + step.offset.as_dvec2()))
            };
            let tiles_between = |_, a, b| Some(map.frame.tiles_between(a, b));
            position.is_none_or(|position| stride.holds_by(position, step_pos, tiles_between) == Some(true))
        };
        if let Some(target) =
            unit.stride.filter(holds).and_then(Stride::target).filter(|target| target.map == map.entity)
        {
            return Ok((map.site(target.cell), (target.offset - centre).clamp(Vec2::NEG_ONE, Vec2::ONE)));
        }
        match (last_site, position) {
            // A named start says that the `Transform` is not to be trusted.
            (Some(site), _) if named_start.is_some() => Ok((site, Vec2::ZERO)),
            (_, Some(position)) => {
                let point = map.frame.tile_under(position, centre).ok_or(PathError::NotFinite)?;
                Ok((map.site_at(point), Vec2::ZERO))
            }
            (last_site, None) => last_site.map(|site| (site, Vec2::ZERO)).ok_or(PathError::NoStart),
        }
    }
}
