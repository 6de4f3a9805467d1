//! How the components that name entities are written in a `bsn!` scene.
//!
//! `bsn!` calls a component's constructors and builders on its template, so these repeat their names.

use bevy::{
    ecs::{
        entity::EntityHashMap,
        template::{EntityTemplate, FromTemplate, SpecializeFromTemplate, Template, TemplateContext},
    },
    prelude::*,
};

use crate::{
    flow::FlowField,
    map::{Cell, Ground, Link, NavLayer, NavMap, Place, Profile, Terrain},
    order::{Goal, PathRequest, QueryRules},
    search::Search,
};

/// A value that names entities of a scene. It holds a stand-in for each until the scene is spawned.
pub struct Unresolved<T> {
    value: T,
    entities: Vec<EntityTemplate>,
}

fn stand_in(number: usize) -> Entity {
    Entity::from_raw_u32(u32::MAX - 2 - number as u32).unwrap_or(Entity::PLACEHOLDER)
}

impl<T> Unresolved<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Unresolved<U> {
        Unresolved { value: change(self.value), entities: self.entities }
    }
}

impl<T: Component + Clone> Template for Unresolved<T> {
    type Output = T;

    fn build_template(&self, context: &mut TemplateContext) -> Result<T> {
        let resolve = |(number, entity): (usize, &EntityTemplate)| {
            Ok((stand_in(number), entity.build_template(context)?))
        };
        let mut entities: EntityHashMap<Entity> =
            self.entities.iter().enumerate().map(resolve).collect::<Result<_>>()?;
        let mut value = self.value.clone();
        <T as Component>::map_entities(&mut value, &mut entities);
        Ok(value)
    }

    fn clone_template(&self) -> Self {
        Self { value: self.value.clone(), entities: self.entities.clone() }
    }
}

/// A [`Goal`], or an entity of the scene.
pub trait SceneGoal {
    /// Adds the entity to `entities` if it is one of the scene.
    fn into_goal(self, entities: &mut Vec<EntityTemplate>) -> Goal;
}

impl<T: Into<Goal>> SceneGoal for T {
    fn into_goal(self, _: &mut Vec<EntityTemplate>) -> Goal {
        self.into()
    }
}

impl SceneGoal for EntityTemplate {
    fn into_goal(self, entities: &mut Vec<EntityTemplate>) -> Goal {
        entities.push(self);
        Goal::Entity(stand_in(entities.len() - 1))
    }
}

/// Makes [`Unresolved`] the template of a component, with those of its builders.
macro_rules! template {
    ($component:ident { $($builder:ident($($argument:ident: $type:ty),*);)* }) => {
        impl FromTemplate for $component {
            type Template = Unresolved<Self>;
        }

        impl Unresolved<$component> {$(
            #[doc = concat!("As [`", stringify!($component), "::", stringify!($builder), "`].")]
            pub fn $builder(self, $($argument: $type),*) -> Self {
                self.map(|value| value.$builder($($argument),*))
            }
        )*}
    };
}

/// Gives the template of a component that has goals its constructors.
macro_rules! goal_constructors {
    ($($component:ident),*) => {$(
        impl Unresolved<$component> {
            /// To one goal.
            pub fn to(goal: impl SceneGoal) -> Self {
                Self::to_any([goal])
            }

            /// To whichever goal is cheapest to reach.
            pub fn to_any(goals: impl IntoIterator<Item = impl SceneGoal>) -> Self {
                let mut entities = Vec::new();
                let value = $component::to_any(goals.into_iter().map(|goal| goal.into_goal(&mut entities)));
                Self { value, entities }
            }

            /// To a tile of a map of the scene.
            pub fn to_tile_on(map: EntityTemplate, tile: impl Into<Cell>) -> Self {
                Self { value: $component::to((stand_in(0), tile.into())), entities: vec![map] }
            }
        }
    )*};
}

goal_constructors!(PathRequest, FlowField);

template!(FlowField { adjacent(); with_max_cost(cost: u64); });

template!(PathRequest {
    adjacent();
    within(steps: u32);
    within_sight(steps: u32);
    looping();
    keep_following();
    or_nearest();
    or_wait(longest: std::time::Duration);
    starting_at(start: impl Into<Place>);
    with_max_cost(cost: u64);
    with_rules(rules: QueryRules);
    with_search(search: Search);
    smoothed(radius: f32);
});

impl Unresolved<PathRequest> {
    /// As [`PathRequest::away_from`].
    pub fn away_from(threats: impl IntoIterator<Item = impl SceneGoal>, cost: u32) -> Self {
        Self::to_any(threats).map(|request| PathRequest::away_from(request.goals().iter().copied(), cost))
    }

    /// As [`PathRequest::then`], for one goal.
    pub fn then(mut self, goal: impl SceneGoal) -> Self {
        let goal = goal.into_goal(&mut self.entities);
        self.map(|request| request.then(goal))
    }
}

// Bevy's own template of a type that has a default gives way to another only under this bound.
impl Unpin for Profile where for<'a> [()]: SpecializeFromTemplate {}

// It holds profiles, and keeps Bevy's template all the same.
impl Unpin for NavMap {}

template!(Profile {
    with_terrain_cost(terrain: Terrain, cost: u8);
    with_terrain_blocked(terrain: Terrain);
    with_edge_cost(terrain: Terrain, steps: u8);
    with_edge_blocked(terrain: Terrain);
    with_transition_cost(from: Terrain, to: Terrain, steps: u8);
    with_size(size: u8);
});

impl Default for Unresolved<Profile> {
    fn default() -> Self {
        Self { value: default(), entities: Vec::new() }
    }
}

impl Unresolved<Profile> {
    /// As [`Profile::confined`].
    pub fn confined() -> Self {
        Self::default().map(|_| Profile::confined())
    }

    /// A plain profile [with an overlay](Profile::with_overlay). Only a constructor can take an entity's `#Name`.
    pub fn overlaid(overlay: impl Into<EntityTemplate>) -> Self {
        Self::default().with_overlay(overlay)
    }

    /// As [`Profile::with_overlay`].
    pub fn with_overlay(mut self, overlay: impl Into<EntityTemplate>) -> Self {
        self.entities.push(overlay.into());
        let overlay = stand_in(self.entities.len() - 1);
        self.map(|profile| profile.with_overlay(overlay))
    }
}

template!(NavLayer {
    with_textures(textures: impl IntoIterator<Item = u32>, ground: Ground);
    with_tiles(ground: Ground);
    with_empty_cells(ground: Ground);
    with_origin(cell: impl Into<Cell>);
});

impl Unresolved<NavLayer> {
    /// As [`NavLayer::of`].
    pub fn of(map: impl Into<EntityTemplate>) -> Self {
        Self { value: NavLayer::of(stand_in(0)), entities: vec![map.into()] }
    }
}

/// The fields of a [`Place`] in a scene.
#[derive(Clone, Copy, Default)]
pub struct PlaceTemplate {
    /// As [`Place::map`].
    pub map: EntityTemplate,
    /// As [`Place::cell`].
    pub cell: Cell,
}

impl<T: Into<Place>> From<T> for PlaceTemplate {
    fn from(place: T) -> Self {
        let Place { map, cell } = place.into();
        Self { map: map.map_or_default(EntityTemplate::from), cell }
    }
}

/// The fields of a [`Link`] in a scene.
pub struct LinkTemplate {
    pub from: PlaceTemplate,
    pub to: PlaceTemplate,
    pub two_way: bool,
    pub cost: u32,
    pub enabled: bool,
}

impl LinkTemplate {
    /// As [`Link::one_way`].
    pub fn one_way(from: impl Into<PlaceTemplate>, to: impl Into<PlaceTemplate>, cost: u32) -> Self {
        Self { from: from.into(), to: to.into(), two_way: false, cost, enabled: true }
    }

    /// As [`Link::two_way`].
    pub fn two_way(a: impl Into<PlaceTemplate>, b: impl Into<PlaceTemplate>, cost: u32) -> Self {
        Self { two_way: true, ..Self::one_way(a, b, cost) }
    }
}

impl Default for LinkTemplate {
    fn default() -> Self {
        Self::one_way(Cell::default(), Cell::default(), 0)
    }
}

impl Template for LinkTemplate {
    type Output = Link;

    fn build_template(&self, context: &mut TemplateContext) -> Result<Link> {
        let mut place = |end: &PlaceTemplate| match end.map {
            EntityTemplate::None => Ok(end.cell.into()),
            map => map.build_template(context).map(|map| Place::from((map, end.cell))),
        };
        let Self { two_way, cost, enabled, .. } = *self;
        Ok(Link { from: place(&self.from)?, to: place(&self.to)?, two_way, cost, enabled })
    }

    fn clone_template(&self) -> Self {
        Self { ..*self }
    }
}

impl FromTemplate for Link {
    type Template = LinkTemplate;
}
