//! Copies of the `Transform`s, by which a [`Pathfinder`](crate::Pathfinder) knows where entities are now.
//!
//! It cannot read the components, since the system that asks may be writing them, and `GlobalTransform` is a
//! frame old. So the copies are brought up to date just before each system that has one, and before the
//! plugin's events. A game that has no `Pathfinder` of its own keeps none.

use bevy::{
    ecs::{
        change_detection::Tick,
        entity::EntityHashMap,
        entity_disabling::Disabled,
        schedule::{
            FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass, ScheduleGraph,
            ScheduleLabel, SystemKey, SystemSetKey,
            graph::{DiGraph, Direction},
        },
        system::{SystemChangeTick, SystemParam},
    },
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};
use indexmap::IndexSet;

#[derive(Resource, Default)]
pub(crate) struct TransformCopies {
    copies: EntityHashMap<Transform>,
    /// When they were last brought up to date. `None` while there are none.
    copied_at: Option<Tick>,
    /// How many systems have a `Pathfinder`, apart from the plugin's own.
    readers: i32,
}

type Transforms<'w, 's> = Query<'w, 's, (Entity, Ref<'static, Transform>), Allow<Disabled>>;

impl TransformCopies {
    pub fn get(&self, entity: Entity) -> Option<&Transform> {
        self.copies.get(&entity)
    }

    fn copy(&mut self, transforms: Transforms, now: Tick) {
        if self.readers <= 0 {
            return (self.copies, self.copied_at) = default();
        }
        let since = self.copied_at.replace(now);
        transforms.iter().for_each(|(entity, transform)| {
            if since.is_none_or(|since| transform.last_changed().is_newer_than(since, now)) {
                self.copies.insert(entity, *transform);
            }
        });
    }
}

pub(super) fn copy_transforms(
    mut copies: ResMut<TransformCopies>,
    transforms: Transforms,
    ticks: SystemChangeTick,
) {
    copies.copy(transforms, ticks.this_run());
}

/// The same at once, for what runs outside a schedule.
pub(crate) fn copy_transforms_now(world: &mut World) {
    if world.get_resource::<TransformCopies>().is_some_and(|copies| copies.readers > 0) {
        let (mut state, now) = (
            world.query_filtered::<(Entity, Ref<Transform>), Allow<Disabled>>(),
            world.increment_change_tick(),
        );
        world.resource_scope(|world, mut copies: Mut<TransformCopies>| copies.copy(state.query(world), now));
    }
}

/// Counts a system that has a `Pathfinder`, as that is made.
pub(crate) struct CountsAsReader;

pub(crate) struct NotAReader;

#[derive(Resource, Default)]
pub(crate) struct OwnSystem;

/// For a system of the plugin whose `Pathfinder` asks about no entity, and so needs no copies.
#[derive(SystemParam)]
pub(crate) struct AsksAboutNoEntity<'w, 's> {
    _count: Local<'s, NotAReader>,
    _mark: Res<'w, OwnSystem>,
}

impl FromWorld for CountsAsReader {
    fn from_world(world: &mut World) -> Self {
        world.get_resource_or_init::<TransformCopies>().readers += 1;
        copy_transforms_now(world);
        Self
    }
}

impl FromWorld for NotAReader {
    fn from_world(world: &mut World) -> Self {
        world.get_resource_or_init::<TransformCopies>().readers -= 1;
        Self
    }
}

/// Puts a [`copy_transforms`] just before each system that reads the copies, as a schedule is built.
#[derive(Debug, Default)]
struct CopyBeforeReaders {
    /// By reader, since a schedule can be built again.
    inserted: HashMap<SystemKey, SystemKey>,
}

impl ScheduleBuildPass for CopyBeforeReaders {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        std::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        mut order: FlattenedDependencies,
    ) -> Result<(), ScheduleBuildError> {
        let [copies, own] =
            [world.register_component::<TransformCopies>(), world.register_component::<OwnSystem>()];
        let is_reader = |&key: &SystemKey| {
            graph.systems.get(key).is_some_and(|system| {
                let access = system.access().to_filtered_access_set();
                let access = access.combined_access();
                access.has_read(copies) && !access.has_write(copies) && !access.has_read(own)
            })
        };
        for reader in order.nodes().filter(is_reader).collect::<Vec<_>>() {
            let insert =
                || graph.systems.insert(Box::new(IntoSystem::into_system(copy_transforms)), Vec::new());
            let copier = *self.inserted.entry(reader).or_insert_with(insert);
            graph.ambiguous_with_all.insert(copier.into());
            for earlier in order.neighbors_directed(reader, Direction::Incoming).collect::<Vec<_>>() {
                order.add_edge(earlier, copier);
            }
            order.add_edge(copier, reader);
        }
        graph.systems.initialize(world);
        Ok(())
    }
}

pub(super) struct TransformCopiesPlugin;

impl Plugin for TransformCopiesPlugin {
    fn build(&self, app: &mut App) {
        let inserted =
            |inserted: On<Insert<Transform>>, transforms: Transforms, mut copies: ResMut<TransformCopies>| {
                if copies.copied_at.is_some()
                    && let Ok((entity, transform)) = transforms.get(inserted.entity)
                {
                    copies.copies.insert(entity, *transform);
                }
            };
        let removed = |removed: On<Remove<Transform>>, mut copies: ResMut<TransformCopies>| {
            copies.copies.remove(&removed.entity);
        };
        app.init_resource::<TransformCopies>()
            .init_resource::<OwnSystem>()
            .add_observer(inserted)
            .add_observer(removed);
        // A game may first use these after the plugins are finished.
        let usual = [PreUpdate.intern(), Update.intern(), FixedUpdate.intern(), Last.intern()];
        usual.into_iter().for_each(|label| _ = app.init_schedule(label));
        self.finish(app);
    }

    fn finish(&self, app: &mut App) {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.add_build_pass(CopyBeforeReaders::default());
        }
    }
}
