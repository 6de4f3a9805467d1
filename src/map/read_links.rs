//! Lists the links that are enabled.

use bevy::prelude::*;

use super::{
    cell::Place,
    link::{DirectedLink, Link},
    maps::Maps,
};
use crate::grid::Site;

pub(super) fn read_links(
    mut maps: ResMut<Maps>,
    links: Query<(Entity, &Link)>,
    changed: Query<(), Changed<Link>>,
) {
    if !maps.rearranged && changed.is_empty() {
        return;
    }
    let mut directed = Vec::new();
    for (entity, link) in links.iter().filter(|(_, link)| link.enabled) {
        if link.from.map.and(link.to.map).is_none() && maps.list.len() > 1 {
            error_once!(
                "The Link on {entity} is ignored: there are several maps, so each end must be a (map, tile)."
            );
        }
        let site = |place: Place| maps.named_or_only(place.map).map(|map| map.site(place.cell));
        if let Some((from, to)) = site(link.from).zip(site(link.to)) {
            let forth = DirectedLink { link: entity, from, to, cost: link.cost };
            directed.push(forth);
            directed.extend(link.two_way.then_some(DirectedLink { from: to, to: from, ..forth }));
        }
    }
    let order = |site: Site| {
        (maps.list.iter().position(|map| map.entity == site.map.entity()), site.point.to_array())
    };
    directed.sort_by_cached_key(|link| (order(link.from), order(link.to), link.cost));
    maps.links = directed;
    maps.relinked = true;
}
