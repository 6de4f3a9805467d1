//! A list that its clones share, and that holds a single item without allocating.
//!
//! A saved scene has it as a plain list.

use std::{fmt::Debug, ops::Deref, sync::Arc};

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    prelude::*,
    reflect::{
        Reflectable, TypeRegistry,
        serde::{
            DeserializeWithRegistry, ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry,
            SerializeWithRegistry, TypedReflectDeserializer, TypedReflectSerializer,
        },
    },
};
use serde::{
    Deserializer, Serializer,
    de::{DeserializeSeed, Error},
};

/// Register `Vec<T>` with it, since a scene is read as that.
#[derive(Clone, Default, Debug, Reflect)]
#[reflect(opaque, Clone, Debug, PartialEq, SerializeWithRegistry, DeserializeWithRegistry)]
#[reflect(where T: Reflectable + FromReflect + Clone + Debug + PartialEq)]
pub(crate) enum SharedList<T> {
    #[default]
    Empty,
    One(T),
    Many(Arc<Vec<T>>),
}

impl<T: Clone> SharedList<T> {
    /// The items, which are copied first if a clone shares them.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        match self {
            Self::Many(items) => Arc::make_mut(items),
            _ => {
                *self = Self::Many(Arc::new(self.to_vec()));
                self.to_mut()
            }
        }
    }
}

impl<T> Deref for SharedList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Empty => &[],
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }
}

impl<T: PartialEq> PartialEq for SharedList<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&**self, &**other) || **self == **other
    }
}

impl<T> FromIterator<T> for SharedList<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().fuse();
        match [items.next(), items.next()] {
            [None, _] => Self::Empty,
            [Some(only), None] => Self::One(only),
            first => Self::Many(Arc::new(first.into_iter().flatten().chain(items).collect())),
        }
    }
}

impl<T: Clone + MapEntities> MapEntities for SharedList<T> {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        match self {
            Self::Empty => {}
            Self::One(item) => item.map_entities(mapper),
            Self::Many(_) => self.to_mut().map_entities(mapper),
        }
    }
}

impl<T: PartialReflect> SerializeWithRegistry for SharedList<T> {
    fn serialize<S: Serializer>(&self, serializer: S, registry: &TypeRegistry) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|item| TypedReflectSerializer::new(item, registry)))
    }
}

impl<'de, T: Reflectable + FromReflect> DeserializeWithRegistry<'de> for SharedList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D, registry: &TypeRegistry) -> Result<Self, D::Error> {
        let list = TypedReflectDeserializer::of::<Vec<T>>(registry).deserialize(deserializer)?;
        Vec::from_reflect(&*list).map(Self::from_iter).ok_or_else(|| Error::custom("an item is incomplete"))
    }
}
